//! New pods that name their node, and so pass no scheduler.

use std::collections::BTreeSet;

use bellows_model::{Cluster, some_of};

use super::workloads::is_planned;

/// Names those that cannot run where they ask to.
pub fn notes(cluster: &Cluster) -> Vec<String> {
    let (mut homeless, mut crowded) = (BTreeSet::new(), BTreeSet::new());
    for (_, pod) in cluster.pods().filter(|(_, pod)| is_planned(pod)) {
        let Some(name) = &pod.node else { continue };
        let title = || format!("{} on {name}", pod.key());
        let Some((node, _)) = cluster.node_named(name) else {
            homeless.insert(title());
            continue;
        };
        let mut room = cluster.free_on(node);
        room += &pod.shape.requests;
        if pod.shape.requests.short_in(&room).is_some() {
            crowded.insert(title());
        }
    }
    [(homeless, "is not there"), (crowded, "lacks room for them all")]
        .into_iter()
        .filter(|(pods, _)| !pods.is_empty())
        .map(|(pods, fault)| {
            format!(
                "These name a node that {fault}: {}. No machine is added for a pod with a \
                 nodeName; use a nodeSelector instead.",
                some_of(pods)
            )
        })
        .collect()
}
