//! A pod's life: it is placed, starts, and ends.

use std::time::Duration;

use bellows_engine::Eviction;
use bellows_model::{Key, Kind, Name, Object, Pod, Verdict};
use bellows_nodes::schedule;

use crate::world::World;

/// From a change to the scheduler's answer. All pods that come within it are placed together.
const SCHEDULING: Duration = Duration::from_millis(50);
/// How long a pod takes to end, unless its grace period is shorter.
const ENDING: Duration = Duration::from_secs(1);

impl World {
    /// Creates a pod with a new UID, and gives that.
    pub fn create_pod(&mut self, pod: Pod) -> Name {
        let uid: Name = self.next_serial().to_string().into();
        let verdict = if pod.verdict == Verdict::Gated { Verdict::Gated } else { Verdict::Untried };
        let created = self.now;
        let fresh = Pod { uid: uid.clone(), created, verdict, node: None, ready: false, ..pod };
        self.put(Object::Pod(fresh));
        self.wake_scheduler();
        uid
    }

    pub fn wake_scheduler(&mut self) {
        if self.cluster.unbound_pods().next().is_some()
            && !std::mem::replace(&mut self.is_scheduling, true)
        {
            self.after(SCHEDULING, Self::schedule);
        }
    }

    fn schedule(&mut self) {
        self.is_scheduling = false;
        let waiting = self.cluster.unbound_pods().filter(|(_, pod)| pod.verdict != Verdict::Gated);
        let waiting: Vec<_> = waiting.map(|(id, _)| id).collect();
        for (pod, node) in schedule(&self.cluster, &waiting) {
            let Some(pod) = self.cluster.pod(pod) else { continue };
            match node.and_then(|node| self.cluster.node(node)) {
                Some(node) => self.bind(Pod { node: Some(node.name.clone()), ..pod.clone() }),
                None if pod.verdict == Verdict::Unschedulable => {}
                None => {
                    self.put(Object::Pod(Pod { verdict: Verdict::Unschedulable, ..pod.clone() }))
                }
            }
        }
    }

    fn bind(&mut self, pod: Pod) {
        let (key, uid) = (pod.key(), pod.uid.clone());
        self.put(Object::Pod(Pod { nominated_node: None, verdict: Verdict::Untried, ..pod }));
        self.after(self.pod_start, move |world| {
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
        self.after(ending, move |world| world.remove_pod(&key));
    }

    /// Takes a pod away at once.
    pub fn remove_pod(&mut self, key: &Key) {
        let Some(pod) = self.cluster.pod_named(key).map(|(_, pod)| pod.clone()) else { return };
        self.delete(Kind::Pod, key);
        if pod.deleted.is_none() {
            self.pod_lost(&pod);
        }
        self.wake_scheduler();
    }
}
