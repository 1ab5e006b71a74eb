//! Custom resource definitions: those of Bellows, and a kind for tests to scale.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use crate::objects::text;
use crate::wait::Deadline;
use crate::{Api, Kind};

/// Creates a CRD, and waits until its objects can be discovered and listed.
pub(super) async fn install(api: &Api, crd: &Value) -> Result<()> {
    api.create(crd).await?;
    let spec = &crd["spec"];
    let version = format!("{}/{}", text(&spec["group"]), text(&spec["versions"][0]["name"]));
    let plural = text(&spec["names"]["plural"]);
    api.await_discovery(&version, Some(plural)).await?;
    let deadline = Deadline::awaiting(format!("{plural} to be served"));
    while api.call(Method::GET, &format!("/apis/{version}/{plural}"), None).await.is_err() {
        deadline.pause().await?;
    }
    Ok(())
}

/// The CRD of [`Kind::WIDGET`], which has a scale subresource over `spec.replicas`,
/// `status.replicas` and `status.selector`. Its status is an ordinary field, so one write can
/// change all three.
pub fn widget_crd() -> Value {
    let Kind { api_version, name, plural, .. } = Kind::WIDGET;
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": Kind::CRD.api_version,
        "kind": Kind::CRD.name,
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": name, "plural": plural},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": anything},
                "subresources": {"scale": {
                    "specReplicasPath": ".spec.replicas",
                    "statusReplicasPath": ".status.replicas",
                    "labelSelectorPath": ".status.selector",
                }},
            }],
        },
    })
}
