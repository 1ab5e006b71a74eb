//! When and how machines are bought.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::works("expander", "", |draft, text| {
        compound::expanders(text).map(|value| draft.settings().scale_up.rules.expanders = value)
    })
    .help(
        "A comma-separated chain of `least-waste`, `least-nodes`, `most-pods`, `price`, \
         `priority` and `random`. With none, the cheapest mix of all groups is bought.",
    ),
    Flag::own("prices", "", |draft, text| read::optional(text).map(|value| draft.prices = value))
        .help("A YAML or JSON file that maps group ids to hourly prices."),
    Flag::own("max-hourly-cost", "", |draft, text| {
        read::amount(text).map(|value| draft.settings().limits.hourly_cost = Some(value))
    })
    .help("Buy nothing that takes the groups' hourly price above this."),
    Flag::own("steer-pods", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_up.steer = value)
    })
    .help("Nominate each waiting pod's planned node to the scheduler."),
    Flag::works("balance-similar-node-groups", "false", |draft, text| {
        read::switch(text).map(|value| draft.balance = value)
    })
    .help("Spread a scale-up over similar groups."),
    Flag::works("balancing-label", "", |draft, text| {
        read::name(text).map(|value| draft.balancing.labels.push(value))
    })
    .help("Groups are similar when just these labels agree.")
    .repeatable(),
    Flag::works("balancing-ignore-label", "", |draft, text| {
        read::name(text).map(|value| draft.balancing.ignored_labels.push(value))
    })
    .help("A label in which similar groups may differ.")
    .repeatable(),
    Flag::works("memory-difference-ratio", "0.015", |draft, text| {
        read::amount(text).map(|value| draft.balancing.memory_ratio = value)
    })
    .help("How far similar groups may differ in memory."),
    Flag::works("max-allocatable-difference-ratio", "0.05", |draft, text| {
        read::amount(text).map(|value| draft.balancing.allocatable_ratio = value)
    })
    .help("How far they may differ in allocatable resources."),
    Flag::works("max-free-difference-ratio", "0.05", |draft, text| {
        read::amount(text).map(|value| draft.balancing.free_ratio = value)
    })
    .help("How far they may differ in free resources."),
    Flag::works("new-pod-scale-up-delay", "0s", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_up.new_pod_delay = value)
    })
    .help("Buy nothing for pods younger than this."),
    Flag::works("expendable-pods-priority-cutoff", "-10", |draft, text| {
        read::priority(text).map(|value| draft.settings().nodes.expendable_below = value)
    })
    .help("Pods of lower priority get no node, and take no room in plans."),
    Flag::works("enforce-node-group-min-size", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_up.enforce_min_size = value)
    })
    .help("Grow a group that is below its minimum."),
    Flag::works("scale-up-from-zero", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_up.from_zero = value)
    })
    .help("Scale up when no node is ready."),
    Flag::works("bypassed-scheduler-names", "", |draft, text| {
        read::names(text).map(|value| draft.settings().scale_up.bypassed_schedulers.extend(value))
    })
    .help("Schedulers whose verdict is not waited for, comma-separated.")
    .repeatable(),
    Flag::works("allowed-scheduler-names", "", |draft, text| {
        read::names(text).map(|value| draft.settings().scale_up.allowed_schedulers.extend(value))
    })
    .help("Buy only for pods of these schedulers, comma-separated.")
    .repeatable(),
    Flag::works("enable-proactive-scaleup", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_up.proactive = value)
    })
    .help("Buy for pods that a workload asks for before they exist."),
    Flag::own("look-ahead", "true", |draft, text| {
        read::switch(text).map(|value| draft.settings().scale_up.look_ahead = value)
    })
    .help("Buy for the pods that an Autoscaler or HPA will ask for within one boot time."),
    Flag::own("boot-time", "2m", |draft, text| {
        read::duration(text).map(|value| draft.settings().scale_up.boot_time = value)
    })
    .help("The time from an order to a usable node, until one has been measured."),
    Flag::works("pod-injection-limit", "5000", |draft, text| {
        read::count(text).map(|value| draft.settings().scale_up.injection_limit = value)
    })
    .help("The most pods that may be expected or spare at once."),
    Flag::works("capacity-buffer-controller-enabled", "true", |draft, text| {
        read::switch(text).map(|value| draft.buffer_controller = value)
    })
    .help("`false` turns CapacityBuffers off."),
    Flag::works("capacity-buffer-pod-injection-enabled", "true", |draft, text| {
        read::switch(text).map(|value| draft.buffer_injection = value)
    })
    .help("`false` turns CapacityBuffers off."),
    Flag::works("max-nodes-total", "0", |draft, text| {
        read::limit(text).map(|value| draft.settings().limits.nodes = value)
    })
    .help("The most nodes in the cluster; 0 for no limit."),
    Flag::works("max-nodes-per-scaleup", "1000", |draft, text| {
        read::limit_or_most(text).map(|value| draft.settings().limits.nodes_per_scale_up = value)
    })
    .help("The most nodes bought at once; 0 for no limit."),
    Flag::works("cores-total", "0:320000", |draft, text| {
        compound::bounds(text).map(|value| draft.settings().limits.cores = value)
    })
    .help("The cluster's cores, as `MIN:MAX`."),
    Flag::works("memory-total", "0:6400000", |draft, text| {
        compound::memory_bounds(text).map(|value| draft.settings().limits.memory = value)
    })
    .help("The cluster's memory in GiB, as `MIN:MAX`."),
    Flag::works("gpu-total", "", |draft, text| {
        compound::gpu_bounds(text).map(|value| draft.settings().limits.gpus.push(value))
    })
    .help("The cluster's GPUs of one type, as `TYPE:MIN:MAX`.")
    .repeatable(),
    Flag::works("force-ds", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().nodes.force_daemons = value)
    })
    .help("Keep room on new nodes for every DaemonSet that matches."),
];
