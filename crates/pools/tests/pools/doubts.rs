//! Unsure means keep.

use bellows_pools::Hypervisor;

use crate::world::*;

#[test]
fn what_is_in_use_survives_a_watch_that_wrongly_shows_it_as_gone() {
    for (runtime, kinds) in [("gvisor", [Claim, Sandbox, Pod]), ("kubevirt", [Pool, Vm, Vmi])] {
        for kind in kinds {
            let mut world = World::with(json!({"runtime": runtime}), json!({}));
            let sandbox = world.take_sandbox("a", json!({}));
            let instance = world.instance_uid(&sandbox);
            let name = world.names(kind).remove(0);

            world.show(kind, &name, None);
            world.run(minutes(5));
            world.restart();
            world.settle();

            assert_eq!(world.phase("a"), "Bound", "{kind:?}");
            assert_eq!((world.instance_uid(&sandbox), world.counts()), (instance, [1, 0, 1]));
        }
    }
}

#[test]
fn nothing_is_done_to_machines_that_cannot_be_seen() {
    let mut world = World::with(json!({"runtime": "kubevirt"}), json!({"replicas": 8}));
    world.take_sandbox("a", json!({}));
    let sandboxes = |world: &World| -> Vec<Value> {
        world.store.all(Sandbox).map(|(_, sandbox)| sandbox.clone()).collect()
    };
    let before = sandboxes(&world);

    world.hypervisor = Hypervisor::Unseen("virtualmachines are being listed again".into());
    world.set_image("image:2");
    world.claim("b");
    world.run(minutes(5));

    assert_eq!(sandboxes(&world), before);
    assert_eq!(world.reason(Pool, "warm"), "FailedWatch");
    world.hypervisor = Hypervisor::Seen;
    world.settle();
    assert_eq!(world.counts(), [8, 6, 2]);
}

#[test]
fn a_sandbox_whose_holder_is_erased_by_hand_stays_with_its_claim() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));

    world.store.patch(Sandbox, &sandbox, json!({"status": {"claim": null}}));
    world.claim("b");
    world.run(minutes(1));

    assert_eq!(world.status(Sandbox, &sandbox)["claim"]["name"], "a");
    assert_eq!(world.phase("b"), "Pending");
}
