mod nodes;
mod peers;
mod undo;
mod volumes;

use crate::fixtures::{Fixture, PodBuilder};
use crate::{Misfit, verdicts};

/// The nodes that would take a pod, in the order they were added.
fn takers(cluster: &mut Fixture, pod: PodBuilder) -> Vec<String> {
    let id = cluster.add_pod(pod);
    let fitting = verdicts(&cluster.cluster, id).into_iter().filter(|(_, misfit)| misfit.is_none());
    fitting.map(|(node, _)| node.to_string()).collect()
}

/// What the first node has against a pod.
fn misfit(cluster: &mut Fixture, pod: PodBuilder) -> Option<Misfit> {
    let id = cluster.add_pod(pod);
    verdicts(&cluster.cluster, id).swap_remove(0).1
}
