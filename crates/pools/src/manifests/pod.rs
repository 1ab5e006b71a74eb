//! A sandbox as a Pod.

use bellows_api::osgym::{Runtime, Sandbox, Variable, VmTemplate, Volume};
use bellows_model::keys;
use serde_json::{Value, json};

use super::{add_probes, is_evictable, part_metadata};

const GVISOR_LABEL: &str = "cua.ai/gvisor";
/// Both the label and the taint of a Mac.
const MACOS_KEY: &str = "cua.ai/macos";

pub(crate) fn runtime_class(template: &VmTemplate) -> Option<&str> {
    let default = match template.runtime {
        _ if template.is_plain() => return None,
        Runtime::Kubevirt => return None,
        Runtime::Gvisor => "gvisor",
        Runtime::Macos => "cua-macos-native",
    };
    Some(template.runtime_class_name.as_deref().unwrap_or(default))
}

fn node_selector(template: &VmTemplate) -> Value {
    match (&template.node_selector, template.runtime) {
        (Some(given), _) => json!(given),
        _ if template.is_plain() => json!({}),
        (None, Runtime::Macos) => json!({MACOS_KEY: "true"}),
        (None, _) => json!({GVISOR_LABEL: "enabled"}),
    }
}

fn tolerations(template: &VmTemplate) -> Value {
    if let Some(given) = &template.tolerations {
        return json!(given);
    }
    let is_mac = template.runtime == Runtime::Macos && !template.is_plain();
    let taints =
        is_mac.then_some(MACOS_KEY).into_iter().chain(gpus(template).map(|_| keys::NVIDIA_GPU));
    taints.map(|key| json!({"key": key, "operator": "Exists"})).collect()
}

fn gpus(template: &VmTemplate) -> Option<u32> {
    template.pod.as_ref()?.gpus.filter(|count| *count > 0)
}

pub(super) fn pod(sandbox: &Sandbox) -> Value {
    let template = &sandbox.spec.vm_template;
    let volumes = template.pod.iter().flat_map(|options| &options.volumes).enumerate();
    let (volumes, mounts): (Vec<_>, Vec<_>) = volumes.map(volume).unzip();
    let pull_secret = template.image_pull_secret.iter().filter(|name| !name.is_empty());
    let mut metadata = part_metadata(sandbox, &sandbox.metadata.name);
    metadata["annotations"] = json!({keys::SAFE_TO_EVICT: is_evictable(sandbox)});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {
            "runtimeClassName": runtime_class(template),
            "nodeSelector": node_selector(template),
            "tolerations": tolerations(template),
            "imagePullSecrets": pull_secret.map(|name| json!({"name": name})).collect::<Value>(),
            // It is only ever stopped to be thrown away, and a drain would wait for it.
            "terminationGracePeriodSeconds": 1,
            // A restarted container is an empty one, which must not pass for the claim's own.
            "restartPolicy": "Never",
            "automountServiceAccountToken": false,
            // These variables would list every other sandbox.
            "enableServiceLinks": false,
            "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container(sandbox, mounts)],
            "volumes": volumes,
        },
    })
}

fn container(sandbox: &Sandbox, mounts: Vec<Value>) -> Value {
    let template = &sandbox.spec.vm_template;
    let variables = template.pod.iter().flat_map(|options| &options.env);
    let mut container = json!({
        "name": "sandbox",
        "image": template.container_disk_image,
        "imagePullPolicy": template.image_pull_policy.unwrap_or_default(),
        "command": template.command,
        "env": variables.map(variable).collect::<Value>(),
        "resources": resources(sandbox),
        "volumeMounts": mounts,
        // Raw sockets could forge the addresses that a NetworkPolicy goes by.
        "securityContext": {"capabilities": {"drop": ["NET_RAW"]}},
    });
    add_probes(&mut container, sandbox);
    container
}

fn resources(sandbox: &Sandbox) -> Value {
    let template = &sandbox.spec.vm_template;
    let amounts = json!({"cpu": template.cpu_cores.to_string(), "memory": template.memory});
    let mut resources = match &sandbox.spec.size {
        Some(size) => json!(size),
        None => json!({"requests": amounts, "limits": amounts}),
    };
    if let Some(gpus) = gpus(template) {
        for side in ["requests", "limits"] {
            resources[side][keys::NVIDIA_GPU] = gpus.to_string().into();
        }
    }
    resources
}

fn variable(Variable { name, value, secret_key_ref, config_map_key_ref }: &Variable) -> Value {
    match (secret_key_ref, config_map_key_ref) {
        (Some(key), _) => json!({"name": name, "valueFrom": {"secretKeyRef": key}}),
        (_, Some(key)) => json!({"name": name, "valueFrom": {"configMapKeyRef": key}}),
        // The kubelet would expand `$(NAME)`, and make `$` of `$$`.
        _ => json!({"name": name, "value": value.as_ref().map(|text| text.replace('$', "$$"))}),
    }
}

/// A volume and its mount.
fn volume((index, volume): (usize, &Volume)) -> (Value, Value) {
    let (field, source) = if let Some(map) = &volume.config_map {
        ("configMap", json!({"name": map.name}))
    } else if let Some(secret) = &volume.secret {
        ("secret", json!({"secretName": secret.name}))
    } else if let Some(claim) = &volume.persistent_volume_claim {
        ("persistentVolumeClaim", json!({"claimName": claim.name, "readOnly": true}))
    } else if let Some(path) = &volume.host_path {
        ("hostPath", json!({"path": path}))
    } else {
        let scratch = volume.scratch.clone().unwrap_or_default();
        let medium = scratch.in_memory.then_some("Memory");
        ("emptyDir", json!({"medium": medium, "sizeLimit": scratch.size_limit}))
    };
    let name = format!("volume-{index}");
    let mount =
        json!({"name": name, "mountPath": volume.mount_path, "readOnly": field != "emptyDir"});
    (json!({"name": name, field: source}), mount)
}
