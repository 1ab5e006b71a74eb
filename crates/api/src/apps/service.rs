//! Services whose instances are handed to apps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::enabled;
use crate::NameReference;

/// Who may use a service, and its plans. Its instances are Secrets in the credentials namespace,
/// labelled bellows.dev/service and bellows.dev/service-plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceSpec {
    /// The namespaces whose apps may use it. A * stands for all, and team-* for those that begin so.
    #[schemars(length(max = 1024))]
    pub offered_to: Vec<String>,
    /// Each has a pool of instances.
    #[schemars(length(min = 1, max = 64))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub plans: Vec<ServicePlan>,
}

/// One kind of instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServicePlan {
    /// Its name.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// While false, no further instance is bound. Apps keep those that they have.
    #[serde(default = "enabled")]
    pub enabled: bool,
    /// What an app may choose it by, such as version: "8.0".
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub specs: BTreeMap<String, String>,
    /// The environments that it serves; all by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environments: Option<Vec<String>>,
    /// A Secret in the credentials namespace with ca, cert and key, for instances that have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls_secret_ref: Option<NameReference>,
}

/// How many instances there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceStatus {
    /// The generation that this describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Those that can be bound.
    #[serde(default)]
    pub free: u32,
    /// Those that an app holds.
    #[serde(default)]
    pub bound: u32,
    /// Those that were released and may not be used again.
    #[serde(default)]
    pub retired: u32,
}
