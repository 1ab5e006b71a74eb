//! What came of a scenario, as `bellows simulate -o json` prints it.

use bellows_model::Name;
use serde::Serialize;

/// Totals, and a timeline for charts.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// The simulated time.
    pub seconds: f64,
    /// What all machines cost, each from its order to its deletion.
    pub cost: f64,
    /// The most nodes at once.
    pub peak_nodes: usize,
    /// The share of the machines' CPU time that pods requested.
    pub cpu_requested: f64,
    /// Each group.
    pub groups: Vec<GroupOutcome>,
    /// From a pod's creation to its having a node, or to the end.
    pub pod_waits: Waits,
    /// The pods that had no node at the end.
    pub pods_unplaced: usize,
    /// The pods of traces that had come, and were still waiting or running at the end.
    pub pods_unfinished: usize,
    /// Why the pod that had waited longest at the end had no node.
    pub unplaced_reason: Option<String>,
    /// Pods that were evicted, other than daemons.
    pub evictions: u64,
    /// Each Autoscaler, other than those in shadow mode.
    pub autoscalers: Vec<AutoscalerOutcome>,
    /// Absent without claims.
    pub claims: Option<ClaimOutcome>,
    /// At most some hundreds of samples, evenly spaced.
    pub timeline: Vec<Sample>,
    /// The work that simulating it took: happenings, and tasks of the engine.
    #[serde(skip)]
    pub steps: u64,
}

/// What one group came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct GroupOutcome {
    pub id: Name,
    pub bought: u32,
    /// Those that were ordered during a stock-out.
    pub failed: u32,
    pub machine_hours: f64,
    pub cost: f64,
}

/// What one Autoscaler came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalerOutcome {
    /// Its namespace and name.
    pub name: String,
    /// What it scales, such as `Deployment shop/web`.
    pub target: String,
    /// The highest count.
    pub peak_replicas: u32,
    /// The count, added up over time.
    pub replica_hours: f64,
    /// How often it changed the count.
    pub rescales: u32,
    /// How long a load was above what the ready pods are meant to bear, by more than the tolerance.
    pub seconds_over_target: f64,
}

/// What became of the claims.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaimOutcome {
    /// All of them.
    pub count: usize,
    /// Those that found a sandbox ready.
    pub warm_hits: usize,
    /// Those that got none.
    pub unserved: usize,
    /// Those that were still waiting or held at the end.
    pub unfinished: usize,
    /// From a claim's creation to its being bound, to its failing, or to the end.
    pub waits: Waits,
    /// The largest size of all pools together.
    pub peak_sandboxes: usize,
}

/// Waiting times, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Waits {
    pub count: usize,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

impl Waits {
    /// By the nearest rank.
    pub(crate) fn of(mut seconds: Vec<f64>) -> Self {
        seconds.sort_by(f64::total_cmp);
        let count = seconds.len();
        let at = |percent: usize| {
            seconds.get((count * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(0.0)
        };
        Self { count, p50: at(50), p90: at(90), p99: at(99), max: at(100) }
    }
}

/// One stretch of time. Each figure is its highest within it, so that no peak is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Sample {
    /// When it begins.
    pub seconds: f64,
    pub nodes: usize,
    pub hourly_cost: f64,
    pub running_pods: usize,
    pub waiting_pods: usize,
    pub cores: f64,
    pub requested_cores: f64,
}
