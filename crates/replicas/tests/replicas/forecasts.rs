//! The climb that the node planner is told of.

use bellows_model::{Forecast, Key, Kind, Member};
use bellows_replicas::{Driver, DriverKind, forecast_native};
use serde_json::json;

use crate::build::{START, cron, limited, pod, seconds, several};
use crate::world::{Fault, World, by_cpu, queue};

/// Each step's second and count.
fn steps(forecast: Option<&Forecast>) -> Vec<(u64, u32)> {
    let steps = forecast.iter().flat_map(|it| &it.steps);
    steps.map(|(at, replicas)| (at.since(START).as_secs(), *replicas)).collect()
}

fn after_a_pass(mut world: World) -> World {
    world.pass();
    world
}

/// Reads the status as that of a native HPA, a second after the first pass.
fn native(world: &World) -> Option<Forecast> {
    native_at(world, 1)
}

fn native_at(world: &World, second: u32) -> Option<Forecast> {
    let pods: Vec<&Member> = world.pods.iter().map(|pod| &pod.member).collect();
    let (rules, now) = (world.rules.as_ref().expect("rules"), START + seconds(second));
    forecast_native(rules, &world.status(), "shop", &world.scale, &pods, now)
}

#[test]
fn a_limited_climb_is_forecast_up_to_the_recommendation() {
    let world = after_a_pass(queue(4, 400));
    let forecast = world.forecast.as_ref().unwrap();
    assert_eq!(steps(Some(forecast)), [(15, 16), (30, 32), (45, 40)]);
    assert_eq!(
        (&forecast.target, forecast.kind),
        (&Key::new("shop", "web"), Some(Kind::Deployment))
    );
    assert_eq!((forecast.replicas, forecast.expires), (8, START + seconds(45)));
    assert_eq!(world.status().climbing_to, Some(40));
}

#[test]
fn a_forecast_ends_at_the_most_replicas() {
    let world = after_a_pass(queue(4, 400).with(json!({"maxReplicas": 20})));
    assert_eq!(steps(world.forecast.as_ref()), [(15, 16), (30, 20)]);
}

#[test]
fn a_forecast_ends_where_the_tolerance_ends_the_climb() {
    let mut world = after_a_pass(queue(4, 340));
    assert_eq!(steps(world.forecast.as_ref()), [(15, 16), (30, 32)]);
    assert_eq!(steps(native(&world).as_ref()), [(15, 16), (30, 32)]);
    assert_eq!(world.run(600), [16, 32]);
}

#[test]
fn a_schedule_and_a_fallback_are_forecast_to_the_last_replica() {
    let scheduled = json!({"metrics": [cron("0 0 * * *", "0 1 * * *", 34)]});
    let falling_back = json!({"fallback": {"replicas": 34, "failureThreshold": 0}});
    for spec in [scheduled, falling_back] {
        let mut world = queue(4, 0).with(spec);
        world.break_metric("queue").pass();
        assert_eq!(world.status().climbing_to, Some(34));
        assert_eq!(world.run(600), [16, 32, 34]);
    }
}

#[test]
fn the_last_step_is_told_for_one_pass_and_then_nothing() {
    let mut world = queue(4, 160);
    world.run(30);
    let last = world.forecast.clone().unwrap();
    assert_eq!((last.replicas, last.steps, world.status().climbing_to), (16, vec![], None));
    assert_eq!(after_a_pass(world).forecast, None);
}

#[test]
fn a_forecast_is_withdrawn_by_whatever_stops_the_climb() {
    let stops: [fn(&mut World); 11] = [
        |world| _ = world.load(80),
        |world| _ = world.break_metric("queue"),
        |world| _ = world.resize(0),
        |world| world.has_target = false,
        |world| world.fault = Some(Fault::Refused),
        |world| _ = world.edit(json!({"pause": {}})),
        |world| _ = world.edit(json!({"pause": {"direction": "Up"}})),
        |world| _ = world.edit(json!({"mode": "Shadow"})),
        |world| _ = world.edit(json!({"lookAhead": false})),
        |world| _ = world.edit(json!({"minReplicas": 101})),
        |world| {
            let key = Key::new("shop", "old");
            world.neighbours.rival = Some(Driver { kind: DriverKind::Autoscaler, key });
        },
    ];
    for (index, stop) in stops.into_iter().enumerate() {
        let mut world = after_a_pass(queue(4, 900));
        assert!(world.forecast.is_some());
        stop(&mut world);
        world.pass();
        assert_eq!((&world.forecast, world.status().climbing_to), (&None, None), "{index}");
    }
}

#[test]
fn nothing_is_forecast_where_growth_is_disabled() {
    let disabled = json!({"behavior": {"scaleUp": {"selectPolicy": "Disabled"}}});
    assert_eq!(after_a_pass(queue(4, 400).with(disabled)).forecast, None);
}

#[test]
fn a_forecast_reaches_a_quarter_of_an_hour_ahead() {
    let world = after_a_pass(queue(4, 400).with(limited("scaleUp", "Pods", 1)));
    assert_eq!(steps(world.forecast.as_ref()), [(600, 6)]);
}

#[test]
fn a_target_that_wakes_has_its_whole_climb_forecast() {
    let world = after_a_pass(queue(0, 200).with(json!({"scaleToZero": {}})));
    assert_eq!(steps(world.forecast.as_ref()), [(15, 5), (30, 10), (45, 20)]);
}

#[test]
fn the_climb_of_a_native_hpa_is_read_from_its_status() {
    let by_load = || by_cpu(4, &[(4, pod().using(5000))]);
    for world in [queue(4, 400), by_load(), by_load().with(json!({"behavior": null}))] {
        assert_eq!(steps(native(&after_a_pass(world)).as_ref()), [(15, 16), (30, 32), (45, 40)]);
    }
}

#[test]
fn an_average_that_was_rounded_up_adds_no_replica_to_a_native_forecast() {
    assert_eq!(steps(native(&after_a_pass(queue(3, 200))).as_ref()), [(15, 14), (30, 20)]);
}

#[test]
fn pods_that_turned_ready_after_a_native_reading_do_not_multiply_it() {
    let mut world = after_a_pass(by_cpu(8, &[(4, pod().using(5000)), (4, pod().pending())]));
    world.pods = several(&[(4, pod()), (4, pod().started(20).ready(true, 0))]);
    assert_eq!(steps(native(&world).as_ref()), [(15, 32), (30, 40)]);
}

#[test]
fn a_native_hpa_that_is_not_climbing_has_no_forecast() {
    assert_eq!(native(&after_a_pass(queue(4, 60))), None);
    assert_eq!(native(&after_a_pass(queue(4, 400).with(json!({"maxReplicas": 8})))), None);

    let mut world = after_a_pass(queue(4, 400));
    assert!(native_at(&world, 59).is_some());
    assert_eq!(native_at(&world, 60), None, "it has missed its step");
    world.scale.replicas = 0;
    assert_eq!(native(&world), None, "its target was turned off");
    world.resize(8).break_metric("queue").pass();
    assert_eq!(native(&world), None, "its metric fails");
}
