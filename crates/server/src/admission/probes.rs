//! Probes are free-form, and the kubelet sends them from the node's own network.

use serde_json::{Map, Value};

use crate::refusal::{Refusal, Result};

const TIMING: [&str; 6] = [
    "initialDelaySeconds",
    "periodSeconds",
    "timeoutSeconds",
    "successThreshold",
    "failureThreshold",
    "terminationGracePeriodSeconds",
];

/// Whatever is stored must be readable again, and JSON readers refuse deep nesting.
pub fn check_types(probes: &Map<String, Value>) -> Result<()> {
    check_fields(&[], probes)
}

fn check_fields(parent: &[&str], fields: &Map<String, Value>) -> Result<()> {
    for (name, value) in fields {
        let path = [parent, &[name.as_str()]].concat();
        let is_known_value = matches!(path[..], [_, field] if TIMING.contains(&field));
        if let Some(inner) = value.as_object().filter(|_| path.len() <= 2 && !is_known_value) {
            check_fields(&path, inner)?;
        } else if let (false, wanted) = fits(&path, value) {
            let place = path.join(".");
            let message = format!("spec.vmTemplate.probes.{place:.200}: write {wanted}");
            return Err(Refusal::invalid(message));
        }
    }
    Ok(())
}

/// Whether a value has its field's type, and that type in words.
fn fits(path: &[&str], value: &Value) -> (bool, &'static str) {
    let is_list_of = |is_item: fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(is_item))
    };
    let is_scalar = value.is_i64() || value.is_string();
    match path {
        _ if is_section(path) => (false, "an object"),
        [_, field] if TIMING.contains(field) => (value.is_i64(), "an integer"),
        [_, _, "port"] => (is_scalar, "an integer or a string"),
        [_, _, "host" | "path" | "scheme" | "service"] => (value.is_string(), "a string"),
        [_, _, "command"] => (is_list_of(Value::is_string), "a list of strings"),
        [_, _, "httpHeaders"] => (
            is_list_of(|it| it.as_object().is_some_and(|it| it.values().all(Value::is_string))),
            "a list of objects with the strings name and value",
        ),
        _ => {
            (is_scalar || is_list_of(Value::is_string), "an integer, a string or a list of strings")
        }
    }
}

/// The fields, with their values, that are not known to keep a probe within its sandbox.
pub fn unusual(probes: &Map<String, Value>) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    collect(&mut Vec::new(), probes, &mut found);
    found
}

fn collect<'a>(
    path: &mut Vec<&'a str>,
    fields: &'a Map<String, Value>,
    found: &mut Vec<(String, Value)>,
) {
    for (name, value) in fields {
        path.push(name);
        match value {
            Value::Object(inner) if is_section(path) => collect(path, inner, found),
            _ if is_usual(path, value) => {}
            _ => found.push((format!("probes.{}", path.join(".")), value.clone())),
        }
        path.pop();
    }
}

fn is_section(path: &[&str]) -> bool {
    matches!(
        path,
        ["readinessProbe" | "livenessProbe"]
            | [_, "exec" | "httpGet" | "tcpSocket" | "grpc" | "guestAgentPing"]
    )
}

fn is_usual(path: &[&str], value: &Value) -> bool {
    match path {
        [_, field] => TIMING.contains(field),
        [_, "httpGet" | "tcpSocket", "host"] => *value == "",
        [_, "httpGet" | "tcpSocket" | "grpc", "port"]
        | [_, "exec", "command"]
        | [_, "grpc", "service"]
        | [_, "httpGet", "scheme"] => true,
        [_, "httpGet", "path"] => value.as_str().is_some_and(is_only_a_path),
        [_, "httpGet", "httpHeaders"] => {
            value.as_array().is_some_and(|all| all.iter().all(is_usual_header))
        }
        _ => false,
    }
}

fn is_only_a_path(text: &str) -> bool {
    if text.starts_with('/') { !text.starts_with("//") } else { !text.contains([':', '@']) }
}

fn is_usual_header(header: &Value) -> bool {
    let has_only_known =
        |fields: &Map<String, Value>| fields.keys().all(|key| key == "name" || key == "value");
    header.as_object().is_some_and(has_only_known)
        && header["name"].as_str().is_some_and(|name| !name.trim().eq_ignore_ascii_case("host"))
}
