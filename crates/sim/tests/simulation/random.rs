use std::ops::Range;

use bellows_engine::Consolidation;
use bellows_sim::{Machines, Outcome, Scenario};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::build::*;

const SEEDS: Range<u64> = 0..3;

/// An hour of all kinds of work, and three hours for it to end in. Many things share an instant.
fn busy_hour(seed: u64) -> Scenario {
    let mut random = StdRng::seed_from_u64(seed);
    let mut up_to = |most: u64| random.random_range(0..=most);
    let scarce = Machines { stock_outs: vec![minutes(0)..minutes(up_to(40))], ..group("large", 8) };
    let mut scenario =
        Scenario { groups: vec![group("small", 4), scarce], ..workers(0, minutes(240)) };
    scenario.settings.consolidation = seed.is_multiple_of(2).then(Consolidation::default);
    scenario.objects.push(deployment("steady", 2));
    for number in 0..20 {
        let (cores, arrives) = (1 + up_to(3) as i64, minutes(up_to(12) * 5));
        scenario.tasks.push(task(&format!("job-{number}"), cores, arrives, minutes(up_to(30))));
        scenario.claims.push(claim(minutes(up_to(12) * 5), minutes(up_to(10))));
    }
    let load: Vec<_> = (0..4).map(|it| (minutes(it * 20), up_to(3 - it) as f64 * 2.0)).collect();
    let pool = json!({"autoscaling": {"spares": 0}});
    with_pool(with_web(scenario, json!({}), &load), json!({}), pool)
}

#[test]
fn the_order_of_the_input_has_no_bearing() {
    for seed in SEEDS {
        let (mut shuffled, random) = (busy_hour(seed), &mut StdRng::seed_from_u64(seed));
        shuffled.groups.reverse();
        shuffled.objects.reverse();
        shuffled.tasks.shuffle(random);
        shuffled.claims.shuffle(random);
        shuffled.loads[0].points.shuffle(random);
        assert_eq!(run(shuffled), run(busy_hour(seed)), "seed {seed}");
    }
}

#[test]
fn all_work_is_served_and_the_cluster_comes_to_rest() {
    for seed in SEEDS {
        let outcome = run(busy_hour(seed));
        let claims = outcome.claims.as_ref().map(|it| (it.count, it.waits.count, it.unserved));
        assert_eq!((claims, outcome.pods_unplaced), (Some((20, 20, 0)), 0), "seed {seed}");
        assert_eq!(outcome.timeline.last().map(|it| it.running_pods), Some(3), "seed {seed}");
        assert!(nodes_at_end(&outcome) <= 2, "seed {seed}");
        assert!(outcome.timeline.iter().all(|it| it.requested_cores <= it.cores), "seed {seed}");
        let hours_each = outcome.seconds / 3600.0 / outcome.timeline.len() as f64;
        let charted: f64 = outcome.timeline.iter().map(|it| it.hourly_cost * hours_each).sum();
        assert!((outcome.cost..outcome.cost * 1.1).contains(&charted), "seed {seed}");
    }
}

#[test]
fn an_autoscaler_that_rests_decides_as_one_that_never_does() {
    let window = json!({"stabilizationWindowSeconds": 600});
    let variants = [
        json!({}),
        json!({"behavior": {"scaleUp": window, "scaleDown": window}}),
        json!({"metrics": by_queue(), "scaleToZero": {"cooldownSeconds": 1200}}),
    ];
    for (seed, changes) in SEEDS.zip(variants.iter().cycle()) {
        let mut random = StdRng::seed_from_u64(seed);
        let levels = [(); 6].map(|()| f64::from(random.random_range(0..3_u32) * 6));
        let with_points_every = |step: usize| {
            let times = (0..6 * 3600).step_by(step);
            let load: Vec<_> = times.map(|it| (seconds(it as u64), levels[it / 3600])).collect();
            run(with_web(workers(1, minutes(360)), changes.clone(), &load))
        };
        let (resting, restless) = (with_points_every(3600), with_points_every(15));
        assert!(resting.steps < restless.steps, "seed {seed}");
        assert_eq!(
            Outcome { steps: 0, ..resting },
            Outcome { steps: 0, ..restless },
            "seed {seed}"
        );
    }
}
