//! What holds for random specs and loads. A failure names its seed.

use rand::RngExt;
use serde_json::json;

use crate::build::{Pod, cpu, external, external_value, pod, policy, several};
use crate::random::{behavior, demands, pick, play, seeds};
use crate::world::queue;

#[test]
fn the_status_of_a_steady_workload_stops_changing() {
    for (seed, mut dice) in seeds(80) {
        let extras = [
            json!({}),
            json!({"behavior": null}),
            json!({"scaleToZero": {}}),
            json!({"fallback": {"replicas": 7}}),
            json!({"mode": "Shadow"}),
            json!({"pause": {}}),
            json!({"pause": {"direction": "Up"}}),
            json!({"behavior": {"scaleUp": {"selectPolicy": "Disabled"}}}),
        ];
        let spec = json!({"maxReplicas": 12, "behavior": behavior(&mut dice, false)});
        let mut world = queue(dice.random_range(0..16), 0).with(spec);
        world.edit(pick(&mut dice, &extras)).edit(pick(&mut dice, &extras));
        play(&mut world, &demands(&mut dice)[..20], |_, _| {});
        world.load(pick(&mut dice, &[0, 55, 900]));
        match dice.random_range(0..6) {
            0 => _ = world.break_metric("queue"),
            1 => world.has_target = false,
            _ => {}
        }
        world.run(1800);

        let before = world.status_writes;
        world.run(300);
        world.restart().run(300);
        assert_eq!(world.status_writes, before, "seed {seed}: {}", world.stored);
    }
}

#[test]
fn the_stored_history_stays_short_when_every_pass_differs_and_writes() {
    let policies = [policy("Pods", 1, 1), policy("Pods", 1, 1800)];
    let rules = |window| json!({"stabilizationWindowSeconds": window, "tolerance": 0, "policies": policies});
    for (up, down, slope) in [(3600, 0, 1), (0, 3600, -1), (0, 0, 1), (0, 0, -1)] {
        let behavior = json!({"scaleUp": rules(up), "scaleDown": rules(down)});
        let spec = json!({"maxReplicas": 9000, "syncPeriodSeconds": 1, "behavior": behavior});
        let mut world = queue(4000, 0).with(spec).with(json!({"lookAhead": false}));
        for second in 0..400 {
            world.load((4000 + slope * second) * 10).pass();
            assert!(world.stored.len() < 12_000, "{} bytes", world.stored.len());
        }
        let history = world.status().history.unwrap();
        let lengths =
            [history.recommendations.map(|it| it.len()), history.changes.map(|it| it.len())];
        assert!((65..=129).contains(&lengths.into_iter().flatten().max().unwrap()));
    }
}

#[test]
fn a_forecast_is_what_then_happens_under_a_constant_load() {
    let mut climbs = 0;
    for (seed, mut dice) in seeds(100) {
        let mut behavior = behavior(&mut dice, false);
        behavior["scaleUp"]["tolerance"] = pick(&mut dice, &[json!(0), json!(0.1), json!(0.3)]);
        let period = pick(&mut dice, &[7, 15]);
        let mut world =
            queue(20, 0).with(json!({"behavior": behavior, "syncPeriodSeconds": period}));
        play(&mut world, &demands(&mut dice)[..20], |_, _| {});
        if dice.random_bool(0.2) {
            // Corrected, or the down window could add replicas that no load asks for.
            world.edit(json!({"behavior": null, "semantics": "Corrected"}));
        }
        world.load(i64::from(world.scale.replicas + dice.random_range(0..80)) * 10).pass();
        let forecast = world.forecast.clone().map(|it| it.steps).unwrap_or_default();

        let before = world.writes.len();
        world.run(900);
        let writes = world.writes[before..].iter().map(|(at, write)| (*at, write.to));
        assert_eq!(writes.collect::<Vec<_>>(), forecast, "seed {seed}");
        climbs += usize::from(forecast.len() > 1);
    }
    assert!(climbs > 30, "only {climbs} climbs");
}

#[test]
fn corrected_never_moves_against_the_load() {
    let (mut shrinks, mut growths) = (0, 0);
    for (seed, mut dice) in seeds(150) {
        let metric = pick(&mut dice, &[cpu(), external("queue"), external_value("queue", 100)]);
        let is_average = metric == external("queue");
        let behavior = dice.random_bool(0.5).then(|| behavior(&mut dice, false));
        let spec = json!({"semantics": "Corrected", "metrics": [metric], "behavior": behavior});
        let mut world = queue(10, 0).with(spec);
        for _ in 0..20 {
            let (before, existing) = (dice.random_range(1..20), dice.random_range(1..30));
            let percent = dice.random_range(1..300);
            let busy = pod().using(percent * 5);
            let odd: [Pod; 3] = [pod(), pod().pending(), pod().owned_by("Job", "a").using(9000)];
            world.pods =
                several(&[(existing, busy), (dice.random_range(0..3), pick(&mut dice, &odd))]);
            world.resize(before).scale.running = existing;
            // An average is under target if the pods that exist are enough, and over it if the
            // replicas that are asked for are too few.
            let pods = if percent > 100 { existing.max(before) } else { existing };
            let load = if is_average { percent * i64::from(pods) * 100 } else { percent * 1000 };
            world.series.insert("queue".into(), vec![load]);

            let after = world.pass();
            let is_along = if percent > 100 { after >= before } else { after <= before };
            assert!(is_along, "seed {seed}: {before} to {after} at {percent}% of the target");
            shrinks += usize::from(after < before);
            growths += usize::from(after > before);
        }
    }
    assert!(shrinks > 50 && growths > 50, "{shrinks} shrinks and {growths} growths");
}
