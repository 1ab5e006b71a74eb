//! Finds the end of a JSON document, and of runs of its items, by counting brackets.

use super::Problem;
use super::cutter::{Cutter, Part};
use super::lists::CONTRADICTED;
use crate::manifests::documents::{DEEPEST, too_deep};
use crate::text::last_line;

/// YAML can begin with a bracket too, but seldom with a quoted key.
pub fn begins(text: &str) -> bool {
    let inner = text.strip_prefix('[').map_or(text, str::trim_start);
    let is_empty_array = text.starts_with('[') && inner.starts_with(']');
    is_empty_array || inner.strip_prefix('{').is_some_and(|it| it.trim_start().starts_with('"'))
}

/// What ends just before the scanner's position.
enum Mark {
    /// The `[` of a bare array, or of an array that is a field of the document.
    Open,
    /// A comma directly in such an array.
    Comma,
    /// Its `]`.
    Close,
    /// The document, or a line that breaks a string, which the parser will name.
    End,
}

#[derive(Default)]
struct Scanner {
    position: usize,
    depth: usize,
    /// The depth inside the array whose commas are marked.
    array: Option<usize>,
    is_in_string: bool,
}

impl Scanner {
    fn next(&mut self, cutter: &mut Cutter) -> Result<Mark, Problem> {
        loop {
            if let Some(mark) = self.scan(cutter.window.rest().as_bytes()) {
                return Ok(mark);
            }
            if self.depth > DEEPEST {
                let scanned = cutter.window.rest().get(..self.position).unwrap_or_default();
                return Err(Problem::new(cutter.window.line + last_line(scanned) - 1, too_deep()));
            }
            if !cutter.window.grow()? {
                return Err(cutter.window.at_end(
                    "the file ends before its brackets close, so it is cut off or lacks one; \
                     save it again, or add the bracket",
                ));
            }
        }
    }

    fn scan(&mut self, text: &[u8]) -> Option<Mark> {
        while let Some(&byte) = text.get(self.position) {
            self.position += 1;
            match (self.is_in_string, byte) {
                (true, b'\\') => self.position += 1,
                (true, b'\n') => return Some(Mark::End),
                (_, b'"') => self.is_in_string = !self.is_in_string,
                (false, b'{' | b'[') => {
                    self.depth += 1;
                    if self.depth > DEEPEST {
                        return None;
                    }
                    if byte == b'[' && self.depth <= 2 && self.array.is_none() {
                        self.array = Some(self.depth);
                        return Some(Mark::Open);
                    }
                }
                (false, b'}' | b']') => {
                    let closes_array = self.array.take_if(|it| *it == self.depth).is_some();
                    self.depth = self.depth.saturating_sub(1);
                    if self.depth == 0 {
                        return Some(Mark::End);
                    } else if closes_array {
                        return Some(Mark::Close);
                    }
                }
                (false, b',') if self.array == Some(self.depth) => return Some(Mark::Comma),
                _ => {}
            }
        }
        None
    }

    /// Whether the array that was just opened is the document, or its field `items`.
    fn opens_items(&self, cutter: &Cutter) -> bool {
        let head = cutter.window.rest().get(..self.position - 1).unwrap_or_default();
        let key = head.trim_end().trim_end_matches(':').trim_end();
        self.depth == 1 || key.strip_suffix("\"items\"").is_some_and(|it| !it.ends_with('\\'))
    }

    /// Takes what has been scanned out of the window.
    fn take(&mut self, cutter: &mut Cutter) -> String {
        cutter.window.advance(std::mem::take(&mut self.position)).to_owned()
    }
}

/// Cuts the document that is next.
pub fn cut(cutter: &mut Cutter) -> Result<(), Problem> {
    let line = cutter.window.line;
    let mut scanner = Scanner::default();
    let mut items_start = None;
    loop {
        match (scanner.next(cutter)?, items_start) {
            (Mark::Open, _) => {
                items_start = scanner.opens_items(cutter).then_some(scanner.position);
            }
            (Mark::Comma, Some(start)) if scanner.position > cutter.piece_bytes => {
                return cut_list(cutter, scanner, start);
            }
            (Mark::Comma | Mark::Close, _) => {}
            (Mark::End, _) => {
                let text = scanner.take(cutter);
                return cutter.send(Part::Whole, line, text);
            }
        }
    }
}

/// The scanner is just past a comma between two items.
fn cut_list(cutter: &mut Cutter, mut scanner: Scanner, items_start: usize) -> Result<(), Problem> {
    let line = cutter.window.line;
    let head = cutter.window.advance(items_start).to_owned();
    scanner.position -= items_start;
    let is_bare = scanner.depth == 1;
    cutter.send(Part::Head, line, head.clone() + if is_bare { "]" } else { "]}" })?;

    let first_item_line = cutter.window.line;
    let mut mark = Mark::Comma;
    loop {
        let is_last = !matches!(mark, Mark::Comma);
        if is_last || scanner.position > cutter.piece_bytes {
            let line = cutter.window.line;
            let items = scanner.take(cutter);
            // A comma that follows no item stays, for the parser to refuse.
            let follows_item = |it: &str| !it.trim().is_empty() && !it.trim_end().ends_with(',');
            let text = match items.strip_suffix(',') {
                Some(rest) if follows_item(rest) => format!("[{rest}]"),
                Some(_) => format!("[{items}]"),
                None => format!("[{items}"),
            };
            cutter.send(Part::Items, line, text)?;
        }
        if is_last {
            break;
        }
        mark = scanner.next(cutter)?;
    }

    let part = Part::Frame { after: last_line(&head), lines: cutter.window.line - first_item_line };
    while !matches!(mark, Mark::End) {
        mark = scanner.next(cutter)?;
        if matches!(mark, Mark::Open) && scanner.opens_items(cutter) {
            return Err(Problem::new(line, CONTRADICTED));
        }
    }
    let tail = scanner.take(cutter);
    cutter.send(part, line, format!("{head}]{tail}"))
}
