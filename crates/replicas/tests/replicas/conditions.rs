//! The status and the events.

use serde_json::json;

use crate::build::{START, cpu, external, limited, pod, seconds};
use crate::world::{Fault, NOTHING, World, by_cpu, queue};

fn conditions(world: &World) -> [String; 3] {
    ["AbleToScale", "ScalingActive", "ScalingLimited"].map(|it| world.condition(it))
}

#[test]
fn a_write_is_reported_with_its_cause() {
    let mut world = by_cpu(4, &[(4, pod().using(750))]);
    world.pass();

    let expected = ["True SucceededRescale", "True ValidMetricFound", "False DesiredWithinRange"];
    assert_eq!(conditions(&world), expected);
    assert_eq!(world.event_names(), ["SuccessfulRescale"]);
    assert_eq!(world.events[0].to_string(), "New size: 6; reason: cpu 75%/50% asks for 6");
    assert!(!world.events[0].is_warning());
    let status = world.json();
    assert_eq!((&status["currentReplicas"], &status["desiredReplicas"]), (&json!(4), &json!(6)));
    assert_eq!(status["lastScaleTime"], "2026-03-02T00:00:00Z");
    let reading = json!({"averageValue": "750m", "averageUtilization": 75});
    let metric = json!({"type": "Resource", "resource": {"name": "cpu", "current": reading}});
    assert_eq!(status["currentMetrics"], json!([metric]));
}

#[test]
fn a_quiet_pass_raises_no_event() {
    let mut world = queue(4, 40);
    world.pass();
    assert_eq!(world.condition("AbleToScale"), "True ReadyForNewScale");
    assert_eq!(world.events, []);
}

#[test]
fn a_limit_is_named_only_if_it_is_tighter_than_the_bound() {
    let slow = || queue(10, 10).with(limited("scaleDown", "Pods", 2));
    for (mut world, expected) in [
        (queue(4, 200), "True ScaleUpLimit"),
        (queue(4, 200).with(json!({"maxReplicas": 8})), "True TooManyReplicas"),
        (slow(), "True ScaleDownLimit"),
        (slow().with(json!({"minReplicas": 8})), "True TooFewReplicas"),
    ] {
        assert_eq!((world.pass(), world.condition("ScalingLimited")), (8, expected.into()));
    }
}

#[test]
fn a_window_that_holds_the_count_is_named() {
    let window = json!({"stabilizationWindowSeconds": 60});
    let spec = json!({"behavior": {"scaleUp": window, "scaleDown": window}});
    for (load, expected) in [(80, "True ScaleUpStabilized"), (10, "True ScaleDownStabilized")] {
        let mut world = queue(4, load).with(spec.clone());
        assert_eq!((world.pass(), world.condition("AbleToScale")), (4, expected.into()));
    }
}

#[test]
fn a_failing_source_is_named_and_the_count_stays() {
    let mut world = queue(4, 60);
    world.pass();

    assert_eq!(world.break_metric("queue").run(600), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "False FailedGetExternalMetric");
    assert_eq!(world.message("ScalingActive"), "metric queue: the source is down");
    assert_eq!(world.event_names(), ["FailedGetExternalMetric", "FailedComputeMetricsReplicas"]);
    assert!(world.events.iter().all(|event| event.is_warning()));
    assert_eq!(world.status().desired_replicas, Some(6));
    assert_eq!(world.status().state.unwrap(), "FailedGetExternalMetric");
}

#[test]
fn the_state_names_a_fault_before_shadow_mode() {
    let mut world = queue(4, 60).with(json!({"mode": "Shadow"}));
    world.pass();
    assert_eq!(world.status().state.unwrap(), "ShadowMode");
    world.break_metric("queue").pass();
    assert_eq!(world.status().state.unwrap(), "FailedGetExternalMetric");

    world.has_target = false;
    world.pass();
    world.edit(json!({"behavior": {"scaleUp": {"tolerance": "much"}}})).pass();
    assert_eq!(world.status().state.unwrap(), "InvalidSpec");
}

#[test]
fn a_failed_metric_keeps_its_place_among_the_readings() {
    let spec = json!({"metrics": [external("broken"), cpu()]});
    let mut world = by_cpu(4, &[(4, pod().using(750))]).with(spec);
    world.pass();
    assert_eq!(world.json()["currentMetrics"][0], json!({"type": ""}));
    assert_eq!(world.status().metrics_summary.unwrap(), "broken <unknown>, cpu 75%/50%");
    assert_eq!(world.event_names(), ["FailedGetExternalMetric", "SuccessfulRescale"]);
}

#[test]
fn a_missing_target_is_named_and_other_conditions_stay() {
    let mut world = queue(4, 40);
    world.pass();
    world.has_target = false;
    world.pass();
    let expected = ["False FailedGetScale", "True ValidMetricFound", "False DesiredWithinRange"];
    assert_eq!(conditions(&world), expected);
    assert_eq!(world.event_names(), ["FailedGetScale"]);
}

#[test]
fn an_empty_selector_stops_scaling() {
    let mut world = queue(4, 80);
    world.scale.selector.clear();
    assert_eq!(world.pass(), 4);
    assert_eq!(world.condition("ScalingActive"), "False InvalidSelector");
    assert_eq!(world.event_names(), ["SelectorRequired", "FailedComputeMetricsReplicas"]);
}

#[test]
fn a_selector_that_kubernetes_cannot_read_counts_as_an_unread_scale() {
    for selector in ["app in web)", "app!=db", "tier>1"] {
        let mut world = queue(200, 80);
        world.scale.selector = selector.into();
        assert_eq!(world.pass(), 200);
        assert_eq!(world.condition("AbleToScale"), "False FailedGetScale");
        assert!(world.message("AbleToScale").contains(selector));
        assert_eq!(world.event_names(), ["FailedGetScale"]);
    }
}

#[test]
fn a_selector_is_in_use_only_in_a_pass_that_reads_metrics() {
    for (replicas, is_in_use) in [(0, false), (4, true), (200, false)] {
        let world = queue(replicas, 80);
        let selector = world.rules.unwrap().selector_in_use(&world.scale);
        assert_eq!(selector.is_some(), is_in_use, "{replicas}");
    }
}

#[test]
fn a_zero_set_by_hand_stops_scaling_and_reading() {
    let mut world = queue(4, 40);
    world.pass();
    assert_eq!(world.resize(0).run(60), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "False ScalingDisabled");
    assert_eq!(world.queries, []);
}

#[test]
fn a_refused_write_is_reported_and_uses_up_no_policy() {
    let mut world = queue(10, 10).with(limited("scaleDown", "Pods", 2));
    world.fault = Some(Fault::Refused);
    assert_eq!(world.pass(), 10);
    assert_eq!(world.condition("AbleToScale"), "False FailedUpdateScale");
    assert_eq!(world.event_names(), ["FailedRescale"]);
    assert_eq!(world.pass(), 8);
}

#[test]
fn a_transition_time_moves_only_when_the_status_flips() {
    let since = |world: &World| {
        let time = world.whole_condition("ScalingLimited").and_then(|it| it.last_transition_time);
        time.map(|it| it.0)
    };
    let mut world = queue(4, 2000);
    world.run(120);
    assert_eq!(world.condition("ScalingLimited"), "True TooManyReplicas");
    assert_eq!(since(&world), Some(START.timestamp()));

    world.load(500).restart().run(60);
    assert_eq!(since(&world), Some((START + seconds(120)).timestamp()));
}
