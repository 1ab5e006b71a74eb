//! Bellows's replica counts against the real kube-controller-manager's.
//!
//! ```text
//! seed --> case --+--> namespace native-SEED:  HPA -------> kube-controller-manager --+
//!                 '--> namespace bellows-SEED: Autoscaler --> Bellows ----------------+--> equal?
//! ```
//!
//! Both controllers run on their own timers, and three rules keep the outcome from depending on
//! them. A step changes only what a pass reads in one call. The sides are compared at rest, which
//! is counted in passes. Windows and periods are 0 or outlast the test, or else are waited out.
//!
//! `BELLOWS_HPA_CASES` says how many cases there are, and `BELLOWS_HPA_SEED` is the seed of the
//! first; each further one takes the next.

mod arena;
mod behavior;
mod case;
mod metrics;
mod outcome;
mod pods;
mod settings;
mod tally;
mod twin;

use std::env;

use futures::{StreamExt, stream};

use settings::Settings;
use tally::Tally;

const CASES_PER_CLUSTER: usize = 100;
const CLUSTERS_AT_ONCE: usize = 2;

#[tokio::test]
async fn an_autoscaler_does_exactly_what_the_real_controller_does() {
    let cases = setting("BELLOWS_HPA_CASES", 50);
    let first_seed = setting("BELLOWS_HPA_SEED", 1);
    let (even, odd): (Vec<_>, Vec<_>) =
        (0..cases).map(|number| first_seed.wrapping_add(number)).partition(|seed| seed % 2 == 0);
    let batches = even.chunks(CASES_PER_CLUSTER).chain(odd.chunks(CASES_PER_CLUSTER));

    let runs = stream::iter(batches).map(|seeds| arena::play(Settings::of(seeds[0]), seeds));
    let verdicts = runs.buffer_unordered(CLUSTERS_AT_ONCE).concat().await;

    let tally = Tally::of(&verdicts);
    println!("{tally}");
    let failed: Vec<_> = verdicts.iter().filter(|it| !it.agreed).map(|it| it.seed).collect();
    assert!(
        failed.is_empty(),
        "the sides disagree on seeds {failed:?}\nTo repeat one: BELLOWS_HPA_CASES=1 BELLOWS_HPA_SEED={}",
        failed[0],
    );
    tally.assert_is_thorough(cases);
}

fn setting(variable: &str, default: u64) -> u64 {
    let Ok(text) = env::var(variable) else { return default };
    text.parse().unwrap_or_else(|_| panic!("{variable} must be a whole number, not {text:?}"))
}
