//! What to go by in place of an object that cannot be read, so that only what it bears on is held.

use std::sync::Arc;

use bellows_model::{
    Budget, Key, Kind, Object, Pod, PodSelector, Quantity, Quota, Resource, Resources, Role,
    SafeToEvict, Selector, Shape, Unmodelled, Workload,
};

use crate::Reading;
use crate::metadata::Metadata;
use crate::pod::role;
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
        Kind::Pod => {
            let pod = pod(key.clone(), &metadata, json)?;
            let effect = match pod.node {
                None => "no machine is bought for it",
                Some(_) => "its node stays, and no pod is moved there",
            };
            (Some(Object::Pod(pod)), effect)
        }
        Kind::PodDisruptionBudget => {
            (Some(closed_budget(key.clone())), "no pod of its namespace is evicted")
        }
        Kind::ResourceQuota => {
            (Some(closed_quota(key.clone())), "nothing is bought ahead for its namespace")
        }
        Kind::PersistentVolumeClaim | Kind::PersistentVolume | Kind::StorageClass => {
            (None, "the pods that need it are neither bought for nor moved")
        }
        Kind::PodTemplate | Kind::CapacityBuffer => {
            (None, "its last readable version holds, if there was one")
        }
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
    let (node, owner) = (spec.node_name.non_empty(), metadata.controller());
    let role = role(&metadata.annotations, owner.as_ref());
    let places = if node.is_some() { places_if_unsure(role) } else { 1 };
    let shape = Shape {
        requests: Resources::default().with(Resource::Pods, places),
        // No cutoff makes it expendable.
        priority: i32::MAX,
        unmodelled: Some(Unmodelled::Unreadable),
        ..Shape::default()
    };
    Some(Pod {
        namespace: key.namespace,
        name: key.name,
        uid: metadata.uid.name(),
        labels: metadata.labels.labels(),
        shape: Arc::new(shape),
        owner: owner.map(Arc::new),
        role,
        node,
        created: metadata.created(),
        safe_to_evict: SafeToEvict::No,
        ..Pod::default()
    })
}

/// How many places a bound pod takes if it is not known what else fits beside it.
pub(crate) fn places_if_unsure(role: Role) -> i64 {
    // A node's own pods come with each new node, which would be full at once and call for the next.
    if role == Role::Work { ALL_PLACES } else { 1 }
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

    fn stand_in(owner_kind: &str, annotations: Value, node: &str) -> Pod {
        let owners = json!([{"kind": owner_kind, "uid": "owner", "controller": true}]);
        let metadata = json!({"name": "p", "ownerReferences": owners, "annotations": annotations});
        let json = json!({"metadata": metadata, "spec": {"nodeName": node, "containers": 7}});
        match read_cautiously(Kind::Pod, &json.to_string()) {
            Some((Reading { object: Some(Object::Pod(pod)), .. }, _)) => pod,
            other => panic!("read as {other:?}"),
        }
    }

    #[test]
    fn an_unreadable_pod_keeps_its_owner_and_role_and_only_bound_work_fills_a_node() {
        let mirror = json!({"kubernetes.io/config.mirror": "hash"});
        for (pod, role, places) in [
            (stand_in("ReplicaSet", json!({}), "a"), Role::Work, ALL_PLACES),
            (stand_in("ReplicaSet", json!({}), ""), Role::Work, 1),
            (stand_in("DaemonSet", json!({}), "a"), Role::Daemon, 1),
            (stand_in("Node", mirror, "a"), Role::Mirror, 1),
        ] {
            assert_eq!((pod.role, pod.shape.requests.pods), (role, places));
            assert_eq!((pod.is_unreadable(), pod.safe_to_evict), (true, SafeToEvict::No));
            assert_eq!(&*pod.owner.unwrap().uid, "owner");
        }
    }

    #[test]
    fn the_times_in_a_template_are_not_read() {
        let template = json!({"metadata": {"creationTimestamp": "9999-12-31T23:59:59Z"}});
        let json = json!({"metadata": {"name": "a"}, "template": template, "spec": {"template": template}});
        for kind in [Kind::PodTemplate, Kind::DaemonSet] {
            assert!(crate::read(kind, &json.to_string()).unwrap().object.is_some());
        }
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
        let template = json!({"spec": {"containers": 7}});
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
