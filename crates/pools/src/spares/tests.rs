//! Generated traffic against a shelf of spares that takes one start time to refill.

use std::f64::consts::TAU;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

const DAY: f64 = 86_400.0;

/// So many random arrivals, at a rate that depends on the second and is at most `peak`.
fn arrivals(seed: u64, count: usize, peak: f64, rate: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut random = StdRng::seed_from_u64(seed);
    let (mut now, mut arrivals) = (0.0, Vec::new());
    while arrivals.len() < count {
        now -= (-random.random::<f64>()).ln_1p() / peak;
        arrivals.extend(random.random_bool(rate(now) / peak).then_some(now));
    }
    arrivals
}

fn steady(seed: u64, count: usize, rate: f64) -> Vec<f64> {
    arrivals(seed, count, rate, |_| rate)
}

fn daily(seed: u64) -> Vec<f64> {
    arrivals(seed, 8000, 0.1, |now| 0.1 * (now / DAY * TAU).sin().max(0.01))
}

fn terms(percent: f64, start: u64) -> Terms {
    Terms { cold_share: 1.0 - percent / 100.0, start: Duration::from_secs(start), most: 10_000 }
}

fn time(seconds: f64) -> Time {
    Time::from_millis(1_000_000_000 + (seconds * 1000.0) as i64)
}

/// Each figure is for one claim, or a share of them.
#[derive(Debug, Default)]
struct Run {
    warm: f64,
    /// Until the last claim.
    idle_seconds: f64,
    started: f64,
    changes: f64,
    /// From the last claim until there were no spares.
    lingered: Duration,
}

/// `fixed` overrides the automatic number.
fn run(arrivals: &[f64], terms: Terms, fixed: Option<usize>) -> Run {
    let (mut spares, mut run) = (Spares::new(terms), Run::default());
    let share = 1.0 / arrivals.len() as f64;
    let (mut now, last) = (time(arrivals[0]), time(arrivals[arrivals.len() - 1]));
    let mut arrivals = arrivals.iter().map(|at| time(*at)).peekable();
    // When each spare is ready.
    let mut shelf = VecDeque::from(vec![now; fixed.unwrap_or(0)]);
    loop {
        let before = shelf.len();
        if arrivals.next_if_eq(&now).is_some() {
            let ready = shelf.pop_front();
            let is_warm = ready.is_some_and(|at| at <= now);
            run.warm += if is_warm { share } else { 0.0 };
            run.started += if ready.is_none() { share } else { 0.0 };
            spares.claim_arrived(if is_warm { Fate::Warm } else { Fate::Cold }, now);
        }
        let mut alarm = Alarm::at(now);
        let count = fixed.unwrap_or_else(|| spares.count(terms, &mut alarm) as usize);
        run.started += count.saturating_sub(shelf.len()) as f64 * share;
        run.changes += if count == before { 0.0 } else { share };
        shelf.resize(count, now + terms.start);
        let Some(next) = earliest(alarm.next, arrivals.peek().copied()) else {
            assert_eq!(count, fixed.unwrap_or(0), "spares are left, and no review is due");
            return Run { lingered: now.since(last), ..run };
        };
        run.idle_seconds += count as f64 * next.min(last).since(now).as_secs_f64() * share;
        now = next;
    }
}

/// The share is met but not far surpassed, and few sandboxes are started in vain.
#[track_caller]
fn meets(arrivals: &[f64], percent: f64, start: u64) -> Run {
    let terms = terms(percent, start);
    let run = run(arrivals, terms, None);
    let missed = (1.0 - run.warm) / terms.cold_share;
    assert!((0.4..=1.0).contains(&missed), "{percent}% at {start} s: {run:?}");
    assert!(run.started < 1.3, "{percent}% at {start} s: {run:?}");
    run
}

/// The idle time of the fewest fixed spares that serve as many claims warm.
fn idle_if_fixed(arrivals: &[f64], start: u64, warm: f64) -> f64 {
    let mut runs = (0..).map(|count| run(arrivals, terms(50.0, start), Some(count)));
    runs.find(|it| it.warm >= warm).unwrap().idle_seconds
}

#[test]
fn steady_traffic_gets_its_share_for_little_more_than_the_best_fixed_number_costs() {
    for (seed, rate, count) in
        [(1, 1.0 / 900.0, 4000), (2, 0.02, 8000), (3, 0.3, 15_000), (4, 5.0, 40_000)]
    {
        let arrivals = steady(seed, count, rate);
        let run = meets(&arrivals, 98.0, 30);
        let fixed = idle_if_fixed(&arrivals, 30, run.warm);
        assert!(run.idle_seconds < 1.15 * fixed, "{rate} a second: {run:?} against {fixed}");
        assert!(run.changes < 0.3, "{rate} a second: {run:?}");
    }
}

#[test]
fn other_shares_and_start_times_are_met() {
    for (percent, start) in [(60.0, 30), (90.0, 2), (95.0, 300), (99.5, 60)] {
        meets(&steady(5, 20_000, 0.1), percent, start);
        meets(&daily(6), percent, start);
    }
}

#[test]
fn a_daily_rhythm_costs_far_less_than_with_fixed_spares() {
    let arrivals = daily(7);
    let run = meets(&arrivals, 98.0, 30);
    let fixed = idle_if_fixed(&arrivals, 30, run.warm);
    assert!(run.idle_seconds < 0.7 * fixed, "{run:?} against {fixed}");
}

#[test]
fn a_step_up_and_down_is_made_up_for() {
    let rate = |now| if (30_000.0..40_000.0).contains(&now) { 1.0 } else { 0.05 };
    meets(&arrivals(8, 14_000, 1.0, rate), 98.0, 30);
}

#[test]
fn spells_of_a_hundredfold_rate_get_their_share() {
    let rate = |now| if now % 1200.0 < 120.0 { 1.0 } else { 0.01 };
    meets(&arrivals(9, 15_000, 1.0, rate), 98.0, 30);
}

#[test]
fn batches_get_their_share() {
    let mut random = StdRng::seed_from_u64(10);
    let batch = |at| vec![at; random.random_range(10..50)];
    let uneven: Vec<f64> = steady(11, 600, 1.0 / 400.0).into_iter().flat_map(batch).collect();
    meets(&uneven, 95.0, 30);
    let even: Vec<f64> = (0..300).flat_map(|round| [f64::from(round) * 300.0; 64]).collect();
    let run = meets(&even, 98.0, 30);
    assert!(
        run.idle_seconds * 64.0 / 300.0 < 90.0 && run.lingered < Duration::from_hours(2),
        "{run:?}"
    );
}

#[test]
fn spares_go_the_sooner_the_less_a_silence_fits_and_within_a_day_at_any_share() {
    let lingered = |rate, percent| run(&steady(12, 3000, rate), terms(percent, 30), None).lingered;
    assert!(lingered(0.5, 98.0) < Duration::from_hours(1));
    assert!(lingered(1.0 / 3600.0, 98.0) > Duration::from_hours(3));
    assert!(lingered(1.0 / 36_000.0, 99.99) < LONGEST_SILENCE + Duration::from_secs(1));
}

#[test]
fn claims_out_of_order_or_all_at_once_leave_the_number_sane() {
    let terms = Terms { most: u32::MAX, ..terms(99.99, 1) };
    let mut spares = Spares::new(terms);
    let times = [time(9.0), Time::from_millis(i64::MIN), time(1e9), time(0.0)];
    for at in times.into_iter().flat_map(|at| [at; 5000]) {
        spares.claim_arrived(Fate::Cold, at);
    }
    let count = spares.count(terms, &mut Alarm::at(time(1e9)));
    assert!((500..20_000).contains(&count), "{count}");
}
