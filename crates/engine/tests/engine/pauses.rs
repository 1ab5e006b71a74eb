//! The brake.

use bellows_engine::Pause;

use crate::draining::at;
use crate::world::*;

/// A waiting pod that only `workers` can take, and an idle node in `small`.
fn under(pauses: Option<Vec<Pause>>) -> World {
    let mut world = workers().group("small", cores(1)).nodes(1);
    world.deploy("web", 1, pod().cores(3));
    world.set_pauses(pauses);
    let mut world = world.start();
    world.run(minutes(30));
    world
}

fn bought_and_removed(world: &World) -> (u32, usize) {
    (world.bought(), world.released().len())
}

#[test]
fn a_pause_stops_all_scaling_until_it_is_lifted() {
    let mut world = under(Some(vec![Pause::default()]));
    assert_eq!(bought_and_removed(&world), (0, 0));
    assert_eq!(world.status().message.unwrap(), "scaling of all groups is paused");
    world.assert_said("NotTriggerScaleUp", "run bellows resume");
    world.assert_at_rest();
    world.resume();
    assert!(world.time_to(Call::Order) < seconds(1));
    world.run_to(Call::Release);
}

#[test]
fn a_pause_of_one_group_leaves_the_others_alone() {
    let of = |group: &str| Some(vec![Pause { group: Some(group.into()), ..Pause::default() }]);
    assert_eq!(bought_and_removed(&under(of("workers"))), (0, 1));
    assert_eq!(bought_and_removed(&under(of("small"))), (1, 0));
}

#[test]
fn a_pause_of_scale_down_still_buys() {
    let pause = Pause { scale_down_only: true, ..Pause::default() };
    assert_eq!(bought_and_removed(&under(Some(vec![pause]))), (1, 0));
}

#[test]
fn a_pause_ends_by_itself() {
    let until = Some(world().now + minutes(40));
    let mut world = under(Some(vec![Pause { until, ..Pause::default() }]));
    assert_eq!(world.time_to(Call::Order).as_secs(), 599);
    assert_eq!(world.status().message, None);
    world.run_to(Call::Release);
}

#[test]
fn pauses_that_cannot_be_read_stop_all_scaling() {
    let mut world = under(None);
    assert_eq!(bought_and_removed(&world), (0, 0));
    assert!(world.status().message.unwrap().contains("pauses cannot be read"));
    world.resume();
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn a_pause_drops_an_order_that_has_not_left() {
    let mut world = workers().start();
    world.deploy("web", 1, pod().cores(3));
    world.run_to(Call::Save);
    world.pause(Pause::default());
    world.run(minutes(1));
    assert_eq!((world.bought(), world.stored), (0, None));
}

#[test]
fn a_pause_undoes_a_drain_at_once() {
    for was_unreadable in [false, true] {
        let mut world = at(Call::Mark);
        if was_unreadable {
            world.set_pauses(None);
        }
        world.run(seconds(2));
        world.pause(Pause::default());
        world.run(seconds(1));
        assert!(world.is_kept("workers-1") && world.evictions().is_empty());
    }
}

#[test]
fn a_pause_holds_a_committed_node_without_taking_it_back() {
    let mut world = at(Call::Commit);
    world.pause(Pause::default());
    world.run(minutes(30));
    assert!(world.node("workers-1").committed);
    world.resume();
    assert!(world.time_to(Call::Release) < seconds(1));
}

#[test]
fn no_pod_is_told_of_a_pause_before_the_pauses_are_read() {
    let mut world = workers();
    world.set_pauses(None);
    world.create(pod().cores(3));
    let mut world = world.start();
    world.resume();
    world.run(seconds(2));
    assert_eq!((world.said("NotTriggerScaleUp").len(), world.bought()), (0, 1));
}
