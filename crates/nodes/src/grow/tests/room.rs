//! What counts as room, and who gets it.

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_model::{Role, Unmodelled};

use super::{NOTHING, obstacle, seat_of, workers};
use crate::fixtures::{Fixture, cluster, cores, node, pod};
use crate::{Daemon, Entitlement, NodeState, Obstacle, Seat, Template, Unplaced, Want};

/// Changes the want that was added last.
fn wanting(mut cluster: Fixture, claim: Entitlement, booking: Option<Seat>) -> Fixture {
    let want = cluster.wants.last_mut().unwrap();
    *want = Want { claim, booking, ..*want };
    cluster
}

fn booked_on(cluster: Fixture, node: &str) -> Fixture {
    let seat = Seat::Node(cluster.node_id(node));
    wanting(cluster, Entitlement::Purchase, Some(seat))
}

fn with_agent(cluster: Fixture) -> Fixture {
    let agent = Daemon { pod: pod().daemon("agent").cores(1).port(80).build(), critical: false };
    let template = Template::from_blueprint(&cores(4).blueprint()).with_daemons([&agent]);
    cluster.tune("workers", |group| group.template = Some(template.into()))
}

#[test]
fn a_pod_that_fits_a_node_buys_nothing() {
    let cluster = workers().member("workers", "n").pending(pod().named("p").cores(3));
    assert_eq!(cluster.orders(), NOTHING);
    assert_eq!(seat_of(&cluster, "p"), Some(Seat::Node(cluster.node_id("n"))));
}

#[test]
fn a_booting_node_counts_as_room() {
    let cluster = workers().booting("workers", 1).pending(pod().cores(3));
    assert_eq!(cluster.orders(), NOTHING);
    assert_eq!(cluster.pending(pod().cores(3)).orders(), ["workers"]);
}

#[test]
fn a_new_node_with_a_startup_taint_and_no_gpus_yet_counts_as_room() {
    let cluster = cluster()
        .group("gpu", cores(4).gpus(1).label("model", "a10"))
        .joined("gpu", node("new").taint("node.cilium.io/agent-not-ready"))
        .state("new", NodeState::Starting)
        .pending(pod().gpus(1).selecting("model", "a10"));
    assert_eq!(cluster.orders(), NOTHING);
    assert_eq!(cluster.pending(pod().gpus(1)).orders(), ["gpu"]);
}

#[test]
fn a_starting_node_sets_room_aside_for_each_daemon_once() {
    let starting = || with_agent(workers()).member("workers", "n").state("n", NodeState::Starting);
    let with_daemon = starting().running("n", pod().daemon("agent").cores(1));
    for cluster in [starting(), with_daemon] {
        let cluster = cluster.pending(pod().cores(3));
        assert_eq!(cluster.orders(), NOTHING);
        assert_eq!(cluster.pending(pod().millicores(1)).orders(), ["workers"]);
    }
}

#[test]
fn daemons_take_room_and_ports_on_new_machines() {
    let cluster = || with_agent(workers());
    assert_eq!(cluster().pending_many(4, pod().cores(1)).orders().len(), 2);
    assert_eq!(cluster().pending(pod().cores(4)).orders(), NOTHING);
    assert_eq!(cluster().pending(pod().port(80)).orders(), NOTHING);
}

#[test]
fn unready_and_leaving_nodes_are_no_room() {
    for state in [NodeState::Unready, NodeState::Leaving] {
        let cluster = workers().member("workers", "n").state("n", state).pending(pod());
        assert_eq!(cluster.orders(), ["workers"]);
    }
}

#[test]
fn the_pods_of_a_leaving_node_get_a_machine() {
    let mut cluster = workers().member("workers", "n").state("n", NodeState::Leaving);
    cluster = cluster.pending(pod().app("web").apart_from("web", ZONE).cores(3).on("n"));
    assert_eq!(cluster.orders(), ["workers"]);
}

#[test]
fn expendable_pods_take_no_room() {
    let beside = |priority| {
        let filler = pod().cores(4).priority(priority);
        workers().member("workers", "n").running("n", filler).pending(pod().cores(1))
    };
    assert_eq!(beside(-11).orders(), NOTHING);
    assert_eq!(beside(-10).orders(), ["workers"]);
}

#[test]
fn a_booking_is_kept_though_an_earlier_seat_is_free() {
    let cluster = workers().member("workers", "n").booting("workers", 2).pending(pod().named("p"));
    let cluster = wanting(cluster, Entitlement::Purchase, Some(Seat::Upcoming(1)));
    assert_eq!(seat_of(&cluster, "p"), Some(Seat::Upcoming(1)));
}

#[test]
fn a_booking_holds_against_a_larger_newcomer() {
    let cluster = workers().member("workers", "n").pending(pod().named("booked").cores(2));
    let cluster = booked_on(cluster, "n").pending(pod().named("large").cores(3));
    assert_eq!(seat_of(&cluster, "large"), Some(Seat::New(0)));
}

#[test]
fn a_booking_lapses_when_its_room_or_its_machine_is_gone() {
    let full = workers().member("workers", "n").running("n", pod().cores(3));
    assert_eq!(booked_on(full.pending(pod().cores(2)), "n").orders(), ["workers"]);
    let gone = wanting(workers().pending(pod()), Entitlement::Purchase, Some(Seat::Upcoming(0)));
    assert_eq!(gone.orders(), ["workers"]);
}

#[test]
fn a_booking_on_a_node_lapses_when_its_peer_is_elsewhere() {
    let cluster = workers().member("workers", "n").member("workers", "m");
    let cluster = cluster.running("m", pod().app("db"));
    let cluster = booked_on(cluster.pending(pod().named("p").near("db", HOSTNAME)), "n");
    assert_eq!(seat_of(&cluster, "p"), Some(Seat::Node(cluster.node_id("m"))));
}

#[test]
fn an_empty_machine_on_order_does_not_undo_a_booking_on_a_node() {
    let web = pod().app("web").spread("web", HOSTNAME, 1);
    let cluster = workers().member("workers", "n").running("n", web.clone()).booting("workers", 1);
    let cluster = booked_on(cluster.pending(web.named("p")), "n");
    assert_eq!(seat_of(&cluster, "p"), Some(Seat::Node(cluster.node_id("n"))));
}

#[test]
fn a_nominated_pod_holds_its_node_even_while_that_is_full() {
    let cluster = workers().member("workers", "n").running("n", pod().cores(2));
    let seat = Some(Seat::Node(cluster.node_id("n")));
    let cluster = wanting(cluster.pending(pod().cores(3)), Entitlement::Nominated, seat);
    assert_eq!(cluster.orders(), NOTHING);
    assert_eq!(cluster.pending(pod().cores(1)).orders(), ["workers"]);
}

#[test]
fn a_pod_that_is_entitled_only_to_room_buys_nothing_but_may_ride_along() {
    let cluster = wanting(workers().pending(pod().named("p").cores(1)), Entitlement::Room, None);
    assert_eq!(cluster.scale_up(), crate::Plan::default());
    assert_eq!(seat_of(&cluster.pending(pod().cores(1)), "p"), Some(Seat::New(0)));
}

#[test]
fn spare_pods_buy_room_and_give_way_to_real_ones() {
    let spare = pod().named("spare").role(Role::Spare).cores(4);
    let cluster = booked_on(workers().member("workers", "n").pending(spare), "n");
    assert_eq!(cluster.orders(), NOTHING);
    let cluster = cluster.pending(pod().named("real").cores(1));
    assert_eq!(seat_of(&cluster, "real"), Some(Seat::Node(cluster.node_id("n"))));
    assert_eq!(seat_of(&cluster, "spare"), Some(Seat::New(0)));
}

#[test]
fn a_need_that_is_not_modelled_buys_nothing_and_says_so() {
    let needing = |need| workers().pending(pod().shaped(|shape| shape.unmodelled = Some(need)));
    let plan = needing(Unmodelled::ResourceClaims).scale_up();
    assert_eq!(plan.machines, []);
    assert_eq!(plan.refusals[0].why, Unplaced::Unmodelled(Unmodelled::ResourceClaims));
    assert_eq!(needing(Unmodelled::InlineDisk).orders(), ["workers"]);
}

#[test]
fn a_purchase_that_did_not_help_is_not_repeated() {
    let shape = pod().cores(3).build().shape;
    let cluster = workers().tune("workers", |group| group.useless_for.push(shape));
    let cluster = cluster.pending(pod().cores(3));
    assert_eq!(obstacle(&cluster), Obstacle::Useless);
    assert_eq!(cluster.group("large", cores(16)).orders(), ["large"]);
}
