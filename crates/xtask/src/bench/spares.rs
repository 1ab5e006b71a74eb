//! What automatic spares cost in idle sandboxes, beside fixed numbers that serve as many claims warm.

mod replay;
mod traffic;

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use self::replay::{Tally, replay};
use self::traffic::Arrival;
pub use self::traffic::Traffic;
use super::Options;
use super::report::{Figure, Outcome, Unit};

pub fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let traffic = options.claims.clone().unwrap_or_else(|| Traffic::generated(options.seed));
    let (arrivals, share) = (traffic.arrivals.as_slice(), options.share);
    let start = Duration::from_secs(options.start.into());
    outcome.begin(format!("{traffic}; a start of {start:?}, {share}% asked for"));

    let automatic = replay(arrivals, start, &json!({"warmHitPercent": share}))?;
    add(outcome, "automatic", &automatic, Some(share));
    // A spare is missing for one start time after its claim, and one of a minimum until it is wiped.
    let rivals = [("spares", "spares", false), ("minimum", "minPoolSize", true)];
    thread::scope(|scope| {
        let searches = rivals.map(|(name, field, is_held)| {
            let away = move |it: &Arrival| if is_held { it.held + start } else { start };
            let guess = enough_for(automatic.warm, arrivals, away);
            (name, scope.spawn(move || reach(automatic.warm, guess, field, arrivals, start)))
        });
        searches.into_iter().try_for_each(|(name, search)| {
            let (number, tally) = search.join().map_err(|_| anyhow!("a replay crashed"))??;
            add(outcome, &format!("{name} {number}"), &tally, None);
            Ok(())
        })
    })
}

fn add(outcome: &mut Outcome, policy: &str, tally: &Tally, goal: Option<f64>) {
    let figure = |name, value: f64, unit| Figure::new(&format!("{policy}: {name}"), value, unit);
    let warm = figure("warm", 100.0 * tally.warm as f64 / tally.claims as f64, Unit::Percent);
    outcome.add(match goal {
        Some(goal) => warm.at_least(goal),
        None => warm,
    });
    outcome.add(figure("idle sandbox-hours", tally.idle.as_secs_f64() / 3600.0, Unit::Hours));
    outcome.add(figure("sandboxes started", tally.started as f64, Unit::Count));
}

/// How many sandboxes serve so many claims warm, if each claim keeps one away for a known time.
fn enough_for(warm: usize, arrivals: &[Arrival], away: impl Fn(&Arrival) -> Duration) -> usize {
    let mut returns: Vec<_> = arrivals.iter().map(|it| it.at + away(it)).collect();
    returns.sort();
    let in_use = |(earlier, it): (usize, &Arrival)| {
        earlier + 1 - returns.partition_point(|back| *back <= it.at)
    };
    let mut needs: Vec<_> = arrivals.iter().enumerate().map(in_use).collect();
    needs.sort_unstable();
    needs.into_iter().take(warm).next_back().unwrap_or(0)
}

/// Raises a field of `autoscaling` from a guess until so many claims are warm.
fn reach(
    warm: usize,
    guess: usize,
    field: &str,
    arrivals: &[Arrival],
    start: Duration,
) -> Result<(usize, Tally)> {
    for number in guess..=arrivals.len() {
        let autoscaling: Value = json!({field: number, "cooldownSeconds": 0});
        let tally = replay(arrivals, start, &autoscaling)?;
        if tally.warm >= warm {
            return Ok((number, tally));
        }
    }
    Err(anyhow!("no {field} serves {warm} claims warm"))
}

#[cfg(test)]
mod tests {
    use bellows_model::Time;

    use super::*;

    const START: Duration = Duration::from_secs(30);

    /// Claims that are held for 100 s each.
    fn at(seconds: &[i64]) -> Vec<Arrival> {
        let held = Duration::from_secs(100);
        seconds.iter().map(|it| Arrival { at: Time::from_seconds(*it), held }).collect()
    }

    fn tally(arrivals: &[Arrival], autoscaling: &Value) -> (usize, u64, usize) {
        let Tally { warm, idle, started, .. } = replay(arrivals, START, autoscaling).unwrap();
        (warm, idle.as_secs(), started)
    }

    #[test]
    fn with_no_spares_each_claim_waits_for_one_start() {
        assert_eq!(tally(&at(&[0, 1000]), &json!({"cooldownSeconds": 0})), (0, 60, 2));
    }

    #[test]
    fn a_cool_down_counts_as_idle_time_and_a_wipe_as_a_start() {
        // The first is released at 130 s, and its sandbox is idle from then until 200 s.
        assert_eq!(tally(&at(&[0, 200]), &json!({})), (1, 30 + 70, 3));
    }

    #[test]
    fn one_spare_serves_only_claims_that_are_a_start_apart() {
        let (warm, ..) = tally(&at(&[0, 40, 50]), &json!({"spares": 1, "cooldownSeconds": 0}));
        assert_eq!(warm, 2);
    }

    #[test]
    fn the_least_fixed_number_that_reaches_a_share_is_found() {
        let arrivals = at(&[0, 10, 50, 1000]);
        assert_eq!([0, 3, 4].map(|warm| enough_for(warm, &arrivals, |_| START)), [0, 1, 2]);
        assert_eq!(reach(4, 1, "minPoolSize", &arrivals, START).unwrap().0, 3);
    }

    #[test]
    fn automatic_spares_meet_their_share_through_the_whole_controller() {
        let arrivals = &Traffic::generated(1).arrivals[..1000];
        let (warm, ..) = tally(arrivals, &json!({"warmHitPercent": 90}));
        assert!((900..980).contains(&warm), "{warm}");
    }
}
