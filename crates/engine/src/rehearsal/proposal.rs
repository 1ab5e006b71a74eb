//! The outcome of a rehearsal, as `bellows plan -o json` prints it.

use bellows_model::Name;
use serde::Serialize;

/// All that would change, and its price.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// The machines to buy for waiting pods.
    pub add: Vec<Addition>,
    /// The nodes that are not needed.
    pub remove: Vec<Removal>,
    /// With `--consolidate`, the nodes whose pods have cheaper room.
    pub replace: Vec<Replacement>,
    /// The pods that would still wait.
    pub unplaceable: Vec<Unplaceable>,
    /// The hourly price of all managed machines.
    pub cost: Cost,
    /// How many waiting pods fit what is there or on order.
    pub pods_with_room: usize,
    /// Whether the search for savings was stopped before it had tried everything.
    pub is_cut_short: bool,
    /// Whether so many nodes are unready that nothing is added or removed.
    pub is_halted: bool,
}

/// Machines of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Addition {
    pub group: Name,
    pub count: usize,
    pub hourly_cost: f64,
    pub reason: String,
}

/// A node that goes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Removal {
    pub node: Name,
    pub group: Name,
    pub hourly_cost: f64,
    pub reason: String,
}

/// Nodes that go, and the machines that come first.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Replacement {
    pub nodes: Vec<Name>,
    /// The group of each new machine; none if the other nodes have room.
    pub with: Vec<Name>,
    pub hourly_saving: f64,
    pub reason: String,
}

/// A pod that gets no node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Unplaceable {
    pub namespace: Name,
    pub name: Name,
    pub reason: String,
}

/// Hourly prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Cost {
    pub before: f64,
    pub after: f64,
    /// Without `--consolidate`, what `after` would be with it, if that is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_consolidated: Option<f64>,
}
