//! Any cloud, through a server that speaks Cluster Autoscaler's external gRPC protocol.

mod channel;
mod config;
mod dial;
mod groups;
mod nodes;
mod options;
mod release;
mod requests;
mod roll;
mod status;
mod template;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bellows_model::{Blueprint, GroupSpec, InstanceState, Listing, Name};
use prost::Message;

use crate::error::refused;
use crate::shortfall::Shortfalls;
use crate::{CloudError, Provider, Setup, SetupError, lock};
use channel::Channel;
use config::Config;
use groups::Catalogue;
use nodes::Nodes;
use requests::Change;
use roll::{Memory, Roll};
use status::{check_exhaustion, optional};

pub(crate) const NAME: &str = "externalgrpc";

/// Reads that come this close together share one Refresh.
const FRESH: Duration = Duration::from_secs(1);
/// A shortfall takes memory for each machine, so a wild target size is not believed.
const LARGEST_GROUP: usize = 100_000;

struct Grpc {
    channel: Channel,
    nodes: Nodes,
    catalogue: tokio::sync::Mutex<Catalogue>,
    gpu_label: OnceLock<Option<Name>>,
    /// When the last Refresh began, and how it ended.
    refreshed: tokio::sync::Mutex<Option<(Instant, Result<(), CloudError>)>>,
    /// When the last change ended.
    changed: Mutex<Instant>,
    shortfalls: Shortfalls,
    memories: Mutex<HashMap<String, Memory>>,
    started: Instant,
}

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let path = setup.required_config(NAME)?;
    let flawed = |problem| SetupError::Config { path: path.to_owned(), problem };
    let config = Config::read(path).map_err(flawed)?;
    config.tls.as_ref().map(dial::tls_settings).transpose().map_err(flawed)?;
    let no_cluster = || SetupError::Flag(format!("{NAME} needs a cluster; set --kubeconfig"));
    let cluster = setup.workload.clone().ok_or_else(no_cluster)?.0;
    if !setup.discovery.is_empty() {
        tracing::warn!(
            "--node-group-auto-discovery has no effect here: give it to the gRPC server"
        );
    }
    Ok(Arc::new(Grpc {
        channel: Channel::new(config),
        nodes: Nodes::new(cluster),
        catalogue: Catalogue::new(setup).into(),
        gpu_label: OnceLock::new(),
        refreshed: None.into(),
        changed: Instant::now().into(),
        shortfalls: Shortfalls::default(),
        memories: Mutex::default(),
        started: Instant::now(),
    }))
}

impl Grpc {
    /// Servers answer from caches that only Refresh renews. Any that began after `since` will do.
    async fn refresh(&self, since: Instant) -> Result<(), CloudError> {
        let mut last = self.refreshed.lock().await;
        if let Some((_, result)) = last.as_ref().filter(|(began, _)| *began >= since) {
            return result.clone();
        }
        let began = Instant::now();
        let result = optional::<()>(self.channel.call("Refresh", &()).await).map(drop);
        *last = Some((began, result.clone()));
        result
    }

    /// The oldest moment whose view is good enough for a routine read.
    fn lately(&self) -> Instant {
        let changed = *lock(&self.changed);
        Instant::now().checked_sub(FRESH).map_or(changed, |moment| moment.max(changed))
    }

    /// The target is read last, so that a deletion in between does not look like a shortfall.
    async fn read(&self, group: &str, since: Instant) -> Result<Roll, CloudError> {
        self.refresh(since).await?;
        let request = wire::GroupId { id: group.to_owned() };
        let listed: wire::Instances = self.channel.call("NodeGroupNodes", &request).await?;
        let roll = Roll::new(listed.instances, self.target(group, since).await?);
        self.recall(group, |memory| memory.note(&roll, Instant::now()));
        Ok(roll)
    }

    async fn target(&self, group: &str, since: Instant) -> Result<usize, CloudError> {
        self.refresh(since).await?;
        let request = wire::GroupId { id: group.to_owned() };
        let wire::TargetSize { size } = self.channel.call("NodeGroupTargetSize", &request).await?;
        let target = usize::try_from(size).ok().filter(|size| *size <= LARGEST_GROUP);
        target.ok_or_else(|| CloudError::Doubtful(format!("the target size is said to be {size}")))
    }

    async fn change(
        &self,
        group: &str,
        change: Change<'_>,
        method: &str,
        request: &impl Message,
    ) -> Result<(), CloudError> {
        // Noted first, since this future may be dropped while the request is on its way.
        self.recall(group, |memory| memory.asked.begin(&change, Instant::now()));
        let result = self.channel.call(method, request).await;
        let ended = Instant::now();
        *lock(&self.changed) = ended;
        let result = check_exhaustion(result, change.from, self.target(group, ended)).await;
        self.recall(group, |memory| memory.asked.end(&change, &result));
        result
    }

    fn recall<T>(&self, group: &str, visit: impl FnOnce(&mut Memory) -> T) -> T {
        let mut memories = lock(&self.memories);
        visit(memories.entry(group.to_owned()).or_insert_with(|| Memory::new(self.started)))
    }
}

#[async_trait]
impl Provider for Grpc {
    fn gpu_label(&self) -> Option<Name> {
        self.gpu_label.get().cloned().flatten()
    }

    fn warnings(&self) -> Vec<String> {
        self.channel.config.warnings()
    }

    fn discovers(&self) -> bool {
        true
    }

    async fn groups(&self) -> Result<Vec<GroupSpec>, CloudError> {
        self.refresh(self.lately()).await?;
        if self.gpu_label.get().is_none() {
            let reply = optional::<wire::GpuLabel>(self.channel.call("GPULabel", &()).await)?;
            let label = reply.map(|it| it.label).filter(|label| !label.is_empty());
            self.gpu_label.get_or_init(|| label.map(Name::from));
        }
        self.catalogue.lock().await.read(&self.channel).await
    }

    async fn list(&self, group: &str) -> Result<Listing, CloudError> {
        let roll = self.read(group, self.lately()).await?;
        let awaited = self.shortfalls.stand_ins(group, roll.shortfall(), &InstanceState::Creating);
        Ok(roll.instances.into_iter().chain(awaited).collect())
    }

    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError> {
        template::describe(&self.channel, group).await
    }

    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError> {
        let too_many = |_| refused("OUT_OF_RANGE", format!("{count} machines are too many"));
        let request = wire::Resize { delta: count.try_into().map_err(too_many)?, id: group.into() };
        let from = self.target(group, self.lately()).await.map_err(CloudError::before_change)?;
        let change = Change { from, delta: request.delta, doomed: &[] };
        self.change(group, change, "NodeGroupIncreaseSize", &request).await
    }

    async fn release(&self, group: &str, instances: &[Name]) -> Result<(), CloudError> {
        self.remove(group, instances).await
    }
}
