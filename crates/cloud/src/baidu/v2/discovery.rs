//! Which groups are scaled: those that are named, and those that CCE marks for autoscaling.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bellows_model::GroupSpec;

use super::api::{Api, is_identifier};
use super::replies::Group;
use crate::baidu::NAME;
use crate::{CloudError, Setup};

/// How long the check of named groups may hold up the start. Their listings will tell the rest.
const CHECK_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Discovery {
    named: Vec<GroupSpec>,
    /// A group is discovered if its name starts with one of these.
    prefixes: Vec<String>,
    were_named_checked: AtomicBool,
    may_have_a_rival: AtomicBool,
}

impl Discovery {
    pub fn new(setup: &Setup) -> Result<Self, String> {
        if setup.groups.is_empty() && setup.discovery.is_empty() {
            return Err(format!(
                "--cloud-provider={NAME} has no group to scale: name each with \
                 --nodes=MIN:MAX:ID, or pass --node-group-auto-discovery={NAME}"
            ));
        }
        if let Some(GroupSpec { id, .. }) = setup.groups.iter().find(|it| !is_identifier(&it.id)) {
            return Err(format!("--nodes: {id:?} is not a group's id, such as cce-ig-dvej1d3y"));
        }
        Ok(Self {
            named: setup.groups.clone(),
            prefixes: setup.discovery.iter().map(|it| prefix(it)).collect::<Result<_, _>>()?,
            were_named_checked: AtomicBool::new(false),
            may_have_a_rival: AtomicBool::new(!setup.discovery.is_empty()),
        })
    }

    pub fn is_on(&self) -> bool {
        !self.prefixes.is_empty()
    }

    pub fn warning(&self) -> Option<&'static str> {
        self.may_have_a_rival.load(Ordering::Relaxed).then_some(
            "CCE's own autoscaler also scales the groups that have autoscaling enabled; make \
             sure that it does not run in this cluster",
        )
    }

    pub async fn groups(&self, api: &Api) -> Result<Vec<GroupSpec>, CloudError> {
        if self.is_on() {
            return self.read(api).await;
        }
        match tokio::time::timeout(CHECK_PATIENCE, self.read(api)).await {
            Ok(Err(refusal @ CloudError::Refused { .. })) => Err(refusal),
            _ => Ok(self.named.clone()),
        }
    }

    async fn read(&self, api: &Api) -> Result<Vec<GroupSpec>, CloudError> {
        let all = api.groups().await?;
        // Only once, so that a named group that is deleted later does not end all discovery.
        if !self.were_named_checked.load(Ordering::Relaxed) {
            self.check_named(api, &all).await?;
            self.were_named_checked.store(true, Ordering::Relaxed);
        }
        let is_wanted = |group: &&Group| {
            self.prefixes.iter().any(|prefix| group.name.starts_with(prefix))
                && !self.named.iter().any(|named| *named.id == group.id)
        };
        let discovered = all.iter().filter(is_wanted).filter_map(spec);
        Ok(self.named.iter().cloned().chain(discovered).collect())
    }

    async fn check_named(&self, api: &Api, all: &[Group]) -> Result<(), CloudError> {
        for GroupSpec { id, .. } in &self.named {
            if let Some(group) = all.iter().find(|group| group.id == **id) {
                self.may_have_a_rival.fetch_or(group.bounds.is_some(), Ordering::Relaxed);
            } else if let Err(CloudError::Refused { code, message }) = api.group(id).await {
                let message = format!("group {id}: {message}");
                return Err(CloudError::Refused { code, message });
            }
        }
        Ok(())
    }
}

fn spec(group: &Group) -> Option<GroupSpec> {
    let (min, max) = group.bounds?;
    if min > max {
        tracing::warn!("group {} is left alone: its minReplicas is above maxReplicas", group.id);
        return None;
    }
    Some(GroupSpec { id: group.id.as_str().into(), min, max, ..GroupSpec::default() })
}

fn prefix(flag: &str) -> Result<String, String> {
    let prefix = match flag.strip_prefix(NAME) {
        Some("" | ":") => Some(""),
        Some(filter) => filter.strip_prefix(":namePrefix="),
        None => None,
    };
    prefix.map(str::to_owned).ok_or_else(|| {
        format!("--node-group-auto-discovery={flag}: write {NAME}, or {NAME}:namePrefix=TEXT")
    })
}
