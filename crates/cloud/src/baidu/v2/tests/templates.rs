//! The node that a group's templates promise.

use bellows_model::{GIB, MIB, Resource, TaintEffect, keys};

use super::*;
use crate::json::Fields;

fn blueprint(spec: Value) -> Result<Blueprint, String> {
    let around = template::Surroundings { region: Some("bj"), most_pods: 64 };
    template::blueprint(Fields::of(&json!({"spec": spec})).unwrap(), around)
}

fn gpu_machine() -> Value {
    json!({
        "instanceResource": {
            "CPU": 8, "mem": 32, "rootDiskSize": 40, "gpuCount": 2, "gpuType": "V100-32",
            "cdsList": [{"cdsSize": 200}],
        },
        "labels": {"Team": "ml"},
        "taints": [{"key": "gpu", "effect": "NoExecute"}],
        "vpcConfig": {"availableZone": "zoneA"},
        "instanceOS": {"osArch": "aarch64 (64bit)"},
        "deployCustomConfig": {
            "maxPods": 32,
            "kubeReserved": {"cpu": "200m", "memory": "1Gi"},
            "systemReserved": {"memory": "512Mi"},
            "evictionHard": {"memory.available": "512Mi", "nodefs.available": "5%"},
        },
    })
}

#[test]
fn a_template_gives_labels_taints_gpus_and_what_is_left_for_pods() {
    let node = blueprint(json!({"instanceTemplates": [gpu_machine()]})).unwrap();
    let left = &node.allocatable;
    assert_eq!((left.cpu, left.memory, left.storage), (7700, 30 * GIB, 190 * GIB));
    assert_eq!((left.gpus(), left.get(&Resource::Pods)), (2, 32));
    assert_eq!((&*node.taints[0].key, node.taints[0].effect), ("gpu", TaintEffect::NoExecute));
    for (key, value) in [
        ("Team", "ml"),
        (keys::ZONE, "zoneA"),
        (keys::REGION, "bj"),
        (GPU_LABEL, "nTeslaV100-32"),
        ("kubernetes.io/arch", "arm64"),
    ] {
        assert_eq!(node.labels.get(key), Some(&value.into()), "{key}");
    }
}

#[test]
fn several_templates_promise_only_what_each_of_them_has() {
    let small = json!({"instanceResource": {"cpu": 2, "mem": 64}, "labels": {"Team": "ml"}});
    let node = blueprint(json!({"instanceTemplates": [small, gpu_machine()]})).unwrap();
    assert_eq!(
        (node.capacity.cpu, node.capacity.memory, node.capacity.gpus()),
        (2000, 32 * GIB, 0)
    );
    assert!(node.labels.get("Team").is_some() && node.labels.get(keys::ZONE).is_none());
    assert_eq!(node.taints.len(), 1);
}

#[test]
fn the_older_single_template_is_read_and_a_hollow_or_garbled_one_is_an_error() {
    let bare = json!({"instanceResource": {"cpu": 2, "mem": 1}});
    let left = blueprint(json!({"instanceTemplate": bare})).unwrap().allocatable;
    assert_eq!((left.memory, left.get(&Resource::Pods)), (924 * MIB, 64));
    assert!(blueprint(json!({})).is_err());
    let mut garbled = gpu_machine();
    garbled["deployCustomConfig"]["kubeReserved"]["cpu"] = "lots".into();
    assert!(blueprint(json!({"instanceTemplate": garbled})).unwrap_err().contains("cpu"));
}
