//! Nodes.

use crate::{Labels, Name, Resources, Taint, Time, keys};

/// A node, without its heartbeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// Its name.
    pub name: Name,
    /// Its UID.
    pub uid: Name,
    /// Its labels.
    pub labels: Labels,
    /// `spec.providerID`, unless that is empty.
    pub provider_id: Option<Name>,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// `spec.unschedulable`.
    pub cordoned: bool,
    /// What the machine has.
    pub capacity: Resources,
    /// What pods may use.
    pub allocatable: Resources,
    /// When it registered.
    pub created: Time,
    /// Whether it has a `deletionTimestamp`.
    pub deleted: bool,
    /// Whether its Ready condition is true.
    pub ready: bool,
    /// When its Ready condition last changed; its creation if that is not stated.
    pub ready_changed: Time,
    /// Whether the condition DiskPressure or NetworkUnavailable is true.
    pub impaired: bool,
    /// The names in `status.volumesAttached`.
    pub attached_volumes: Vec<Name>,
    /// Whether it is annotated `scale-down-disabled`.
    pub scale_down_disabled: bool,
    /// Whether it is annotated `karpenter.sh/do-not-disrupt`.
    pub do_not_disrupt: bool,
    /// Whether it has a `delay-deletion` annotation.
    pub delays_deletion: bool,
    /// Whether it is annotated [`keys::COMMITTED`].
    pub committed: bool,
}

impl Node {
    /// The same node under another name, with the hostname label to match.
    pub fn renamed(self, name: &str) -> Self {
        Self { name: name.into(), labels: self.labels.with(keys::HOSTNAME, name), ..self }
    }

    /// Its taint with this key.
    pub fn taint(&self, key: &str) -> Option<&Taint> {
        self.taints.iter().find(|taint| *taint.key == *key)
    }

    /// Whether it is the node of the machine with this provider id.
    pub fn runs_on(&self, instance: &str) -> bool {
        self.machine_id() == Some(without_scheme(instance))
    }

    pub(crate) fn machine_id(&self) -> Option<&str> {
        self.provider_id.as_deref().map(without_scheme)
    }

    /// Whether somebody has begun to remove it.
    pub fn is_being_removed(&self) -> bool {
        self.deleted || self.committed || self.taint(keys::TO_BE_DELETED).is_some()
    }
}

/// Cloud controllers do not agree on the scheme, and a machine that seems to have no Node is deleted.
pub fn without_scheme(provider_id: &str) -> &str {
    provider_id.split_once("://").map_or(provider_id, |(_, id)| id)
}
