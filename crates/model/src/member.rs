//! Pods as replica autoscaling sees them, and what they use.

use std::sync::Arc;
use std::time::Duration;

use crate::{Labels, Name, Owner, Time};

/// A pod that a workload's selector may pick. Unlike a [`crate::Pod`], it may have finished.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Member {
    /// Its name.
    pub name: Name,
    /// Its labels.
    pub labels: Labels,
    /// Its controller.
    pub owner: Option<Arc<Owner>>,
    /// `status.phase`.
    pub phase: Phase,
    /// Whether it is being deleted.
    pub is_leaving: bool,
    /// `status.startTime`.
    pub started: Option<Time>,
    /// Its Ready condition.
    pub readiness: Option<Readiness>,
    /// What it requests.
    pub requests: Arc<Requests>,
}

/// A pod's phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are Kubernetes's own")]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    #[default]
    Unknown,
}

/// A Ready condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readiness {
    /// `None` for `Unknown`.
    pub is_ready: Option<bool>,
    /// Its last transition.
    pub since: Time,
}

/// Thousandths of each resource that is named. Here, absent is not the same as zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Amounts(pub Vec<(Name, i64)>);

impl Amounts {
    /// The amount of a resource, if it is named.
    pub fn get(&self, resource: &str) -> Option<i64> {
        self.0.iter().find(|(name, _)| **name == *resource).map(|(_, amount)| *amount)
    }
}

/// A pod's requests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requests {
    /// Those of each container and sidecar, by its name.
    pub containers: Vec<(Name, Amounts)>,
    /// The whole pod's, overhead included, if it has pod-level requests.
    pub whole: Option<Amounts>,
}

/// One pod's sample from the resource metrics API.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The pod's name.
    pub pod: Name,
    /// When the sample ended.
    pub at: Time,
    /// How long it lasted.
    pub window: Duration,
    /// What each container used, by its name.
    pub containers: Vec<(Name, Amounts)>,
}
