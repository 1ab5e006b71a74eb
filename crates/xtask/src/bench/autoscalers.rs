//! Whether thousands of autoscalers with a slow source stay on time, beside the native controller.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::{Component, Kind, MetricsApis, Series, Usage, Value, json, pod};
use futures::{StreamExt, TryStreamExt, stream};

use super::Options;
use super::gaps::Gaps;
use super::report::{Figure, Outcome, Unit};
use super::rig::{CREATIONS_AT_ONCE, Rig};
use crate::load;

const GOAL_MORE_MIB: f64 = 50.0;

/// The default of both controllers.
const PERIOD: Duration = Duration::from_secs(15);
const ON_TIME: Duration = Duration::from_millis(16_500);
const NATIVE_WORKERS: u32 = 5;
const SOURCE_DELAY: Duration = Duration::from_millis(500);
const WARM_UP: Duration = Duration::from_secs(3);
const REPLICAS: u32 = 4;
/// The values that a metric goes through. All are within the tolerance.
const WOBBLE: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Controller {
    Bellows,
    Native,
}

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let (count, span) = (options.autoscalers, options.span);
    outcome.begin(format!(
        "{count} objects at {PERIOD:?} with a source that takes {SOURCE_DELAY:?}, for {span} s"
    ));
    let names: Vec<_> = (0..count).map(|number| format!("app-{number}")).collect();
    let rig = Rig::with(&[], options, []).await?;
    rig.cluster.install_crds().await;
    let metrics = MetricsApis::start(&rig.cluster).await?;
    metrics.delay_all(SOURCE_DELAY);
    for name in &names {
        // A new value at each read, so that each pass has a status to write.
        let reads = AtomicU32::new(0);
        metrics.compute(Series::external(name), move || {
            (REPLICAS * load::PER_POD + reads.fetch_add(1, Ordering::Relaxed) % WOBBLE).into()
        });
    }
    deploy(&rig, &names).await?;

    let mut bench = Bench { rig, metrics, names, span: Duration::from_secs(span.into()) };
    bench.rig.start_program_without_cloud().await?;
    bench.run(Controller::Bellows, outcome).await?;
    bench.rig.stop_program();
    bench.rig.cluster.start_hpa(PERIOD, NATIVE_WORKERS, &[]).await;
    bench.run(Controller::Native, outcome).await
}

/// No controller runs, so the Deployments only claim to have their pods.
async fn deploy(rig: &Rig<'_>, names: &[String]) -> Result<()> {
    let (api, status) = (rig.cluster.api(), &json!({"status": {"replicas": REPLICAS}}));
    let creations =
        stream::iter(names).map(Ok).try_for_each_concurrent(CREATIONS_AT_ONCE, |name| async move {
            api.create(&pod(name).deployment(REPLICAS)).await?;
            api.patch_status(Kind::DEPLOYMENT, name, status).await.map(drop)
        });
    Ok(creations.await?)
}

struct Bench<'a> {
    rig: Rig<'a>,
    metrics: MetricsApis,
    names: Vec<String>,
    span: Duration,
}

impl Bench<'_> {
    async fn run(&mut self, controller: Controller, outcome: &mut Outcome) -> Result<()> {
        tokio::time::sleep(WARM_UP).await;
        let empty = self.usage(controller)?;
        self.rig.create(self.names.iter().map(|name| controller.object(name))).await?;
        // Either controller may take a period to begin, which would understate its rate.
        tokio::time::sleep(PERIOD).await;
        let (start, at_start) = (Instant::now(), self.usage(controller)?);
        tokio::time::sleep(self.span).await;
        let (end, at_end) = (Instant::now(), self.usage(controller)?);

        let reads = self.names.iter().map(|name| self.metrics.reads(name));
        let gaps = Gaps::within((start, end), ON_TIME, reads);
        ensure!(gaps.reads > 0, "{} read no metric", controller.name());
        let minutes = (end - start).as_secs_f64() / 60.0;
        let figure = |name: &str, value: f64, unit| {
            Figure::new(&format!("{}: {name}", controller.name()), value, unit)
        };
        for (name, percent) in [("median gap", 50), ("p99 gap", 99), ("worst gap", 100)] {
            let gap = gaps.percentile(percent).context("no gap was seen; raise --span")?;
            let name = if gap.is_cut { &format!("{name}, at least") } else { name };
            outcome.add(figure(name, gap.length.as_secs_f64(), Unit::Seconds));
        }
        let late = figure("late gaps", gaps.late() as f64, Unit::Count);
        let more = figure("more peak memory", at_end.peak_mib - empty.peak_mib, Unit::Mib);
        let (late, more) = match controller {
            Controller::Bellows => (late.exactly(0), more.at_most(GOAL_MORE_MIB)),
            Controller::Native => (late, more),
        };
        let cpu = at_end.cpu_seconds - at_start.cpu_seconds;
        outcome.add(late);
        outcome.add(figure("share on time", gaps.share_on_time(), Unit::Ratio));
        outcome.add(figure("reads a minute", gaps.reads as f64 / minutes, Unit::Count));
        outcome.add(figure("CPU a minute", cpu / minutes, Unit::Seconds));
        outcome.add(more);
        self.check_results(controller).await
    }

    fn usage(&mut self, controller: Controller) -> Result<Usage> {
        if controller == Controller::Bellows {
            let cpu_seconds = self.rig.cpu_seconds()?;
            return Ok(Usage { cpu_seconds, peak_mib: self.rig.peak_mib()? });
        }
        let id = self.rig.cluster.process_id(Component::HpaController);
        Usage::of_process(id.context("the native controller is not running")?)
    }

    /// A controller that reads on time but gets nothing from the answers has not done the work.
    async fn check_results(&self, controller: Controller) -> Result<()> {
        let kind = match controller {
            Controller::Bellows => Kind::AUTOSCALER,
            Controller::Native => Kind::HPA,
        };
        let objects = self.rig.cluster.api().list(kind).await?;
        let statuses: Vec<_> = objects.iter().map(|object| &object["status"]).collect();
        let is_right = |status: &&&Value| {
            status["desiredReplicas"] == REPLICAS
                && status["currentMetrics"][0]["external"].is_object()
        };
        let right = statuses.iter().filter(is_right).count();
        // The native controller does not get round to all of them.
        let least = if controller == Controller::Bellows { statuses.len() } else { 1 };
        let name = controller.name();
        ensure!(right >= least, "{name} gave only {right} objects their metric and count");
        Ok(())
    }
}

impl Controller {
    fn name(self) -> &'static str {
        match self {
            Self::Bellows => "Bellows",
            Self::Native => "native",
        }
    }

    fn object(self, name: &str) -> Value {
        match self {
            Self::Bellows => load::follower(name).into(),
            Self::Native => load::follower(name).native(),
        }
    }
}
