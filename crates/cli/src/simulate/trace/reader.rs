//! One row of a trace as a record.

use std::collections::BTreeMap;
use std::time::Duration;

use super::numbers::{self, Notation};
use super::sheet::{Row, Sheet};
use super::times::{self, Moment};
use super::{Calendar, LONGEST, Record, units_of};
use crate::failure::Failure;

const MIB: f64 = 1024.0 * 1024.0;
/// A plain number of cores above this is more likely one of millicores.
const MOST_PLAIN_CORES: f64 = 256.0;
const LARGEST_AMOUNT: f64 = 1e15;
/// How far rounding may set an end apart from its start and duration.
const ROUNDING: Duration = Duration::from_secs(1);

pub(super) struct Reader<'a> {
    pub sheet: &'a Sheet,
    pub units: &'a BTreeMap<String, String>,
    pub notation: Notation,
    pub calendar: Calendar,
}

impl Reader<'_> {
    pub fn record(&self, row: &Row) -> Result<Record, Failure> {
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
    pub fn clock_line(&self, records: &[Record]) -> Option<usize> {
        let is_clock = |(row, record): &(&Row, &Record)| {
            record.start.date().is_none() && self.sheet.cell(row, "start").contains(':')
        };
        let (row, _) = self.sheet.rows.iter().zip(records).find(is_clock)?;
        self.unit("start").is_none().then_some(row.line)
    }

    /// The records are in the order of the rows.
    pub fn check_starts(&self, records: &[Record]) -> Result<(), Failure> {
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
