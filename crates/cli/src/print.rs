//! Standard output, and Kubernetes objects as kubectl reads them.

use std::io::{ErrorKind, Write};

use clap::ValueEnum;
use serde_json::{Value, json};

use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ObjectFormat {
    /// One document for each object
    Yaml,
    /// One v1 List
    Json,
}

/// Prints text. A reader that leaves early, such as `head`, is no failure.
pub fn text(text: &str) -> std::io::Result<()> {
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn objects(objects: &[Value], format: ObjectFormat) -> Result<(), Failure> {
    let unprinted = |error: String| Failure::failed(format!("cannot print the result: {error}"));
    let shown = match format {
        ObjectFormat::Yaml => as_yaml(objects).map_err(|error| unprinted(error.to_string()))?,
        ObjectFormat::Json => {
            format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects}))
        }
    };
    text(&shown).map_err(|error| unprinted(error.to_string()))
}

/// Each document begins with a marker, so that outputs can be joined.
fn as_yaml(objects: &[Value]) -> Result<String, serde_saphyr::SerializeError> {
    objects.iter().map(|object| Ok(format!("---\n{}", serde_saphyr::to_string(object)?))).collect()
}
