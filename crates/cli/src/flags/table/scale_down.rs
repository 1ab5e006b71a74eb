//! When and how nodes are given back.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::works("scale-down-enabled", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_down.enabled = value)
    })
    .help("Remove nodes that are not needed."),
    Flag::works("scale-down-unready-enabled", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_down.rules.remove_unready = value)
    })
    .help("Remove unready ones too."),
    Flag::works("scale-down-utilization-threshold", "0.5", |draft, text| {
        read::share(text).map(|value| draft.settings().scale_down.rules.utilization = value)
    })
    .help("A node may go when less of it is requested, from 0 to 1."),
    Flag::works("scale-down-gpu-utilization-threshold", "0.5", |draft, text| {
        read::share(text).map(|value| draft.settings().scale_down.rules.gpu_utilization = value)
    })
    .help("The same for a GPU node's GPUs."),
    Flag::works("ignore-daemonsets-utilization", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_down.rules.ignore_daemons = value)
    })
    .help("Leave DaemonSet pods out of that share."),
    Flag::works("ignore-mirror-pods-utilization", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_down.rules.ignore_mirrors = value)
    })
    .help("Leave mirror pods out of that share."),
    Flag::works("scale-down-unneeded-time", "10m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.unneeded_time = value)
    })
    .help("How long a ready node must be unneeded."),
    Flag::works("scale-down-unready-time", "20m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.unready_time = value)
    })
    .help("How long an unready node must be unneeded."),
    Flag::works("scale-down-delay-after-add", "10m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.delay_after_add = value)
    })
    .help("No removal for this long after a scale-up.")
    .also("scale-down-delay"),
    Flag::works("scale-down-delay-after-delete", "0s", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.delay_after_delete = value)
    })
    .help("No removal for this long after a removal."),
    Flag::works("scale-down-delay-after-failure", "3m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.delay_after_failure = value)
    })
    .help("No removal for this long after a failed one.")
    .also("scale-down-trial-interval"),
    Flag::works("scale-down-delay-type-local", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_down.delays_per_group = value)
    })
    .help("Count those three delays for each group."),
    Flag::works("unremovable-node-recheck-timeout", "5m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_down.recheck_timeout = value)
    })
    .help("How long a node rests after its removal was undone."),
    Flag::works("skip-nodes-with-system-pods", "true", |draft, text| {
        read::switch(text)
            .map(|value| draft.settings().scale_down.rules.drain.keep_system_pods = value)
    })
    .help("A kube-system pod without a PodDisruptionBudget keeps its node."),
    Flag::works("blocking-system-pod-distruption-timeout", "", |draft, text| {
        read::duration(text)
            .map(|value| draft.settings().scale_down.rules.drain.system_pod_timeout = Some(value))
    })
    .help("Such a pod stops keeping its node after this long; never, unless given."),
    Flag::works("skip-nodes-with-local-storage", "true", |draft, text| {
        read::switch(text)
            .map(|value| draft.settings().scale_down.rules.drain.keep_local_storage = value)
    })
    .help("A pod with local storage keeps its node."),
    Flag::works("skip-nodes-with-custom-controller-pods", "true", |draft, text| {
        read::switch(text)
            .map(|value| draft.settings().scale_down.rules.drain.keep_custom_controllers = value)
    })
    .help("A pod of a custom controller keeps its node."),
    Flag::works("min-replica-count", "0", |draft, text| {
        read::count(text).map(|value| draft.settings().scale_down.rules.drain.min_replicas = value)
    })
    .help("A pod whose controller has fewer replicas keeps its node."),
    Flag::works("max-empty-bulk-delete", "", |draft, text| {
        read::positive_count(text).map(|value| draft.settings().scale_down.parallelism = value)
    })
    .help("The old name of `--max-scale-down-parallelism`, which wins if both are given."),
    Flag::works("max-scale-down-parallelism", "10", |draft, text| {
        read::positive_count(text).map(|value| draft.settings().scale_down.parallelism = value)
    })
    .help("The most nodes being removed at once."),
    Flag::works("max-drain-parallelism", "1", |draft, text| {
        read::positive_count(text)
            .map(|value| draft.settings().scale_down.drain_parallelism = value)
    })
    .help("The most of those that need a drain."),
    Flag::works("max-bulk-soft-taint-count", "10", |draft, text| {
        read::count(text).map(|value| draft.settings().scale_down.soft_taint_batch = value)
    })
    .help("Soft taints written at a time; 0 turns them off."),
    Flag::works("cordon-node-before-terminating", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().removal.cordon = value)
    })
    .help("Cordon a node as well as tainting it."),
    Flag::works("node-delete-delay-after-taint", "5s", |draft, text| {
        read::duration(text).map(|value| draft.settings().removal.delay_after_taint = value)
    })
    .help("The wait between the taint and the drain."),
    Flag::works("max-graceful-termination-sec", "600", |draft, text| {
        read::count(text).map(|value| draft.settings().removal.max_grace_seconds = value)
    })
    .help("The longest grace period of an evicted pod, in seconds."),
    Flag::works("drain-priority-config", "", |draft, text| {
        compound::drain_steps(text).map(|value| draft.settings().removal.grace_by_priority = value)
    })
    .help(
        "In place of that, steps of `PRIORITY:SECONDS`, comma-separated. The lowest is \
         drained first.",
    ),
    Flag::works("max-pod-eviction-time", "2m", |draft, text| {
        read::duration(text).map(|value| draft.settings().removal.eviction_time = value)
    })
    .help("How long a refused eviction is tried again."),
    Flag::works("daemonset-eviction-for-empty-nodes", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().removal.evict_daemons_when_empty = value)
    })
    .help("Evict DaemonSet pods from empty nodes."),
    Flag::works("daemonset-eviction-for-occupied-nodes", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().removal.evict_daemons_when_occupied = value)
    })
    .help("Evict DaemonSet pods from other nodes."),
    Flag::works("node-deletion-delay-timeout", "2m", |draft, text| {
        read::duration(text).map(|value| draft.settings().removal.deletion_delay_timeout = value)
    })
    .help("How long a delay-deletion annotation holds a node."),
    Flag::own("volume-detach-timeout", "7m", |draft, text| {
        read::duration(text).map(|value| draft.settings().removal.detach_timeout = value)
    })
    .help("A drained node whose volumes are still attached after this is kept."),
];
