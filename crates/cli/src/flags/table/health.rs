//! How nodes are read, and what counts as a failure.

use super::Flag;
use crate::flags::read;

pub const FLAGS: &[Flag] = &[
    Flag::works("startup-taint", "", |draft, text| {
        read::name(text).map(|value| draft.settings().nodes.startup_taints.push(value))
    })
    .help("The key of a taint that a node has only while it starts.")
    .repeatable()
    .also("ignore-taint"),
    Flag::works("startup-taint-prefix", "", |draft, text| {
        read::name(text).map(|value| draft.settings().nodes.startup_taint_prefixes.push(value))
    })
    .help("A prefix of such keys.")
    .repeatable(),
    Flag::works("status-taint", "", |draft, text| {
        read::name(text).map(|value| draft.settings().nodes.status_taints.push(value))
    })
    .help("The key of a taint that new nodes will not have.")
    .repeatable(),
    Flag::own("interruption-taint", "", |draft, text| {
        read::taint_key(text).map(|value| draft.settings().nodes.interruption_taints.push(value))
    })
    .help("The key of a taint that announces a machine's end; its pods get new room at once.")
    .repeatable(),
    Flag::works("max-node-provision-time", "15m", |draft, text| {
        read::positive_duration(text).map(|value| draft.settings().upkeep.provision_time = value)
    })
    .help("How long a machine may take to register."),
    Flag::works("max-node-startup-time", "15m", |draft, text| {
        read::duration(text).map(|value| draft.settings().upkeep.startup_time = value)
    })
    .help("How long a node may then take to turn ready."),
    Flag::works("initial-node-group-backoff-duration", "5m", |draft, text| {
        read::duration(text).map(|value| draft.settings().upkeep.initial_backoff = value)
    })
    .help("How long a group rests after its first failure."),
    Flag::works("max-node-group-backoff-duration", "30m", |draft, text| {
        read::duration(text).map(|value| draft.settings().upkeep.max_backoff = value)
    })
    .help("The longest rest after repeated failures."),
    Flag::works("node-group-backoff-reset-timeout", "3h", |draft, text| {
        read::duration(text).map(|value| draft.settings().upkeep.backoff_reset = value)
    })
    .help("Failures are forgotten after this long."),
    Flag::works("ok-total-unready-count", "3", |draft, text| {
        read::count(text).map(|value| draft.settings().upkeep.ok_unready_count = value)
    })
    .help("So many unready nodes never stop scaling."),
    Flag::works("max-total-unready-percentage", "45", |draft, text| {
        read::percentage(text).map(|value| draft.settings().upkeep.max_unready_percentage = value)
    })
    .help("Scaling stops when more of the nodes are unready."),
    Flag::works("force-delete-unregistered-nodes", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().upkeep.force_delete_unregistered = value)
    })
    .help("Delete machines that never registered even below a group's minimum."),
];
