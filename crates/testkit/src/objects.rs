//! Reads Kubernetes objects held as JSON.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

/// The string, or "" for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The array's items, or none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object's name.
pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// How this crate names an object: `NAMESPACE/NAME`, or `NAME` in the default namespace or none.
pub fn key(object: &Value) -> String {
    key_of(text(&object["metadata"]["namespace"]), name(object))
}

pub(crate) fn key_of(namespace: &str, name: &str) -> String {
    match namespace {
        "" | "default" => name.to_owned(),
        _ => format!("{namespace}/{name}"),
    }
}

/// The namespace and the name in a key.
pub(crate) fn split_key(key: &str) -> (&str, &str) {
    key.split_once('/').unwrap_or(("default", key))
}

/// Whether a pod's or a node's Ready condition is true.
pub fn is_ready(object: &Value) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// Whether an object's deletion has begun.
pub fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// Whether a pod has run to its end.
pub fn is_finished(pod: &Value) -> bool {
    matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed")
}

/// The node that a pod is bound to.
pub fn node_of(pod: &Value) -> Option<&str> {
    pod["spec"]["nodeName"].as_str()
}

/// The keys of a node's taints.
pub fn taints(node: &Value) -> Vec<String> {
    items(&node["spec"]["taints"]).iter().map(|taint| text(&taint["key"]).to_owned()).collect()
}

/// The moment `age` ago, as Kubernetes writes it.
pub(crate) fn timestamp(age: Duration) -> String {
    format!("{:.0}", Timestamp::now() - age)
}
