//! What to go by in place of an object that cannot be read, so that only what it bears on is held.

use std::sync::Arc;

use bellows_model::{
    Budget, Key, Kind, Object, Pod, PodSelector, Quantity, Quota, Resource, Resources, Selector,
    Shape, Unmodelled, Workload,
};

use crate::Reading;
use crate::metadata::Metadata;
use crate::wire::{Nullable, Text, wire_structs};

/// More places for pods than any node has.
const ALL_PLACES: i64 = 1 << 20;

wire_structs! {
    struct Outline<'a> {
        metadata: Nullable<Metadata<'a>>,
    }

    struct Bound<'a> {
        spec: Nullable<Binding<'a>>,
    }

    struct Binding<'a> {
        node_name: Text<'a>,
    }
}

/// The safest reading of an object that [`crate::read`] refuses, and what follows from it, for
/// people. `None` if it could bear on any node.
pub fn read_cautiously(kind: Kind, json: &str) -> Option<(Reading, &'static str)> {
    let Outline { metadata } = serde_json::from_str(json).ok()?;
    let key = metadata.key(kind)?;
    let (object, effect) = match kind {
        Kind::Pod => match pod(key.clone(), &metadata, json)? {
            Pod { node: None, .. } => (None, "no machine is bought for it"),
            bound => (Some(Object::Pod(bound)), "its node stays, and counts as full"),
        },
        Kind::PodDisruptionBudget => {
            (Some(closed_budget(key.clone())), "no pod of its namespace is evicted")
        }
        Kind::ResourceQuota => {
            (Some(closed_quota(key.clone())), "nothing is bought ahead for its namespace")
        }
        Kind::PersistentVolumeClaim | Kind::PersistentVolume | Kind::StorageClass => {
            (None, "the pods that need it are neither bought for nor moved")
        }
        Kind::PodTemplate | Kind::CapacityBuffer => (None, "no spare room is held for it"),
        Kind::Deployment
        | Kind::ReplicaSet
        | Kind::ReplicationController
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::Job => {
            let workload = held_workload(kind, key.clone(), &metadata);
            (Some(workload), "its pods count only once they exist")
        }
        Kind::Node | Kind::Namespace | Kind::CsiNode => return None,
    };
    Some((Reading { key, version: metadata.resource_version.to_string(), object }, effect))
}

fn pod(key: Key, metadata: &Metadata<'_>, json: &str) -> Option<Pod> {
    let Bound { spec } = serde_json::from_str(json).ok()?;
    let shape = Shape {
        requests: Resources::default().with(Resource::Pods, ALL_PLACES),
        // No cutoff makes it expendable.
        priority: i32::MAX,
        unmodelled: Some(Unmodelled::UnknownField),
        ..Shape::default()
    };
    Some(Pod {
        namespace: key.namespace,
        name: key.name,
        uid: metadata.uid.name(),
        labels: metadata.labels.labels(),
        shape: Arc::new(shape),
        node: spec.node_name.non_empty(),
        created: metadata.created(),
        ..Pod::default()
    })
}

/// A budget that covers its whole namespace, and allows nothing.
pub(crate) fn closed_budget(key: Key) -> Object {
    let selector = PodSelector::within(key.namespace.clone(), Selector::default());
    Object::Budget(Budget { key, selector, allowed: 0 })
}

/// A quota that admits no pod.
pub(crate) fn closed_quota(key: Key) -> Object {
    Object::Quota(Quota { key, hard: vec![("pods".into(), Quantity::default())], used: Vec::new() })
}

/// One that exists, so that its pods are not taken for orphans, and that promises none.
fn held_workload(kind: Kind, key: Key, metadata: &Metadata<'_>) -> Object {
    Object::Workload(Workload {
        kind,
        key,
        uid: metadata.uid.name(),
        generation: *metadata.generation,
        owner: metadata.controller(),
        replicas: 0,
        held: true,
        makes_claims: false,
        template: None,
        template_limits: Resources::default(),
        priority_class: None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn cautious(kind: Kind, spec: Value) -> Option<Option<Object>> {
        let metadata = json!({"name": "web", "namespace": "shop", "uid": "u"});
        let json = json!({"metadata": metadata, "spec": spec}).to_string();
        crate::read(kind, &json).unwrap_err();
        read_cautiously(kind, &json).map(|(reading, _)| reading.object)
    }

    #[test]
    fn an_unreadable_pod_fills_its_own_node_and_a_waiting_one_is_left_out() {
        let bound = cautious(Kind::Pod, json!({"nodeName": "a", "containers": 7}));
        let Some(Some(Object::Pod(pod))) = bound else { panic!("read as {bound:?}") };
        assert_eq!((pod.node.as_deref(), pod.shape.requests.pods), (Some("a"), ALL_PLACES));
        assert_eq!(pod.shape.unmodelled, Some(Unmodelled::UnknownField));

        assert_eq!(cautious(Kind::Pod, json!({"containers": 7})), Some(None));
    }

    #[test]
    fn an_unreadable_budget_protects_its_own_namespace() {
        let read = cautious(Kind::PodDisruptionBudget, json!({"selector": 7}));
        let Some(Some(Object::Budget(budget))) = read else { panic!("read as {read:?}") };
        let all_of_shop = PodSelector::within("shop".into(), Selector::default());
        assert_eq!((budget.selector, budget.allowed), (all_of_shop, 0));
    }

    #[test]
    fn an_unreadable_workload_exists_and_promises_no_pod() {
        let template = json!({"metadata": {"creationTimestamp": "9999-12-31T23:59:59Z"}});
        let read = cautious(Kind::ReplicaSet, json!({"replicas": 3, "template": template}));
        let Some(Some(Object::Workload(set))) = read else { panic!("read as {read:?}") };
        assert_eq!((&*set.uid, set.held, set.template), ("u", true, None));
    }

    #[test]
    fn nothing_is_assumed_of_what_could_bear_on_any_node() {
        assert_eq!(cautious(Kind::Node, json!({"taints": 7})), None);
        assert_eq!(cautious(Kind::CsiNode, json!({"drivers": 7})), None);
        assert_eq!(cautious(Kind::Pod, json!({"nodeName": 7})), None);
    }
}
