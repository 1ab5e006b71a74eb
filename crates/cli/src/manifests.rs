//! The Kubernetes objects that `-f` names.
//!
//! ```text
//! files, folders, stdin --sources--> bytes --documents--> values --> Manifests --fields--> types
//!                                  \--stream--> one object at a time, from a file of any size
//! ```

mod documents;
mod fields;
mod place;
mod plain;
pub mod report;
mod sources;
mod stream;
pub mod strict;
#[cfg(test)]
mod tests;
mod unpack;

use std::fmt;
use std::rc::Rc;

use serde_json::Value;

pub use self::fields::{Flaw, Typed, typed};
use self::place::{File, Place};
pub use self::plain::read_plain;
pub use self::sources::{Inputs, OptionalInputs};
pub use self::stream::stream_objects;
use crate::failure::Failure;
use crate::text;

/// One object, which is no list and has an `apiVersion` and a `kind`.
#[derive(Debug)]
pub struct Manifest {
    pub object: Value,
    pub place: Place,
}

impl Manifest {
    pub fn api_version(&self) -> &str {
        self.object["apiVersion"].as_str().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.object["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> Option<&str> {
        self.object["metadata"]["name"].as_str().filter(|name| !name.is_empty())
    }

    pub fn namespace(&self) -> Option<&str> {
        self.object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty())
    }

    /// Its kind, namespace and name, on one line.
    pub fn title(&self) -> String {
        let title = match (self.kind(), self.namespace(), self.name()) {
            (kind, Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
            (kind, None, Some(name)) => format!("{kind} {name}"),
            (kind, _, None) => kind.to_owned(),
        };
        title.replace(char::is_control, " ")
    }
}

/// Where it is and what it is, as a message about it begins.
impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.title())
    }
}

/// Every object, in the order given.
pub fn read(inputs: &Inputs) -> Result<Vec<Manifest>, Failure> {
    let mut manifests = Vec::new();
    for source in inputs.sources()? {
        manifests.extend(parse(&source.to_string(), &source.read()?).map_err(Failure::usage)?);
    }
    Ok(manifests)
}

/// The objects in the bytes of one file.
pub fn parse(file: &str, bytes: &[u8]) -> Result<Vec<Manifest>, String> {
    let text = text::decode(bytes).map_err(|line| format!("{file}:{line}: {}", text::NOT_TEXT))?;
    let documents = documents::split(&text).map_err(|error| format!("{file}:{error}"))?;
    let file = Rc::new(File { name: file.to_owned(), text });
    unpack::all(&file, documents).map_err(|it| format!("{}: {}", it.place, it.cause))
}
