//! Groups that come and go, have options of their own, or list machines before those have ids.

use bellows_model::{GroupOptions, InstanceState, Object};

use crate::failures::with_fallback;
use crate::world::*;

fn discovering() -> World {
    workers().with(|settings| settings.discovers = true)
}

fn with_options(world: World, options: GroupOptions) -> World {
    world.with(|settings| settings.groups[0].options = options)
}

#[test]
fn a_group_that_appears_later_serves_the_waiting_pod() {
    let mut world = discovering().start();
    world.deploy("large", 1, pod().cores(12));
    world.run(minutes(2));
    let mut world = world.group("large", cores(16));
    world.run(minutes(2));
    assert_eq!((world.orders(), world.waiting()), (vec![("large", 1)], 0));
    world.assert_said("GroupDiscovered", "group large is scaled between 0 and 20 nodes");
}

#[test]
fn a_withdrawn_group_is_neither_grown_nor_shrunk_until_it_returns() {
    let mut world = discovering().nodes(1).start();
    let spec = world.settings.groups.remove(0);
    world.run(minutes(30));
    world.deploy("web", 2, pod().cores(3));
    world.run(minutes(5));
    assert!(world.is_kept("workers-1") && world.status().groups.is_empty());
    assert_eq!((world.bought(), world.waiting()), (0, 1));
    world.settings.groups.push(spec);
    world.run(minutes(2));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
}

#[test]
fn a_failed_discovery_keeps_the_known_groups() {
    let mut world = discovering().start();
    world.failing.insert(Call::Discover);
    world.run(minutes(2));
    world.deploy("web", 1, pod().cores(3));
    world.run(minutes(2));
    assert_eq!((world.waiting(), world.said("FailedToDiscoverGroups").len()), (0, 1));
}

#[test]
fn an_order_outlasts_a_restart_at_which_its_group_is_not_yet_discovered() {
    let mut world = discovering();
    world.cloud("workers").listing_lag = minutes(5);
    world.cloud("workers").boot = minutes(5);
    world.deploy("web", 2, pod().cores(3));
    let mut world = world.start();
    let specs = std::mem::take(&mut world.settings.groups);
    world.restart();
    world.run(seconds(5));
    world.settings.groups = specs;
    world.run(minutes(10));
    assert_eq!((world.bought(), world.waiting()), (2, 0), "{}", world.story());
}

#[test]
fn a_groups_own_time_and_threshold_replace_the_flags() {
    let own = GroupOptions {
        unneeded_time: Some(minutes(1)),
        utilization: Some(0.8),
        ..GroupOptions::default()
    };
    for (options, removed) in [(GroupOptions::default(), 0), (own, 1)] {
        let world =
            with_options(workers(), options).nodes(1).running("workers-1", "a", pod().cores(3));
        let mut world = world.group("other", cores(8)).sized(1, 1).nodes(1).start();
        world.run(minutes(4));
        assert_eq!(world.released().len(), removed, "{}", world.story());
    }
}

#[test]
fn a_groups_own_provision_time_ends_the_wait_for_its_machine() {
    let options = GroupOptions { provision_time: Some(minutes(2)), ..GroupOptions::default() };
    let mut world = with_options(with_fallback(Fate::NeverRegisters), options).start();
    world.run(minutes(3));
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
}

#[test]
fn a_machine_that_gets_its_id_late_is_the_one_that_was_ordered() {
    for restarts in [false, true] {
        let mut world = workers();
        world.cloud("workers").names_late = true;
        world.deploy("web", 3, pod().cores(3));
        let mut world = world.start();
        if restarts {
            world.restart();
        }
        world.run(seconds(50));
        assert_eq!(world.status().groups[0].target, 3);
        world.run(minutes(30));
        assert_eq!((world.bought(), world.waiting()), (3, 0));
        assert_eq!(world.status().groups[0].backoff, None, "{}", world.story());
    }
}

#[test]
fn an_unnamed_machine_that_fails_is_deleted_and_the_next_group_is_tried() {
    let mut world = with_fallback(Fate::OutOfStock);
    world.cloud("cheap").names_late = true;
    let mut world = world.start();
    world.run(minutes(2));
    assert_eq!((world.released(), world.waiting()), (vec!["unnamed://cheap-1"], 0));
}

#[test]
fn quiet_groups_share_a_pace_however_many_they_are() {
    let add = |world: World, index| world.group(&format!("group-{index}"), cores(4));
    let mut world = (0..250).fold(world(), add).start();
    let before = world.count(Call::List);
    world.run(minutes(2));
    assert_eq!(world.count(Call::List) - before, 2 * 500);
}

#[test]
fn what_its_cloud_protects_is_neither_drained_nor_deleted_until_that_is_lifted() {
    let mut world = workers().nodes(1);
    let nodeless = world.make_machine("workers", InstanceState::Running);
    world.cloud("workers").protected = vec!["workers-1".into(), nodeless];
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!((world.count(Call::Mark), world.count(Call::Release)), (0, 0));
    world.cloud("workers").protected.clear();
    world.run(minutes(11));
    assert_eq!(world.released(), ["workers-2", "workers-1"]);
}

#[test]
fn the_running_machines_of_a_group_that_has_no_node_here_are_kept() {
    let mut world = workers().sized(1, 9).nodes(1).group("foreign", cores(4));
    world.make_machine("foreign", InstanceState::Running);
    let mut world = world.start();
    world.run(minutes(40));
    assert_eq!(world.count(Call::Release), 0);
    world.assert_said("DeleteUnregisteredFailed", "name the same cluster");
}

#[test]
fn a_node_without_a_provider_id_does_not_keep_what_never_became_a_machine() {
    let mut world = with_fallback(Fate::OutOfStock);
    world.cloud("cheap").names_late = true;
    world.put(Object::Node(cores(1).named("stranger").build()));
    let mut world = world.start();
    world.run(minutes(2));
    assert_eq!(world.released(), ["unnamed://cheap-1"]);
}
