//! Deadlines, expiry, renewal and TTLs.

use crate::world::*;

#[test]
fn a_claim_fails_for_good_at_its_deadline_and_says_why() {
    let mut world = World::warm(0);
    world.claim_with("hasty", json!({"bindDeadline": 60}));
    world.claim("usual");
    world.run(seconds(59));
    assert_eq!(world.phase("hasty"), "Pending");

    world.run(seconds(3));
    assert_eq!(world.reason(Claim, "hasty"), "BindDeadlineExceeded");
    assert!(world.message(Claim, "hasty").contains("within 1m: earlier claims take all 0"));

    world.run(seconds(830));
    assert_eq!(world.phase("usual"), "Pending");
    world.run(seconds(10));
    world.scale(2);
    world.settle();
    assert_eq!([world.phase("hasty"), world.phase("usual")], ["Failed"; 2]);
}

#[test]
fn a_claim_whose_maker_never_heard_of_it_expires_and_leaks_nothing() {
    let mut world = World::warm(1);
    let lifecycle = json!({"shutdownTime": world.time_in(minutes(5))});
    let sandbox = world.take_sandbox("a", json!({"lifecycle": lifecycle}));
    world.run(minutes(4));
    assert!(world.has(Claim, "a"));

    world.settle();

    assert!(!world.has(Claim, "a") && world.has(Sandbox, &sandbox));
    assert_eq!((world.counts(), &world.events[..]), ([1, 1, 0], &["Expired a".to_owned()][..]));
}

#[test]
fn a_renewal_that_the_watch_has_not_shown_yet_beats_the_expiry() {
    let mut world = World::warm(1);
    world.take_sandbox("a", json!({"lifecycle": {"shutdownTime": world.time_in(seconds(10))}}));
    world.lags.insert(Claim, seconds(30));

    let later = json!({"lifecycle": {"shutdownTime": world.time_in(minutes(10))}});
    world.change_spec(Claim, "a", later);
    world.run(minutes(9));
    assert_eq!(world.phase("a"), "Bound");

    world.run(minutes(2));
    assert!(!world.has(Claim, "a"));
}

#[test]
fn auto_renew_keeps_the_end_ahead_until_it_is_turned_off() {
    let mut world = World::warm(1);
    let lifecycle = json!({"shutdownTime": world.time_in(minutes(1)), "autoRenew": true});
    world.take_sandbox("a", json!({"lifecycle": lifecycle}));
    let before = world.calls;
    world.run(minutes(60));
    assert_eq!(world.phase("a"), "Bound");
    assert!(world.calls - before <= 13);

    world.change_spec(Claim, "a", json!({"lifecycle": {"autoRenew": false}}));
    world.run(minutes(4));
    assert!(world.has(Claim, "a"));
    world.run(minutes(7));
    assert!(!world.has(Claim, "a"));
}

#[test]
fn a_claims_ttl_destroys_its_sandbox_even_after_a_renewal() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({"ttlSecondsAfterCreated": 60}));
    let later = json!({"lifecycle": {"shutdownTime": world.time_in(minutes(5))}});
    world.change_spec(Claim, "a", later);
    world.run(minutes(4));
    assert!(world.has(Claim, "a"));

    world.settle();
    assert!(!world.has(Claim, "a") && !world.has(Sandbox, &sandbox));
}

#[test]
fn a_claims_own_lifecycle_wins_over_its_ttl() {
    let mut world = World::warm(1);
    let spec = json!({"ttlSecondsAfterCreated": 60, "lifecycle": {"shutdownPolicy": "Retain"}});
    world.take_sandbox("a", spec);
    world.settle();
    assert_eq!(world.phase("a"), "Bound");
}

#[test]
fn a_pools_ttl_counts_from_its_creation_and_spares_only_what_is_claimed() {
    let mut world = World::with(json!({}), json!({"replicas": 2, "ttlSecondsAfterCreated": 120}));
    let sandbox = world.take_sandbox("a", json!({}));
    world.scale(3);
    world.run(seconds(85));
    assert!(world.has(Pool, "warm"));

    world.run(seconds(10));

    assert!(!world.has(Pool, "warm") && !world.has(Template, "small"));
    assert_eq!(world.names(Sandbox), [sandbox]);
}

#[test]
fn a_shared_template_goes_with_the_last_pool_to_expire() {
    let mut world = World::with(json!({}), json!({"ttlSecondsAfterCreated": 60}));
    for twin in ["one", "two"] {
        world.add_pool(twin, json!({"ttlSecondsAfterCreated": 120}));
    }
    world.run(minutes(1));
    assert!(!world.has(Pool, "warm") && world.has(Template, "small"));

    world.settle();
    assert_eq!((world.count(Pool), world.count(Template)), (0, 0));
    world.assert_holds(0);
}

#[test]
fn the_statuses_of_a_claim_and_its_sandbox_follow_each_generation() {
    let mut world = World::warm(0);
    world.claim("a");
    world.store.patch(Claim, "a", json!({"metadata": {"generation": 1}}));
    world.scale(1);
    world.run_until(|world| world.bound() == 1);
    assert_eq!(world.status(Claim, "a")["observedGeneration"], 1);
    let sandbox = world.sandbox_of("a");
    let first = json!({"metadata": {"generation": 1}, "status": {"observedGeneration": 1}});
    world.store.patch(Sandbox, &sandbox, first);

    for (kind, name) in [(Claim, "a"), (Sandbox, &*sandbox)] {
        let mut expected = world.status(kind, name).clone();
        world.store.patch(kind, name, json!({"metadata": {"generation": 2}}));
        world.run(seconds(10));
        expected["observedGeneration"] = json!(2);
        assert_eq!(*world.status(kind, name), expected);
    }
}
