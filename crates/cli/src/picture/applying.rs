//! How the objects of files are laid over a cluster.

use std::borrow::Cow;

use bellows_model::Kind;
use serde_json::Value;

use super::envelope::Envelope;

const CLUSTER_WIDE: [&str; 13] = [
    "AddOnService",
    "AddOnTemplate",
    "CSINode",
    "CsiNode",
    "Namespace",
    "Node",
    "NodeMetrics",
    "PersistentVolume",
    "PriorityClass",
    "ResourcePlan",
    "RuntimeClass",
    "Snapshot",
    "StorageClass",
];

#[derive(Clone, Copy, Default)]
pub struct Applying<'a> {
    /// For manifests that name none.
    pub namespace: Option<&'a str>,
    /// Over a live cluster, a workload that was saved with `kubectl get` and edited is a manifest.
    pub is_over_live: bool,
}

impl Applying<'_> {
    pub(super) fn adapt(self, json: &str) -> Cow<'_, str> {
        match self.changed(json) {
            Some(object) => object.to_string().into(),
            None => json.into(),
        }
    }

    fn changed(self, json: &str) -> Option<Value> {
        if self.namespace.is_none() && !self.is_over_live {
            return None;
        }
        let envelope = Envelope::read(json).ok()?;
        let is_edited = self.is_over_live && Kind::workload(&envelope.kind).is_some();
        if envelope.is_live() && !is_edited {
            return None;
        }
        let mut object: Value = serde_json::from_str(json).ok()?;
        if is_edited && object["metadata"]["ownerReferences"].is_null() {
            object.as_object_mut()?.remove("status");
            object.get_mut("metadata")?.as_object_mut()?.remove("uid");
        }
        let stated = &object["metadata"]["namespace"];
        let lacks_one =
            (stated.is_null() || stated == "") && !CLUSTER_WIDE.contains(&&*envelope.kind);
        if let Some(namespace) = self.namespace.filter(|_| lacks_one) {
            object
                .get_mut("metadata")?
                .as_object_mut()?
                .insert("namespace".into(), namespace.into());
        }
        Some(object)
    }
}
