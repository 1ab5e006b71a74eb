use bellows_api::osgym::PoolSpec;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::*;

/// A sizer whose pool is written back as the controller would.
struct Bench {
    sizer: Sizer,
    pool: Pool,
    due: Option<Time>,
}

fn sizing(autoscaling: &Value) -> Bench {
    let spec =
        json!({"replicas": 7, "sandboxTemplateRef": {"name": "t"}, "autoscaling": autoscaling});
    let spec: PoolSpec = serde_json::from_value(spec).unwrap();
    Bench { sizer: Sizer::default(), pool: Pool { spec, ..Pool::default() }, due: None }
}

fn second(number: i64) -> Time {
    Time::from_seconds(1_000_000 + number)
}

impl Bench {
    fn target(&mut self, at: i64, demand: u32) -> u32 {
        let mut alarm = Alarm::at(second(at));
        let size = self.sizer.size(&self.pool, demand, &mut alarm);
        self.pool.spec.replicas = size.target;
        (self.pool.status.spares, self.pool.status.start_seconds) =
            (size.spares, size.start_seconds);
        self.due = alarm.next;
        size.target
    }

    /// A claim a second, with the same demand throughout. Gives the last target.
    fn claims(&mut self, seconds: std::ops::Range<i64>, is_warm: bool, demand: u32) -> u32 {
        for at in seconds {
            self.sizer.claim_arrived(is_warm, second(at));
            self.target(at, demand);
        }
        self.pool.spec.replicas
    }

    fn started(&mut self, seconds: u64) {
        self.sizer.sandbox_started(Duration::from_secs(seconds));
    }

    fn restart(&mut self) {
        self.sizer = Sizer::default();
    }
}

#[test]
fn a_static_pool_has_its_replicas_whatever_the_demand() {
    let mut bench = sizing(&Value::Null);
    assert_eq!([bench.target(0, 0), bench.target(1, 99)], [7, 7]);
    assert_eq!((bench.pool.status.spares, capacity(&bench.pool)), (None, (7, "replicas")));
}

#[test]
fn the_maximum_wins_over_the_minimum_and_the_initial_size() {
    let mut bench = sizing(&json!({"minPoolSize": 9, "initialPoolSize": 8, "maxPoolSize": 3}));
    assert_eq!([bench.target(0, 0), bench.target(1, u32::MAX)], [3, 3]);
    assert_eq!(capacity(&bench.pool), (3, "autoscaling.maxPoolSize"));
}

#[test]
fn the_initial_size_is_held_for_300_seconds_even_with_automatic_spares() {
    for percent in [None, Some(98)] {
        let mut bench = sizing(&json!({"initialPoolSize": 4, "warmHitPercent": percent}));
        assert_eq!([bench.target(0, 0), bench.target(299, 1)], [4, 4]);
        assert_eq!(bench.due, Some(second(300)));
        assert_eq!((bench.target(300, 1), bench.due), (1, None));
    }
}

#[test]
fn a_new_leader_holds_the_size_that_it_finds_and_not_the_initial_one() {
    let mut bench = sizing(&json!({"initialPoolSize": 20, "cooldownSeconds": 10}));
    assert_eq!([bench.target(0, 0), bench.target(50, 6)], [20, 6]);
    bench.restart();
    assert_eq!([bench.target(100, 0), bench.target(109, 0), bench.target(110, 0)], [6, 6, 0]);
}

#[test]
fn the_size_is_the_most_that_was_wanted_within_the_cool_down() {
    for seed in 0..50 {
        let mut random = StdRng::seed_from_u64(seed);
        let (spares, cooldown) = (random.random_range(0..3), random.random_range(0..20));
        let (least, most) = (random.random_range(0..8), random.random_range(8..25));
        let mut bench = sizing(&json!({
            "spares": spares, "cooldownSeconds": cooldown, "minPoolSize": least, "maxPoolSize": most,
        }));
        let demands: Vec<u32> = (0..200).map(|_| random.random_range(0..25)).collect();
        for (at, demand) in demands.iter().enumerate() {
            // Each demand lasts until the next second.
            let peak = demands[at.saturating_sub(cooldown)..=at].iter().max().unwrap();
            let expected = (peak + spares).clamp(least, most);
            assert_eq!(bench.target(at as i64, *demand), expected, "seed {seed}, second {at}");
        }
    }
}

#[test]
fn automatic_spares_have_a_cool_down_only_if_one_is_given() {
    for (cooldown, expected) in [(None, 0), (Some(60), 5)] {
        let mut bench = sizing(&json!({"warmHitPercent": 98, "cooldownSeconds": cooldown}));
        assert_eq!([bench.target(0, 5), bench.target(1, 0)], [5, expected]);
    }
}

#[test]
fn automatic_spares_fall_to_the_fixed_ones_when_claims_stop_and_then_rest() {
    for floor in [0, 3] {
        let mut bench = sizing(&json!({"warmHitPercent": 98, "spares": floor}));
        assert!(bench.claims(0..600, true, 0) > 30);
        let mut now = 600;
        while let Some(due) = bench.due {
            now = due.seconds() + 1 - second(0).seconds();
            bench.target(now, 0);
        }
        assert_eq!(bench.pool.spec.replicas, floor);
        assert!(now < 600 + 3600, "{now}");
    }
}

#[test]
fn slower_starts_take_more_spares() {
    let spares = [3, 30, 120].map(|seconds| {
        let mut bench = sizing(&json!({"warmHitPercent": 98, "maxPoolSize": 1000}));
        bench.started(seconds);
        bench.claims(0..1500, true, 0) as f64 / seconds as f64
    });
    assert!(spares.iter().all(|per_second| (1.0..3.0).contains(per_second)), "{spares:?}");
}

#[test]
fn misses_raise_the_spares_unless_the_maximum_caused_them() {
    let spares_after = |is_warm, demand| {
        let mut bench = sizing(&json!({"warmHitPercent": 98, "maxPoolSize": 100}));
        bench.claims(0..1000, is_warm, demand);
        bench.claims(1000..1300, true, 0)
    };
    let (served, capped, missed) =
        (spares_after(true, 0), spares_after(false, 100), spares_after(false, 0));
    assert!(capped.abs_diff(served) <= 1 && missed > served + 3, "{served} {capped} {missed}");
}

#[test]
fn a_new_leader_keeps_the_spares_and_the_start_time_until_it_has_learnt_the_rate() {
    let mut bench = sizing(&json!({"warmHitPercent": 98, "maxPoolSize": 1000}));
    bench.started(120);
    let before = bench.claims(0..2000, true, 0);
    bench.restart();
    assert_eq!(bench.target(2000, 500), 500 + before);
    assert_eq!(bench.pool.status.start_seconds, Some(120));
    for at in 2001..5000 {
        let spares = bench.claims(at..at + 1, true, 0);
        assert!(spares > 120, "{spares} after {before}, at second {at}");
    }

    bench.restart();
    assert!(bench.target(5000, 0) > 120);
    assert_eq!(bench.target(5000 + 1200, 0), 0);
}

#[test]
fn the_start_time_in_the_status_ignores_noise_and_follows_a_change() {
    let mut random = StdRng::seed_from_u64(1);
    let mut bench = sizing(&json!({"warmHitPercent": 98}));
    let mut shown = |bench: &mut Bench, starts: std::ops::Range<u64>, count| {
        let each = (0..count).map(|_| {
            bench.started(random.random_range(starts.clone()));
            bench.target(0, 0);
            bench.pool.status.start_seconds.unwrap()
        });
        let mut shown: Vec<u32> = each.collect();
        shown.dedup();
        shown
    };
    let noisy = shown(&mut bench, 20..40, 500);
    assert!(noisy.len() <= 3, "{noisy:?}");
    let after_outage = shown(&mut bench, 90_000..90_001, 1);
    assert!(after_outage[0] < 45, "{after_outage:?}");
    let slower = shown(&mut bench, 80..120, 100);
    assert!((75..=125).contains(slower.last().unwrap()), "{slower:?}");
}
