//! Sandboxes that are virtual machines.

use bellows_pools::Hypervisor;

use crate::world::*;

#[test]
fn a_released_machine_boots_a_new_instance_and_keeps_its_definition() {
    let mut world = World::with(json!({"runtime": "kubevirt"}), json!({}));
    let sandbox = world.take_sandbox("a", json!({}));
    let used = world.instance_uid(&sandbox);
    assert_eq!(world.status(Sandbox, &sandbox)["vmName"], sandbox);

    world.release("a");
    assert_eq!(world.take_sandbox("b", json!({})), sandbox);

    assert_ne!(world.instance_uid(&sandbox), used);
    assert_eq!([Vm, Vmi].map(|kind| world.store.created(kind)), [1, 2]);
    world.release("b");
    world.scale(0);
    world.settle();
    world.assert_holds(0);
    assert_eq!(world.count(Vm) + world.count(Vmi), 0);
}

#[test]
fn a_machine_that_comes_back_on_a_fresh_disk_fails_its_claim() {
    let mut world = World::with(json!({"runtime": "kubevirt"}), json!({}));
    let sandbox = world.take_sandbox("a", json!({}));
    world.evict(&sandbox);
    world.settle();
    assert_eq!((world.reason(Claim, "a"), world.counts()), ("SandboxLost", [1, 1, 0]));
}

#[test]
fn a_pool_says_that_kubevirt_is_missing_and_starts_when_it_comes() {
    let mut world = World::new();
    world.hypervisor = Hypervisor::Absent;
    world.add_template("small", json!({"runtime": "kubevirt"}));
    world.add_pool("warm", json!({}));
    world.settle();
    assert_eq!(world.reason(Pool, "warm"), "KubeVirtMissing");
    assert_eq!(world.reason(Sandbox, &world.names(Sandbox)[0]), "KubeVirtMissing");

    world.hypervisor = Hypervisor::Seen;
    world.settle();
    assert_eq!((world.reason(Pool, "warm"), world.counts()), ("Working", [1, 1, 0]));
}
