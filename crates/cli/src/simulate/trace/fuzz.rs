//! Fuzz targets for a whole trace, and for one cell with a time in it.

use bellows_fuzz::Target;
use serde_json::{Value, json};

use super::numbers::Notation;
use super::times::{self, Moment};
use super::{Calendar, LOAD, LONGEST, PODS, Record, Roles, Trace};
use crate::text;

fn read(bytes: &[u8], roles: Roles, units: Value) -> Result<Vec<Record>, String> {
    let source = json!({"file": "t.csv", "template": {}, "units": units});
    let trace = Trace::read("t.csv", bytes, &serde_json::from_value(source).unwrap(), roles);
    trace.map(|trace| trace.records).map_err(|failure| failure.to_string())
}

fn plainly(moment: Moment) -> String {
    match moment {
        Moment::After(delay) => format!("{}ms", delay.as_millis()),
        Moment::At(time) => time.timestamp().to_string(),
    }
}

fn assert_names_a_line(error: &str, lines: usize) {
    let (line, _) = error.strip_prefix("t.csv:").and_then(|it| it.split_once(": ")).expect(error);
    assert!((1..=lines).contains(&line.parse().expect(error)), "{error}");
    assert!(!error.contains(char::is_control), "{error:?}");
}

fn assert_sound(records: &[Record], text: &str) {
    assert!(records.is_sorted_by_key(|record| record.start));
    for record in records {
        assert!(record.length <= LONGEST && (0.0..=1e15).contains(&record.value), "{record:?}");
        let row = text.lines().nth(record.line - 1).unwrap_or_default();
        assert!(!row.is_empty(), "{record:?} is on an empty line");
    }
}

/// Written out in the plainest spelling, the records read as themselves.
fn assert_round_trip(records: &[Record], roles: Roles) {
    let essence = |it: &Record| (it.start, it.length, it.bytes.unwrap_or(0), it.value.to_bits());
    let row = |it: &Record| {
        let (start, length, bytes, _) = essence(it);
        format!("{},{}ms,{bytes},{:e}\n", plainly(start), length.as_millis(), it.value)
    };
    let rows: String = records.iter().map(row).collect();
    let plain = format!("start,duration,memory,value\n{rows}");
    let again = read(plain.as_bytes(), roles, json!({"memory": "bytes"})).expect(&plain);
    let [mut first, mut again] =
        [records, &again].map(|records| records.iter().map(essence).collect::<Vec<_>>());
    first.sort();
    again.sort();
    assert_eq!(first, again);
}

#[test]
fn a_trace_reads_as_its_plain_spelling_or_its_error_names_a_line() {
    Target::named("trace").cases(200).bytes(|bytes| {
        let text = text::decode(bytes);
        let lines = text.as_deref().map_or_else(|line| *line, text::last_line);
        let is_taken = [PODS, LOAD].map(|roles| match read(bytes, roles, json!({})) {
            Ok(records) => {
                assert_sound(&records, text.as_ref().unwrap());
                assert_round_trip(&records, roles);
                true
            }
            Err(error) => {
                assert_names_a_line(&error, lines);
                false
            }
        });
        is_taken.contains(&true)
    });
}

#[test]
fn a_time_reads_as_its_plain_spelling() {
    let read = |cell: &str| {
        let cells = || std::iter::once(cell);
        times::moment(cell, None, Notation::of(cells(), None, true), Calendar::of(cells(), None))
    };
    Target::named("trace-time").text(|cell| {
        let Ok(moment) = read(cell) else { return false };
        assert!(cell.contains(|c: char| c.is_ascii_digit()), "{moment:?} comes from no digit");
        assert_eq!(read(&plainly(moment)), Ok(moment));
        true
    });
}
