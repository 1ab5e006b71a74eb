//! What becomes of a sandbox after its claim.

use bellows_model::Key;

use crate::world::*;

#[test]
fn retain_gives_the_sandbox_a_new_pod_before_anybody_else_gets_it() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    let used = world.instance_uid(&sandbox);
    world.stop_time = minutes(2);
    world.claim("b");

    world.release("a");
    world.run(minutes(1));
    let status = world.status(Sandbox, &sandbox);
    assert_eq!([&status["phase"], &status["resetVmiUid"]], ["Resetting", &used]);
    assert_eq!(world.phase("b"), "Pending");

    world.settle();
    assert_eq!(world.sandbox_of("b"), sandbox);
    let status = world.status(Sandbox, &sandbox);
    assert!(status["resetVmiUid"].is_null() && status["resetIssuedAt"].is_null());
    assert_ne!(status["instanceUid"], used);
}

#[test]
fn delete_destroys_the_sandbox_and_the_pool_replaces_it() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({"lifecycle": {"shutdownPolicy": "Delete"}}));

    world.release("a");
    world.settle();

    assert!(!world.has(Sandbox, &sandbox));
    world.assert_holds(1);
}

#[test]
fn a_policy_that_is_changed_after_the_bind_counts() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.change_spec(Claim, "a", json!({"lifecycle": {"shutdownPolicy": "Delete"}}));
    world.run(seconds(1));

    world.release("a");
    world.restart();
    world.settle();

    assert!(!world.has(Sandbox, &sandbox));
}

#[test]
fn a_reset_that_never_ends_gives_way_to_a_new_sandbox() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.stop_time = minutes(30);

    world.release("a");
    world.run(minutes(9));
    assert!(world.has(Sandbox, &sandbox));

    world.run(minutes(2));
    assert!(!world.has(Sandbox, &sandbox));
    assert_eq!(world.counts(), [1, 1, 0]);
}

#[test]
fn a_claim_outlives_its_pool_and_then_takes_its_sandbox_along() {
    let mut world = World::warm(3);
    let sandbox = world.take_sandbox("a", json!({}));

    world.store.delete(Template, "small");
    world.store.delete(Pool, "warm");
    world.settle();
    assert_eq!((world.names(Sandbox), world.phase("a")), (vec![sandbox], "Bound"));

    world.release("a");
    world.settle();
    world.assert_holds(0);
    assert_eq!(world.pools.gauges().count(), 0);
}

#[test]
fn a_claim_fails_when_its_pod_or_its_sandbox_is_lost() {
    let failed = json!({"status": {"phase": "Failed", "reason": "Evicted"}});
    type Loss<'a> = &'a dyn Fn(&mut Store, &str);
    let losses: [Loss; 3] = [
        &|store, name| store.delete(Pod, name),
        &|store, name| store.patch(Pod, name, failed.clone()),
        &|store, name| store.delete(Sandbox, name),
    ];
    for lose in losses {
        let mut world = World::warm(1);
        let sandbox = world.take_sandbox("a", json!({}));

        lose(&mut world.store, &sandbox);
        world.settle();

        assert_eq!((world.phase("a"), world.reason(Claim, "a")), ("Failed", "SandboxLost"));
        assert_eq!(world.events, ["SandboxLost a"]);
        assert_eq!(world.counts(), [1, 1, 0]);
        world.assert_holds(1);
    }
}

fn spoil_pool(world: &mut World) -> (String, Value) {
    let name = world.names(Pool).remove(0);
    world.pools.set_unreadable_pool(&Key::new(NAMESPACE, name.as_str()));
    let stored = world.get(Pool, &name).clone();
    (name, stored)
}

#[test]
fn a_pool_that_turns_unreadable_serves_on_and_is_not_written_to() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    world.settle();
    let (pool, stored) = spoil_pool(&mut world);

    world.release("a");
    world.run(minutes(1));
    world.claim("b");
    world.settle();

    assert_eq!(world.sandbox_of("b"), sandbox);
    assert_eq!(world.get(Pool, &pool), &stored);
}

#[test]
fn a_released_sandbox_waits_for_a_pool_that_was_never_read() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    let used = world.instance_uid(&sandbox);
    world.settle();
    let name = world.names(Pool).remove(0);
    world.show(Pool, &name, None);
    let (pool, stored) = spoil_pool(&mut world);

    world.release("a");
    world.settle();
    assert!(world.has(Sandbox, &sandbox));

    world.show(Pool, &pool, Some(&stored));
    world.settle();
    assert_eq!(world.take_sandbox("b", json!({})), sandbox);
    assert_ne!(world.instance_uid(&sandbox), used);
}
