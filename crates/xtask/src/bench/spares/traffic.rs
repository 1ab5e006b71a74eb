//! The claims to replay: from a CSV file, or generated.

use std::f64::consts::TAU;
use std::fmt::{self, Display};
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bellows_model::{Human, Time};
use csv::{ReaderBuilder, Trim};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const DAY: f64 = 86_400.0;
const LONGEST_SPAN: f64 = 1000.0 * DAY;
/// Above any Unix time in seconds, and below those in milliseconds.
const LATEST: f64 = 1e10;
/// The numbers that spreadsheets give to the days from 2009 to 2050.
const SERIAL_DATES: Range<i64> = 40_000..55_000;

const GENERATED_DAYS: f64 = 3.0;
const PEAK_RATE: f64 = 1.0 / 20.0;
const NIGHT_SHARE: f64 = 0.005;
const MEAN_HOLD: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    pub at: Time,
    pub held: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// In the order of time, and never none.
    pub arrivals: Vec<Arrival>,
    source: String,
    /// The rows that were left out for want of an arrival time.
    undated: usize,
    /// The claims that are released at once for want of their seconds.
    unheld: usize,
}

impl Traffic {
    /// Random arrivals that follow the sun.
    pub fn generated(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut now, mut arrivals) = (0.0, Vec::new());
        while now < GENERATED_DAYS * DAY {
            now -= (-random.random::<f64>()).ln_1p() / PEAK_RATE;
            if random.random_bool((now / DAY * TAU).sin().max(NIGHT_SHARE)) {
                let held = Duration::from_secs_f64(2.0 * MEAN_HOLD * random.random::<f64>());
                arrivals.push(Arrival { at: Time::from_millis((now * 1000.0) as i64), held });
            }
        }
        Self { arrivals, source: format!("seed {seed}"), ..Self::default() }
    }

    pub fn open(path: &str) -> Result<Self> {
        let bytes = std::fs::read(path).context("cannot read it")?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let traffic = Self::read(&text.context("it is not UTF-8; save it as CSV in UTF-8")?)?;
        Ok(Self { source: path.to_owned(), ..traffic })
    }

    fn read(csv: &str) -> Result<Self> {
        let mut builder = ReaderBuilder::new();
        builder.trim(Trim::All).flexible(true).has_headers(false);
        let mut traffic = Self::default();
        let mut is_first = true;
        for row in builder.from_reader(csv.as_bytes()).records() {
            let row = row?;
            let cells: Vec<&str> = row.iter().collect();
            if cells.iter().all(|cell| cell.is_empty()) {
                continue;
            }
            let is_title = |cell: &&str| cell.is_empty() || cell.starts_with(char::is_alphabetic);
            if !(std::mem::take(&mut is_first) && cells.iter().all(is_title)) {
                let line = row.position().map_or(0, csv::Position::line);
                traffic.add(&cells).with_context(|| format!("line {line}"))?;
            }
        }
        traffic.arrivals.sort_by_key(|arrival| arrival.at);
        ensure!(!traffic.arrivals.is_empty(), "it has no claims; write one on each line");
        ensure!(
            !traffic.arrivals.iter().all(|it| SERIAL_DATES.contains(&it.at.seconds())),
            "its arrival times may be a spreadsheet's days; write dates, or seconds from 0"
        );
        ensure!(
            traffic.span().as_secs_f64() <= LONGEST_SPAN,
            "its claims span over {} days; write all arrival times in the same way",
            LONGEST_SPAN / DAY
        );
        Ok(traffic)
    }

    fn add(&mut self, cells: &[&str]) -> Result<()> {
        let (at, held) = match cells {
            [at, held, rest @ ..] if rest.iter().all(|cell| cell.is_empty()) => (*at, *held),
            _ => bail!(
                "found {:?}; write an arrival time, a comma and the seconds held",
                cells.join(",")
            ),
        };
        if at.is_empty() {
            self.undated += 1;
            return Ok(());
        }
        let at = time(at).with_context(|| {
            format!("the arrival time is {at:?}; write it like 2026-01-31 23:59:00, or in seconds")
        })?;
        self.unheld += usize::from(held.is_empty());
        let seconds = if held.is_empty() { Some(0.0) } else { number(held, LONGEST_SPAN) };
        let seconds = seconds.with_context(|| {
            format!("the seconds held are {held:?}; write a number from 0 to {LONGEST_SPAN}")
        })?;
        self.arrivals.push(Arrival { at, held: Duration::from_secs_f64(seconds) });
        Ok(())
    }

    fn span(&self) -> Duration {
        let ends = self.arrivals.first().zip(self.arrivals.last());
        ends.map(|(first, last)| last.at.since(first.at)).unwrap_or_default()
    }
}

fn number(text: &str, most: f64) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..=most).contains(number))
}

/// A time with no offset is taken as UTC. A date alone would put a day's claims in one instant.
fn time(text: &str) -> Option<Time> {
    if !text.contains(':') {
        return number(text, LATEST).map(|seconds| Time::from_millis((seconds * 1000.0) as i64));
    }
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<jiff::Timestamp>().ok().or_else(in_utc).map(Time::from)
}

impl Display for Traffic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { arrivals, source, undated, unheld } = self;
        write!(out, "{} claims in {} from {source}", arrivals.len(), Human(self.span()))?;
        if *undated > 0 {
            write!(out, ", without {undated} that have no arrival time")?;
        }
        if *unheld > 0 {
            write!(out, ", {unheld} with no seconds held and so released at once")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(csv: &str) -> Vec<(i64, u128)> {
        let arrivals = Traffic::read(csv).unwrap().arrivals;
        arrivals.iter().map(|it| (it.at.millis(), it.held.as_millis())).collect()
    }

    #[test]
    fn times_are_dates_or_seconds_in_any_order_with_or_without_a_header() {
        let rows = "1970-01-01 00:00:09,1.5\r\n\r\n,\r\n2.5, 3,\r\n1970-01-01T01:00:04+01:00,0\r\n";
        let expected = [(2500, 3000), (4000, 0), (9000, 1500)];
        assert_eq!(millis(rows), expected);
        assert_eq!(millis(&format!("\u{feff}{rows}")), expected);
        assert_eq!(millis(&format!("\u{feff}at,held\r\n{rows}")), expected);
    }

    #[test]
    fn empty_cells_are_counted_and_told() {
        let told = Traffic::read("1,\n,2\n,3\n61,1").unwrap().to_string();
        assert!(told.starts_with("2 claims in 1m"), "{told}");
        assert!(told.contains("without 2 that") && told.contains("1 with no seconds"), "{told}");
    }

    #[test]
    fn a_bad_file_is_refused_with_the_line_and_the_value() {
        for (rows, expected) in [
            ("1,1\n01/02/2026 10:00,1", r#"line 3: the arrival time is "01/02/2026 10:00";"#),
            ("2026-01-02,1", r#"line 2: the arrival time is "2026-01-02";"#),
            ("1767225600000,1", r#"line 2: the arrival time is "1767225600000";"#),
            ("1,-1", r#"line 2: the seconds held are "-1";"#),
            ("1,NaN", r#"line 2: the seconds held are "NaN";"#),
            ("1;1", r#"line 2: found "1;1";"#),
            ("1,1,5", r#"line 2: found "1,1,5";"#),
            ("1,1\n2026-01-02 10:00,1", "its claims span over 1000 days;"),
            ("45611.7,1", "its arrival times may be a spreadsheet's days;"),
            ("", "it has no claims;"),
        ] {
            let error = format!("{:#}", Traffic::read(&format!("at,held\n{rows}")).unwrap_err());
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
