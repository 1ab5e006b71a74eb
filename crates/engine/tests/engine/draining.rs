//! A removal up to its point of no return, and all that undoes it.

use bellows_engine::{Settings, Sight};
use bellows_model::{Budget, Key, Kind, Object, SafeToEvict, keys};
use bellows_nodes::fixtures::of_app;

use crate::scale_down::lightly_used;
use crate::world::*;

const NODE: &str = "workers-1";

/// One node with the pod `web-1`, at the moment the engine asks for a call.
pub fn at(call: Call) -> World {
    let mut world = lightly_used(1).start();
    world.run_to(call);
    world
}

#[track_caller]
fn assert_undone(world: &mut World, why: &str) {
    world.run_to(Call::Unmark);
    world.run(seconds(30));
    assert!(world.is_kept(NODE) && world.released().is_empty(), "{}", world.story());
    world.assert_said("ScaleDownFailed", why);
}

fn protected() -> PodBuilder {
    pod().with(|pod| pod.safe_to_evict = SafeToEvict::No)
}

#[test]
fn a_drain_taints_reads_evicts_reads_again_commits_and_deletes() {
    use Call::{Candidate, Commit, Evict, Inspect, Mark, Release};
    let mut world = at(Mark);
    world.run(seconds(1));
    assert!(world.node(NODE).cordoned);
    world.run(minutes(2));
    let calls = world.effects.iter().map(|(_, effect)| Call::of(effect));
    let calls: Vec<_> =
        calls.filter(|it| ![Call::List, Call::Describe, Call::Notice].contains(it)).collect();
    assert_eq!(calls, [Candidate, Mark, Inspect, Evict, Inspect, Commit, Release]);
    assert_eq!((world.pods_on("home-1").len(), world.bought()), (1, 0));
    world.assert_at_rest();
}

#[test]
fn a_protected_pod_that_lands_as_the_node_is_chosen_keeps_it() {
    for lag in [seconds(0), seconds(20)] {
        let mut world = at(Call::Mark);
        world.watch_lag = lag;
        world.land(NODE, "precious", protected());
        assert_undone(&mut world, "safe-to-evict=false");
        assert_eq!(world.evictions(), []);
    }
}

#[test]
fn any_pod_that_lands_on_an_empty_node_keeps_it() {
    let mut world = workers().nodes(1).start();
    world.run_to(Call::Mark);
    world.land(NODE, "web", pod());
    assert_undone(&mut world, "default/web-1 has landed on it");
}

#[test]
fn a_pod_that_lands_during_the_evictions_keeps_the_node() {
    let mut world = at(Call::Evict);
    world.land(NODE, "late", pod());
    assert_undone(&mut world, "has landed on it");
}

#[test]
fn an_annotation_on_the_node_stops_a_drain() {
    let mut world = at(Call::Evict);
    world.edit_node(NODE, |node| node.scale_down_disabled = true);
    assert_undone(&mut world, "scale-down-disabled");
}

#[test]
fn a_group_that_falls_to_its_minimum_during_a_removal_keeps_the_node() {
    let mut world = workers().sized(1, 9).nodes(2).running("workers-2", "web", pod().cores(3));
    world.settings.removal.delay_after_taint = seconds(90);
    let mut world = world.start();
    world.run_to(Call::Mark);
    world.deploy("web", 0, pod());
    world.destroy("workers", "workers-2");
    assert_undone(&mut world, "below its minimum of 1");
}

#[test]
fn nothing_is_evicted_once_the_room_for_it_is_taken() {
    let mut world = at(Call::Mark);
    world.land("home-1", "large", pod().cores(16));
    assert_undone(&mut world, "fits on no other node");
    assert_eq!((world.evictions(), world.bought()), (vec![], 0));
}

#[test]
fn a_budget_that_runs_out_before_the_evictions_keeps_the_node() {
    let mut world = at(Call::Mark);
    let key = Key::new(NAMESPACE, "web");
    world.put(Object::Budget(Budget { key, selector: of_app("web"), allowed: 0 }));
    assert_undone(&mut world, "under the budget web");
}

#[test]
fn a_refused_eviction_is_retried_for_the_eviction_time() {
    let mut world = at(Call::Evict);
    world.failing.insert(Call::Evict);
    assert_undone(&mut world, "could not be evicted");
    assert_eq!(world.gaps(Call::Evict)[..6], [1, 2, 4, 8, 10, 10]);
    assert_eq!(world.times(Call::Unmark)[0].since(world.times(Call::Evict)[0]), minutes(2));
}

#[test]
fn an_eviction_that_passes_on_a_later_try_lets_the_drain_go_on() {
    let mut world = at(Call::Evict);
    world.failing.insert(Call::Evict);
    world.run(minutes(1));
    world.failing.clear();
    assert!(world.time_to(Call::Release) < seconds(15));
}

#[test]
fn a_pod_that_does_not_end_keeps_the_node() {
    let mut world = lightly_used(1).with(|it| it.removal.max_grace_seconds = 20);
    world.habits.time_to_end = minutes(600);
    let mut world = world.start();
    assert_undone(&mut world, "did not end within its grace period");
    assert_eq!(world.evictions(), [("web-1", 20)]);
}

#[test]
fn deletion_waits_for_volumes_to_detach() {
    let mut world = at(Call::Evict);
    world.edit_node(NODE, |node| node.attached_volumes = vec!["csi^disk".into()]);
    world.run(minutes(5));
    assert_eq!(world.count(Call::Commit), 0);
    world.edit_node(NODE, |node| node.attached_volumes.clear());
    assert!(world.time_to(Call::Release) < seconds(1));
}

#[test]
fn a_volume_that_never_detaches_keeps_the_node() {
    let mut world = at(Call::Evict);
    world.edit_node(NODE, |node| node.attached_volumes = vec!["csi^disk".into()]);
    assert_undone(&mut world, "csi^disk is still attached");
}

#[test]
fn a_delay_annotation_holds_deletion_until_it_is_lifted_or_times_out() {
    for (is_lifted, wait) in [(true, 0), (false, 91)] {
        let mut world = at(Call::Evict);
        world.edit_node(NODE, |node| node.delays_deletion = true);
        world.run(seconds(30));
        world.edit_node(NODE, |node| node.delays_deletion = !is_lifted);
        assert_eq!(world.time_to(Call::Release).as_secs(), wait);
    }
}

#[test]
fn a_taint_that_somebody_lifts_ends_the_removal() {
    let mut world = at(Call::Evict);
    world.untaint(NODE, keys::TO_BE_DELETED);
    assert_undone(&mut world, "lifted by somebody else");
}

#[test]
fn calls_that_keep_failing_undo_the_removal() {
    for call in [Call::Mark, Call::Inspect, Call::Commit] {
        let mut world = at(Call::Mark);
        world.failing.insert(call);
        assert_undone(&mut world, "a call to the API server failed");
    }
}

#[test]
fn a_taint_is_lifted_however_often_that_fails() {
    let mut world = at(Call::Mark);
    world.lost_answers.insert(Call::Mark);
    world.failing.insert(Call::Unmark);
    world.run(minutes(3));
    assert!(!world.is_kept(NODE) && world.count(Call::Unmark) < 10);
    world.failing.clear();
    assert_undone(&mut world, "timed out");
}

#[test]
fn a_relist_holds_a_drain_and_a_long_one_undoes_it() {
    let mut world = at(Call::Mark);
    world.break_watch(Kind::Pod, Sight::Listing);
    world.run(minutes(1));
    world.mend_watch(Kind::Pod);
    assert!(world.time_to(Call::Release) < seconds(2));

    let mut world = at(Call::Mark);
    world.break_watch(Kind::Pod, Sight::Listing);
    assert_undone(&mut world, "cannot be seen well enough");
}

#[test]
fn a_shutdown_undoes_a_drain_at_any_stage() {
    for call in [Call::Mark, Call::Inspect, Call::Evict] {
        let mut world = at(call);
        world.shut_down();
        assert!(world.is_kept(NODE) && world.released().is_empty(), "{}", world.story());
    }
}

#[test]
fn a_new_leader_lifts_the_taint_of_a_drain_and_starts_the_timer_anew() {
    let mut world = at(Call::Evict);
    world.restart();
    world.run(seconds(1));
    assert!(world.is_kept(NODE));
    assert_eq!(world.said("ClusterAutoscalerCleanup").len(), 1);
    assert_eq!(world.time_to(Call::Mark).as_secs(), 599);
}

#[test]
fn pods_go_by_priority_each_with_the_grace_of_its_step() {
    let world = lightly_used(1).running(NODE, "vital", pod().priority(1000));
    let mut world = world.with(|it| it.removal.grace_by_priority = vec![(500, 60), (0, 10)]);
    world.habits.time_to_end = seconds(8);
    let mut world = world.start();
    world.run_to(Call::Release);
    assert_eq!(world.evictions(), [("web-1", 10), ("vital-2", 30)]);
    assert_eq!(world.gaps(Call::Evict), [8]);
}

/// The pods that are evicted from a node with three daemons: plain, opted in and opted out.
fn evicted_with_daemons(world: World, settings: impl FnOnce(&mut Settings)) -> Vec<String> {
    let mut world = world.with(settings);
    world.put(Object::Workload(workload(Kind::DaemonSet, "agent", 0, pod())));
    for (name, wish) in [("plain", None), ("in", Some(true)), ("out", Some(false))] {
        world.create(
            pod().daemon("agent").named(name).on(NODE).with(|it| it.daemon_eviction = wish),
        );
    }
    let mut world = world.start();
    world.run_to(Call::Release);
    let mut evicted: Vec<_> = world.evictions().iter().map(|(pod, _)| pod.to_string()).collect();
    evicted.sort();
    evicted
}

#[test]
fn daemons_are_evicted_as_the_flags_and_their_annotations_say() {
    let empty = || workers().nodes(1);
    assert_eq!(evicted_with_daemons(empty(), |_| {}), ["in"]);
    let all = evicted_with_daemons(empty(), |it| it.removal.evict_daemons_when_empty = true);
    assert_eq!(all, ["in", "plain"]);
    assert_eq!(evicted_with_daemons(lightly_used(1), |_| {}), ["in", "plain", "web-1"]);
    let spared = |it: &mut Settings| it.removal.evict_daemons_when_occupied = false;
    assert_eq!(evicted_with_daemons(lightly_used(1), spared), ["in", "web-1"]);
}

#[test]
fn a_daemon_that_cannot_be_evicted_does_not_keep_its_node() {
    let mut world = workers().nodes(1);
    world.failing.insert(Call::Evict);
    assert_eq!(evicted_with_daemons(world, |_| {}), ["in"]);
}
