//! The settings that plans follow. Defaults are Cluster Autoscaler's.

use std::time::Duration;

use bellows_model::{GIB, Name};

/// The least and the most of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The least.
    pub min: i64,
    /// The most.
    pub max: i64,
}

/// Limits on the whole cluster. Unmanaged nodes count towards all but the cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// `--max-nodes-total`.
    pub nodes: Option<u32>,
    /// `--max-nodes-per-scaleup`.
    pub nodes_per_scale_up: u32,
    /// `--cores-total`, in cores.
    pub cores: Bounds,
    /// `--memory-total`, in bytes.
    pub memory: Bounds,
    /// `--gpu-total`, by the value of the provider's GPU label.
    pub gpus: Vec<(Name, Bounds)>,
    /// `--max-hourly-cost`.
    pub hourly_cost: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            nodes: None,
            nodes_per_scale_up: 1000,
            cores: Bounds { min: 0, max: 320_000 },
            memory: Bounds { min: 0, max: 6_400_000 * GIB },
            gpus: Vec::new(),
            hourly_cost: None,
        }
    }
}

/// A way to choose between groups that could each take some waiting pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expander {
    /// Any one.
    Random,
    /// The one that takes the most pods.
    MostPods,
    /// The one that needs the fewest nodes.
    LeastNodes,
    /// The one that leaves the least CPU and memory unused.
    LeastWaste,
    /// The one with the highest priority in the ConfigMap.
    Priority,
    /// The one with the best price for its pods, at a node size that suits the cluster.
    Price,
}

/// When two groups are similar enough to share a scale-up.
#[derive(Clone, Debug, PartialEq)]
pub struct Balancing {
    /// `--balancing-label`: if there are any, only these are compared.
    pub labels: Vec<Name>,
    /// `--balancing-ignore-label`.
    pub ignored_labels: Vec<Name>,
    /// `--memory-difference-ratio`.
    pub memory_ratio: f64,
    /// `--max-allocatable-difference-ratio`.
    pub allocatable_ratio: f64,
    /// `--max-free-difference-ratio`.
    pub free_ratio: f64,
}

impl Default for Balancing {
    fn default() -> Self {
        Self {
            labels: Vec::new(),
            ignored_labels: Vec::new(),
            memory_ratio: 0.015,
            allocatable_ratio: 0.05,
            free_ratio: 0.05,
        }
    }
}

/// How machines are chosen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GrowRules {
    /// `--expander`. With none, the cheapest mix of all groups is bought.
    pub expanders: Vec<Expander>,
    /// Set by `--balance-similar-node-groups`.
    pub balancing: Option<Balancing>,
}

/// How nodes and their pods are read.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeRules {
    /// `--startup-taint` and `--ignore-taint`.
    pub startup_taints: Vec<Name>,
    /// `--startup-taint-prefix`.
    pub startup_taint_prefixes: Vec<Name>,
    /// `--status-taint`.
    pub status_taints: Vec<Name>,
    /// `--interruption-taint`: keys of taints that announce the machine's end.
    pub interruption_taints: Vec<Name>,
    /// The label by which the provider marks GPU nodes.
    pub gpu_label: Option<Name>,
    /// `--force-ds`.
    pub force_daemons: bool,
    /// `--expendable-pods-priority-cutoff`.
    pub expendable_below: i32,
}

impl Default for NodeRules {
    fn default() -> Self {
        Self {
            startup_taints: Vec::new(),
            startup_taint_prefixes: Vec::new(),
            status_taints: Vec::new(),
            interruption_taints: Vec::new(),
            gpu_label: None,
            force_daemons: false,
            expendable_below: -10,
        }
    }
}

/// Which pods keep their node.
#[derive(Clone, Debug, PartialEq)]
pub struct DrainRules {
    /// `--skip-nodes-with-system-pods`.
    pub keep_system_pods: bool,
    /// `--blocking-system-pod-distruption-timeout`. Unless it is given, such a pod always blocks.
    pub system_pod_timeout: Option<Duration>,
    /// `--skip-nodes-with-local-storage`.
    pub keep_local_storage: bool,
    /// `--skip-nodes-with-custom-controller-pods`.
    pub keep_custom_controllers: bool,
    /// `--min-replica-count`.
    pub min_replicas: u32,
}

impl Default for DrainRules {
    fn default() -> Self {
        Self {
            keep_system_pods: true,
            system_pod_timeout: None,
            keep_local_storage: true,
            keep_custom_controllers: true,
            min_replicas: 0,
        }
    }
}

/// Which nodes are candidates for removal.
#[derive(Clone, Debug, PartialEq)]
pub struct ShrinkRules {
    /// `--scale-down-utilization-threshold`.
    pub utilization: f64,
    /// `--scale-down-gpu-utilization-threshold`.
    pub gpu_utilization: f64,
    /// `--ignore-daemonsets-utilization`.
    pub ignore_daemons: bool,
    /// `--ignore-mirror-pods-utilization`.
    pub ignore_mirrors: bool,
    /// `--scale-down-unready-enabled`.
    pub remove_unready: bool,
    /// Which pods keep their node.
    pub drain: DrainRules,
}

impl Default for ShrinkRules {
    fn default() -> Self {
        Self {
            utilization: 0.5,
            gpu_utilization: 0.5,
            ignore_daemons: false,
            ignore_mirrors: false,
            remove_unready: true,
            drain: DrainRules::default(),
        }
    }
}
