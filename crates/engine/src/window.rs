//! Weekly windows of time, such as `Mon-Fri 22:00-06:00`.

use std::str::FromStr;

use bellows_model::Time;

const MINUTES_A_DAY: i64 = 24 * 60;
const DAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Some hours of some days, in UTC. A window that passes midnight belongs to the day it starts on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    days: [bool; 7],
    start: i64,
    length: i64,
}

/// A text that is not a window.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a time window; write days, hours in UTC or both, \
     such as \"Sat,Sun\", \"22:00-06:00\" or \"Mon-Fri 01:00-05:00\""
)]
pub struct WindowError(String);

impl Window {
    /// Whether an instant lies inside.
    pub fn contains(&self, time: Time) -> bool {
        let since_start = time.seconds().div_euclid(60) - self.start;
        // The epoch fell on a Thursday.
        let day = (since_start.div_euclid(MINUTES_A_DAY) + 3).rem_euclid(7);
        self.days[day as usize] && since_start.rem_euclid(MINUTES_A_DAY) < self.length
    }

    /// When its hours next begin, on whatever day. It opens at no other time.
    pub(crate) fn next_start(&self, time: Time) -> Time {
        let minute = time.seconds().div_euclid(60);
        let ahead = MINUTES_A_DAY - (minute - self.start).rem_euclid(MINUTES_A_DAY);
        Time::from_seconds((minute + ahead) * 60)
    }

    fn read(text: &str) -> Option<Self> {
        let (days, hours) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [days, hours] => (days, hours),
            [hours] if hours.contains(':') => ("mon-sun", hours),
            [days] => (days, "00:00-24:00"),
            _ => return None,
        };
        let (start, end) = hours.split_once('-')?;
        let (start, end) = (read_minute(start)?, read_minute(end)?);
        let length = if end < start { end + MINUTES_A_DAY - start } else { end - start };
        (length > 0).then_some(Self { days: read_days(days)?, start, length })
    }
}

fn read_minute(text: &str) -> Option<i64> {
    let (hour, minute) = text.split_once(':')?;
    let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
    let total = i64::from(hour) * 60 + i64::from(minute);
    (minute < 60 && total <= MINUTES_A_DAY).then_some(total)
}

fn read_days(text: &str) -> Option<[bool; 7]> {
    let number = |name: &str| DAYS.iter().position(|day| day.eq_ignore_ascii_case(name));
    let mut days = [false; 7];
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (number(first)?, number(last)?);
        for step in 0..=(last + 7 - first) % 7 {
            days[(first + step) % 7] = true;
        }
    }
    Some(days)
}

impl FromStr for Window {
    type Err = WindowError;

    fn from_str(text: &str) -> Result<Self, WindowError> {
        Self::read(text).ok_or_else(|| WindowError(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An hour of the week that began on Monday, 5 January 1970.
    fn at(day: i64, hour: i64) -> Time {
        Time::from_seconds(((4 + day) * 24 + hour) * 3600)
    }

    #[test]
    fn a_night_belongs_to_the_day_it_starts_on() {
        let window: Window = "Mon-Fri 22:00-06:00".parse().unwrap();
        assert!(window.contains(at(4, 23)) && window.contains(at(5, 5)));
        assert!(!window.contains(at(5, 6)) && !window.contains(at(5, 23)));
        assert!(!window.contains(at(0, 5)));
    }

    #[test]
    fn days_alone_are_whole_days_and_may_wrap() {
        let window: Window = "sat-mon".parse().unwrap();
        let open: Vec<bool> = (0..7).map(|day| window.contains(at(day, 12))).collect();
        assert_eq!(open, [true, false, false, false, false, true, true]);
    }

    #[test]
    fn the_next_start_always_lies_ahead() {
        let window: Window = "22:00-06:00".parse().unwrap();
        assert_eq!([21, 22].map(|hour| window.next_start(at(0, hour))), [at(0, 22), at(1, 22)]);
    }

    #[test]
    fn other_texts_are_refused() {
        for text in ["", "Monday", "9-17", "25:00-26:00", "10:00-10:00", "Mon 1:00-2:00 UTC"] {
            assert!(text.parse::<Window>().is_err(), "{text}");
        }
    }
}
