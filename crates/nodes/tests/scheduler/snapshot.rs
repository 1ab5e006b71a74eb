//! The objects as the API server returns them, and the model that Bellows makes of them.

use bellows_model::{Cluster, Kind, Object};
use bellows_testkit::objects::name;
use bellows_testkit::{Cluster as RealCluster, Kind as RealKind};
use serde_json::Value;

const KINDS: [(Kind, RealKind); 7] = [
    (Kind::Namespace, RealKind::NAMESPACE),
    (Kind::Node, RealKind::NODE),
    (Kind::CsiNode, RealKind::CSI_NODE),
    (Kind::StorageClass, RealKind::STORAGE_CLASS),
    (Kind::PersistentVolume, RealKind::PV),
    (Kind::PersistentVolumeClaim, RealKind::PVC),
    (Kind::Pod, RealKind::POD),
];

pub struct Snapshot(Vec<(Kind, Value)>);

impl Snapshot {
    pub async fn of(cluster: &RealCluster) -> Self {
        let mut objects = Vec::new();
        for (kind, real) in KINDS {
            objects.extend(cluster.list(real).await.into_iter().map(|object| (kind, object)));
        }
        Self(objects)
    }

    pub fn model(&self) -> Cluster {
        let mut cluster = Cluster::default();
        for object in self.0.iter().filter_map(|(kind, object)| read(*kind, object)) {
            cluster.apply(object);
        }
        cluster
    }

    pub fn pod(&self, wanted: &str) -> &Value {
        let found = self.0.iter().find(|(kind, it)| *kind == Kind::Pod && name(it) == wanted);
        &found.expect("the pod was created").1
    }

    /// One line for each object, but for pods without a node, which affect no other.
    pub fn listing(&self) -> String {
        let matters =
            |(kind, it): &&(Kind, Value)| *kind != Kind::Pod || it["spec"]["nodeName"].is_string();
        let lines = self.0.iter().filter(matters);
        lines.map(|(kind, object)| format!("{kind:?} {}\n", briefly(object))).collect()
    }
}

pub fn read(kind: Kind, object: &Value) -> Option<Object> {
    let reading = bellows_ingest::read(kind, &object.to_string());
    reading.unwrap_or_else(|error| panic!("{error}\n{object}")).object
}

pub fn briefly(object: &Value) -> Value {
    let mut object = object.clone();
    object["metadata"]["managedFields"] = Value::Null;
    object
}
