//! What the tests create.

use bellows_apps::keys;
use serde_json::{Value, json};

pub const HOME: &str = "bellows-credentials";

/// An app with one process, in a namespace of its own name.
pub fn app(name: &str) -> Value {
    json!({
        "metadata": {"name": name, "namespace": name},
        "spec": {"build": {"image": "shop:1"}, "processes": [{"name": "web", "replicas": 2}]},
    })
}

pub fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

pub fn plan(name: &str, memory: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"limits": {"cpu": "1", "memory": memory}}})
}

/// A sidecar that every app gets, two at a time.
pub fn sidecar(image: &str) -> Value {
    json!({"metadata": {"name": "logs"}, "spec": {
        "type": "Sidecar",
        "content": {"name": "logs", "image": image},
        "selector": {},
        "rollout": {"maxConcurrentApps": 2},
    }})
}

pub fn mysql() -> Value {
    json!({"metadata": {"name": "mysql"}, "spec": {"offeredTo": ["*"], "plans": [{"name": "small"}]}})
}

pub fn needs_mysql() -> Value {
    json!({"spec": {"addons": [{"name": "mysql"}]}})
}

pub fn instance(name: &str) -> Value {
    let labels = json!({keys::SERVICE: "mysql", keys::SERVICE_PLAN: "small"});
    json!({
        "metadata": {"name": name, "namespace": HOME, "labels": labels},
        "stringData": {"password": format!("secret-of-{name}"), "ca": "authority"},
    })
}

pub fn hook() -> Value {
    json!({"spec": {"hooks": {"preRelease": {"command": ["migrate"]}}}})
}
