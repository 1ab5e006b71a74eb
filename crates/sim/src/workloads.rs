//! The controllers that keep pods in being: those of manifests, and a Job for each pod of a trace.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Key, Kind, Name, Object, Owner, Pod, Time, Workload};
use rustc_hash::FxHashMap;

use crate::Task;
use crate::world::{LATENCY, World};

#[derive(Default)]
pub(crate) struct Workloads {
    /// By the UID that their pods name as their owner's.
    replicated: FxHashMap<Name, (Kind, Key)>,
    tasks: FxHashMap<Name, Progress>,
}

struct Progress {
    left: Duration,
    running_since: Option<Time>,
}

impl World {
    /// Creates an object of the scenario, and the pods that it stands for.
    pub fn install(&mut self, object: Object) {
        match object {
            Object::Pod(pod) => _ = self.create_pod(pod),
            Object::Workload(workload) => self.set_workload(workload),
            Object::Node(_) => {}
            other => self.put(other),
        }
    }

    /// Creates a workload or changes its count. A Deployment gets one ReplicaSet, of its own name.
    pub fn set_workload(&mut self, workload: Workload) {
        let uid = |kind: Kind| Name::from(format!("{kind:?} {}", workload.key));
        let (kind, key) = (workload.kind, workload.key.clone());
        let workload = Workload { uid: uid(kind), ..workload.clone() };
        self.put(Object::Workload(workload.clone()));
        match kind {
            Kind::DaemonSet => {}
            Kind::Deployment => {
                let owner = Some(owner_of(&workload));
                self.set_workload(Workload { kind: Kind::ReplicaSet, owner, ..workload });
            }
            _ => {
                self.workloads.replicated.insert(workload.uid, (kind, key.clone()));
                self.after(LATENCY, move |world| world.replicate(kind, &key));
            }
        }
    }

    fn replicate(&mut self, kind: Kind, key: &Key) {
        let Some(workload) = self.cluster.workload(kind, key).cloned() else { return };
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
        (0..missing).for_each(|_| self.make_pod(&workload));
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
        if let Some((kind, key)) = self.workloads.replicated.get(&owner.uid).cloned() {
            self.after(LATENCY, move |world| world.replicate(kind, &key));
        }
    }
}

fn owner_of(workload: &Workload) -> Owner {
    let (name, uid) = (workload.key.name.clone(), workload.uid.clone());
    Owner { kind: format!("{:?}", workload.kind).into(), name, uid, built_in: true }
}
