//! Pods that lose their seats while the scheduler is still binding others.

use std::time::Duration;

use crate::world::*;

const BINDING_GAP: Duration = millis(500);

/// Starts with many small pods that are booked on `home-1`, and that only the test binds.
fn with_small_pods(world: World) -> World {
    let mut world = world.group("home", cores(2)).sized(1, 1).nodes(1);
    world.habits.schedules = false;
    world.deploy("small", 40, pod().millicores(10).selecting("group", "home"));
    world.start()
}

/// Two large pods that are booked on a node each, at the start of a landing.
fn two_booked() -> World {
    let mut world = workers().nodes(2);
    world.deploy("web", 2, pod().cores(3));
    let mut world = with_small_pods(world);
    keep_binding(&mut world, seconds(1));
    world
}

fn keep_binding(world: &mut World, duration: Duration) {
    let end = world.now + duration;
    while world.now < end {
        let next = world.cluster.pods_owned_by("small").find(|(_, pod)| pod.node.is_none());
        let name = next.expect("a small pod is left").1.name.clone();
        world.edit_pod(&name, |pod| pod.node = Some("home-1".into()));
        world.run(BINDING_GAP);
    }
}

#[test]
fn pods_displaced_during_a_landing_are_bought_for_together_when_it_ends() {
    let mut world = two_booked();
    for node in ["workers-1", "workers-2"] {
        world.create(pod().cores(3).on(node));
        keep_binding(&mut world, seconds(3));
    }
    assert_eq!(world.orders(), []);
    world.run(seconds(1));
    assert_eq!(world.orders(), [("workers", 2)]);
}

#[test]
fn a_displaced_pod_waits_ten_seconds_at_most() {
    let mut world = two_booked();
    let displaced_at = world.now;
    world.create(pod().cores(3).on("workers-1"));
    keep_binding(&mut world, seconds(15));
    assert_eq!(world.orders(), [("workers", 1)]);
    assert_eq!(world.times(Call::Order)[0].since(displaced_at).as_secs(), 10);
}

#[test]
fn a_stock_out_during_a_landing_moves_on_at_once() {
    let mut world = with_small_pods(crate::failures::with_fallback(Fate::OutOfStock));
    keep_binding(&mut world, seconds(3));
    assert_eq!(world.orders(), [("cheap", 1), ("dear", 1)]);
}
