//! Any Kubernetes object that the model holds.

use std::fmt;

use crate::{
    Budget, Buffer, Claim, CsiNode, Labels, Name, Node, Owner, Pod, PodTemplate, Quota,
    StorageClass, Volume, Workload,
};

/// A namespace and a name. Cluster-wide objects have an empty namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// The namespace.
    pub namespace: Name,
    /// The name.
    pub name: Name,
}

impl Key {
    /// The key of an object in a namespace.
    pub fn new(namespace: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// The key of a cluster-wide object.
    pub fn global(name: impl Into<Name>) -> Self {
        Self { namespace: Name::default(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{}", self.namespace, self.name)
    }
}

/// A kind of object. Each variant is spelled as Kubernetes spells the kind, case aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are Kubernetes's own")]
pub enum Kind {
    Pod,
    Node,
    Namespace,
    PodDisruptionBudget,
    PersistentVolumeClaim,
    PersistentVolume,
    StorageClass,
    CsiNode,
    Deployment,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    DaemonSet,
    Job,
    ResourceQuota,
    PodTemplate,
    CapacityBuffer,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 17] = [
        Self::Pod,
        Self::Node,
        Self::Namespace,
        Self::PodDisruptionBudget,
        Self::PersistentVolumeClaim,
        Self::PersistentVolume,
        Self::StorageClass,
        Self::CsiNode,
        Self::Deployment,
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::Job,
        Self::ResourceQuota,
        Self::PodTemplate,
        Self::CapacityBuffer,
    ];

    /// The built-in workload kind with this name.
    pub fn workload(name: &str) -> Option<Self> {
        Some(match name {
            "Deployment" => Self::Deployment,
            "ReplicaSet" => Self::ReplicaSet,
            "ReplicationController" => Self::ReplicationController,
            "StatefulSet" => Self::StatefulSet,
            "DaemonSet" => Self::DaemonSet,
            "Job" => Self::Job,
            _ => return None,
        })
    }

    /// An owner's kind, if it is one of the built-in workloads.
    pub fn of_owner(owner: &Owner) -> Option<Self> {
        Self::workload(&owner.kind).filter(|_| owner.built_in)
    }
}

/// A Namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Namespace {
    /// Its name.
    pub name: Name,
    /// Its labels.
    pub labels: Labels,
}

/// An object of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant holds the type of the same name")]
pub enum Object {
    Pod(Pod),
    Node(Node),
    Namespace(Namespace),
    Budget(Budget),
    Claim(Claim),
    Volume(Volume),
    StorageClass(StorageClass),
    CsiNode(CsiNode),
    Workload(Workload),
    Quota(Quota),
    PodTemplate(PodTemplate),
    Buffer(Buffer),
}

impl Object {
    /// Its kind and key.
    pub fn identity(&self) -> (Kind, Key) {
        let global = |name: &Name| Key::global(name.clone());
        match self {
            Self::Pod(pod) => (Kind::Pod, pod.key()),
            Self::Node(node) => (Kind::Node, global(&node.name)),
            Self::Namespace(namespace) => (Kind::Namespace, global(&namespace.name)),
            Self::Budget(budget) => (Kind::PodDisruptionBudget, budget.key.clone()),
            Self::Claim(claim) => (Kind::PersistentVolumeClaim, claim.key.clone()),
            Self::Volume(volume) => (Kind::PersistentVolume, global(&volume.name)),
            Self::StorageClass(class) => (Kind::StorageClass, global(&class.name)),
            Self::CsiNode(node) => (Kind::CsiNode, global(&node.name)),
            Self::Workload(workload) => (workload.kind, workload.key.clone()),
            Self::Quota(quota) => (Kind::ResourceQuota, quota.key.clone()),
            Self::PodTemplate(template) => (Kind::PodTemplate, template.key.clone()),
            Self::Buffer(buffer) => (Kind::CapacityBuffer, buffer.key.clone()),
        }
    }
}
