//! The largest and smallest figures that can come from outside.

use bellows_model::{Member, Time};
use bellows_replicas::forecast_native;
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use crate::build::{cpu, cron, external, external_value, pod, policy, several};
use crate::random::{pick, seeds};
use crate::world::queue;

const MOST: u32 = i32::MAX.cast_unsigned();
const COUNTS: [u32; 5] = [0, 1, 7, MOST, u32::MAX];
const AMOUNTS: [i64; 6] = [i64::MIN, -1, 0, 1, 5000, i64::MAX];
const TIMES: [&str; 3] = ["0001-01-01T00:00:00Z", "2026-03-01T23:59:59Z", "9999-01-01T00:00:00Z"];

fn metric(dice: &mut StdRng) -> Value {
    let quantity = pick(dice, &["1n", "1", "8Ei", "1e400"]);
    let average = json!({"type": "AverageValue", "averageValue": quantity});
    let (mut queue, mut utilization) = (external("queue"), cpu());
    queue["external"]["target"] = average.clone();
    utilization["resource"]["target"]["averageUtilization"] = pick(dice, &COUNTS[1..]).into();
    let rate = json!({"type": "Pods", "pods": {"metric": {"name": "rate"}, "target": average}});
    let leap_day = cron("0 0 29 2 *", "0 0 1 3 *", pick(dice, &COUNTS));
    pick(dice, &[queue, utilization, rate, leap_day, external_value("queue", 1)])
}

fn direction(dice: &mut StdRng) -> Value {
    let of_type = pick(dice, &["Pods", "Percent"]);
    json!({
        "stabilizationWindowSeconds": pick(dice, &COUNTS),
        "tolerance": pick(dice, &["0", "1n", "2", "1e400"]),
        "policies": [policy(of_type, pick(dice, &COUNTS), pick(dice, &COUNTS))],
    })
}

fn spec(dice: &mut StdRng, max: u32) -> Value {
    let behavior = json!({"scaleUp": direction(dice), "scaleDown": direction(dice)});
    let sleep = json!({"cooldownSeconds": pick(dice, &COUNTS)});
    let fallback =
        json!({"replicas": pick(dice, &COUNTS), "failureThreshold": pick(dice, &COUNTS)});
    json!({
        "minReplicas": pick(dice, &[0, 1, max]),
        "maxReplicas": max,
        "metrics": [metric(dice), metric(dice)],
        "behavior": dice.random_bool(0.7).then_some(behavior),
        "syncPeriodSeconds": pick(dice, &COUNTS[1..]),
        "semantics": pick(dice, &["Exact", "Corrected"]),
        "scaleToZero": dice.random_bool(0.3).then_some(sleep),
        "fallback": dice.random_bool(0.3).then_some(fallback),
    })
}

fn status(dice: &mut StdRng) -> Value {
    let change = |dice: &mut StdRng| json!({"by": pick(dice, &AMOUNTS), "at": pick(dice, &TIMES), "since": pick(dice, &TIMES)});
    let (from, to) = (pick(dice, &COUNTS), pick(dice, &COUNTS));
    json!({"history": {
        "version": pick(dice, &COUNTS),
        "target": "Deployment.apps/web",
        "recommendations": [{"replicas": pick(dice, &COUNTS), "until": pick(dice, &TIMES)}],
        "changes": [change(dice), change(dice), change(dice)],
        "pending": {"from": from, "to": to, "at": pick(dice, &TIMES)},
        "idleSince": pick(dice, &TIMES),
        "failures": [pick(dice, &COUNTS), pick(dice, &COUNTS)],
    }})
}

#[test]
fn extreme_figures_cause_no_panic_and_no_count_beyond_the_bounds() {
    let mut writes = 0;
    for (seed, mut dice) in seeds(400) {
        let max = pick(&mut dice, &[1, 100, MOST]);
        let mut world = queue(1, 0).with(spec(&mut dice, max));
        world.stored = status(&mut dice).to_string();
        world.restart();
        for _ in 0..6 {
            let [sample, request, first, second] = [(); 4].map(|()| pick(&mut dice, &AMOUNTS));
            let mut odd = pod().requesting(request);
            odd.member.started = Some(Time::from_millis(first));
            world.pods = several(&[(2, odd.clone().using(sample)), (dice.random_range(0..2), odd)]);
            world.series.insert("queue".into(), vec![first, second]);
            if dice.random_bool(0.5) {
                world.resize(pick(&mut dice, &COUNTS)).scale.running = pick(&mut dice, &COUNTS);
            }
            let now = world.now;
            world.pass();

            let pods: Vec<&Member> = world.pods.iter().map(|pod| &pod.member).collect();
            let native = world.rules.as_ref().ok().and_then(|rules| {
                forecast_native(rules, &world.status(), "shop", &world.scale, &pods, now)
            });
            let mut steps = native.iter().chain(&world.forecast).flat_map(|it| &it.steps);
            assert!(steps.all(|(_, replicas)| *replicas <= max), "seed {seed}");
        }
        assert!(world.writes.iter().all(|(_, write)| write.to <= max), "seed {seed}");
        writes += world.writes.len();
    }
    assert!(writes > 400, "only {writes} writes");
}
