//! What the engine asks to have done.

use bellows_model::{Key, Name, Time};

use crate::Notice;

/// One call to make. None is retried by whoever makes it, unless it says so.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Ask which groups there are, and answer with [`crate::Event::Discovered`].
    Discover,
    /// List a group's machines, and answer with [`crate::Event::Listed`].
    List {
        /// The group.
        group: Name,
    },
    /// Read what a group's machines look like, and answer with [`crate::Event::Described`].
    Describe {
        /// The group.
        group: Name,
    },
    /// Store this for the next [`crate::Engine::new`], and answer with [`crate::Event::Saved`].
    /// `None` means that there is nothing to keep. Only one is asked for at a time.
    Save(Option<String>),
    /// Buy machines, and answer with [`crate::Event::Ordered`].
    Order {
        /// A number for the answer.
        order: u64,
        /// The group.
        group: Name,
        /// How many more.
        count: u32,
    },
    /// Delete machines, and answer with [`crate::Event::Released`].
    Release {
        /// Their group.
        group: Name,
        /// Their provider ids.
        instances: Vec<Name>,
    },
    /// Change a node, and answer with [`crate::Event::NodeEdited`].
    EditNode {
        /// Its name.
        node: Name,
        /// Its UID. Another node of that name is left alone, which is an error.
        uid: Name,
        /// The change.
        edit: NodeEdit,
    },
    /// Read a node and its pods uncached, and answer with [`crate::Event::Inspected`].
    Inspect {
        /// Its name.
        node: Name,
    },
    /// Mark sandboxes as drained by compare-and-swap, so that no claim binds them, and answer with
    /// [`crate::Event::Won`]. A conflict is retried, and one that does not exist counts as won.
    Win {
        /// The node that they run on.
        node: Name,
        /// The sandboxes.
        sandboxes: Vec<Key>,
        /// The time to mark them with.
        at: Time,
    },
    /// Evict a pod, and answer with [`crate::Event::Evicted`].
    Evict {
        /// The pod.
        pod: Key,
        /// Its UID, as a precondition.
        uid: Name,
        /// The grace period to give it.
        grace_seconds: u32,
    },
    /// Nominate a node for a pod, or withdraw that, and answer with [`crate::Event::Hinted`].
    /// A nomination that is not Bellows's own, and a pod that is bound, are left alone.
    Hint {
        /// The pod.
        pod: Key,
        /// Its UID.
        uid: Name,
        /// The node; `None` to withdraw.
        node: Option<Name>,
    },
    /// Write a CapacityBuffer's status.
    ReportBuffer(Key, BufferStatus),
    /// Log this, and record it as an event.
    Notice(Notice),
}

/// A change to a node. All but `Commit` are retried on a conflict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeEdit {
    /// Add the soft taint that says since when the node is unneeded.
    Candidate(Time),
    /// Lift the soft taint.
    NotCandidate,
    /// Add the hard taint. A node that is already cordoned is annotated as such.
    Mark {
        /// The taint's value.
        at: Time,
        /// Whether to cordon it too.
        cordon: bool,
    },
    /// Lift the hard taint and the cordon that came with it. On a committed node this is an error.
    Unmark,
    /// Annotate the node as committed, only if it still has this `resourceVersion`.
    Commit {
        /// The version that was inspected.
        version: String,
    },
    /// Take back the commitment along with the hard taint and its cordon.
    Restore,
}

/// What a CapacityBuffer has come to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferStatus {
    /// The buffer's generation that this answers.
    pub generation: i64,
    /// How many units of room it stands for.
    pub replicas: u32,
    /// The PodTemplate that gives their shape, with its generation.
    pub template: Option<(Name, i64)>,
    /// Why it holds no room, if it cannot.
    pub problem: Option<String>,
}
