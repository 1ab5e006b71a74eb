//! Kubernetes quantities: `500m`, `1.5Gi`, `2e3`.

use std::str::FromStr;

/// An exact amount in thousandths, rounded away from zero like Kubernetes does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

/// A text that is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a quantity; write a number with an optional suffix, such as 500m, 2 or 1.5Gi"
)]
pub struct QuantityError(String);

impl Quantity {
    /// The amount in thousandths, as CPU is counted.
    pub fn millis(self) -> i64 {
        clamp(self.0)
    }

    /// Reads a text to the billionth, the finest that Kubernetes keeps.
    pub fn billionths(text: &str) -> Result<i128, QuantityError> {
        read(text.trim(), 9).ok_or_else(|| QuantityError(text.to_owned()))
    }

    /// The amount in whole units, rounded up, as everything else is counted.
    pub fn units(self) -> i64 {
        clamp(self.0.saturating_add(999).div_euclid(1000))
    }
}

fn clamp(value: i128) -> i64 {
    i64::try_from(value).unwrap_or(if value < 0 { i64::MIN } else { i64::MAX })
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        read(text.trim(), 3).map(Self).ok_or_else(|| QuantityError(text.to_owned()))
    }
}

fn read(text: &str, decimals: i64) -> Option<i128> {
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    let number_ends = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(number_ends);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut digits: u128 = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        digits = digits.saturating_mul(10).saturating_add(digit.to_digit(10)?.into());
    }
    let (power_of_two, power_of_ten) = powers(suffix)?;
    let scaled = digits.saturating_mul(1 << power_of_two);
    let exponent = i64::from(power_of_ten) + decimals - i64::try_from(fraction.len()).ok()?;
    let factor = 10_u128.saturating_pow(u32::try_from(exponent.abs()).unwrap_or(u32::MAX));
    let parts = if exponent < 0 { scaled.div_ceil(factor) } else { scaled.saturating_mul(factor) };
    Some(sign * i128::try_from(parts).unwrap_or(i128::MAX))
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(u32, i32)> {
    Some(match suffix {
        "n" => (0, -9),
        "u" => (0, -6),
        "m" => (0, -3),
        "" => (0, 0),
        "k" => (0, 3),
        "M" => (0, 6),
        "G" => (0, 9),
        "T" => (0, 12),
        "P" => (0, 15),
        "E" => (0, 18),
        "Ki" => (10, 0),
        "Mi" => (20, 0),
        "Gi" => (30, 0),
        "Ti" => (40, 0),
        "Pi" => (50, 0),
        "Ei" => (60, 0),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn every_notation_is_read() {
        assert_eq!(quantity("500m").millis(), 500);
        assert_eq!(quantity(".5").millis(), 500);
        assert_eq!(quantity("1.5Gi").units(), 3 << 29);
        assert_eq!(quantity("2e3").units(), 2000);
        assert_eq!(quantity("1E").units(), 1_000_000_000_000_000_000);
        assert_eq!(quantity("-1k").units(), -1000);
    }

    #[test]
    fn fractions_round_up() {
        assert_eq!(quantity("100u").millis(), 1);
        assert_eq!(quantity("1001m").units(), 2);
    }

    #[test]
    fn huge_amounts_saturate() {
        assert_eq!(quantity("99999999999999999999999999999999999999999Ei").units(), i64::MAX);
        assert_eq!(quantity("1e2000000000").millis(), i64::MAX);
    }

    #[test]
    fn other_texts_are_refused() {
        for text in ["", "Gi", "1GB", "1.2.3", "1 Gi", "1K", "1e", "."] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }
}
