//! Reads pods' requests from a CSV file.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::workload::Request;

/// Above any real machine, and low enough to be rounded up to whole cores or GiB.
const LARGEST: u32 = 1_000_000_000;

#[derive(Clone)]
pub struct Trace {
    pub path: String,
    pub requests: Vec<Request>,
}

impl Trace {
    pub fn open(path: &str) -> Result<Self> {
        let file = File::open(path).context("cannot open it")?;
        Ok(Self { path: path.to_owned(), requests: read(file)? })
    }
}

fn read(csv: impl Read) -> Result<Vec<Request>> {
    let mut reader = ReaderBuilder::new().trim(Trim::All).flexible(true).from_reader(csv);
    let header = reader.headers()?;
    let cpu = Column::find("cpu_milli", header)?;
    let memory = Column::find("memory_mib", header)?;
    let gpu = Column::find("num_gpu", header)?;

    let mut requests = Vec::new();
    for row in reader.records() {
        let row = row?;
        let (millicores, mib, gpus) = (cpu.of(&row)?, memory.of(&row)?, gpu.of(&row)?);
        requests.push(Request { millicores, mib, gpus });
    }
    let asks_for_something = requests.iter().any(|request| request.price() > 0.0);
    ensure!(asks_for_something, "no pod requests anything; put one line a pod under the header");
    Ok(requests)
}

struct Column {
    name: &'static str,
    index: usize,
}

impl Column {
    fn find(name: &'static str, header: &StringRecord) -> Result<Self> {
        let index = header.iter().position(|title| title == name).with_context(|| {
            format!("no column {name}; the first line must name cpu_milli, memory_mib and num_gpu")
        })?;
        Ok(Self { name, index })
    }

    fn of(&self, row: &StringRecord) -> Result<u32> {
        let text = row.get(self.index).unwrap_or_default();
        text.parse().ok().filter(|number| *number <= LARGEST).with_context(|| {
            let (line, name) = (row.position().map_or(0, csv::Position::line), self.name);
            format!("line {line}: {name} is {text:?}; write a whole number from 0 to {LARGEST}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "cpu_milli,memory_mib,num_gpu\n";

    fn error(csv: &str) -> String {
        read(csv.as_bytes()).unwrap_err().to_string()
    }

    #[test]
    fn columns_are_found_by_name_among_others() {
        let csv = "\u{feff}num_gpu,name, memory_mib,cpu_milli\r\n2,\"a, b\", 512,1500\r\n\r\n";
        let requests = read(csv.as_bytes()).unwrap();
        assert_eq!(requests, [Request { millicores: 1500, mib: 512, gpus: 2 }]);
    }

    #[test]
    fn a_missing_column_is_named() {
        assert!(error("cpu_milli,num_gpu\n1,1\n").starts_with("no column memory_mib;"));
        assert!(error("").starts_with("no column cpu_milli;"));
    }

    #[test]
    fn a_bad_value_is_named_with_its_line_and_column() {
        for (row, expected) in [
            ("1,4Gi,0", r#"line 3: memory_mib is "4Gi";"#),
            ("-1,1,0", r#"line 3: cpu_milli is "-1";"#),
            ("4294967295,1,0", r#"line 3: cpu_milli is "4294967295";"#),
            ("1,1", r#"line 3: num_gpu is "";"#),
        ] {
            let error = error(&format!("{HEADER}1,1,0\n{row}\n"));
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn a_trace_with_nothing_to_price_is_refused() {
        assert!(error(HEADER).starts_with("no pod requests anything"));
        assert!(error(&format!("{HEADER}0,0,0\n")).starts_with("no pod requests anything"));
    }
}
