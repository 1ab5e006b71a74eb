//! What the status carries over a crash.

use serde_json::json;

use crate::build::{limited, policy};
use crate::world::{Fault, NOTHING, World, queue};

/// Never change this text: clusters hold statuses like it.
const FORMAT_1: &str = r#"{"history": {
    "version": 1,
    "target": "Deployment.apps/web",
    "recommendations": [{"replicas": 9, "until": "2026-03-01T23:56:00Z"}, {"replicas": 3}],
    "changes": [
        {"by": -1, "at": "2026-03-01T23:52:00.250Z"},
        {"by": -2, "at": "2026-03-01T23:54:00Z", "since": "2026-03-01T23:53:00Z"}
    ],
    "pending": {"from": 11, "to": 10, "at": "2026-03-01T23:59:45Z"},
    "idleSince": "2026-03-01T23:58:00Z",
    "failures": [3]
}}"#;

fn from_status(mut world: World, status: &str) -> World {
    world.stored = status.into();
    world.restart();
    world
}

fn slow_shrink() -> World {
    queue(10, 10).with(limited("scaleDown", "Pods", 2))
}

fn with_down_window(world: World) -> World {
    world.with(json!({"behavior": {"scaleDown": {"stabilizationWindowSeconds": 300}}}))
}

#[test]
fn a_restart_keeps_the_rate_limit_that_a_lost_history_breaks() {
    let policies = [policy("Percent", 50, 600), policy("Pods", 2, 600)];
    let spec = json!({"behavior": {"scaleDown": {"selectPolicy": "Min", "policies": policies}}});
    let mut world = queue(10, 10).with(spec);
    assert_eq!([world.pass(), world.restart().pass()], [8, 8]);
    assert_eq!(from_status(world, "null").pass(), 6);
}

#[test]
fn a_restart_neither_shortens_the_down_window_nor_starts_it_again() {
    let mut world = with_down_window(queue(10, 100));
    world.run(60);
    assert_eq!(world.load(10).run(150), NOTHING);
    assert_eq!((world.restart().run(135), world.pass()), (vec![], 1));
}

#[test]
fn a_recommendation_that_stood_at_a_crash_stands_until_the_restart() {
    let mut world = with_down_window(queue(10, 100));
    world.run(60);
    world.skip(3600).load(10).restart();
    assert_eq!((world.run(300), world.pass()), (vec![], 1));
}

#[test]
fn a_restart_before_every_pass_holds_no_recommendation_for_ever() {
    let mut world = with_down_window(queue(10, 100));
    world.run(60);
    world.load(10);
    let counts: Vec<u32> = (0..21).map(|_| world.restart().pass()).collect();
    assert_eq!(counts[19..], [10, 1]);
}

#[test]
fn a_write_that_never_arrived_is_made_again() {
    for fault in [Fault::CrashBeforeWrite, Fault::LostRequest] {
        let mut world = slow_shrink();
        world.fault = Some(fault);
        assert_eq!(world.pass(), 10);
        assert_eq!(world.json()["history"]["pending"]["to"], 8);
        assert_eq!(world.run(600), [8], "{fault:?}");
    }
}

#[test]
fn a_write_that_arrived_unseen_counts_from_when_it_was_made() {
    for fault in [Fault::CrashAfterWrite, Fault::LostReply] {
        let mut world = slow_shrink();
        world.fault = Some(fault);
        assert_eq!(world.run(600), [8], "{fault:?}");
        assert_eq!(world.json()["lastScaleTime"], "2026-03-02T00:00:00Z");
        assert_eq!(world.pass(), 6);
    }
}

#[test]
fn a_doubtful_write_is_remembered_while_the_target_cannot_be_read() {
    let mut world = slow_shrink();
    world.fault = Some(Fault::CrashAfterWrite);
    world.pass();
    world.has_target = false;
    world.run(60);
    world.restart().has_target = true;
    assert_eq!(world.run(300), NOTHING);
}

#[test]
fn a_sleep_that_never_arrived_keeps_the_window() {
    let spec = json!({"scaleToZero": {"cooldownSeconds": 30}});
    let mut world = with_down_window(queue(10, 100)).with(spec);
    world.pass();
    world.load(0).fault = Some(Fault::CrashBeforeWrite);
    assert_eq!(world.run(45), NOTHING);
    assert_eq!(world.resize(12).load(10).run(60), [10]);
}

#[test]
fn the_history_of_another_target_is_dropped() {
    let mut world = slow_shrink();
    assert_eq!(world.pass(), 8);
    assert_eq!(world.edit(json!({"scaleTargetRef": {"name": "other"}})).pass(), 6);
}

#[test]
fn times_from_a_clock_that_was_ahead_count_from_now() {
    let mut ahead = slow_shrink();
    ahead.skip(86_400).pass();
    let mut world = from_status(slow_shrink(), &ahead.stored);
    assert_eq!((world.resize(8).run(600), world.pass()), (vec![], 6));
}

#[test]
fn the_first_format_restores_recommendations() {
    let mut world = from_status(with_down_window(queue(10, 10)), FORMAT_1);
    assert_eq!([world.run(60), world.run(240), world.run(15)], [[9], [3], [1]]);
}

#[test]
fn the_first_format_restores_writes() {
    let mut world = from_status(queue(10, 10).with(limited("scaleDown", "Pods", 5)), FORMAT_1);
    assert_eq!(
        [world.run(135), world.run(105), world.run(345), world.run(15)],
        [[9], [8], [6], [5]]
    );
}

#[test]
fn the_first_format_restores_idleness_and_failures() {
    let mut world = from_status(queue(1, 0).with(json!({"scaleToZero": {}})), FORMAT_1);
    assert_eq!((world.run(180), world.pass()), (vec![], 0));

    let mut world = from_status(queue(10, 0).with(json!({"fallback": {"replicas": 12}})), FORMAT_1);
    assert_eq!(world.break_metric("queue").pass(), 12);
}

#[test]
fn a_later_format_is_read_as_far_as_it_is_known() {
    let later = FORMAT_1.replace(r#""version": 1"#, r#""version": 2, "novelty": true"#);
    assert_eq!(from_status(with_down_window(queue(10, 10)), &later).pass(), 9);
}

#[test]
fn writes_that_were_joined_to_save_room_loosen_no_policy() {
    let down = json!({"policies": [policy("Pods", 1, 1), policy("Pods", 1, 1800)]});
    let up = json!({"policies": [policy("Pods", 1, 100)]});
    let behavior = json!({"scaleDown": down, "scaleUp": up});
    let spec = json!({"maxReplicas": 1000, "syncPeriodSeconds": 1, "behavior": behavior});
    for wait in 0..3 {
        let rebound = |restarts: bool| {
            let mut world = queue(500, 10).with(spec.clone());
            world.run(300);
            if restarts {
                world.restart();
            }
            world.skip(wait).load(9000).pass()
        };
        let (steady, restarted) = (rebound(false), rebound(true));
        assert!((steady - 2..=steady).contains(&restarted), "{restarted} against {steady}");
    }
}
