//! Everything that flags can set. Defaults are Cluster Autoscaler's, where it has the flag.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{GroupOptions, GroupSpec, Kind, Name};
use bellows_nodes::{GrowRules, Limits, NodeRules, ShrinkRules};

use crate::Window;

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// All settings of the node autoscaler.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The groups at the start.
    pub groups: Vec<GroupSpec>,
    /// Whether the provider is asked from time to time which groups there are.
    pub discovers: bool,
    /// `--prices`: a machine's hourly price, by group.
    pub prices: BTreeMap<Name, f64>,
    /// Limits on the whole cluster.
    pub limits: Limits,
    /// How nodes and their pods are read.
    pub nodes: NodeRules,
    /// When and how machines are bought.
    pub scale_up: ScaleUp,
    /// When nodes are given back.
    pub scale_down: ScaleDown,
    /// How a node is given back.
    pub removal: RemovalSettings,
    /// How machines are watched, and what counts as a failure.
    pub upkeep: Upkeep,
    /// Set by `--consolidate`.
    pub consolidation: Option<Consolidation>,
    /// `--dry-run`: only say what would be done.
    pub dry_run: bool,
    /// Breaks ties between equally good groups.
    pub seed: u64,
}

impl Settings {
    /// The flags' values for all that a group may have of its own.
    pub fn group_defaults(&self) -> GroupOptions {
        let (down, upkeep) = (&self.scale_down, &self.upkeep);
        GroupOptions {
            utilization: Some(down.rules.utilization),
            gpu_utilization: Some(down.rules.gpu_utilization),
            ignore_daemons: Some(down.rules.ignore_daemons),
            unneeded_time: Some(down.unneeded_time),
            unready_time: Some(down.unready_time),
            provision_time: Some(upkeep.provision_time),
            startup_time: Some(upkeep.startup_time),
        }
    }

    /// Whether objects of a kind are worth watching under these settings.
    pub fn needs(&self, kind: Kind) -> bool {
        match kind {
            Kind::ResourceQuota => self.scale_up.proactive,
            Kind::Deployment => self.scale_up.proactive || self.scale_up.buffers,
            Kind::CapacityBuffer | Kind::PodTemplate => self.scale_up.buffers,
            _ => true,
        }
    }
}

/// When and how machines are bought.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleUp {
    /// How machines are chosen.
    pub rules: GrowRules,
    /// `--new-pod-scale-up-delay`.
    pub new_pod_delay: Duration,
    /// `--enforce-node-group-min-size`.
    pub enforce_min_size: bool,
    /// `--scale-up-from-zero`.
    pub from_zero: bool,
    /// `--bypassed-scheduler-names`: schedulers whose verdict is not waited for.
    pub bypassed_schedulers: Vec<Name>,
    /// `--allowed-scheduler-names`: if there are any, only their pods are demand.
    pub allowed_schedulers: Vec<Name>,
    /// `--steer-pods`: nominate each pod's planned node.
    pub steer: bool,
    /// `--enable-proactive-scaleup`.
    pub proactive: bool,
    /// `--look-ahead`: order machines for the pods that autoscalers are about to ask for.
    pub look_ahead: bool,
    /// `--boot-time`: from an order to a usable node, until that has been measured.
    pub boot_time: Duration,
    /// `--pod-injection-limit`: the most pods that may be expected or spare at once.
    pub injection_limit: u32,
    /// Whether CapacityBuffers hold room.
    pub buffers: bool,
}

impl Default for ScaleUp {
    fn default() -> Self {
        Self {
            rules: GrowRules::default(),
            new_pod_delay: Duration::ZERO,
            enforce_min_size: false,
            from_zero: true,
            bypassed_schedulers: Vec::new(),
            allowed_schedulers: Vec::new(),
            steer: true,
            proactive: false,
            look_ahead: true,
            boot_time: minutes(2),
            injection_limit: 5000,
            buffers: true,
        }
    }
}

/// When nodes are given back.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleDown {
    /// `--scale-down-enabled`.
    pub enabled: bool,
    /// Which nodes are candidates.
    pub rules: ShrinkRules,
    /// `--scale-down-unneeded-time`.
    pub unneeded_time: Duration,
    /// `--scale-down-unready-time`.
    pub unready_time: Duration,
    /// `--scale-down-delay-after-add`.
    pub delay_after_add: Duration,
    /// `--scale-down-delay-after-delete`.
    pub delay_after_delete: Duration,
    /// `--scale-down-delay-after-failure`.
    pub delay_after_failure: Duration,
    /// `--scale-down-delay-type-local`.
    pub delays_per_group: bool,
    /// `--unremovable-node-recheck-timeout`: how long a node rests after its removal was undone.
    pub recheck_timeout: Duration,
    /// `--max-scale-down-parallelism`.
    pub parallelism: u32,
    /// `--max-drain-parallelism`.
    pub drain_parallelism: u32,
    /// `--max-bulk-soft-taint-count`: soft taints written at a time; zero turns them off.
    pub soft_taint_batch: u32,
}

impl Default for ScaleDown {
    fn default() -> Self {
        Self {
            enabled: true,
            rules: ShrinkRules::default(),
            unneeded_time: minutes(10),
            unready_time: minutes(20),
            delay_after_add: minutes(10),
            delay_after_delete: Duration::ZERO,
            delay_after_failure: minutes(3),
            delays_per_group: false,
            recheck_timeout: minutes(5),
            parallelism: 10,
            drain_parallelism: 1,
            soft_taint_batch: 10,
        }
    }
}

/// How a node is given back.
#[derive(Clone, Debug, PartialEq)]
pub struct RemovalSettings {
    /// `--cordon-node-before-terminating`.
    pub cordon: bool,
    /// `--node-delete-delay-after-taint`.
    pub delay_after_taint: Duration,
    /// `--max-graceful-termination-sec`.
    pub max_grace_seconds: u32,
    /// `--drain-priority-config`: the lowest priority of each step, with its grace cap in seconds.
    pub grace_by_priority: Vec<(i32, u32)>,
    /// `--max-pod-eviction-time`.
    pub eviction_time: Duration,
    /// `--daemonset-eviction-for-empty-nodes`.
    pub evict_daemons_when_empty: bool,
    /// `--daemonset-eviction-for-occupied-nodes`.
    pub evict_daemons_when_occupied: bool,
    /// `--node-deletion-delay-timeout`.
    pub deletion_delay_timeout: Duration,
    /// `--volume-detach-timeout`: a node whose volumes are still attached after this is kept.
    pub detach_timeout: Duration,
}

impl Default for RemovalSettings {
    fn default() -> Self {
        Self {
            cordon: true,
            delay_after_taint: seconds(5),
            max_grace_seconds: 600,
            grace_by_priority: Vec::new(),
            eviction_time: minutes(2),
            evict_daemons_when_empty: false,
            evict_daemons_when_occupied: true,
            deletion_delay_timeout: minutes(2),
            // Kubernetes itself forces a detach from an unhealthy node after six minutes.
            detach_timeout: minutes(7),
        }
    }
}

/// How machines are watched, and what counts as a failure.
#[derive(Clone, Debug, PartialEq)]
pub struct Upkeep {
    /// `--scan-interval`: how often the cloud is polled.
    pub scan_interval: Duration,
    /// `--max-node-provision-time`.
    pub provision_time: Duration,
    /// `--max-node-startup-time`.
    pub startup_time: Duration,
    /// `--initial-node-group-backoff-duration`.
    pub initial_backoff: Duration,
    /// `--max-node-group-backoff-duration`.
    pub max_backoff: Duration,
    /// `--node-group-backoff-reset-timeout`.
    pub backoff_reset: Duration,
    /// `--ok-total-unready-count`.
    pub ok_unready_count: u32,
    /// `--max-total-unready-percentage`.
    pub max_unready_percentage: f64,
    /// `--force-delete-unregistered-nodes`: delete them even below a group's minimum.
    pub force_delete_unregistered: bool,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self {
            scan_interval: seconds(10),
            provision_time: minutes(15),
            startup_time: minutes(15),
            initial_backoff: minutes(5),
            max_backoff: minutes(30),
            backoff_reset: minutes(180),
            ok_unready_count: 3,
            max_unready_percentage: 45.0,
            force_delete_unregistered: false,
        }
    }
}

/// When busy nodes are removed or replaced to save money.
#[derive(Clone, Debug, PartialEq)]
pub struct Consolidation {
    /// `--consolidation-min-saving`: the share of the old nodes' price that must be saved.
    pub min_saving: f64,
    /// `--consolidation-min-node-age`.
    pub min_node_age: Duration,
    /// `--consolidation-budget`: how many nodes may be on their way out at once.
    pub budget: DisruptionBudget,
    /// `--consolidation-window`: if there are any, consolidation starts only inside one.
    pub windows: Vec<Window>,
    /// `--consolidation-evict-last-ready`: allow evicting a workload's only Ready pod.
    pub evict_last_ready: bool,
    /// `--consolidation-wait-for-ready`: start no drain until the last one's pods are Ready again.
    pub wait_for_ready: bool,
}

impl Default for Consolidation {
    fn default() -> Self {
        Self {
            min_saving: 0.1,
            min_node_age: minutes(10),
            budget: DisruptionBudget::Percent(10),
            windows: Vec::new(),
            evict_last_ready: false,
            wait_for_ready: true,
        }
    }
}

/// A number of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DisruptionBudget {
    /// So many.
    Nodes(u32),
    /// This share of the managed nodes, rounded up.
    Percent(u32),
}
