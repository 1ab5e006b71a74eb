//! Objects from files of any size, one at a time.
//!
//! ```text
//! source --window--> text --cutter--> pieces --documents, on a few threads--> values --> objects
//! ```
//!
//! The cutter only finds where documents and a long list's items end. Every piece is read by the
//! parser that reads whole files, so the two agree, and a wrong cut is an error, not a misreading.

mod cutter;
#[cfg(test)]
mod fuzz;
mod json;
mod lists;
mod remarks;
#[cfg(test)]
mod tests;
mod window;
mod yaml;

use std::collections::VecDeque;
use std::io::Read;
use std::thread::{self, JoinHandle};

use self::cutter::{Cutter, Part, Piece};
use self::lists::Unpacker;
use self::window::Window;
use super::Inputs;
use super::documents::{self, Document, UNKNOWN_ALIAS};
use crate::failure::Failure;

/// A list is cut at the first item that begins after so much text.
const PIECE_BYTES: usize = 1 << 20;
/// Less text than this is read sooner than a thread starts.
const THREAD_BYTES: usize = 16 << 10;
/// Each holds a piece's values, which take about ten times its text.
const MOST_THREADS: usize = 4;
/// As the main thread has, for the deepest nesting that is allowed.
const STACK_BYTES: usize = 8 << 20;

type Take<'a> = dyn FnMut(&str) -> Result<(), String> + 'a;

/// What is wrong with a file.
struct Problem {
    line: usize,
    cause: String,
}

impl Problem {
    fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

/// Hands over every object as JSON, in the order given, and returns the sources that had none.
/// Errors get their file and line.
///
/// A cut in a dump shows only at its end, so nothing that was taken counts until this succeeds.
pub fn stream_objects(inputs: &Inputs, take: &mut Take) -> Result<Vec<String>, Failure> {
    let mut empty = Vec::new();
    for source in inputs.sources()? {
        let mut is_empty = true;
        let mut noting = |json: &str| {
            is_empty = false;
            take(json)
        };
        stream(&mut source.open()?, PIECE_BYTES, &mut noting)
            .map_err(|it| Failure::usage(format!("{source}:{}: {}", it.line, it.cause)))?;
        empty.extend(is_empty.then(|| source.to_string()));
    }
    Ok(empty)
}

fn stream(bytes: &mut dyn Read, piece_bytes: usize, take: &mut Take) -> Result<(), Problem> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut unpacker = Unpacker::new(take);
    let mut readings = VecDeque::new();
    let mut has_failed = false;
    let mut queue = |piece| {
        readings.push_back(Reading::begin(piece)?);
        let Some(oldest) = (readings.len() > threads).then(|| readings.pop_front()).flatten()
        else {
            return Ok(());
        };
        oldest.finish().and_then(|it| unpacker.add(it)).inspect_err(|_| has_failed = true)
    };
    let outcome = Cutter { window: Window::new(bytes), piece_bytes, emit: &mut queue }.cut();
    // What was cut before the cutter gave up may have an earlier problem.
    if !has_failed {
        readings.into_iter().try_for_each(|reading| unpacker.add(reading.finish()?))?;
    }
    outcome
}

struct Parsed {
    piece: Piece,
    documents: Vec<Document>,
}

enum Reading {
    Done(Result<Parsed, Problem>),
    Running(JoinHandle<Result<Parsed, Problem>>),
}

impl Reading {
    fn begin(piece: Piece) -> Result<Self, Problem> {
        if piece.text.len() < THREAD_BYTES {
            return Ok(Self::Done(parse(piece)));
        }
        let line = piece.line;
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| parse(piece));
        let thread =
            thread.map_err(|it| Problem::new(line, format!("cannot start a thread: {it}")));
        thread.map(Self::Running)
    }

    fn finish(self) -> Result<Parsed, Problem> {
        match self {
            Self::Done(parsed) => parsed,
            Self::Running(thread) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
        }
    }
}

fn parse(piece: Piece) -> Result<Parsed, Problem> {
    match documents::split(&piece.text) {
        Ok(documents) => Ok(Parsed { piece, documents }),
        Err(error) => {
            let cause = if piece.part != Part::Whole && error.problem.starts_with(UNKNOWN_ALIAS) {
                "in a list of over 1 MiB, an alias must be in the item that has its anchor; write \
                 the value out, or put it in quotes if it is text"
            } else {
                &error.problem
            };
            Err(Problem::new(piece.line_in_file(error.line), cause))
        }
    }
}
