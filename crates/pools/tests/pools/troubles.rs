//! What cannot start says why, is tried at a slow pace, and starts once it is mended.

use crate::world::*;

#[test]
fn a_pool_waits_for_its_template() {
    let mut world = World::new();
    world.add_pool("warm", json!({}));
    world.settle();
    assert_eq!(world.reason(Pool, "warm"), "TemplateMissing");

    world.add_template("small", json!({}));
    world.settle();
    assert_eq!(world.counts(), [1, 1, 0]);
}

#[test]
fn a_pool_that_comes_a_moment_before_its_template_raises_no_warning() {
    let mut world = World::new();
    world.add_pool("warm", json!({}));
    world.run(millis(300));
    world.add_template("small", json!({}));
    world.settle();
    assert_eq!(world.events, [""; 0]);
}

#[test]
fn a_refusal_shows_on_the_pool_and_its_claims_and_is_retried_slowly() {
    for (kind, refusal, reason) in [
        (Sandbox, "the namespace is being terminated", "FailedCreate"),
        (Service, "exceeded quota", "FailedCreate"),
        (Pod, "pod rejected: RuntimeClass \"gvisor\" not found", "RuntimeClassMissing"),
        (NetworkPolicy, "forbidden", "FailedNetworkPolicy"),
    ] {
        let mut world = World::warm(0);
        world.store.refusals.insert(kind, refusal.into());
        world.scale(2);
        world.claim("a");
        world.run(minutes(2));
        let before = world.calls;
        world.run(minutes(10));

        assert_eq!([world.reason(Pool, "warm"), world.reason(Claim, "a")], [reason; 2]);
        assert!(world.names(Sandbox).iter().all(|it| world.reason(Sandbox, it) == reason));
        assert_eq!((world.count(Pod), world.events.len()), (0, 1), "{kind:?}");
        assert!(world.calls - before <= 84, "{kind:?}: {} calls", world.calls - before);

        world.store.refusals.clear();
        world.settle();
        assert_eq!((world.counts(), world.reason(Pool, "warm")), ([2, 1, 1], "Working"));
    }
}

#[test]
fn a_large_pool_whose_pods_are_refused_stops_making_sandboxes() {
    let mut world = World::warm(0);
    world.store.refusals.insert(Pod, "exceeded quota".into());
    world.scale(5000);
    world.run(minutes(5));
    assert!(world.count(Sandbox) <= 100, "{} sandboxes", world.count(Sandbox));
    assert_eq!(world.forecast, None);
}

#[test]
fn somebody_elses_service_of_the_same_name_is_reported_and_never_deleted() {
    let mut world = World::warm(0);
    world.scale(1);
    world.run_until(|world| world.count(Sandbox) == 1);
    let service = format!("{}-server", world.names(Sandbox)[0]);
    world.store.create(Service, json!({"metadata": {"name": service}}));
    world.run(minutes(10));
    assert!(world.message(Pool, "warm").contains(&service), "{}", world.store);
    assert!(world.calls < 50, "{} calls", world.calls);

    world.scale(0);
    world.settle();
    assert_eq!(world.names(Service), [service]);
}

#[test]
fn an_image_that_cannot_be_pulled_shows_everywhere_and_is_not_churned() {
    let mut world = World::with(json!({"containerDiskImage": MISSING_IMAGE}), json!({}));
    world.claim("a");
    world.run(minutes(10));
    let sandbox = &world.names(Sandbox)[0];
    for (kind, name) in [(Sandbox, sandbox.as_str()), (Pool, "warm"), (Claim, "a")] {
        assert_eq!(world.reason(kind, name), "ErrImagePull", "{kind:?}");
    }
    assert_eq!(world.store.created(Pod), 1);
}

#[test]
fn pods_that_keep_failing_are_replaced_ever_more_slowly() {
    for (replicas, warmpool) in [(1, "warm"), (0, "none")] {
        let template = json!({"containerDiskImage": REJECTED_IMAGE});
        let mut world = World::with(template, json!({"replicas": replicas}));
        world.claim_with("a", json!({"warmpool": warmpool}));
        world.run(minutes(10));
        assert!((5..15).contains(&world.store.created(Pod)), "{}", world.store.created(Pod));
        assert_eq!(world.reason(Claim, "a"), "OutOfcpu", "{warmpool}");

        // The mend does not wait for the pause to end.
        world.set_image("image:2");
        world.run(seconds(10));
        assert_eq!((world.phase("a"), world.reason(Pool, "warm")), ("Bound", "Working"));
    }
}

#[test]
fn a_pool_that_needs_nothing_more_forgets_its_failed_pods() {
    let mut world = World::with(json!({"containerDiskImage": REJECTED_IMAGE}), json!({}));
    assert_eq!(world.reason(Pool, "warm"), "OutOfcpu");
    world.scale(0);
    world.settle();
    assert_eq!(world.reason(Pool, "warm"), "Working");
}

#[test]
fn a_network_policy_that_is_deleted_comes_back() {
    let mut world = World::warm(1);
    let name = world.names(NetworkPolicy).remove(0);
    world.store.delete(NetworkPolicy, &name);
    world.run(seconds(1));
    assert!(world.has(NetworkPolicy, &name));
}

#[test]
fn without_sight_of_network_policies_claims_are_served_and_nothing_starts() {
    let mut world = World::warm(1);
    world.pools.set_shield_trouble(Some("add the rule".into()));

    world.scale(2);
    world.claim("a");
    world.run(minutes(1));

    assert_eq!((world.phase("a"), world.count(Pod)), ("Bound", 1));
    assert_eq!(world.reason(Pool, "warm"), "FailedNetworkPolicy");
}

#[test]
fn a_starting_pod_that_never_finishes_terminating_is_made_up_for() {
    let mut world = World::warm(0);
    world.scale(1);
    world.run(seconds(2));
    let stuck = world.names(Sandbox).remove(0);

    world.stop_time = minutes(30);
    world.evict(&stuck);
    world.run(minutes(1));

    assert_eq!((world.counts(), world.has(Sandbox, &stuck)), ([1, 1, 0], false));
}

#[test]
fn a_claim_counts_as_waiting_while_its_template_is_missing() {
    let mut world = World::warm(0);
    let template = world.names(Template).remove(0);
    world.store.delete(Template, &template);

    world.claim("a");
    world.run(minutes(1));

    assert_eq!(world.status(Pool, "warm")["waitingClaims"], 1);
    assert_eq!(world.reason(Claim, "a"), "TemplateMissing");
}
