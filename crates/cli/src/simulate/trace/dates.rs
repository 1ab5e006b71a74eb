//! Dates and times of day, in the spellings of logs and spreadsheets.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;
use serde::Deserialize;

const YEARS: std::ops::RangeInclusive<i16> = 1970..=2200;
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// Those that leave no doubt, with a space for each separator.
const PLAIN_DATES: [&str; 7] =
    ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%Y %b %d", "%d %b %y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
const OFFSETS: [&str; 3] = ["", " %:z", " %z"];
const STATE_ORDER: &str = "give the trace `dateOrder: dayFirst` or `dateOrder: monthFirst`";
const NO_DATE: &str = "it must be a number of seconds, or a time such as 2026-03-04 17:30:00, in \
                       UTC or with an offset such as +02:00";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    fn read(self, date: &str, year: &str) -> Option<Date> {
        let order = if self == Self::DayFirst { "%d %m" } else { "%m %d" };
        date_as(&format!("{order} {year}"), date)
    }
}

/// How one file writes its dates.
#[derive(Clone, Copy, Default)]
pub struct Calendar {
    stated: Option<DateOrder>,
    /// What the first date with a single reading shows.
    shown: Option<DateOrder>,
}

impl Calendar {
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, stated: Option<DateOrder>) -> Self {
        let mut year_last = cells.filter(|cell| {
            cell.get(..3).is_some_and(|beginning| beginning.contains(['/', '-', '.']))
        });
        let shown = year_last.find_map(|cell| {
            let (written, _) = split(cell);
            let read = |order: DateOrder| order.read(&spaced(written), "%Y");
            match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
                (Some(_), None) => Some(DateOrder::DayFirst),
                (None, Some(_)) => Some(DateOrder::MonthFirst),
                // No country that writes dots puts the month first.
                (Some(_), Some(_)) if written.contains('.') => Some(DateOrder::DayFirst),
                _ => None,
            }
        });
        Self { stated, shown }
    }

    /// Without an offset, a time is in UTC.
    pub fn read(self, cell: &str) -> Result<Timestamp, String> {
        if let Ok(timestamp) = cell.parse() {
            return Ok(timestamp);
        }
        let (date, clock) = split(cell);
        let (time, offset) = time_of_day(clock).ok_or(NO_DATE)?;
        let date = self.date(&spaced(date))?;
        offset.to_timestamp(date.to_datetime(time)).map_err(|_| NO_DATE.to_owned())
    }

    fn date(self, text: &str) -> Result<Date, String> {
        if let Some(date) = PLAIN_DATES.iter().find_map(|format| date_as(format, text)) {
            return Ok(date);
        }
        let both =
            |year| [DateOrder::DayFirst, DateOrder::MonthFirst].map(|it| it.read(text, year));
        let (year, order) = match (both("%Y"), both("%y")) {
            ([Some(one), Some(other)], _) if one == other => return Ok(one),
            ([None, None], [None, None]) => return Err(NO_DATE.to_owned()),
            // A short year could stand first as well, so no other date settles it.
            ([None, None], _) => ("%y", self.stated),
            _ => ("%Y", self.stated.or(self.shown)),
        };
        let order =
            order.ok_or_else(|| format!("the day and the month are in doubt; {STATE_ORDER}"))?;
        order.read(text, year).ok_or_else(|| {
            "its day and month go against the trace's dateOrder or its other dates".to_owned()
        })
    }
}

/// The date, and the time of day.
fn split(cell: &str) -> (&str, &str) {
    let Some((before, _)) = cell.split_once(':') else { return (cell, "") };
    let (date, clock) = cell.split_at(before.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    (date.trim_end_matches('T'), clock)
}

fn spaced(date: &str) -> String {
    let is_weekday = |word: &str| WEEKDAYS.iter().any(|day| word.to_lowercase().starts_with(day));
    let words = date.split(|c: char| c.is_whitespace() || "-/.,年月日".contains(c));
    let words = words.filter(|word| !word.is_empty() && *word != "at" && !is_weekday(word));
    words.map(without_ordinal).collect::<Vec<_>>().join(" ")
}

fn without_ordinal(word: &str) -> &str {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number.filter(|number| number.parse::<u8>().is_ok()).unwrap_or(word)
}

fn date_as(format: &str, text: &str) -> Option<Date> {
    // A space in a format also matches nothing, and would cut a long number into a date.
    if text.split(' ').count() != 3 {
        return None;
    }
    strtime::parse(format, text).ok()?.to_date().ok().filter(|date| YEARS.contains(&date.year()))
}

fn time_of_day(clock: &str) -> Option<(Time, Offset)> {
    if clock.is_empty() {
        return Some((Time::midnight(), Offset::UTC));
    }
    let clock = clock.to_uppercase().replace("UTC", "").replace("GMT", "").replace(',', ".");
    let clock = clock.trim_end_matches('Z').trim().replace(char::is_whitespace, " ");
    let mut formats = OFFSETS.iter().flat_map(|offset| CLOCKS.map(|it| format!("{it}{offset}")));
    let parsed = formats.find_map(|format| strtime::parse(&format, &clock).ok())?;
    Some((parsed.to_time().ok()?, parsed.offset().unwrap_or(Offset::UTC)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(others: &[&str], cell: &str) -> Result<String, String> {
        let calendar = Calendar::of(others.iter().copied().chain([cell]), None);
        calendar.read(cell).map(|it| it.to_string())
    }

    #[test]
    fn every_spelling_of_an_instant_reads_the_same() {
        for cell in [
            "2026-03-14T17:05:00Z",
            "2026-03-14 19:05:00+02:00",
            "2026-03-14T17:05",
            "2026/3/14 17:05:00.000",
            "2026-03-14 17:05:00,000",
            "2026-03-14 17:05:00 +0000 UTC",
            "14.03.2026 17:05",
            "14/03/2026 17:05:00",
            "3/14/2026 5:05:00 PM",
            "March 14th, 2026 at 5:05 pm",
            "14-Mar-26 17:05",
            "Sat, 14 Mar 2026 12:05:00 -0500",
            "2026年3月14日 17:05",
        ] {
            assert_eq!(among(&[], cell).as_deref(), Ok("2026-03-14T17:05:00Z"), "{cell}");
        }
    }

    #[test]
    fn a_date_with_two_readings_follows_its_file_or_is_refused() {
        assert_eq!(among(&["13/04/2026"], "03/04/2026").unwrap(), "2026-04-03T00:00:00Z");
        assert_eq!(among(&["03/14/2026"], "03/04/2026").unwrap(), "2026-03-04T00:00:00Z");
        assert!(among(&[], "03/04/2026").unwrap_err().contains("dateOrder"));
        assert!(among(&["13/04/2026"], "26/04/03").unwrap_err().contains("dateOrder"));
        assert!(among(&["13/04/2026"], "04/13/2026").unwrap_err().contains("other dates"));
    }

    #[test]
    fn what_is_no_instant_is_refused() {
        for cell in ["", "2026-02-30", "2026-03-14 25:00", "2026-03-14 17:05 CET", "March 2026"] {
            assert!(among(&[], cell).is_err(), "{cell}");
        }
    }
}
