//! Binds under stale watches, lost replies and dying leaders.

use crate::world::*;

fn holders(world: &World) -> Vec<&str> {
    let all = world.store.all(Sandbox);
    all.filter_map(|(_, sandbox)| sandbox["status"]["claim"]["name"].as_str()).collect()
}

#[test]
fn whichever_write_of_a_bind_goes_wrong_the_claim_ends_with_one_sandbox() {
    let faults = [Fault::LostReply, Fault::LostCall, Fault::Late(seconds(8))];
    for (kind, lagging) in [(Sandbox, Sandbox), (Sandbox, Claim), (Claim, Sandbox), (Claim, Claim)]
    {
        for fault in faults {
            let mut world = World::warm(3);
            world.lags.insert(lagging, seconds(12));
            world.faults.push((kind, fault));

            world.claim("a");
            world.settle();

            let case = format!("{fault:?} to {kind:?}, while {lagging:?} lags");
            assert_eq!((world.phase("a"), holders(&world)), ("Bound", vec!["a"]), "{case}");
            assert_eq!(world.counts(), [3, 2, 1], "{case}");
        }
    }
}

#[test]
fn two_claims_never_share_a_sandbox_that_a_stale_watch_shows_as_free() {
    let mut world = World::warm(1);
    world.lags.insert(Sandbox, minutes(3));
    world.faults.push((Sandbox, Fault::LostReply));
    world.claim_many(2);
    world.run(minutes(10));
    assert_eq!([world.phase("claim-0"), world.phase("claim-1")], ["Bound", "Pending"]);
}

#[test]
fn the_next_leader_finishes_a_bind_that_was_half_made() {
    let mut world = World::warm(3);
    world.faults.push((Claim, Fault::Late(minutes(5))));
    world.claim("a");
    world.run_until(|world| holders(world) == ["a"]);

    world.restart();
    world.settle();

    assert_eq!((world.phase("a"), world.counts()), ("Bound", [3, 2, 1]));
    assert_eq!(world.store.created(Pod), 3);
}

#[test]
fn a_dead_leaders_late_write_makes_a_loser_that_is_released() {
    let mut world = World::warm(2);
    world.faults.extend([(Sandbox, Fault::Slow(seconds(1))), (Sandbox, Fault::Slow(seconds(9)))]);
    world.claim_many(2);
    world.run(millis(100));
    world.release("claim-0");

    world.restart();
    world.run_until(|world| holders(world) == ["claim-1"; 2]);
    world.settle();

    assert_eq!((holders(&world), world.counts()), (vec!["claim-1"], [2, 1, 1]));
}

#[test]
fn a_claim_that_is_deleted_in_mid_bind_leaks_no_sandbox() {
    let mut world = World::warm(1);
    world.faults.push((Claim, Fault::Slow(seconds(1))));
    world.claim("a");
    world.run(millis(100));
    assert_eq!(holders(&world), ["a"]);

    world.release("a");
    world.settle();

    assert_eq!(world.counts(), [1, 1, 0]);
}

#[test]
fn a_late_deletion_of_an_idle_sandbox_loses_to_a_bind() {
    let mut world = World::warm(1);
    world.faults.push((Sandbox, Fault::Slow(seconds(10))));
    world.scale(0);
    world.run(seconds(1));
    world.scale(1);
    world.restart();

    let sandbox = world.take_sandbox("a", json!({}));
    world.settle();

    assert_eq!((world.names(Sandbox), world.store.created(Sandbox)), (vec![sandbox], 1));
}

#[test]
fn lost_replies_to_creations_make_no_second_sandbox() {
    let mut world = World::warm(0);
    world.faults.extend([Sandbox, Sandbox, Service, Pod].map(|kind| (kind, Fault::LostReply)));
    world.scale(1);
    world.take_sandbox("own", json!({"warmpool": "none"}));
    world.settle();
    assert_eq!([Sandbox, Pod, Service].map(|kind| world.store.created(kind)), [2; 3]);
}

#[test]
fn a_half_made_bind_moves_on_when_its_sandbox_stops_being_ready() {
    let mut world = World::warm(2);
    world.faults.push((Claim, Fault::LostCall));
    world.claim("a");
    world.run_until(|world| holders(world) == ["a"]);
    let is_held = |name: &String| !world.status(Sandbox, name)["claim"].is_null();
    let first = world.names(Sandbox).into_iter().find(is_held).unwrap();

    let unready = json!([{"type": "Ready", "status": "False"}]);
    world.store.patch(Pod, &first, json!({"status": {"conditions": unready}}));
    world.settle();

    assert_eq!((world.phase("a"), world.counts()), ("Bound", [2, 1, 1]));
    assert_ne!(world.sandbox_of("a"), first);
}
