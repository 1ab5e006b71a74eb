//! What hundreds of groups cost in calls to the cloud, and in time when some of them hang.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::{Call, Component, Dialect, Fault, group, pod};
use futures::future::try_join_all;

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;

const HANGING: u32 = 20;
/// Keeps the calls of the start, and of its order, out of the count at rest.
const SETTLING: Duration = Duration::from_secs(15);

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    outcome.begin(format!("{} groups, {} s at rest", options.groups, options.rest));
    // They start in turn, since a start is timed, and rest side by side.
    let mut rigs = Vec::new();
    for &dialect in Dialect::ALL {
        let (rig, start) = start(dialect, options).await.with_context(|| format!("{dialect:?}"))?;
        let name = format!("{dialect:?}: start to first order");
        outcome.add(Figure::new(&name, start.as_secs_f64(), Unit::Seconds));
        rigs.push(rig);
    }
    let rates = try_join_all(rigs.iter_mut().map(|rig| calls_a_minute(rig, options))).await?;
    for (dialect, rate) in Dialect::ALL.iter().zip(rates) {
        outcome.add(Figure::new(&format!("{dialect:?}: calls a minute"), rate, Unit::Count));
    }
    for (dialect, rig) in Dialect::ALL.iter().zip(&mut rigs) {
        hang_some_groups(rig, *dialect).await?;
        let wait = time_an_order(rig, options.groups - 2).await?;
        let name = format!("{dialect:?}: pod to order, {HANGING} hang");
        outcome.add(Figure::new(&name, wait.as_secs_f64() * 1000.0, Unit::Millis));
        let bought = rig.cloud.ordered();
        ensure!(bought == 2, "{dialect:?}: {bought} machines were bought, and 2 were needed");
    }
    Ok(())
}

fn name(number: u32) -> String {
    format!("group-{number:04}")
}

/// The start is over when a pod that was waiting for the last group has its order.
async fn start(dialect: Dialect, options: &Options) -> Result<(Rig<'_>, Duration)> {
    let groups = (0..options.groups).map(name).map(|name| group(&name, 4, 16).tag("pool", &name));
    let mut rig = Rig::speaking(dialect, &[Component::Scheduler], options, groups).await?;
    rig.create([pod("first").selects("pool", &name(options.groups - 1)).into()]).await?;
    rig.until_scheduler_is_through().await?;
    let began = Instant::now();
    rig.start_program().await?;
    rig.until("the first pod to run", |rig| rig.kubelets.ready_count() == 1).await?;
    let ordered = rig.cloud.orders().first().context("nothing was ordered")?.at;
    Ok((rig, ordered.duration_since(began)))
}

async fn calls_a_minute(rig: &mut Rig<'_>, options: &Options) -> Result<f64> {
    rig.idle(SETTLING).await?;
    let before = rig.cloud.requests();
    rig.idle(Duration::from_secs(options.rest.into())).await?;
    Ok((rig.cloud.requests() - before) as f64 * 60.0 / f64::from(options.rest))
}

async fn hang_some_groups(rig: &mut Rig<'_>, dialect: Dialect) -> Result<()> {
    (0..HANGING).for_each(|number| rig.cloud.fail_group(&name(number), Call::List, Fault::Hang));
    if dialect == Dialect::ClusterApi {
        // All groups share one list, so these fail instead of hanging.
        let before = rig.cloud.calls(Call::List);
        return rig.until("a listing", |rig| rig.cloud.calls(Call::List) > before).await;
    }
    rig.until("listings to hang", |rig| rig.cloud.hanging_calls() > 0).await
}

async fn time_an_order(rig: &mut Rig<'_>, group: u32) -> Result<Duration> {
    let asked = Instant::now();
    rig.create([pod("second").selects("pool", &name(group)).into()]).await?;
    rig.until("the second pod to run", |rig| rig.kubelets.ready_count() == 2).await?;
    let ordered = rig.cloud.orders().get(1).context("nothing was ordered")?.at;
    Ok(ordered.duration_since(asked))
}
