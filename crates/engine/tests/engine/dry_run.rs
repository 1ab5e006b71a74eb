//! Only saying what would be done. The watchdog fails any call that would change something.

use bellows_model::{InstanceState, Object, keys};

use crate::buffers::{buffer, template};
use crate::consolidation::wasteful;
use crate::world::*;

fn dry(world: World) -> World {
    let mut world = world.with(|it| it.dry_run = true).start();
    world.run(minutes(30));
    world
}

fn costs(world: &World) -> (f64, Option<f64>) {
    (world.status().hourly_cost, world.status().dry_run_hourly_cost)
}

#[test]
fn a_purchase_is_reported_once_with_its_cost() {
    let mut world = workers().priced(2.0);
    world.deploy("web", 3, pod().cores(3));
    let mut world = dry(world);
    assert_eq!(world.said("DryRun"), ["would grow workers 0->3 (max: 20), for 6.000 an hour"]);
    assert_eq!(costs(&world), (0.0, Some(6.0)));
    world.assert_at_rest();
    world.deploy("web", 0, pod());
    world.run(seconds(1));
    assert_eq!(costs(&world), (0.0, Some(0.0)));
}

#[test]
fn a_removal_is_reported_once_and_taken_back_when_the_node_is_needed() {
    let mut world = dry(workers().sized(1, 9).priced(2.0).nodes(3));
    assert_eq!((world.said("DryRun").len(), costs(&world)), (2, (6.0, Some(2.0))));
    world.assert_at_rest();
    world.deploy("web", 3, pod().cores(3));
    world.run(seconds(2));
    assert_eq!(costs(&world), (6.0, Some(6.0)));
}

#[test]
fn a_consolidation_is_reported_once_with_its_saving() {
    let mut world = dry(wasteful(1, |_| {}));
    assert_eq!((world.said("DryRun").len(), costs(&world)), (1, (8.0, Some(1.0))));
    world.assert_at_rest();
}

#[test]
fn another_autoscalers_taints_machines_and_buffers_are_left_alone() {
    let mut world = workers().nodes(2);
    world.taint("workers-1", keys::TO_BE_DELETED);
    world.edit_node("workers-2", |node| node.committed = true);
    world.make_machine("workers", InstanceState::Failed("OutOfStock".into()));
    world.put(template(3));
    world.put(Object::Buffer(buffer(1)));
    let mut world = dry(world);
    world.shut_down();
    world.assert_said("DryRun", "would grow workers");
}
