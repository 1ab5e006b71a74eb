//! What holds for every sandbox.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::own("sandbox-network-policy", "true", |draft, text| {
        read::switch(text).map(|value| draft.shields_sandboxes = value)
    })
    .help("Give each namespace with sandboxes a NetworkPolicy that isolates them."),
    Flag::own("sandbox-blocked-cidr", "", |draft, text| {
        compound::range(text).map(|value| draft.sandbox_network.blocked.push(value))
    })
    .help("Addresses that sandboxes may not call, besides private, link-local and node addresses.")
    .repeatable(),
    Flag::own("sandbox-caller-cidr", "", |draft, text| {
        compound::range(text).map(|value| draft.sandbox_network.callers.push(value))
    })
    .help("Addresses that may call sandboxes, such as that of a Bellows outside the cluster.")
    .repeatable(),
];
