//! Where metrics come from, and what they are held at.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{ObjectReference, PATH_SEGMENT};
use crate::{LabelSelector, NameReference, Quantity};

/// A standard resource, or one with a domain.
const CONTAINER_RESOURCE: &str = "^(cpu|memory|ephemeral-storage|hugepages-[^/]+|[^/]+/[^/]+)$";

/// One metric. It has exactly the source that its type names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.resource) == (self.type == 'Resource') && \
             has(self.containerResource) == (self.type == 'ContainerResource') && \
             has(self.pods) == (self.type == 'Pods') && \
             has(self.object) == (self.type == 'Object') && \
             has(self.external) == (self.type == 'External') && \
             has(self.prometheus) == (self.type == 'Prometheus') && \
             has(self.cron) == (self.type == 'Cron')",
    "message": "must have the source that its type names, and no other",
}]))]
pub struct Metric {
    /// Which source it has.
    pub r#type: MetricType,
    /// The use of a resource by whole pods, from metrics.k8s.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<ResourceSource>,
    /// The use of a resource by one container of each pod, from metrics.k8s.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_resource: Option<ContainerResourceSource>,
    /// A figure for each pod, from custom.metrics.k8s.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<PodsSource>,
    /// A figure for one object, from custom.metrics.k8s.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<ObjectSource>,
    /// The sum of some series, from external.metrics.k8s.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<ExternalSource>,
    /// The answer to a Prometheus query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prometheus: Option<PrometheusSource>,
    /// A count for certain hours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<CronSource>,
    /// With scaleToZero, an Object, External or Prometheus metric keeps the target awake while it
    /// is above this quantity; 0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activation_threshold: Option<Quantity>,
}

/// A kind of source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "each is described on the field of its name")]
pub enum MetricType {
    #[default]
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
    Prometheus,
    Cron,
}

/// The use of a resource by whole pods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceSource {
    /// The resource, such as cpu or memory.
    #[schemars(length(min = 1, max = 317))]
    pub name: String,
    /// Exactly one of averageUtilization and averageValue.
    #[schemars(extend("oneOf" = [
        {"required": ["averageUtilization"]}, {"required": ["averageValue"]},
    ]))]
    pub target: Target,
}

/// The use of a resource by one container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ContainerResourceSource {
    /// The resource, such as cpu or memory.
    #[schemars(length(max = 317), regex(pattern = CONTAINER_RESOURCE))]
    pub name: String,
    /// The container's name.
    #[schemars(length(max = 63), regex(pattern = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub container: String,
    /// Exactly one of averageUtilization and averageValue.
    #[schemars(extend("oneOf" = [
        {"required": ["averageUtilization"]}, {"required": ["averageValue"]},
    ]))]
    pub target: Target,
}

/// A figure for each pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodsSource {
    /// Which figure.
    pub metric: MetricIdentifier,
    /// An averageValue.
    #[schemars(extend("allOf" = [{"required": ["averageValue"]}]))]
    pub target: Target,
}

/// A figure for one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectSource {
    /// The object.
    pub described_object: ObjectReference,
    /// Which figure.
    pub metric: MetricIdentifier,
    /// A value or an averageValue, whichever its type names.
    #[schemars(extend("anyOf" = [{"required": ["value"]}, {"required": ["averageValue"]}]))]
    pub target: Target,
}

/// A figure from outside the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExternalSource {
    /// Which series are summed.
    pub metric: MetricIdentifier,
    /// Exactly one of value and averageValue.
    #[schemars(extend("oneOf" = [{"required": ["value"]}, {"required": ["averageValue"]}]))]
    pub target: Target,
}

/// A Prometheus query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrometheusSource {
    /// One of the administrator's --prometheus-address values; the first by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048), regex(pattern = "^https?://[^@]+$"))]
    pub address: Option<String>,
    /// PromQL that gives one number. No series, several, NaN or infinity fail the metric.
    #[schemars(length(min = 1, max = 8192))]
    pub query: String,
    /// A Secret with any of the keys token, username, password, ca.crt, tls.crt, tls.key, tenant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<NameReference>,
    /// Exactly one of value and averageValue.
    #[schemars(extend("oneOf" = [{"required": ["value"]}, {"required": ["averageValue"]}]))]
    pub target: Target,
}

/// A count that is proposed from each start to the next end. At other times 0 is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CronSource {
    /// Five cron fields, such as 0 8 * * 1-5.
    #[schemars(length(min = 1, max = 256))]
    pub start: String,
    /// Five cron fields, such as 0 18 * * 1-5.
    #[schemars(length(min = 1, max = 256))]
    pub end: String,
    /// An IANA name, such as Asia/Shanghai; UTC by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 64))]
    pub time_zone: Option<String>,
    /// The count.
    #[schemars(range(min = 1))]
    pub replicas: u32,
}

/// A metric's name, and which of its series are meant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MetricIdentifier {
    /// The name.
    #[schemars(length(max = 1024), regex(pattern = PATH_SEGMENT))]
    pub name: String,
    /// The labels of the series.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

/// What a metric is held at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// Which of the other fields is meant.
    pub r#type: TargetType,
    /// The metric's whole value, as a positive quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Quantity>,
    /// The value for each pod, as a positive quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_value: Option<Quantity>,
    /// The use of a resource, in percent of what the pods request.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub average_utilization: Option<u32>,
}

/// A kind of target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "each is described on the field of its name")]
pub enum TargetType {
    Utilization,
    Value,
    #[default]
    AverageValue,
}
