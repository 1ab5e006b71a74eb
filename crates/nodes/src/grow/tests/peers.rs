//! Buying for pods that depend on each other.

use bellows_model::keys::{HOSTNAME, ZONE};

use super::{NOTHING, seat_of, workers};
use crate::fixtures::{Fixture, PodBuilder, cluster, cores, pod};
use crate::{Expander, Seat};

/// Runs a test with the cheapest mix, and again with an expander.
fn either_way(test: impl Fn(Fixture)) {
    for expanders in [Vec::new(), vec![Expander::LeastWaste]] {
        let zonal = cluster().group("a", cores(4).zone("a")).group("b", cores(4).zone("b"));
        test(zonal.with(|it| it.grow.expanders = expanders));
    }
}

fn web() -> PodBuilder {
    pod().app("web").cores(1)
}

/// Fills a node in each zone, so that both are domains.
fn with_full_nodes(cluster: Fixture) -> Fixture {
    let full = |cluster: Fixture, zone| cluster.member(zone, zone).running(zone, pod().cores(4));
    full(full(cluster, "a"), "b")
}

#[test]
fn both_zones_of_a_spread_are_planned_in_one_pass() {
    either_way(|cluster| {
        let cluster = with_full_nodes(cluster).pending_many(20, web().spread("web", ZONE, 1));
        assert_eq!(cluster.orders(), ["a", "a", "a", "b", "b", "b"]);
        assert_eq!(cluster.scale_up().seats.len(), 20);
    });
}

#[test]
fn several_spreads_never_buy_more_machines_than_pods() {
    either_way(|cluster| {
        let web = web().spread("web", ZONE, 1).spread("web", HOSTNAME, 1);
        let plan = with_full_nodes(cluster).pending_many(47, web).scale_up();
        // The full nodes hold the least count at zero, so each pod needs its own machine.
        assert_eq!((plan.machines.len(), plan.seats.len()), (47, 47));
    });
}

#[test]
fn a_spread_stops_where_one_zone_cannot_grow() {
    either_way(|cluster| {
        let cluster = with_full_nodes(cluster).sized("b", 0, 2);
        let cluster = cluster.pending_many(20, web().spread("web", ZONE, 1));
        assert_eq!(cluster.orders(), ["a", "a", "b"]);
        assert_eq!(cluster.scale_up().seats.len(), 9);
    });
}

#[test]
fn apps_that_each_want_their_own_nodes_share_them() {
    let cluster = ["x", "y", "z"].iter().fold(workers(), |cluster, app| {
        cluster.pending_many(5, pod().app(app).cores(1).apart_from(app, HOSTNAME))
    });
    assert_eq!(cluster.orders().len(), 5);
}

#[test]
fn zonal_anti_affinity_buys_one_machine_a_zone() {
    either_way(|cluster| {
        let cluster = cluster.pending_many(3, web().apart_from("web", ZONE));
        assert_eq!(cluster.orders(), ["a", "b"]);
        assert_eq!(cluster.scale_up().refusals[0].pods.len(), 1);
    });
}

#[test]
fn a_machine_is_bought_in_the_zone_of_the_peer() {
    either_way(|cluster| {
        let cluster = with_full_nodes(cluster).running("b", pod().app("db"));
        assert_eq!(cluster.pending(web().near("db", ZONE)).orders(), ["b"]);
    });
}

#[test]
fn no_machine_helps_a_pod_that_must_share_a_full_node() {
    let cluster = workers().member("workers", "n").running("n", pod().app("db").cores(4));
    assert_eq!(cluster.pending(web().near("db", HOSTNAME)).orders(), NOTHING);
}

#[test]
fn a_pod_follows_a_smaller_one_that_it_must_be_near() {
    let pair = |cluster: Fixture| {
        let follower = pod().named("follower").cores(3).near("web", HOSTNAME);
        cluster.pending(follower).pending(web())
    };
    let cluster = pair(workers().member("workers", "n"));
    assert_eq!(seat_of(&cluster, "follower"), Some(Seat::Node(cluster.node_id("n"))));
    assert_eq!(seat_of(&pair(workers()), "follower"), Some(Seat::New(0)));
}

#[test]
fn pods_that_must_share_a_node_get_one_that_holds_them_all() {
    let cluster = workers().group("large", cores(8)).priced("large", 9.0);
    assert_eq!(cluster.pending_many(6, web().near("web", HOSTNAME)).orders(), ["large"]);
}
