mod choice;
mod limits;
mod peers;
mod room;

use crate::fixtures::{Fixture, cluster, cores};
use crate::{Obstacle, Seat, Unplaced};

const NOTHING: [&str; 0] = [];

fn workers() -> Fixture {
    cluster().group("workers", cores(4))
}

fn seat_of(cluster: &Fixture, pod: &str) -> Option<Seat> {
    let (id, _) = cluster.pod_named(pod);
    cluster.scale_up().seats.into_iter().find(|(pod, _)| *pod == id).map(|(_, seat)| seat)
}

/// What keeps the first group from growing for the first pods that are refused.
fn obstacle(cluster: &Fixture) -> Obstacle {
    match cluster.scale_up().refusals.swap_remove(0).why {
        Unplaced::NoGroup(mut groups) => groups.swap_remove(0).1,
        other => panic!("not about a group: {other}"),
    }
}
