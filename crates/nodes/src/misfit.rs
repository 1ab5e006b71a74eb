//! Why a pod cannot run on a node.

use std::fmt;

use bellows_model::{Name, Node, Requirement, Resource, Shape, Taint, counted, keys};

/// The first of the scheduler's filters that refuses a pod, with its numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The node is unready or on its way out.
    Closed,
    /// The node is cordoned.
    Cordoned,
    /// The pod does not tolerate this taint.
    Taint(Taint),
    /// The node does not meet this part of the node selector.
    Selector(Requirement),
    /// The node matches no term of the node affinity.
    NodeAffinity,
    /// Too little of a resource is free.
    Room {
        /// The resource.
        resource: Resource,
        /// What the pod requests.
        needs: i64,
        /// What is free.
        free: i64,
    },
    /// Another pod holds one of its host ports.
    HostPort(u16),
    /// The node lacks the label that a spread constraint or a pod affinity goes by.
    NoTopology(Name),
    /// No pod that it must be near is in the node's domain of this key.
    Affinity(Name),
    /// A pod that it must be apart from is in the node's domain of this key.
    AntiAffinity(Name),
    /// The node's domain of this key already holds too many of its kind.
    Spread(Name),
    /// One of its claims is the trouble.
    Claim(Name, ClaimTrouble),
    /// The node can attach no more volumes of a driver.
    Attachments {
        /// The CSI driver.
        driver: Name,
        /// The node's limit.
        limit: u32,
    },
}

/// What is wrong with a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimTrouble {
    /// It does not exist, is being deleted, has lost its volume, or belongs to another pod.
    Unusable,
    /// It is not bound, and its class does not wait for a pod.
    Unbound,
    /// Only one pod may use it, and another does.
    InUse,
    /// Its volume cannot be reached from the node.
    OutOfReach,
    /// No volume exists or can be made for it on the node.
    NoVolume,
}

impl Misfit {
    /// What a node's labels, taints and cordon have against a shape, whatever runs there.
    pub fn of_node(shape: &Shape, node: &Node) -> Option<Self> {
        if node.cordoned && Taint::no_schedule(keys::UNSCHEDULABLE).repels(&shape.tolerations) {
            return Some(Self::Cordoned);
        }
        if let Some(taint) = node.taints.iter().find(|taint| taint.repels(&shape.tolerations)) {
            return Some(Self::Taint(taint.clone()));
        }
        if let Some(requirement) = shape.node_selector.unmet_by(&node.labels) {
            return Some(Self::Selector(requirement.clone()));
        }
        let unmatched = shape.node_affinity.as_ref().is_some_and(|terms| !terms.matches(node));
        unmatched.then_some(Self::NodeAffinity)
    }
}

/// Reads on from the name of a node or a group.
impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closed => write!(f, "is unready or being removed"),
            Self::Cordoned => write!(f, "is cordoned"),
            Self::Taint(taint) => write!(f, "has the taint {taint}, which is not tolerated"),
            Self::Selector(requirement) => write!(f, "does not match the selector {requirement}"),
            Self::NodeAffinity => write!(f, "does not match the node affinity"),
            Self::Room { resource, needs, free } if *free <= 0 => {
                write!(f, "has no {resource} (needs {})", resource.show(*needs))
            }
            Self::Room { resource, needs, free } => {
                let (needs, free) = (resource.show(*needs), resource.show(*free));
                write!(f, "has only {free} {resource} free (needs {needs})")
            }
            Self::HostPort(port) => write!(f, "has host port {port} taken"),
            Self::NoTopology(key) => write!(f, "has no label {key}"),
            Self::Affinity(key) => write!(f, "has no pod to be near in its {key}"),
            Self::AntiAffinity(key) => write!(f, "has a pod to stay apart from in its {key}"),
            Self::Spread(key) => write!(f, "would skew the spread over {key}"),
            Self::Claim(claim, trouble) => {
                let trouble = match trouble {
                    ClaimTrouble::Unusable => "it is missing, lost or being deleted",
                    ClaimTrouble::Unbound => "it is not bound yet",
                    ClaimTrouble::InUse => "another pod holds it (ReadWriteOncePod)",
                    ClaimTrouble::OutOfReach => "its volume is elsewhere",
                    ClaimTrouble::NoVolume => "no volume can be had for it there",
                };
                write!(f, "cannot mount the claim {claim}: {trouble}")
            }
            Self::Attachments { driver, limit } => {
                write!(f, "can attach only {} of {driver}", counted(limit, "volume"))
            }
        }
    }
}
