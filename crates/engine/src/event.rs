//! What the engine is told.

use bellows_model::{Blueprint, Forecast, GroupSpec, Key, Kind, Listing, Name, Node, Object, Pod};
use bellows_nodes::Priorities;

use crate::{NodeEdit, Pause};

/// Something that happened. Effects that name an answer must get exactly one.
#[derive(Clone, Debug)]
pub enum Event {
    /// An object was listed, added or changed.
    Applied(Object),
    /// An object was deleted, or a pod finished.
    Deleted(Kind, Key),
    /// An object was listed, added or changed, and cannot be read. It may have a cautious stand-in.
    Unreadable(Kind, Key, Option<Object>),
    /// How well a kind can be seen has changed.
    Sight(Kind, Sight),
    /// The priority ConfigMap: absent, read, or invalid for the given reason. Scaling up waits
    /// for the first of these.
    Priorities(Option<Result<Priorities, String>>),
    /// All pauses that are stored; `None` while they cannot be read, which stops all scaling.
    /// That is also the state until the first of these.
    Pauses(Option<Vec<Pause>>),
    /// What a workload is about to be scaled to, under a name for the sender that is otherwise not
    /// read. It replaces that sender's last forecast; `None` withdraws it.
    Forecast(Key, Option<Forecast>),
    /// The answer to [`crate::Effect::Discover`].
    Discovered {
        /// All groups, or why they could not be read.
        result: Result<Vec<GroupSpec>, String>,
        /// The label of GPU nodes, which a provider may have had to ask for too.
        gpu_label: Option<Name>,
    },
    /// The answer to [`crate::Effect::List`].
    Listed {
        /// The group.
        group: Name,
        /// Its machines, or why they could not be listed.
        result: Result<Listing, String>,
    },
    /// The answer to [`crate::Effect::Describe`].
    Described {
        /// The group.
        group: Name,
        /// What its machines look like, or why that could not be read.
        result: Result<Blueprint, String>,
    },
    /// The answer to [`crate::Effect::Save`].
    Saved(Result<(), String>),
    /// The answer to [`crate::Effect::Order`].
    Ordered {
        /// The order's number.
        order: u64,
        /// What came of it.
        outcome: Outcome,
    },
    /// The answer to [`crate::Effect::Release`].
    Released {
        /// The machines' provider ids.
        instances: Vec<Name>,
        /// What came of it.
        outcome: Outcome,
    },
    /// The answer to [`crate::Effect::EditNode`].
    NodeEdited {
        /// The node's name.
        node: Name,
        /// The edit that was asked for.
        edit: NodeEdit,
        /// An error means that the edit may or may not have been made.
        result: Result<(), String>,
    },
    /// The answer to [`crate::Effect::Inspect`].
    Inspected {
        /// The node's name.
        node: Name,
        /// What was read; `None` if the node does not exist.
        result: Result<Option<Box<Inspection>>, String>,
    },
    /// The answer to [`crate::Effect::Win`].
    Won {
        /// The node's name.
        node: Name,
        /// After a loss, some may have been marked all the same.
        result: Result<(), Loss>,
    },
    /// The answer to [`crate::Effect::Evict`].
    Evicted {
        /// The pod's UID.
        uid: Name,
        /// What came of it.
        result: Eviction,
    },
    /// The answer to [`crate::Effect::Hint`].
    Hinted {
        /// The pod's UID.
        uid: Name,
        /// Whether the pod now is as asked.
        written: bool,
    },
    /// It is time for the task that [`crate::Engine::next_task`] named.
    Run(Task),
    /// The program is ending. The effects undo drains and withdraw hints; their answers may lead
    /// to more, and nothing new is begun.
    Shutdown,
}

impl Event {
    /// Whether it can change a group's machines, or what may be done with them. For a listing, that
    /// depends on what it holds.
    pub(crate) fn bears_on_groups(&self) -> bool {
        matches!(
            self,
            Self::Sight(..)
                | Self::Pauses(_)
                | Self::Discovered { .. }
                | Self::Described { .. }
                | Self::Saved(_)
                | Self::Ordered { .. }
                | Self::Released { .. }
                | Self::NodeEdited { .. }
        )
    }
}

/// How well one kind of object can be seen. Every kind starts as `Listing`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sight {
    /// A full list is arriving. Objects that it does not repeat before `Live` are dropped.
    Listing,
    /// The list is complete and the watch is running.
    Live,
    /// The list or the watch has failed, for the given reason, and is being retried.
    Stale(String),
    /// The role does not allow it.
    Forbidden,
    /// The cluster does not serve this kind, or the settings do not need it.
    Absent,
}

/// Work that the engine does when it is due, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    /// Poll the cloud, and take stock of machines and orders.
    Refresh,
    /// Find room for waiting pods, and order what is missing.
    Grow,
    /// Start removals and move them on.
    Shrink,
    /// Find the nodes that are not needed.
    Survey,
}

/// What came of a call that changes something in the cloud.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was accepted.
    Done,
    /// It was certainly not carried out, and asking again soon would not help.
    Refused {
        /// The cloud's error code.
        code: String,
        /// The cloud's message.
        message: String,
    },
    /// It was certainly not carried out, for a passing reason: no connection, or throttling.
    NotSent(String),
    /// It may have been carried out.
    Doubtful(String),
}

/// A node and its pods, read from the store and not from any cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    /// The node, read before its pods.
    pub node: Node,
    /// The node's `resourceVersion`.
    pub version: String,
    /// Its pods that have not finished.
    pub pods: Vec<Pod>,
}

/// Why a drain did not win all of a node's sandboxes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A claim was first.
    Claimed {
        /// The sandbox.
        sandbox: Key,
        /// The claim that holds it.
        claim: Name,
    },
    /// A call failed, for the given reason.
    Failed(String),
}

/// What came of an eviction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Eviction {
    /// It was accepted, or the pod is already gone.
    Accepted,
    /// A budget refused it or the call failed, for the given reason.
    Failed(String),
}
