//! A CSV trace as records.
//!
//! ```text
//! bytes --sheet--> the cells of named columns --numbers, dates, times--> Records, by time
//! ```

mod dates;
#[cfg(test)]
mod fuzz;
mod numbers;
mod reader;
mod sheet;
mod times;

use std::time::Duration;

use bellows_model::Time;

pub use self::dates::{Calendar, DateOrder};
pub use self::numbers::DecimalMark;
use self::numbers::{BYTES, CORES, COUNT, Notation, SECONDS, Units};
use self::reader::Reader;
use self::sheet::{Sheet, Wanted};
pub use self::times::LONGEST;
use self::times::Moment;
use super::document::Source;
use crate::failure::Failure;
use crate::manifests::Flaw;
use crate::manifests::strict::no_such_field;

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
