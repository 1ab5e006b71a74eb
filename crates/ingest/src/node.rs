//! Nodes.

use bellows_model::{Key, Kind, Name, Node, Object, Taint, TaintEffect, Time, keys};
use jiff::Timestamp;

use crate::Wire;
use crate::metadata::{Conditions, Metadata};
use crate::wire::{Amounts, List, Nullable, Text, wire_structs};

wire_structs! {
    pub(crate) struct WireNode<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Spec<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct Spec<'a> {
        #[serde(rename = "providerID")]
        provider_id: Text<'a>,
        taints: List<WireTaint<'a>>,
        unschedulable: Nullable<bool>,
    }

    struct WireTaint<'a> {
        key: Text<'a>,
        value: Text<'a>,
        effect: Text<'a>,
    }

    struct Status<'a> {
        capacity: Amounts<'a>,
        allocatable: Option<Amounts<'a>>,
        conditions: Conditions<'a>,
        volumes_attached: List<Attachment<'a>>,
    }

    struct Attachment<'a> {
        name: Text<'a>,
    }
}

impl WireTaint<'_> {
    fn taint(&self) -> Taint {
        let effect = TaintEffect::named_or_repelling(&self.effect);
        Taint { key: self.key.name(), value: self.value.name(), effect }
    }
}

impl Status<'_> {
    fn ready_changed(&self) -> Option<Time> {
        let changed = &self.conditions.find("Ready")?.last_transition_time;
        changed.parse::<Timestamp>().ok().map(Time::from)
    }

    /// Sorted, because the order in which they are reported changes by chance.
    fn attached_volumes(&self) -> Vec<Name> {
        let mut names: Vec<Name> = self.volumes_attached.iter().map(|it| it.name.name()).collect();
        names.sort();
        names
    }
}

impl<'a> Wire<'a> for WireNode<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let Self { metadata, spec, status } = self;
        let (annotations, conditions) = (&metadata.annotations, &status.conditions);
        Some(Object::Node(Node {
            name: key.name,
            uid: metadata.uid.name(),
            labels: metadata.labels.labels(),
            provider_id: spec.provider_id.non_empty(),
            taints: spec.taints.iter().map(WireTaint::taint).collect(),
            cordoned: *spec.unschedulable,
            capacity: status.capacity.resources(),
            allocatable: status.allocatable.as_ref().unwrap_or(&status.capacity).resources(),
            created: metadata.created(),
            deleted: metadata.deleted().is_some(),
            ready: conditions.holds("Ready"),
            ready_changed: status.ready_changed().unwrap_or(metadata.created()),
            impaired: conditions.holds("DiskPressure") || conditions.holds("NetworkUnavailable"),
            attached_volumes: status.attached_volumes(),
            scale_down_disabled: annotations.is_true(keys::SCALE_DOWN_DISABLED),
            do_not_disrupt: annotations.is_true(keys::DO_NOT_DISRUPT),
            delays_deletion: annotations
                .iter()
                .any(|(key, _)| key.starts_with(keys::DELAY_DELETION_PREFIX)),
            committed: annotations.has(keys::COMMITTED),
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::read_one;

    #[test]
    fn a_heartbeat_changes_nothing() {
        let beating = |at: &str, version: &str, volumes: [&str; 2]| {
            read_one!(Node, Node, {
                "metadata": {"resourceVersion": version},
                "status": {
                    "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": at,
                                    "lastTransitionTime": "1970-01-01T00:01:00Z"}],
                    "volumesAttached": volumes.map(|name| json!({"name": name})),
                    "images": [{"names": [version]}],
                },
            })
        };
        let first = beating("2026-01-01T00:00:00Z", "1", ["a", "b"]);
        assert_eq!(first, beating("2026-01-01T00:05:00Z", "2", ["b", "a"]));
        assert_eq!((first.ready, first.ready_changed), (true, Time::from_seconds(60)));
    }

    #[test]
    fn marks_and_amounts_are_read() {
        let node = read_one!(Node, Node, {
            "metadata": {"creationTimestamp": "1970-01-01T00:00:05Z", "annotations": {
                keys::SCALE_DOWN_DISABLED: "true", keys::DO_NOT_DISRUPT: "false",
                keys::COMMITTED: "", "delay-deletion.cluster-autoscaler.kubernetes.io/logs": "",
            }},
            "spec": {"providerID": "cce://i-1", "unschedulable": true,
                     "taints": [{"key": "new", "effect": "FromTheFuture"}]},
            "status": {"capacity": {"cpu": 4, "pods": "110"},
                       "conditions": [{"type": "DiskPressure", "status": "True"}]},
        });
        assert!(node.scale_down_disabled && node.committed && node.delays_deletion);
        assert!(node.cordoned && node.impaired && !node.do_not_disrupt && !node.ready);
        assert_eq!(node.provider_id.as_deref(), Some("cce://i-1"));
        assert_eq!(node.taints, [Taint::no_schedule("new")]);
        assert_eq!((node.allocatable.cpu, node.allocatable.pods), (4000, 110));
        assert_eq!(node.ready_changed, Time::from_seconds(5));
    }
}
