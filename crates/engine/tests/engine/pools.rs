//! Buying for a whole sandbox pool as soon as its first pod shows what the rest will be like.

use bellows_engine::Event;
use bellows_model::{Forecast, Key, Pod, Requirement, keys};

use crate::unreadable::spoil_pod;
use crate::world::*;

/// Each needs a machine to itself.
fn sandbox() -> PodBuilder {
    pod().cores(3)
}

fn announce(world: &mut World, size: u32) {
    let forecast = Forecast {
        target: Key::new(NAMESPACE, "box"),
        kind: None,
        selector: [Requirement::equals(keys::POOL, "box")].into_iter().collect(),
        replicas: size,
        steps: Vec::new(),
        expires: world.now + minutes(1),
    };
    world.tell(Event::Forecast(Key::new(NAMESPACE, "pool box"), Some(forecast)));
}

#[test]
fn a_pool_that_starts_from_zero_gets_one_order_with_or_without_look_ahead() {
    for look_ahead in [true, false] {
        let mut world = workers().with(|it| it.scale_up.look_ahead = look_ahead).start();
        world.pool("box", 1, sandbox());
        world.run(millis(100));
        announce(&mut world, 12);
        world.run(seconds(1));
        assert_eq!(world.orders(), [("workers", 12)]);
        world.assert_said(
            "ScaledUpGroup",
            "for 1 pod, and for 11 more sandboxes of pool default/box",
        );

        for size in 2..=12 {
            world.pool("box", size, sandbox());
            world.run(seconds(1));
        }
        world.run(minutes(2));
        assert_eq!((world.bought(), world.waiting()), (12, 0));
    }
}

#[test]
fn a_sandbox_that_is_ending_neither_counts_nor_shapes_the_next() {
    let mut world = workers().nodes(2);
    world.warm("workers-1", "box", sandbox());
    let mut world = world.start();
    let ending = world.start_sandbox("box", pod().cores(1).on("workers-2"));
    let deadline = world.now + seconds(30);
    world.edit_pod(&ending, |pod| pod.deleted = Some(deadline));
    announce(&mut world, 5);
    world.run(seconds(1));
    assert_eq!(world.orders(), [("workers", 3)]);
}

#[test]
fn a_sandbox_that_cannot_be_read_does_not_shape_the_next() {
    let mut world = workers().nodes(1);
    world.warm("workers-1", "box", sandbox());
    let mut world = world.start();
    let sibling = world.pods_on("workers-1").remove(0);
    let (name, uid, created) = ("odd".into(), "odd".into(), world.now);
    spoil_pod(&mut world, Pod { name, uid, created, node: None, ..sibling });
    announce(&mut world, 5);
    world.run(seconds(1));
    assert_eq!(world.orders(), [("workers", 3)]);
}

#[test]
fn a_sandbox_on_a_closing_node_does_not_count_towards_the_size() {
    let mut world = workers().nodes(1);
    world.start_sandbox("box", sandbox().on("workers-1"));
    world.edit_node("workers-1", |node| node.cordoned = true);
    let mut world = world.start();
    announce(&mut world, 4);
    world.run(seconds(1));
    assert_eq!(world.orders(), [("workers", 4)]);
}
