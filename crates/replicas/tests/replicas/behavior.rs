//! Windows, policies and bounds.

use serde_json::json;

use crate::build::{START, limited, policy};
use crate::world::{NOTHING, World, queue};

fn seconds_of_writes(world: &World) -> Vec<u64> {
    world.writes.iter().map(|(at, _)| at.since(START).as_secs()).collect()
}

#[test]
fn without_behavior_the_count_doubles_at_every_pass() {
    let mut world = queue(1, 200).with(json!({"behavior": null, "syncPeriodSeconds": 1}));
    assert_eq!(world.run(60), [4, 8, 16, 20]);
    assert_eq!(seconds_of_writes(&world), [0, 1, 2, 3]);
}

#[test]
fn an_empty_behavior_adds_four_pods_or_doubles_in_fifteen_seconds() {
    let mut world = queue(1, 200).with(json!({"behavior": null}));
    world.edit(json!({"behavior": {}, "syncPeriodSeconds": 1}));
    assert_eq!(world.run(60), [5, 10, 20]);
    assert_eq!(seconds_of_writes(&world), [0, 15, 30]);
}

#[test]
fn a_percentage_up_is_rounded_as_a_float() {
    assert_eq!(queue(50, 900).with(limited("scaleUp", "Percent", 10)).run(300), [56]);
}

#[test]
fn a_percentage_down_is_rounded_as_a_float() {
    assert_eq!(queue(10, 10).with(limited("scaleDown", "Percent", 80)).pass(), 1);
}

#[test]
fn a_policy_counts_from_the_start_of_its_period_whichever_way_the_count_went() {
    let world = queue(10, 140).with(limited("scaleUp", "Pods", 4));
    let mut world = world.with(limited("scaleDown", "Pods", 2));
    assert_eq!([world.pass(), world.load(10).pass()], [14, 8]);
}

#[test]
fn a_write_that_its_own_direction_has_forgotten_no_longer_counts_for_the_other() {
    let mut world = queue(10, 140).with(limited("scaleDown", "Pods", 2));
    let counts = [world.pass(), world.skip(5).load(180).pass(), world.load(10).pass()];
    assert_eq!(counts, [14, 18, 12]);
}

#[test]
fn without_behavior_the_down_window_undoes_a_shrink_by_hand() {
    let mut world = queue(10, 100).with(json!({"behavior": null}));
    assert_eq!([world.pass(), world.load(30).resize(5).pass()], [10, 10]);
    assert!(world.events[0].to_string().contains("scale-down window"));
}

#[test]
fn with_behavior_the_down_window_leaves_a_shrink_by_hand() {
    let mut world = queue(10, 100).with(json!({"behavior": null})).with(json!({"behavior": {}}));
    assert_eq!([world.pass(), world.load(30).resize(5).pass()], [10, 5]);
}

#[test]
fn a_new_autoscaler_waits_out_its_window_before_it_shrinks() {
    let mut world = queue(10, 10).with(json!({"behavior": null}));
    assert_eq!(world.run(300), NOTHING);
    assert_eq!(world.pass(), 1);
}

#[test]
fn a_count_beyond_the_bounds_is_mended_whatever_metrics_and_policies_say() {
    let spec = json!({"maxReplicas": 10, "behavior": {"scaleDown": {"selectPolicy": "Disabled"}}});
    assert_eq!(queue(12, 0).with(spec).break_metric("queue").pass(), 10);
    assert_eq!(queue(1, 0).with(json!({"minReplicas": 20})).break_metric("queue").pass(), 20);
}

#[test]
fn the_up_window_follows_the_lowest_recommendation_in_it() {
    let window = json!({"behavior": {"scaleUp": {"stabilizationWindowSeconds": 60}}});
    let mut world = queue(4, 60).with(window);
    world.run(30);
    assert_eq!(world.load(80).run(120), [6, 8]);
    assert_eq!(seconds_of_writes(&world), [60, 75]);
}

#[test]
fn select_policy_picks_the_largest_change_the_smallest_or_none() {
    for (select, up, down) in [("Max", 15, 5), ("Min", 12, 8), ("Disabled", 10, 10)] {
        let policies = [policy("Percent", 50, 600), policy("Pods", 2, 600)];
        let rules = json!({"selectPolicy": select, "policies": policies});
        let spec = json!({"behavior": {"scaleUp": rules, "scaleDown": rules}});
        assert_eq!(queue(10, 900).with(spec.clone()).pass(), up, "{select}");
        assert_eq!(queue(10, 10).with(spec).pass(), down, "{select}");
    }
}

#[test]
fn a_percentage_alone_never_leaves_zero() {
    let world = queue(0, 100).with(json!({"minReplicas": 0}));
    assert_eq!(world.with(limited("scaleUp", "Percent", 100)).run(60), NOTHING);
}
