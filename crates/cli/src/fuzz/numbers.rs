//! Quantities and durations, against their grammars and exact arithmetic.

use std::sync::LazyLock;

use bellows_fuzz::Target;
use bellows_model::{Quantity, parse_duration};
use num_bigint::BigInt;
use regex::Regex;

const NUMBER: &str = r"([0-9]+\.?[0-9]*|\.[0-9]+)";

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("^([+-]?){NUMBER}([numkMGTPE]?|[KMGTPE]i|[eE][+-]?[0-9]+)$")).unwrap()
});
static DURATION_PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^{NUMBER}(ns|us|µs|μs|ms|s|m|h)")).unwrap());

fn power(base: u32, exponent: i64) -> BigInt {
    BigInt::from(base).pow(exponent.max(0).try_into().unwrap())
}

/// `number` times `factor` times ten to the `exponent`, rounded up.
fn product(number: &str, factor: BigInt, exponent: i64) -> BigInt {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: BigInt = format!("{whole}{fraction}").parse().unwrap();
    // Beyond this, every result is too large to keep or rounds up to one.
    let reach = number.len() as i64 + 60;
    let exponent = (exponent - fraction.len() as i64).clamp(-reach, reach);
    let divisor = power(10, -exponent);
    (digits * factor * power(10, exponent) + &divisor - 1) / divisor
}

fn exact_quantity(text: &str, decimals: i64) -> Option<BigInt> {
    let (_, [sign, number, suffix]) = QUANTITY.captures(text.trim())?.extract();
    let place = |suffixes: &[&str]| Some(suffixes.iter().position(|it| *it == suffix)? as i64);
    let binary = place(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
    let exponent = match (binary, place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])) {
        (Some(_), _) => 0,
        (_, Some(place)) => 3 * place - 9,
        _ => suffix[1..].parse::<i32>().ok()?.into(),
    };
    let amount = product(number, power(1024, binary.unwrap_or(0)), exponent + decimals);
    Some(if sign == "-" { -amount } else { amount })
}

#[test]
fn a_quantity_is_exact_or_saturates() {
    let narrow = |amount: BigInt| amount.clamp(i64::MIN.into(), i64::MAX.into());
    Target::named("quantity").text(|text| {
        let billionths =
            exact_quantity(text, 9).map(|it| it.clamp((-i128::MAX).into(), i128::MAX.into()));
        assert_eq!(Quantity::billionths(text).ok().map(BigInt::from), billionths);
        let (quantity, millis) = (text.parse::<Quantity>().ok(), exact_quantity(text, 3));
        assert_eq!(quantity.map(|it| it.millis().into()), millis.clone().map(narrow));
        // Division rounds towards zero, which is up for a negative amount.
        let units = millis.map(|it| if it > BigInt::ZERO { it + 999 } else { it } / 1000);
        assert_eq!(quantity.map(|it| it.units().into()), units.map(narrow));
        quantity.is_some()
    });
}

/// The nanoseconds of each part.
fn exact_duration(text: &str) -> Option<Vec<BigInt>> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    let mut parts = Vec::new();
    if rest == "0" {
        return Some(parts);
    }
    while parts.is_empty() || !rest.is_empty() {
        let (part, [number, unit]) = DURATION_PART.captures(rest)?.extract();
        let (factor, exponent) = match unit {
            "h" => (3600, 9),
            "m" => (60, 9),
            "s" => (1, 9),
            "ms" => (1, 6),
            "ns" => (1, 0),
            _ => (1, 3),
        };
        parts.push(product(number, factor.into(), exponent));
        rest = &rest[part.len()..];
    }
    Some(parts)
}

#[test]
fn a_duration_is_right_to_the_nanosecond_or_to_fifteen_digits() {
    Target::named("duration").text(|text| {
        let read = parse_duration(text).ok().map(|it| BigInt::from(it.as_nanos()));
        let Some(parts) = exact_duration(text) else {
            assert_eq!(read, None);
            return false;
        };
        let exact: BigInt = parts.iter().sum();
        let slack = &exact / power(10, 15) + parts.len();
        let (least, most) = (&exact - &slack, &exact + &slack);
        match &read {
            Some(read) => assert!((least..=most.min(i64::MAX.into())).contains(read), "{exact}"),
            None => assert!(most > i64::MAX.into(), "{exact} ns was refused"),
        }
        read.is_some()
    });
}
