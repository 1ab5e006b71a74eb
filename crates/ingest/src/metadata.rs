//! What all kinds have in common: metadata and conditions.

use bellows_model::{Key, Kind, Owner, Time};
use jiff::Timestamp;

use crate::wire::{List, Nullable, Strings, Text, wire_structs};

wire_structs! {
    pub(crate) struct Metadata<'a> {
        name: Text<'a>,
        generate_name: Text<'a>,
        namespace: Text<'a>,
        pub uid: Text<'a>,
        pub resource_version: Text<'a>,
        pub generation: Nullable<i64>,
        creation_timestamp: Option<Timestamp>,
        deletion_timestamp: Option<Timestamp>,
        pub labels: Strings<'a>,
        pub annotations: Strings<'a>,
        owner_references: List<OwnerReference<'a>>,
    }

    struct OwnerReference<'a> {
        api_version: Text<'a>,
        kind: Text<'a>,
        name: Text<'a>,
        uid: Text<'a>,
        controller: Nullable<bool>,
    }

    /// Just enough of an object to tell which one it is, even if the rest is unreadable.
    pub(crate) struct Identity<'a> {
        metadata: Nullable<Names<'a>>,
    }

    struct Names<'a> {
        name: Text<'a>,
        namespace: Text<'a>,
        resource_version: Text<'a>,
    }

    pub(crate) struct Condition<'a> {
        r#type: Text<'a>,
        pub status: Text<'a>,
        pub reason: Text<'a>,
        pub message: Text<'a>,
        /// Left as text, since it is needed of only one condition.
        pub last_transition_time: Text<'a>,
    }
}

impl Metadata<'_> {
    /// `None` if the object has no name.
    pub fn key(&self, kind: Kind) -> Option<Key> {
        let name = self.name.non_empty().or_else(|| self.generate_name.non_empty())?;
        Some(match kind {
            Kind::Node
            | Kind::Namespace
            | Kind::PersistentVolume
            | Kind::StorageClass
            | Kind::CsiNode => Key::global(name),
            _ => Key::new(self.namespace.non_empty().unwrap_or_else(|| "default".into()), name),
        })
    }

    pub fn created(&self) -> Time {
        self.creation_timestamp.map(Time::from).unwrap_or_default()
    }

    pub fn deleted(&self) -> Option<Time> {
        self.deletion_timestamp.map(Time::from)
    }

    pub fn controller(&self) -> Option<Owner> {
        let owner = self.owner_references.iter().find(|owner| *owner.controller)?;
        let group = owner.api_version.split_once('/').map_or("", |(group, _)| group);
        Some(Owner {
            kind: owner.kind.name(),
            name: owner.name.name(),
            uid: owner.uid.name(),
            built_in: matches!(group, "" | "apps" | "batch" | "extensions"),
        })
    }
}

impl Identity<'_> {
    pub fn key(&self) -> Key {
        Key::new(self.metadata.namespace.name(), self.metadata.name.name())
    }

    pub fn version(&self) -> String {
        self.metadata.resource_version.to_string()
    }
}

pub(crate) type Conditions<'a> = List<Condition<'a>>;

impl<'a> Conditions<'a> {
    pub fn find(&self, name: &str) -> Option<&Condition<'a>> {
        self.iter().find(|condition| condition.r#type.as_str() == name)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.find(name).is_some_and(|condition| condition.status.as_str() == "True")
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Key, Kind};

    use crate::{read, read_metadata};

    #[test]
    fn a_bookmark_has_a_version_and_no_key() {
        let bookmark = r#"{"metadata": {"resourceVersion": "12", "creationTimestamp": null}}"#;
        assert_eq!(read_metadata(bookmark), Ok((Key::default(), "12".to_owned())));
    }

    #[test]
    fn an_unreadable_object_can_still_be_identified() {
        let json = r#"{"metadata": {"name": "a", "namespace": "b", "labels": 1}, "spec": 2}"#;
        assert_eq!(read_metadata(json).unwrap().0, Key::new("b", "a"));
    }

    #[test]
    fn every_kind_reads_from_a_name_and_nulls() {
        use Kind::*;
        let json = r#"{"metadata": {"name": "a", "resourceVersion": "7", "labels": null},
                       "spec": null, "status": null, "template": null}"#;
        let global = [Node, Namespace, PersistentVolume, StorageClass, CsiNode];
        let workloads =
            [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job];
        let policies = [PodDisruptionBudget, ResourceQuota, CapacityBuffer];
        let others = [Pod, PersistentVolumeClaim, PodTemplate];
        for kind in global.into_iter().chain(workloads).chain(policies).chain(others) {
            let key = Key::new(if global.contains(&kind) { "" } else { "default" }, "a");
            let reading = read(kind, json).unwrap();
            assert_eq!((&reading.key, reading.version.as_str()), (&key, "7"));
            assert_eq!(reading.object.unwrap().identity(), (kind, key));
        }
    }
}
