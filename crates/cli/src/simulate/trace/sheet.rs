//! The named columns of a CSV file, wherever its header stands and whatever parts its cells.

use std::cmp::Reverse;
use std::fmt::Display;

use csv::{ReaderBuilder, StringRecord};

use crate::failure::Failure;
use crate::suggest::did_you_mean;
use crate::text;

const DELIMITERS: [u8; 4] = *b",;\t|";
const HEADER_WITHIN_LINES: usize = 50;
const MOST_ROWS: usize = 1_000_000;
const LONGEST_QUOTE: usize = 40;
const MOST_TITLES_SHOWN: usize = 20;

/// A column to look for.
pub struct Wanted {
    /// What it means, such as `start`.
    pub role: &'static str,
    pub title: String,
    pub is_required: bool,
}

pub struct Sheet {
    file: String,
    header: Header,
    /// Those that were found, each with its place in the header.
    columns: Vec<(&'static str, usize)>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: usize,
    /// One for each of the sheet's columns.
    cells: Vec<Box<str>>,
}

struct Header {
    line: usize,
    delimiter: u8,
    titles: Vec<String>,
}

impl Sheet {
    pub fn read(file: &str, bytes: &[u8], wanted: &[Wanted]) -> Result<Self, Failure> {
        let at = |line, problem: &str| Failure::usage(format!("{file}:{line}: {problem}"));
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x1f\x8b") {
            return Err(at(1, "this is a workbook or an archive; save or unpack it as CSV"));
        }
        let text = text::decode(bytes)
            .map_err(|line| at(line, "this is not UTF-8 text; save the file as CSV UTF-8"))?;
        // DOS programs end a file with Ctrl-Z.
        let text = text.trim_end_matches(['\u{1a}', '\0']);
        let header = Header::find(text, wanted)
            .ok_or_else(|| at(1, "it is empty; write a header, and the rows under it"))?;
        let mut sheet = Self { file: file.to_owned(), header, columns: vec![], rows: vec![] };
        wanted.iter().try_for_each(|column| sheet.locate(column))?;
        sheet.refuse_rows_above(text)?;
        sheet.read_rows(text)?;
        if sheet.rows.is_empty() {
            return Err(sheet.blame_header("there is no row under this header; add some"));
        }
        Ok(sheet)
    }

    pub fn has(&self, role: &str) -> bool {
        self.index(role).is_some()
    }

    /// As the file has it.
    pub fn title(&self, role: &str) -> Option<&str> {
        let (_, place) = self.columns.iter().find(|(it, _)| *it == role)?;
        self.header.titles.get(*place).map(String::as_str)
    }

    pub fn is_parted_by_commas(&self) -> bool {
        self.header.delimiter == b','
    }

    /// Empty if there is no such column.
    pub fn cell<'a>(&self, row: &'a Row, role: &str) -> &'a str {
        self.index(role).and_then(|index| row.cells.get(index)).map_or("", |cell| cell)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(|row| &row.cells).map(|cell| &**cell)
    }

    /// The titles of the columns that are not read.
    pub fn other_titles(&self) -> impl Iterator<Item = &str> {
        let is_read = |place| self.columns.iter().any(|(_, read)| *read == place);
        let titles = self.header.titles.iter().enumerate();
        titles.filter(move |(place, _)| !is_read(*place)).map(|(_, title)| title.as_str())
    }

    pub fn blame(&self, row: &Row, role: &str, problem: impl Display) -> Failure {
        let title = self.title(role).unwrap_or(role);
        let found = match self.cell(row, role) {
            "" => "empty".to_owned(),
            cell => quoted(cell),
        };
        self.at(row.line, format!("{} is {found}: {problem}", title.escape_debug()))
    }

    pub fn blame_header(&self, problem: impl Display) -> Failure {
        self.at(self.header.line, problem)
    }

    pub fn lacks(&self, role: &str, title: &str) -> Failure {
        let titles = self.header.titles.iter().map(String::as_str);
        let is_short = |title: &&str| title.len() <= 2 * LONGEST_QUOTE;
        let hint = did_you_mean(title, self.other_titles().filter(is_short), "").map_or_else(
            || {
                let titles: Vec<String> = titles.take(MOST_TITLES_SHOWN).map(quoted).collect();
                format!("the header has {}.", titles.join(", "))
            },
            |hint| hint.replace(char::is_control, " "),
        );
        self.blame_header(format!(
            "there is no column {title:?}; {hint} Name the right one in the trace's columns.{role}"
        ))
    }

    fn at(&self, line: usize, problem: impl Display) -> Failure {
        Failure::usage(format!("{}:{line}: {problem}", self.file))
    }

    fn index(&self, role: &str) -> Option<usize> {
        self.columns.iter().position(|(it, _)| *it == role)
    }

    fn locate(&mut self, wanted: &Wanted) -> Result<(), Failure> {
        match self.header.places_of(&wanted.title)[..] {
            [] if wanted.is_required => return Err(self.lacks(wanted.role, &wanted.title)),
            [] => {}
            [place] => self.columns.push((wanted.role, place)),
            _ => {
                let problem = format!("several columns are named {:?}; rename one", wanted.title);
                return Err(self.blame_header(problem));
            }
        }
        Ok(())
    }

    /// Sorting a whole file can leave its header among the rows.
    fn refuse_rows_above(&self, text: &str) -> Result<(), Failure> {
        for (line, text) in (1..self.header.line).zip(text.lines()) {
            let cells = split(text, self.header.delimiter);
            let is_figure = |(_, place): &(&str, usize)| {
                cells.get(*place).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
            };
            if self.columns.iter().all(is_figure) {
                return Err(self.at(line, "this row stands above the header; put the header first"));
            }
        }
        Ok(())
    }

    fn read_rows(&mut self, text: &str) -> Result<(), Failure> {
        let above: usize = text.split_inclusive('\n').take(self.header.line).map(str::len).sum();
        let body = text.get(above..).unwrap_or_default();
        let mut reader = reader(body, self.header.delimiter);
        let mut record = StringRecord::new();
        loop {
            // The reader passes over empty lines only after it has noted its position.
            let position = reader.position();
            let blank = body.as_bytes().iter().skip(position.byte() as usize);
            let blank = blank.take_while(|byte| **byte == b'\n').count();
            let line = self.header.line + position.line() as usize + blank;
            if !reader.read_record(&mut record).map_err(|error| self.at(line, error))? {
                return Ok(());
            }
            let cells: Vec<&str> = record.iter().map(tidy).collect();
            if self.header.is_filler(&cells) {
                continue;
            }
            if cells.first().is_some_and(|first| first.starts_with('#')) {
                return Err(self.at(line, "this could be a row or a comment; remove it, or its #"));
            }
            self.header.check_width(&cells).map_err(|problem| self.at(line, problem))?;
            if self.rows.len() == MOST_ROWS {
                let problem = format!("a trace may have {MOST_ROWS} rows; replay a part of it");
                return Err(self.at(line, problem));
            }
            let cell = |(_, place): &(&str, usize)| cells.get(*place).copied().unwrap_or("").into();
            self.rows.push(Row { line, cells: self.columns.iter().map(cell).collect() });
        }
    }
}

impl Header {
    /// The first line that has the most wanted titles, or else the first that has several cells.
    fn find(text: &str, wanted: &[Wanted]) -> Option<Self> {
        let stated = text.lines().next().and_then(|first| {
            match first.trim_matches('"').to_ascii_lowercase().strip_prefix("sep=")?.as_bytes() {
                [delimiter, ..] if delimiter.is_ascii() => Some(vec![*delimiter]),
                _ => None,
            }
        });
        let delimiters = stated.unwrap_or_else(|| DELIMITERS.to_vec());
        let lines = (1..=HEADER_WITHIN_LINES).zip(text.lines());
        let candidates = lines.flat_map(|(line, text)| {
            delimiters.iter().map(move |&delimiter| {
                let mut titles = split(text, delimiter);
                while titles.pop_if(|title| title.is_empty()).is_some() {}
                Self { line, delimiter, titles }
            })
        });
        candidates.filter(|it| !it.titles.is_empty()).min_by_key(|header| {
            let found = wanted.iter().filter(|it| !header.places_of(&it.title).is_empty());
            Reverse((found.count(), header.titles.len() > 1))
        })
    }

    /// Case, spaces and punctuation count only where they tell columns apart.
    fn places_of(&self, title: &str) -> Vec<usize> {
        let places = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..).zip(&self.titles).filter(|(_, it)| is_it(it)).map(|(place, _)| place).collect()
        };
        let exact = places(&|it| it == title);
        if exact.is_empty() { places(&|it| letters(it).eq(letters(title))) } else { exact }
    }

    /// A blank row, a comment, a Markdown fence, or the header again, as in files that were joined.
    fn is_filler(&self, cells: &[&str]) -> bool {
        let is_comment = cells.len() < self.titles.len()
            && cells.first().is_some_and(|first| first.starts_with('#'));
        let is_fence = matches!(cells, [only] if only.starts_with("```"));
        let is_header = cells.iter().take(self.titles.len()).eq(&self.titles);
        is_comment || is_fence || is_header || cells.iter().all(|cell| cell.is_empty())
    }

    fn check_width(&self, cells: &[&str]) -> Result<(), String> {
        let (found, width) = (cells.len(), self.titles.len());
        let is_row = |text: &str| text.split(char::from(self.delimiter)).count() >= width;
        if cells.iter().any(|cell| cell.lines().skip(1).any(is_row)) {
            return Err("a quote opens here and takes in the rows below; close it".to_owned());
        }
        let mend = match cells.get(width..) {
            None => "fill in the rest, or remove the row",
            Some(more) if more.iter().all(|cell| cell.is_empty()) => return Ok(()),
            Some(_) => "put a cell that holds the separator in quotes",
        };
        Err(format!("the header has {width} cells, but this row has {found}; {mend}"))
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

fn split(line: &str, delimiter: u8) -> Vec<String> {
    let record = reader(line, delimiter).into_records().next().and_then(Result::ok);
    record.iter().flatten().map(|cell| tidy(cell).to_owned()).collect()
}

/// Quotes that follow a space are left over, and spreadsheets mark text as `'12` or `="12"`.
fn tidy(cell: &str) -> &str {
    let cell = cell.trim().strip_prefix("=\"").unwrap_or(cell);
    cell.trim_matches(|c: char| c.is_whitespace() || ['"', '\'', '\u{200b}'].contains(&c))
}

fn letters(title: &str) -> impl Iterator<Item = char> {
    title.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
