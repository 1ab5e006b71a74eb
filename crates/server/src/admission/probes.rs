//! Probes are free-form, and the kubelet sends them from the node's own network.

use serde_json::{Map, Value};

const TIMING: [&str; 6] = [
    "initialDelaySeconds",
    "periodSeconds",
    "timeoutSeconds",
    "successThreshold",
    "failureThreshold",
    "terminationGracePeriodSeconds",
];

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
