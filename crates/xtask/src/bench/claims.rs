//! How soon and how fast warm claims are bound, beside the API writes that a bind cannot do without.

mod bare;

use std::collections::HashSet;
use std::pin::Pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bellows_testkit::objects::text;
use bellows_testkit::{Api, Kind, Value, claim, group, pool, template};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::watcher::{self, Event, watcher};
use tokio::time::{sleep, timeout};

use self::bare::Bare;
use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;

const GOAL_MEDIAN: f64 = 2.0;
const GOAL_P99: f64 = 5.0;
const GOAL_RATE: f64 = 0.7;

const POOL: &str = "warm";
const SANDBOXES_PER_NODE: u32 = 100;
/// All the calls that the test kit's client makes at once.
const CLIENTS: usize = 16;
const WARM_UP_TRIALS: u32 = 10;
/// Long enough for the writes that follow a bind to be over before the next trial.
const PAUSE: Duration = Duration::from_millis(200);
const PAUSE_FOR_BURST: Duration = Duration::from_secs(5);

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let binds = options.binds;
    outcome.begin(format!("{binds} one at a time, then {binds} from {CLIENTS} clients"));
    let size = WARM_UP_TRIALS + 2 * binds;
    let nodes = size.div_ceil(SANDBOXES_PER_NODE);
    let mut rig = Rig::new(options, [group("workers", 128, 512).nodes(nodes)]).await?;
    rig.cluster.install_crds().await;
    rig.start_program_without_cloud().await?;
    rig.create([template(POOL).into(), pool(POOL, size).into()]).await?;
    await_pool(&mut rig, "readyReplicas", size).await?;

    let api = rig.cluster.api().clone();
    let mut bare = Bare::new(&rig.cluster, binds as usize).await?;
    let mut binder = Binder::new(api, options.patience).await?;
    rig.idle(PAUSE_FOR_BURST).await?;
    let (mut bound, mut written) = (Vec::new(), Vec::new());
    for trial in 0..WARM_UP_TRIALS + binds {
        rig.idle(PAUSE).await?;
        let bind = binder.bind(1).await?;
        rig.idle(PAUSE).await?;
        let write = bare.write(1).await?;
        if trial >= WARM_UP_TRIALS {
            bound.push(bind);
            written.push(write);
        }
    }
    let usual = percentile(&written, 50)?;
    for (name, percent, goal) in [("median", 50, GOAL_MEDIAN), ("p99", 99, GOAL_P99)] {
        let (bind, write) = (percentile(&bound, percent)?, percentile(&written, percent)?);
        outcome.add(Figure::new(&format!("claim to Bound, {name}"), bind, Unit::Millis));
        outcome.add(Figure::new(&format!("three bare writes, {name}"), write, Unit::Millis));
        outcome.add(
            Figure::new(&format!("{name} over {name}"), bind / write, Unit::Ratio).at_most(goal),
        );
        if percent != 50 {
            outcome.add(Figure::new(&format!("{name} over median"), bind / usual, Unit::Ratio));
        }
    }

    // The bare burst comes before and after, since the API server's speed drifts.
    sleep(PAUSE_FOR_BURST).await;
    let before = bare.write(binds as usize).await?;
    sleep(PAUSE_FOR_BURST).await;
    let burst = binder.bind(binds as usize).await?;
    await_pool(&mut rig, "claimedReplicas", size).await?;
    sleep(PAUSE_FOR_BURST).await;
    let after = bare.write(binds as usize).await?;
    let rate = |took: Duration| f64::from(binds) / took.as_secs_f64();
    let (achieved, allowed) = (rate(burst), rate((before + after) / 2));
    outcome.add(Figure::new("burst: binds a second", achieved, Unit::Count));
    outcome.add(Figure::new("burst: bare triples a second", allowed, Unit::Count));
    outcome.add(
        Figure::new("burst: share of that", achieved / allowed, Unit::Ratio).at_least(GOAL_RATE),
    );
    Ok(())
}

async fn await_pool(rig: &mut Rig<'_>, field: &str, count: u32) -> Result<()> {
    let began = Instant::now();
    while rig.cluster.api().get(Kind::POOL, POOL).await?.unwrap_or_default()["status"][field]
        != count
    {
        rig.check_patience(began, &format!("the pool's {field} to be {count}"))?;
        sleep(PAUSE).await;
    }
    Ok(())
}

/// In milliseconds, by nearest rank.
fn percentile(times: &[Duration], percent: usize) -> Result<f64> {
    let mut sorted = times.to_vec();
    sorted.sort();
    let rank = (sorted.len() * percent).div_ceil(100);
    let time = sorted.into_iter().take(rank).next_back().context("there was no trial")?;
    Ok(time.as_secs_f64() * 1000.0)
}

/// Makes claims, and sees them bound on a watch.
struct Binder {
    api: Api,
    patience: Duration,
    events: Pin<Box<dyn Stream<Item = watcher::Result<Event<DynamicObject>>>>>,
    bound: HashSet<String>,
    sandboxes: HashSet<String>,
}

impl Binder {
    async fn new(api: Api, patience: Duration) -> Result<Self> {
        let Kind { api_version, name, plural, .. } = Kind::CLAIM;
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        let kind =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, name), plural);
        let claims = kube::Api::<DynamicObject>::all_with(api.client(), &kind);
        let mut events = Box::pin(watcher(claims, watcher::Config::default()));
        while !matches!(events.try_next().await?, Some(Event::InitDone) | None) {}
        Ok(Self { api, patience, events, bound: HashSet::new(), sandboxes: HashSet::new() })
    }

    /// The time from sending the first of so many claims to seeing them all bound.
    async fn bind(&mut self, count: usize) -> Result<Duration> {
        let (api, patience) = (&self.api.clone(), self.patience);
        let numbers = self.bound.len()..self.bound.len() + count;
        let claims: Vec<Value> =
            numbers.clone().map(|it| claim(&format!("claim-{it}"), POOL).into()).collect();
        let began = Instant::now();
        let sent =
            stream::iter(&claims).map(Ok).try_for_each_concurrent(CLIENTS, |claim| async move {
                api.create(claim).await?;
                anyhow::Ok(())
            });
        let seen = async {
            while self.bound.len() < numbers.end {
                self.see_next().await?;
            }
            Ok(began.elapsed())
        };
        let both = timeout(patience, futures::future::try_join(sent, seen)).await;
        let ((), took) =
            both.with_context(|| format!("waited {patience:?} (--patience) for a bind"))??;
        Ok(took)
    }

    async fn see_next(&mut self) -> Result<()> {
        let event = self.events.try_next().await?.context("the watch of claims ended")?;
        let (Event::Apply(claim) | Event::InitApply(claim)) = event else { return Ok(()) };
        let (name, status) = (claim.metadata.name.unwrap_or_default(), &claim.data["status"]);
        match text(&status["phase"]) {
            "Failed" => bail!("{name} failed: {status}"),
            "Bound" if self.bound.insert(name) => {
                let sandbox = text(&status["sandbox"]["name"]);
                ensure!(self.sandboxes.insert(sandbox.to_owned()), "{sandbox} was bound twice");
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_time_that_so_many_do_not_pass() {
        let times: Vec<_> = (1..=200).rev().map(Duration::from_secs).collect();
        assert_eq!([50, 99].map(|it| percentile(&times, it).unwrap()), [100_000.0, 198_000.0]);
        assert!(percentile(&[], 50).is_err());
    }
}
