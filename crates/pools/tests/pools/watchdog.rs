//! The watchdog does notice a leader that breaks the rules.

use bellows_pools::{Step, Version};

use crate::world::*;

fn any_version(world: &World, kind: Kind, name: &str) -> Version {
    let uid = text(&world.get(kind, name)["metadata"]["uid"]).into();
    Version { kind, name: name.into(), uid, resource_version: None }
}

#[test]
#[should_panic(expected = "a sandbox in use was destroyed or reset")]
fn it_stops_a_leader_that_destroys_a_claimed_sandbox() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.call(&Step::Delete(any_version(&world, Sandbox, &sandbox)), None).unwrap();
}

#[test]
#[should_panic(expected = "a used instance was handed on")]
fn it_stops_a_leader_that_frees_a_sandbox_without_wiping_it() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.release("a");
    let free = json!({"status": {"claim": null}});
    world.call(&Step::Patch(any_version(&world, Sandbox, &sandbox), free), None).unwrap();
    world.take_sandbox("b", json!({}));
}
