//! What the kubelets know of their pods, and what each pod needs next.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use kube::core::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::node::ready_condition;
use crate::objects::{key_of, timestamp};

#[derive(Default)]
pub struct State {
    pub pods: HashMap<String, BoundPod>,
    pub held_terminating: Vec<String>,
    pub held_unready: Vec<String>,
    pub broken_nodes: Vec<String>,
    pub missing_images: Vec<String>,
    pub address: Option<IpAddr>,
}

pub struct BoundPod {
    version: String,
    node: String,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    pub phase: String,
    pub ready: bool,
    pub terminating: bool,
    has_container_statuses: bool,
}

/// Each chore names the version that it was decided on, so a stale one is refused.
pub enum Chore {
    Report { version: String, status: Value },
    Remove { version: String },
}

impl State {
    pub fn chore(&self, key: &str) -> Option<Chore> {
        let pod = self.pods.get(key)?;
        let held = |prefixes: &[String]| prefixes.iter().any(|prefix| key.starts_with(prefix));
        let broken = self.broken_nodes.contains(&pod.node);
        let version = pod.version.clone();
        if pod.terminating {
            return (!broken && !held(&self.held_terminating)).then_some(Chore::Remove { version });
        }
        let ready = !broken && !held(&self.held_unready);
        let starting = pod.phase == "Pending" && !broken;
        let changing = pod.phase == "Running" && pod.ready != ready;
        let is_missing = |container: &Container| self.missing_images.contains(&container.image);
        let in_init = pod.init_containers.iter().any(is_missing);
        if starting && (in_init || pod.containers.iter().any(is_missing)) {
            let report = || Chore::Report { version, status: pod.failing_to_pull(in_init) };
            return (!pod.has_container_statuses).then(report);
        }
        (starting || changing).then(|| {
            let mut status = pod.running(ready);
            if starting {
                status["startTime"] = timestamp(Duration::ZERO).into();
            }
            if let Some(address) = self.address.filter(|_| starting) {
                status["podIP"] = json!(address);
                status["podIPs"] = json!([{"ip": address}]);
            }
            Chore::Report { version, status }
        })
    }
}

impl BoundPod {
    fn running(&self, ready: bool) -> Value {
        self.status("Running", ready, &json!({"running": {}}))
    }

    fn failing_to_pull(&self, in_init: bool) -> Value {
        let waiting = |reason| json!({"waiting": {"reason": reason}});
        if !in_init {
            return self.status("Pending", false, &waiting("ImagePullBackOff"));
        }
        let mut status = self.status("Pending", false, &waiting("PodInitializing"));
        status["initContainerStatuses"] =
            statuses(&self.init_containers, false, &waiting("ImagePullBackOff"));
        status
    }

    pub fn status(&self, phase: &str, ready: bool, state: &Value) -> Value {
        json!({
            "phase": phase,
            "conditions": [ready_condition(ready, Duration::ZERO)],
            // kubectl's READY column counts these.
            "containerStatuses": statuses(&self.containers, ready, state),
            "initContainerStatuses": null,
        })
    }
}

fn statuses(containers: &[Container], ready: bool, state: &Value) -> Value {
    let status = |it: &Container| json!({"name": it.name, "image": it.image, "ready": ready, "state": state});
    containers.iter().map(status).collect()
}

// Only these fields are parsed, which keeps 30,000 pods cheap.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    node_name: String,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
}

#[derive(Clone, Debug, Deserialize)]
struct Container {
    name: String,
    image: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    phase: String,
    conditions: Vec<Condition>,
    container_statuses: Vec<IgnoredAny>,
}

#[derive(Clone, Debug, Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

pub fn summarize(pod: Object<Spec, Status>) -> (String, BoundPod) {
    let (metadata, status) = (pod.metadata, pod.status.unwrap_or_default());
    let key = key_of(&metadata.namespace.unwrap_or_default(), &metadata.name.unwrap_or_default());
    let pod = BoundPod {
        version: metadata.resource_version.unwrap_or_default(),
        node: pod.spec.node_name,
        containers: pod.spec.containers,
        init_containers: pod.spec.init_containers,
        ready: status.conditions.iter().any(|it| it.r#type == "Ready" && it.status == "True"),
        has_container_statuses: !status.container_statuses.is_empty(),
        phase: status.phase,
        terminating: metadata.deletion_timestamp.is_some(),
    };
    (key, pod)
}
