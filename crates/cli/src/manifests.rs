//! The Kubernetes objects that `-f` names.
//!
//! ```text
//! files, folders, stdin --sources--> bytes --documents--> values --> Manifests --fields--> types
//! ```

mod documents;
mod fields;
mod sources;
#[cfg(test)]
mod tests;

use std::fmt;

use serde_json::Value;

pub use self::fields::{Flaw, Typed, typed};
pub use self::sources::Inputs;
use crate::failure::Failure;
use crate::text;

/// One object, which is no list and has an `apiVersion` and a `kind`.
#[derive(Debug)]
pub struct Manifest {
    pub object: Value,
    /// The file, the line on which the document begins, and the place in its lists.
    origin: String,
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
}

/// Where it is and what it is, as a message about it begins.
impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.kind())?;
        match (self.namespace(), self.name()) {
            (Some(namespace), Some(name)) => write!(f, " {namespace}/{name}"),
            (None, Some(name)) => write!(f, " {name}"),
            (_, None) => Ok(()),
        }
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

fn parse(file: &str, bytes: &[u8]) -> Result<Vec<Manifest>, String> {
    let text = text::decode(bytes)
        .map_err(|line| format!("{file}:{line}: this is not UTF-8 text; save the file as UTF-8"))?;
    let mut manifests = Vec::new();
    for document in documents::split(&text).map_err(|error| format!("{file}:{error}"))? {
        unpack(document.value, format!("{file}:{}", document.line), &mut manifests)?;
    }
    Ok(manifests)
}

/// Adds an object, or each item of a list. Values are never quoted: the file may hold Secrets.
fn unpack(mut object: Value, origin: String, found: &mut Vec<Manifest>) -> Result<(), String> {
    // `jq .items` prints a bare array.
    if let Value::Array(items) = object {
        return unpack_items(items, &format!("{origin} "), found);
    }
    let mut fields = object.as_object().into_iter().flat_map(|fields| fields.keys());
    if fields.any(|field| field.starts_with(documents::NO_BREAK_SPACE)) {
        return Err(format!("{origin}: it is indented with no-break spaces; use plain ones"));
    }
    for field in ["apiVersion", "kind"] {
        if object[field].as_str().is_none_or(str::is_empty) {
            return Err(format!(
                "{origin}: this is no Kubernetes object, since it has no {field}; give manifests, \
                 or what `kubectl get -o yaml` prints"
            ));
        }
    }
    let item_kind = object["kind"].as_str().and_then(|kind| kind.strip_suffix("List"));
    let item_kind = item_kind.filter(|kind| kind.is_empty() || object.get("items").is_some());
    let Some(item_kind) = item_kind.map(str::to_owned) else {
        found.push(Manifest { object, origin });
        return Ok(());
    };
    let mut items = match object["items"].take() {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        _ => return Err(format!("{origin}: items is no list; begin each object with a dash")),
    };
    // The API names the kind once, on the list.
    if !item_kind.is_empty() {
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("apiVersion").or_insert_with(|| object["apiVersion"].clone());
            item.entry("kind").or_insert_with(|| item_kind.as_str().into());
        }
    }
    unpack_items(items, &format!("{origin} items"), found)
}

fn unpack_items(items: Vec<Value>, list: &str, found: &mut Vec<Manifest>) -> Result<(), String> {
    let mut items = items.into_iter().enumerate();
    items.try_for_each(|(index, item)| unpack(item, format!("{list}[{index}]"), found))
}
