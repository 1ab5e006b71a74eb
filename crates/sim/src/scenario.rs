//! What is simulated. Every time counts from the start.

use std::ops::Range;
use std::time::Duration;

use bellows_api::apps::ResourcePlan;
use bellows_api::autoscaler::Autoscaler;
use bellows_api::{Metadata, osgym};
use bellows_engine::Settings;
use bellows_model::{Blueprint, GroupSpec, Key, Object, Pod, Time};
use bellows_nodes::Priorities;

/// A cluster, its settings, and the work that comes to it.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// The instant at which it begins, which cron metrics and windows go by.
    pub start: Time,
    /// How long it runs. `None` is until the traces and their backlog are over, and an hour more.
    pub length: Option<Duration>,
    /// The node autoscaler's settings. Their groups are replaced by those below.
    pub settings: Settings,
    /// What the priority expander goes by.
    pub priorities: Option<Priorities>,
    /// What holds for every Autoscaler.
    pub defaults: bellows_replicas::Defaults,
    /// What the cloud sells.
    pub groups: Vec<Machines>,
    /// From a pod's binding to its being ready.
    pub pod_start: Duration,
    /// Workloads, DaemonSets, bare pods and all else that exists from the start, but no nodes.
    pub objects: Vec<Object>,
    /// For each PodDisruptionBudget, its `minAvailable` or `maxUnavailable`, as JSON of its spec.
    pub budget_specs: Vec<(Key, serde_json::Value)>,
    /// The Autoscalers, native ones included.
    pub autoscalers: Vec<Autoscaler>,
    /// What their metrics read.
    pub loads: Vec<Load>,
    /// The sandbox templates.
    pub templates: Vec<osgym::Template>,
    /// The resource plans that templates name, beside the built-in ones.
    pub plans: Vec<ResourcePlan>,
    /// The sandbox pools.
    pub pools: Vec<osgym::Pool>,
    /// The claims, in any order.
    pub claims: Vec<Claim>,
    /// The pods of traces, in any order.
    pub tasks: Vec<Task>,
}

/// A manifest that names no namespace is in `default`.
pub(crate) fn key_of(metadata: &Metadata) -> Key {
    let namespace = if metadata.namespace.is_empty() { "default" } else { &metadata.namespace };
    Key::new(namespace, metadata.name.as_str())
}

/// One group.
#[derive(Clone, Debug, Default)]
pub struct Machines {
    /// Its id and bounds.
    pub spec: GroupSpec,
    /// Its machines, and their price.
    pub blueprint: Blueprint,
    /// How many run at the start.
    pub initial: u32,
    /// From an order to a ready node.
    pub boot_time: Duration,
    /// When its orders fail.
    pub stock_outs: Vec<Range<Duration>>,
}

/// A pod of a trace.
#[derive(Clone, Debug)]
pub struct Task {
    /// When it is created.
    pub arrives: Duration,
    /// How long it runs once it is ready. One that is evicted keeps its progress.
    pub runs_for: Duration,
    /// The pod. Its name is unique in its namespace, and it is given a Job for an owner.
    pub pod: Pod,
}

/// A claim of a trace.
#[derive(Clone, Debug)]
pub struct Claim {
    /// When it is created.
    pub arrives: Duration,
    /// How long it is held once it is bound.
    pub held_for: Duration,
    /// Its pool.
    pub pool: Key,
}

/// The total of one metric over time, which the ready pods share where it is one of pods.
#[derive(Clone, Debug)]
pub struct Load {
    /// The Autoscaler that reads it.
    pub autoscaler: Key,
    /// A resource such as `cpu` (in cores), or a metric's name. `None` is the first metric.
    pub metric: Option<String>,
    /// In any order. Each value holds until the next, and before the first it is zero.
    pub points: Vec<(Duration, f64)>,
}
