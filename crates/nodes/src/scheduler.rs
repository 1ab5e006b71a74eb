//! Where the default scheduler would put waiting pods. It spreads them, where plans pack them.
//!
//! The filters are those of every plan. The scores are the default profile's, with its weights,
//! apart from preferred affinities and image locality. No pod is preempted.

use std::cmp::Reverse;

use bellows_model::{Cluster, Node, NodeId, Pod, PodId, Resources, TaintEffect, keys};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sim::{Guest, HostId, Sim};

const TAINT_WEIGHT: f64 = 3.0;
const SPREAD_WEIGHT: f64 = 2.0;
/// The skews that the scheduler's default spread tolerates, over hosts and over zones.
const HOST_SKEW: f64 = 3.0;
const ZONE_SKEW: f64 = 5.0;

/// A node for each of these pods, or none, in the order in which they were tried.
pub fn schedule(cluster: &Cluster, pods: &[PodId]) -> Vec<(PodId, Option<NodeId>)> {
    let mut sim = Sim::as_it_is(cluster);
    let mut free: Vec<Resources> = cluster.nodes().map(|(id, _)| cluster.free_on(id)).collect();
    let mut guests: Vec<Guest> = pods.iter().filter_map(|pod| sim.guest(*pod)).collect();
    // A nominated pod holds its room against the others, and is tried there first.
    guests.sort_by_key(|Guest { pod, .. }| {
        (Reverse(pod.shape.priority), pod.nominated_node.is_none(), pod.created, &pod.name)
    });
    let mut siblings = Siblings::default();
    let mut placements = Vec::new();
    // Room only shrinks here, so a crowd of like pods that fit nowhere is tried once.
    let mut hopeless = FxHashSet::default();
    for guest in guests {
        if hopeless.contains(&guest.class) {
            placements.push((guest.id, None));
            continue;
        }
        let nominated = guest.pod.nominated_node.as_ref().and_then(|it| cluster.node_named(it));
        let nominated = nominated.and_then(|(id, _)| sim.host_of(id));
        let host = nominated.filter(|host| sim.fits(guest.class, *host)).or_else(|| {
            let fitting: Vec<_> =
                (0..sim.host_count()).filter(|it| sim.fits(guest.class, *it)).collect();
            best(&sim, guest.pod, &fitting, &free, siblings.of(cluster, &sim, guest.pod))
        });
        if let Some(host) = host {
            *siblings.of(cluster, &sim, guest.pod).entry(host).or_default() += 1;
            free[host] -= &guest.pod.shape.requests;
            sim.place(guest, host);
        } else if guest.pod.shape.affinity.is_empty() && guest.pod.shape.spread.is_empty() {
            hopeless.insert(guest.class);
        }
        placements.push((guest.id, host.and_then(|host| sim.host(host).node_id)));
    }
    placements
}

/// How many pods of each owner every host has.
#[derive(Default)]
struct Siblings<'a> {
    by_owner: FxHashMap<&'a str, FxHashMap<HostId, u32>>,
    of_nobody: FxHashMap<HostId, u32>,
}

impl<'a> Siblings<'a> {
    fn of(&mut self, cluster: &Cluster, sim: &Sim, pod: &'a Pod) -> &mut FxHashMap<HostId, u32> {
        // The default spread is only for pods with a replicating controller and no spread of their own.
        let is_spread =
            |kind: &str| ["ReplicaSet", "ReplicationController", "StatefulSet"].contains(&kind);
        let Some(owner) =
            pod.owner.as_ref().filter(|it| is_spread(&it.kind) && pod.shape.spread.is_empty())
        else {
            self.of_nobody.clear();
            return &mut self.of_nobody;
        };
        self.by_owner.entry(&owner.uid).or_insert_with(|| {
            let mut counts = FxHashMap::default();
            for (id, _) in cluster.pods_owned_by(&owner.uid).filter(|(_, it)| it.deleted.is_none())
            {
                let host = cluster.node_of_pod(id).and_then(|node| sim.host_of(node));
                host.into_iter().for_each(|host| *counts.entry(host).or_default() += 1);
            }
            counts
        })
    }
}

fn best(
    sim: &Sim,
    pod: &Pod,
    fitting: &[HostId],
    free: &[Resources],
    siblings: &FxHashMap<HostId, u32>,
) -> Option<HostId> {
    let zone = |host: HostId| sim.host(host).node.labels.get(keys::ZONE);
    let mut in_zone: FxHashMap<_, u32> = fitting.iter().map(|host| (zone(*host), 0)).collect();
    for (host, count) in siblings {
        in_zone.entry(zone(*host)).and_modify(|total| *total += count);
    }
    let weight = |domains: usize| (domains as f64 + 2.0).ln();
    let crowding = |host: HostId| {
        let on_host = f64::from(siblings.get(&host).copied().unwrap_or(0));
        let zonal = zone(host)
            .map(|_| f64::from(in_zone[&zone(host)]) * weight(in_zone.len()) + ZONE_SKEW - 1.0);
        on_host * weight(fitting.len()) + HOST_SKEW - 1.0 + zonal.unwrap_or(0.0)
    };
    let most = fitting.iter().map(|host| crowding(*host)).fold(0.0, f64::max);
    let score = |host: HostId| {
        let node = &sim.host(host).node;
        let dislikes =
            node.taints.iter().any(|taint| taint.effect == TaintEffect::PreferNoSchedule);
        room_score(node, &free[host], &pod.shape.requests)
            - SPREAD_WEIGHT * crowding(host) / most
            - if dislikes { TAINT_WEIGHT } else { 0.0 }
    };
    fitting
        .iter()
        .copied()
        .map(|host| (score(host), host))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|it| it.1)
}

/// Least allocated, and balanced allocation, each from 0 to 1.
fn room_score(node: &Node, free: &Resources, requests: &Resources) -> f64 {
    let left = |amount: fn(&Resources) -> i64| {
        (amount(free) - amount(requests)) as f64 / amount(&node.allocatable).max(1) as f64
    };
    let (cpu, memory) = (left(|it| it.cpu), left(|it| it.memory));
    (cpu + memory) / 2.0 + 1.0 - (cpu - memory).abs() / 2.0
}

#[cfg(test)]
mod tests {
    use bellows_model::Taint;

    use super::*;
    use crate::fixtures::{Fixture, cluster, node, pod};

    /// The node of each waiting pod, or "", in the order in which the pods were added.
    fn nodes_of(fixture: &Fixture) -> Vec<&str> {
        let pods: Vec<PodId> = fixture.wants.iter().map(|want| want.pod).collect();
        let placed: FxHashMap<_, _> = schedule(&fixture.cluster, &pods).into_iter().collect();
        pods.iter().map(|pod| placed[pod].map_or("", |node| &**fixture.node_name(node))).collect()
    }

    fn two_nodes() -> Fixture {
        cluster().node(node("a")).node(node("b"))
    }

    #[test]
    fn a_pod_goes_to_the_emptiest_node() {
        for (busy, empty) in [("a", "b"), ("b", "a")] {
            let fixture = two_nodes().running(busy, pod().unowned().cores(1));
            assert_eq!(nodes_of(&fixture.pending(pod().cores(1))), [empty]);
        }
    }

    #[test]
    fn a_replica_avoids_its_siblings_even_on_the_emptier_node() {
        let fixture = two_nodes().running("a", pod().unowned().millicores(400));
        assert_eq!(nodes_of(&fixture.pending_many(2, pod().millicores(10))), ["b", "a"]);
    }

    #[test]
    fn replicas_spread_over_zones_before_nodes() {
        let fixture = cluster().node(node("a").zone("west")).node(node("b").zone("east"));
        let fixture = fixture.node(node("c").zone("east")).running("b", pod());
        assert_eq!(nodes_of(&fixture.pending(pod())), ["a"]);
    }

    #[test]
    fn a_softly_tainted_node_is_the_last_resort() {
        let taint = Taint { effect: TaintEffect::PreferNoSchedule, ..Taint::no_schedule("soft") };
        let fixture = cluster().node(node("a")).node(node("b").with(|it| it.taints.push(taint)));
        assert_eq!(nodes_of(&fixture.pending_many(5, pod().cores(2))), ["a", "a", "b", "b", ""]);
    }

    #[test]
    fn a_nominated_pod_has_its_node_before_older_pods() {
        let nominated = pod().cores(3).with(|it| it.nominated_node = Some("a".into()));
        let fixture = two_nodes().running("a", pod().cores(1)).pending_many(2, pod().cores(3));
        assert_eq!(nodes_of(&fixture.pending(nominated)), ["b", "", "a"]);
    }

    #[test]
    fn the_higher_priority_gets_the_last_room() {
        let fixture = cluster().node(node("a")).pending(pod().cores(3));
        assert_eq!(nodes_of(&fixture.pending(pod().cores(3).priority(1))), ["", "a"]);
    }

    #[test]
    fn a_pod_that_fits_nowhere_holds_up_no_smaller_one() {
        let fixture = cluster().node(node("a")).pending_many(2, pod().cores(5));
        assert_eq!(nodes_of(&fixture.pending(pod().cores(1))), ["", "", "a"]);
    }
}
