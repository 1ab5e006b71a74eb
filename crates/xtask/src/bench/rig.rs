//! The program under measurement, with a control plane, a cloud and kubelets to itself.
//!
//! Testkit's `Stage` would change the program's default flags, and run controllers that compete
//! for the CPU and delete pods whose owners are made up.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bellows_testkit::objects::items;
use bellows_testkit::{
    Bellows, Call, Cloud, Cluster, Component, Dialect, Group, Kind, Kubelets, Value, json,
};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use super::Options;

const STEP: Duration = Duration::from_millis(20);
/// Listing thousands of pods is heavy, so it is done seldom.
const LISTING_STEP: Duration = Duration::from_secs(2);
pub const CREATIONS_AT_ONCE: usize = 8;
const LOG_LINES_SHOWN: usize = 15;

pub struct Rig<'a> {
    // Dropped in this order: first the program, last the cluster.
    program: Option<Bellows>,
    pub cloud: Cloud,
    pub kubelets: Kubelets,
    pub cluster: Cluster,
    options: &'a Options,
}

impl<'a> Rig<'a> {
    /// Starts everything but the program.
    pub async fn new(
        options: &'a Options,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        Self::with(&[Component::Scheduler], options, groups).await
    }

    /// The same with these components in place of the scheduler.
    pub async fn with(
        components: &[Component],
        options: &'a Options,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        Self::speaking(Dialect::Legacy, components, options, groups).await
    }

    /// The same with the cloud of any provider.
    pub async fn speaking(
        dialect: Dialect,
        components: &[Component],
        options: &'a Options,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        let cluster = Cluster::with(components).await?;
        let cloud = Cloud::speaking(dialect, &cluster, groups).await?;
        Ok(Self { program: None, cloud, kubelets: Kubelets::start(&cluster), cluster, options })
    }

    /// Starts the program, and waits for its first call to the cloud.
    pub async fn start_program(&mut self) -> Result<()> {
        self.start_program_with(&[]).await
    }

    /// The same with further flags.
    pub async fn start_program_with(&mut self, flags: &[String]) -> Result<()> {
        self.spawn([&self.cloud.flags(), flags].concat())?;
        self.until("the program to list its machines", |rig| rig.cloud.calls(Call::List) > 0).await
    }

    /// Starts the program with no node scaling, and waits until it serves.
    pub async fn start_program_without_cloud(&mut self) -> Result<()> {
        self.spawn(vec!["--cloud-provider=none".to_owned()])?.await_serving().await
    }

    pub fn stop_program(&mut self) {
        self.program = None;
    }

    fn spawn(&mut self, mut flags: Vec<String>) -> Result<&mut Bellows> {
        // With fewer rights it might skip some watches, and so some work.
        flags.push(format!("--kubeconfig={}", self.cluster.admin().kubeconfig.display()));
        flags.extend_from_slice(&self.options.flags);
        let path = self.options.program.as_ref().context("there is no program to measure")?;
        Ok(self.program.insert(Bellows::spawn(path, &flags)?.quiet()))
    }

    /// Creates the objects as fast as the API server takes them.
    pub async fn create(&self, objects: impl IntoIterator<Item = Value>) -> Result<()> {
        let api = self.cluster.api();
        let creations = stream::iter(objects)
            .map(Ok)
            .try_for_each_concurrent(CREATIONS_AT_ONCE, |object| async move {
                api.create(&object).await.map(drop)
            });
        Ok(creations.await?)
    }

    /// Waits until `done`, and fails if the program ends or patience runs out.
    pub async fn until(&mut self, what: &str, done: impl Fn(&Self) -> bool) -> Result<()> {
        let began = Instant::now();
        while !done(self) {
            self.check_patience(began, what)?;
            sleep(STEP).await;
        }
        Ok(())
    }

    /// Waits until the scheduler has bound or refused every pod.
    pub async fn until_scheduler_is_through(&mut self) -> Result<()> {
        let began = Instant::now();
        let refused = |pod: &Value| {
            items(&pod["status"]["conditions"]).iter().any(|it| it["type"] == "PodScheduled")
        };
        while !self.cluster.api().list_where(Kind::POD, "spec.nodeName=").await?.iter().all(refused)
        {
            self.check_patience(began, "the scheduler to try every pod")?;
            sleep(LISTING_STEP).await;
        }
        Ok(())
    }

    /// Lets time pass, and fails if the program has ended by then.
    pub async fn idle(&mut self, time: Duration) -> Result<()> {
        sleep(time).await;
        self.living_program().map(drop)
    }

    pub fn cpu_seconds(&mut self) -> Result<f64> {
        Ok(self.living_program()?.cpu_seconds())
    }

    pub fn peak_mib(&mut self) -> Result<f64> {
        Ok(self.living_program()?.peak_rss_mib())
    }

    pub fn dashboard_url(&mut self) -> Result<String> {
        self.living_program()?.dashboard_url()
    }

    fn living_program(&mut self) -> Result<&Bellows> {
        let program = self.program.as_mut().context("the program has not been started")?;
        program.check_alive()?;
        Ok(program)
    }

    /// Fails if the program has ended, or patience has run out since `began`.
    pub fn check_patience(&mut self, began: Instant, what: &str) -> Result<()> {
        let patience = self.options.patience;
        if let Some(program) = &mut self.program {
            program.check_alive()?;
        }
        if began.elapsed() < patience {
            return Ok(());
        }
        let log = self.program.as_ref().map(Bellows::log).unwrap_or_default();
        let skipped = log.lines().count().saturating_sub(LOG_LINES_SHOWN);
        let tail: String = log.lines().skip(skipped).map(|line| format!("\n  {line}")).collect();
        bail!("waited {patience:?} (--patience) for {what}{tail}")
    }
}

/// Makes a pod a replica, since autoscalers treat the pods of one owner as alike.
pub fn owned_by(replica_set: &str, pod: impl Into<Value>) -> Value {
    let mut pod = pod.into();
    pod["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": replica_set,
        "uid": replica_set,
        "controller": true,
    }]);
    pod
}
