//! The emulated groups and machines, as CCE's v2 API shows them.

use serde_json::{Value, json};

use crate::cloud::{Group, Machine, Shared, Status};
use crate::objects::text;

const NO_STOCK: &str = "the flavor is sold out in this zone";

/// It differs from the machine's id, so that a mix-up of the two fails.
pub fn cce_id(machine: &Machine) -> String {
    machine.id.replace("i-", "cce-emulated-")
}

/// The machines that make up `replicas`, listed or not.
pub fn counted(cloud: &Shared, group: &Group) -> Vec<Machine> {
    let ledger = cloud.ledger();
    ledger.members(&group.id).filter(|it| it.status != Status::Deleting).cloned().collect()
}

pub fn group(cloud: &Shared, group: &Group) -> Value {
    let listed = cloud.listed(&group.id, None);
    let scaling = json!({"enabled": true, "minReplicas": group.min, "maxReplicas": group.max});
    json!({
        "spec": {
            "cceInstanceGroupID": group.id,
            "instanceGroupName": group.id,
            "replicas": counted(cloud, group).len(),
            "instanceTemplates": [template(group)],
            "clusterAutoscalerSpec": scaling,
        },
        "status": {
            "readyReplicas": listed.iter().filter(|it| it.status == Status::Running).count(),
            "pause": null,
        },
    })
}

fn template(group: &Group) -> Value {
    let (machine, mut node) = (group.description(), group.settled_node("", ""));
    if let Some(labels) = node["metadata"]["labels"].as_object_mut() {
        labels.retain(|key, _| !key.starts_with("kubernetes.io/"));
    }
    let reserved = |resource: &str, unit: &str| {
        let [whole, left] = ["capacity", "allocatable"].map(|part| {
            let amount = text(&node["status"][part][resource]).trim_end_matches(unit);
            amount.parse::<u64>().unwrap_or_default()
        });
        format!("{}{unit}", whole - left)
    };
    json!({
        "instanceResource": {
            "CPU": machine["cpu"],
            "mem": machine["memory"],
            "rootDiskSize": machine["diskSize"],
            "gpuCount": machine["gpuCount"],
            "gpuType": text(&machine["gpuCard"]).trim_start_matches("nTesla"),
        },
        "labels": node["metadata"]["labels"],
        "taints": node["spec"]["taints"],
        "instanceOS": {"osArch": "x86_64 (64bit)"},
        "deployCustomConfig": {
            "kubeReserved": {"cpu": reserved("cpu", "m"), "memory": reserved("memory", "Mi")},
        },
    })
}

/// A machine has no id of its own until it has booted.
pub fn instance(machine: &Machine) -> Value {
    let (phase, id) = match machine.status {
        Status::Creating => ("provisioning", ""),
        Status::CreateFailed => ("create_failed", ""),
        Status::Running => ("running", machine.id.as_str()),
        Status::Deleting if machine.has_booted => ("deleting", machine.id.as_str()),
        Status::Deleting => ("deleting", ""),
    };
    json!({
        "spec": {"cceInstanceID": cce_id(machine), "instanceGroupID": machine.group},
        "status": {"instancePhase": phase, "machine": {"instanceID": id}},
    })
}

/// One task stands for all of a group's.
pub fn task(cloud: &Shared, group: &Group) -> Value {
    let machines = counted(cloud, group);
    let any = |status| machines.iter().any(|machine| machine.status == status);
    if any(Status::Creating) || machines.iter().any(|it| it.made.elapsed() < it.unlisted_for) {
        json!({"phase": "Processing"})
    } else if any(Status::CreateFailed) {
        json!({"phase": "Aborted", "errMessage": NO_STOCK})
    } else {
        json!({"phase": "Done"})
    }
}

pub fn events(cloud: &Shared, instance: &str) -> Value {
    let has_failed = |it: &Machine| it.status == Status::CreateFailed && cce_id(it) == instance;
    let failure = json!({"code": "NoStock", "message": NO_STOCK});
    let failure = cloud.ledger().machines.values().any(has_failed).then_some(failure);
    json!({"steps": [{"stepName": "create the machine", "errInfo": failure}]})
}
