//! Errors, warnings and notes, gathered so that one run tells of them all.

use std::collections::BTreeSet;
use std::fmt::Display;

use bellows_apps::Problem;

use super::{Flaw, Manifest};
use crate::failure::Failure;

/// Of errors, and of notes. Finding a field's line costs a reading of its document.
const MOST_SHOWN: usize = 20;

#[derive(Default)]
pub struct Report {
    errors: Vec<String>,
    /// A broken plan or Secret is met once for each app that uses it.
    seen: BTreeSet<String>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Report {
    pub fn error(&mut self, manifest: &Manifest, flaw: Flaw) {
        if self.seen.insert(format!("{manifest}: {flaw}")) && self.errors.len() < MOST_SHOWN {
            let place = manifest.place.of_field(&flaw.field);
            self.errors.push(format!("{place}: {}: {flaw}", manifest.title()));
        }
    }

    /// The value, if there is one.
    pub fn check<T>(&mut self, manifest: &Manifest, outcome: Result<T, Flaw>) -> Option<T> {
        outcome.map_err(|flaw| self.error(manifest, flaw)).ok()
    }

    pub fn warn(&mut self, manifest: &Manifest, warning: impl Display) {
        self.warnings.push(format!("warning: {manifest}: {warning}\n"));
    }

    pub fn note(&mut self, manifest: &Manifest, note: impl Display) {
        self.notes.push(format!("note: {manifest}: {note}\n"));
    }

    /// The errors, or else the text for standard error.
    pub fn finish(mut self) -> Result<String, Failure> {
        if !self.errors.is_empty() {
            if self.seen.len() > MOST_SHOWN {
                self.errors.push(format!("and {} more", self.seen.len() - MOST_SHOWN));
            }
            return Err(Failure::usage(self.errors.join("\nerror: ")));
        }
        // Each warning asks for something to be done, so none is left out.
        if self.notes.len() > MOST_SHOWN {
            let more = self.notes.split_off(MOST_SHOWN).len();
            self.notes.push(format!("note: and {more} more\n"));
        }
        Ok(self.notes.concat() + &self.warnings.concat())
    }
}

pub fn flaw(problem: Problem) -> Flaw {
    Flaw::new(problem.field, problem.message)
}
