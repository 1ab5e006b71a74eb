//! The objects that a sandbox is made of.

use crate::Name;

/// A sandbox's Pod, VirtualMachine or VirtualMachineInstance, or the NetworkPolicy around them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Its name.
    pub name: Name,
    /// Its UID.
    pub uid: Name,
    /// Its `resourceVersion`.
    pub version: String,
    /// The UID of its controller.
    pub owner: Option<Name>,
    /// The node that it runs on.
    pub node: Option<Name>,
    /// Whether its Ready condition is true.
    pub is_ready: bool,
    /// Whether it is being deleted.
    pub is_leaving: bool,
    /// Whether it has succeeded or failed.
    pub has_ended: bool,
    /// Whether it is annotated as not safe to evict.
    pub is_pinned: bool,
    /// The annotation [`crate::keys::DIGEST`].
    pub digest: Option<Name>,
    /// What keeps it from running.
    pub problem: Option<Problem>,
}

/// Something that Kubernetes or KubeVirt reports as wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// In one word, such as `ErrImagePull`.
    pub reason: String,
    /// For people.
    pub message: String,
}

/// What sandboxes need to know of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    /// Whether it is cordoned, or is being removed or reclaimed.
    pub is_closing: bool,
    /// Its addresses and its pods' ranges.
    pub addresses: Vec<String>,
}
