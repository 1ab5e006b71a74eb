//! Small builders for the objects that tests put in a cluster.

use serde_json::{Value, json};

/// A pod of 100m and 64Mi, labelled `app=NAME`.
pub fn pod(name: &str) -> PodBuilder {
    PodBuilder {
        metadata: json!({"name": name, "namespace": "default", "labels": {"app": name}}),
        spec: json!({"containers": [{
            "name": "main",
            "image": "example.test/app:1",
            "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
        }]}),
    }
}

/// A bare pod, or the template of a workload.
#[derive(Clone)]
#[must_use]
pub struct PodBuilder {
    metadata: Value,
    spec: Value,
}

impl PodBuilder {
    /// Puts it in another namespace.
    pub fn namespace(mut self, namespace: &str) -> Self {
        self.metadata["namespace"] = namespace.into();
        self
    }

    /// Sets a label.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.metadata["labels"][key] = value.into();
        self
    }

    /// Sets an annotation.
    pub fn annotation(mut self, key: &str, value: &str) -> Self {
        self.metadata["annotations"][key] = value.into();
        self
    }

    /// Sets Cluster Autoscaler's `safe-to-evict` annotation.
    pub fn safe_to_evict(self, safe: bool) -> Self {
        self.annotation("cluster-autoscaler.kubernetes.io/safe-to-evict", &safe.to_string())
    }

    /// Requests CPU, such as "500m".
    pub fn cpu(mut self, quantity: &str) -> Self {
        self.container()["resources"]["requests"]["cpu"] = quantity.into();
        self
    }

    /// Requests memory, such as "2Gi".
    pub fn memory(mut self, quantity: &str) -> Self {
        self.container()["resources"]["requests"]["memory"] = quantity.into();
        self
    }

    /// Asks for `nvidia.com/gpu`.
    pub fn gpus(mut self, count: u32) -> Self {
        self.container()["resources"]["limits"]["nvidia.com/gpu"] = count.to_string().into();
        self
    }

    /// Takes a port of the node.
    pub fn host_port(mut self, port: u16) -> Self {
        push(&mut self.container()["ports"], json!({"containerPort": port, "hostPort": port}));
        self
    }

    /// Binds it to a node, bypassing the scheduler.
    pub fn on_node(self, node: &str) -> Self {
        self.spec("nodeName", node)
    }

    /// Leads the scheduler to a node, and leaves the pod free to move.
    pub fn prefers_node(mut self, node: &str) -> Self {
        let name = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
        let term = json!({"weight": 100, "preference": {"matchExpressions": [name]}});
        let affinity = &mut self.spec["affinity"]["nodeAffinity"];
        push(&mut affinity["preferredDuringSchedulingIgnoredDuringExecution"], term);
        self
    }

    /// Requires a node label.
    pub fn selects(mut self, key: &str, value: &str) -> Self {
        self.spec["nodeSelector"][key] = value.into();
        self
    }

    /// Tolerates every taint with this key.
    pub fn tolerates(mut self, key: &str) -> Self {
        push(&mut self.spec["tolerations"], json!({"key": key, "operator": "Exists"}));
        self
    }

    /// Refuses to share a node with pods that have the labels given so far.
    pub fn one_per_node(mut self) -> Self {
        let term =
            json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": self.selector()});
        let anti_affinity = &mut self.spec["affinity"]["podAntiAffinity"];
        push(&mut anti_affinity["requiredDuringSchedulingIgnoredDuringExecution"], term);
        self
    }

    /// Adds local storage.
    pub fn empty_dir(mut self, volume: &str) -> Self {
        push(&mut self.spec["volumes"], json!({"name": volume, "emptyDir": {}}));
        self
    }

    /// Uses a PersistentVolumeClaim.
    pub fn claims(mut self, claim: &str) -> Self {
        let volume = json!({"name": claim, "persistentVolumeClaim": {"claimName": claim}});
        push(&mut self.spec["volumes"], volume);
        self
    }

    /// Sets any other field of the pod's spec.
    pub fn spec(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.spec[field] = value.into();
        self
    }

    /// A Deployment of such pods.
    pub fn deployment(self, replicas: u32) -> Value {
        let spec = json!({"replicas": replicas, "selector": self.selector()});
        self.workload("apps/v1", "Deployment", spec)
    }

    /// A StatefulSet of such pods, which start in order.
    pub fn stateful_set(self, replicas: u32) -> Value {
        let spec = json!({"replicas": replicas, "selector": self.selector()});
        self.workload("apps/v1", "StatefulSet", spec)
    }

    /// A DaemonSet of such pods.
    pub fn daemon_set(self) -> Value {
        let spec = json!({"selector": self.selector()});
        self.workload("apps/v1", "DaemonSet", spec)
    }

    /// A Job that runs so many such pods at once.
    pub fn job(self, pods: u32) -> Value {
        let spec = json!({"parallelism": pods, "completions": pods});
        self.spec("restartPolicy", "Never").workload("batch/v1", "Job", spec)
    }

    /// A PodDisruptionBudget that keeps `min_available` such pods.
    pub fn pdb(&self, min_available: u32) -> Value {
        json!({
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": self.identity(),
            "spec": {"minAvailable": min_available, "selector": self.selector()},
        })
    }

    fn container(&mut self) -> &mut Value {
        &mut self.spec["containers"][0]
    }

    fn selector(&self) -> Value {
        json!({"matchLabels": self.metadata["labels"]})
    }

    fn identity(&self) -> Value {
        json!({"name": self.metadata["name"], "namespace": self.metadata["namespace"]})
    }

    fn workload(self, api_version: &str, kind: &str, mut spec: Value) -> Value {
        let metadata =
            json!({"labels": self.metadata["labels"], "annotations": self.metadata["annotations"]});
        spec["template"] = json!({"metadata": metadata, "spec": self.spec});
        json!({"apiVersion": api_version, "kind": kind, "metadata": self.identity(), "spec": spec})
    }
}

impl From<PodBuilder> for Value {
    fn from(pod: PodBuilder) -> Self {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod.metadata, "spec": pod.spec})
    }
}

/// A Namespace.
pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// A ConfigMap with a JSON object as its data.
pub fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

/// A Secret with a JSON object of plain strings as its data.
pub fn secret(namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
}

/// A PriorityClass.
pub fn priority_class(name: &str, value: i32) -> Value {
    json!({
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": value,
    })
}

/// A ResourceQuota in the default namespace, with limits such as `{"pods": "2"}`.
pub fn quota(name: &str, hard: Value) -> Value {
    let metadata = json!({"name": name});
    json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}})
}

/// Appends to an array that may not exist yet.
pub(crate) fn push(array: &mut Value, item: Value) {
    match array {
        Value::Array(items) => items.push(item),
        _ => *array = json!([item]),
    }
}
