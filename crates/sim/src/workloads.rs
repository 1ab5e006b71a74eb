//! The controllers that keep pods in being: those of manifests, and a Job for each pod of a trace.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Key, Kind, Name, Object, Owner, Pod, Time, Workload};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::world::{LATENCY, World};
use crate::{Task, limits};

/// Ends the name of a Deployment's only ReplicaSet, by which Autoscalers know its pods.
const TEMPLATE_HASH: &str = "1";

#[derive(Default)]
pub(crate) struct Workloads {
    /// By the UID that their pods name as their owner's.
    replicated: FxHashMap<Name, (Kind, Key)>,
    tasks: FxHashMap<Name, Progress>,
    /// The UIDs of those whose pods are about to be counted.
    stirred: FxHashSet<Name>,
}

struct Progress {
    left: Duration,
    running_since: Option<Time>,
}

impl Workloads {
    pub fn unfinished_tasks(&self) -> usize {
        self.tasks.len()
    }
}

impl World {
    /// Creates the scenario's objects, and the pods that they stand for. One whose controller is
    /// among them is left out, since that makes its own.
    pub fn install_all(&mut self, objects: Vec<Object>) {
        let workloads = objects.iter().filter(|it| matches!(it, Object::Workload(_)));
        let controllers: FxHashSet<Name> =
            workloads.map(Object::identity).map(|(kind, key)| uid_of(kind, &key)).collect();
        for object in objects {
            match object {
                _ if is_made_by(&object, &controllers) => {}
                Object::Pod(pod) => self.create_pod(pod),
                Object::Workload(workload) => self.set_workload(workload),
                Object::Node(_) => {}
                other => self.put(other),
            }
        }
    }

    /// Creates a workload or changes its count. A Job's pods run for good.
    pub fn set_workload(&mut self, mut workload: Workload) {
        let (kind, key) = (workload.kind, workload.key.clone());
        workload.uid = uid_of(kind, &key);
        if let Err(error) = limits::PODS.check(workload.replicas as usize, &workload.uid) {
            return self.fail(error);
        }
        let owner = Arc::new(owner_of(&workload));
        if let Some(pod) = &mut workload.template {
            pod.owner = Some(owner);
        }
        self.put(Object::Workload(workload.clone()));
        match kind {
            Kind::DaemonSet => {}
            Kind::Job if workload.held => {}
            Kind::Deployment => self.set_workload(replica_set(workload)),
            _ => {
                self.workloads.replicated.insert(workload.uid.clone(), (kind, key));
                self.stir_workload(workload.uid);
            }
        }
    }

    /// The workload that keeps a pod in being.
    pub fn workload_of(&self, pod: &Pod) -> Option<&Workload> {
        self.replicated(&pod.owner.as_ref()?.uid)
    }

    fn replicated(&self, uid: &Name) -> Option<&Workload> {
        let (kind, key) = self.workloads.replicated.get(uid)?;
        self.cluster.workload(*kind, key)
    }

    fn stir_workload(&mut self, uid: Name) {
        if self.workloads.replicated.contains_key(&uid)
            && self.workloads.stirred.insert(uid.clone())
        {
            self.after(LATENCY, move |world| world.replicate(&uid));
        }
    }

    fn replicate(&mut self, uid: &Name) {
        self.workloads.stirred.remove(uid);
        let Some(workload) = self.replicated(uid).cloned() else { return };
        let living = self.cluster.pods_owned_by(&workload.uid).map(|(_, pod)| pod);
        let mut living: Vec<&Pod> = living.filter(|pod| pod.deleted.is_none()).collect();
        // As a ReplicaSet chooses: those that serve least go first, then those on crowded nodes.
        let mut on_node: FxHashMap<_, usize> = FxHashMap::default();
        living.iter().for_each(|pod| *on_node.entry(&pod.node).or_default() += 1);
        living.sort_by_key(|pod| {
            (pod.node.is_none(), !pod.ready, on_node[&pod.node], pod.created, &pod.name)
        });
        let surplus: Vec<Key> =
            living.iter().skip(workload.replicas as usize).map(|pod| pod.key()).collect();
        let missing = (workload.replicas as usize).saturating_sub(living.len());
        surplus.iter().for_each(|pod| self.end_pod(pod));
        match limits::PODS.check(self.cluster.pod_count() + missing, "the cluster") {
            Ok(()) => (0..missing).for_each(|_| self.make_pod(&workload)),
            Err(error) => self.fail(error),
        }
    }

    fn make_pod(&mut self, workload: &Workload) {
        let Some(template) = workload.template.as_deref() else { return };
        let name = format!("{}-{}", workload.key.name, self.next_serial()).into();
        let (namespace, owner) =
            (workload.key.namespace.clone(), Some(Arc::new(owner_of(workload))));
        self.create_pod(Pod { name, namespace, owner, ..template.clone() });
    }

    pub fn begin_task(&mut self, Task { runs_for, pod, .. }: Task) {
        let job = Workload {
            kind: Kind::Job,
            key: pod.key(),
            uid: format!("task {}", pod.key()).into(),
            generation: 1,
            owner: None,
            replicas: 1,
            held: false,
            makes_claims: false,
            template_limits: pod.shape.requests.clone(),
            template: Some(Box::new(pod)),
            priority_class: None,
        };
        self.workloads
            .tasks
            .insert(job.uid.clone(), Progress { left: runs_for, running_since: None });
        self.workloads.replicated.insert(job.uid.clone(), (Kind::Job, job.key.clone()));
        self.put(Object::Workload(job.clone()));
        self.make_pod(&job);
    }

    pub fn pod_started(&mut self, pod: &Pod) {
        let Some(owner) = pod.owner.clone() else { return };
        let Some(progress) = self.workloads.tasks.get_mut(&owner.uid) else { return };
        progress.running_since = Some(self.now);
        let (left, key, uid) = (progress.left, pod.key(), pod.uid.clone());
        self.note_work(left);
        self.after(left, move |world| {
            if world.living_pod(&key, &uid).is_some() {
                world.workloads.tasks.remove(&owner.uid);
                world.workloads.replicated.remove(&owner.uid);
                world.remove_pod(&key);
                world.delete(Kind::Job, &Key::new(key.namespace, owner.name.clone()));
            }
        });
    }

    /// A pod has been told to end, so its controller makes another.
    pub fn pod_lost(&mut self, pod: &Pod) {
        let Some(owner) = &pod.owner else { return };
        if let Some(progress) = self.workloads.tasks.get_mut(&owner.uid) {
            let ran = progress.running_since.take().map(|since| self.now.since(since));
            progress.left = progress.left.saturating_sub(ran.unwrap_or_default());
        }
        self.stir_workload(owner.uid.clone());
    }
}

/// The UID that a workload's pods name as their owner's.
pub(crate) fn pods_owner(workload: &Workload) -> Name {
    match workload.kind {
        Kind::Deployment => uid_of(Kind::ReplicaSet, &replica_set_key(&workload.key)),
        _ => workload.uid.clone(),
    }
}

/// Whether its controller has one of these UIDs.
fn is_made_by(object: &Object, controllers: &FxHashSet<Name>) -> bool {
    let (owner, namespace) = match object {
        Object::Pod(pod) => (pod.owner.as_deref(), &pod.namespace),
        Object::Workload(workload) => (workload.owner.as_ref(), &workload.key.namespace),
        _ => return false,
    };
    let Some(owner) = owner.filter(|owner| owner.built_in) else { return false };
    let has = |kind, name: &str| controllers.contains(&uid_of(kind, &Key::new(&**namespace, name)));
    match Kind::ALL.into_iter().find(|kind| format!("{kind:?}") == *owner.kind) {
        Some(kind) if has(kind, &owner.name) => true,
        // A dump may lack the ReplicaSet, whose name is its Deployment's and a hash.
        Some(Kind::ReplicaSet) => {
            owner.name.rsplit_once('-').is_some_and(|(name, _)| has(Kind::Deployment, name))
        }
        _ => false,
    }
}

fn uid_of(kind: Kind, key: &Key) -> Name {
    format!("{kind:?} {key}").into()
}

fn replica_set_key(deployment: &Key) -> Key {
    Key::new(deployment.namespace.clone(), format!("{}-{TEMPLATE_HASH}", deployment.name))
}

fn replica_set(mut deployment: Workload) -> Workload {
    if let Some(pod) = &mut deployment.template {
        pod.labels = pod.labels.with("pod-template-hash", TEMPLATE_HASH);
    }
    let (key, owner) = (replica_set_key(&deployment.key), Some(owner_of(&deployment)));
    Workload { kind: Kind::ReplicaSet, key, owner, ..deployment }
}

fn owner_of(workload: &Workload) -> Owner {
    let (name, uid) = (workload.key.name.clone(), workload.uid.clone());
    Owner { kind: format!("{:?}", workload.kind).into(), name, uid, built_in: true }
}
