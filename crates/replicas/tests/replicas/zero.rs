//! Sleeping, waking and schedules.

use serde_json::json;

use crate::build::{cpu, cron, external, pod};
use crate::world::{Fault, NOTHING, World, queue};

fn sleepy(replicas: u32, load: i64) -> World {
    queue(replicas, load).with(json!({"scaleToZero": {"cooldownSeconds": 60}}))
}

#[test]
fn an_idle_target_sleeps_after_the_cool_down() {
    let mut world = sleepy(4, 0);
    assert_eq!(world.run(60), [1]);
    assert_eq!(world.condition("ScaledToZero"), "False NotScaledToZero");
    assert_eq!(world.pass(), 0);
    assert_eq!(world.condition("ScaledToZero"), "True ScaledToZero");
    assert_eq!(
        world.events[0].to_string(),
        "New size: 0; reason: every metric has been idle for 1m"
    );
}

#[test]
fn the_cool_down_is_five_minutes_by_default() {
    let mut world = queue(1, 0).with(json!({"scaleToZero": {}}));
    assert_eq!((world.run(300), world.pass()), (vec![], 0));
}

#[test]
fn a_new_autoscaler_keeps_its_target_awake_for_the_initial_cool_down() {
    let mut world = sleepy(1, 0).with(json!({"scaleToZero": {"initialCooldownSeconds": 600}}));
    assert_eq!((world.run(600), world.pass()), (vec![], 0));
}

#[test]
fn activity_wakes_the_target_to_its_least_and_the_policies_take_it_on() {
    assert_eq!(sleepy(0, 100).with(json!({"minReplicas": 2})).run(60), [2, 6, 10]);
}

#[test]
fn a_metric_is_active_only_strictly_above_its_threshold() {
    let mut metric = external("queue");
    metric["activationThreshold"] = json!(5);
    let mut world = sleepy(0, 5).with(json!({"metrics": [metric]}));
    assert_eq!(world.run(600), NOTHING);
    assert_eq!(world.load(6).run(600), [1]);
    assert_eq!(world.load(5).run(600), [0]);
}

#[test]
fn anything_but_an_idle_reading_starts_the_cool_down_again() {
    let interruptions: [fn(&mut World); 6] = [
        |world| _ = world.load(1),
        |world| _ = world.break_metric("queue"),
        |world| _ = world.series.insert("queue".into(), Vec::new()),
        |world| world.has_target = false,
        |world| _ = world.edit(json!({"minReplicas": 101})),
        |world| _ = world.edit(json!({"pause": {}})),
    ];
    for (index, interrupt) in interruptions.into_iter().enumerate() {
        for restarts in [false, true] {
            let mut world = sleepy(1, 0);
            world.run(45);
            interrupt(&mut world);
            assert_eq!(world.run(600), NOTHING, "{index}");
            world.has_target = true;
            world.load(0).edit(json!({"minReplicas": 1, "pause": null}));
            if restarts {
                world.restart();
            }
            assert_eq!((world.run(60), world.pass()), (vec![], 0), "{index}");
        }
    }
}

#[test]
fn a_restart_keeps_the_cool_down() {
    let mut world = sleepy(1, 0);
    assert_eq!([world.run(30), world.restart().run(30), world.run(15)], [vec![], vec![], vec![0]]);
}

#[test]
fn one_failing_metric_keeps_the_target_awake_but_does_not_wake_it() {
    let spec = json!({"metrics": [external("queue"), external("broken")]});
    assert_eq!(sleepy(1, 0).with(spec.clone()).run(600), NOTHING);

    let mut world = sleepy(0, 0).with(spec);
    assert_eq!(world.run(600), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "False FailedGetExternalMetric");
    assert_eq!(world.load(1).pass(), 1);
}

#[test]
fn a_sleeping_target_is_not_asked_for_its_cpu() {
    let spec = json!({"metrics": [cpu(), external("queue")]});
    let mut world = sleepy(1, 0).with(spec).with_pods(&[(1, pod().using(100))]);
    assert_eq!(world.run(120), [0]);
    world.pods.clear();
    world.pass();
    assert_eq!((world.queries.len(), world.event_names()), (1, vec![]));
}

#[test]
fn what_was_wanted_before_a_sleep_does_not_come_back_after_it() {
    for fault in [None, Some(Fault::CrashAfterWrite)] {
        let mut world = sleepy(50, 500).with(json!({"behavior": null}));
        world.pass();
        world.fault = fault;
        assert_eq!(world.load(0).run(90), [0]);
        assert_eq!(world.load(5).run(90), [1]);
    }
}

#[test]
fn removing_scale_to_zero_wakes_a_sleeping_target() {
    let mut world = sleepy(1, 0);
    assert_eq!(world.run(90), [0]);
    world.edit(json!({"scaleToZero": null})).fault = Some(Fault::Refused);
    assert_eq!([world.pass(), world.restart().pass()], [0, 1]);
    assert_eq!(world.condition("ScaledToZero"), "absent");
}

#[test]
fn the_sleep_of_one_target_does_not_wake_the_next() {
    let mut world = sleepy(0, 0);
    world.pass();
    world.edit(json!({"scaleToZero": null, "scaleTargetRef": {"name": "other"}}));
    assert_eq!(world.run(60), NOTHING);
}

#[test]
fn a_schedule_is_a_floor_under_other_metrics() {
    let spec = json!({"metrics": [external("queue"), cron("0 1 * * *", "0 2 * * *", 5)]});
    let mut world = queue(2, 20).with(spec);
    assert_eq!(world.run(3600), NOTHING);
    assert_eq!(world.pass(), 5);
    assert_eq!(world.load(80).run(600), [8]);
    assert_eq!(world.load(20).run(3600), [5, 2]);
}

#[test]
fn a_schedule_in_its_own_zone_wakes_the_target_and_lets_it_sleep() {
    let mut office = cron("0 9 * * 1-5", "0 10 * * 1-5", 3);
    office["cron"]["timeZone"] = json!("Asia/Shanghai");
    let mut world = sleepy(0, 0).with(json!({"metrics": [office]}));
    assert_eq!(world.run(3600), NOTHING);
    assert_eq!(world.run(3600), [1, 3]);
    assert_eq!(world.run(600), [1, 0]);
}
