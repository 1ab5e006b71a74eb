//! Reads simple values. An error says how to mend the value; the caller names the flag.

use std::time::Duration;

use bellows_engine::{DisruptionBudget, Window};
use bellows_model::{Name, Quantity, parse_duration};

use crate::logging::Format;

pub type Read<T> = Result<T, String>;

/// The value if there is one, and otherwise the mend.
pub(super) fn or_say<T>(value: Option<T>, mend: &str) -> Read<T> {
    value.ok_or_else(|| mend.to_owned())
}

pub fn switch(text: &str) -> Read<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("write true or false".to_owned()),
    }
}

/// An empty text means that the flag is not set, as in Go.
pub fn optional<T: for<'a> From<&'a str>>(text: &str) -> Read<Option<T>> {
    Ok((!text.is_empty()).then(|| text.into()))
}

pub fn name(text: &str) -> Read<Name> {
    or_say((!text.trim().is_empty()).then(|| text.trim().into()), "the value is empty; give a name")
}

pub fn names(text: &str) -> Read<Vec<Name>> {
    Ok(text.split(',').filter_map(|part| name(part).ok()).collect())
}

pub fn taint_key(text: &str) -> Read<Name> {
    if text.contains(['=', ':', ',']) {
        return Err("give one taint's key alone, without a value or an effect".to_owned());
    }
    name(text)
}

fn is_dns_label(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !text.is_empty() && text.chars().all(is_allowed) && text.trim_matches('-') == text
}

pub fn namespace(text: &str) -> Read<String> {
    let is_valid = text.len() <= 63 && is_dns_label(text);
    let mend = "a namespace has 1 to 63 lower-case letters, digits and inner dashes";
    or_say(is_valid.then(|| text.to_owned()), mend)
}

pub fn namespace_pattern(text: &str) -> Read<String> {
    let is_valid = namespace(&text.replacen('*', "a", 1)).is_ok();
    or_say(is_valid.then(|| text.to_owned()), "write one name with at most one *, such as ops-*")
}

pub fn image_prefix(text: &str) -> Read<String> {
    let prefix = text.trim_end_matches('/');
    let host = prefix.split('/').next().unwrap_or_default();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "./:-_[]".contains(c);
    let is_valid = (host == "localhost" || host.contains(['.', ':']))
        && !prefix.contains("//")
        && prefix.chars().all(is_allowed);
    let mend = "write one host and an optional path, such as docker.io/library, with no scheme";
    or_say(is_valid.then(|| prefix.to_owned()), mend)
}

pub fn object_name(text: &str) -> Read<String> {
    let is_valid = text.len() <= 253 && text.split('.').all(is_dns_label);
    let mend = "a name has 1 to 253 lower-case letters, digits, and inner dashes and dots";
    or_say(is_valid.then(|| text.to_owned()), mend)
}

pub fn count(text: &str) -> Read<u32> {
    or_say(text.parse().ok(), "write a whole number from 0 to 4294967295")
}

pub fn positive_count(text: &str) -> Read<u32> {
    or_say(count(text).ok().filter(|&count| count > 0), "write a whole number of 1 or more")
}

/// Zero means no limit.
pub fn limit(text: &str) -> Read<Option<u32>> {
    Ok(Some(count(text)?).filter(|&count| count > 0))
}

pub fn limit_or_most(text: &str) -> Read<u32> {
    Ok(limit(text)?.unwrap_or(u32::MAX))
}

pub fn priority(text: &str) -> Read<i32> {
    or_say(text.parse().ok(), "write a pod priority, a whole number such as -10")
}

fn number_up_to(text: &str, most: f64) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..=most).contains(number))
}

pub fn amount(text: &str) -> Read<f64> {
    or_say(number_up_to(text, f64::MAX), "write a plain number of 0 or more, such as 0.25")
}

pub fn share(text: &str) -> Read<f64> {
    or_say(number_up_to(text, 1.0), "write a number from 0 to 1, such as 0.5 for half")
}

pub fn percentage(text: &str) -> Read<f64> {
    or_say(number_up_to(text, 100.0), "write a number from 0 to 100, with no percent sign")
}

pub fn saving(text: &str) -> Read<f64> {
    let share = match text.strip_suffix('%') {
        Some(percent) => number_up_to(percent, 100.0).map(|percent| percent / 100.0),
        None => number_up_to(text, 1.0),
    };
    or_say(share, "write a percentage such as 10%, or a number from 0 to 1 such as 0.1")
}

pub fn budget(text: &str) -> Read<DisruptionBudget> {
    let budget = match text.strip_suffix('%') {
        Some(percent) => count(percent).ok().filter(|&n| n <= 100).map(DisruptionBudget::Percent),
        None => count(text).ok().map(DisruptionBudget::Nodes),
    };
    or_say(budget, "write a number of nodes such as 3, or a whole percentage such as 10%")
}

/// Zero or less means no limit.
pub fn rate(text: &str) -> Read<Option<f32>> {
    let rate =
        text.parse().ok().filter(|rate: &f32| rate.is_finite() && (*rate <= 0.0 || *rate >= 0.01));
    Ok(Some(or_say(rate, "write calls a second, from 0.01 up, such as 50")?)
        .filter(|&rate| rate > 0.0))
}

pub fn duration(text: &str) -> Read<Duration> {
    parse_duration(text).map_err(|error| error.to_string())
}

pub fn positive_duration(text: &str) -> Read<Duration> {
    let duration = Some(duration(text)?).filter(|duration| duration.as_millis() > 0);
    or_say(duration, "write a duration of 1ms or more, such as 10s")
}

pub fn token_lifetime(text: &str) -> Read<Duration> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(24);
    or_say(Some(duration(text)?).filter(|it| allowed.contains(it)), "write 1s to 24h, such as 15m")
}

pub fn bytes(text: &str) -> Read<u64> {
    let amount = text.parse().ok().and_then(|it: Quantity| u64::try_from(it.units()).ok());
    or_say(amount.filter(|&bytes| bytes >= 1024), "write 1Ki or more, with its unit, such as 64Gi")
}

pub fn memory(text: &str) -> Read<i64> {
    bytes(text).map(|bytes| i64::try_from(bytes).unwrap_or(i64::MAX))
}

pub fn millicores(text: &str) -> Read<i64> {
    let amount = text.parse().ok().map(Quantity::millis);
    or_say(amount.filter(|&millis| millis > 0), "write cores above 0, such as 2 or 500m")
}

pub fn window(text: &str) -> Read<Window> {
    text.parse::<Window>().map_err(|error| error.to_string())
}

pub fn log_format(text: &str) -> Read<Format> {
    match text {
        "text" => Ok(Format::Text),
        "json" => Ok(Format::Json),
        _ => Err("write text or json".to_owned()),
    }
}

pub fn severity(text: &str) -> Read<()> {
    let is_named = ["info", "warning", "error", "fatal"].contains(&text.to_lowercase().as_str());
    or_say((is_named || count(text).is_ok()).then_some(()), "write info, warning, error or fatal")
}

pub fn lease_lock(text: &str) -> Read<()> {
    let mend = "Bellows locks only a Lease, so it could lead beside a replica that holds another \
                kind of lock. Stop those replicas, and write leases";
    or_say((text == "leases").then_some(()), mend)
}
