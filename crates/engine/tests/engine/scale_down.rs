//! When removals start: timers, delays, soft taints and parallelism.

use bellows_engine::Sight;
use bellows_model::{Key, Kind, SafeToEvict, Unmodelled};

use crate::world::*;

/// Nodes that run one small pod each, and one node that has room for them all and stays.
pub fn lightly_used(nodes: u32) -> World {
    let mut world = world().group("home", cores(16)).sized(1, 1).nodes(1);
    world = world.group("workers", cores(4)).nodes(nodes);
    for number in 1..=nodes {
        world.land(&format!("workers-{number}"), "web", pod().cores(1));
    }
    world
}

#[test]
fn an_empty_node_goes_after_the_unneeded_time() {
    let mut world = workers().nodes(1).start();
    assert_eq!(world.time_to(Call::Mark).as_secs(), 599);
    assert_eq!(world.time_to(Call::Release).as_secs(), 5);
    world.run(minutes(2));
    world.assert_said("ScaleDownEmpty", "empty node workers-1 removed");
    world.assert_at_rest();
}

#[test]
fn a_moment_of_need_restarts_the_timer() {
    let mut world = workers().nodes(1).start();
    world.run(minutes(9));
    world.deploy("web", 1, pod().cores(3));
    world.run(seconds(5));
    world.deploy("web", 0, pod().cores(3));
    assert_eq!(world.time_to(Call::Mark).as_secs(), 600);
}

#[test]
fn an_unready_node_goes_after_the_unready_time_though_its_pods_never_end() {
    let mut world = lightly_used(1);
    world.set_ready("workers-1", false);
    let mut world = world.start();
    assert_eq!(world.time_to(Call::Mark).as_secs(), 1199);
    assert!(world.time_to(Call::Release) < minutes(2));
    assert_eq!(world.ready_pods("web"), 1);
}

#[test]
fn nothing_goes_while_scale_down_is_off() {
    let mut world = workers().nodes(1).with(|it| it.scale_down.enabled = false).start();
    world.assert_at_rest();
    assert!(!world.is_candidate("workers-1"));
}

#[test]
fn a_group_shrinks_to_its_minimum_and_no_further() {
    let mut world = workers().sized(2, 9).nodes(5).start();
    world.run(minutes(15));
    assert_eq!(world.size("workers"), 2);
    world.assert_at_rest();
}

#[test]
fn a_node_stays_for_a_pod_that_is_still_too_young_to_buy_for() {
    let mut world = workers().nodes(1).with(|it| it.scale_up.new_pod_delay = minutes(30));
    world.habits.schedules = false;
    world.create(pod().cores(3));
    let mut world = world.start();
    world.run(minutes(20));
    assert_eq!(world.count(Call::Mark), 0);
}

#[test]
fn a_scale_up_delays_removals_in_all_groups_or_only_its_own() {
    for (per_group, wait) in [(false, 600), (true, 120)] {
        let world = workers().nodes(1).group("gpu", cores(8).gpus(1));
        let mut world = world.with(|it| it.scale_down.delays_per_group = per_group).start();
        world.run(seconds(479));
        world.deploy("train", 1, pod().gpus(1));
        assert_eq!(world.time_to(Call::Mark).as_secs(), wait);
    }
}

#[test]
fn a_deletion_delays_the_next() {
    let world = workers().nodes(2).with(|it| it.scale_down.parallelism = 1);
    let mut world = world.with(|it| it.scale_down.delay_after_delete = minutes(7)).start();
    world.run_to(Call::Release);
    assert_eq!(world.time_to(Call::Mark).as_secs(), 420);
}

#[test]
fn a_failure_delays_other_nodes_and_rests_its_own_for_longer() {
    let mut world = workers().nodes(2).with(|it| it.scale_down.parallelism = 1);
    world.cloud("workers").release_replies.push_back(Reply::Refused);
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!(world.released(), ["workers-1", "workers-2", "workers-1"]);
    assert_eq!(world.gaps(Call::Release), [180 + 5, 300 + 600 - 180]);
}

#[test]
fn an_unneeded_node_carries_the_soft_taint_until_it_is_needed() {
    let mut world = workers().nodes(1).start();
    assert!(world.is_candidate("workers-1"));
    world.deploy("web", 1, pod().cores(3));
    world.run(seconds(2));
    assert!(!world.is_candidate("workers-1"));
}

#[test]
fn soft_taints_are_written_in_batches_or_not_at_all() {
    for (batch, first, all) in [(2, 2, 5), (0, 0, 0)] {
        let mut world =
            workers().nodes(5).with(|it| it.scale_down.soft_taint_batch = batch).start();
        assert_eq!(world.count(Call::Candidate), first);
        world.run(seconds(5));
        assert_eq!(world.count(Call::Candidate), all);
    }
}

#[test]
fn a_soft_taint_that_fails_or_goes_unseen_is_not_written_in_a_loop() {
    let mut world = workers().nodes(1);
    world.failing.insert(Call::Candidate);
    let mut world = world.start();
    world.run(seconds(70));
    assert_eq!(world.gaps(Call::Candidate), [30, 30]);
    world.failing.clear();
    world.break_watch(Kind::Node, Sight::Stale("reset".into()));
    world.run(minutes(5));
    assert_eq!(world.count(Call::Candidate), 3);
}

#[test]
fn empty_nodes_go_together_up_to_the_parallelism() {
    let mut world = workers().nodes(5).with(|it| it.scale_down.parallelism = 3).start();
    world.run(minutes(11));
    assert_eq!(world.gaps(Call::Mark), [0, 0, 5, 0]);
}

#[test]
fn drains_go_one_at_a_time_unless_more_are_allowed() {
    for (parallelism, gaps) in [(1, [6, 6]), (2, [0, 6])] {
        let mut world =
            lightly_used(3).with(|it| it.scale_down.drain_parallelism = parallelism).start();
        world.run(minutes(11));
        assert_eq!(world.gaps(Call::Mark), gaps);
        assert_eq!((world.size("workers"), world.ready_pods("web"), world.bought()), (0, 3, 0));
    }
}

#[test]
fn a_load_that_comes_back_after_each_drain_does_not_stop_drains() {
    let mut world = lightly_used(0).start();
    for round in 1..=4 {
        world.deploy("peak", 1, pod().cores(3).selecting("group", "workers"));
        world.run(minutes(1));
        world.land(&format!("workers-{round}"), "web", pod().cores(1));
        world.deploy("peak", 0, pod());
        world.run_to(Call::Release);
        world.deploy("web", 0, pod());
    }
    assert_eq!((world.evictions().len(), world.said("ScaleDownDidNotHelp")), (4, vec![]));
}

#[test]
fn nothing_is_removed_while_a_watch_is_unsure() {
    let stale = || Sight::Stale("reset".into());
    for (kind, sight) in [
        (Kind::Pod, stale()),
        (Kind::Node, Sight::Listing),
        (Kind::PersistentVolume, stale()),
        (Kind::PodDisruptionBudget, Sight::Forbidden),
    ] {
        let mut world = workers().nodes(1).start();
        world.break_watch(kind, sight);
        world.run(minutes(30));
        assert_eq!(world.count(Call::Mark), 0, "{kind:?}");
        world.mend_watch(kind);
        world.run_to(Call::Release);
    }
}

#[test]
fn kinds_that_the_role_hides_do_not_stop_removals() {
    let mut world = lightly_used(1);
    for kind in [Kind::Deployment, Kind::Job, Kind::CsiNode, Kind::DaemonSet] {
        world.break_watch(kind, Sight::Forbidden);
    }
    assert!(world.start().time_to(Call::Release) < minutes(11));
}

#[test]
fn a_relist_drops_what_was_deleted_unseen() {
    let mut world = workers().nodes(1);
    let name = world.create(pod().cores(3).on("workers-1"));
    let mut world = world.start();
    world.break_watch(Kind::Pod, Sight::Stale("reset".into()));
    world.delete(Kind::Pod, &Key::new(NAMESPACE, name));
    world.mend_watch(Kind::Pod);
    assert_eq!(world.time_to(Call::Mark).as_secs(), 600);
}

#[test]
fn a_node_whose_provider_id_has_another_scheme_is_its_machines() {
    let mut world = workers().nodes(1).running("workers-1", "web", pod().cores(3));
    world.edit_node("workers-1", |node| node.provider_id = Some("other://workers-1".into()));
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!((world.status().groups[0].activity.nodes.ready, world.released()), (1, vec![]));
    world.deploy("web", 0, pod());
    world.run(minutes(12));
    world.assert_said("ScaleDownEmpty", "empty node workers-1 removed");
    assert_eq!(world.released(), ["workers-1"]);
}

#[test]
fn a_long_blind_spell_restarts_the_timer_and_a_short_one_does_not() {
    for (spell, wait) in [(20, 280), (120, 600)] {
        let mut world = workers().nodes(1).start();
        world.run(seconds(299));
        world.break_watch(Kind::Pod, Sight::Stale("reset".into()));
        world.run(seconds(spell));
        world.mend_watch(Kind::Pod);
        assert_eq!(world.time_to(Call::Mark).as_secs(), wait);
    }
}

#[test]
fn nothing_is_removed_while_the_role_hides_namespaces() {
    let mut world = workers().nodes(1);
    world.break_watch(Kind::Namespace, Sight::Forbidden);
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!(world.count(Call::Mark), 0);
    assert!(world.status().message.unwrap().contains("does not allow watching Namespaces"));
    world.mend_watch(Kind::Namespace);
    world.run_to(Call::Release);
}

#[test]
fn a_pod_that_keeps_its_node_is_told_each_reason_once() {
    let claiming = pod().shaped(|shape| shape.unmodelled = Some(Unmodelled::ResourceClaims));
    let mut world = lightly_used(0).nodes(1).running("workers-1", "train", claiming).start();
    for _ in 0..3 {
        world.land("home-1", "web", pod().cores(1));
        world.run(minutes(10));
    }
    world.assert_said("BlocksScaleDown", "uses dynamic resource allocation");
    assert_eq!(world.said("BlocksScaleDown").len(), 1);
    world.edit_pod("train-1", |pod| pod.safe_to_evict = SafeToEvict::No);
    world.run(minutes(10));
    world.assert_said("BlocksScaleDown", "is annotated safe-to-evict=false");
    assert_eq!(world.said("BlocksScaleDown").len(), 2);
}

#[test]
fn a_machine_that_has_lost_its_node_does_not_make_up_the_minimum() {
    let mut world = workers().sized(1, 5).nodes(2).start();
    // As when it is gone, and the listing is late.
    world.delete(Kind::Node, &bellows_model::Key::global("workers-2"));
    world.run(minutes(40));
    assert_eq!((world.released(), world.count(Call::Mark)), (vec!["workers-2"], 0));
}
