//! The objects that are created for pools and sandboxes.

mod check;
mod network;
mod oidc;
mod pod;
mod vm;

use bellows_api::Identity;
use bellows_api::Metadata;
use bellows_api::osgym::{
    CLAIMS, Claim, DEDICATED_LABEL, POOL_LABEL, SANDBOX_LABEL, SANDBOXES, Sandbox, SandboxSpec,
    Template,
};
use bellows_model::Name;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) use self::check::check;
pub use self::network::Network;
pub(crate) use self::network::{SHIELD_NAME, Shield};
pub(crate) use self::pod::runtime_class;
use crate::names::{sandbox_name, service_name};
use crate::objects::Made;

/// A pool's sandbox. The pool does not own it, since a claimed one must outlive the pool.
pub(crate) fn pooled_sandbox(
    pool: &str,
    template: &Made<Template>,
    seed: &impl Serialize,
) -> (Name, Value) {
    let name = sandbox_name(pool, seed, &template.object.spec.vm_template);
    let manifest = sandbox(json!({"name": name, "labels": {POOL_LABEL: pool}}), template);
    (name.into(), manifest)
}

/// The sandbox of a claim that takes none from a pool.
pub(crate) fn dedicated_sandbox(claim: &Claim, template: &Made<Template>) -> (Name, Value) {
    let Metadata { name, uid, .. } = &claim.metadata;
    let name = sandbox_name(name, uid, &template.object.spec.vm_template);
    let owners = owned_by(CLAIMS, &claim.metadata);
    let metadata =
        json!({"name": name, "labels": {DEDICATED_LABEL: uid}, "ownerReferences": owners});
    (name.into(), sandbox(metadata, template))
}

fn sandbox(metadata: Value, template: &Made<Template>) -> Value {
    let (api_version, kind) = (SANDBOXES.api_version(), SANDBOXES.kind);
    let vm_template = template.object.spec.vm_template.clone();
    let spec = SandboxSpec { vm_template, size: template.size.clone().unwrap_or_default() };
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

/// A sandbox's Pod or VirtualMachine.
pub fn runner(sandbox: &Sandbox) -> Value {
    if sandbox.spec.vm_template.is_vm() { vm::virtual_machine(sandbox) } else { pod::pod(sandbox) }
}

/// A sandbox's Services.
pub fn services(sandbox: &Sandbox) -> Vec<Value> {
    let each = sandbox.spec.vm_template.services.iter().map(|service| {
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": part_metadata(sandbox, &service_name(sandbox, &service.name)),
            "spec": {
                "selector": {SANDBOX_LABEL: sandbox.metadata.name},
                "ports": [{"port": 80, "targetPort": service.target_port, "protocol": service.protocol}],
                // So the endpoint is there before a claim can be.
                "publishNotReadyAddresses": true,
            },
        })
    });
    each.collect()
}

fn labels(sandbox: &Sandbox) -> Value {
    let mut labels = json!({SANDBOX_LABEL: sandbox.metadata.name});
    if let Some(pool) = sandbox.metadata.labels.get(POOL_LABEL) {
        labels[POOL_LABEL] = pool.as_str().into();
    }
    labels
}

/// Whether its pod may be evicted while no claim holds it. One that a person made may not.
fn is_evictable(sandbox: &Sandbox) -> &'static str {
    let labels = &sandbox.metadata.labels;
    if labels.contains_key(POOL_LABEL) || labels.contains_key(DEDICATED_LABEL) {
        "true"
    } else {
        "false"
    }
}

fn part_metadata(sandbox: &Sandbox, name: &str) -> Value {
    let owners = owned_by(SANDBOXES, &sandbox.metadata);
    json!({"name": name, "labels": labels(sandbox), "ownerReferences": owners})
}

fn owned_by(kind: Identity, owner: &Metadata) -> Value {
    json!([{
        "apiVersion": kind.api_version(),
        "kind": kind.kind,
        "name": owner.name,
        "uid": owner.uid,
        "controller": true,
    }])
}

/// Copies the probes of a template into a container or a VM's spec.
fn add_probes(into: &mut Value, sandbox: &Sandbox) {
    let probes = sandbox.spec.vm_template.probes.iter().flat_map(|probes| &probes.0);
    for (name, probe) in probes.filter(|(_, probe)| !probe.is_null()) {
        if check::PROBES.contains(&name.as_str()) {
            into[name] = probe.clone();
        }
    }
}
