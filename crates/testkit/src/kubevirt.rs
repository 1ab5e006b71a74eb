//! An emulated KubeVirt, which gives each VM an instance and each instance a pod. No guest runs.

mod schema;

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::api::ApiError;
use crate::objects::{is_ready, is_terminating, items, key, name, node_of};
use crate::{Api, Cluster, Kind};

const PERIOD: Duration = Duration::from_millis(100);

/// KubeVirt's controller. It stops when this is dropped.
pub struct KubeVirt {
    _task: JoinSet<()>,
}

impl KubeVirt {
    /// Installs the CRDs and starts the controller.
    pub async fn start(cluster: &Cluster) -> Self {
        Self::install_crds(cluster).await;
        let (api, mut task) = (cluster.api().clone(), JoinSet::new());
        task.spawn(async move {
            loop {
                match reconcile(&api).await {
                    Err(error) if !matches!(error.status, Some(404 | 409)) => {
                        eprintln!("emulated KubeVirt: {error}");
                    }
                    _ => {}
                }
                sleep(PERIOD).await;
            }
        });
        Self { _task: task }
    }

    /// Installs only the CRDs. That of VMs has KubeVirt's own types for the fields that it knows.
    pub async fn install_crds(cluster: &Cluster) {
        let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        cluster.install_crd(&schema::crd(Kind::VM, &schema::of_vms())).await;
        cluster.install_crd(&schema::crd(Kind::VMI, &anything)).await;
    }
}

async fn reconcile(api: &Api) -> Result<(), ApiError> {
    let (vms, instances) = (api.list(Kind::VM).await?, api.list(Kind::VMI).await?);
    let mut pods = api.list(Kind::POD).await?;
    pods.retain(|pod| pod["metadata"]["labels"]["kubevirt.io"] == "virt-launcher");
    // The garbage collector would do this, but may take 30 s to learn of a new kind.
    for (kind, parts, owners) in [(Kind::VMI, &instances, &vms), (Kind::POD, &pods, &instances)] {
        for part in parts.iter().filter(|part| !owners.iter().any(|it| owns(it, part))) {
            delete(api, kind, part).await?;
        }
    }
    for vm in vms.iter().filter(|vm| vm["spec"]["runStrategy"] == "Always") {
        if !instances.iter().any(|instance| key(instance) == key(vm)) {
            api.create(&instance_of(vm)).await?;
        }
    }
    for instance in instances.iter().filter(|instance| !is_terminating(instance)) {
        follow(api, instance, pods.iter().find(|pod| owns(instance, pod))).await?;
    }
    Ok(())
}

/// An instance gets one pod in its life, and ends with it.
async fn follow(api: &Api, instance: &Value, pod: Option<&Value>) -> Result<(), ApiError> {
    let status = match pod {
        None if instance["status"].is_null() => status_from(&api.create(&pod_of(instance)).await?),
        Some(pod) if !is_terminating(pod) => status_from(pod),
        _ => return delete(api, Kind::VMI, instance).await,
    };
    if status != instance["status"] {
        let mut reported = instance.clone();
        reported["status"] = status;
        api.call(Method::PUT, &Kind::VMI.path(&key(instance)), Some(&reported)).await?;
    }
    Ok(())
}

fn status_from(pod: &Value) -> Value {
    let ready = json!([{"type": "Ready", "status": if is_ready(pod) { "True" } else { "False" }}]);
    match node_of(pod).filter(|_| pod["status"]["phase"] == "Running") {
        Some(node) => json!({"phase": "Running", "nodeName": node, "conditions": ready}),
        None => json!({"phase": "Scheduling", "conditions": ready}),
    }
}

fn instance_of(vm: &Value) -> Value {
    let template = &vm["spec"]["template"];
    let mut instance = part(Kind::VMI, vm, &template["metadata"], &template["spec"]);
    instance["metadata"]["name"] = name(vm).into();
    instance
}

fn pod_of(instance: &Value) -> Value {
    let (domain, volumes) = (&instance["spec"]["domain"], items(&instance["spec"]["volumes"]));
    let image = volumes.iter().find_map(|volume| volume["containerDisk"]["image"].as_str());
    // By default, ten cores of guests share one of the node.
    let cpu = format!("{}m", domain["cpu"]["cores"].as_u64().unwrap_or(1) * 100);
    let requests = json!({"cpu": cpu, "memory": domain["resources"]["requests"]["memory"]});
    let spec = json!({
        "containers": [{"name": "compute", "image": image, "resources": {"requests": requests}}],
        "volumes": [{"name": "ephemeral-disks", "emptyDir": {}}],
    });
    let mut pod = part(Kind::POD, instance, &instance["metadata"], &spec);
    pod["metadata"]["generateName"] = format!("virt-launcher-{}-", name(instance)).into();
    pod["metadata"]["labels"]["kubevirt.io"] = "virt-launcher".into();
    pod
}

/// An object that `owner` controls, with the labels and annotations of `like`.
fn part(kind: Kind, owner: &Value, like: &Value, spec: &Value) -> Value {
    let reference = json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name(owner),
        "uid": owner["metadata"]["uid"],
        "controller": true,
    });
    let metadata = json!({
        "namespace": owner["metadata"]["namespace"],
        "labels": like["labels"],
        "annotations": like["annotations"],
        "ownerReferences": [reference],
    });
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})
}

fn owns(owner: &Value, part: &Value) -> bool {
    part["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]
}

async fn delete(api: &Api, kind: Kind, object: &Value) -> Result<(), ApiError> {
    if !is_terminating(object) {
        let options = json!({"preconditions": {"uid": object["metadata"]["uid"]}});
        api.call(Method::DELETE, &kind.path(&key(object)), Some(&options)).await?;
    }
    Ok(())
}
