//! Limits, holds, minimum sizes and the reasons given for them.

use std::time::Duration;

use bellows_model::GIB;

use super::{NOTHING, obstacle, seat_of, workers};
use crate::fixtures::{Fixture, cluster, cores, node, pod};
use crate::{Bounds, Hold, Limit, Limits, NodeState, Obstacle, Seat, top_up};

/// One full member, one unmanaged node and one machine on order, and pods for ten more.
fn crowded(change: impl FnOnce(&mut Limits)) -> Fixture {
    let cluster = workers().priced("workers", 0.1).member("workers", "n").node(node("other"));
    let cluster = cluster.booting("workers", 1).pending_many(13, pod().cores(4));
    cluster.with(|it| change(&mut it.limits))
}

fn assert_stops_at(cluster: &Fixture, machines: usize, limit: Limit) {
    assert_eq!(cluster.orders().len(), machines);
    assert_eq!(obstacle(cluster), Obstacle::Limit(limit));
}

#[test]
fn without_limits_every_pod_is_served() {
    assert_eq!(crowded(|_| ()).orders().len(), 10);
}

#[test]
fn a_group_stops_at_its_maximum() {
    let limit = Limit::GroupMax { group: "workers".into(), min: 1, max: 5 };
    assert_stops_at(&crowded(|_| ()).sized("workers", 1, 5), 3, limit);
}

#[test]
fn the_node_total_counts_unmanaged_and_upcoming_nodes() {
    assert_stops_at(&crowded(|limits| limits.nodes = Some(5)), 2, Limit::Nodes(5));
}

#[test]
fn one_scale_up_buys_only_so_many() {
    assert_stops_at(&crowded(|limits| limits.nodes_per_scale_up = 4), 4, Limit::NodesAtOnce(4));
}

#[test]
fn cores_and_memory_may_reach_their_totals_and_not_pass_them() {
    assert_stops_at(&crowded(|limits| limits.cores.max = 20), 2, Limit::Cores(20));
    assert_stops_at(&crowded(|limits| limits.memory.max = 79 * GIB), 1, Limit::Memory(79 * GIB));
}

#[test]
fn the_hourly_cost_counts_managed_machines_and_forgives_rounding() {
    assert_stops_at(&crowded(|limits| limits.hourly_cost = Some(0.3)), 1, Limit::HourlyCost(0.3));
}

#[test]
fn a_gpu_total_binds_its_own_type_and_counts_nodes_that_show_none_yet() {
    let mut cluster = cluster()
        .group("a10", cores(4).gpus(2).label("model", "a10"))
        .joined("a10", node("new"))
        .state("new", NodeState::Starting)
        .pending_many(4, pod().gpus(2));
    cluster.rules.gpu_label = Some("model".into());
    cluster.limits.gpus = vec![("a10".into(), Bounds { min: 0, max: 5 })];
    assert_stops_at(&cluster, 1, Limit::Gpus("a10".into(), 5));
    let cluster = cluster.group("v100", cores(4).gpus(2).label("model", "v100"));
    assert_eq!(cluster.priced("v100", 9.0).orders(), ["a10", "v100", "v100"]);
}

#[test]
fn under_a_limit_the_higher_priority_is_served() {
    let cluster = workers().sized("workers", 0, 1).pending_many(2, pod().cores(2));
    let cluster = cluster.pending(pod().named("urgent").cores(3).priority(1));
    assert_eq!(seat_of(&cluster, "urgent"), Some(Seat::New(0)));
}

#[test]
fn a_refusal_names_what_stands_in_each_groups_way() {
    let backoff = Hold::Backoff { cause: "sold out".into(), left: Duration::from_secs(220) };
    let cluster = cluster()
        .group("cpu", cores(8))
        .group("v100", cores(8).gpus(4))
        .sized("v100", 0, 0)
        .group("a10", cores(8).gpus(4))
        .tune("a10", |group| group.hold = Some(backoff))
        .pending(pod().gpus(4));
    assert_eq!(
        cluster.scale_up().refusals[0].why.to_string(),
        "no group can take it: v100 is at its maximum of 0 nodes; raise --nodes=0:0:v100. \
         a10 failed to deliver (sold out); next try in 3m 40s. \
         cpu has no nvidia.com/gpu (needs 4)"
    );
}

#[test]
fn a_refusal_stays_short_however_many_groups_there_are() {
    let cluster = (0..30).fold(cluster(), |it, number| it.group(&format!("g{number}"), cores(1)));
    let text = cluster.pending(pod().cores(2)).scale_up().refusals[0].why.to_string();
    assert!(text.ends_with("g7 has only 1 cpu free (needs 2). Nor can 22 more"), "{text}");
}

#[test]
fn a_group_without_a_template_is_never_bought_from() {
    let cluster = workers().tune("workers", |group| group.template = None).pending(pod());
    assert_eq!(cluster.orders(), NOTHING);
    assert_eq!(obstacle(&cluster), Obstacle::Hold(Hold::Unknown));
}

#[test]
fn a_top_up_fills_groups_to_their_minimum() {
    let cluster = workers().sized("workers", 4, 9).member("workers", "n").booting("workers", 1);
    assert_eq!(top_up(&cluster.group("other", cores(4)).scene()), [0, 0]);
}

#[test]
fn a_top_up_heeds_holds_and_limits() {
    let short = || workers().sized("workers", 4, 9);
    let paused = short().tune("workers", |group| group.hold = Some(Hold::Paused));
    assert_eq!(top_up(&paused.scene()), []);
    assert_eq!(top_up(&short().with(|it| it.limits.cores.max = 9).scene()), [0, 0]);
    let unknown = short().tune("workers", |group| group.template = None);
    assert_eq!(top_up(&unknown.with(|it| it.limits.nodes_per_scale_up = 1).scene()), [0]);
}
