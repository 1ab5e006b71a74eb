//! A cluster in which both controllers play a batch of cases.

use bellows_testkit::{Bellows, Cluster, Kind, MetricsApis, Rights, ScaleLog, json, widget_crd};
use futures::future::{join, join_all};
use futures::{StreamExt, stream};
use jiff::Timestamp;

use crate::outcome::Outcome;
use crate::pods::HEAVY_RUNTIME;
use crate::settings::{SYNC_PERIOD, Settings};
use crate::twin::Twin;

const CASES_AT_ONCE: usize = 25;
const NATIVE_WORKERS: u32 = 10;
/// Events and watches lag behind the passes, so sides that differ get more of those to agree in.
const LOOKS: u32 = 6;

pub struct Arena {
    pub metrics: MetricsApis,
    pub scales: ScaleLog,
    pub cluster: Cluster,
}

pub struct Verdict {
    pub seed: u64,
    pub agreed: bool,
    /// The real controller's outcome of each step on which the sides agreed.
    pub outcomes: Vec<Outcome>,
}

pub async fn play(settings: Settings, seeds: &[u64]) -> Vec<Verdict> {
    let now = Timestamp::from_second(Timestamp::now().as_second()).expect("it is a valid time");
    let mut pairs: Vec<_> = seeds.iter().map(|&seed| (seed, Twin::pair(seed, now))).collect();
    // Those that wait for a period to end take longest.
    pairs.sort_by_key(|(_, [native, _])| !native.case.expires);

    let mut arena = Arena::new().await;
    let twins = stream::iter(pairs.iter().flat_map(|(_, twins)| twins));
    twins.for_each_concurrent(CASES_AT_ONCE, |twin| twin.set_up(&arena)).await;
    let bellows = arena.start_controllers(settings).await;

    let cases = stream::iter(&pairs).map(|(seed, twins)| arena.judge(*seed, twins));
    let verdicts: Vec<_> = cases.buffer_unordered(CASES_AT_ONCE).collect().await;
    drop(if verdicts.iter().all(|it| it.agreed) { bellows.quiet() } else { bellows });
    // A new control plane costs less than wiping this one.
    drop(arena);
    Cluster::discard_idle();
    verdicts
}

impl Arena {
    async fn new() -> Self {
        let cluster = Cluster::with(&[]).await.expect("the API server starts");
        cluster.install_crds().await;
        cluster.install_crd(&widget_crd()).await;
        let runtime = json!({
            "kind": Kind::RUNTIME_CLASS.name,
            "metadata": {"name": HEAVY_RUNTIME},
            "handler": HEAVY_RUNTIME,
            "overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}},
        });
        cluster.create(runtime).await;
        let metrics = MetricsApis::start(&cluster).await.expect("the metrics APIs start");
        Self { metrics, scales: cluster.scale_log(), cluster }
    }

    async fn start_controllers(&mut self, settings: Settings) -> Bellows {
        let flags = settings.flags();
        let flags = flags.each_ref().map(String::as_str);
        self.cluster.start_hpa(SYNC_PERIOD, NATIVE_WORKERS, &flags).await;
        let user = self.cluster.user(&Rights::autoscaler()).await;
        let bellows = Bellows::without_cloud(env!("CARGO_BIN_EXE_bellows"), &user, &flags);
        bellows.await.expect("bellows starts")
    }

    async fn judge(&self, seed: u64, twins: &[Twin; 2]) -> Verdict {
        let mut verdict = Verdict { seed, agreed: true, outcomes: Vec::new() };
        let case = &twins[0].case;
        for step in 0..case.steps.len() {
            join_all(twins.iter().map(|twin| twin.take(self, step))).await;
            match self.compare(twins).await {
                Ok(outcome) => verdict.outcomes.push(outcome),
                Err(sides) => {
                    println!(
                        "==== seed {seed}\n{case}\n---- seed {seed}, after step {step}\n{sides}"
                    );
                    verdict.agreed = false;
                    break;
                }
            }
        }
        join_all(twins.iter().map(|twin| twin.retire(self))).await;
        verdict
    }

    async fn compare(&self, [native, bellows]: &[Twin; 2]) -> Result<Outcome, String> {
        let mut sides = String::new();
        for _ in 0..LOOKS {
            let (theirs, ours) =
                join(native.outcome_at_rest(self), bellows.outcome_at_rest(self)).await;
            if theirs.is_matched_by(&ours) {
                return Ok(theirs);
            }
            sides = format!("kube-controller-manager:\n{theirs}\nBellows:\n{ours}");
        }
        Err(sides)
    }
}
