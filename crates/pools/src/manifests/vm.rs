//! A sandbox as a KubeVirt VirtualMachine.

use bellows_api::osgym::{Firmware, Sandbox, VmTemplate};
use bellows_model::keys;
use serde_json::{Value, json};

use super::{add_probes, is_evictable, labels, oidc, part_metadata};

pub(super) fn virtual_machine(sandbox: &Sandbox) -> Value {
    let template = &sandbox.spec.vm_template;
    // KubeVirt copies labels and annotations to the instance, and from there to its pod.
    let mut annotations = json!({keys::SAFE_TO_EVICT: is_evictable(sandbox)});
    let mut volumes = vec![root_volume(template)];
    volumes.extend(template.oidc.iter().flat_map(|it| oidc::volumes(it, &mut annotations)));
    let mut spec = json!({
        "domain": domain(template, &volumes),
        "networks": [{"name": "default", "pod": {}}],
        "volumes": volumes,
        // A guest is only ever stopped to be thrown away.
        "terminationGracePeriodSeconds": 0,
        // Where the cluster's default is to migrate, KubeVirt would refuse to evict an idle one.
        "evictionStrategy": "None",
    });
    if let Some(size) = &sandbox.spec.size {
        spec["domain"]["resources"] = json!(size);
        // The guest would otherwise get only what is requested.
        spec["domain"]["memory"] = json!({"guest": template.memory});
    }
    add_probes(&mut spec, sandbox);
    let metadata = json!({"labels": labels(sandbox), "annotations": annotations});
    json!({
        "apiVersion": "kubevirt.io/v1",
        "kind": "VirtualMachine",
        "metadata": part_metadata(sandbox, &sandbox.metadata.name),
        // The same as `running: true`, which KubeVirt has deprecated.
        "spec": {"runStrategy": "Always", "template": {"metadata": metadata, "spec": spec}},
    })
}

fn root_volume(template: &VmTemplate) -> Value {
    let mut disk = json!({"image": template.container_disk_image});
    if let Some(secret) = template.image_pull_secret.as_deref().filter(|name| !name.is_empty()) {
        disk["imagePullSecret"] = secret.into();
    }
    json!({"name": "root", "containerDisk": disk})
}

/// The first disk is the one that boots.
fn domain(template: &VmTemplate, volumes: &[Value]) -> Value {
    let disks = volumes.iter().map(|it| json!({"name": it["name"], "disk": {"bus": "virtio"}}));
    let mut domain = json!({
        "cpu": {"cores": template.cpu_cores},
        "resources": {"requests": {"memory": template.memory}},
        "devices": {
            "disks": disks.collect::<Value>(),
            "interfaces": [{"name": "default", "masquerade": {}}],
        },
    });
    if template.nested_virtualization {
        domain["cpu"]["model"] = "host-passthrough".into();
    }
    if template.firmware == Firmware::Efi {
        // Secure boot is on unless it is turned off, and then needs SMM.
        domain["firmware"] = json!({"bootloader": {"efi": {"secureBoot": false}}});
    }
    domain
}
