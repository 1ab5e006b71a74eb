//! Replacing busy nodes with cheaper ones.

use bellows_engine::{Consolidation, DisruptionBudget, Pause};
use bellows_model::{Key, Kind};

use crate::world::*;

/// Large nodes that run two small replicas each, and an empty group of small, cheap machines.
/// Ordinary scale-down finds nothing, since the large nodes count as busy. Where there are several,
/// their apps shun each other, so that no node's pods can simply join another's.
pub fn wasteful(nodes: u32, rules: impl FnOnce(&mut Consolidation)) -> World {
    let mut world = world().group("small", cores(2)).priced(1.0);
    world = world.group("large", cores(16)).priced(8.0).nodes(nodes);
    for number in 1..=nodes {
        let (node, replica) = (format!("large-{number}"), pod().cores(1));
        let replica =
            replica.apart_from(&format!("app{}", number % nodes + 1), "kubernetes.io/hostname");
        let replica = if nodes == 1 { pod().cores(1) } else { replica };
        world.land(&node, &format!("app{number}"), replica.clone());
        world.land(&node, &format!("app{number}"), replica);
    }
    world.settings.scale_down.rules.utilization = 0.05;
    rules(world.settings.consolidation.insert(Consolidation::default()));
    world
}

#[track_caller]
fn assert_left_alone(world: World) {
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!((world.bought(), world.count(Call::Mark)), (0, 0), "{}", world.story());
}

#[test]
fn nothing_is_consolidated_unless_that_is_asked_for() {
    assert_left_alone(wasteful(1, |_| {}).with(|it| it.consolidation = None));
}

#[test]
fn the_replacement_is_ready_before_the_old_node_is_touched() {
    let mut world = wasteful(1, |_| {}).start();
    world.run_to(Call::Mark);
    assert!(world.node("small-1").ready);
    world.run(minutes(15));
    assert_eq!((world.orders(), world.released()), (vec![("small", 1)], vec!["large-1"]));
    assert_eq!(world.ready_pods("app1"), 2);
    world.assert_said("Consolidating", "from 8.000 to 1.000");
    world.assert_at_rest();
}

#[test]
fn two_replicas_on_one_node_move_one_after_the_other() {
    let mut world = wasteful(1, |_| {});
    world.habits.time_to_ready = seconds(40);
    let mut world = world.start();
    world.run_until(|world| world.ready_pods("app1") == 0 || !world.has_node("large-1"));
    assert!(world.ready_pods("app1") > 0);
    assert_eq!(world.gaps(Call::Evict), [40]);
}

#[test]
fn the_second_replica_stays_if_the_first_never_turns_ready() {
    let mut world = wasteful(1, |_| {});
    world.habits.time_to_ready = minutes(600);
    let mut world = world.start();
    world.run(minutes(60));
    assert!(world.is_kept("large-1") && world.ready_pods("app1") == 1, "{}", world.story());
}

#[test]
fn an_only_ready_pod_is_moved_only_on_request() {
    let lone = |evict| {
        let mut world = wasteful(1, |it| it.evict_last_ready = evict);
        world.deploy("app1", 1, pod().cores(1));
        world
    };
    assert_left_alone(lone(false));
    lone(true).start().run_to(Call::Release);
}

#[test]
fn do_not_disrupt_keeps_a_node_by_its_own_annotation_or_a_pods() {
    let mut world = wasteful(1, |_| {});
    world.edit_node("large-1", |node| node.do_not_disrupt = true);
    assert_left_alone(world);
    let mut world = wasteful(1, |_| {});
    world.edit_pod("app1-1", |pod| pod.do_not_disrupt = true);
    assert_left_alone(world);
}

#[test]
fn do_not_disrupt_counts_until_the_last_eviction() {
    for (call, evicted) in [(Call::Order, 0), (Call::Evict, 1)] {
        let mut world = wasteful(1, |_| {});
        world.habits.time_to_ready = seconds(40);
        world.restart();
        world.run_to(call);
        for pod in world.pods_on("large-1") {
            world.edit_pod(&pod.name, |pod| pod.do_not_disrupt = true);
        }
        world.run(minutes(30));
        let protected = world.pods_on("large-1").iter().filter(|pod| pod.do_not_disrupt).count();
        assert_eq!((world.is_kept("large-1"), protected), (true, 2 - evicted), "{call:?}");
    }
}

#[test]
fn a_small_saving_or_a_budget_of_zero_moves_nothing() {
    assert_left_alone(wasteful(1, |it| it.min_saving = 0.9));
    assert_left_alone(wasteful(1, |it| it.budget = DisruptionBudget::Nodes(0)));
}

#[test]
fn a_young_node_waits_until_it_is_old_enough() {
    let mut world = wasteful(1, |_| {});
    let now = world.now;
    world.edit_node("large-1", |node| node.created = now);
    assert_eq!(world.start().time_to(Call::Order).as_secs(), 599);
}

#[test]
fn consolidation_waits_for_its_window() {
    // The world begins at midnight.
    let mut world = wasteful(1, |it| it.windows = vec!["00:30-01:00".parse().unwrap()]).start();
    assert_eq!(world.time_to(Call::Order).as_secs(), 30 * 60 - 1);
}

#[test]
fn no_more_nodes_are_on_their_way_out_than_the_budget_allows() {
    for budget in [1, 2] {
        let mut world = wasteful(3, |it| it.budget = DisruptionBudget::Nodes(budget)).start();
        let mut most = 0;
        for _ in 0..1200 {
            world.run(seconds(1));
            most = most.max(world.cluster.nodes().filter(|(_, it)| it.is_being_removed()).count());
        }
        assert_eq!((most, world.size("large")), (budget as usize, 0), "{}", world.story());
    }
}

#[test]
fn the_next_drain_waits_for_the_moved_pods_unless_that_is_turned_off() {
    for wait in [true, false] {
        let mut world = wasteful(2, |it| {
            it.budget = DisruptionBudget::Nodes(2);
            (it.wait_for_ready, it.evict_last_ready) = (wait, true);
        });
        world.habits.time_to_ready = seconds(90);
        let mut world = world.start();
        world.run_until(|world| world.evictions().len() > 2);
        assert_eq!(world.ready_pods("app1") == 2, wait, "{}", world.story());
    }
}

#[test]
fn a_replacement_that_fails_leaves_the_old_node_untouched() {
    for fate in [Fate::OutOfStock, Fate::NeverRegisters, Fate::NeverReady] {
        let mut world = wasteful(1, |_| {});
        world.cloud("small").fate = fate;
        let mut world = world.start();
        world.run(minutes(19));
        assert!(world.is_kept("large-1") && world.evictions().is_empty());
        assert!(!world.said("ConsolidationDropped").is_empty(), "{fate:?}\n{}", world.story());
        assert!(world.bought() <= 3, "{fate:?}\n{}", world.story());
    }
}

#[test]
fn a_pause_drops_a_swap_that_waits_for_its_replacement() {
    let mut world = wasteful(1, |_| {}).start();
    world.pause(Pause { scale_down_only: true, ..Pause::default() });
    world.run(minutes(5));
    world.assert_said("ConsolidationDropped", "paused");
    assert!(world.is_kept("large-1") && !world.is_candidate("large-1"));
}

#[test]
fn a_swap_waits_while_the_pauses_cannot_be_read() {
    let mut world = wasteful(1, |_| {}).start();
    world.set_pauses(None);
    world.run(minutes(5));
    assert!(world.is_kept("large-1"));
    world.resume();
    assert!(world.time_to(Call::Mark) < seconds(1));
}

#[test]
fn a_new_leader_uses_the_replacement_that_the_last_one_bought() {
    let mut world = wasteful(1, |_| {}).start();
    world.restart();
    world.run(minutes(30));
    assert_eq!((world.bought(), world.released()), (1, vec!["large-1"]), "{}", world.story());
}

#[test]
fn no_swap_takes_a_ready_pod_from_a_workload_that_has_an_unready_one() {
    let mut world = wasteful(1, |_| {});
    world.habits.time_to_ready = minutes(600);
    world.deploy("app1", 3, pod().cores(1));
    assert_left_alone(world);
}

#[test]
fn a_drain_waits_while_the_pods_of_a_swap_are_not_ready() {
    let mut world = wasteful(1, |it| it.evict_last_ready = true);
    world.habits.time_to_ready = minutes(8);
    world.settings.scale_down.unneeded_time = minutes(1);
    world = world.group("other", cores(16)).priced(0.01).sized(0, 2).nodes(2);
    for (node, app) in [("other-1", "tiny"), ("other-2", "keeper")] {
        world.land(node, app, pod().millicores(100));
    }
    world.edit_node("other-2", |node| node.scale_down_disabled = true);
    let mut world = world.start();
    world.run(minutes(7));
    assert!(!world.has_node("large-1") && world.is_kept("other-1"), "{}", world.story());
    world.run(minutes(7));
    assert!(!world.has_node("other-1"), "{}", world.story());
}

#[test]
fn a_swap_whose_seats_are_taken_at_each_try_rests_for_an_hour() {
    let mut world = wasteful(1, |_| {}).with(|it| it.groups[0].max = 1);
    world.settings.scale_down.unneeded_time = minutes(1);
    let mut world = world.start();
    for replacement in ["small-1", "small-2"] {
        // As a pool does, which replaces its idle sandboxes as soon as their node is tainted.
        world.run_until(|world| world.node("large-1").cordoned);
        let rival = world.create(pod().cores(2).on(replacement));
        world.run_to(Call::Unmark);
        world.run(seconds(2));
        world.delete(Kind::Pod, &Key::new(NAMESPACE, rival));
    }
    world.run(minutes(55));
    assert_eq!(
        (world.released(), world.evictions()),
        (vec!["small-1", "small-2"], vec![]),
        "{}",
        world.story()
    );
    world.assert_said("ScaleDownDidNotHelp", "2 drains");

    world.run(minutes(20));
    assert!(!world.has_node("large-1"), "{}", world.story());
    world.assert_at_rest();
}
