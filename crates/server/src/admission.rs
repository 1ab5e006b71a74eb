//! What a tenant may write. It is always the resulting object that is judged, never the request.

mod metadata;
mod privileges;
mod probes;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bellows_api::osgym::{ClaimSpec, PoolSpec, TemplateSpec, VmTemplate};
use bellows_model::Quantity;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub use self::privileges::Privilege;
use crate::names::Name;
use crate::refusal::{Refusal, Result};
use crate::route::Writable;

/// The spec of an object that tenants may write.
#[derive(Clone, Debug)]
pub enum Spec {
    Template(Box<VmTemplate>),
    Pool(PoolSpec),
    Claim(ClaimSpec),
}

/// An object that may be written, as far as anything but the limits goes.
#[derive(Debug)]
pub struct Admitted {
    pub object: Value,
    pub spec: Spec,
    /// The spec that it replaces.
    pub before: Option<Spec>,
}

impl Admitted {
    /// Empty if the API server is to choose one.
    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }
}

pub fn create(
    kind: Writable,
    namespace: &Name,
    given: &Map<String, Value>,
    granted: &BTreeSet<Privilege>,
) -> Result<Admitted> {
    let metadata = metadata::for_create(namespace, given.get("metadata").unwrap_or(&Value::Null))?;
    let identity = kind.identity();
    let blank = json!({"apiVersion": identity.api_version(), "kind": identity.kind});
    judge(kind, &blank, metadata, given, granted)
}

/// The result keeps the version of `old`, so it can be written over no other.
pub fn patch(
    kind: Writable,
    old: &Value,
    patch: &Map<String, Value>,
    granted: &BTreeSet<Privilege>,
) -> Result<Admitted> {
    let metadata =
        metadata::patched(&old["metadata"], patch.get("metadata").unwrap_or(&Value::Null))?;
    judge(kind, old, metadata, patch, granted)
}

fn judge(
    kind: Writable,
    old: &Value,
    metadata: Value,
    given: &Map<String, Value>,
    granted: &BTreeSet<Privilege>,
) -> Result<Admitted> {
    let mut spec = old["spec"].clone();
    for (field, value) in given {
        match field.as_str() {
            "spec" => json_patch::merge(&mut spec, value),
            // Clients echo the status that they read.
            "metadata" | "status" => {}
            "apiVersion" | "kind" if *value == old[field] => {}
            "apiVersion" | "kind" => {
                return Err(Refusal::bad_request(format!("{field}: must be {}", old[field])));
            }
            _ => return Err(unknown_field(field)),
        }
    }
    drop_nulls(&mut spec);
    let (before, after) = (read_spec(kind, &old["spec"]).ok(), read_spec(kind, &spec)?);
    if let Spec::Template(template) = &after {
        let before = match &before {
            Some(Spec::Template(before)) => Some(&**before),
            _ => None,
        };
        privileges::check(before, template, granted)?;
        check_memory(&template.memory)?;
    }
    let object = json!({"apiVersion": old["apiVersion"], "kind": old["kind"], "metadata": metadata, "spec": spec});
    Ok(Admitted { object, spec: after, before })
}

fn read_spec(kind: Writable, spec: &Value) -> Result<Spec> {
    Ok(match kind {
        Writable::Template => Spec::Template(Box::new(strictly::<TemplateSpec>(spec)?.vm_template)),
        Writable::Pool => Spec::Pool(strictly(spec)?),
        Writable::Claim => Spec::Claim(strictly(spec)?),
    })
}

/// A field that is not understood cannot be judged, so it is refused.
fn strictly<T: DeserializeOwned>(spec: &Value) -> Result<T> {
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert_with(|| format!("spec.{path}").replace(".?", ""));
    };
    let read = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(spec, &mut note));
    if let Some(field) = unknown {
        return Err(unknown_field(&field));
    }
    read.map_err(|error| {
        let place = format!("spec.{}", error.path());
        Refusal::invalid(format!("{}: {}", place.trim_end_matches('.'), error.inner()))
    })
}

fn unknown_field(field: &str) -> Refusal {
    Refusal::invalid(format!("{field:.200}: there is no such field; check its spelling"))
}

/// A merge patch leaves the nulls within a list's items, where they too mean "absent".
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Memory that cannot be counted would slip past the limit.
fn check_memory(text: &str) -> Result<()> {
    let problem = match text.parse::<Quantity>() {
        Ok(amount) if amount.millis() > 0 => return Ok(()),
        Ok(_) => "must be above 0".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Refusal::invalid(format!("spec.vmTemplate.memory: {problem}")))
}
