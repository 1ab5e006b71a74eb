//! The controllers that make pods, and the policies that restrain them.

use crate::{Key, Kind, Name, Owner, Pod, PodSelector, Quantity, Resources};

/// A Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    /// Which of those it is.
    pub kind: Kind,
    /// Its namespace and name.
    pub key: Key,
    /// Its UID.
    pub uid: Name,
    /// `metadata.generation`.
    pub generation: i64,
    /// Its own controller.
    pub owner: Option<Owner>,
    /// `spec.replicas`; for a Job, how many pods should be running, given what has succeeded.
    pub replicas: u32,
    /// Whether it will not now make all its missing pods at once: it is paused, suspended,
    /// finished, being deleted, failing to create pods, or an ordered StatefulSet.
    pub held: bool,
    /// Whether its pods mount claims that are made along with them.
    pub makes_claims: bool,
    /// The pod it makes, with the defaults that the API server would add. `None` for a ReplicaSet
    /// or Job that wants no pods, since clusters keep thousands of those.
    pub template: Option<Box<Pod>>,
    /// The limits of that pod, which quotas count.
    pub template_limits: Resources,
    /// The template's `priorityClassName`; its priority is known only once a pod exists.
    pub priority_class: Option<Name>,
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// Its namespace and name.
    pub key: Key,
    /// The pods it covers.
    pub selector: PodSelector,
    /// `status.disruptionsAllowed`.
    pub allowed: u32,
}

/// A ResourceQuota.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    /// Its namespace and name.
    pub key: Key,
    /// `spec.hard`, under names such as `requests.cpu` and `count/pods`.
    pub hard: Vec<(Name, Quantity)>,
    /// `status.used`.
    pub used: Vec<(Name, Quantity)>,
}
