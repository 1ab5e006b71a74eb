//! Sandboxes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Runtime, ShutdownPolicy, VmTemplate};
use crate::Timestamp;
use crate::apps::Amounts;

/// What a sandbox was made from. It does not follow later edits of its template or plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SandboxSpec {
    /// The virtual machine or pod.
    pub vm_template: VmTemplate,
    /// The size from the plan that its template named. cpuCores and memory then show the limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<PlannedSize>,
}

/// What a ResourcePlan gave a sandbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedSize {
    /// The most that it may use.
    pub limits: Amounts,
    /// What is reserved for it.
    pub requests: Amounts,
}

/// How a sandbox is doing, and whose it is. Every write of it is a compare-and-swap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SandboxStatus {
    /// The `metadata.generation` that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Where it is in its life. Being claimed does not change this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<SandboxPhase>,
    /// Whether its VM or pod is ready.
    #[serde(default)]
    pub ready: bool,
    /// What runs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
    /// The name of its VM or pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vm_name: Option<String>,
    /// The DNS name of its service named server, or else of its first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// Why it is stuck, in one word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why it is stuck, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// When the reset in progress began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_issued_at: Option<Timestamp>,
    /// The used VM instance or pod, which the reset in progress replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_vmi_uid: Option<String>,
    /// The claim that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Holder>,
    /// The VM instance or pod that turned ready. If that goes, so does all that was done in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_uid: Option<String>,
    /// The pod behind its Services.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_uid: Option<String>,
    /// When the drain of its node won it. It is never claimed after that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drained_at: Option<Timestamp>,
}

/// Where a sandbox is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SandboxPhase {
    /// it is starting, or has stopped being ready.
    Pending,
    /// it works.
    Ready,
    /// it was used, and is being given a new disk and memory.
    Resetting,
    /// it is on its way out.
    Terminating,
}

/// The claim that holds a sandbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Holder {
    /// Its name.
    pub name: String,
    /// Its UID.
    pub uid: String,
    /// Its policy, which is needed when the claim is gone.
    pub shutdown_policy: ShutdownPolicy,
}
