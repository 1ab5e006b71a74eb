//! What holds for every Autoscaler. The names are kube-controller-manager's, where it has the flag.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::own("horizontal-pod-autoscaler-sync-period", "15s", |draft, text| {
        read::positive_duration(text).map(|value| draft.options.autoscalers.sync_period = value)
    })
    .help("The time between two passes, unless `spec.syncPeriodSeconds` is set."),
    Flag::own("horizontal-pod-autoscaler-tolerance", "0.1", |draft, text| {
        read::amount(text).map(|value| draft.options.autoscalers.tolerance = value)
    })
    .help("How far a metric may be from its target and change nothing."),
    Flag::own("horizontal-pod-autoscaler-downscale-stabilization", "5m", |draft, text| {
        read::duration(text).map(|value| draft.options.autoscalers.down_window = value)
    })
    .help("The scale-down window, unless `behavior` sets one."),
    Flag::own("horizontal-pod-autoscaler-cpu-initialization-period", "5m", |draft, text| {
        read::duration(text).map(|value| draft.options.autoscalers.cpu_initialization = value)
    })
    .help(
        "How long after its start a pod's CPU counts only if it was ready throughout the sample.",
    ),
    Flag::own("horizontal-pod-autoscaler-initial-readiness-delay", "30s", |draft, text| {
        read::duration(text).map(|value| draft.options.autoscalers.readiness_delay = value)
    })
    .help("A pod that has been unready since this soon after its start has never been ready."),
    Flag::own("prometheus-address", "", |draft, text| {
        compound::base_url(text).map(|value| draft.options.prometheus_addresses.push(value))
    })
    .help("A Prometheus that Autoscalers may query, as a URL. The first is the default.")
    .repeatable(),
];
