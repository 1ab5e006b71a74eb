//! What differs between an application's environments.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MountSource;

/// Lists whose items apply in one environment each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvOverlay {
    /// Other counts. The first for a process applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replicas: Vec<ReplicasOverlay>,
    /// Other plans. The first for a process applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub res_quotas: Vec<PlanOverlay>,
    /// Variables that replace those of their name, or are added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_variables: Vec<VariableOverlay>,
    /// Other bounds. The first for a process applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub autoscaling: Vec<AutoscalingOverlay>,
    /// Mounts that replace those of their name, or are added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<MountOverlay>,
}

/// A process's count in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicasOverlay {
    /// The environment.
    pub env_name: String,
    /// The process.
    pub process: String,
    /// Its count.
    pub count: u32,
}

/// A process's plan in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanOverlay {
    /// The environment.
    pub env_name: String,
    /// The process.
    pub process: String,
    /// Its plan.
    pub plan: String,
}

/// A variable in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VariableOverlay {
    /// The environment.
    pub env_name: String,
    /// The variable's name.
    pub name: String,
    /// Its value.
    #[serde(default)]
    pub value: String,
}

/// A process's bounds in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalingOverlay {
    /// The environment.
    pub env_name: String,
    /// The process.
    pub process: String,
    /// The fewest pods; at least 1.
    pub min_replicas: u32,
    /// The most pods.
    pub max_replicas: u32,
    /// Only default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
}

/// A mount in one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MountOverlay {
    /// The environment.
    pub env_name: String,
    /// The volume's name.
    pub name: String,
    /// An absolute path other than /.
    pub mount_path: String,
    /// Mounts only these entries, each at MOUNTPATH/ENTRY.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sub_paths: Vec<String>,
    /// What it holds.
    pub source: MountSource,
}
