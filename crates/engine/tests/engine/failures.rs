//! A cloud that refuses, runs out of stock, loses machines or cannot be read.

use bellows_model::{InstanceState, Key, Kind, Object};
use bellows_nodes::fixtures::node;

use crate::world::*;

/// One waiting pod, a cheap group whose machines meet a fate, and a dearer one that works.
pub fn with_fallback(fate: Fate) -> World {
    let mut world =
        world().group("cheap", cores(4)).priced(1.0).group("dear", cores(4)).priced(2.0);
    world.cloud("cheap").fate = fate;
    world.deploy("web", 1, pod().cores(3));
    world
}

fn with_stray_machine(min: u32) -> World {
    let mut world = workers().sized(min, 9).nodes(1).running("workers-1", "web", pod().cores(3));
    world.make_machine("workers", InstanceState::Running);
    world
}

#[test]
fn a_refusal_moves_on_to_the_next_group_at_once() {
    let mut world = with_fallback(Fate::Boots);
    world.cloud("cheap").order_replies.push_back(Reply::Refused);
    let world = world.start();
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
    world.assert_said("FailedToScaleUpGroup", "Quota: no; next try in 5m");
}

#[test]
fn refusals_back_a_group_off_for_longer_each_time() {
    let mut world = workers();
    world.cloud("workers").order_replies.extend([Reply::Refused; 5]);
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(100));
    assert_eq!(world.gaps(Call::Order), [300, 600, 1200, 1800, 1800]);
    assert_eq!(world.waiting(), 0);
}

#[test]
fn endless_throttling_moves_on_to_the_next_group() {
    let mut world = with_fallback(Fate::Boots);
    world.cloud("cheap").order_replies.extend([Reply::Throttled; 100]);
    let mut world = world.start();
    world.run(minutes(1));
    assert_eq!((world.size("cheap"), world.size("dear"), world.waiting()), (0, 1, 0));
}

#[test]
fn a_stock_out_moves_on_at_once_and_its_machine_is_deleted() {
    let mut world = with_fallback(Fate::OutOfStock).start();
    world.run(seconds(3));
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
    world.run(minutes(10));
    assert_eq!((world.bought(), world.released(), world.waiting()), (2, vec!["cheap-1"], 0));
    world.assert_said("ScaleUpFailed", "OutOfStock");
}

#[test]
fn a_machine_that_the_cloud_takes_back_or_forgets_is_a_failure_too() {
    for fate in [Fate::TakenBack, Fate::Vanishes] {
        let mut world = with_fallback(fate).start();
        world.run(minutes(3));
        assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)], "{fate:?}");
    }
}

#[test]
fn untried_groups_go_before_failed_ones_whose_backoff_is_over() {
    let mut world = world();
    for (id, price) in [("a", 1.0), ("b", 2.0), ("c", 3.0), ("d", 4.0)] {
        world = world.group(id, cores(4)).priced(price);
        world.cloud(id).fate = if id == "d" { Fate::Boots } else { Fate::NeverRegisters };
    }
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run_until(|world| world.waiting() == 0);
    assert_eq!(world.orders(), [("a", 1), ("b", 1), ("c", 1), ("d", 1)]);
}

#[test]
fn a_machine_that_never_registers_is_given_up_after_the_provision_time() {
    let mut world = with_fallback(Fate::NeverRegisters).start();
    world.run(minutes(20));
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
    assert_eq!((world.gaps(Call::Order), world.released()), (vec![900], vec!["cheap-1"]));
    world.assert_said("ScaleUpTimedOut", "did not register within 15m");
}

#[test]
fn a_node_that_never_turns_ready_backs_its_group_off_and_is_removed() {
    let mut world = with_fallback(Fate::NeverReady).start();
    world.run(minutes(50));
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
    assert_eq!((world.released(), world.waiting()), (vec!["cheap-1"], 0));
}

#[test]
fn a_stray_machine_is_deleted_below_the_minimum_only_by_force() {
    for (min, force, released) in [(0, false, 1), (2, false, 0), (2, true, 1)] {
        let world = with_stray_machine(min).with(|it| it.upkeep.force_delete_unregistered = force);
        let mut world = world.start();
        world.run(minutes(14));
        assert_eq!(world.count(Call::Release), 0);
        world.run(minutes(30));
        assert_eq!(world.count(Call::Release), released);
        assert_eq!(world.said("DeleteUnregisteredFailed").len(), 1 - released);
    }
}

#[test]
fn a_stray_machine_and_a_removal_do_not_pass_the_minimum_together() {
    let mut world = workers().sized(1, 9).nodes(1);
    world.make_machine("workers", InstanceState::Running);
    world.settings.removal.delay_after_taint = minutes(8);
    let mut world = world.start();
    world.run(minutes(60));
    assert_eq!(world.size("workers"), 1);
}

#[test]
fn a_stray_machine_stays_while_a_node_without_provider_id_could_be_it() {
    let mut world = with_stray_machine(0);
    world.put(Object::Node(node("nameless").build()));
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!(world.count(Call::Release), 0);
    world.assert_said("DeleteUnregisteredFailed", "nameless has no providerID");
}

#[test]
fn a_machine_whose_node_was_deleted_gets_the_provision_time_to_come_back() {
    let mut world = workers().nodes(2).with(|it| it.scale_down.enabled = false).start();
    world.run(minutes(30));
    world.delete(Kind::Node, &Key::global("workers-2"));
    assert_eq!(world.time_to(Call::Release), minutes(15));
}

#[test]
fn a_machine_stuck_deleting_is_deleted_once_and_scaling_goes_on() {
    let mut world = workers().sized(0, 1).nodes(1);
    world.cloud("workers").deletion = Deletion::Hangs;
    let mut world = world.start();
    world.run(minutes(60));
    world.deploy("web", 1, pod().cores(3));
    world.run(minutes(1));
    assert_eq!((world.released(), world.waiting()), (vec!["workers-1"], 0));
    world.run(minutes(5));
    world.assert_at_rest();
}

#[test]
fn a_deletion_that_the_cloud_ignores_is_repeated_with_backoff() {
    let mut world = workers().nodes(1);
    world.cloud("workers").deletion = Deletion::IsIgnored;
    let mut world = world.start();
    world.run(minutes(110));
    assert_eq!(world.gaps(Call::Release), [300, 600, 1200, 1800, 1800]);
}

#[test]
fn a_failed_machine_that_cannot_be_deleted_is_retried_with_backoff() {
    let mut world = with_fallback(Fate::OutOfStock);
    world.cloud("cheap").release_replies.extend([Reply::Refused; 4]);
    let mut world = world.start();
    world.run(minutes(10));
    assert_eq!((world.gaps(Call::Release), world.waiting()), (vec![5, 10, 20, 40], 0));
}

#[test]
fn an_empty_listing_removes_nothing_and_lowers_no_size() {
    let mut world = workers().sized(0, 2).nodes(2).start();
    world.cloud("workers").listings = Listings::AreEmpty;
    world.run(minutes(30));
    world.deploy("web", 3, pod().cores(3));
    world.run(minutes(1));
    assert_eq!((world.count(Call::Mark), world.bought()), (0, 0));
}

#[test]
fn a_deleted_machine_that_an_empty_listing_hid_does_not_fill_an_order() {
    let mut world = workers().nodes(1);
    world.cloud("workers").deletion = Deletion::Hangs;
    let mut world = world.start();
    world.run_to(Call::Release);
    world.cloud("workers").listings = Listings::AreEmpty;
    world.cloud("workers").listing_lag = seconds(20);
    world.run(seconds(15));
    world.deploy("web", 1, pod().cores(3));
    world.run_to(Call::Order);
    world.cloud("workers").listings = Listings::Work;
    world.run(minutes(10));
    assert_eq!((world.bought(), world.said("ScaleUpFailed")), (1, vec![]));
}

#[test]
fn a_group_that_cannot_be_listed_is_left_alone_until_it_can() {
    let mut world = workers().nodes(1).start();
    world.cloud("workers").listings = Listings::Fail;
    world.run(minutes(30));
    assert!(world.count(Call::List) < 80, "listings are retried with backoff");
    assert_eq!((world.count(Call::Mark), world.said("FailedToReadGroup").len()), (0, 1));
    world.deploy("web", 2, pod().cores(3));
    world.run(minutes(1));
    assert_eq!(world.bought(), 0);
    assert!(world.status().trouble.unwrap().contains("no route to the cloud"));
    world.cloud("workers").listings = Listings::Work;
    assert!(world.time_to(Call::Order) < seconds(31));
    assert_eq!(world.status().trouble, None);
}

#[test]
fn one_unreadable_group_does_not_stop_the_others() {
    let mut world = with_fallback(Fate::Boots);
    world.cloud("cheap").listings = Listings::Fail;
    let world = world.start();
    assert_eq!((world.orders(), world.status().trouble), (vec![("dear", 1)], None));
}

#[test]
fn no_machine_is_deleted_when_the_nodes_are_another_clusters() {
    let mut world = workers();
    world.make_machine("workers", InstanceState::Running);
    world.make_machine("workers", InstanceState::Failed("Error".into()));
    world.put(Object::Node(node("foreign").instance("elsewhere-1").build()));
    let mut world = world.start();
    world.run(minutes(60));
    assert_eq!(world.released(), [""; 0]);
    world.assert_said("DeleteUnregisteredFailed", "name the same cluster");
}

#[test]
fn a_machine_moved_out_of_its_group_stops_its_scale_down_only_for_a_while() {
    let mut world = workers().nodes(2).start();
    world.run(minutes(5));
    world.move_out("workers", "workers-2");
    world.run(minutes(9));
    let message = "group workers is not shrunk while its listing leaves machines out";
    assert_eq!((world.count(Call::Mark), world.status().message), (0, Some(message.into())));
    assert!(world.time_to(Call::Release) < minutes(2));
    world.run(minutes(30));
    assert_eq!((world.released(), world.status().message), (vec!["workers-1"], None));
    assert!(world.is_kept("workers-2"));
}
