//! Builders for Autoscalers and HorizontalPodAutoscalers.

use serde_json::{Value, json};

use crate::Kind;
use crate::manifests::push;

/// An Autoscaler that keeps the Deployment of the same name between 1 and 100 replicas.
pub fn autoscaler(name: &str) -> AutoscalerBuilder {
    let metadata = json!({"name": name, "namespace": "default"});
    AutoscalerBuilder { metadata, spec: json!({"maxReplicas": 100}) }.scales(Kind::DEPLOYMENT, name)
}

/// An Autoscaler, or its [native](Self::native) twin.
#[derive(Clone)]
#[must_use]
pub struct AutoscalerBuilder {
    metadata: Value,
    spec: Value,
}

impl AutoscalerBuilder {
    /// Puts it in another namespace.
    pub fn namespace(mut self, namespace: &str) -> Self {
        self.metadata["namespace"] = namespace.into();
        self
    }

    /// Gives it another target.
    pub fn scales(self, kind: Kind, name: &str) -> Self {
        self.spec("scaleTargetRef", reference(kind, name))
    }

    /// Sets the fewest and the most replicas.
    pub fn bounds(self, min: u32, max: u32) -> Self {
        self.spec("minReplicas", min).spec("maxReplicas", max)
    }

    /// Adds a [metric].
    pub fn metric(mut self, metric: Value) -> Self {
        push(&mut self.spec["metrics"], metric);
        self
    }

    /// Sets any other field of the spec, such as `behavior`.
    pub fn spec(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.spec[field] = value.into();
        self
    }

    /// The same as a HorizontalPodAutoscaler.
    pub fn native(self) -> Value {
        self.manifest(Kind::HPA)
    }

    fn manifest(self, kind: Kind) -> Value {
        let Self { metadata, spec } = self;
        json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})
    }
}

impl From<AutoscalerBuilder> for Value {
    fn from(autoscaler: AutoscalerBuilder) -> Self {
        autoscaler.manifest(Kind::AUTOSCALER)
    }
}

fn reference(kind: Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version, "kind": kind.name, "name": name})
}

/// The entries of `spec.metrics`. Each takes a [target].
pub mod metric {
    use super::{Kind, Value, json, reference};

    /// The use of a resource by whole pods.
    pub fn resource(name: &str, target: Value) -> Value {
        json!({"type": "Resource", "resource": {"name": name, "target": target}})
    }

    /// The use of a resource by one container.
    pub fn container(container: &str, resource: &str, target: Value) -> Value {
        let source = json!({"name": resource, "container": container, "target": target});
        json!({"type": "ContainerResource", "containerResource": source})
    }

    /// A custom metric of each pod.
    pub fn pods(metric: &str, target: Value) -> Value {
        json!({"type": "Pods", "pods": {"metric": {"name": metric}, "target": target}})
    }

    /// A custom metric of one object.
    pub fn object(kind: Kind, name: &str, metric: &str, target: Value) -> Value {
        let object = reference(kind, name);
        let source =
            json!({"describedObject": object, "metric": {"name": metric}, "target": target});
        json!({"type": "Object", "object": source})
    }

    /// An external metric.
    pub fn external(metric: &str, target: Value) -> Value {
        json!({"type": "External", "external": {"metric": {"name": metric}, "target": target}})
    }

    /// A query of the first allowed Prometheus.
    pub fn prometheus(query: &str, target: Value) -> Value {
        json!({"type": "Prometheus", "prometheus": {"query": query, "target": target}})
    }
}

/// What a [metric] is held at.
pub mod target {
    use std::fmt::Display;

    use super::{Value, json};

    /// A percentage of what the pods request.
    pub fn utilization(percent: u32) -> Value {
        json!({"type": "Utilization", "averageUtilization": percent})
    }

    /// A quantity for each pod.
    pub fn average(quantity: impl Display) -> Value {
        json!({"type": "AverageValue", "averageValue": quantity.to_string()})
    }

    /// A quantity for the whole.
    pub fn value(quantity: impl Display) -> Value {
        json!({"type": "Value", "value": quantity.to_string()})
    }
}
