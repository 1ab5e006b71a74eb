//! Steering pods to the nodes that were bought for them.

use bellows_engine::Effect;

use crate::world::*;

/// The pod `web`, at the moment its machine registers. The scheduler stands still from then on.
fn as_its_node_arrives(mut world: World) -> World {
    world.create(pod().cores(3).named("web"));
    let mut world = world.start();
    world.run_until(|world| world.has_node("workers-1"));
    world.habits.schedules = false;
    world
}

fn hints(world: &World) -> Vec<Option<&str>> {
    let hints = world.effects.iter().filter_map(|(_, effect)| match effect {
        Effect::Hint { node, .. } => Some(node.as_deref()),
        _ => None,
    });
    hints.collect()
}

fn drop_nomination(world: &mut World) {
    world.edit_pod("web", |pod| pod.nominated_node = None);
}

#[test]
fn a_pod_is_hinted_as_its_node_arrives() {
    let mut world = as_its_node_arrives(workers());
    assert_eq!(hints(&world), []);
    world.run(seconds(1));
    assert_eq!(hints(&world), [Some("workers-1")]);
}

#[test]
fn hints_keep_a_tight_packing_that_the_scheduler_would_spoil() {
    let bought = |steer| {
        let mut world = workers().with(|it| it.scale_up.steer = steer);
        world.deploy("a-small", 4, pod().cores(1));
        world.deploy("b-large", 2, pod().cores(4));
        let mut world = world.start();
        world.run(minutes(3));
        assert_eq!(world.waiting(), 0);
        assert_eq!(hints(&world).is_empty(), !steer);
        world.bought()
    };
    assert_eq!((bought(true), bought(false)), (3, 5));
}

#[test]
fn a_hint_that_the_scheduler_keeps_dropping_is_renewed_when_the_node_turns_ready() {
    let mut world = as_its_node_arrives(workers());
    for _ in 0..12 {
        world.run(millis(300));
        drop_nomination(&mut world);
    }
    world.run(millis(300));
    assert_eq!(world.pod("web").nominated_node, None, "it does not fight the scheduler for ever");
    assert_eq!(world.pod("web").hinted_node, None, "nor claim a later nomination as its own");
    world.run(seconds(2));
    assert_eq!(world.pod("web").nominated_node.as_deref(), Some("workers-1"));
}

#[test]
fn a_hint_that_is_dropped_before_its_answer_comes_is_renewed() {
    let mut world = workers();
    world.delays.insert(Call::Hint, seconds(7));
    let mut world = as_its_node_arrives(world);
    world.run(seconds(1));
    drop_nomination(&mut world);
    world.run(seconds(8));
    assert_eq!(world.pod("web").nominated_node.as_deref(), Some("workers-1"));
}

#[test]
fn a_foreign_nomination_and_another_schedulers_pod_get_no_hint() {
    let mut world = workers().with(|it| it.scale_up.bypassed_schedulers = vec!["batch".into()]);
    world.create(pod().cores(1).shaped(|shape| shape.scheduler = Some("batch".into())));
    let mut world = as_its_node_arrives(world);
    world.edit_pod("web", |pod| pod.nominated_node = Some("elsewhere".into()));
    world.run(minutes(1));
    world.shut_down();
    assert_eq!(hints(&world), []);
}

#[test]
fn a_hinted_pod_whose_node_is_gone_loses_its_hint_and_is_demand_again() {
    let mut world = as_its_node_arrives(workers());
    world.run(seconds(1));
    world.destroy("workers", "workers-1");
    world.run(seconds(2));
    assert_eq!((hints(&world), world.bought()), (vec![Some("workers-1"), None], 2));
}

#[test]
fn a_hinted_pod_whose_room_was_taken_is_demand_again() {
    let mut world = as_its_node_arrives(workers());
    world.run(seconds(10));
    world.land("workers-1", "other", pod().cores(2));
    world.run(seconds(2));
    assert_eq!((world.pod("web").nominated_node.clone(), world.bought()), (None, 2));
}

#[test]
fn a_hint_that_the_scheduler_never_follows_is_withdrawn() {
    let mut world = as_its_node_arrives(workers());
    world.run(minutes(4));
    assert_eq!(hints(&world), [Some("workers-1"), None]);
}

#[test]
fn a_shutdown_withdraws_hints_even_those_in_flight() {
    for wait in [millis(0), seconds(1)] {
        let mut world = as_its_node_arrives(workers());
        world.run_to(Call::Hint);
        world.run(wait);
        world.shut_down();
        assert_eq!(
            (&world.pod("web").nominated_node, &world.pod("web").hinted_node),
            (&None, &None)
        );
    }
}

#[test]
fn of_many_hints_those_of_the_largest_pods_go_first_and_all_follow() {
    let mut world = world().group("workers", cores(64));
    world.habits.schedules = false;
    world.deploy("a-small", 60, pod().millicores(100));
    world.deploy("b-large", 1, pod().cores(8));
    let mut world = world.start();
    world.run(minutes(2));
    let first = world.calls(Call::Hint).next().map(|(_, effect)| format!("{effect:?}"));
    assert!(first.is_some_and(|hint| hint.contains("b-large")));
    assert_eq!(world.cluster.pods().filter(|(_, pod)| pod.is_hinted()).count(), 61);
}
