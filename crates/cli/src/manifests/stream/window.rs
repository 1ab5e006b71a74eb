//! The next stretch of a file's text.

use std::io::Read;

use super::Problem;
use crate::text::{Decoder, NOT_TEXT, last_line};

const READ_BYTES: u64 = 64 << 10;
/// The API server stores 1.5 MiB, which grows when it is indented.
const LARGEST_MIB: usize = 8;

pub struct Window<'a> {
    bytes: &'a mut dyn Read,
    decoder: Decoder,
    text: String,
    start: usize,
    has_ended: bool,
    /// The line on which `rest` begins.
    pub line: usize,
}

impl<'a> Window<'a> {
    pub fn new(bytes: &'a mut dyn Read) -> Self {
        let decoder = Decoder::default();
        Self { bytes, decoder, text: String::new(), start: 0, has_ended: false, line: 1 }
    }

    pub fn rest(&self) -> &str {
        self.text.get(self.start..).unwrap_or_default()
    }

    /// Makes `rest` longer, unless the file has ended.
    pub fn grow(&mut self) -> Result<bool, Problem> {
        check_size(self.rest().len(), self.line)?;
        self.text.drain(..self.start);
        self.start = 0;
        let before = self.text.len();
        while !self.has_ended && self.text.len() == before {
            let mut bytes = Vec::with_capacity(READ_BYTES as usize);
            let read = self.bytes.take(READ_BYTES).read_to_end(&mut bytes);
            let read = read.map_err(|it| self.at_end(format!("cannot read it: {it}")))?;
            self.has_ended = (read as u64) < READ_BYTES;
            if !self.decoder.push(&bytes, self.has_ended, &mut self.text) {
                return Err(self.at_end(NOT_TEXT));
            }
        }
        Ok(self.text.len() > before)
    }

    /// Passes over the first bytes of `rest`, and returns them.
    pub fn advance(&mut self, length: usize) -> &str {
        let passed = self.text.get(self.start..self.start + length).unwrap_or_default();
        self.start += passed.len();
        self.line += last_line(passed) - 1;
        passed
    }

    /// The next line with its line end, which is empty only at the end of the file.
    pub fn peek_line(&mut self) -> Result<&str, Problem> {
        let mut searched = 0;
        let length = loop {
            if let Some(end) = self.rest().get(searched..).and_then(|it| it.find('\n')) {
                break searched + end + 1;
            }
            searched = self.rest().len();
            if !self.grow()? {
                break searched;
            }
        };
        Ok(self.rest().get(..length).unwrap_or_default())
    }

    pub fn skip_line(&mut self) -> Result<(), Problem> {
        let length = self.peek_line()?.len();
        self.advance(length);
        Ok(())
    }

    /// At least so many bytes, if the file has them.
    pub fn peek(&mut self, length: usize) -> Result<&str, Problem> {
        while self.rest().len() < length && self.grow()? {}
        Ok(self.rest())
    }

    /// A problem on the last line that was read.
    pub fn at_end(&self, cause: impl Into<String>) -> Problem {
        Problem::new(self.line + last_line(self.rest()) - 1, cause)
    }
}

/// Refuses to hold more text that cannot be cut.
pub fn check_size(bytes: usize, line: usize) -> Result<(), Problem> {
    if bytes <= LARGEST_MIB << 20 {
        return Ok(());
    }
    let cause = format!(
        "an object from here on is larger than the limit of {LARGEST_MIB} MiB; if it is a list, \
         write it as `kubectl get -o yaml` or `-o json` does"
    );
    Err(Problem::new(line, cause))
}
