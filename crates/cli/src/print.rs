//! Standard output, and Kubernetes objects as kubectl reads them.

mod layout;

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clap::ValueEnum;
use serde::Serialize;

pub use self::layout::{Style, plain, table};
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

/// Prints a line beside the result. With standard error closed, the result is still right.
pub fn remark(line: &str) {
    drop(writeln!(std::io::stderr(), "{}", plain(line)));
}

pub fn unprinted(error: impl Display) -> Failure {
    Failure::failed(format!("cannot print the result: {error}"))
}

pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    text(&(serde_json::to_string_pretty(value).map_err(unprinted)? + "\n")).map_err(unprinted)
}

pub fn objects(objects: &[impl Serialize], format: ObjectFormat) -> Result<(), Failure> {
    match format {
        ObjectFormat::Yaml => text(&as_yaml(objects).map_err(unprinted)?).map_err(unprinted),
        ObjectFormat::Json => json(&List { api_version: "v1", items: objects, kind: "List" }),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a, T> {
    api_version: &'a str,
    items: &'a [T],
    kind: &'a str,
}

/// Each document begins with a marker, so that outputs can be joined.
fn as_yaml(objects: &[impl Serialize]) -> Result<String, serde_saphyr::SerializeError> {
    objects.iter().map(|object| Ok(format!("---\n{}", serde_saphyr::to_string(object)?))).collect()
}
