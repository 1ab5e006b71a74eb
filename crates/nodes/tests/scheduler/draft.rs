//! An object that is yet to be made, and what happens to it afterwards.

use bellows_testkit::objects::{key, name, text};
use bellows_testkit::{Cluster, Kind};
use serde_json::{Value, json};

pub struct Draft {
    pub kind: Kind,
    pub manifest: Value,
    /// The API server drops the status of most new objects, so it is set in a second step.
    pub status: Option<Value>,
    pub later_labels: Option<Value>,
    /// It lingers when deleted, since no kubelet or controller runs.
    pub deleted: bool,
    /// Objects that name it as their controller.
    pub owned: Vec<Draft>,
    /// Objects that were left by an earlier one of its name.
    pub leftovers: Vec<Draft>,
}

impl Draft {
    pub fn new(kind: Kind, name: &str, mut manifest: Value) -> Self {
        manifest["apiVersion"] = kind.api_version.into();
        manifest["kind"] = kind.name.into();
        manifest["metadata"]["name"] = name.into();
        let (owned, leftovers) = (Vec::new(), Vec::new());
        Self { kind, manifest, status: None, later_labels: None, deleted: false, owned, leftovers }
    }

    pub async fn create(&self, cluster: &Cluster) {
        let stored = cluster.create(self.manifest.clone()).await;
        let key = key(&stored);
        if let Some(status) = &self.status {
            cluster.set_status(self.kind, &key, status.clone()).await;
        }
        if let Some(labels) = &self.later_labels {
            cluster.patch(self.kind, &key, json!({"metadata": {"labels": labels}})).await;
        }
        let (uid, earlier_uid) = (text(&stored["metadata"]["uid"]), "of-an-earlier-owner");
        let owned = self.owned.iter().map(|it| (it, uid));
        for (owned, uid) in owned.chain(self.leftovers.iter().map(|it| (it, earlier_uid))) {
            let mut manifest = owned.manifest.clone();
            manifest["metadata"]["ownerReferences"] = json!([{
                "apiVersion": self.kind.api_version, "kind": self.kind.name, "controller": true,
                "name": name(&stored), "uid": uid,
            }]);
            cluster.create(manifest).await;
        }
        if self.deleted {
            cluster.delete(self.kind, &key).await;
        }
    }
}

/// Appends to a list, which may be absent so far.
pub fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}
