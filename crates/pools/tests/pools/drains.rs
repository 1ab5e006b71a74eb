//! Nodes that are being removed.

use bellows_model::keys;

use crate::world::*;

#[test]
fn only_a_claimed_sandbox_pins_its_node() {
    let mut world = World::warm(2);
    let pinned = |world: &World| {
        let mut pods = world.names(Pod);
        pods.retain(|it| {
            world.get(Pod, it)["metadata"]["annotations"][keys::SAFE_TO_EVICT] != "true"
        });
        pods
    };
    let sandbox = world.take_sandbox("a", json!({}));
    assert_eq!(pinned(&world), [sandbox]);

    world.release("a");
    world.settle();
    assert_eq!((pinned(&world).len(), world.count(Pod)), (0, 2));
}

#[test]
fn nothing_is_bound_on_a_closing_node_and_the_pool_makes_up_for_it() {
    let mut world = World::warm(3);
    let stranded = world.sandboxes_on(NODES[0]).remove(0);

    world.close_node(NODES[0]);
    world.claim_many(3);
    world.settle();
    assert_eq!(world.bound(), 3);
    assert!(world.status(Sandbox, &stranded)["claim"].is_null());

    world.open_node(NODES[0]);
    world.settle();
    world.assert_holds(3);
}

#[test]
fn a_drain_that_swaps_first_wins_and_the_claim_gets_another_sandbox() {
    let mut world = World::warm(1);
    let sandbox = world.names(Sandbox).remove(0);
    world.lags.insert(Sandbox, seconds(2));

    assert!(world.win_for_drain(&sandbox));

    assert_ne!(world.take_sandbox("a", json!({})), sandbox);
    world.evict(&sandbox);
    world.settle();
    world.assert_holds(1);
}

#[test]
fn a_sandbox_that_a_drain_has_won_and_never_evicts_is_not_left_behind() {
    let mut world = World::warm(1);
    let sandbox = world.sandboxes_on(NODES[0]).remove(0);
    world.close_node(NODES[0]);
    world.win_for_drain(&sandbox);
    world.run(seconds(5));
    assert_eq!(world.status(Sandbox, &sandbox)["phase"], "Terminating");
    assert_eq!(world.reason(Sandbox, &sandbox), "NodeDraining");

    world.settle();

    assert!(!world.has(Sandbox, &sandbox));
    world.assert_holds(1);
}

#[test]
fn a_sandbox_that_is_released_on_a_closing_node_moves_and_is_not_doubled() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.close_node(NODES[0]);

    world.release("a");
    world.settle();

    assert_eq!((world.names(Sandbox), world.store.created(Sandbox)), (vec![sandbox], 1));
    assert_eq!((world.sandboxes_on(NODES[0]).len(), world.counts()), (0, [1, 1, 0]));
}

#[test]
fn a_sandbox_on_a_deleted_node_is_made_up_for_and_never_bound() {
    let mut world = World::warm(1);
    let dead = world.sandboxes_on(NODES[0]).remove(0);

    world.pools.set_host(&NODES[0].into(), None);
    world.settle();

    assert_eq!(world.counts(), [1, 1, 0]);
    assert_ne!(world.take_sandbox("a", json!({})), dead);
}

#[test]
fn a_ready_sandbox_is_bound_before_its_node_has_been_seen() {
    let mut world = World::warm(1);
    let sandbox = world.names(Sandbox).remove(0);
    world.store.patch(Pod, &sandbox, json!({"spec": {"nodeName": "brand-new"}}));

    assert_eq!(world.take_sandbox("a", json!({})), sandbox);
}

#[test]
fn a_starting_sandbox_that_a_drain_evicts_gets_no_second_pod() {
    let mut world = World::warm(0);
    world.scale(1);
    world.run(seconds(2));
    let sandbox = world.names(Sandbox).remove(0);

    assert!(world.win_for_drain(&sandbox));
    world.evict(&sandbox);
    world.settle();

    world.assert_holds(1);
    assert_eq!(world.store.created(Pod), 2);
}

#[test]
fn sandboxes_that_keep_landing_on_a_closing_node_are_made_ever_more_slowly() {
    let mut world = World::warm(1);
    world.close_node(NODES[0]);

    for _ in 0..600 {
        for pod in world.names(Pod) {
            world.store.patch(Pod, &pod, json!({"spec": {"nodeName": NODES[0]}}));
        }
        world.run(seconds(1));
    }

    assert!(world.store.created(Sandbox) < 20, "{}", world.store.created(Sandbox));
}
