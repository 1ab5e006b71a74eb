//! The changes that kubelets and the node controller make to a Node.

use std::time::Duration;

use serde_json::{Value, json};

use crate::api::ApiError;
use crate::manifests::push;
use crate::objects::timestamp;
use crate::{Api, Kind};

const NOT_READY: &str = "node.kubernetes.io/not-ready";

pub(crate) fn not_ready_taint() -> Value {
    json!({"key": NOT_READY, "effect": "NoSchedule"})
}

/// A Ready condition that last changed `age` ago.
pub(crate) fn ready_condition(ready: bool, age: Duration) -> Value {
    let status = if ready { "True" } else { "False" };
    json!({"type": "Ready", "status": status, "lastTransitionTime": timestamp(age)})
}

/// Sets the condition and then the taint, in the order of a real cluster.
pub(crate) async fn set_ready(
    api: &Api,
    node: &str,
    ready: bool,
    age: Duration,
) -> Result<(), ApiError> {
    let status = json!({"status": {"conditions": [ready_condition(ready, age)]}});
    api.patch_status(Kind::NODE, node, &status).await?;
    api.update(Kind::NODE, node, |node| {
        drop_taint(node, NOT_READY);
        if !ready {
            push(&mut node["spec"]["taints"], not_ready_taint());
        }
    })
    .await
}

pub(crate) fn drop_taint(node: &mut Value, key: &str) {
    if let Some(taints) = node["spec"]["taints"].as_array_mut() {
        taints.retain(|taint| taint["key"] != key);
    }
}
