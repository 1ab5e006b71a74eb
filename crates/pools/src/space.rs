//! One namespace: its objects, and what is remembered about them.

use std::collections::BTreeMap;

use bellows_model::{Name, Time};
use rustc_hash::FxHashMap;

use crate::Gauges;
use crate::ledger::Ledger;
use crate::objects::Objects;
use crate::size::Sizer;
use crate::stillbirths::Stillbirths;

#[derive(Debug, Default)]
pub(crate) struct Space {
    pub objects: Objects,
    pub ledger: Ledger,
    pub memory: Memory,
    /// When the next round is due, unless something changes before.
    pub due: Option<Time>,
}

#[derive(Debug, Default)]
pub(crate) struct Memory {
    /// The claims that have no sandbox yet, by UID.
    pub arrivals: FxHashMap<String, Arrival>,
    pub pools: BTreeMap<Name, PoolMemory>,
    pub last_bind: Option<Time>,
    /// Since when chores have been put off for binds.
    pub chores_held_since: Option<Time>,
}

#[derive(Debug, Default)]
pub(crate) struct Arrival {
    /// Its place among the claims of the same second.
    pub order: u64,
    pub at: Time,
    /// Whether a sandbox was ready for it; `None` until it has been looked at.
    pub is_warm: Option<bool>,
    /// Those of the sandboxes that were started for it alone.
    pub stillbirths: Stillbirths,
}

#[derive(Debug, Default)]
pub(crate) struct PoolMemory {
    pub uid: String,
    pub sizer: Sizer,
    pub gauges: Gauges,
    pub stillbirths: Stillbirths,
    /// When its size or status was last written.
    pub written_at: Option<Time>,
    /// The count that the node planner was last told, and when.
    pub forecast: Option<(u32, Time)>,
}
