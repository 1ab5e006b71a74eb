//! ReplicaSets, a scheduler and kubelets, each as simple as it can be.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{Key, Kind, Name, Object, Pod, Resources, Verdict, Workload, keys};
use bellows_nodes::{fixtures, verdicts};

use super::{NAMESPACE, PodBuilder, World, millis, seconds};

/// How long the controllers and the scheduler take to notice a change.
const REACTION: Duration = millis(50);

#[derive(Debug)]
pub struct Habits {
    /// Whether the scheduler runs at all.
    pub schedules: bool,
    /// Whether it refuses every pod, for reasons of its own.
    pub refuses_all: bool,
    pub time_to_ready: Duration,
    pub time_to_end: Duration,
}

impl Default for Habits {
    fn default() -> Self {
        let (time_to_ready, time_to_end) = (seconds(1), seconds(1));
        Self { schedules: true, refuses_all: false, time_to_ready, time_to_end }
    }
}

#[derive(Default)]
pub(super) struct Apps {
    wanted: BTreeMap<Name, (PodBuilder, u32)>,
    pods_made: u32,
    is_awake: bool,
}

/// A workload that asks for pods. Only those that [`World::deploy`] makes get them.
pub fn workload(kind: Kind, name: &str, replicas: u32, pod: PodBuilder) -> Workload {
    let untried = pod.with(|pod| pod.verdict = Verdict::Untried);
    let asking = fixtures::workload(kind, name, replicas, untried);
    Workload { key: Key::new(NAMESPACE, name), template_limits: Resources::default(), ..asking }
}

impl World {
    /// Makes or scales a ReplicaSet.
    pub fn deploy(&mut self, app: &str, replicas: u32, pod: PodBuilder) {
        self.put(Object::Workload(workload(Kind::ReplicaSet, app, replicas, pod.clone())));
        self.apps.wanted.insert(app.into(), (pod.app(app), replicas));
        self.replicate();
    }

    /// Adds one more replica to an app, which already runs on a node.
    pub fn running(mut self, node: &str, app: &str, pod: PodBuilder) -> Self {
        self.land(node, app, pod);
        self
    }

    /// The same at any time, whatever the node's taints.
    pub fn land(&mut self, node: &str, app: &str, pod: PodBuilder) {
        self.create(pod.clone().app(app).on(node));
        let replicas = self.apps.wanted.get(app).map_or(0, |(_, replicas)| *replicas);
        self.deploy(app, replicas + 1, pod);
    }

    /// Creates a pod that nothing replaces, and returns its name.
    pub fn create(&mut self, pod: PodBuilder) -> Name {
        let mut pod = pod.build();
        if pod.name.is_empty() {
            self.apps.pods_made += 1;
            let app = pod.labels.get("app").map_or("pod", |app| app);
            pod.name = format!("{app}-{}", self.apps.pods_made).into();
            pod.uid = pod.name.clone();
        }
        if pod.verdict == Verdict::Unschedulable {
            pod.verdict = Verdict::Untried;
        }
        pod.created = self.now.to_the_second();
        let name = pod.name.clone();
        self.put(Object::Pod(pod));
        name
    }

    /// Changes a pod, if it is still there.
    pub fn edit_pod(&mut self, name: &str, change: impl FnOnce(&mut Pod)) {
        let key = Key::new(NAMESPACE, name);
        if let Some(mut pod) = self.cluster.pod_named(&key).map(|(_, pod)| pod.clone()) {
            change(&mut pod);
            self.put(Object::Pod(pod));
        }
    }

    pub(super) fn terminate(&mut self, key: &Key, grace: Duration) {
        let (key, deadline) = (key.clone(), self.now + grace);
        self.edit_pod(&key.name, |pod| (pod.deleted, pod.ready) = (Some(deadline), false));
        self.after(self.habits.time_to_end, move |world| {
            let node = world.cluster.pod_named(&key).and_then(|(_, pod)| pod.node.as_ref());
            let node = node.and_then(|name| world.cluster.node_named(name));
            if node.is_none_or(|(_, node)| node.ready) {
                world.delete(Kind::Pod, &key);
            }
        });
    }

    pub fn wake_controllers(&mut self) {
        if !std::mem::replace(&mut self.apps.is_awake, true) {
            self.after(REACTION, |world| {
                world.apps.is_awake = false;
                world.schedule();
                world.replicate();
                world.fill_pools();
            });
        }
    }

    fn replicate(&mut self) {
        for (app, (pod, replicas)) in self.apps.wanted.clone() {
            let pods = self.cluster.pods_owned_by(&app).filter(|(_, pod)| pod.deleted.is_none());
            let mut pods: Vec<_> = pods.map(|(_, pod)| (pod.node.is_none(), pod.key())).collect();
            pods.sort();
            for _ in pods.len()..replicas as usize {
                self.create(pod.clone());
            }
            for (_, key) in pods.iter().skip(replicas as usize) {
                self.delete(Kind::Pod, key);
            }
        }
    }

    /// Nominated pods go first, which stands for the room that the real scheduler keeps for them.
    fn schedule(&mut self) {
        let is_its = |pod: &Pod| pod.verdict != Verdict::Gated && pod.shape.scheduler.is_none();
        let pods = self.cluster.unbound_pods().filter(|(_, pod)| is_its(pod));
        let mut queue: Vec<_> =
            pods.map(|(id, pod)| (pod.nominated_node.is_none(), pod.name.clone(), id)).collect();
        queue.retain(|_| self.habits.schedules);
        queue.sort();
        for (_, name, id) in queue {
            let nominated = self.cluster.pod(id).and_then(|pod| pod.nominated_node.clone());
            let fitting = verdicts(&self.cluster, id).into_iter().filter(|it| it.1.is_none());
            let best =
                fitting.map(|(node, _)| node).max_by_key(|node| self.score(node, &nominated));
            match best.filter(|_| !self.habits.refuses_all) {
                Some(node) => self.bind(name, node),
                None => self.edit_pod(&name, |pod| pod.verdict = Verdict::Unschedulable),
            }
        }
    }

    /// The nominated node wins. Otherwise pods spread, and avoid the soft taint.
    fn score(&self, name: &Name, nominated: &Option<Name>) -> (bool, bool, i64) {
        let (id, node) = self.cluster.node_named(name).expect("verdicts are about nodes");
        let is_wanted = node.taint(keys::DELETION_CANDIDATE).is_none();
        (nominated.as_ref() == Some(name), is_wanted, self.cluster.free_on(id).cpu)
    }

    fn bind(&mut self, name: Name, node: Name) {
        self.edit_pod(&name, |pod| {
            (pod.node, pod.nominated_node, pod.verdict) = (Some(node), None, Verdict::Untried);
        });
        self.after(self.habits.time_to_ready, move |world| {
            world.edit_pod(&name, |pod| pod.ready = pod.deleted.is_none());
        });
    }
}
