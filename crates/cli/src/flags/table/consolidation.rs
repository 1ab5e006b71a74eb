//! When busy nodes are removed or replaced to save money.

use super::Flag;
use crate::flags::read;

pub const FLAGS: &[Flag] = &[
    Flag::own("consolidate", "false", |draft, text| {
        read::switch(text).map(|value| draft.consolidate = value)
    })
    .help("Remove busy nodes, or replace them with cheaper ones, when that saves money."),
    Flag::own("consolidation-min-saving", "10%", |draft, text| {
        read::saving(text).map(|value| draft.consolidation.min_saving = value)
    })
    .help("The share of the old nodes' price that must be saved, as `10%` or `0.1`."),
    Flag::own("consolidation-min-node-age", "10m", |draft, text| {
        read::duration(text).map(|value| draft.consolidation.min_node_age = value)
    })
    .help("Younger nodes are left alone."),
    Flag::own("consolidation-budget", "10%", |draft, text| {
        read::budget(text).map(|value| draft.consolidation.budget = value)
    })
    .help("The most nodes on their way out at once, as `3` or `10%`."),
    Flag::own("consolidation-window", "", |draft, text| {
        read::window(text).map(|value| draft.consolidation.windows.push(value))
    })
    .help("Start only in these hours (UTC), such as `Mon-Fri 22:00-06:00` or `Sat,Sun`.")
    .repeatable(),
    Flag::own("consolidation-evict-last-ready", "false", |draft, text| {
        read::switch(text).map(|value| draft.consolidation.evict_last_ready = value)
    })
    .help("Allow evicting a workload's only Ready pod."),
    Flag::own("consolidation-wait-for-ready", "true", |draft, text| {
        read::switch(text).map(|value| draft.consolidation.wait_for_ready = value)
    })
    .help("Start no drain until the last one's pods are Ready again."),
];
