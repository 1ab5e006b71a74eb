//! What an Autoscaler reports and remembers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MetricIdentifier, ObjectReference};
use crate::{Condition, Quantity, Timestamp};

/// The outcome of the last pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The generation of the spec that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When the count was last written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_scale_time: Option<Timestamp>,
    /// The target's count when the pass began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_replicas: Option<u32>,
    /// The count that the pass chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_replicas: Option<u32>,
    /// Each metric's reading, in the order of the spec. One that failed has an empty type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_metrics: Option<Vec<MetricStatus>>,
    /// AbleToScale, ScalingActive and ScalingLimited; ScaledToZero and Fallback where asked for.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Vec<Condition>>,
    /// The readings beside their targets, in one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics_summary: Option<String>,
    /// The reason of the condition that says most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The count that a native HorizontalPodAutoscaler of the same target has chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hpa_replicas: Option<u32>,
    /// How far a climb that is under way will get in the next 15 minutes, if the load stays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub climbing_to: Option<u32>,
    /// What later passes depend on, kept here so that a restart loses none of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

/// One metric's reading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each field answers the spec's field of the same name")]
pub struct MetricStatus {
    #[serde(default)]
    pub r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_resource: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prometheus: Option<Box<Reading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<Box<Reading>>,
}

impl MetricStatus {
    /// The reading, whatever its source.
    pub fn reading(&self) -> Option<&Reading> {
        let Self { resource, container_resource, pods, object, external, prometheus, cron, .. } =
            self;
        let sources = [resource, container_resource, pods, object, external, prometheus, cron];
        sources.into_iter().find_map(Option::as_deref)
    }
}

/// What was read, and what of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "these repeat the spec's fields of the same names")]
pub struct Reading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metric: Option<MetricIdentifier>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub described_object: Option<ObjectReference>,
    /// The figures, before any stand-in for a pod without a sample.
    pub current: Current,
}

/// A metric's figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Current {
    /// The whole value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Quantity>,
    /// The value for each pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_value: Option<Quantity>,
    /// The use, in percent of what the pods request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_utilization: Option<i32>,
}

/// What later passes depend on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// The format.
    pub version: u32,
    /// The group, kind and name of the target that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The recommendations that can still decide a window, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendations: Option<Vec<Recommendation>>,
    /// The writes that a policy's period still covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// A write that was about to be sent. The target's count shows whether it arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<Pending>,
    /// Since when no metric has been above its activationThreshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_since: Option<Timestamp>,
    /// For each metric, how often it has failed in a row, up to what the fallback needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures: Option<Vec<u32>>,
}

/// A count that the metrics asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recommendation {
    /// The count.
    pub replicas: u32,
    /// When they last did; absent while they still do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

/// A write of the count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The replicas added, or removed if negative.
    pub by: i64,
    /// When.
    pub at: Timestamp,
    /// If it sums several writes, when the first was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

/// A write whose outcome is not known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pending {
    /// The count before.
    pub from: u32,
    /// The count to be written.
    pub to: u32,
    /// When.
    pub at: Timestamp,
}
