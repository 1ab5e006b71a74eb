//! Consolidation windows, against a list of the week's open stretches.

use std::ops::Range;
use std::sync::LazyLock;

use bellows_engine::Window;
use bellows_fuzz::Target;
use bellows_model::Time;
use regex::Regex;

const DAY: i64 = 24 * 60;
const WEEK: i64 = 7 * DAY;
/// 5 January 1970.
const A_MONDAY: i64 = 4 * DAY;
const DAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

static HOURS: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"\+?0*([0-9]{1,2}):\+?0*([0-5]?[0-9])";
    Regex::new(&format!("^{clock}-{clock}$")).unwrap()
});

/// In minutes from the start of Monday.
fn stretches(text: &str) -> Option<Vec<Range<i64>>> {
    let text = text.to_ascii_lowercase();
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let hours = words.pop_if(|word| HOURS.is_match(word));
    let days = words.pop().or(hours.and(Some("mon-sun"))).filter(|_| words.is_empty())?;
    let (_, clocks) = HOURS.captures(hours.unwrap_or("0:0-24:0"))?.extract();
    let [h1, m1, h2, m2] = clocks.map(|it| it.parse::<i64>().unwrap());
    let (start, end) = (h1 * 60 + m1, h2 * 60 + m2);
    let next_end = if end < start { end + DAY } else { end };
    if start > DAY || end > DAY || next_end == start {
        return None;
    }
    let mut stretches = Vec::new();
    for range in days.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let from_first = (0..).zip(DAYS.repeat(2)).skip_while(|(_, day)| *day != first);
        let count = from_first.clone().position(|(_, day)| day == last)? + 1;
        let midnights = from_first.take(count).map(|(number, _)| number % 7 * DAY);
        stretches.extend(midnights.map(|midnight| midnight + start..midnight + next_end));
    }
    Some(stretches)
}

#[test]
fn a_window_opens_and_closes_on_the_minute() {
    Target::named("window").text(|text| {
        let (window, stretches) = (text.parse::<Window>().ok(), stretches(text));
        assert_eq!(window.is_some(), stretches.is_some());
        let Some((window, stretches)) = window.zip(stretches) else { return false };
        let Range { start, end } = stretches[0];
        let edges =
            (0..7).flat_map(|day| [start - 1, start, end - 1, end].map(|it| it + day * DAY));
        for minute in edges.map(|it| it.rem_euclid(WEEK)) {
            let is_open =
                stretches.iter().any(|it| it.contains(&minute) || it.contains(&(minute + WEEK)));
            let time = Time::from_seconds((A_MONDAY + minute) * 60);
            assert_eq!(window.contains(time), is_open, "minute {minute} of the week");
        }
        true
    });
}
