//! Claims.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Condition, NameReference};

/// The `warmpool` that takes any pool of the template.
pub const ANY_POOL: &str = "default";
/// The `warmpool` that starts a sandbox for this claim alone.
pub const NO_POOL: &str = "none";

/// Which sandbox is wanted, and for how long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimSpec {
    /// The sandbox's template.
    pub sandbox_template_ref: NameReference,
    /// A pool's name; default for any pool of the template; none for a sandbox of its own.
    #[serde(default = "any_pool")]
    #[schemars(length(max = 253))]
    pub warmpool: String,
    /// The seconds that it waits for a sandbox before it fails; 900 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bind_deadline: Option<u32>,
    /// When it ends, and what becomes of the sandbox. Without this it lasts until it is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<Lifecycle>,
    /// Unless it has a lifecycle, it ends this long after its creation, with the policy Delete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds_after_created: Option<u32>,
}

fn any_pool() -> String {
    ANY_POOL.to_owned()
}

/// How a claim ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lifecycle {
    /// When the claim is deleted. Move it to renew the claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub shutdown_time: Option<String>,
    /// What becomes of the sandbox then.
    #[serde(default)]
    pub shutdown_policy: ShutdownPolicy,
    /// Whether Bellows keeps moving shutdownTime ahead.
    #[serde(default)]
    pub auto_renew: bool,
}

/// What becomes of a sandbox when its claim is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ShutdownPolicy {
    /// it is wiped and goes back to its pool.
    #[default]
    Retain,
    /// it is destroyed.
    Delete,
}

/// What has come of a claim.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimStatus {
    /// The `metadata.generation` that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Where it stands; absent means Pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<ClaimPhase>,
    /// Ready, with the reason why it waits or has failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Its sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<BoundSandbox>,
}

/// Where a claim stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ClaimPhase {
    /// it waits for a sandbox.
    #[default]
    Pending,
    /// it has one.
    Bound,
    /// none came in time, or its sandbox was lost. This is final.
    Failed,
}

/// A claim's sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BoundSandbox {
    /// Its name, which is also that of its VM or pod.
    pub name: String,
    /// Its UID.
    #[serde(default)]
    pub uid: String,
    /// The DNS name of its main Service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
}
