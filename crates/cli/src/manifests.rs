//! The Kubernetes objects that `-f` names.
//!
//! ```text
//! files, folders, stdin --sources--> bytes --documents--> values --> Manifests --fields--> types
//! ```

mod documents;
mod fields;
mod place;
mod sources;
#[cfg(test)]
mod tests;

use std::fmt;
use std::rc::Rc;

use serde_json::Value;

pub use self::fields::{Flaw, Typed, normalized, typed};
use self::place::{File, Place};
pub use self::sources::Inputs;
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

fn parse(file: &str, bytes: &[u8]) -> Result<Vec<Manifest>, String> {
    let text = text::decode(bytes)
        .map_err(|line| format!("{file}:{line}: this is not UTF-8 text; save the file as UTF-8"))?;
    let mut manifests = Vec::new();
    let documents = documents::split(&text).map_err(|error| format!("{file}:{error}"))?;
    let file = Rc::new(File { name: file.to_owned(), text });
    for document in documents {
        let place = Place { file: Rc::clone(&file), line: document.line, items: String::new() };
        unpack(document.value, place, &mut manifests)?;
    }
    Ok(manifests)
}

/// Adds an object, or each item of a list. Values are never quoted: the file may hold Secrets.
fn unpack(mut object: Value, place: Place, found: &mut Vec<Manifest>) -> Result<(), String> {
    // `jq .items` prints a bare array.
    if let Value::Array(items) = object {
        return unpack_items(items, &place, "", found);
    }
    let mut fields = object.as_object().into_iter().flat_map(|fields| fields.keys());
    if fields.any(|field| field.starts_with(documents::NO_BREAK_SPACE)) {
        return Err(format!("{place}: it is indented with no-break spaces; use plain ones"));
    }
    for field in ["apiVersion", "kind"] {
        if object[field].as_str().is_none_or(str::is_empty) {
            return Err(format!(
                "{place}: this is no Kubernetes object, since it has no {field}; give manifests, \
                 or what `kubectl get -o yaml` prints"
            ));
        }
    }
    let item_kind = object["kind"].as_str().and_then(|kind| kind.strip_suffix("List"));
    let item_kind = item_kind.filter(|kind| kind.is_empty() || object.get("items").is_some());
    let Some(item_kind) = item_kind.map(str::to_owned) else {
        found.push(Manifest { object, place });
        return Ok(());
    };
    let mut items = match object["items"].take() {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        _ => return Err(format!("{place}: items is no list; begin each object with a dash")),
    };
    // The API names the kind once, on the list.
    if !item_kind.is_empty() {
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("apiVersion").or_insert_with(|| object["apiVersion"].clone());
            item.entry("kind").or_insert_with(|| item_kind.as_str().into());
        }
    }
    unpack_items(items, &place, "items", found)
}

fn unpack_items(
    items: Vec<Value>,
    place: &Place,
    list: &str,
    found: &mut Vec<Manifest>,
) -> Result<(), String> {
    let mut items = items.into_iter().enumerate();
    items.try_for_each(|(index, item)| unpack(item, place.item(list, index), found))
}
