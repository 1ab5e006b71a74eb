//! CCE's instance groups, through its v2 API.

mod api;
mod discovery;
mod pages;
mod release;
mod replies;
mod settings;
mod template;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bellows_model::{Blueprint, GroupSpec, Instance, InstanceState, Listing, Name};

use super::{EXPOSED, GPU_LABEL, instance_id};
use crate::error::refused;
use crate::shortfall::Shortfalls;
use crate::{CloudError, Provider, lock};
use api::Api;
use discovery::Discovery;
use replies::{Member, Phase};
pub(super) use settings::connect;

/// How long a group's target is taken on trust while its machines match it.
const TARGET_TRUST: Duration = Duration::from_secs(600);

struct Cce {
    api: Api,
    discovery: Discovery,
    region: Option<String>,
    releases_disks: bool,
    is_exposed: bool,
    shortfalls: Shortfalls,
    memories: Mutex<HashMap<String, Memory>>,
}

/// What is remembered of a group between calls.
#[derive(Default)]
struct Memory {
    /// Tells a listing that a change overtook it.
    changes: u64,
    /// The size at which machines and target last agreed, and when. It saves a listing a call.
    settled: Option<(usize, Instant)>,
    /// The CCE ids of the members whose removal may have been accepted.
    asked: HashSet<String>,
}

/// A group's machines, checked against its target.
struct Census {
    members: Vec<Member>,
    target: u32,
    /// How many machines the target counts that are not listed.
    shortfall: usize,
}

fn size(members: &[Member]) -> usize {
    members.iter().filter(|member| member.is_counted()).count()
}

impl Cce {
    fn memory<T>(&self, group: &str, access: impl FnOnce(&mut Memory) -> T) -> T {
        let mut memories = lock(&self.memories);
        access(memories.entry(group.to_owned()).or_default())
    }

    async fn change<T>(&self, group: &str, call: impl Future<Output = T>) -> T {
        let unsettle = |it: &mut Memory| (it.changes, it.settled) = (it.changes + 1, None);
        self.memory(group, unsettle);
        let outcome = call.await;
        self.memory(group, unsettle);
        outcome
    }

    /// The target is read after the machines, so that a removal in between is no shortfall.
    async fn census(&self, group: &str, members: Vec<Member>) -> Result<Census, CloudError> {
        let read = self.api.group(group).await?;
        if members.len() < read.ready as usize {
            return Err(CloudError::Doubtful(format!(
                "the cloud lists {} machines of group {group}, yet says that {} are ready",
                members.len(),
                read.ready
            )));
        }
        let shortfall = (read.replicas as usize).saturating_sub(size(&members));
        Ok(Census { members, target: read.replicas, shortfall })
    }

    /// Baidu's own words for why machines failed. Not finding them must not spoil a listing.
    async fn explain_failure(&self, group: &str, member: &Member) -> Option<Name> {
        match self.api.instance_failure(&member.cce_id).await {
            Ok(Some(reason)) => Some(reason),
            _ => self.api.tasks(group).await.ok()?.failure,
        }
    }

    async fn state_of_shortfall(&self, group: &str) -> InstanceState {
        let tasks = self.api.tasks(group).await.ok().filter(|tasks| !tasks.is_busy);
        tasks.and_then(|tasks| tasks.failure).map_or(InstanceState::Creating, InstanceState::Failed)
    }
}

#[async_trait]
impl Provider for Cce {
    fn gpu_label(&self) -> Option<Name> {
        Some(GPU_LABEL.into())
    }

    fn warnings(&self) -> Vec<String> {
        let disks = if self.releases_disks {
            "ReleaseDisksAndIP is true: removing a node also releases its pay-as-you-go disks \
             and public IP"
        } else {
            "ReleaseDisksAndIP is false: a removed node's data disks and public IP stay, and are \
             still billed"
        };
        let all = [Some(disks), self.is_exposed.then_some(EXPOSED), self.discovery.warning()];
        all.into_iter().flatten().map(String::from).collect()
    }

    fn discovers(&self) -> bool {
        self.discovery.is_on()
    }

    async fn groups(&self) -> Result<Vec<GroupSpec>, CloudError> {
        self.discovery.groups(&self.api).await
    }

    async fn list(&self, group: &str) -> Result<Listing, CloudError> {
        let (changes, settled) = self.memory(group, |it| (it.changes, it.settled));
        let mut members = self.api.members(group).await?;
        let (size, mut shortfall) = (size(&members), 0);
        if !settled.is_some_and(|(known, at)| known == size && at.elapsed() < TARGET_TRUST) {
            let census = self.census(group, members).await?;
            let settled = (census.target as usize == size).then(|| (size, Instant::now()));
            self.memory(group, |it| it.settled = settled.filter(|_| it.changes == changes));
            (members, shortfall) = (census.members, census.shortfall);
        }
        let reason = match members.iter().find(|member| member.phase == Phase::CreateFailed) {
            Some(failed) => self.explain_failure(group, failed).await,
            None => None,
        };
        let state = match shortfall {
            0 => InstanceState::Creating,
            _ => self.state_of_shortfall(group).await,
        };
        let mut instances: Vec<_> = members.iter().map(|it| it.instance(reason.as_ref())).collect();
        instances.extend(self.shortfalls.stand_ins(group, shortfall, &state));
        let protected = members.iter().filter(|member| member.is_protected);
        Ok(Listing { instances, protected: protected.map(|it| it.instance(None).id).collect() })
    }

    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError> {
        self.api.blueprint(group, self.region.as_deref()).await
    }

    /// The target is absolute, so even a request that a proxy repeats buys only once.
    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError> {
        if count == 0 {
            return Ok(());
        }
        let read = self.api.group(group).await.map_err(CloudError::before_change)?;
        if let Some(reason) = read.pause {
            let message = format!("CCE has paused group {group}: {reason}");
            return Err(refused("GroupPaused", message));
        }
        self.change(group, self.api.scale_up(group, read.replicas.saturating_add(count))).await
    }

    async fn release(&self, group: &str, instances: &[Name]) -> Result<(), CloudError> {
        for id in instances.iter().filter(|id| Instance::key_of(id).is_none()) {
            instance_id(id)?;
        }
        let is_stand_in = |id: &Name| Instance::key_of(id).is_some_and(|key| key.contains('#'));
        let (stand_ins, real): (Vec<_>, Vec<_>) = instances.iter().cloned().partition(is_stand_in);
        // Cancelling goes first, since the removal's own task would hold it up.
        let cancelled =
            if stand_ins.is_empty() { Ok(()) } else { self.cancel(group, &stand_ins).await };
        if real.is_empty() {
            return cancelled;
        }
        let removed = self.remove(group, &real).await;
        if stand_ins.is_empty() {
            return removed;
        }
        cancelled.and(removed).map_err(|it| CloudError::Doubtful(format!("not all went: {it}")))
    }
}
