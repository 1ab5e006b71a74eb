//! What an Autoscaler asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Behavior, Metric};

/// What to scale, within which bounds, and by which metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "self.minReplicas <= self.maxReplicas",
        "message": "must be at least minReplicas",
        "fieldPath": ".maxReplicas",
    },
    {
        "rule": "(self.minReplicas > 0 && !has(self.scaleToZero)) || (has(self.metrics) && \
                 self.metrics.exists(m, m.type in ['Object', 'External', 'Prometheus', 'Cron']))",
        "message": "only an Object, External, Prometheus or Cron metric can wake a target from \
                    zero; add one, or raise minReplicas and remove scaleToZero",
    },
]))]
pub struct Spec {
    /// What is scaled: anything in this namespace that has a scale subresource.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self.kind == 'ReplicationController' || \
                 (has(self.apiVersion) && self.apiVersion.matches('^[^/]+/'))",
        "message": "apiVersion must name the API group, such as apps/v1",
    }]))]
    pub scale_target_ref: ObjectReference,
    /// The fewest replicas. With scaleToZero, the fewest while the target is awake.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("default" = 1))]
    pub min_replicas: Option<u32>,
    /// The most replicas.
    #[schemars(range(min = 1))]
    pub max_replicas: u32,
    /// Each metric proposes a count, and the largest wins. With none, CPU is held at 80%.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub metrics: Vec<Metric>,
    /// How fast the count may change. Leaving it out is not the same as leaving it empty: the
    /// count may then double at every pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behavior: Option<Behavior>,
    /// The time between two passes; 15 unless the administrator has set another.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 3600))]
    pub sync_period_seconds: Option<u32>,
    /// Whether the HorizontalPodAutoscaler's faults are kept; Exact by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semantics: Option<Semantics>,
    /// Whether the count is written; Live by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Removes all replicas while no metric is above its activationThreshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_to_zero: Option<ScaleToZero>,
    /// What a metric stands for once it keeps failing. Without this, the count stays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
    /// Stops scaling for as long as it is present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause: Option<Pause>,
    /// Whether machines are ordered ahead of a climb that the policies slow down; true by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub look_ahead: Option<bool>,
}

/// An object in the Autoscaler's namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectReference {
    /// Its API group and version, such as apps/v1. Only the group counts.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 317), regex(pattern = "^[^/]*(/[^/]*)?$"))]
    pub api_version: String,
    /// Its kind.
    #[schemars(length(max = 63), regex(pattern = PATH_SEGMENT))]
    pub kind: String,
    /// Its name.
    #[schemars(length(max = 253), regex(pattern = PATH_SEGMENT))]
    pub name: String,
}

impl ObjectReference {
    /// Its API group; empty for the core one.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

/// Text with no slash or percent sign, other than `.` and `..`.
pub(super) const PATH_SEGMENT: &str = "^([^/%]*[^/%.][^/%]*|[.]{3,})$";

/// Which answers are given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Semantics {
    /// those of Kubernetes 1.34, faults included.
    #[default]
    Exact,
    /// the count never moves against the load, and finished and foreign pods are ignored.
    Corrected,
}

/// Whether the count is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    /// the target is scaled.
    #[default]
    Live,
    /// the count is only reported, beside that of the target's HorizontalPodAutoscaler.
    Shadow,
}

/// When the target sleeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScaleToZero {
    /// How long every metric must have been idle; 300 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cooldown_seconds: Option<u32>,
    /// How long after this object's creation the target stays awake; 0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial_cooldown_seconds: Option<u32>,
}

/// What a failing metric stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fallback {
    /// It applies once a metric has failed more than this many times in a row; 3 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_threshold: Option<u32>,
    /// The count that the metric proposes. Bounds, windows and policies still apply.
    pub replicas: u32,
    /// How that count is combined with the present one; Static by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behavior: Option<FallbackBehavior>,
}

/// How a fallback's count is combined with the present one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum FallbackBehavior {
    /// the fallback's count.
    #[default]
    Static,
    /// the present count.
    CurrentReplicas,
    /// the higher of the two.
    CurrentReplicasIfHigher,
    /// the lower of the two.
    CurrentReplicasIfLower,
}

/// What is stopped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.replicas) || !has(self.direction) || self.direction == 'Both'",
    "message": "replicas holds the count in both directions; remove it or direction",
}]))]
pub struct Pause {
    /// Which changes are stopped; Both by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub direction: Option<PauseDirection>,
    /// Sets this count and holds it, whatever the bounds are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u32>,
}

/// Which changes a pause stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PauseDirection {
    /// nothing is written.
    #[default]
    Both,
    /// no replica is added.
    Up,
    /// no replica is removed.
    Down,
}
