//! What a new leader makes of a group that lists nothing, or does not answer.

use crate::world::*;

/// A new leader is told for so long that `workers` is empty.
fn restart_misled(world: &mut World, seconds_misled: u64) {
    world.cloud("workers").listings = Listings::AreEmpty;
    world.restart();
    world.run(seconds(seconds_misled));
    world.cloud("workers").listings = Listings::Work;
    world.run(minutes(5));
}

#[test]
fn nodes_that_look_like_an_empty_groups_count_against_its_maximum() {
    let mut world = workers().sized(0, 3).nodes(2);
    world.deploy("web", 6, pod().cores(3));
    restart_misled(&mut world, 300);
    assert_eq!((world.bought(), world.size("workers")), (1, 3), "{}", world.story());
}

#[test]
fn a_group_that_only_seems_empty_is_not_topped_up() {
    let mut world = workers().sized(2, 5).nodes(2).with(|it| it.scale_up.enforce_min_size = true);
    restart_misled(&mut world, 300);
    assert_eq!(world.bought(), 0, "{}", world.story());
}

#[test]
fn foreign_nodes_hold_an_empty_group_back_only_if_alike_and_only_for_a_while() {
    for (is_alike, wait) in [(true, minutes(9)..minutes(11)), (false, seconds(0)..seconds(1))] {
        let mut world = workers().sized(0, 1).nodes(1);
        world.move_out("workers", "workers-1");
        if !is_alike {
            world.edit_node("workers-1", |node| node.labels = node.labels.with("group", "other"));
        }
        world.deploy("web", 2, pod().cores(3));
        world.restart();
        assert!(wait.contains(&world.time_to(Call::Order)), "{}", world.story());
    }
}

#[test]
fn booting_machines_that_an_empty_listing_hides_are_not_bought_again() {
    for crashes in 1..=2 {
        let mut world = workers();
        world.cloud("workers").boot = seconds(45);
        world.deploy("web", 3, pod().cores(3));
        let mut world = world.start();
        world.run(seconds(5));
        world.cloud("workers").listings = Listings::AreEmpty;
        for _ in 1..crashes {
            world.restart();
            world.run(seconds(5));
        }
        restart_misled(&mut world, 40);
        let outcome = (world.bought(), world.waiting(), &world.stored);
        assert_eq!(outcome, (3, 0, &None), "{}", world.story());
    }
}

#[test]
fn booting_machines_that_are_really_gone_are_replaced_after_a_minute() {
    let mut world = workers();
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(seconds(5));
    world.destroy("workers", "workers-1");
    world.restart();
    assert!((60..=70).contains(&world.time_to(Call::Order).as_secs()), "{}", world.story());
}

/// A machine of `workers` is booting, and the next leader finds a new pod that only `other` takes.
fn restart_beside_a_hanging(group: &str) -> World {
    let mut world = workers().group("idle", cores(2)).group("other", cores(4).taint("other"));
    world.cloud("workers").boot = minutes(5);
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(seconds(5));
    world.cloud(group).listings = Listings::Hang;
    world.deploy("new", 1, pod().cores(3).selecting("group", "other").tolerating("other"));
    world.restart();
    world.run(seconds(4));
    world
}

#[test]
fn a_hanging_group_holds_up_the_others_only_if_machines_of_it_are_on_their_way() {
    assert_eq!(restart_beside_a_hanging("idle").orders(), [("workers", 1), ("other", 1)]);
    assert_eq!(restart_beside_a_hanging("workers").orders(), [("workers", 1)]);
}

#[test]
fn one_empty_listing_and_then_silence_make_no_leader_forget_a_booting_machine() {
    for is_new_leader in [false, true] {
        let mut world = workers();
        world.cloud("workers").boot = minutes(4);
        world.deploy("web", 1, pod().cores(3));
        let mut world = world.start();
        world.run(seconds(30));
        world.cloud("workers").listings = Listings::AreEmpty;
        if is_new_leader {
            world.restart();
        }
        world.run(seconds(15));
        world.cloud("workers").listings = Listings::Hang;
        world.run(minutes(10));
        let outcome = (world.bought(), world.said("ScaleUpFailed"));
        assert_eq!(outcome, (1, vec![]), "{}", world.story());
    }
}

/// A new leader has a waiting pod, and a Node that was like those of its empty group.
fn beside_a_lookalike(change: impl FnOnce(&mut World)) -> World {
    let mut world = workers().sized(0, 1).nodes(1);
    world.move_out("workers", "workers-1");
    change(&mut world);
    world.deploy("web", 2, pod().cores(3));
    world.restart();
    world
}

#[test]
fn a_control_plane_node_is_no_lookalike_and_an_unready_one_is_only_for_a_minute() {
    let role = "node-role.kubernetes.io/control-plane";
    let mut world = beside_a_lookalike(|world| {
        world.edit_node("workers-1", |node| node.labels = node.labels.with(role, ""));
    });
    assert!(world.time_to(Call::Order) < seconds(1), "{}", world.story());

    let mut world = beside_a_lookalike(|world| world.set_ready("workers-1", false));
    assert!((60..=90).contains(&world.time_to(Call::Order).as_secs()), "{}", world.story());
}

#[test]
fn the_status_says_what_is_presumed() {
    let mut world = beside_a_lookalike(|_| {});
    world.run(seconds(30));
    let message = world.status().message.unwrap_or_default();
    assert!(message.contains("group workers lists no machine"), "{message}");
}
