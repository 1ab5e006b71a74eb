//! What a failing metric stands for.

use serde_json::json;

use crate::build::external;
use crate::world::{NOTHING, World, queue};

fn failing(replicas: u32, fallback: u32) -> World {
    let mut world = queue(replicas, 0).with(json!({"fallback": {"replicas": fallback}}));
    world.break_metric("queue");
    world
}

#[test]
fn the_fallback_applies_at_the_fourth_failure_even_across_a_restart() {
    let mut world = failing(4, 6);
    assert_eq!([world.pass(), world.pass(), world.restart().pass()], [4, 4, 4]);
    assert_eq!(world.condition("Fallback"), "False FallbackUnused");
    assert_eq!(world.pass(), 6);
    assert_eq!(world.condition("Fallback"), "True FallbackActive");
    let events = ["FailedGetExternalMetric", "FallbackActive", "SuccessfulRescale"];
    assert_eq!(world.event_names(), events);
}

#[test]
fn one_success_starts_the_count_of_failures_again() {
    let mut world = failing(4, 6);
    assert_eq!((world.run(60), world.load(40).pass()), (vec![6], 4));
    assert_eq!(world.condition("Fallback"), "False FallbackUnused");
    assert_eq!(world.break_metric("queue").run(45), NOTHING);
}

#[test]
fn each_behavior_combines_the_fallback_with_the_present_count() {
    for (behavior, expected) in [
        ("Static", [6, 6]),
        ("CurrentReplicas", [4, 8]),
        ("CurrentReplicasIfHigher", [6, 8]),
        ("CurrentReplicasIfLower", [4, 6]),
    ] {
        let spec = json!({"fallback": {"behavior": behavior, "failureThreshold": 0}});
        assert_eq!(
            [4, 8].map(|it| failing(it, 6).with(spec.clone()).pass()),
            expected,
            "{behavior}"
        );
    }
}

#[test]
fn policies_and_bounds_apply_to_a_fallback() {
    assert_eq!(failing(4, 50).with(json!({"maxReplicas": 20})).run(300), [8, 16, 20]);
}

#[test]
fn a_healthy_metric_that_asks_for_more_wins() {
    let mut world = failing(8, 2).with(json!({"metrics": [external("queue"), external("other")]}));
    assert_eq!(world.metric("other", 50).run(300), [5]);
}

#[test]
fn a_fallback_wakes_a_sleeping_target_unless_it_stands_for_none() {
    assert_eq!(failing(0, 3).with(json!({"scaleToZero": {}})).run(900), [1, 3]);
    assert_eq!(failing(0, 0).with(json!({"scaleToZero": {}})).run(900), NOTHING);
}

#[test]
fn a_fallback_never_puts_a_target_to_sleep() {
    assert_eq!(failing(4, 0).with(json!({"scaleToZero": {}})).run(900), [1]);
}

#[test]
fn a_metric_that_is_added_does_not_inherit_the_failures_of_another() {
    let mut world = failing(4, 6);
    world.run(45);
    world.load(40).edit(json!({"metrics": [external("new"), external("queue")]}));
    assert_eq!(world.run(45), NOTHING);
}

#[test]
fn removing_the_fallback_removes_its_condition() {
    let mut world = failing(4, 6);
    world.run(60);
    world.edit(json!({"fallback": null})).pass();
    assert_eq!(world.condition("Fallback"), "absent");
    assert_eq!(world.status().history.unwrap().failures, None);
}
