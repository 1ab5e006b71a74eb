//! The specs of autoscaling/v1 and v2beta1, in which a target's type shows in its field's name.

use bellows_api::autoscaler::{
    ContainerResourceSource, ExternalSource, Metric, MetricIdentifier, MetricType, ObjectReference,
    ObjectSource, PodsSource, ResourceSource, Spec, Target, TargetType,
};
use bellows_api::{LabelSelector, Quantity};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct V1Spec {
    scale_target_ref: ObjectReference,
    min_replicas: Option<u32>,
    max_replicas: u32,
    #[serde(rename = "targetCPUUtilizationPercentage")]
    cpu_percent: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct V2Beta1Spec {
    scale_target_ref: ObjectReference,
    min_replicas: Option<u32>,
    max_replicas: u32,
    #[serde(default)]
    metrics: Vec<OldMetric>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OldMetric {
    r#type: MetricType,
    resource: Option<OldResource>,
    container_resource: Option<OldContainerResource>,
    pods: Option<OldPods>,
    object: Option<OldObject>,
    external: Option<OldExternal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldResource {
    name: String,
    target_average_utilization: Option<u32>,
    target_average_value: Option<Quantity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldContainerResource {
    name: String,
    container: String,
    target_average_utilization: Option<u32>,
    target_average_value: Option<Quantity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldPods {
    metric_name: String,
    selector: Option<LabelSelector>,
    target_average_value: Quantity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldObject {
    target: ObjectReference,
    metric_name: String,
    selector: Option<LabelSelector>,
    target_value: Option<Quantity>,
    average_value: Option<Quantity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldExternal {
    metric_name: String,
    metric_selector: Option<LabelSelector>,
    target_value: Option<Quantity>,
    target_average_value: Option<Quantity>,
}

impl From<V1Spec> for Spec {
    fn from(old: V1Spec) -> Self {
        let V1Spec { scale_target_ref, min_replicas, max_replicas, cpu_percent } = old;
        let cpu = |percent| Metric {
            resource: Some(ResourceSource {
                name: "cpu".into(),
                target: usage(Some(percent), None),
            }),
            ..Metric::default()
        };
        let metrics = cpu_percent.into_iter().map(cpu).collect();
        Self { scale_target_ref, min_replicas, max_replicas, metrics, ..Self::default() }
    }
}

impl From<V2Beta1Spec> for Spec {
    fn from(old: V2Beta1Spec) -> Self {
        let V2Beta1Spec { scale_target_ref, min_replicas, max_replicas, metrics } = old;
        let metrics = metrics.into_iter().map(Metric::from).collect();
        Self { scale_target_ref, min_replicas, max_replicas, metrics, ..Self::default() }
    }
}

impl From<OldMetric> for Metric {
    fn from(old: OldMetric) -> Self {
        Self {
            r#type: old.r#type,
            resource: old.resource.map(|old| ResourceSource {
                name: old.name,
                target: usage(old.target_average_utilization, old.target_average_value),
            }),
            container_resource: old.container_resource.map(|old| ContainerResourceSource {
                name: old.name,
                container: old.container,
                target: usage(old.target_average_utilization, old.target_average_value),
            }),
            pods: old.pods.map(|old| PodsSource {
                metric: MetricIdentifier { name: old.metric_name, selector: old.selector },
                target: amount(None, Some(old.target_average_value)),
            }),
            object: old.object.map(|old| ObjectSource {
                described_object: old.target,
                metric: MetricIdentifier { name: old.metric_name, selector: old.selector },
                // targetValue was required, so beside an average it is only a filler.
                target: match old.average_value {
                    Some(average) => amount(None, Some(average)),
                    None => amount(old.target_value, None),
                },
            }),
            external: old.external.map(|old| ExternalSource {
                metric: MetricIdentifier { name: old.metric_name, selector: old.metric_selector },
                target: amount(old.target_value, old.target_average_value),
            }),
            ..Self::default()
        }
    }
}

/// The target of a resource.
pub fn usage(average_utilization: Option<u32>, average_value: Option<Quantity>) -> Target {
    let r#type = average_utilization.map_or(TargetType::AverageValue, |_| TargetType::Utilization);
    Target { r#type, value: None, average_value, average_utilization }
}

/// The target of any other metric.
pub fn amount(value: Option<Quantity>, average_value: Option<Quantity>) -> Target {
    let r#type = if value.is_some() { TargetType::Value } else { TargetType::AverageValue };
    Target { r#type, value, average_value, average_utilization: None }
}

/// The API server writes the behavior annotation with Go's capitals.
pub fn in_camel_case(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(in_camel_case).collect(),
        Value::Object(fields) => (fields.into_iter())
            .map(|(mut name, value)| {
                if let Some(first) = name.get_mut(..1) {
                    first.make_ascii_lowercase();
                }
                (name, in_camel_case(value))
            })
            .collect(),
        scalar => scalar,
    }
}
