//! Cluster API: the groups are MachineDeployments, MachineSets and MachinePools in a management
//! cluster, and the machines are their Machines.

mod api;
mod blueprint;
mod bounds;
mod census;
mod changes;
mod failure;
mod filter;
mod objects;
mod removal;
mod rights;
#[cfg(test)]
mod tests;
mod workload;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bellows_model::{Blueprint, GroupSpec, InstanceState, Listing, Name};

use self::api::Api;
use self::census::Census;
use self::filter::Selection;
use self::objects::{GroupId, Scalable};
use self::workload::{Home, Nodes};
use crate::error::refused;
use crate::shortfall::Shortfalls;
use crate::{CloudError, Provider, Setup, SetupError, lock};

pub(crate) const NAME: &str = "clusterapi";
const GPU_LABEL: &str = "cluster-api/accelerator";

struct ClusterApi {
    api: Api,
    selection: Selection,
    home: Home,
    nodes: Nodes,
    census: Census,
    shortfalls: Shortfalls,
    /// Whether the rights and the groups of `--nodes` have been found in order.
    is_checked: AtomicBool,
    warned: Mutex<HashSet<String>>,
}

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let management = setup.management.clone().ok_or(SetupError::NoConfig(NAME))?;
    // A cluster may manage itself.
    let workload = setup.workload.clone().unwrap_or_else(|| management.clone());
    Ok(Arc::new(ClusterApi {
        api: Api::new(management)?,
        selection: Selection::new(setup).map_err(SetupError::Flag)?,
        home: Home::default(),
        nodes: Nodes::new(workload),
        census: Census::default(),
        shortfalls: Shortfalls::default(),
        is_checked: AtomicBool::new(false),
        warned: Mutex::default(),
    }))
}

impl ClusterApi {
    fn warn_once(&self, warning: String) {
        if lock(&self.warned).insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }

    /// The group's bounds and options, unless it is not one to scale.
    fn spec(&self, group: &Scalable) -> Result<Option<GroupSpec>, String> {
        let id: Name = group.id.to_string().into();
        let Some((min, max)) = self.selection.limits(group)? else { return Ok(None) };
        self.home.check(group)?;
        if let Some(reason) = &group.hands_off {
            return Err(reason.clone());
        }
        Ok(Some(GroupSpec { id, min, max, options: bounds::options(group)? }))
    }

    fn check_named(&self, found: &[Scalable]) -> Result<(), CloudError> {
        let found: HashSet<String> = found.iter().map(|it| it.id.to_string()).collect();
        let Some(unknown) = self.selection.named_ids().find(|id| !found.contains(*id)) else {
            return Ok(());
        };
        let mend = "check --nodes, and name a MachineDeployment rather than its MachineSet";
        Err(refused("NotFound", format!("the management cluster has no group {unknown}; {mend}")))
    }
}

#[async_trait]
impl Provider for ClusterApi {
    fn gpu_label(&self) -> Option<Name> {
        Some(GPU_LABEL.into())
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn discovers(&self) -> bool {
        true
    }

    async fn groups(&self) -> Result<Vec<GroupSpec>, CloudError> {
        let namespaces = self.selection.namespaces();
        let mut found = census::scalables(&self.api, &namespaces).await?;
        found.retain(|it| it.deployment.is_none());
        // A group that is left alone for now still tells of its cluster.
        self.home.settle(found.iter().filter(|it| self.selection.limits(it) != Ok(None)))?;
        let (mut specs, mut ids) = (Vec::new(), Vec::new());
        for group in &found {
            match self.spec(group) {
                Ok(Some(spec)) => {
                    specs.push(spec);
                    ids.push(&group.id);
                }
                Ok(None) => {}
                Err(problem) => self.warn_once(format!("{} is not scaled: {problem}", group.id)),
            }
        }
        if !self.is_checked.load(Ordering::Relaxed) {
            self.check_named(&found)?;
            rights::check(&self.api, &namespaces, &ids).await?;
            self.is_checked.store(true, Ordering::Relaxed);
        }
        if specs.is_empty() {
            self.warn_once(format!(
                "no group is found yet; annotate one with {}/{} and -max-size, and check \
                 --node-group-auto-discovery",
                self.api.group,
                bounds::MIN
            ));
        }
        Ok(specs)
    }

    async fn list(&self, group: &str) -> Result<Listing, CloudError> {
        let family = self.census.recent(&self.api, &self.selection, group).await?;
        family.check_complete()?;
        let mut instances: Vec<_> = family.members.iter().map(|it| it.instance.clone()).collect();
        let shortfall = family.group.replicas().saturating_sub(family.live().count());
        let stand_ins = self.shortfalls.stand_ins(group, shortfall, &InstanceState::Creating);
        let protected = removal::protected(&family, &stand_ins, jiff::Timestamp::now());
        instances.extend(stand_ins);
        Ok(Listing { instances, protected })
    }

    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError> {
        let group = self.read_group(&GroupId::parse(group)?).await?;
        let template = match self.api.referent(&group.id.namespace, &group.infrastructure).await {
            Ok(template) => template,
            // Annotations or a node to copy can make up for it.
            Err(error @ CloudError::Refused { .. }) => {
                self.warn_once(format!("the template of {} is not used: {error}", group.id));
                serde_json::Value::Null
            }
            Err(error) => return Err(error),
        };
        blueprint::of(&group, &template["status"])
            .map_err(|problem| refused("InvalidTemplate", format!("{}: {problem}", group.id)))
    }

    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError> {
        let outcome = self.add(&GroupId::parse(group)?, count).await;
        self.census.outdate();
        outcome
    }

    async fn release(&self, group: &str, instances: &[Name]) -> Result<(), CloudError> {
        let outcome = self.remove(&GroupId::parse(group)?, instances).await;
        self.census.outdate();
        outcome
    }
}
