//! Objects that turn unreadable.

use std::sync::Arc;

use bellows_engine::{Event, Sight};
use bellows_model::{
    Buffer, BufferSource, Key, Kind, Object, Pod, Resource, Resources, SafeToEvict, Shape,
    Unmodelled, Workload,
};

use crate::buffers::{buffer, template};
use crate::world::*;

/// Tells of an unreadable object twice: as a change, and in a new list.
fn spoil(world: &mut World, (kind, key): (Kind, Key), stand_in: Option<Object>) {
    let spoilt = Event::Unreadable(kind, key, stand_in);
    world.tell(spoilt.clone());
    world.tell(Event::Sight(kind, Sight::Listing));
    world.tell(spoilt);
    world.tell(Event::Sight(kind, Sight::Live));
}

pub fn spoil_pod(world: &mut World, pod: Pod) {
    let requests = Resources::default().with(Resource::Pods, 1);
    let shape = Shape { requests, unmodelled: Some(Unmodelled::Unreadable), ..Shape::default() };
    let stand_in = Pod { shape: Arc::new(shape), safe_to_evict: SafeToEvict::No, ..pod };
    world.tell(Event::Unreadable(Kind::Pod, stand_in.key(), Some(Object::Pod(stand_in))));
}

/// Two replicas' worth of spare room for the ReplicaSet `web`.
fn share_of_web() -> Object {
    let (group, kind, name) = ("apps".into(), "ReplicaSet".into(), "web".into());
    let source = Some(BufferSource::Workload { group, kind, name });
    Object::Buffer(Buffer { source, replicas: None, percentage: Some(200), ..buffer(0) })
}

#[test]
fn a_buffer_keeps_its_nodes_when_it_or_its_template_turns_unreadable() {
    for spoilt in [template(3), Object::Buffer(buffer(2))] {
        let mut world = workers().nodes(2);
        world.put(template(3));
        world.put(Object::Buffer(buffer(2)));
        let mut world = world.start();
        spoil(&mut world, spoilt.identity(), None);
        world.run(minutes(30));
        assert_eq!(world.count(Call::Mark), 0, "{}", world.story());
    }
}

#[test]
fn a_buffer_keeps_its_nodes_when_its_workload_and_that_ones_pod_turn_unreadable() {
    let mut world = workers().nodes(3).running("workers-1", "web", pod().cores(3));
    world.put(share_of_web());
    let mut world = world.start();
    let web = workload(Kind::ReplicaSet, "web", 0, pod());
    let stand_in = Object::Workload(Workload { held: true, template: None, ..web });

    spoil(&mut world, stand_in.identity(), Some(stand_in));
    let running = world.pods_on("workers-1").remove(0);
    spoil_pod(&mut world, running);
    world.run(minutes(30));

    assert_eq!((world.count(Call::Mark), world.bought()), (0, 0), "{}", world.story());
}

#[test]
fn a_pod_that_turns_unreadable_during_a_drain_is_not_evicted() {
    let world = workers().nodes(2).running("workers-1", "web", pod().cores(1));
    let mut world = world.running("workers-2", "big", pod().cores(3)).start();
    world.run_to(Call::Mark);

    let running = world.pods_on("workers-1").remove(0);
    spoil_pod(&mut world, running);
    world.run(minutes(5));

    let outcome = (world.evictions(), world.has_node("workers-1"));
    assert_eq!(outcome, (vec![], true), "{}", world.story());
}
