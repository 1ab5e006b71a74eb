//! Node groups, as a cloud reports them.

use crate::{Labels, Name, Resources, Taint};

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
    /// The `spec.providerID` that its Node has or will have.
    pub id: Name,
    /// Its state.
    pub state: InstanceState,
}

/// A group's machines at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Every machine that the cloud knows of.
    pub instances: Vec<Instance>,
}

/// What a provider knows about a group's machines without seeing one.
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
