//! What sandboxes run in. A VM is one pod of its size, which stands for its instance too.
//!
//! The pod, the VM and the instance all have the sandbox's name.

use std::sync::Arc;

use bellows_model::{Key, Name, Object, Owner, Part, Pod, Problem, SafeToEvict, Verdict, keys};
use bellows_pools::{Failure, Kind, Seen};
use serde_json::{Value, json};

use crate::wire::Sighting;
use crate::world::{LATENCY, World};

const INSTANCE: &str = "VirtualMachineInstance";

fn read_pod(key: &Key, manifest: &Value) -> Result<Pod, Failure> {
    let refused = |why: String| Failure::Refused(format!("the pod of sandbox {key}: {why}"));
    let reading = bellows_ingest::read(bellows_model::Kind::Pod, &manifest.to_string());
    match reading.map_err(|error| refused(error.to_string()))?.object {
        Some(Object::Pod(pod)) => {
            Ok(Pod { namespace: key.namespace.clone(), name: key.name.clone(), ..pod })
        }
        _ => Err(refused("it has finished".into())),
    }
}

fn launcher(key: &Key, vm: &Value) -> Value {
    let instance = &vm["spec"]["template"];
    let domain = &instance["spec"]["domain"];
    let mut requests = json!({"cpu": domain["cpu"]["cores"].to_string()});
    json_patch::merge(&mut requests, &domain["resources"]["requests"]);
    let mut metadata = instance["metadata"].clone();
    metadata["name"] = json!(*key.name);
    let container = json!({"name": "compute", "resources": {"requests": requests}});
    json!({"metadata": metadata, "spec": {"containers": [container]}})
}

fn instance_uid(pod: &Pod) -> Option<&Name> {
    pod.owner.as_ref().filter(|owner| *owner.kind == *INSTANCE).map(|owner| &owner.uid)
}

impl World {
    pub(super) fn create_sandbox_pod(
        &mut self,
        key: &Key,
        manifest: &Value,
    ) -> Result<(), Failure> {
        if self.cluster.pod_named(key).is_none() {
            self.create_pod(read_pod(key, manifest)?);
        }
        Ok(())
    }

    pub(super) fn create_vm(&mut self, key: &Key, manifest: &Value) -> Result<(), Failure> {
        self.sandboxes.launchers.insert(key.clone(), read_pod(key, &launcher(key, manifest))?);
        let serial = self.next_serial().to_string();
        let part = Part {
            name: key.name.clone(),
            uid: serial.as_str().into(),
            version: serial,
            owner: manifest["metadata"]["ownerReferences"][0]["uid"].as_str().map(Name::from),
            ..Part::default()
        };
        self.create(key, Seen::Part(Kind::Vm, part));
        self.launch(key);
        Ok(())
    }

    /// Gives a VM a new instance, if it has none.
    fn launch(&mut self, key: &Key) {
        let Some(launcher) = self.sandboxes.launchers.get(key).cloned() else { return };
        if self.cluster.pod_named(key).is_none() {
            let uid = self.next_serial().to_string().into();
            let owner =
                Owner { kind: INSTANCE.into(), name: key.name.clone(), uid, built_in: false };
            self.create_pod(Pod { owner: Some(Arc::new(owner)), ..launcher });
        }
    }

    pub(super) fn has_instance(&self, key: &Key, uid: &str) -> bool {
        let pod = self.cluster.pod_named(key).filter(|(_, pod)| pod.deleted.is_none());
        pod.and_then(|(_, pod)| instance_uid(pod)).is_some_and(|it| **it == *uid)
    }

    /// Pools patch a pod only to keep it from being evicted.
    pub(super) fn annotate_pod(&mut self, key: &Key, patch: &Value) {
        if patch["metadata"]["annotations"][keys::SAFE_TO_EVICT] == "false"
            && let Some((_, pod)) = self.cluster.pod_named(key)
        {
            self.put(Object::Pod(Pod { safe_to_evict: SafeToEvict::No, ..pod.clone() }));
        }
    }

    /// Shows the pools a pod that has come, changed or gone, if it runs a sandbox.
    pub fn show_runner(&mut self, pod: &Pod, is_gone: bool) {
        if !self.sandboxes.is_in_use || pod.labels.get(keys::SANDBOX).is_none() {
            return;
        }
        let key = pod.key();
        let has_just_started = pod.ready && pod.safe_to_evict != SafeToEvict::No;
        if is_gone || has_just_started || pod.deleted.is_some() {
            self.stir_pools();
        } else {
            self.nudge_pools();
        }
        if is_gone {
            self.show(Sighting::Removed(Kind::Pod, key.clone()));
            if instance_uid(pod).is_some() {
                self.show(Sighting::Removed(Kind::Vmi, key.clone()));
                self.after(LATENCY, move |world| world.launch(&key));
            }
            return;
        }
        let unschedulable =
            || Problem { reason: "Unschedulable".into(), message: "no node has room".into() };
        let part = Part {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            version: self.next_serial().to_string(),
            owner: pod.owner.as_ref().map(|owner| owner.uid.clone()),
            node: pod.node.clone(),
            is_ready: pod.ready,
            is_leaving: pod.deleted.is_some(),
            is_pinned: pod.safe_to_evict == SafeToEvict::No,
            problem: (pod.verdict == Verdict::Unschedulable).then(unschedulable),
            ..Part::default()
        };
        if let Some(uid) = instance_uid(pod).cloned()
            && let Some(Seen::Part(_, vm)) = self.get(Kind::Vm, &key)
        {
            let instance = Part { uid, owner: Some(vm.uid.clone()), ..part.clone() };
            self.show(Sighting::Applied(key.namespace.clone(), Seen::Part(Kind::Vmi, instance)));
        }
        self.show(Sighting::Applied(key.namespace, Seen::Part(Kind::Pod, part)));
    }
}
