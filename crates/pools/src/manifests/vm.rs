//! A sandbox as a KubeVirt VirtualMachine.

use bellows_api::osgym::{Firmware, Sandbox};
use bellows_model::keys;
use serde_json::{Value, json};

use super::{add_probes, is_evictable, labels, part_metadata};

pub(super) fn virtual_machine(sandbox: &Sandbox) -> Value {
    let template = &sandbox.spec.vm_template;
    let mut disk = json!({"image": template.container_disk_image});
    if let Some(secret) = template.image_pull_secret.as_deref().filter(|name| !name.is_empty()) {
        disk["imagePullSecret"] = secret.into();
    }
    let mut spec = json!({
        "domain": {
            "cpu": {"cores": template.cpu_cores},
            "resources": {"requests": {"memory": template.memory}},
            "devices": {
                "disks": [{"name": "root", "disk": {"bus": "virtio"}}],
                "interfaces": [{"name": "default", "masquerade": {}}],
            },
        },
        "networks": [{"name": "default", "pod": {}}],
        "volumes": [{"name": "root", "containerDisk": disk}],
        // A guest is only ever stopped to be thrown away.
        "terminationGracePeriodSeconds": 0,
    });
    if template.nested_virtualization {
        spec["domain"]["cpu"]["model"] = "host-passthrough".into();
    }
    if template.firmware == Firmware::Efi {
        // Secure boot is on unless it is turned off, and then needs SMM.
        spec["domain"]["firmware"] = json!({"bootloader": {"efi": {"secureBoot": false}}});
    }
    add_probes(&mut spec, sandbox);
    let annotations = json!({keys::SAFE_TO_EVICT: is_evictable(sandbox)});
    json!({
        "apiVersion": "kubevirt.io/v1",
        "kind": "VirtualMachine",
        "metadata": part_metadata(sandbox, &sandbox.metadata.name),
        "spec": {
            "runStrategy": "Always",
            "template": {"metadata": {"labels": labels(sandbox), "annotations": annotations}, "spec": spec},
        },
    })
}
