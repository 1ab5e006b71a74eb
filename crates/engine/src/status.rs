//! The engine's state in numbers, for the status ConfigMap, the metrics and the health check.

use std::collections::BTreeMap;

use bellows_model::Name;

/// The state of the cluster and of every group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// Whether the cluster and the cloud have both been read once.
    pub running: bool,
    /// What cannot be reached now, with the error.
    pub trouble: Option<String>,
    /// What a reader should know first, such as a pause.
    pub message: Option<String>,
    /// All nodes, managed or not.
    pub cluster: Activity,
    /// Each group.
    pub groups: Vec<GroupStatus>,
    /// Waiting pods that the scheduler has refused.
    pub unschedulable_pods: u32,
    /// Waiting pods that the scheduler has not tried.
    pub untried_pods: u32,
    /// The cores of all nodes.
    pub cores: i64,
    /// The memory of all nodes, in bytes.
    pub memory: i64,
    /// The hourly price of all managed machines, those on order included.
    pub hourly_cost: f64,
    /// In a dry run, the hourly price after everything that would be done.
    pub dry_run_hourly_cost: Option<f64>,
    /// How many nodes stay, by the name of the reason.
    pub unremovable: BTreeMap<&'static str, u32>,
    /// Whether a delay after an addition, a deletion or a failure is running.
    pub in_cooldown: bool,
    /// How many removals are under way.
    pub removals: u32,
    /// Totals since the start.
    pub counters: BTreeMap<Counter, u64>,
}

/// What goes on in the cluster, or in one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// Whether few enough nodes are unready for scaling to go on.
    pub healthy: bool,
    /// Its machines by state.
    pub nodes: NodeCounts,
    /// Whether machines are on their way.
    pub scaling_up: bool,
    /// How many nodes are unneeded.
    pub candidates: u32,
}

/// Machines by state. Each is counted once, except in `resource_unready`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeCounts {
    /// Nodes that take pods.
    pub ready: u32,
    /// Young nodes that are not ready yet.
    pub not_started: u32,
    /// Nodes that should be ready and are not.
    pub unready: u32,
    /// Those of the unready that lack only their GPUs.
    pub resource_unready: u32,
    /// Nodes that are being removed.
    pub being_deleted: u32,
    /// Machines that have no Node yet.
    pub unregistered: u32,
    /// Machines that have had no Node for too long.
    pub long_unregistered: u32,
}

impl NodeCounts {
    /// How many have a Node.
    pub fn registered(&self) -> u32 {
        self.ready + self.not_started + self.unready + self.being_deleted
    }
}

/// The state of one group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupStatus {
    /// Its id.
    pub id: Name,
    /// Its least size.
    pub min: u32,
    /// Its greatest size.
    pub max: u32,
    /// Its size, with machines on order.
    pub target: u32,
    /// What goes on in it.
    pub activity: Activity,
    /// The error code and message that it is backing off for.
    pub backoff: Option<(String, String)>,
}

/// A kind of GPU: its resource name, and the value of the provider's GPU label.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GpuKind {
    /// Empty for a machine without GPUs.
    pub resource: Name,
    /// Empty for a machine without GPUs.
    pub name: Name,
}

/// Something that is counted. The texts are the values of the metrics' labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    /// Machines ordered.
    ScaledUp(GpuKind),
    /// Nodes removed: `empty`, `underutilized`, `unready` or `consolidated`.
    ScaledDown(&'static str, GpuKind),
    /// Orders that failed: `cloudProviderError`, `apiCallError` or `timeout`.
    FailedScaleUp(&'static str, GpuKind),
    /// Evictions: `succeeded` or `failed`.
    Evicted(&'static str),
    /// Errors: `cloudProviderError` or `apiCallError`.
    Error(&'static str),
    /// Machines deleted because they never registered.
    UnregisteredRemoved,
    /// Steps not taken because of a limit: the direction (`up` or `down`) and the limit.
    Skipped(&'static str, &'static str),
}
