//! Makes objects of parsed pieces, and remembers what a long list has said of its items.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::rc::Rc;

use serde_json::Value;

use super::cutter::{Part, Piece};
use super::{Parsed, Problem, Take, parse};
use crate::manifests::documents::Document;
use crate::manifests::place::{self, Place};
use crate::manifests::unpack::{self, Refusal};

pub const CONTRADICTED: &str = "what follows this list's items does not fit how it began; indent \
                                all items alike, and give each of the list's fields once";

pub struct Unpacker<'a, 'b> {
    take: &'a mut Take<'b>,
    /// The fields of the long list that is being read, as far as they are known.
    list: Value,
    /// Its pieces, while their kind is yet to come. The file has no name, and goes with us.
    waiting: Option<File>,
}

impl<'a, 'b> Unpacker<'a, 'b> {
    pub fn new(take: &'a mut Take<'b>) -> Self {
        Self { take, list: Value::Null, waiting: None }
    }

    pub fn add(&mut self, Parsed { piece, documents }: Parsed) -> Result<(), Problem> {
        match piece.part {
            Part::Whole => self.hand_over(piece, documents),
            Part::Head => {
                self.list = only(documents);
                Ok(())
            }
            Part::Items if self.must_wait(&documents) => {
                self.put_aside(&piece).map_err(|error| no_room(piece.line, &error))
            }
            Part::Items => self.add_items(piece, documents),
            Part::Frame { .. } => {
                let head = std::mem::replace(&mut self.list, only(documents));
                if !is_continued_by(&head, &self.list) {
                    return Err(Problem::new(piece.line, CONTRADICTED));
                }
                self.end_list(&piece)
            }
        }
    }

    /// With sorted keys, the `kind` of a list such as a PodList comes after its items.
    fn must_wait(&self, documents: &[Document]) -> bool {
        let is_untold = |object: &Value| object["kind"].is_null() || object["apiVersion"].is_null();
        let mut items = documents.iter().filter_map(|it| it.value.as_array()).flatten();
        self.waiting.is_some()
            || (self.list.is_object() && is_untold(&self.list) && items.any(is_untold))
    }

    fn put_aside(&mut self, piece: &Piece) -> io::Result<()> {
        let file = self.waiting.take().map_or_else(tempfile::tempfile, Ok)?;
        self.waiting.insert(file).write_all(&serde_json::to_vec(piece)?)
    }

    fn end_list(&mut self, frame: &Piece) -> Result<(), Problem> {
        if self.list.is_object() {
            let refuse = |cause| Problem::new(frame.line, cause);
            if !unpack::is_list(&self.list).map_err(refuse)? {
                return Err(refuse("it has over 1 MiB of items, but its kind is no List".into()));
            }
        }
        let Some(mut file) = self.waiting.take() else { return Ok(()) };
        file.rewind().map_err(|error| no_room(frame.line, &error))?;
        for piece in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
            let piece = piece.map_err(|error| no_room(frame.line, &error.into()))?;
            let Parsed { piece, documents } = parse(piece)?;
            self.add_items(piece, documents)?;
        }
        Ok(())
    }

    fn add_items(&mut self, piece: Piece, mut documents: Vec<Document>) -> Result<(), Problem> {
        for items in documents.iter_mut().filter_map(|it| it.value.as_array_mut()) {
            unpack::name_items(&self.list, items);
        }
        self.hand_over(piece, documents)
    }

    fn hand_over(&mut self, piece: Piece, documents: Vec<Document>) -> Result<(), Problem> {
        let lines_above = piece.line - 1;
        let file = Rc::new(place::File { name: String::new(), text: piece.text });
        let problem = |place: &Place, cause: String| {
            Problem::new(lines_above + place.line_of_field(field_in(&cause)), cause)
        };
        let manifests = unpack::all(&file, documents)
            .map_err(|Refusal { place, cause }| problem(&place, cause))?;
        manifests.into_iter().try_for_each(|manifest| {
            let json = serde_json::to_string(&manifest.object).map_err(|error| error.to_string());
            json.and_then(|json| (self.take)(&json)).map_err(|it| problem(&manifest.place, it))
        })
    }
}

fn only(documents: Vec<Document>) -> Value {
    documents.into_iter().next().map_or(Value::Null, |document| document.value)
}

/// Items were handed over on the word of the head, so the frame may add fields and nothing else.
/// An item that is indented less than those above it shows here, as a change to the empty `items`.
fn is_continued_by(head: &Value, frame: &Value) -> bool {
    match head.as_object() {
        Some(fields) => fields.iter().all(|(name, value)| frame.get(name) == Some(value)),
        None => head == frame && !head.is_string(),
    }
}

/// The field in a message such as `cannot read Pod web: spec.priority: ...`.
fn field_in(message: &str) -> &str {
    message.split(": ").nth(1).unwrap_or_default()
}

fn no_room(line: usize, error: &io::Error) -> Problem {
    let cause = format!(
        "this list names its kind after its items, which cannot wait in a temporary file: \
         {error}; set TMPDIR, or move `kind` to the top"
    );
    Problem::new(line, cause)
}
