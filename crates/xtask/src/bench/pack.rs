//! What the machines cost that are bought for mixed pods, once the real scheduler has placed them.

use std::time::{Duration, Instant};

use anyhow::Result;
use bellows_testkit::{Group, Value, group, pod};
use tokio::time::sleep_until;

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;
use super::workload::{Machine, Request, Workload};

const GOAL_PRICE_RATIO: f64 = 1.15;
const GOAL_PRICE_RATIO_TRICKLING: f64 = 1.30;
const GOAL_SECONDS: f64 = 40.0;

const BOOT_TIME: Duration = Duration::from_secs(2);
/// For the program to warm up before pods arrive, and to buy needlessly after they are bound.
const PAUSE: Duration = Duration::from_secs(3);

/// How gradually pods and nodes appear.
#[derive(Clone, Copy)]
pub struct Pace {
    pub arrive: Duration,
    pub not_ready: Duration,
}

pub async fn measure(pace: Pace, options: &Options, outcome: &mut Outcome) -> Result<()> {
    let Pace { arrive, not_ready } = pace;
    let (seed, count) = (options.seed, options.pods as usize);
    let (workload, source) = match &options.trace {
        Some(trace) => (Workload::drawn_from(&trace.requests, seed, count), trace.path.as_str()),
        None => (Workload::generated(seed, count), "the generator"),
    };
    outcome.begin(format!(
        "{count} pods from {source} with seed {seed}, arriving over {} s; nodes unready for {} s",
        arrive.as_secs_f64(),
        not_ready.as_secs_f64(),
    ));
    let groups = workload.machines.iter().map(|it| group_of(it, not_ready, options.pods));
    let mut rig = Rig::new(options, groups).await?;
    let began = launch(&workload.requests, arrive, &mut rig).await?;

    let waited =
        rig.until("every pod to be bound", |rig| rig.kubelets.bound_count() == count).await;
    let seconds = Figure::new("until all are bound", began.elapsed().as_secs_f64(), Unit::Seconds);
    let bound = rig.kubelets.bound_count() as f64;
    outcome.add(Figure::new("pods bound", bound, Unit::Count).exactly(options.pods));
    waited?;
    rig.idle(PAUSE).await?;

    let size = |machine: &Machine| rig.cloud.size(&machine.name()) as f64;
    let paid: f64 = workload.machines.iter().map(|it| size(it) * it.capacity().price()).sum();
    let requested: f64 = workload.requests.iter().map(Request::price).sum();
    let ratio = Figure::new("price over requested", paid / requested, Unit::Ratio);
    if arrive.is_zero() && not_ready.is_zero() {
        outcome.add(ratio.at_most(GOAL_PRICE_RATIO));
        outcome.add(seconds.at_most(GOAL_SECONDS));
    } else {
        outcome.add(ratio.at_most(GOAL_PRICE_RATIO_TRICKLING));
        outcome.add(seconds);
    }
    outcome.add(Figure::new("machines bought", rig.cloud.ordered(), Unit::Count));
    outcome.add(Figure::new("CPU", rig.cpu_seconds()?, Unit::Seconds));
    Ok(())
}

/// Starts the program and creates the pods. Gives the first moment at which both were there.
async fn launch(requests: &[Request], arrive: Duration, rig: &mut Rig<'_>) -> Result<Instant> {
    let pods = requests.iter().enumerate().map(|(number, it)| pod_of(number, it));
    if arrive.is_zero() {
        rig.create(pods).await?;
        rig.until_scheduler_is_through().await?;
        let began = Instant::now();
        rig.start_program().await?;
        return Ok(began);
    }
    rig.start_program().await?;
    rig.idle(PAUSE).await?;
    let began = Instant::now();
    for (number, pod) in pods.enumerate() {
        let due = began + arrive.mul_f64(number as f64 / requests.len() as f64);
        sleep_until(due.into()).await;
        rig.create([pod]).await?;
    }
    Ok(began)
}

/// It starts with one node, which shows the program what its nodes are like and is paid for too.
fn group_of(machine: &Machine, not_ready: Duration, most_bought: u32) -> Group {
    let mut group = group(&machine.name(), machine.cores, machine.gib);
    if machine.gpus > 0 {
        group = group.gpus(machine.gpus);
    }
    if !not_ready.is_zero() {
        group = group.not_ready_for(not_ready);
    }
    group.limits(1, 1 + most_bought).nodes(1).boot_time(BOOT_TIME)
}

fn pod_of(number: usize, request: &Request) -> Value {
    let Request { millicores, mib, gpus } = *request;
    let pod = pod(&format!("task-{number}"));
    let pod = pod.cpu(&format!("{millicores}m")).memory(&format!("{mib}Mi"));
    if gpus > 0 { pod.gpus(gpus) } else { pod }.into()
}
