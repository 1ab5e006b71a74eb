//! How soon a pod that fits nowhere leads to an order.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::{group, pod};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;

const GOAL_MS: f64 = 100.0;
const WARM_UP: Duration = Duration::from_secs(3);
/// Keeps a trial from counting as part of the burst before it.
const LEAST_PAUSE: Duration = Duration::from_millis(500);

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let trials = options.trials;
    outcome.begin(format!("{trials} trials"));
    // There is room for too many machines, so that buying them shows.
    let workers = group("workers", 4, 16).limits(1, 2 * trials + 1).nodes(1);
    let mut rig = Rig::new(options, [workers]).await?;
    let node_filler = |number: u32| pod(&format!("filler-{number}")).cpu("3").into();
    rig.create([node_filler(0)]).await?;
    rig.until("the first pod to run", |rig| rig.kubelets.ready_count() == 1).await?;
    rig.start_program().await?;
    rig.idle(WARM_UP).await?;

    let mut random = StdRng::seed_from_u64(options.seed);
    let mut waits = Vec::new();
    for trial in 1..=trials {
        // Random, so that a program that scans on a timer is met at every point of its cycle.
        rig.idle(LEAST_PAUSE + options.gap.mul_f64(random.random())).await?;
        let earlier = rig.cloud.orders().len();
        // The clock starts before the call, because the order may beat the API server's reply.
        let asked = Instant::now();
        rig.create([node_filler(trial)]).await?;
        rig.until(&format!("the pod of trial {trial} to run"), |rig| {
            rig.kubelets.ready_count() > trial as usize
        })
        .await?;
        let ordered = rig.cloud.orders().get(earlier).map(|order| order.at);
        let ordered = ordered.with_context(|| {
            format!("trial {trial} ran on a machine that was bought needlessly")
        })?;
        waits.push(ordered.duration_since(asked).as_secs_f64() * 1000.0);
    }

    let median = median(&waits).context("there was no trial")?;
    let longest = waits.iter().copied().fold(0.0, f64::max);
    outcome.add(Figure::new("pod to order, median", median, Unit::Millis).at_most(GOAL_MS));
    outcome.add(Figure::new("pod to order, longest", longest, Unit::Millis));
    rig.idle(WARM_UP).await?;
    let bought = rig.cloud.ordered();
    outcome.add(Figure::new("machines bought", bought, Unit::Count).exactly(trials));
    ensure!(bought == trials, "{bought} machines were bought, and {trials} were needed");
    Ok(())
}

fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (below, above) = (sorted.len().checked_sub(1)? / 2, sorted.len() / 2);
    Some(sorted.get(below)?.midpoint(*sorted.get(above)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_value_or_halfway_between_the_middle_two() {
        assert_eq!(median(&[900.0, 1.0, 5.0]), Some(5.0));
        assert_eq!(median(&[8.0, 900.0, 1.0, 5.0]), Some(6.5));
        assert_eq!(median(&[7.0]), Some(7.0));
        assert_eq!(median(&[]), None);
    }
}
