//! A run that passes, and then each way to spoil it.

use super::super::record::{Blow, Budget, Casualty, Replica, Wave};
use super::*;

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn call(seconds: u64, replica: Replica, act: Act) -> Call {
    Call { at: at(seconds), replica, act, code: Some(200) }
}

fn exit(seconds: u64, replica: Replica, code: Option<i32>, last_words: &str) -> Exit {
    Exit { at: at(seconds), replica, code, last_words: last_words.into() }
}

fn claim(sandbox: &str, pod: &str, given_up: u64) -> Claim {
    Claim {
        sandboxes: [sandbox.into()].into(),
        pods: [(sandbox.into(), pod.into())].into(),
        failure: None,
        given_up: Some(at(given_up)),
    }
}

fn casualty(landed: u64) -> Casualty {
    Casualty { pod: "vault1".into(), node: "small-3".into(), landed: at(landed), released: at(30) }
}

/// Replica 1 is paused at 50 s, 2 is killed, 3 is terminated, and 4 leads from 130 s on.
fn good_run() -> Record {
    let blow = |(fault, leader, from, until)| Blow {
        fault,
        leader,
        at: at(from),
        until: at(until),
        in_hand: Some(Act::Intent),
    };
    let blows = [
        (Fault::LongPause, 1, 50, 70),
        (Fault::Kill, 2, 80, 100),
        (Fault::Terminate, 3, 128, 131),
        (Fault::Restart, 4, 150, 155),
        (Fault::ShortPause, 4, 250, 254),
    ];
    let acts = [
        Act::Order,
        Act::Evict("web".into()),
        Act::Commit("small-3".into()),
        Act::Release,
        Act::Scale,
        Act::Deploy,
    ];
    let ready = [(1, 0), (2, 4), (10, 3), (11, 4), (41, 0)].map(|(time, pods)| (at(time), pods));
    let budget = Budget { ready: ready.into(), given_up: Some(at(40)) };
    Record {
        calls: acts.map(|act| call(20, 1, act)).into(),
        holds: vec![(at(1), 1), (at(67), 2), (at(97), 3), (at(130), 4)],
        blows: blows.map(blow).into(),
        spoilt: [Weather::Throttling, Weather::Hanging, Weather::LostReplies, Weather::StockOut]
            .map(|weather| (weather, 1))
            .into(),
        expired_watches: 1,
        exits: vec![
            exit(70, 1, Some(1), "lost Lease"),
            exit(80, 2, None, ""),
            exit(129, 3, Some(0), ""),
        ],
        // It warms up, and then wavers.
        memory: (200..400).map(|it| (at(it), 4, (it.min(230) / 10 + it % 3) as f64)).collect(),
        calm: Some((at(200), at(400))),
        sizes: vec![(at(0), "small", 2), (at(9), "small", 5), (at(10), "odd", 2)],
        waves: vec![Wave { group: "odd", pods: 2, at: at(5), served: true }],
        budgets: [("quorum1".into(), budget)].into(),
        claims: [("a".into(), claim("box", "1", 20)), ("b".into(), claim("box", "2", 40))].into(),
        ended_pods: [("1".into(), at(21)), ("2".into(), at(41))].into(),
        running_apps: ["app1".into()].into(),
        rest: Some(Ok(at(30))),
        ..Record::default()
    }
}

fn verdict(change: impl FnOnce(&mut Record)) -> Vec<String> {
    let mut record = good_run();
    change(&mut record);
    violations(&record)
}

#[track_caller]
fn assert_fails(words: &str, change: impl FnOnce(&mut Record)) {
    let found = verdict(change);
    assert!(matches!(&found[..], [only] if only.contains(words)), "{found:?}");
}

#[track_caller]
fn assert_passes(change: impl FnOnce(&mut Record)) {
    assert_eq!(verdict(change), [""; 0]);
}

#[test]
fn a_group_above_its_maximum_or_below_its_minimum_fails() {
    assert_fails("has 6 machines", |run| run.sizes.push((at(30), "small", 6)));
    assert_fails("has 1 machines", |run| run.sizes.push((at(30), "small", 1)));
}

#[test]
fn more_machines_than_the_present_wave_has_pods_fails() {
    assert_fails("bought twice", |run| run.sizes.push((at(30), "odd", 3)));
    assert_passes(|run| {
        run.waves.push(Wave { group: "odd", pods: 3, at: at(25), served: false });
        run.sizes.push((at(30), "odd", 3));
    });
}

#[test]
fn evicting_or_deleting_a_protected_pod_fails() {
    for act in [Act::Evict("vault1-x".into()), Act::Delete("wave-0-1".into())] {
        assert_fails("protected pod", |run| run.calls.push(call(30, 1, act)));
    }
}

#[test]
fn a_pod_may_go_down_with_its_machine_only_if_it_landed_after_the_last_look() {
    assert_fails("died with its machine", |run| run.casualties.push(casualty(10)));
    assert_passes(|run| run.casualties.push(casualty(21)));
}

#[test]
fn too_few_ready_pods_fail_until_their_owner_deletes_them() {
    assert_fails("is broken", |run| run.budgets.get_mut("quorum1").unwrap().ready[2].1 = 2);
}

#[test]
fn a_sandbox_with_two_claims_at_once_or_with_no_wipe_between_them_fails() {
    assert_fails("shared by", |run| run.crowded = [("box".into(), vec![])].into());
    assert_fails("unwiped", |run| drop(run.claims.insert("b".into(), claim("box", "1", 20))));
    assert_passes(|run| {
        let half_bound = Claim { sandboxes: [].into(), ..claim("box", "1", 90) };
        run.claims.insert("c".into(), half_bound);
    });
}

#[test]
fn a_claim_whose_sandbox_ends_changes_or_is_reported_lost_fails() {
    assert_fails("its pod ended", |run| run.ended_pods.extend([("1".into(), at(19))]));
    assert_fails("it had", |run| run.claims.get_mut("a").unwrap().sandboxes.extend(["x".into()]));
    assert_fails("SandboxLost", |run| {
        run.claims.get_mut("a").unwrap().failure = Some("SandboxLost".into());
    });
}

#[test]
fn a_woken_leader_or_a_standby_that_acts_fails_but_may_try_for_the_lease() {
    assert_fails("without the Lease", |run| run.calls.push(call(70, 1, Act::Order)));
    assert_fails("without the Lease", |run| run.calls.push(call(30, 2, Act::Report)));
    assert_fails("without the Lease", |run| run.calls.push(call(0, 1, Act::Scale)));
    assert_passes(|run| run.calls.push(Call { code: Some(409), ..call(70, 1, Act::Hold) }));
}

#[test]
fn a_forbidden_call_fails_unless_the_api_server_has_just_started() {
    let forbidden = |time| Call { code: Some(403), ..call(time, 4, Act::Read("/pods".into())) };
    assert_fails("forbidden", |run| run.calls.push(forbidden(300)));
    assert_passes(|run| run.calls.push(forbidden(156)));
}

#[test]
fn a_panic_and_an_exit_that_no_fault_explains_fail() {
    assert_fails("panicked", |run| run.panics.push((4, "panicked at".into())));
    assert_fails("exited", |run| run.exits.push(exit(256, 4, Some(1), "lost Lease")));
    assert_fails("exited", |run| run.exits.push(exit(156, 4, Some(1), "the engine crashed")));
    assert_fails("exited", |run| run.exits.push(exit(300, 5, None, "")));
    assert_passes(|run| run.exits.push(exit(156, 4, Some(1), "lost Lease")));
}

#[test]
fn a_run_that_leaves_something_or_ends_early_fails() {
    assert_fails("left over: a taint", |run| run.rest = Some(Err(vec!["a taint".into()])));
    assert_fails("come to rest", |run| run.rest = None);
    assert_fails("ended early", |run| run.troubles.push("the run ended early".into()));
}

#[test]
fn memory_that_climbs_or_that_no_one_leader_shows_fails() {
    assert_fails("+3.0", |run| {
        run.memory = (200..400).map(|it| (at(it), 4, it as f64 / 20.0)).collect();
    });
    assert_fails("no leader lived", |run| run.holds.push((at(300), 5)));
}

#[test]
fn every_controller_and_every_fault_must_have_been_exercised() {
    assert_passes(|_| {});
    assert!(tally(&Record::default()).iter().all(|(_, count)| *count == 0));
    assert_fails("exercised: rescales", |run| run.calls.retain(|call| call.act != Act::Scale));
    assert_fails("exercised: stock-outs", |run| run.spoilt.extend([(Weather::StockOut, 0)]));
    assert_fails("work in hand", |run| run.blows[0].in_hand = None);
}
