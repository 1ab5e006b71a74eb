//! Of an object's metadata, a tenant chooses the name, and its own labels and annotations.

use serde_json::{Map, Value, json};

use super::unknown_field;
use crate::body;
use crate::names::Name;
use crate::refusal::{Refusal, Result};

const RESERVED_DOMAINS: [&str; 2] = ["bellows.dev", "osgym.cua.ai"];
/// The API server's own, which come back with an object that was read.
const ECHOED: [&str; 6] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "selfLink",
];
const PRECONDITIONS: [&str; 2] = ["uid", "resourceVersion"];
/// Of the labels, and again of the annotations. A tenant may have thousands of claims.
const MOST_BYTES: usize = 8 * 1024;

pub fn for_create(namespace: &Name, given: &Value) -> Result<Value> {
    let mut given = fields("metadata", given)?;
    given.retain(|field, value| !PRECONDITIONS.contains(&field.as_str()) && *value != "");
    let text = |field| given.get(field).and_then(Value::as_str);
    let base = match (text("name"), text("generateName")) {
        (Some(name), _) => json!({"namespace": namespace, "name": Name::new(name)?}),
        (None, Some(stem)) => {
            Name::new(&format!("{stem}x"))?;
            json!({"namespace": namespace, "generateName": stem})
        }
        (None, None) => return Err(Refusal::invalid("metadata.name: is missing")),
    };
    given.remove("generateName");
    patched(&base, &Value::Object(given))
}

pub fn patched(old: &Value, patch: &Value) -> Result<Value> {
    let mut new = fields("metadata", old)?;
    for (field, value) in &fields("metadata", patch)? {
        let is_same = value.is_null() || *value == old[field];
        match field.as_str() {
            "labels" | "annotations" => {
                new.insert(field.clone(), tags(&format!("metadata.{field}"), &old[field], value)?);
            }
            _ if is_same || ECHOED.contains(&field.as_str()) => {}
            "finalizers" | "ownerReferences" if *value == json!([]) && old[field].is_null() => {}
            "finalizers" | "ownerReferences" => {
                return Err(Refusal::forbidden(format!(
                    "metadata.{field}: tenants cannot write this"
                )));
            }
            "name" | "namespace" | "generateName" => {
                return Err(Refusal::bad_request(format!(
                    "metadata.{field}: must be {}",
                    old[field]
                )));
            }
            _ if PRECONDITIONS.contains(&field.as_str()) => {
                let mend = "read it again, or leave this field out";
                return Err(Refusal::conflict(format!(
                    "metadata.{field}: the object has changed; {mend}"
                )));
            }
            _ => return Err(unknown_field(&format!("metadata.{field}"))),
        }
    }
    Ok(Value::Object(new))
}

fn fields(place: &str, value: &Value) -> Result<Map<String, Value>> {
    match value {
        Value::Null => Ok(Map::new()),
        Value::Object(fields) => Ok(fields.clone()),
        _ => Err(Refusal::invalid(format!("{place}: must be an object"))),
    }
}

/// Labels or annotations after a patch. A null erases the tenant's own, and no others.
fn tags(place: &str, old: &Value, patch: &Value) -> Result<Value> {
    let mut tags = fields(place, old)?;
    let allowed = own_bytes(&tags).max(MOST_BYTES);
    if patch.is_null() {
        tags.retain(|key, _| is_reserved(key));
    }
    for (key, value) in fields(place, patch)? {
        if is_reserved(&key) && value != old[&key] {
            return Err(Refusal::forbidden(format!("{place}: {key:.200} is reserved for Bellows")));
        }
        match value {
            Value::Null => tags.remove(&key),
            Value::String(_) => tags.insert(key, value),
            _ => return Err(Refusal::invalid(format!("{place}: {key:.200} must be a string"))),
        };
    }
    if own_bytes(&tags) > allowed {
        return Err(body::too_large(place, MOST_BYTES as u64));
    }
    Ok(Value::Object(tags))
}

fn own_bytes(tags: &Map<String, Value>) -> usize {
    let own = tags.iter().filter(|(key, _)| !is_reserved(key));
    own.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum()
}

fn is_reserved(key: &str) -> bool {
    key.split_once('/').is_some_and(|(domain, _)| {
        let domain = format!(".{}", domain.to_ascii_lowercase());
        RESERVED_DOMAINS.iter().any(|reserved| domain.ends_with(&format!(".{reserved}")))
    })
}
