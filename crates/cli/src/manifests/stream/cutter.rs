//! Cuts a file into pieces that can each be parsed alone.

use serde::{Deserialize, Serialize};

use super::window::Window;
use super::{Problem, json, remarks, yaml};

/// Enough text to see how a document begins.
const GLANCE_BYTES: usize = 256;

/// A short document is one piece. A long list is a head, runs of items, and a frame.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Whole,
    /// The fields before the items.
    Head,
    /// An array of some items.
    Items,
    /// The fields before and after the items, which took up `lines` after the frame's line `after`.
    Frame {
        after: usize,
        lines: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub part: Part,
    /// The line of the file on which it begins.
    pub line: usize,
    pub text: String,
}

impl Piece {
    pub fn line_in_file(&self, line: usize) -> usize {
        let left_out = match self.part {
            Part::Frame { after, lines } if line > after => lines,
            _ => 0,
        };
        self.line + line.saturating_sub(1) + left_out
    }
}

pub struct Cutter<'a> {
    pub window: Window<'a>,
    pub piece_bytes: usize,
    pub emit: &'a mut dyn FnMut(Piece) -> Result<(), Problem>,
}

impl Cutter<'_> {
    pub fn cut(mut self) -> Result<(), Problem> {
        loop {
            let line = self.window.line;
            // A line of JSON can be the whole file, so no line is asked for yet.
            let start = self.window.peek(GLANCE_BYTES)?;
            if start.is_empty() {
                return Ok(());
            }
            if let Some(cause) = remarks::other_output(start) {
                return Err(Problem::new(line, cause));
            }
            let content = start.trim_start_matches([' ', '\t']);
            if content.starts_with(['\n', '#']) || start.starts_with("%YAML") {
                self.window.skip_line()?;
            } else if yaml::is_marker(start) {
                self.window.advance(yaml::MARKER_BYTES);
            } else if json::begins(content) {
                json::cut(&mut self)?;
            } else if remarks::skip(&mut self.window)? == 0 {
                yaml::cut(&mut self)?;
            }
        }
    }

    pub fn send(&mut self, part: Part, line: usize, text: String) -> Result<(), Problem> {
        (self.emit)(Piece { part, line, text })
    }
}
