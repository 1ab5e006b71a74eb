//! Objects as types, where a field that is not known is an error.

use std::sync::LazyLock;

use bellows_api::Metadata;
use bellows_api::Object;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::report::Report;
use super::{Flaw, Manifest, Typed, typed};
use crate::suggest::did_you_mean;

const TOP: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
const METADATA: [&str; 15] = [
    "name",
    "namespace",
    "labels",
    "annotations",
    "generateName",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "ownerReferences",
    "finalizers",
    "managedFields",
    "selfLink",
];

/// Needed only to suggest a field.
static CRDS: LazyLock<Vec<Value>> = LazyLock::new(bellows_api::crds);

/// One of Bellows's kinds, without its status. `object` is the manifest's, or its newer form.
pub fn read<Spec: DeserializeOwned, Status: Default>(
    manifest: &Manifest,
    object: &Value,
    report: &mut Report,
) -> Option<Object<Spec, Status>> {
    for (part, prefix, known) in
        [(object, "", &TOP[..]), (&object["metadata"], "metadata.", &METADATA[..])]
    {
        let names = part.as_object().into_iter().flat_map(|fields| fields.keys());
        for name in names.filter(|name| !known.contains(&name.as_str())) {
            report.error(manifest, no_such_field(format!("{prefix}{name}"), name, known));
        }
    }
    let metadata = metadata(manifest, object, report);
    if metadata.as_ref().is_some_and(|metadata| metadata.name.is_empty()) {
        report.error(manifest, Flaw::new("metadata.name", "it is missing; add it"));
        return None;
    }
    let Typed { value: spec, unknown } = report.check(manifest, typed(&object["spec"], "spec"))?;
    for field in unknown {
        report.error(manifest, unknown_in_spec(manifest.kind(), &field));
    }
    Some(Object { metadata: metadata?, spec, status: Status::default() })
}

pub fn metadata(manifest: &Manifest, object: &Value, report: &mut Report) -> Option<Metadata> {
    let flaws = unquoted_metadata(&object["metadata"], "metadata");
    if flaws.is_empty() {
        return report.check(manifest, typed(&object["metadata"], "metadata")).map(|it| it.value);
    }
    flaws.into_iter().for_each(|flaw| report.error(manifest, flaw));
    None
}

/// The labels and annotations that are no text, which kubectl refuses too.
pub fn unquoted_metadata(metadata: &Value, field: &str) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for section in ["labels", "annotations"] {
        let entries = metadata[section].as_object().into_iter().flatten();
        let unquoted = entries.filter(|(_, value)| is_unquoted(value));
        flaws.extend(unquoted.map(|(key, _)| not_text(format!("{field}.{section}[{key:?}]"))));
    }
    flaws
}

/// The same for a container's variables.
pub fn unquoted_variables(container: &Value, field: &str) -> Vec<Flaw> {
    let variables = container["env"].as_array().into_iter().flatten().enumerate();
    let unquoted = variables.filter(|(_, variable)| is_unquoted(&variable["value"]));
    unquoted.map(|(index, _)| not_text(format!("{field}.env[{index}].value"))).collect()
}

/// Both, in a workload's pods.
pub fn unquoted_in_pods(workload: &Value) -> Vec<Flaw> {
    let template = &workload["spec"]["template"];
    let mut flaws = unquoted_metadata(&template["metadata"], "spec.template.metadata");
    for list in ["initContainers", "containers"] {
        for (index, it) in template["spec"][list].as_array().into_iter().flatten().enumerate() {
            flaws.extend(unquoted_variables(it, &format!("spec.template.spec.{list}[{index}]")));
        }
    }
    flaws
}

fn is_unquoted(value: &Value) -> bool {
    !value.is_string() && !value.is_null()
}

fn not_text(field: String) -> Flaw {
    Flaw::new(field, "it must be text; put it in quotes")
}

/// Follows the path through the kind's schema, as far as that knows it.
fn unknown_in_spec(kind: &str, field: &str) -> Flaw {
    // An Autoscaler has all the fields of an HPA.
    let kind = if kind == "HorizontalPodAutoscaler" { "Autoscaler" } else { kind };
    let crd = CRDS.iter().find(|crd| crd["spec"]["names"]["kind"] == kind).unwrap_or(&Value::Null);
    let mut schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let mut name = field;
    while let Some((step, rest)) = name.split_once('.') {
        let inner = match step.split_once('[') {
            Some((list, _)) => &schema["properties"][list]["items"],
            None => &schema["properties"][step],
        };
        if inner.is_null() {
            break;
        }
        (schema, name) = (inner, rest);
    }
    let known = schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    no_such_field(field.to_owned(), name, &known.map(String::as_str).collect::<Vec<_>>())
}

pub fn no_such_field(field: String, name: &str, known: &[&str]) -> Flaw {
    let hint = did_you_mean(name, known.iter().copied(), "");
    let hint = hint.unwrap_or_else(|| format!("remove it, or choose from {}", known.join(", ")));
    Flaw::new(field, format!("there is no such field; {hint}"))
}
