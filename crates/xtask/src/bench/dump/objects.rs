//! Objects with the bulk that a cluster gives them, and with blanks such as `_NODE` for numbers.

use serde_json::{Map, Value, json};

use super::PODS_PER_APP;

/// The default price of 16 cores and 64 GiB.
pub const NODE_PRICE: f64 = 16.0 * 0.033 + 64.0 * 0.0045;
pub const GIANT: &str = "giant";
const TIME: &str = "2026-01-05T09:30:00Z";
const NAMESPACES: usize = 50;
const ZONES: usize = 3;

/// Fills the blanks in an object's text, which is much quicker than printing each anew.
pub fn numbered(text: &str, node: usize, app: usize, pod: usize) -> String {
    let blanks = [
        ("NODE", node),
        ("ZONE", node % ZONES),
        ("APP", app),
        ("TEAM", app % NAMESPACES),
        ("CPU", 200 + app % 450),
        ("POD", pod),
    ];
    let mut parts = text.split('_');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match blanks.iter().find_map(|(name, it)| Some((it, part.strip_prefix(name)?))) {
            Some((number, rest)) => filled.extend([&number.to_string(), rest]),
            None => filled.extend(["_", part]),
        }
    }
    filled
}

pub fn node() -> Value {
    let condition = |(name, status)| {
        json!({
            "type": name, "status": status, "reason": format!("Kubelet{name}"),
            "lastHeartbeatTime": TIME, "lastTransitionTime": TIME,
        })
    };
    let image = |number| {
        let name = format!("r.example/library/image-{number}@sha256:{}", "5e".repeat(32));
        json!({"names": [name], "sizeBytes": 123_456_789})
    };
    let conditions = [("MemoryPressure", "False"), ("DiskPressure", "False"), ("Ready", "True")];
    let capacity = json!({"cpu": "16", "memory": "64Gi", "pods": "110"});
    managed(json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {
            "name": "node-_NODE", "uid": "5d1f0c7e-9a41-4c55-node-_NODE", "creationTimestamp": TIME,
            "labels": {
                "eks.amazonaws.com/nodegroup": "workers-_ZONE",
                "kubernetes.io/hostname": "node-_NODE",
                "kubernetes.io/os": "linux",
                "topology.kubernetes.io/zone": "zone-_ZONE",
            },
        },
        "spec": {"providerID": "aws:///zone-_ZONE/i-_NODE"},
        "status": {
            "capacity": capacity, "allocatable": capacity,
            "conditions": conditions.map(condition),
            "images": (0..30).map(image).collect::<Value>(),
        },
    }))
}

fn labels() -> Value {
    json!({"app": "app-_APP", "pod-template-hash": "h7c9d5b_APP", "team": "team-_TEAM"})
}

fn pod_spec() -> Value {
    let variable = |number| json!({"name": format!("SETTING_{number}"), "value": format!("https://s{number}.example")});
    let toleration = |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    json!({
        "containers": [{
            "name": "main", "image": "r.example/app-_APP:1.4.2", "imagePullPolicy": "IfNotPresent",
            "command": ["sh", "-c", "set -e\n./migrate\nexec ./serve --port 8080\n"],
            "env": (0..12).map(variable).collect::<Value>(),
            "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
            "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10},
            "resources": {
                "requests": {"cpu": "_CPUm", "memory": "1Gi"}, "limits": {"memory": "2Gi"},
            },
            "volumeMounts": [{"name": "settings", "mountPath": "/etc/app", "readOnly": true}],
        }],
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "serviceAccountName": "default",
        "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30,
        "tolerations": (["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"]
            .map(toleration)),
        "volumes": [{"name": "settings", "configMap": {"name": "app-_APP", "defaultMode": 420}}],
    })
}

pub fn pod() -> Value {
    let mut spec = pod_spec();
    spec["nodeName"] = "node-_NODE".into();
    let condition = |name| json!({"type": name, "status": "True", "lastTransitionTime": TIME});
    managed(json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": "app-_APP-_POD", "namespace": "team-_TEAM", "labels": labels(),
            "uid": "5d1f0c7e-9a41-4c55-pod-_POD", "creationTimestamp": TIME,
            "ownerReferences": [{
                "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "app-_APP",
                "uid": "5d1f0c7e-9a41-4c55-app-_APP", "controller": true,
            }],
        },
        "spec": spec,
        "status": {
            "phase": "Running", "startTime": TIME, "qosClass": "Burstable", "podIP": "10.1.2.3",
            "conditions": (["Initialized", "Ready", "ContainersReady", "PodScheduled"]
                .map(condition)),
            "containerStatuses": [{
                "name": "main", "ready": true, "restartCount": 0,
                "containerID": format!("containerd://{}_POD", "c4".repeat(30)),
                "imageID": format!("r.example/app-_APP@sha256:{}", "5e".repeat(32)),
                "state": {"running": {"startedAt": TIME}},
            }],
        },
    }))
}

pub fn replica_set() -> Value {
    managed(json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet",
        "metadata": {
            "name": "app-_APP", "namespace": "team-_TEAM", "labels": labels(),
            "uid": "5d1f0c7e-9a41-4c55-app-_APP", "creationTimestamp": TIME,
        },
        "spec": {
            "replicas": PODS_PER_APP, "selector": {"matchLabels": labels()},
            "template": {"metadata": {"labels": labels()}, "spec": pod_spec()},
        },
        "status": {"replicas": PODS_PER_APP, "readyReplicas": PODS_PER_APP},
    }))
}

/// A waiting pod that no machine can hold.
pub fn giant() -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": GIANT, "namespace": "default", "uid": GIANT},
        "spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "64"}}}]},
        "status": {
            "phase": "Pending",
            "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
        },
    })
}

/// Adds the record of who wrote which field.
fn managed(mut object: Value) -> Value {
    let entry = |(manager, part)| {
        json!({
            "manager": manager, "operation": "Update", "apiVersion": object["apiVersion"],
            "time": TIME, "fieldsType": "FieldsV1",
            "fieldsV1": {format!("f:{part}"): fields(&object[part])},
        })
    };
    let entries = [("kube-controller-manager", "spec"), ("kubelet", "status")].map(entry);
    object["metadata"]["managedFields"] = json!(entries);
    object
}

fn fields(value: &Value) -> Value {
    let keyed = |item: &Value| {
        let key = ["name", "type"].into_iter().find(|key| item[key].is_string())?;
        Some((format!("k:{}", json!({key: item[key]})), fields(item)))
    };
    match value {
        Value::Object(all) => {
            all.iter().map(|(key, it)| (format!("f:{key}"), fields(it))).collect()
        }
        Value::Array(items) => items.iter().filter_map(keyed).collect(),
        _ => Map::new().into(),
    }
}
