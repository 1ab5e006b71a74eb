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
    let digits = whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(10));
    let mut digits: Vec<u32> = digits.collect::<Option<_>>()?;
    let (power_of_two, power_of_ten) = powers(suffix)?;
    let carry = multiply(&mut digits, 1 << power_of_two);
    let exponent = i64::from(power_of_ten) + decimals - i64::try_from(fraction.len()).ok()?;
    Some(sign * i128::try_from(shift(carry, &digits, exponent)).unwrap_or(i128::MAX))
}

/// Multiplies decimal digits in place, and returns what belongs in front of them.
fn multiply(digits: &mut [u32], factor: u64) -> u64 {
    digits.iter_mut().rev().fold(0, |carry, digit| {
        let product = u64::from(*digit) * factor + carry;
        *digit = (product % 10) as u32;
        product / 10
    })
}

/// `front` followed by `digits`, times a power of ten, rounded up. Digits are dropped before they
/// are added up, so that only a result that is too large saturates.
fn shift(front: u64, digits: &[u32], exponent: i64) -> u128 {
    let places = usize::try_from(exponent.unsigned_abs()).unwrap_or(usize::MAX);
    let cut = if exponent < 0 { places.min(digits.len()) } else { 0 };
    let (kept, dropped) = digits.split_at(digits.len() - cut);
    let append = |sum: u128, digit: &u32| sum.saturating_mul(10).saturating_add((*digit).into());
    let is_inexact = dropped.iter().any(|digit| *digit != 0);
    let amount = kept.iter().fold(front.into(), append).saturating_add(is_inexact.into());
    let factor = 10_u128.saturating_pow(u32::try_from(places - cut).unwrap_or(u32::MAX));
    if exponent < 0 { amount.div_ceil(factor) } else { amount.saturating_mul(factor) }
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
    fn any_number_of_digits_is_read_exactly() {
        for count in 0..200 {
            let (zeros, nines) = ("0".repeat(count), "9".repeat(count + 20));
            for (text, millis) in [
                (format!("900.{zeros}Gi"), 900_000 << 30),
                (format!("{zeros}900.{zeros}{zeros}Gi"), 900_000 << 30),
                (format!("899.{nines}Gi"), 900_000 << 30),
                (format!("7{zeros}e-{count}"), 7000),
                (format!("0.{zeros}7e{count}"), 700),
                (format!("-7.000{zeros}1"), -7001),
                (format!("0.{zeros}Ei"), 0),
                (format!("9{zeros}e-{}", count + 50), 1),
            ] {
                assert_eq!(quantity(&text).millis(), millis, "{text}");
            }
        }
        assert_eq!(quantity("1e-2000000000").millis(), 1);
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
