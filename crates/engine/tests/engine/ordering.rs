//! When machines are ordered, and that each is bought once.

use bellows_engine::{Event, Pause};

use crate::world::*;

/// Three pods that need a machine each, and an engine that has not seen them yet.
fn three_waiting() -> World {
    let mut world = workers();
    world.deploy("web", 3, pod().cores(3));
    world
}

#[track_caller]
fn assert_served_by(world: &mut World, machines: u32) {
    world.run(minutes(40));
    assert_eq!((world.size("workers"), world.waiting()), (machines, 0), "{}", world.story());
    assert_eq!(world.released(), [""; 0]);
}

#[test]
fn a_lone_pod_is_ordered_for_at_once() {
    let mut world = workers().start();
    world.create(pod().cores(3));
    assert_eq!(world.time_to(Call::Save), millis(0));
    assert_eq!(world.time_to(Call::Order), millis(10), "only the save comes between");
    assert_served_by(&mut world, 1);
    world.assert_said("TriggeredScaleUp", "workers 0->1 (max: 20)");
    assert_eq!(world.stored, None);
    world.assert_at_rest();
}

#[test]
fn a_burst_is_gathered_into_one_order_after_its_first_pod() {
    let mut world = workers().start();
    for _ in 0..12 {
        world.create(pod().cores(2));
        world.run(millis(20));
    }
    assert_served_by(&mut world, 6);
    assert_eq!(world.orders(), [("workers", 1), ("workers", 5)]);
}

#[test]
fn an_endless_burst_is_planned_every_second() {
    let mut world = workers().sized(0, 100).start();
    for _ in 0..35 {
        world.create(pod().cores(3));
        world.run(millis(100));
    }
    assert!(world.orders().len() >= 4 && world.bought() >= 28, "{:?}", world.orders());
}

#[test]
fn a_machine_on_order_is_room() {
    let mut world = workers().start();
    for _ in 0..4 {
        world.create(pod().cores(1));
        world.run(seconds(8));
    }
    assert_served_by(&mut world, 1);
}

#[test]
fn all_needed_groups_grow_in_one_pass() {
    let mut world = workers().group("gpu", cores(8).gpus(1).taint("gpu"));
    world.deploy("web", 2, pod().cores(3));
    world.deploy("train", 1, pod().gpus(1).tolerating("gpu"));
    assert_eq!(world.start().orders(), [("workers", 2), ("gpu", 1)]);
}

#[test]
fn no_order_leaves_before_its_intent_is_stored() {
    let mut world = three_waiting();
    world.delays.insert(Call::Save, seconds(20));
    let mut world = world.start();
    world.run(seconds(5));
    world.create(pod().cores(3));
    world.run(seconds(10));
    assert_eq!(world.orders(), []);
    world.run(seconds(10));
    assert_eq!(world.orders(), [("workers", 3)], "the later order waits for the next save");
    assert_served_by(&mut world, 4);
}

#[test]
fn nothing_is_ordered_while_intent_cannot_be_stored() {
    let mut world = three_waiting();
    world.failing.insert(Call::Save);
    let mut world = world.start();
    world.run(minutes(5));
    assert_eq!((world.bought(), world.said("FailedToScaleUpGroup").len()), (0, 1));
    assert!(world.count(Call::Save) < 20, "saves are retried with backoff");
    assert!(world.status().trouble.unwrap().contains("cannot be stored"));
    world.failing.clear();
    assert!(world.time_to(Call::Order) <= seconds(31));
    assert_served_by(&mut world, 3);
}

#[test]
fn a_lost_reply_buys_nothing_twice() {
    let mut world = three_waiting();
    world.cloud("workers").order_replies.push_back(Reply::Lost);
    let mut world = world.start();
    assert_served_by(&mut world, 3);
    world.assert_said("ScaleUpDoubtful", "an order of 3 from workers");
}

#[test]
fn a_doubtful_order_that_never_shows_is_room_until_the_provision_time() {
    let mut world = three_waiting();
    world.cloud("workers").order_replies.push_back(Reply::Dropped);
    let mut world = world.start();
    assert_served_by(&mut world, 3);
    assert_eq!(world.gaps(Call::Order), [(15 + 5) * 60], "then the group backs off");
}

#[test]
fn an_order_that_is_listed_after_its_nodes_came_buys_nothing_twice() {
    let mut world = three_waiting();
    world.cloud("workers").listing_lag = minutes(3);
    assert_served_by(&mut world.start(), 3);
}

#[test]
fn a_crash_at_any_moment_of_an_order_buys_nothing_twice() {
    for lag in [seconds(0), seconds(45)] {
        for moment in [0, 7, 12, 17, 22, 27, 32, 300, 5000, 31_000, 36_000] {
            let mut world = workers().nodes(1).running("workers-1", "old", pod().cores(3)).start();
            world.cloud("workers").listing_lag = lag;
            world.deploy("web", 3, pod().cores(3));
            world.run(millis(moment));
            world.restart();
            assert_served_by(&mut world, 4);
            assert_eq!(world.stored, None);
        }
    }
}

#[test]
fn a_new_leader_orders_for_new_pods_while_it_waits_for_the_old_order() {
    let mut world = three_waiting().start();
    world.restart();
    world.run(seconds(2));
    world.create(pod().cores(3));
    assert!(world.time_to(Call::Order) < seconds(1));
    assert_served_by(&mut world, 4);
}

#[test]
fn old_machines_that_a_first_listing_left_out_are_no_delivery() {
    for provider_id in ["workers-1", "other://workers-1"] {
        let mut world = workers().nodes(1).running("workers-1", "old", pod().cores(3));
        world.edit_node("workers-1", |node| node.provider_id = Some(provider_id.into()));
        world.cloud("workers").listings = Listings::AreEmpty;
        world.cloud("workers").listing_lag = seconds(20);
        world.deploy("web", 1, pod().cores(3));
        let mut world = world.start();
        world.cloud("workers").listings = Listings::Work;
        assert_served_by(&mut world, 2);
    }
}

#[test]
fn a_throttled_order_is_sent_again_without_a_backoff() {
    let mut world = three_waiting();
    world.cloud("workers").order_replies.extend([Reply::Throttled; 3]);
    let mut world = world.start();
    assert_served_by(&mut world, 3);
    assert_eq!(world.gaps(Call::Order), [1, 2, 4]);
}

#[test]
fn a_shutdown_leaves_no_intent_that_the_cloud_does_not_have() {
    for call in [Call::Save, Call::Order] {
        let mut world = workers().start();
        world.cloud("workers").order_replies.push_back(Reply::Throttled);
        world.deploy("web", 3, pod().cores(3));
        world.run_to(call);
        world.tell(Event::Shutdown);
        world.run(seconds(1));
        world.restart();
        world.run(seconds(60));
        assert_eq!(world.waiting(), 0, "after {call:?}:\n{}", world.story());
    }
}

#[test]
fn a_group_stops_at_its_maximum_and_the_rest_are_told_once() {
    let mut world = three_waiting().sized(0, 2).start();
    world.run(minutes(5));
    assert_eq!((world.bought(), world.said("NotTriggerScaleUp").len()), (2, 1));
    world.assert_said("NotTriggerScaleUp", "raise --nodes=0:2:workers");
    world.assert_at_rest();
}

#[test]
fn the_cost_cap_counts_machines_on_order() {
    let mut world = workers().priced(1.0).with(|it| it.limits.hourly_cost = Some(2.5)).start();
    for _ in 0..4 {
        world.create(pod().cores(3));
        world.run(seconds(1));
    }
    world.run(minutes(5));
    assert_eq!((world.bought(), world.status().hourly_cost), (2, 2.0));
    world.assert_said("NotTriggerScaleUp", "--max-hourly-cost=2.5");
}

#[test]
fn a_limit_on_each_scale_up_only_splits_the_order() {
    let mut world = three_waiting().with(|it| it.limits.nodes_per_scale_up = 2).start();
    assert_served_by(&mut world, 3);
    assert_eq!(world.orders(), [("workers", 2), ("workers", 1)]);
}

#[test]
fn a_group_is_raised_to_its_minimum_only_on_request() {
    for (enforce, size) in [(false, 1), (true, 3)] {
        let world = workers().sized(3, 5).nodes(1);
        let mut world = world.with(|it| it.scale_up.enforce_min_size = enforce).start();
        assert_served_by(&mut world, size);
        world.assert_at_rest();
    }
}

/// A new leader finds an order for `web`, and an older pod of `train` that the order left out.
fn after_a_partial_order(world: World) -> World {
    let mut world = world.group("gpu", cores(8).gpus(1).taint("gpu"));
    world.deploy("web", 1, pod().cores(3));
    world.deploy("train", 1, pod().gpus(1).tolerating("gpu"));
    world.pause(Pause { group: Some("gpu".into()), ..Pause::default() });
    let mut world = world.start();
    world.restart();
    world.resume();
    world
}

#[test]
fn a_new_leaders_own_orders_do_not_prolong_the_wait_of_a_pod_that_was_left_out() {
    let mut world = after_a_partial_order(workers());
    for _ in 0..4 {
        world.run(seconds(20));
        world.create(pod().cores(3));
    }
    assert_eq!(world.ready_pods("train"), 1);
}

#[test]
fn a_group_that_cannot_be_listed_holds_older_pods_back_only_for_the_provision_time() {
    let mut world = workers().group("unread", cores(1));
    world.cloud("unread").listings = Listings::Fail;
    let mut world = after_a_partial_order(world);
    world.run(minutes(16));
    assert_eq!((world.orders(), world.waiting()), (vec![("workers", 1), ("gpu", 1)], 0));
}

#[test]
fn an_order_that_never_arrives_does_not_take_the_next_ones_machine() {
    let mut world = workers();
    world.cloud("workers").order_replies.push_back(Reply::Dropped);
    world.create(pod().cores(3));
    let mut world = world.start();
    // The second machine is still booting when the first order runs out of time.
    world.run(minutes(15) - seconds(15));
    world.create(pod().cores(3));
    assert_served_by(&mut world, 2);
    assert_eq!((world.bought(), world.said("ScaleUpTimedOut").len()), (3, 1));
}
