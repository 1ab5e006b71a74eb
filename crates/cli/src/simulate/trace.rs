//! A CSV trace as records.
//!
//! ```text
//! bytes --sheet--> the cells of named columns --numbers, dates, times--> Records, by time
//! ```

mod dates;
mod numbers;
mod sheet;
mod times;

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::Time;

pub use self::dates::{Calendar, DateOrder};
pub use self::numbers::DecimalMark;
use self::numbers::{BYTES, CORES, COUNT, Notation, SECONDS, Units};
use self::sheet::{Row, Sheet, Wanted};
pub use self::times::LONGEST;
use self::times::Moment;
use super::document::{Source, no_such_field};
use crate::failure::Failure;
use crate::manifests::Flaw;

const MIB: f64 = 1024.0 * 1024.0;
/// A plain number of cores above this is more likely one of millicores.
const MOST_PLAIN_CORES: f64 = 256.0;
const LARGEST_AMOUNT: f64 = 1e15;
/// How far rounding may set an end apart from its start and duration.
const ROUNDING: Duration = Duration::from_secs(1);
const SECONDS_IN_A_DAY: i64 = 86_400;

/// The columns that one kind of trace can have.
pub type Roles = &'static [&'static str];

pub const PODS: Roles = &["start", "end", "duration", "cpu", "memory", "gpus"];
pub const CLAIMS: Roles = &["start", "end", "duration"];
pub const LOAD: Roles = &["start", "value"];

/// One row. What the trace has no column for is absent or zero.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub struct Record {
    start: Moment,
    pub length: Duration,
    pub millicores: Option<u64>,
    pub bytes: Option<u64>,
    pub gpus: Option<u64>,
    pub value: f64,
    line: usize,
}

pub struct Trace {
    pub file: String,
    /// In an order that does not depend on the file's.
    records: Vec<Record>,
    /// The first line whose start, such as `08:30:00`, could be a delay or a time of day.
    clock_line: Option<usize>,
}

impl Trace {
    pub fn read(file: &str, bytes: &[u8], source: &Source, roles: Roles) -> Result<Self, Failure> {
        let sheet = Sheet::read(file, bytes, &wanted(source, roles))?;
        check_columns(&sheet, source, roles)?;
        let reader = Reader {
            notation: Notation::of(sheet.cells(), source.decimal_mark, sheet.is_parted_by_commas()),
            calendar: Calendar::of(sheet.cells(), source.date_order),
            units: &source.units,
            sheet: &sheet,
        };
        let records = sheet.rows.iter().map(|row| reader.record(row));
        let mut records = records.collect::<Result<Vec<_>, _>>()?;
        reader.check_starts(&records)?;
        let clock_line = reader.clock_line(&records);
        records.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        if let Some([a, b]) =
            records.array_windows().find(|[a, b]| a.start == b.start && a.value != b.value)
        {
            return Err(Failure::usage(format!(
                "{file}:{}: line {} has another value for the same time; keep one",
                a.line.max(b.line),
                a.line.min(b.line)
            )));
        }
        Ok(Self { file: file.to_owned(), records, clock_line })
    }

    /// `None` if its times count from the scenario's start.
    pub fn first_date(&self) -> Option<Time> {
        self.records.first()?.start.date()
    }

    /// Each record, with how long after `start` it comes.
    pub fn since(&self, start: Time) -> Result<Vec<(Duration, &Record)>, Failure> {
        if let Some(line) = self.clock_line.filter(|_| start.seconds() % SECONDS_IN_A_DAY != 0) {
            return Err(Failure::usage(format!(
                "{}:{line}: its start could be a time of day, or a delay after {}; write it with \
                 its date, or give the trace `units: {{start: seconds}}` for delays",
                self.file,
                start.timestamp()
            )));
        }
        let timed = self.records.iter().map(|record| {
            let problem = match record.start.since(start) {
                Some(delay) if delay <= LONGEST => return Ok((delay, record)),
                Some(_) => "is more than two years after",
                None => "is before",
            };
            Err(Failure::usage(format!(
                "{}:{}: this row {problem} the scenario's start, {}; mend its time or spec.start",
                self.file,
                record.line,
                start.timestamp()
            )))
        });
        timed.collect()
    }
}

fn units_of(role: &str) -> &'static [Units] {
    match role {
        "cpu" => &[CORES],
        "memory" => &[BYTES],
        "gpus" => &[COUNT],
        "value" => &[CORES, BYTES],
        _ => &[SECONDS],
    }
}

/// Checks what a scenario says of a trace's columns. `field` is the trace's path.
pub fn check(source: &Source, roles: Roles, field: &str) -> Result<(), Flaw> {
    for (table, entries) in [("columns", &source.columns), ("units", &source.units)] {
        if let Some(role) = entries.keys().find(|role| !roles.contains(&role.as_str())) {
            return Err(no_such_field(format!("{field}.{table}.{role}"), role, roles));
        }
    }
    if source.columns.contains_key("end") && source.columns.contains_key("duration") {
        return Err(Flaw::new(format!("{field}.columns.end"), "duration is named too; keep one"));
    }
    for (role, unit) in &source.units {
        if numbers::worth(units_of(role), unit).is_none() {
            let problem =
                format!("{unit:?} is no unit of it; {}", numbers::choices(units_of(role)));
            return Err(Flaw::new(format!("{field}.units.{role}"), problem));
        }
    }
    Ok(())
}

/// A column has its role's name unless it is given another. An empty name leaves it out.
fn wanted(source: &Source, roles: Roles) -> Vec<Wanted> {
    let is_named = |role| source.columns.contains_key(role);
    let column = |&role: &&'static str| {
        let is_needed = match role {
            "end" if is_named("duration") => return None,
            "duration" if is_named("end") => return None,
            "start" | "value" => true,
            "cpu" | "memory" => source.template.is_none(),
            _ => false,
        };
        let title = source.columns.get(role).map_or(role, String::as_str).to_owned();
        let is_left_out = title.is_empty() && !["start", "value"].contains(&role);
        (!is_left_out).then(|| Wanted { role, title, is_required: is_needed || is_named(role) })
    };
    roles.iter().filter_map(column).collect()
}

fn check_columns(sheet: &Sheet, source: &Source, roles: Roles) -> Result<(), Failure> {
    if roles.contains(&"end") && !sheet.has("end") && !sheet.has("duration") {
        let lack = sheet.lacks("duration", "duration");
        return Err(Failure::usage(format!("{lack} or columns.end")));
    }
    // A request in a column of another name would go missing without a word.
    for (role, stem) in [("cpu", "cpu"), ("memory", "mem"), ("gpus", "gpu")] {
        if let Some(title) = sheet.title(role).filter(|title| title.contains('%')) {
            return Err(sheet.blame_header(format!(
                "{title:?} is a percentage, and a request is an amount; convert the column, and \
                 take the % out of its title"
            )));
        }
        if roles.contains(&role)
            && !sheet.has(role)
            && !source.columns.contains_key(role)
            && let Some(title) = sheet.other_titles().find(|it| it.to_lowercase().contains(stem))
        {
            return Err(sheet.blame_header(format!(
                "there is no column {role:?}; did you mean {title:?}? Name it in the trace's \
                 columns.{role}, or set that to \"\" to go without"
            )));
        }
    }
    Ok(())
}

struct Reader<'a> {
    sheet: &'a Sheet,
    units: &'a BTreeMap<String, String>,
    notation: Notation,
    calendar: Calendar,
}

impl Reader<'_> {
    fn record(&self, row: &Row) -> Result<Record, Failure> {
        if self.sheet.cell(row, "start").is_empty() {
            let mend = "fill it in, or remove the row if it holds totals or units";
            return Err(self.sheet.blame(row, "start", mend));
        }
        let start = self.moment(row, "start")?;
        let whole = |amount: f64| amount.round() as u64;
        Ok(Record {
            start,
            length: self.length(row, start)?,
            millicores: self.amount(row, "cpu")?.map(|cores| whole(cores * 1e3)),
            bytes: self.amount(row, "memory")?.map(whole),
            gpus: self.amount(row, "gpus")?.map(whole),
            value: self.amount(row, "value")?.unwrap_or_default(),
            line: row.line,
        })
    }

    /// The worth of a column's stated unit. An end has its start's.
    fn unit(&self, role: &str) -> Option<f64> {
        let stated = self.units.get(role).or(self.units.get("start").filter(|_| role == "end"));
        numbers::worth(units_of(role), stated?)
    }

    fn moment(&self, row: &Row, role: &str) -> Result<Moment, Failure> {
        times::moment(self.sheet.cell(row, role), self.unit(role), self.notation, self.calendar)
            .map_err(|problem| self.sheet.blame(row, role, problem))
    }

    fn length(&self, row: &Row, start: Moment) -> Result<Duration, Failure> {
        if !self.sheet.has("duration") {
            return if self.sheet.has("end") {
                self.until_end(row, start)
            } else {
                Ok(Duration::ZERO)
            };
        }
        let blame = |problem| self.sheet.blame(row, "duration", problem);
        let cell = self.sheet.cell(row, "duration");
        let length = times::length(cell, self.unit("duration"), self.notation).map_err(blame)?;
        if self.sheet.cell(row, "end").is_empty() {
            return Ok(length);
        }
        match self.until_end(row, start)? {
            until_end if until_end.abs_diff(length) <= ROUNDING => Ok(length),
            until_end => Err(blame(format!(
                "that is {} s, but the end is {} s after the start; check the trace's units, or \
                 choose one, as with `columns: {{duration: duration}}`",
                length.as_secs_f64(),
                until_end.as_secs_f64()
            ))),
        }
    }

    fn until_end(&self, row: &Row, start: Moment) -> Result<Duration, Failure> {
        let blame = |problem| self.sheet.blame(row, "end", problem);
        let length = match (start, self.moment(row, "end")?) {
            (Moment::After(start), Moment::After(end)) => end.checked_sub(start),
            (Moment::At(start), end @ Moment::At(_)) => end.since(start),
            _ => return Err(blame("of it and the start, only one is a date; write both alike")),
        };
        match length {
            None => Err(blame("that is before the row's start; mend one of them")),
            Some(length) if length > LONGEST => {
                Err(blame("that is over two years after the start"))
            }
            Some(length) => Ok(length),
        }
    }

    /// In cores, bytes or pieces.
    fn amount(&self, row: &Row, role: &str) -> Result<Option<f64>, Failure> {
        if !self.sheet.has(role) {
            return Ok(None);
        }
        let blame = |problem: &str| self.sheet.blame(row, role, problem);
        let read = self.notation.read(self.sheet.cell(row, role), units_of(role));
        let (number, own) = read.map_err(|problem| blame(&problem))?;
        let unit = own.or(self.unit(role));
        let amount = number * unit.unwrap_or(1.0);
        Err(blame(match role {
            _ if amount > LARGEST_AMOUNT => "it is too large; check it and its unit",
            "cpu" if unit.is_none() && amount > MOST_PLAIN_CORES => {
                "its unit is in doubt; give the trace `units: {cpu: millicores}`, or cores"
            }
            "memory" if unit.is_none() && amount > 0.0 && amount < MIB => {
                "its unit is in doubt; give the trace `units: {memory: MiB}`, or GiB or bytes"
            }
            "gpus" if amount.fract() != 0.0 => "it must be a whole number",
            _ => return Ok(Some(amount)),
        }))
    }

    /// The records are in the order of the rows. A stated unit says that starts are delays.
    fn clock_line(&self, records: &[Record]) -> Option<usize> {
        let is_clock = |(row, record): &(&Row, &Record)| {
            record.start.date().is_none() && self.sheet.cell(row, "start").contains(':')
        };
        let (row, _) = self.sheet.rows.iter().zip(records).find(is_clock)?;
        self.unit("start").is_none().then_some(row.line)
    }

    /// The records are in the order of the rows.
    fn check_starts(&self, records: &[Record]) -> Result<(), Failure> {
        let (sheet, is_dated) = (self.sheet, |record: &Record| record.start.date().is_some());
        let (Some(first_row), Some(first)) = (sheet.rows.first(), records.first()) else {
            return Ok(());
        };
        let mut rows = sheet.rows.iter().zip(records);
        if let Some((row, _)) = rows.find(|(_, record)| is_dated(record) != is_dated(first)) {
            let problem =
                format!("of it and line {}, only one is a date; write all alike", first.line);
            return Err(sheet.blame(row, "start", problem));
        }
        let is_date_like = |row| times::is_date_like(sheet.cell(row, "start"));
        if self.unit("start").is_none() && sheet.rows.iter().all(is_date_like) {
            let problem = "it could be a spreadsheet's date; save dates as 2026-03-04 17:30:00, or \
                           give the trace `units: {start: seconds}`";
            return Err(sheet.blame(first_row, "start", problem));
        }
        Ok(())
    }
}
