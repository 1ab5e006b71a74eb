//! Node groups, as a cloud reports them.

use std::time::Duration;

use crate::{Labels, Name, Resources, Taint, Time};

const UNNAMED: &str = "unnamed://";

/// One group that may be scaled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupSpec {
    /// The provider's id for it.
    pub id: Name,
    /// Its least size.
    pub min: u32,
    /// Its greatest size.
    pub max: u32,
    /// What it has in place of the flags' values.
    pub options: GroupOptions,
}

/// The settings that may differ between groups. `None` stands for the flag's value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GroupOptions {
    /// `--scale-down-utilization-threshold`.
    pub utilization: Option<f64>,
    /// `--scale-down-gpu-utilization-threshold`.
    pub gpu_utilization: Option<f64>,
    /// `--ignore-daemonsets-utilization`.
    pub ignore_daemons: Option<bool>,
    /// `--scale-down-unneeded-time`.
    pub unneeded_time: Option<Duration>,
    /// `--scale-down-unready-time`.
    pub unready_time: Option<Duration>,
    /// `--max-node-provision-time`.
    pub provision_time: Option<Duration>,
    /// `--max-node-startup-time`.
    pub startup_time: Option<Duration>,
}

/// Where a machine is in its life.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InstanceState {
    /// Being made.
    Creating,
    /// Running.
    Running,
    /// Being deleted.
    Deleting,
    /// It could not be made, or it broke; with the cloud's word for that.
    Failed(Name),
}

/// One machine of a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// The `spec.providerID` that its Node has or will have, or else one from [`Self::unnamed`].
    pub id: Name,
    /// Its state.
    pub state: InstanceState,
}

impl Instance {
    /// A machine that has no provider id yet. `key` tells it from all others, in any group. Once it
    /// has an id it is listed under that alone, and is then taken for the same machine.
    pub fn unnamed(key: &str, state: InstanceState) -> Self {
        Self { id: format!("{UNNAMED}{key}").into(), state }
    }

    /// The key, if the id is that of an unnamed machine.
    pub fn key_of(id: &str) -> Option<&str> {
        id.strip_prefix(UNNAMED)
    }
}

/// A group's machines at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Every machine that the cloud knows of.
    pub instances: Vec<Instance>,
    /// The ids of those that it will not delete.
    pub protected: Vec<Name>,
}

impl FromIterator<Instance> for Listing {
    fn from_iter<I: IntoIterator<Item = Instance>>(instances: I) -> Self {
        Self { instances: instances.into_iter().collect(), protected: Vec::new() }
    }
}

/// What a provider knows about a group's machines without seeing one. One with no capacity says
/// nothing but the price: the group can then grow only once it has had a node to copy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blueprint {
    /// The labels of a new node, apart from its hostname.
    pub labels: Labels,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// What the machine has.
    pub capacity: Resources,
    /// What pods may use.
    pub allocatable: Resources,
    /// The hourly price, if the provider states one.
    pub price: Option<f64>,
}

/// A group as it is known without its cloud: from a file, from labels, or from the controller.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownGroup {
    /// Its id, bounds and options.
    pub spec: GroupSpec,
    /// Its machines and their price. Where it has a ready member, that says more.
    pub blueprint: Blueprint,
    /// Whether that price only stands in for one that the provider does not state.
    pub has_fallback_price: bool,
    /// The names of its nodes.
    pub members: Vec<Name>,
    /// Its machines that have no node yet.
    pub on_order: u32,
    /// The cloud's word for why it is resting, and until when.
    pub backoff: Option<(String, Time)>,
}
