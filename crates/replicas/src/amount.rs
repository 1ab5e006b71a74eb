//! Quantities, read and printed as Kubernetes does.

use bellows_model::{Quantity, QuantityError};

/// A tolerance as a float. Kubernetes multiplies the canonical digits by a power of ten, so `0.7`
/// is 700 × 0.001, which is a little more than 0.7.
pub fn tolerance(text: &str) -> Result<f64, QuantityError> {
    let (digits, exponent) = canonical(Quantity::billionths(text)?, -9);
    let power = f64::from(10_u32.pow(exponent.unsigned_abs().min(9)));
    Ok(digits as f64 * if exponent < 0 { 1.0 / power } else { power })
}

/// The thousandths of a figure in a status, unless it is absent or malformed.
pub(crate) fn reading(figure: Option<&bellows_api::Quantity>) -> Option<i64> {
    figure?.text().parse().ok().map(Quantity::millis)
}

/// Thousandths as a quantity: `250m`, `3`, `12k`.
pub(crate) fn show(millis: i64) -> String {
    let (digits, exponent) = canonical(millis.into(), -3);
    let suffix = match exponent {
        -3 => "m",
        3 => "k",
        6 => "M",
        9 => "G",
        _ => "",
    };
    format!("{digits}{suffix}")
}

/// Thousandths for people: `0.25`, `3`, `12000`.
pub(crate) fn decimal(millis: i64) -> String {
    (millis as f64 / 1000.0).to_string()
}

/// Moves whole thousands from the digits to the exponent.
fn canonical(mut digits: i128, mut exponent: i32) -> (i128, i32) {
    if digits == 0 {
        return (0, 0);
    }
    while digits % 1000 == 0 && exponent < 9 {
        digits /= 1000;
        exponent += 3;
    }
    (digits, exponent)
}

/// A number of replicas, within what Kubernetes can store.
pub(crate) fn count(number: f64) -> u32 {
    (number as u32).min(i32::MAX.cast_unsigned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tolerance_keeps_the_rounding_of_its_canonical_form() {
        for text in ["0.7", "700m", "7e-1"] {
            assert_eq!(tolerance(text), Ok(0.700_000_000_000_000_1));
        }
        assert_eq!((tolerance("2"), tolerance("0")), (Ok(2.0), Ok(0.0)));
        assert_eq!(tolerance("0.0005"), Ok(500.0 * 1e-6));
    }

    #[test]
    fn amounts_are_shown_in_their_canonical_form() {
        let shown = [0, 250, 3000, -1500, 12_000_000, i64::MAX].map(show);
        assert_eq!(shown, ["0", "250m", "3", "-1500m", "12k", "9223372036854775807m"]);
    }

    #[test]
    fn counts_saturate() {
        assert_eq!([-1.0, f64::NAN, 1e30].map(count), [0, 0, 2_147_483_647]);
    }
}
