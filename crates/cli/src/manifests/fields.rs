//! Parts of an object as Rust types, with errors in the manifest's own terms.

use std::fmt;

use bellows_api::normalized;
use serde::de::DeserializeOwned;
use serde_ignored::Path;
use serde_json::Value;

use crate::suggest::did_you_mean;

/// Serde's names for what it expected, and a user's.
const EXPECTATIONS: [(&str, &str); 6] = [
    ("f64", "a number, without quotes"),
    ("u32", "a whole number of 0 or more, without quotes"),
    ("a string", "text; put it in quotes"),
    ("a boolean", "true or false, without quotes"),
    ("a sequence", "a list; begin each item with a dash"),
    ("struct ", "fields, indented below it"),
];

/// What is wrong with a field, and the mend.
#[derive(Debug, PartialEq)]
pub struct Flaw {
    pub field: String,
    pub problem: String,
}

impl Flaw {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.problem)
    }
}

#[derive(Debug)]
pub struct Typed<T> {
    pub value: T,
    /// The paths of the fields that the type has no place for.
    pub unknown: Vec<String>,
}

/// Reads the value of `field`.
pub fn typed<T: DeserializeOwned>(value: &Value, field: &str) -> Result<Typed<T>, Flaw> {
    if value.is_null() {
        return Err(Flaw::new(field, "it is missing or empty; add it, with its fields indented"));
    }
    let mut unknown = Vec::new();
    let mut record = |path: Path<'_>| unknown.push(join(field, &path));
    let reader = serde_ignored::Deserializer::new(normalized(value), &mut record);
    match serde_path_to_error::deserialize(reader) {
        Ok(value) => Ok(Typed { value, unknown }),
        Err(error) => {
            let field = match error.path().to_string().as_str() {
                "." => field.to_owned(),
                inner if inner.starts_with('[') => format!("{field}{inner}"),
                inner => format!("{field}.{inner}"),
            };
            Err(reword(field, &error.inner().to_string(), &unknown))
        }
    }
}

fn join(root: &str, path: &Path<'_>) -> String {
    match path {
        Path::Root => root.to_owned(),
        Path::Seq { parent, index } => format!("{}[{index}]", join(root, parent)),
        Path::Map { parent, key } => format!("{}.{key}", join(root, parent)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => join(root, parent),
    }
}

fn reword(field: String, message: &str, unknown: &[String]) -> Flaw {
    if let Some(name) = message.strip_prefix("missing field `").and_then(|it| it.strip_suffix('`'))
    {
        let mut strays = unknown.iter().filter_map(|it| it.strip_prefix(&field)?.strip_prefix('.'));
        return match strays.find_map(|stray| Some((stray, did_you_mean(stray, [name], "")?))) {
            Some((stray, hint)) => {
                Flaw::new(format!("{field}.{stray}"), format!("there is no such field; {hint}"))
            }
            None => Flaw::new(format!("{field}.{name}"), "it is missing; add it"),
        };
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return Flaw::new(field, message);
    };
    let found = ["invalid type: ", "invalid value: ", "unknown variant "]
        .iter()
        .find_map(|prefix| found.strip_prefix(prefix))
        .unwrap_or(found);
    let plain = EXPECTATIONS.iter().find(|(name, _)| expected.starts_with(name));
    let expected = plain.map_or(expected, |(_, plain)| plain);
    Flaw::new(field, format!("found {found}, but it must be {expected}"))
}
