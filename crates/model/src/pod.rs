//! Pods, and the shapes that pods with the same scheduling needs share.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::{
    HostPort, Key, Labels, Name, NodeSelector, PodTerm, Resources, Selector, Spread, Time,
    Toleration,
};

/// What a pod asks of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// What the scheduler sets aside for it, with `pods` at 1.
    pub requests: Resources,
    /// `spec.nodeSelector`.
    pub node_selector: Selector,
    /// Required node affinity. A DaemonSet pod's pin to its own node is left out.
    pub node_affinity: Option<NodeSelector>,
    /// Its tolerations.
    pub tolerations: Vec<Toleration>,
    /// The ports it opens on its node.
    pub host_ports: Vec<HostPort>,
    /// Required pod affinity.
    pub affinity: Vec<PodTerm>,
    /// Required pod anti-affinity.
    pub anti_affinity: Vec<PodTerm>,
    /// Hard topology spread.
    pub spread: Vec<Spread>,
    /// `spec.priority`.
    pub priority: i32,
    /// Whether its preemption policy is `Never`.
    pub never_preempts: bool,
    /// The scheduler that places it; `None` for the default one.
    pub scheduler: Option<Name>,
    /// A need of which Bellows cannot tell where it is met.
    pub unmodelled: Option<Unmodelled>,
}

/// A scheduling need that the model does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unmodelled {
    /// Dynamic resource allocation.
    ResourceClaims,
    /// A cloud, iSCSI or RBD disk named in the pod itself, without a claim.
    InlineDisk,
    /// A field that could not be read, such as an operator from a newer Kubernetes.
    UnknownField,
    /// So many rules that weighing them would hold up every other pod. They are left out.
    Enormous,
    /// The pod itself cannot be read.
    Unreadable,
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ResourceClaims => "dynamic resource allocation (spec.resourceClaims)",
            Self::InlineDisk => "a disk that is attached without a claim",
            Self::UnknownField => "a scheduling rule of an unknown form",
            Self::Enormous => "an enormous number of scheduling rules, volumes or resources",
            Self::Unreadable => "a value that cannot be read",
        })
    }
}

/// The controller that would replace a pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    /// Its kind, such as `ReplicaSet`.
    pub kind: Name,
    /// Its name, in the owned object's namespace.
    pub name: Name,
    /// Its UID.
    pub uid: Name,
    /// Whether its API group is Kubernetes's own, since others reuse names such as `StatefulSet`.
    pub built_in: bool,
}

/// What kind of thing a pod is to an autoscaler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Ordinary work, which can wait for a node and move between nodes.
    #[default]
    Work,
    /// A DaemonSet's pod, or one annotated as such: it comes and goes with its node.
    Daemon,
    /// A static pod's mirror.
    Mirror,
    /// Not in Kubernetes yet: a workload is about to create it.
    Expected,
    /// Not in Kubernetes at all: it holds spare room.
    Spare,
}

/// What the scheduler has said about a pod that has no node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing yet.
    #[default]
    Untried,
    /// `PodScheduled=False` with the reason `Unschedulable`.
    Unschedulable,
    /// It has scheduling gates.
    Gated,
}

/// The `safe-to-evict` annotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SafeToEvict {
    /// Absent, or of no known value.
    #[default]
    Unset,
    /// `true`.
    Yes,
    /// `false`.
    No,
    /// `on-completion`.
    OnCompletion,
}

/// A pod's use of a PersistentVolumeClaim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClaimUse {
    /// The claim's name; for an ephemeral volume, `<pod>-<volume>`.
    pub name: Name,
    /// Whether the claim is made for this pod alone and goes with it.
    pub ephemeral: bool,
}

/// A pod that has not finished. Finished ones take no room and are left out of the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pod {
    /// Its namespace.
    pub namespace: Name,
    /// Its name.
    pub name: Name,
    /// Its UID.
    pub uid: Name,
    /// Its labels.
    pub labels: Labels,
    /// What it asks of a node.
    pub shape: Arc<Shape>,
    /// The claims it mounts.
    pub claims: Box<[ClaimUse]>,
    /// Its controller.
    pub owner: Option<Arc<Owner>>,
    /// What kind of thing it is.
    pub role: Role,
    /// The node it is bound to.
    pub node: Option<Name>,
    /// `status.nominatedNodeName`.
    pub nominated_node: Option<Name>,
    /// The node in the annotation [`crate::keys::HINT`].
    pub hinted_node: Option<Name>,
    /// What the scheduler has said, while it has no node.
    pub verdict: Verdict,
    /// Whether its Ready condition is true.
    pub ready: bool,
    /// When it was created.
    pub created: Time,
    /// Its `deletionTimestamp`.
    pub deleted: Option<Time>,
    /// `terminationGracePeriodSeconds`.
    pub grace_seconds: u32,
    /// The `safe-to-evict` annotation.
    pub safe_to_evict: SafeToEvict,
    /// The first hostPath or on-disk emptyDir volume that is not annotated as safe to lose.
    pub local_volume: Option<Name>,
    /// The `enable-ds-eviction` annotation.
    pub daemon_eviction: Option<bool>,
    /// The `pod-scale-up-delay` annotation.
    pub scale_up_delay: Option<Duration>,
    /// Whether it is annotated `karpenter.sh/do-not-disrupt`.
    pub do_not_disrupt: bool,
}

/// How long past its grace period a terminating pod still counts.
const TERMINATION_SLACK: Duration = Duration::from_secs(30);

impl Pod {
    /// Its namespace and name.
    pub fn key(&self) -> Key {
        Key { namespace: self.namespace.clone(), name: self.name.clone() }
    }

    /// Whether it exists only in the model.
    pub fn is_virtual(&self) -> bool {
        matches!(self.role, Role::Expected | Role::Spare)
    }

    /// Whether it belongs to its node, and so never moves to another.
    pub fn is_fixture(&self) -> bool {
        matches!(self.role, Role::Daemon | Role::Mirror)
    }

    /// Whether it only stands in for a pod that cannot be read, and so is no model for others.
    pub fn is_unreadable(&self) -> bool {
        self.shape.unmodelled == Some(Unmodelled::Unreadable)
    }

    /// Whether it may hold more of its node than its shape says.
    pub fn is_partly_known(&self) -> bool {
        matches!(self.shape.unmodelled, Some(Unmodelled::Enormous | Unmodelled::Unreadable))
    }

    /// Whether its nomination is a hint from Bellows, and not the scheduler's own.
    pub fn is_hinted(&self) -> bool {
        self.nominated_node.is_some() && self.nominated_node == self.hinted_node
    }

    /// The node that the scheduler itself has nominated for it.
    pub fn foreign_nomination(&self) -> Option<&Name> {
        self.nominated_node.as_ref().filter(|_| !self.is_hinted())
    }

    /// Whether it is Ready, and is not being deleted.
    pub fn is_serving(&self) -> bool {
        self.ready && self.deleted.is_none()
    }

    /// From when on it has been terminating for so long that nobody waits for it.
    pub fn given_up_at(&self) -> Option<Time> {
        Some(self.deleted? + Duration::from_secs(self.grace_seconds.into()) + TERMINATION_SLACK)
    }

    /// Whether it has been terminating for so long that nobody waits for it.
    pub fn is_long_terminating(&self, now: Time) -> bool {
        self.given_up_at().is_some_and(|at| at <= now)
    }
}
