//! What a user must know about one object's conversion.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::manifests::{Flaw, Manifest, Typed, typed};

const OUTLINE: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];

#[derive(Default)]
pub struct Findings {
    /// What the Autoscaler lacks. With any, it must not write.
    pub gaps: Vec<Flaw>,
    /// Where it differs, though it scales on the same signals.
    pub notes: Vec<Flaw>,
    /// The Prometheus servers that it reads.
    pub addresses: BTreeSet<String>,
}

impl Findings {
    pub fn gap(&mut self, field: impl Into<String>, problem: impl Into<String>) {
        self.gaps.push(Flaw::new(field, problem));
    }

    pub fn note(&mut self, field: impl Into<String>, difference: impl Into<String>) {
        self.notes.push(Flaw::new(field, difference));
    }

    /// A field that is mistyped, or newer than Bellows, may be one that matters.
    pub fn unknown(&mut self, field: impl Into<String>) {
        self.gap(field, "Bellows does not know this field; mend its spelling, or remove it");
    }

    /// Reads a part of the object, and counts each field that is passed over as a gap.
    pub fn read<T: DeserializeOwned>(&mut self, value: &Value, field: &str) -> Result<T, Flaw> {
        let Typed { value, unknown } = typed(value, field)?;
        unknown.into_iter().for_each(|field| self.unknown(field));
        Ok(value)
    }

    /// Finds parts of the spec that have slipped to the top level.
    pub fn check_outline(&mut self, manifest: &Manifest) {
        let fields = manifest.object.as_object().into_iter().flat_map(|object| object.keys());
        for stray in fields.filter(|field| !OUTLINE.contains(&field.as_str())) {
            self.gap(stray, "it does not belong at the top level; indent it, or remove it");
        }
    }

    pub fn fields_with_gaps(&self) -> String {
        self.gaps.iter().map(|gap| gap.field.as_str()).collect::<Vec<_>>().join(", ")
    }
}
