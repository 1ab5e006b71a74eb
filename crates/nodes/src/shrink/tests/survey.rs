//! Which nodes are unneeded.

use std::time::Duration;

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_model::{GIB, Key, Role, Unmodelled};

use super::{NOTHING, keep, roomy};
use crate::fixtures::{Fixture, NAMESPACE, NOW, PodBuilder, cluster, cores, node, pod};
use crate::{Blocker, Bounds, Keep, Limit, NodeState};

/// Members `n0`, `n1` and so on, each with one such pod.
fn members(count: usize, pod: PodBuilder) -> Fixture {
    (0..count).fold(cluster().group("workers", cores(4)), |cluster, number| {
        let name = format!("n{number}");
        cluster.member("workers", &name).running(&name, pod.clone())
    })
}

fn share(mut cluster: Fixture) -> (&'static str, f64) {
    (cluster.shrink.utilization, cluster.shrink.gpu_utilization) = (-1.0, -1.0);
    match keep(&cluster, "n") {
        Some(Keep::Busy(utilization)) => (utilization.resource, utilization.share),
        other => panic!("not busy: {other:?}"),
    }
}

#[test]
fn a_node_with_only_its_own_pods_is_empty() {
    let survey = roomy().running("n", pod().daemon("agent")).scale_down();
    assert!(survey.unneeded[0].empty);
    assert_eq!((survey.unneeded.len(), survey.kept.len()), (1, 0));
}

#[test]
fn the_survey_says_where_each_pod_goes() {
    let cluster = roomy().running("n", pod().named("p"));
    let unneeded = &cluster.scale_down().unneeded[0];
    assert!(!unneeded.empty);
    assert_eq!(unneeded.moves, [(cluster.pod_named("p").0, cluster.node_id("other"))]);
}

#[test]
fn a_node_at_the_threshold_is_a_candidate_and_one_above_it_is_not() {
    assert_eq!(roomy().running("n", pod().cores(2)).unneeded(), ["n"]);
    let busy = keep(&roomy().running("n", pod().millicores(2040)), "n").unwrap();
    assert_eq!(busy.to_string(), "has 51% of its cpu requested, above the threshold of 50%");
}

#[test]
fn utilization_is_the_fuller_of_cpu_and_memory() {
    assert_eq!(share(roomy().running("n", pod().cores(1).gib(12))), ("memory", 0.75));
}

#[test]
fn ignored_pods_come_off_both_sides_of_the_share() {
    for own in [pod().daemon("agent"), pod().role(Role::Mirror)] {
        let is_daemon = own.clone().build().role == Role::Daemon;
        let ignoring = |daemons, mirrors| {
            let mut cluster = roomy().running("n", own.clone().cores(2));
            (cluster.shrink.ignore_daemons, cluster.shrink.ignore_mirrors) = (daemons, mirrors);
            share(cluster.running("n", pod().cores(1))).1
        };
        assert_eq!(ignoring(is_daemon, !is_daemon), 0.5);
        assert_eq!(ignoring(!is_daemon, is_daemon), 0.75);
    }
}

#[test]
fn pods_that_terminate_for_ever_are_no_use() {
    let stuck = pod().cores(3).with(|pod| pod.deleted = Some(NOW - Duration::from_secs(600)));
    assert_eq!(share(roomy().running("n", stuck).running("n", pod().cores(1))), ("cpu", 0.25));
}

#[test]
fn a_gpu_node_goes_by_its_gpus_and_their_own_threshold() {
    let cluster = || {
        let cluster = cluster().group("gpu", cores(4).gpus(4)).member("gpu", "n");
        cluster.node(node("other").gpus(4)).running("n", pod().cores(4).gpus(1))
    };
    assert_eq!(share(cluster()), ("gpu", 0.25));
    assert_eq!(cluster().with(|it| it.shrink.utilization = 0.1).unneeded(), ["n"]);
    assert_eq!(cluster().with(|it| it.shrink.gpu_utilization = 0.1).unneeded(), NOTHING);
}

#[test]
fn disabled_paused_starting_and_resting_nodes_stay() {
    let disabled = roomy().joined("workers", node("m").with(|it| it.scale_down_disabled = true));
    assert_eq!(keep(&disabled, "m"), Some(Keep::Disabled));
    assert_eq!(keep(&roomy().tune("workers", |it| it.keeps_nodes = true), "n"), Some(Keep::Paused));
    assert_eq!(keep(&roomy().state("n", NodeState::Starting), "n"), Some(Keep::Starting));
    let mut resting = roomy();
    resting.resting.insert(resting.node_id("n"));
    assert_eq!(keep(&resting, "n"), Some(Keep::Resting));
}

#[test]
fn an_unready_node_goes_unless_the_flag_is_off() {
    let unready = roomy().state("n", NodeState::Unready);
    assert_eq!(unready.unneeded(), ["n"]);
    let cautious = unready.with(|it| it.shrink.remove_unready = false);
    assert_eq!(keep(&cautious, "n"), Some(Keep::Unready));
}

#[test]
fn pods_move_only_to_nodes_that_are_ready_now() {
    for state in [NodeState::Starting, NodeState::Unready, NodeState::Leaving] {
        let cluster = roomy().state("other", state).booting("workers", 1);
        let cluster = cluster.running("n", pod().named("p"));
        assert_eq!(keep(&cluster, "n"), Some(Keep::NoPlace(Key::new(NAMESPACE, "p"))));
    }
}

#[test]
fn seats_are_counted_once_over_all_candidates() {
    assert_eq!(members(8, pod().cores(1)).unneeded().len(), 6);
    assert_eq!(members(8, pod().millicores(1400)).unneeded().len(), 4);
}

#[test]
fn room_that_a_failed_candidate_would_have_taken_goes_to_the_next() {
    let web = || pod().app("web").cores(1);
    let cluster = members(2, web())
        .node(node("tiny").cores(1))
        .running("n0", pod().selecting(HOSTNAME, "n0"))
        .running("n0", pod().daemon("agent").resource("pods", 108));
    assert_eq!(cluster.unneeded(), ["n1"]);
}

#[test]
fn a_waiting_pod_keeps_the_room_that_it_needs() {
    let cluster = cluster().group("workers", cores(4)).member("workers", "n");
    assert_eq!(cluster.pending(pod().cores(3)).unneeded(), NOTHING);
}

#[test]
fn a_budget_is_spent_over_all_candidates() {
    let cluster = members(3, pod().app("web")).node(node("other")).budget("web", 2);
    assert_eq!(cluster.unneeded(), ["n0", "n1"]);
    assert!(matches!(keep(&cluster, "n2"), Some(Keep::Blocked(_, Blocker::Budget(_)))));
}

#[test]
fn a_drain_in_progress_has_spent_its_share_of_the_budget() {
    let cluster = roomy().running("n", pod().app("web")).budget("web", 1);
    let cluster = cluster.member("workers", "going").state("going", NodeState::Leaving);
    assert_eq!(cluster.pending(pod().app("web").on("going")).unneeded(), NOTHING);
}

#[test]
fn a_group_keeps_its_minimum_without_counting_on_leaving_or_booting_nodes() {
    let cluster = || members(4, pod()).sized("workers", 2, 9);
    assert_eq!(cluster().unneeded().len(), 2);
    assert_eq!(keep(&cluster(), "n3"), Some(Keep::Limit(Limit::GroupMin(2))));
    assert_eq!(cluster().booting("workers", 3).unneeded().len(), 2);
    assert_eq!(cluster().state("n0", NodeState::Leaving).unneeded().len(), 1);
}

#[test]
fn the_cluster_keeps_its_least_cores_memory_and_gpus() {
    assert_eq!(members(4, pod()).with(|it| it.limits.cores.min = 9).unneeded().len(), 1);
    assert_eq!(members(4, pod()).with(|it| it.limits.memory.min = 32 * GIB).unneeded().len(), 2);
    let mut cluster = cluster().group("gpu", cores(4).gpus(2).label("model", "a10"));
    cluster.rules.gpu_label = Some("model".into());
    cluster.limits.gpus = vec![("a10".into(), Bounds { min: 1, max: 9 })];
    assert_eq!(cluster.member("gpu", "n").member("gpu", "m").unneeded().len(), 1);
}

#[test]
fn a_node_that_was_unneeded_before_goes_first() {
    let mut cluster = members(2, pod().cores(1)).running("n1", pod().cores(1));
    assert_eq!(cluster.unneeded(), ["n0"]);
    cluster.unneeded_since.insert(cluster.node_id("n1"), NOW);
    assert_eq!(cluster.unneeded(), ["n1"]);
}

#[test]
fn of_equally_idle_nodes_the_dearer_goes() {
    let cluster = members(1, pod()).group("dear", cores(4)).priced("dear", 9.0);
    assert_eq!(cluster.member("dear", "m").running("m", pod()).unneeded(), ["m"]);
}

#[test]
fn anti_affinity_and_ports_keep_nodes() {
    assert_eq!(members(3, pod().app("web").apart_from("web", HOSTNAME)).unneeded(), NOTHING);
    assert_eq!(members(3, pod().port(80)).unneeded(), NOTHING);
}

#[test]
fn a_node_that_goes_is_still_a_domain_while_its_pods_move() {
    let skewed = |skew| members(2, pod().app("web").spread("web", HOSTNAME, skew));
    assert_eq!(skewed(1).unneeded(), NOTHING);
    assert_eq!(skewed(2).unneeded().len(), 1);
}

#[test]
fn a_pod_moves_along_with_a_smaller_one_that_it_must_be_near() {
    let cluster = roomy().running("n", pod().cores(1).near("db", HOSTNAME));
    assert_eq!(cluster.running("n", pod().app("db")).unneeded(), ["n"]);
}

#[test]
fn a_peer_is_not_moved_away_from_a_pod_that_has_just_followed_it() {
    let cluster = cluster()
        .group("a", cores(4).zone("a"))
        .member("a", "web")
        .running("web", pod().millicores(500).near("db", ZONE))
        .member("a", "db")
        .running("db", pod().app("db").cores(2))
        .node(node("small").cores(1).zone("a"))
        .node(node("far").zone("b"));
    assert_eq!(cluster.unneeded(), ["web"]);
}

#[test]
fn a_zone_is_not_emptied_once_an_earlier_move_has_counted_on_its_pods() {
    let web = || pod().app("web").spread("web", ZONE, 1);
    let cluster = cluster()
        .group("a", cores(4).zone("a"))
        .group("b", cores(4).zone("b").taint("full"))
        .member("a", "first")
        .running("first", web())
        .member("b", "second")
        .running("second", pod().app("web").cores(1))
        .node(node("other").zone("a"));
    assert_eq!(cluster.unneeded(), ["first"]);
}

/// Else a node that is judged first, for being unneeded, could be needed for that very reason.
#[test]
fn a_node_that_is_judged_earlier_and_stays_has_no_bearing_on_the_next() {
    let (plain, shy) = (pod().cores(1), pod().cores(1).app("shy").apart_from("shy", HOSTNAME));
    let tight = || {
        let cluster = cluster().group("workers", cores(8)).node(node("a").cores(1));
        let cluster = cluster.node(node("b").cores(2)).running("b", shy.clone());
        cluster.member("workers", "n").running("n", shy.clone()).running("n", plain.clone())
    };
    let stuck = node("stuck").cores(64).taint("closed");
    let beside = tight().joined("workers", stuck).running("stuck", plain.clone());
    assert_eq!(tight().unneeded(), ["n"]);
    assert_eq!(beside.running("stuck", pod().cores(9)).unneeded(), ["n"]);
}

#[test]
fn no_pod_is_moved_beside_a_daemon_that_is_only_partly_known() {
    for need in [Unmodelled::Enormous, Unmodelled::Unreadable] {
        let agent = pod().daemon("agent").shaped(|shape| shape.unmodelled = Some(need));
        let cluster = roomy().running("n", pod()).running("other", agent);
        assert!(matches!(keep(&cluster, "n"), Some(Keep::NoPlace(_))), "{need}");
    }
}
