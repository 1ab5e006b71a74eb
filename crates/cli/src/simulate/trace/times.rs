//! When something happens, and how long it lasts.

use std::ops::Range;
use std::time::Duration;

use bellows_model::{Time, parse_duration};

use super::dates::Calendar;
use super::numbers::{Notation, SECONDS, readings};

/// Nothing may last longer, or come later after the start.
pub const LONGEST: Duration = Duration::from_hours(2 * 366 * 24);
/// The years 2001 to 2099. Seconds, milliseconds and finer units cannot be taken for each other.
const EPOCH_SECONDS: Range<f64> = 1e9..4.1e9;
/// Those years as a spreadsheet's count of days, and as 20260304.
const DATE_LIKE: [Range<f64>; 2] = [36_892.0..73_051.0, 20_010_101.0..20_991_232.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    /// So long after the scenario's start.
    After(Duration),
    At(Time),
}

impl Moment {
    pub fn date(self) -> Option<Time> {
        match self {
            Self::At(time) => Some(time),
            Self::After(_) => None,
        }
    }

    /// `None` if it comes before `start`.
    pub fn since(self, start: Time) -> Option<Duration> {
        match self {
            Self::At(time) => (time >= start).then(|| time.since(start)),
            Self::After(delay) => Some(delay),
        }
    }
}

/// `unit` is the column's, in seconds.
pub fn moment(
    cell: &str,
    unit: Option<f64>,
    notation: Notation,
    calendar: Calendar,
) -> Result<Moment, String> {
    if readings(cell) == (None, None) && !cell.starts_with(['-', '−']) {
        return match length(cell, unit, notation) {
            Ok(delay) => Ok(Moment::After(delay)),
            Err(_) => calendar.read(cell).map(|instant| Moment::At(instant.into())),
        };
    }
    let (number, _) = notation.read(cell, &[])?;
    let scales = unit.map_or_else(|| vec![1.0, 1e-3, 1e-6, 1e-9], |unit| vec![unit]);
    let epoch = scales.iter().map(|scale| number * scale).find(|it| EPOCH_SECONDS.contains(it));
    match epoch {
        Some(_) if is_rounded(cell) => Err("a spreadsheet has rounded it; format the column as \
                                            whole numbers, and export it anew"
            .to_owned()),
        Some(seconds) => Ok(Moment::At(Time::from_millis((seconds * 1e3).round() as i64))),
        None => bounded(number * unit.unwrap_or(1.0)).map(Moment::After),
    }
}

/// Such as 1.7726E+09, which has lost its seconds.
fn is_rounded(cell: &str) -> bool {
    let digits = |(figure, _): (&str, &str)| figure.bytes().filter(u8::is_ascii_digit).count();
    cell.split_once(['e', 'E']).map(digits).is_some_and(|digits| digits < 10)
}

/// Whether a number could be a date that was saved without its format.
pub fn is_date_like(cell: &str) -> bool {
    let (with_point, with_comma) = readings(cell);
    with_point.or(with_comma).is_some_and(|number| DATE_LIKE.iter().any(|it| it.contains(&number)))
}

/// A number, `1.5 min`, `1h30m` or `1:30:00`.
pub fn length(cell: &str, unit: Option<f64>, notation: Notation) -> Result<Duration, String> {
    let seconds = match notation.read(cell, &[SECONDS]) {
        Ok((number, own)) => number * own.or(unit).unwrap_or(1.0),
        Err(_) if cell.contains(':') => {
            stopwatch(cell).ok_or("write it with hours, minutes and seconds, such as 0:01:30")?
        }
        Err(problem) => parse_duration(cell).map_err(|_| problem)?.as_secs_f64(),
    };
    bounded(seconds)
}

fn stopwatch(cell: &str) -> Option<f64> {
    let [hours, minutes, seconds] = cell.split(':').collect::<Vec<_>>()[..] else { return None };
    let (hours, minutes) = (hours.parse::<u32>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds: f64 = seconds.replace(',', ".").parse().ok()?;
    (minutes < 60 && (0.0..60.0).contains(&seconds))
        .then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
}

/// To the millisecond, so that every spelling gives the same.
fn bounded(seconds: f64) -> Result<Duration, String> {
    if seconds > LONGEST.as_secs_f64() {
        return Err("that is beyond the limit of two years; if it is not in seconds, state the \
                    column's unit in the trace's units"
            .to_owned());
    }
    Ok(Duration::from_millis((seconds * 1e3).round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> Result<Moment, String> {
        moment(cell, None, Notation::of(std::iter::empty(), None, true), Calendar::default())
    }

    #[test]
    fn the_size_of_an_epoch_time_tells_its_unit() {
        let instant = Ok(Moment::At(Time::from_seconds(1_772_645_400)));
        for cell in ["1772645400", "1772645400000", "1772645400000000000", "2026-03-04 17:30"] {
            assert_eq!(read(cell), instant, "{cell}");
        }
    }

    #[test]
    fn a_delay_has_several_spellings() {
        for cell in ["5400", "5400.0", "90 min", "1.5h", "1h30m", "1:30:00"] {
            assert_eq!(read(cell), Ok(Moment::After(Duration::from_mins(90))), "{cell}");
        }
    }

    #[test]
    fn a_time_that_is_rounded_or_out_of_range_is_refused() {
        for cell in ["1.77265E+09", "-5", "900000000", "20260304173000", "1:30", "1e300", "NaN"] {
            assert!(read(cell).is_err(), "{cell}");
        }
    }
}
