//! What Bellows adds to sandboxes that are pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::NameReference;

/// More for a sandbox that is a pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodOptions {
    /// Runs an ordinary container on any node, whatever the runtime is. It shares the node's
    /// kernel, so it is for code that you trust.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plain: bool,
    /// Environment values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256))]
    pub env: Vec<Variable>,
    /// How many nvidia.com/gpu it gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpus: Option<u32>,
    /// Volumes. All but scratch space are read-only, so nothing passes from one claim to the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub volumes: Vec<Volume>,
}

/// An environment value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("oneOf" = [
    {"required": ["value"]}, {"required": ["secretKeyRef"]}, {"required": ["configMapKeyRef"]},
]))]
pub struct Variable {
    /// Its name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The value itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// A key of a Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_key_ref: Option<KeyReference>,
    /// A key of a ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_key_ref: Option<KeyReference>,
}

/// A key of an object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyReference {
    /// The object's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The key.
    #[schemars(length(min = 1, max = 253))]
    pub key: String,
}

/// A volume, with exactly one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("oneOf" = [
    {"required": ["scratch"]}, {"required": ["configMap"]}, {"required": ["secret"]},
    {"required": ["persistentVolumeClaim"]}, {"required": ["hostPath"]},
]))]
pub struct Volume {
    /// Where it is mounted.
    #[schemars(length(max = 1024), regex(pattern = "^/"))]
    pub mount_path: String,
    /// Empty space that is wiped with the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch: Option<Scratch>,
    /// A ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<NameReference>,
    /// A Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<NameReference>,
    /// A PersistentVolumeClaim, which all sandboxes of the template share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistent_volume_claim: Option<NameReference>,
    /// A folder of the node.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), regex(pattern = "^/"))]
    pub host_path: Option<String>,
}

/// Empty space.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scratch {
    /// The most that it may hold, as a quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 64))]
    pub size_limit: Option<String>,
    /// Whether it is in memory, where it counts against the sandbox's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_memory: bool,
}
