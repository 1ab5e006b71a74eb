//! Everything that a plan starts from.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Cluster, GroupOptions, Human, Name, NodeId, PodId, Shape, Time};
use rustc_hash::FxHashMap;

use crate::{Limits, NodeRules, Template};

/// The cluster, its groups and the pods that need a node, at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// The cluster.
    pub cluster: &'a Cluster,
    /// The groups. Elsewhere a group is an index into these.
    pub groups: &'a [Group],
    /// How each node stands. One that is missing is ready and in no group.
    pub standings: &'a FxHashMap<NodeId, Standing>,
    /// The group of each machine that is on order and has no Node yet.
    pub upcoming: &'a [usize],
    /// The pods that need a node.
    pub wants: &'a [Want],
    /// How nodes and their pods are read.
    pub rules: &'a NodeRules,
    /// Limits on the whole cluster.
    pub limits: &'a Limits,
    /// The present.
    pub now: Time,
}

impl<'a> Scene<'a> {
    pub(crate) fn standing(&self, node: NodeId) -> Standing {
        self.standings.get(&node).copied().unwrap_or_default()
    }

    pub(crate) fn template(&self, group: usize) -> Option<&'a Template> {
        self.groups.get(group)?.template.as_deref()
    }
}

/// A group of like machines.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The provider's id for it.
    pub id: Name,
    /// Its least size.
    pub min: u32,
    /// Its greatest size.
    pub max: u32,
    /// Its size, with machines on order and nodes on their way out.
    pub target: u32,
    /// Its next node, if that is known.
    pub template: Option<Arc<Template>>,
    /// A machine's hourly price.
    pub price: f64,
    /// What it has in place of the flags' values.
    pub options: GroupOptions,
    /// What keeps it from growing.
    pub hold: Option<Hold>,
    /// The provider ids of the machines that its cloud will not delete.
    pub protected: Vec<Name>,
    /// Whether a pause keeps it from shrinking.
    pub keeps_nodes: bool,
    /// When an order last failed, unless one has succeeded since.
    pub failed_at: Option<Time>,
    /// Shapes for which one of its machines was bought in vain.
    pub useless_for: Vec<Arc<Shape>>,
}

/// What keeps a group from growing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    /// An order failed.
    Backoff {
        /// The cloud's word for it.
        cause: String,
        /// How long until the next try.
        left: Duration,
    },
    /// Too many of its nodes are unready.
    Unhealthy,
    /// `bellows pause`.
    Paused,
    /// Its machines cannot be listed, or what they look like is not known.
    Unknown,
    /// No node of the cluster is ready, and `--scale-up-from-zero` is off.
    Empty,
}

/// Reads on from the group's name.
impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Backoff { cause, left } => {
                write!(f, "failed to deliver ({cause}); next try in {}", Human(*left))
            }
            Self::Unhealthy => write!(f, "has too many unready nodes"),
            Self::Paused => write!(f, "is paused; run bellows resume"),
            Self::Unknown => write!(f, "cannot be read from the cloud"),
            Self::Empty => write!(f, "waits for a ready node: --scale-up-from-zero is off"),
        }
    }
}

/// A node's group and state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// Its group, if it is managed.
    pub group: Option<usize>,
    /// Its state.
    pub state: NodeState,
}

/// Where a node is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeState {
    /// New and not ready yet. It counts as the room it will be.
    Starting,
    /// It takes pods.
    #[default]
    Ready,
    /// It should take pods and does not.
    Unready,
    /// On its way out.
    Leaving,
}

/// A pod that needs a node: one that waits, is expected, or runs on a node that is leaving.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Want {
    /// The pod.
    pub pod: PodId,
    /// Where an earlier plan put it.
    pub booking: Option<Seat>,
    /// What may be done for it.
    pub claim: Entitlement,
}

/// What may be done for a pod that needs a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entitlement {
    /// A machine may be bought.
    Purchase,
    /// It only takes room that is there or on order.
    Room,
    /// The scheduler has nominated its booking, and is making room there.
    Nominated,
}

/// Where a plan puts a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seat {
    /// On a node.
    Node(NodeId),
    /// On the machine with this index in [`Scene::upcoming`].
    Upcoming(usize),
    /// On the machine with this index among those that the plan buys.
    New(usize),
}
