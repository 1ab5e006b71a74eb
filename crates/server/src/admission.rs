//! What a tenant may write. It is always the resulting object that is judged, never the request.

mod amounts;
#[cfg(test)]
mod fuzz;
mod images;
mod metadata;
mod privileges;
mod probes;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bellows_api::apps::PLAN_ANNOTATION;
use bellows_api::osgym::{ClaimSpec, PoolSpec, TemplateSpec, VmTemplate};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub use self::privileges::Privilege;
use crate::fleet::Fleet;
use crate::keys::Key;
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

/// What an administrator has allowed a key's templates.
#[derive(Clone, Copy)]
pub struct Leave<'a> {
    privileges: &'a BTreeSet<Privilege>,
    registries: &'a [String],
}

impl<'a> Leave<'a> {
    pub fn of(fleet: &'a Fleet, key: &'a Key) -> Self {
        Self { privileges: &key.privileges, registries: &fleet.registries }
    }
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
    leave: Leave<'_>,
) -> Result<Admitted> {
    let metadata = metadata::for_create(namespace, given.get("metadata").unwrap_or(&Value::Null))?;
    let identity = kind.identity();
    let blank = json!({"apiVersion": identity.api_version(), "kind": identity.kind});
    judge(kind, &blank, metadata, given, leave)
}

/// The result keeps the version of `old`, so it can be written over no other.
pub fn patch(
    kind: Writable,
    old: &Value,
    patch: &Map<String, Value>,
    leave: Leave<'_>,
) -> Result<Admitted> {
    let metadata =
        metadata::patched(&old["metadata"], patch.get("metadata").unwrap_or(&Value::Null))?;
    judge(kind, old, metadata, patch, leave)
}

fn judge(
    kind: Writable,
    old: &Value,
    metadata: Value,
    given: &Map<String, Value>,
    leave: Leave<'_>,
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
        template.probes.iter().try_for_each(|it| probes::check_types(&it.0))?;
        check_tolerations(template)?;
        privileges::check(before, template, leave)?;
        amounts::check(template)?;
        if metadata["annotations"][PLAN_ANNOTATION].is_string() {
            check_planned(before, template)?;
        }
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

/// Under a plan these fields size nothing, so lowering them would only free the tenant's limits.
fn check_planned(before: Option<&VmTemplate>, after: &VmTemplate) -> Result<()> {
    if before.is_some_and(|it| it.cpu_cores == after.cpu_cores && it.memory == after.memory) {
        return Ok(());
    }
    Err(Refusal::forbidden(format!(
        "spec.vmTemplate: an administrator has sized this template with {PLAN_ANNOTATION}; leave \
         cpuCores and memory as they are, or create another template"
    )))
}

/// Like probes they are free-form, and deep nesting could not be read again.
fn check_tolerations(template: &VmTemplate) -> Result<()> {
    let mut fields = template.tolerations.iter().flatten().flat_map(|it| &it.0);
    match fields.find(|(_, value)| !value.is_string() && !value.is_i64()) {
        Some((name, _)) => Err(Refusal::invalid(format!(
            "spec.vmTemplate.tolerations.{name:.200}: write a string or an integer"
        ))),
        None => Ok(()),
    }
}
