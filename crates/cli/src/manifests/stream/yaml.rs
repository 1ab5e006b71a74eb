//! Finds the end of a YAML document, and of runs of its items, by how lines begin.
//!
//! Whatever is inside an item, text of several lines included, is indented more than its dash.

use super::cutter::{Cutter, Part};
use super::window::check_size;
use super::{Problem, remarks};
use crate::text::last_line;

pub const MARKER_BYTES: usize = "---".len();

/// Whether a text begins with the mark for the start or the end of a document.
pub fn is_marker(text: &str) -> bool {
    begins_with_word(text, "---") || begins_with_word(text, "...")
}

fn begins_with_word(text: &str, word: &str) -> bool {
    text.strip_prefix(word).is_some_and(|it| it.is_empty() || it.starts_with([' ', '\t', '\n']))
}

/// Where in a document the next line is.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    Fields,
    /// Below `items:`.
    BeforeItems,
    /// Among items whose dashes are indented so far.
    Items(usize),
    AfterItems,
}

impl Stage {
    /// The stage of a line that is neither blank nor a comment.
    fn of(self, indent: usize, content: &str) -> Self {
        match self {
            Self::Start | Self::BeforeItems if begins_with_word(content, "-") => {
                Self::Items(indent)
            }
            Self::Start | Self::Fields if indent == 0 && begins_with_word(content, "items:") => {
                let value = content.trim_start_matches("items:").trim_start();
                let is_below = value.is_empty() || value.starts_with('#');
                if is_below { Self::BeforeItems } else { Self::AfterItems }
            }
            Self::Start | Self::Fields => Self::Fields,
            Self::Items(dash) if indent > dash => self,
            Self::Items(dash) if indent == dash && begins_with_word(content, "-") => self,
            Self::Items(_) | Self::BeforeItems | Self::AfterItems => Self::AfterItems,
        }
    }
}

/// The lines of a document that have not been sent yet.
struct Held {
    line: usize,
    /// All but the items.
    head: String,
    tail: String,
    items: String,
    /// Where `items` begins, once earlier ones were sent.
    items_line: Option<usize>,
}

impl Held {
    fn send_items(&mut self, cutter: &mut Cutter) -> Result<(), Problem> {
        if self.items_line.is_none() {
            cutter.send(Part::Head, self.line, self.head.clone())?;
        }
        let (line, items) = (self.first_held_item(), std::mem::take(&mut self.items));
        self.items_line = Some(line + last_line(&items) - 1);
        cutter.send(Part::Items, line, items)
    }

    fn first_held_item(&self) -> usize {
        self.items_line.unwrap_or_else(|| self.line + last_line(&self.head) - 1)
    }

    fn finish(mut self, cutter: &mut Cutter) -> Result<(), Problem> {
        if self.items_line.is_none() {
            return cutter.send(Part::Whole, self.line, self.head + &self.items + &self.tail);
        }
        self.send_items(cutter)?;
        let after = last_line(&self.head) - 1;
        let part = Part::Frame { after, lines: self.first_held_item() - self.line - after };
        cutter.send(part, self.line, self.head + &self.tail)
    }

    fn text_of(&mut self, stage: Stage) -> &mut String {
        match stage {
            Stage::Start | Stage::Fields | Stage::BeforeItems => &mut self.head,
            Stage::Items(_) => &mut self.items,
            Stage::AfterItems => &mut self.tail,
        }
    }
}

/// Cuts the document that is next.
pub fn cut(cutter: &mut Cutter) -> Result<(), Problem> {
    let [head, items, tail] = Default::default();
    let mut held = Held { line: cutter.window.line, head, items, tail, items_line: None };
    let mut stage = Stage::Start;
    let mut object_line = held.line;
    loop {
        let line = cutter.window.peek_line()?;
        let content = line.trim_start_matches(' ');
        let (length, indent) = (line.len(), line.len() - content.len());
        // `kubectl get >> FILE` puts no marker between two lists.
        let is_next_list = stage == Stage::AfterItems
            && line.starts_with("apiVersion:")
            && held.head.starts_with("apiVersion:");
        if line.is_empty() || is_marker(line) || is_next_list {
            return held.finish(cutter);
        }
        let is_blank = content.starts_with('#') || content.trim_start().is_empty();
        let next = if is_blank { stage } else { stage.of(indent, content) };
        let remark = if indent == 0 { remarks::skip(&mut cutter.window)? } else { 0 };
        if remark > 0 {
            // Comments keep the numbers of lines, and add nothing to a text above them.
            held.text_of(stage).push_str(&"#\n".repeat(remark));
            continue;
        }
        stage = next;
        if !is_blank && stage == Stage::Items(indent) {
            object_line = cutter.window.line;
            if held.items.len() > cutter.piece_bytes {
                held.send_items(cutter)?;
            }
        }
        let text = held.text_of(stage);
        text.push_str(cutter.window.advance(length));
        check_size(text.len(), object_line)?;
    }
}
