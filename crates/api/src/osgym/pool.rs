//! Pools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Condition, NameReference};

/// How many sandboxes of which template.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolSpec {
    /// How many sandboxes it has, claimed ones included. With autoscaling, Bellows sets this.
    pub replicas: u32,
    /// Their template, which may be created after the pool.
    pub sandbox_template_ref: NameReference,
    /// Makes the size follow the claims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaling: Option<Autoscaling>,
    /// Deletes the pool and its template this long after the pool's creation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds_after_created: Option<u32>,
}

/// The size is the waiting and bound claims plus the spares, within the bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Autoscaling {
    /// The least size.
    #[serde(default)]
    pub min_pool_size: u32,
    /// The size at first, which is held for cooldownSeconds, or else 300 seconds.
    #[serde(default)]
    pub initial_pool_size: u32,
    /// The greatest size. It wins over the other two.
    #[serde(default = "default_max")]
    #[schemars(range(min = 1))]
    pub max_pool_size: u32,
    /// Sandboxes to keep above demand. With warmHitPercent, the least number of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spares: Option<u32>,
    /// Keeps as many spares as it takes for this share of claims to be served at once. They follow
    /// the claim rate and the measured start time, and go when claims stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 99.99))]
    pub warm_hit_percent: Option<f64>,
    /// How long the size stays after demand has fallen; by default 300, or 0 with warmHitPercent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 86400))]
    pub cooldown_seconds: Option<u32>,
}

fn default_max() -> u32 {
    50
}

/// How a pool is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    /// The generation of the spec that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Its sandboxes, claimed ones included.
    #[serde(default)]
    pub replicas: u32,
    /// Those that can be claimed now.
    #[serde(default)]
    pub ready_replicas: u32,
    /// Those that are claimed.
    #[serde(default)]
    pub claimed_replicas: u32,
    /// The claims that wait for one.
    #[serde(default)]
    pub waiting_claims: u32,
    /// How many it means to keep above demand; absent unless autoscaling has set its size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spares: Option<u32>,
    /// About how long a sandbox takes to be ready; absent unless warmHitPercent is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_seconds: Option<u32>,
    /// Selects its sandboxes and their pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// Ready, which is false while something keeps it from making sandboxes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}
