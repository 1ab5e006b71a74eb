//! Who gets which sandbox, and what a claim shows meanwhile.

use crate::world::*;

#[test]
fn a_warm_claim_is_bound_with_one_read_and_two_writes() {
    let mut world = World::warm(2);
    let before = world.calls;

    world.claim("a");
    world.run(millis(20));

    let sandbox = world.sandbox_of("a");
    assert_eq!((world.phase("a"), world.calls - before), ("Bound", 3));
    let address = format!("{sandbox}-server.team.svc.cluster.local");
    assert_eq!(world.status(Claim, "a")["sandbox"]["service"], address);
    assert_eq!(world.status(Sandbox, &sandbox)["claim"]["name"], "a");
    world.settle();
    assert_eq!(world.counts(), [2, 1, 1]);
    assert!(world.served[0].is_warm);
}

#[test]
fn claims_are_served_in_the_order_in_which_they_came() {
    let mut world = World::warm(1);
    let order = ["m", "z", "a", "q", "b"];
    for name in order {
        world.claim(name);
        world.run(millis(100));
    }
    for name in order {
        world.run(seconds(20));
        assert_eq!((world.phase(name), world.bound()), ("Bound", 1), "{name}");
        world.release(name);
    }
}

#[test]
fn a_new_leader_keeps_the_order_of_claims_from_different_seconds() {
    let mut world = World::warm(0);
    for name in ["z", "a"] {
        world.claim(name);
        world.run(seconds(1));
    }
    world.restart();
    world.scale(1);
    world.run(seconds(20));
    assert_eq!([world.phase("z"), world.phase("a")], ["Bound", "Pending"]);
}

#[test]
fn a_sandbox_that_is_not_ready_is_not_bound() {
    let mut world = World::warm(1);
    let sandbox = world.names(Sandbox).remove(0);
    let ready = |status| json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
    world.store.patch(Pod, &sandbox, ready("False"));
    world.run(millis(2));

    world.claim("a");
    world.run(minutes(1));
    assert_eq!((world.phase("a"), world.reason(Claim, "a")), ("Pending", "SandboxStarting"));

    world.store.patch(Pod, &sandbox, ready("True"));
    world.run(seconds(1));
    assert_eq!(world.sandbox_of("a"), sandbox);
    assert!(!world.served[0].is_warm && world.served[0].waited >= seconds(59));
}

#[test]
fn a_waiting_claim_says_what_it_waits_for() {
    let mut world = World::warm(1);
    world.take_sandbox("first", json!({}));
    world.claim("second");
    world.claim_with("elsewhere", json!({"warmpool": "other"}));
    world.claim_with("misspelled", json!({"sandboxTemplateRef": {"name": "smal"}}));
    world.run(seconds(5));

    let reasons = ["second", "elsewhere", "misspelled"].map(|name| world.reason(Claim, name));
    assert_eq!(reasons, ["PoolFull", "NoPool", "TemplateMissing"]);
    assert!(world.message(Claim, "second").contains("raise its replicas"));
    assert_eq!(world.status(Pool, "warm")["waitingClaims"], 1);
}

#[test]
fn a_claim_takes_the_pool_that_it_names_or_any_of_its_template() {
    let mut world = World::warm(1);
    world.add_pool("other", json!({"replicas": 2}));
    world.run(seconds(10));

    assert!(world.take_sandbox("a", json!({"warmpool": "warm"})).starts_with("warm-"));
    assert!(world.take_sandbox("b", json!({})).starts_with("other-"));
    world.claim_with("c", json!({"warmpool": "warm"}));
    world.run(seconds(10));
    assert_eq!(world.reason(Claim, "c"), "PoolFull");
}

#[test]
fn a_claim_for_no_pool_gets_a_sandbox_of_its_own_that_goes_with_it() {
    let mut world = World::warm(1);
    assert!(world.take_sandbox("own", json!({"warmpool": "none"})).starts_with("own-"));
    assert_eq!(world.counts(), [1, 1, 0]);

    world.release("own");
    world.settle();
    world.assert_holds(1);
}

#[test]
fn a_claim_that_is_made_anew_under_its_name_gets_a_wiped_sandbox() {
    let mut world = World::warm(1);
    let sandbox = world.take_sandbox("a", json!({}));
    let used = world.instance_uid(&sandbox);

    world.release("a");
    world.take_sandbox("a", json!({}));

    assert_ne!(world.instance_uid(&sandbox), used);
}

#[test]
fn a_long_queue_costs_each_claim_fewer_than_a_dozen_calls() {
    let mut world = World::warm(50);
    let before = world.calls;
    world.claim_many(250);
    while world.count(Claim) > 0 {
        world.run_until(|world| world.bound() == 50);
        let mut bound = world.names(Claim);
        bound.retain(|claim| world.phase(claim) == "Bound");
        bound.iter().for_each(|claim| world.release(claim));
    }
    world.settle();

    world.assert_holds(50);
    assert_eq!((world.served.len(), world.store.created(Sandbox)), (250, 50));
    assert!(world.calls - before < 12 * 250, "{} calls", world.calls - before);
}
