//! `cargo xtask demo`: the real `bellows` on a real control plane, with an emulated cloud.

mod pool;

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bellows_testkit::{
    Bellows, Group, Kind, MetricsApis, QUICK_SCALE_DOWN, Rights, Stage, Value, binaries, group,
    json, pod,
};
use tokio::process::Command;
use tokio::time::sleep;

use crate::narrator::Narrator;
use crate::{cargo, load};

const WEB_PODS: u32 = 12;
const TRAINER_PODS: u32 = 2;
const SHOP_PODS: u32 = 16;
const DOUBLING_SECONDS: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(120);
const STEP: Duration = Duration::from_millis(250);

fn groups() -> [Group; 3] {
    [
        group("small", 4, 16).limits(1, 10).nodes(1),
        group("large", 16, 64).limits(0, 5),
        group("gpu", 8, 32).gpus(1).limits(0, 4),
    ]
    .map(|group| group.boot_time(Duration::from_secs(2)))
}

pub fn run(once: bool) -> Result<()> {
    // First, so that an unsupported platform is told so before a long build.
    binaries::locate()?;
    let program = cargo::build("bellows", "")?;
    tokio::runtime::Runtime::new()?.block_on(async {
        tokio::select! {
            outcome = show(&program, once) => outcome,
            interrupted = tokio::signal::ctrl_c() => {
                ensure!(!once, "interrupted before the tour ended");
                Ok(interrupted?)
            }
        }
    })
}

async fn show(program: &Path, once: bool) -> Result<()> {
    println!("Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager.");
    println!("The cloud, the kubelets and the metrics APIs are emulated, so no container runs.");
    let stage = Stage::try_new(program, groups()).await?;
    stage.install_crds().await;
    let metrics = MetricsApis::start(&stage).await?;
    let user = stage.user(&Rights::nodes().and(Rights::autoscaler()).and(Rights::pools())).await;
    let flags = [QUICK_SCALE_DOWN, "--dashboard-address=127.0.0.1:0"];
    println!("\n$ bellows {}", stage.flags(&user, &flags).join(" \\\n    "));
    let mut bellows = stage.spawn(&user, &flags)?.quiet();
    bellows.await_serving().await?;
    println!("Its log: {}", bellows.log_path().display());
    let dashboard = bellows.dashboard_url()?;
    println!("Its dashboard: {dashboard}");
    if !once {
        open_in_browser(&dashboard);
    }

    let mut demo = Demo { bellows, metrics, stage, narrator: Narrator::new(), pool: Value::Null };
    demo.grow().await?;
    demo.shrink().await?;
    demo.follow_load().await?;
    demo.serve_claims().await?;
    let killed = demo.stage.cloud.killed_pods();
    ensure!(killed.is_empty(), "machines were released under these pods: {killed:?}");
    if !once {
        demo.invite(&dashboard);
        loop {
            demo.step().await?;
        }
    }
    Ok(())
}

/// Where there is no desktop, the printed address has to do.
fn open_in_browser(url: &str) {
    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, so that Ctrl-C spares a browser that it starts.
    let _ = opener.process_group(0).spawn();
}

struct Demo {
    bellows: Bellows,
    metrics: MetricsApis,
    stage: Stage,
    narrator: Narrator,
    /// The sandbox pool, as it was at the last step.
    pool: Value,
}

impl Demo {
    async fn grow(&mut self) -> Result<()> {
        self.step().await?;
        println!(
            "\nAdding {WEB_PODS} web pods of 2 cores, {TRAINER_PODS} trainers with a GPU each, \
             and a giant of 64 cores.\n"
        );
        for workload in [
            pod("web").cpu("2").memory("4Gi").deployment(WEB_PODS),
            pod("trainer").cpu("6").memory("16Gi").gpus(1).deployment(TRAINER_PODS),
            pod("giant").cpu("64").deployment(1),
        ] {
            self.stage.api().create(&workload).await?;
        }
        self.until("the cluster to grow until all pods but the giant run", |demo| {
            demo.stage.kubelets.ready_count() == (WEB_PODS + TRAINER_PODS) as usize
        })
        .await?;
        self.until("the reasons to be given in events", |demo| {
            demo.narrator.has_told("TriggeredScaleUp")
                && demo.narrator.has_told("NotTriggerScaleUp")
        })
        .await
    }

    async fn shrink(&mut self) -> Result<()> {
        let peak = self.narrator.node_count();
        println!("\nAll but the giant run, on {peak} nodes. Now only one web pod is wanted.\n");
        for (deployment, replicas) in [("giant", 0), ("trainer", 0), ("web", 1)] {
            let patch = json!({"spec": {"replicas": replicas}});
            self.stage.api().patch(Kind::DEPLOYMENT, deployment, &patch).await?;
        }
        self.until("the cluster to shrink to one node with one pod", |demo| {
            demo.narrator.node_count() == 1 && demo.stage.kubelets.ready_count() == 1
        })
        .await?;
        println!("\nThe cluster grew from 1 node to {peak}, and shrank back to 1.");
        Ok(())
    }

    async fn follow_load(&mut self) -> Result<()> {
        println!(
            "\nAdding a shop with an Autoscaler, which may double its pods every \
             {DOUBLING_SECONDS} s. Its load needs {SHOP_PODS}.\n"
        );
        let behavior = json!({
            "scaleUp": load::doubling_every(DOUBLING_SECONDS),
            "scaleDown": {"stabilizationWindowSeconds": 2},
        });
        let autoscaler =
            load::follower("shop").spec("syncPeriodSeconds", 1).spec("behavior", behavior);
        load::set(&self.metrics, "shop", SHOP_PODS);
        self.stage.api().create(&pod("shop").cpu("1").memory("2Gi").deployment(1)).await?;
        self.stage.api().create(&autoscaler.into()).await?;
        self.until("the shop to climb, on machines that were ordered ahead", |demo| {
            demo.shop_pods() == SHOP_PODS as usize && demo.narrator.has_said("ahead of the climb")
        })
        .await?;

        let peak = self.narrator.node_count();
        println!("\nThe shop has {SHOP_PODS} pods, on {peak} nodes. Now its load falls.\n");
        load::set(&self.metrics, "shop", 1);
        self.until("the shop to fall to one pod, and the cluster to one node", |demo| {
            demo.shop_pods() == 1 && demo.narrator.node_count() == 1
        })
        .await?;
        println!("\nThe shop rose from 1 pod to {SHOP_PODS} and fell back, and so did the nodes.");
        Ok(())
    }

    /// The ready pods beside the one web pod.
    fn shop_pods(&self) -> usize {
        self.stage.kubelets.ready_count().saturating_sub(1)
    }

    fn invite(&self, dashboard: &str) {
        let kubectl = self.stage.kubectl();
        println!("\nYour turn, until Ctrl-C. Watch {dashboard}, and in another terminal:\n");
        println!("    export KUBECONFIG='{}'", self.stage.admin().kubeconfig.display());
        println!("    alias kubectl=\"'{}'\"", kubectl.display());
        println!("    kubectl scale deployment web --replicas=30");
        println!(
            r#"    kubectl patch autoscaler shop --type=merge -p '{{"spec":{{"minReplicas":9}}}}'"#
        );
        println!("    kubectl get nodes,pods,autoscalers,osgym\n");
    }

    async fn until(&mut self, what: &str, done: impl Fn(&Self) -> bool) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            self.step().await?;
            if done(self) {
                return Ok(());
            }
        }
        bail!("waited {PATIENCE:?} for {what}. The log of bellows:\n{}", self.bellows.log())
    }

    async fn step(&mut self) -> Result<()> {
        sleep(STEP).await;
        self.bellows.check_alive()?;
        self.look_at_pool().await?;
        self.narrator.catch_up(self.stage.api()).await
    }
}
