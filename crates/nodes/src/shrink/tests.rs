mod drain_rules;
mod savings;
mod survey;

use crate::Keep;
use crate::fixtures::{Fixture, cluster, cores, node};

const NOTHING: [&str; 0] = [];

/// A member `n`, and an unmanaged node that has room for its pods.
fn roomy() -> Fixture {
    cluster().group("workers", cores(4)).member("workers", "n").node(node("other").cores(64))
}

/// Why a node stays, if it does.
fn keep(cluster: &Fixture, node: &str) -> Option<Keep> {
    let id = cluster.node_id(node);
    cluster.scale_down().kept.into_iter().find(|(node, _)| *node == id).map(|(_, keep)| keep)
}
