//! A pod's life: it is placed, starts, and ends.

use std::time::Duration;

use bellows_engine::Eviction;
use bellows_model::{Key, Kind, Name, Object, Pod, Time, Verdict};
use bellows_nodes::schedule;
use rustc_hash::FxHashMap;

use crate::limits;
use crate::world::World;

/// From a change to the scheduler's answer. All pods that come within it are placed together.
const SCHEDULING: Duration = Duration::from_millis(50);
/// How long a pod takes to end, unless its grace period is shorter.
const ENDING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Kubelets {
    pub pod_start: Duration,
    /// Whether the scheduler is about to run.
    is_scheduling: bool,
    /// When each pod got its node, by its UID.
    bound: FxHashMap<Name, Time>,
}

impl Kubelets {
    pub fn new(pod_start: Duration) -> Self {
        Self { pod_start, ..Self::default() }
    }

    pub fn bound_at(&self, pod: &Pod) -> Option<Time> {
        self.bound.get(&pod.uid).copied()
    }
}

impl World {
    /// Creates a pod with a new UID.
    pub fn create_pod(&mut self, pod: Pod) {
        if let Err(error) = limits::PODS.check(self.cluster.pod_count() + 1, "the cluster") {
            return self.fail(error);
        }
        let uid: Name = self.next_serial().to_string().into();
        let verdict = if pod.verdict == Verdict::Gated { Verdict::Gated } else { Verdict::Untried };
        let created = self.now;
        let fresh = Pod { uid, created, verdict, node: None, ready: false, deleted: None, ..pod };
        self.put(Object::Pod(fresh));
        self.wake_scheduler();
    }

    pub fn wake_scheduler(&mut self) {
        if self.cluster.unbound_pods().next().is_some()
            && !std::mem::replace(&mut self.kubelets.is_scheduling, true)
        {
            self.after(SCHEDULING, Self::schedule);
        }
    }

    fn schedule(&mut self) {
        self.kubelets.is_scheduling = false;
        let waiting = self.cluster.unbound_pods().filter(|(_, pod)| pod.verdict != Verdict::Gated);
        let waiting: Vec<_> = waiting.map(|(id, _)| id).collect();
        let placements = schedule(&self.cluster, &waiting);
        let has_bound = placements.iter().any(|(_, node)| node.is_some());
        for (pod, node) in placements {
            let Some(pod) = self.cluster.pod(pod) else { continue };
            match node.and_then(|node| self.cluster.node(node)) {
                Some(node) => self.bind(Pod { node: Some(node.name.clone()), ..pod.clone() }),
                None if pod.verdict == Verdict::Unschedulable => {}
                None => {
                    self.put(Object::Pod(Pod { verdict: Verdict::Unschedulable, ..pod.clone() }))
                }
            }
        }
        // A pod that has just been placed may be the one that another waits to be near or level with.
        let follows_others =
            |pod: &Pod| !pod.shape.affinity.is_empty() || !pod.shape.spread.is_empty();
        if has_bound && self.cluster.unbound_pods().any(|(_, pod)| follows_others(pod)) {
            self.wake_scheduler();
        }
    }

    fn bind(&mut self, pod: Pod) {
        let (key, uid) = (pod.key(), pod.uid.clone());
        self.put(Object::Pod(Pod { nominated_node: None, verdict: Verdict::Untried, ..pod }));
        self.kubelets.bound.insert(uid.clone(), self.now);
        self.after(self.kubelets.pod_start, move |world| {
            if let Some(pod) = world.living_pod(&key, &uid).cloned() {
                world.put(Object::Pod(Pod { ready: true, ..pod.clone() }));
                world.pod_started(&pod);
            }
        });
    }

    /// The pod with this UID, unless it has been told to end.
    pub fn living_pod(&self, key: &Key, uid: &str) -> Option<&Pod> {
        let (_, pod) = self.cluster.pod_named(key)?;
        (*pod.uid == *uid && pod.deleted.is_none()).then_some(pod)
    }

    pub fn evict(&mut self, key: &Key, uid: &str) -> Eviction {
        if let Some(pod) = self.living_pod(key, uid) {
            if let Some(refusal) = self.budget_refusal(pod) {
                return Eviction::Failed(refusal);
            }
            self.tally.evictions += u64::from(!pod.is_fixture());
            self.end_pod(key);
        }
        Eviction::Accepted
    }

    /// Deletes a pod gracefully.
    pub fn end_pod(&mut self, key: &Key) {
        let Some((_, pod)) = self.cluster.pod_named(key).filter(|(_, it)| it.deleted.is_none())
        else {
            return;
        };
        if pod.node.is_none() {
            return self.remove_pod(key);
        }
        let (pod, key) = (pod.clone(), key.clone());
        let ending = ENDING.min(Duration::from_secs(pod.grace_seconds.into()));
        self.put(Object::Pod(Pod {
            deleted: Some(self.now + ending),
            ready: false,
            ..pod.clone()
        }));
        self.pod_lost(&pod);
        self.after(ending, move |world| {
            // A sandbox's next pod has the same name.
            if world.cluster.pod_named(&key).is_some_and(|(_, it)| it.uid == pod.uid) {
                world.remove_pod(&key);
            }
        });
    }

    /// Takes a pod away at once.
    pub fn remove_pod(&mut self, key: &Key) {
        let Some(pod) = self.cluster.pod_named(key).map(|(_, pod)| pod.clone()) else { return };
        self.kubelets.bound.remove(&pod.uid);
        self.delete(Kind::Pod, key);
        if pod.deleted.is_none() {
            self.pod_lost(&pod);
        }
        self.wake_scheduler();
    }
}
