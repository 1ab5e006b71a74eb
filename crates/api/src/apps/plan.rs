//! Named sizes, and how an edit to a plan or a template spreads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Quantity;

/// A container's size. Apps name it without regard to case, so the object 4c2g redefines 4C2G.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanSpec {
    /// The most that it may use. Both are required.
    #[schemars(extend("required" = ["cpu", "memory"]))]
    pub limits: Amounts,
    /// What is reserved for it. By default 200m, and a quarter of the memory limit, or half from
    /// 2Gi up; never more than the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Amounts>,
    /// How an edit spreads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Rollout>,
}

/// CPU and memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Amounts {
    /// Cores, such as 2 or 500m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Quantity>,
    /// Bytes, such as 512Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
}

/// How an edit spreads over the apps that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// How many apps may be taking the edit at once. 0 holds it back from all.
    #[serde(default = "default_concurrency")]
    pub max_concurrent_apps: u32,
    /// How long an app must be Running with the edit before the next takes its place.
    #[serde(default = "default_steadiness")]
    pub min_running_seconds: u32,
}

fn default_steadiness() -> u32 {
    10
}

fn default_concurrency() -> u32 {
    3
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            max_concurrent_apps: default_concurrency(),
            min_running_seconds: default_steadiness(),
        }
    }
}

/// How far the last edit has spread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutStatus {
    /// The generation that this describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The SHA-256 of the content, which an app may pin.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
    /// The apps that use it.
    #[serde(default)]
    pub apps: u32,
    /// Those of them that are done with the last edit, or pin a digest and so need not take it.
    #[serde(default)]
    pub updated_apps: u32,
    /// Where the rollout stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<RolloutState>,
    /// The same for people, with the app that stopped it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

/// Where a rollout stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RolloutState {
    /// every app has the edit.
    Complete,
    /// some apps are taking it, or wait for their turn.
    Progressing,
    /// an app failed with it, so no other takes it.
    Halted,
    /// the content cannot be used, so no app takes it.
    Invalid,
}
