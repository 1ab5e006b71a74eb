//! Cluster API's objects. Their CRDs have a scale subresource, and check no field.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::{Cluster, Kind, Rights};

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

/// Installs the CRDs, served in these versions without conversion.
pub async fn install(cluster: &Cluster, versions: &[&str]) {
    let scalable = [Kind::MACHINE_DEPLOYMENT, Kind::MACHINE_SET, Kind::MACHINE_POOL];
    let others = [Kind::MACHINE, Kind::MACHINE_TEMPLATE];
    let crds = scalable.map(|kind| crd(kind, versions, true));
    let crds = [&crds[..], &others.map(|kind| crd(kind, versions, false))].concat();
    join_all(crds.iter().map(|crd| cluster.install_crd(crd))).await;
}

fn crd(kind: Kind, versions: &[&str], is_scalable: bool) -> Value {
    let (group, _) = kind.api_version.split_once('/').unwrap_or_default();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let scale =
        json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    let version = |(index, name): (usize, &&str)| {
        json!({
            "name": name,
            "served": true,
            "storage": index == 0,
            "schema": {"openAPIV3Schema": anything},
            "subresources": {"scale": is_scalable.then_some(&scale)},
        })
    };
    kind.crd(group, versions.iter().enumerate().map(version).collect())
}

/// What the provider needs in the management cluster.
pub fn rights() -> Rights {
    Rights::of_chart(&["clusterapi"])
}

fn object(kind: Kind, name: &str) -> Value {
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}})
}

/// A group of the cluster `emulated`, whose infrastructure template has its own name.
pub fn scalable(kind: Kind, name: &str, replicas: u32, (min, max): (u32, u32)) -> Value {
    let mut group = object(kind, name);
    group["metadata"]["annotations"] = json!({
        "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": min.to_string(),
        "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": max.to_string(),
    });
    let template =
        json!({"apiGroup": INFRASTRUCTURE, "kind": Kind::MACHINE_TEMPLATE.name, "name": name});
    group["spec"] = json!({
        "clusterName": "emulated",
        "replicas": replicas,
        "template": {"spec": {"infrastructureRef": template}},
    });
    group
}

/// An infrastructure template with this status.
pub fn template(name: &str, status: Value) -> Value {
    let mut template = object(Kind::MACHINE_TEMPLATE, name);
    template["status"] = status;
    template
}

/// A running Machine with the provider id `cce://NAME`.
pub fn machine(name: &str, owner: &Value) -> Value {
    let mut machine = owned(object(Kind::MACHINE, name), owner);
    machine["spec"] = json!({"providerID": format!("cce://{name}")});
    machine["status"] = json!({"phase": "Running"});
    machine
}

/// `object` under the control of `owner`, which must be as it is stored.
pub fn owned(mut object: Value, owner: &Value) -> Value {
    object["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": true,
    }]);
    object
}
