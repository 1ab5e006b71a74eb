//! `cargo xtask soak`: two replicas on a real control plane, busy and under faults.
//!
//! ```text
//! faults --signals--> replicas --> a tap each --> API server <-- work
//!    |                                 |     \--> cloud <------- weather
//!    v                                 v            |
//! record <-----------------------------+-- audit <--+
//!    \--> judge --> report
//! ```

mod audit;
mod calls;
mod faults;
mod judge;
mod memory;
mod record;
mod replicas;
mod report;
mod rest;
mod tap;
mod user;
mod weather;
mod work;

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bellows_model::{Human, parse_duration};
use bellows_testkit::{
    Cloud, Cluster, Component, Dice, Kubelets, MetricsApis, Rights, binaries, cargo,
};
use futures::FutureExt;
use tokio::time::sleep;

use self::record::Recorder;
use self::replicas::Replicas;
use self::report::Report;
use self::user::User;

/// Less leaves no time for every fault.
const SHORTEST: Duration = Duration::from_secs(4 * 60);
const PROGRESS_EVERY: Duration = Duration::from_secs(60);

/// Only the waits of node scaling are shortened. The election keeps its defaults.
const FLAGS: &str = "--scan-interval=2s --scale-down-utilization-threshold=0.7 \
    --scale-down-unneeded-time=4s --scale-down-delay-after-add=2s --scale-down-delay-type-local \
    --scale-down-delay-after-failure=4s --unremovable-node-recheck-timeout=4s \
    --node-delete-delay-after-taint=2s --max-pod-eviction-time=15s --max-node-provision-time=60s \
    --initial-node-group-backoff-duration=8s --max-node-group-backoff-duration=16s --boot-time=4s";

#[derive(clap::Args)]
pub struct Options {
    /// How long the work and the faults go on; at least 4m.
    #[arg(long = "for", value_name = "DURATION", default_value = "30m", value_parser = length)]
    length: Duration,
    /// Chooses the work and the faults. Their timing is the machine's.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run this bellows, instead of making a release build.
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

fn length(text: &str) -> Result<Duration> {
    let length = parse_duration(text)?;
    ensure!(length >= SHORTEST, "every fault needs its turn; give at least {}", Human(SHORTEST));
    Ok(length)
}

pub fn run(options: Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the soak reads Linux's /proc");
    binaries::locate()?;
    let program = match &options.program {
        Some(path) if path.is_file() => path.clone(),
        Some(path) => bail!("--program: {} is no file; name a built bellows", path.display()),
        None => cargo::build("bellows", "--release")?,
    };
    let started = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    let logs = cargo::workspace().canonicalize()?.join(format!("target/soak/{started}"));
    fs::create_dir_all(&logs).with_context(|| format!("cannot create {}", logs.display()))?;

    let outcome = tokio::runtime::Runtime::new()?.block_on(soak(&options, program, &logs));
    println!("The logs are in {}.", logs.display());
    outcome.with_context(|| format!("seed {}", options.seed))
}

async fn soak(options: &Options, program: PathBuf, logs: &Path) -> Result<()> {
    let mut cluster = Cluster::with(&[Component::Scheduler]).await?;
    cluster.install_crds().await;
    // Only now, since the garbage collector is slow to learn of new kinds.
    cluster.start(Component::Controllers).await;
    let cloud = Cloud::start(&cluster, work::groups()).await?;
    let _kubelets = Kubelets::start(&cluster);
    let metrics = MetricsApis::start(&cluster).await?;
    let rights = Rights::nodes().and(Rights::autoscaler()).and(Rights::pools()).and(Rights::apps());
    let account = cluster.user(&rights).await;

    let recorder = Recorder::new();
    let user = User::new(cluster.api().clone(), recorder.clone());
    let flags = FLAGS.split_whitespace().map(String::from).collect();
    let replicas = Replicas::new(program, flags, &account, &cloud, logs, recorder.clone())?;
    let now = jiff::Timestamp::now();
    println!("Soaking for {} with seed {}, from {now:.1}.", Human(options.length), options.seed);

    let dice = |part: u64| Dice::new(options.seed.wrapping_mul(16).wrapping_add(part));
    let story = async {
        tokio::select! {
            ended = faults::inflict(&mut cluster, &replicas, &recorder, options.length, dice(0)) => {
                ended?;
            }
            never = weather::spoil_calls(&cloud, &recorder, dice(1)) => match never {},
            never = weather::run_out_of_stock(&cloud, &recorder, dice(3)) => match never {},
            never = work::churn(&user, &cloud, &metrics, dice(2)) => match never {},
        }
        weather::clear(&cloud);
        println!("The faults have stopped, and the work is being removed.");
        rest::await_rest(&user, &cloud).await;
        Ok(())
    };
    let watched = async {
        tokio::select! {
            ended = story => ended,
            ended = replicas.keep_running() => ended,
            never = audit::follow(&user.api, &cloud, &recorder) => match never {},
            never = tell_progress(&recorder) => match never {},
            _ = tokio::signal::ctrl_c() => bail!("it was interrupted"),
        }
    };
    // The test kit panics if a component does not start. What was recorded is still judged.
    let ended = AssertUnwindSafe(watched).catch_unwind().await;
    if let Err(error) = ended.unwrap_or_else(|_| Err(anyhow!("the test kit gave up"))) {
        recorder.write().troubles.push(format!("the run ended early: {error:#}"));
    }
    replicas.end();

    let record = std::mem::take(&mut *recorder.write());
    let report = Report::of(&record);
    print!("{report}");
    fs::write(logs.join("report.txt"), report.to_string())?;
    fs::write(logs.join("timeline.txt"), report::timeline(&record))?;
    for name in ["kube-apiserver.log", "kube-scheduler.log", "kube-controller-manager.log"] {
        fs::copy(cluster.folder().join(name), logs.join(name))?;
    }
    ensure!(report.violations.is_empty(), "{} violations", report.violations.len());
    Ok(())
}

async fn tell_progress(recorder: &Recorder) -> std::convert::Infallible {
    loop {
        sleep(PROGRESS_EVERY).await;
        println!("{}", report::progress(&recorder.write(), recorder.now()));
    }
}
