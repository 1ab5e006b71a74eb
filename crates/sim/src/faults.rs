//! The whole system under seeded faults. `docs/faults.md` tells what is simulated and why.
//!
//! ```text
//! Story --> World --tap--> the judge
//!             ^       '--> watches, each with its lag --> Leader: engine, pools, Autoscalers
//!             '----------- calls, each with its fate <------'
//! ```

mod ambush;
mod autoscalers;
mod calls;
mod clock;
mod cloud;
mod effects;
mod judge;
mod leader;
mod pools;
mod record;
mod rest;
mod storm;
mod story;
mod watches;
mod weather;

use std::ops::Range;

use self::record::{Counts, Deed, Failure};
use self::storm::Storm;
use self::story::Story;
use self::weather::{Crash, Fault, Weather};

const QUICK_SEEDS: Range<u64> = 0..40;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("BELLOWS_FAULT_SEEDS") else { return QUICK_SEEDS };
    let read = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    let seeds = range.split_once("..").and_then(read).filter(|seeds| !seeds.is_empty());
    seeds.expect("BELLOWS_FAULT_SEEDS is like 100..200")
}

fn random_storm(seed: u64) -> Storm {
    Storm::new(Story::random(seed), Weather::random(seed))
}

/// Tells the first failure in full, and the others in a line each.
#[track_caller]
fn assert_none(failures: &[(String, Failure)]) {
    let Some((name, first)) = failures.first() else { return };
    let lines: Vec<_> = failures.iter().map(|(name, it)| format!("{name}: {it}")).collect();
    panic!("the last steps of {name}:\n{}\n\n{}", first.last_steps, lines.join("\n"));
}

#[test]
fn every_invariant_holds_through_random_storms() {
    let (mut counts, mut failures) = (Counts::default(), Vec::new());
    for seed in seeds() {
        let mut storm = random_storm(seed);
        failures.extend(storm.run().err().map(|failure| (format!("seed {seed}"), failure)));
        counts.add(&storm.record.counts);
    }
    println!("{counts}");
    assert_none(&failures);
    // A few seeds that are run again for a closer look cannot be expected to show everything.
    if seeds().count() >= QUICK_SEEDS.count() {
        let faults = Fault::ALL.iter().filter(|it| !counts.faults.contains_key(it));
        let deeds = Deed::ALL.iter().filter(|it| !counts.deeds.contains_key(it));
        let missing: (Vec<_>, Vec<_>) = (faults.collect(), deeds.collect());
        assert_eq!(missing, (vec![], vec![]), "these never occurred");
    }
}

#[test]
fn every_invariant_holds_whichever_step_a_crash_follows() {
    let mut calm = Storm::new(Story::short(), Weather::calm(None));
    assert_none(Option::as_slice(&calm.run().err().map(|it| ("the story".to_owned(), it))));
    let (mut counts, mut failures) = (Counts::default(), Vec::new());
    for step in 1..=calm.eventful_steps {
        for calls_land in [true, false] {
            let crash = Crash { step, calls_land };
            let mut storm = Storm::new(Story::short(), Weather::calm(Some(crash)));
            failures.extend(storm.run().err().map(|failure| (format!("{crash:?}"), failure)));
            assert!(storm.record.counts.faults.contains_key(&Fault::Crash), "{crash:?}");
            counts.add(&storm.record.counts);
            if !storm.record.counts.deeds.contains_key(&Deed::CallLandedAfterCrash) {
                // No call was on its way, so the other run would be the same.
                break;
            }
        }
    }
    println!("{} steps\n{counts}", calm.eventful_steps);
    assert_none(&failures);
    for deed in Deed::CRASHES {
        assert!(counts.deeds.contains_key(&deed), "{deed:?} never occurred");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let steps = |seed| {
        let mut storm = random_storm(seed);
        (storm.run().is_ok(), storm.record.steps)
    };
    let first = steps(1);
    assert!(first == steps(1) && first != steps(2));
}
