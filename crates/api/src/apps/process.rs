//! One process of an application.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FreeForm;
use crate::osgym::Protocol;

/// Some like pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    /// 2 to 12 lower-case letters, digits and dashes.
    pub name: String,
    /// How many pods it has, unless it is autoscaled; 1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u32>,
    /// Replaces the image's entrypoint. $X and ${X} stand for the variable X.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its ResourcePlan, or one of default, 4C1G, 4C2G and 4C4G.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub res_quota_plan: String,
    /// The port behind its Service while no process lists services; 5000 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_port: Option<u32>,
    /// How long a pod goes on serving after it is told to end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graceful_shutdown_seconds: Option<u32>,
    /// The ports of its Service. Once any process lists some, those that list none have no Service.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<ProcessService>,
    /// Its probes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probes: Option<Probes>,
    /// Scales it to hold CPU at 85% of its limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaling: Option<Autoscaling>,
    /// Ignored: they belong to BlueKing's platform.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<FreeForm>,
}

/// A port of a process's Service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProcessService {
    /// Its name.
    pub name: String,
    /// The port in the pod.
    pub target_port: u32,
    /// The Service's port; targetPort by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u32>,
    /// Its protocol.
    #[serde(default)]
    pub protocol: Protocol,
    /// Ignored: Bellows makes no Ingress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposed_type: Option<FreeForm>,
}

/// Probes as a container has them, each with exactly one of exec, httpGet, tcpSocket and grpc.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Probes {
    /// Restarts a container that fails it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub liveness: Option<FreeForm>,
    /// Keeps traffic from a pod that fails it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readiness: Option<FreeForm>,
    /// Holds the others back until it passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup: Option<FreeForm>,
}

/// The bounds of an autoscaled process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Autoscaling {
    /// The fewest pods; at least 1.
    pub min_replicas: u32,
    /// The most pods.
    pub max_replicas: u32,
    /// Only default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
}
