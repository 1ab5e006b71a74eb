//! Taking in changes of the cluster, and waking only the work that they bear on.

use std::sync::Arc;

use bellows_model::{Change, Key, Kind, Name, Node, Object, Pod, PodId, Shape, Verdict, Workload};

use crate::{Engine, Sight};

impl Engine {
    pub(crate) fn applied(&mut self, object: Object) {
        if self.sights.is_relisting() {
            let (kind, key) = object.identity();
            self.sights.confirm(kind, &key);
        }
        let mut workload = None;
        if let Object::Workload(new) = &object {
            self.note_new_template(new);
            workload = Some(object.identity());
        }
        let change = self.cluster.apply(object);
        if let (Change::Other(_), Some((kind, key))) = (&change, workload)
            && self.watch_workload(kind, &key)
        {
            self.growth.pacer.demand(self.now);
        }
        self.changed(change);
    }

    pub(crate) fn deleted(&mut self, kind: Kind, key: &Key) {
        let change = self.cluster.remove(kind, key);
        self.changed(change);
    }

    /// Goes on by the last good reading, wherever forgetting it could give up room that is needed.
    pub(crate) fn unreadable(&mut self, kind: Kind, key: &Key, stand_in: Option<Object>) {
        match stand_in {
            Some(Object::Pod(mut pod)) => {
                let known = self.cluster.pod_named(key).filter(|(_, it)| it.uid == pod.uid);
                if let Some((_, known)) = known {
                    let Shape { priority, unmodelled, .. } = *pod.shape;
                    let mut shape = Shape { priority, unmodelled, ..Shape::clone(&known.shape) };
                    shape.requests.raise_to(&pod.shape.requests);
                    pod.shape = Arc::new(shape);
                }
                self.applied(Object::Pod(pod));
            }
            Some(Object::Workload(stand_in)) => {
                let known = self.cluster.workload(kind, key).filter(|it| it.uid == stand_in.uid);
                let held = known.map(|known| Workload { held: true, ..known.clone() });
                self.applied(Object::Workload(held.unwrap_or(stand_in)));
            }
            Some(other) => self.applied(other),
            None if matches!(kind, Kind::CapacityBuffer | Kind::PodTemplate) => {
                self.sights.confirm(kind, key);
            }
            None => self.deleted(kind, key),
        }
    }

    pub(crate) fn sighted(&mut self, kind: Kind, sight: Sight) {
        for key in self.sights.change(kind, sight, &self.cluster) {
            self.deleted(kind, &key);
        }
        self.growth.pacer.wake_by(self.now);
        self.stir_shrinking();
    }

    fn changed(&mut self, change: Change) {
        match change {
            Change::None => return,
            Change::Pod { id, before } => self.pod_changed(id, before.as_ref()),
            Change::Node { name, before } => self.node_changed(&name, before.as_ref()),
            Change::Other(Kind::CapacityBuffer) => self.growth.pacer.stir(self.now),
            Change::Other(Kind::PodDisruptionBudget) => {}
            Change::Other(_) => self.stir_growth(),
        }
        self.stir_shrinking();
    }

    /// Plans again soon, if any pod could be affected.
    fn stir_growth(&mut self) {
        if self.growth.has_demand || self.growth.has_stand_ins() {
            self.growth.pacer.stir(self.now);
        }
    }

    fn pod_changed(&mut self, id: PodId, before: Option<&Pod>) {
        let pod = self.cluster.pod(id);
        let same = before.filter(|before| pod.is_some_and(|pod| pod.uid == before.uid));
        let is_waiting = |pod: &Pod| pod.node.is_none() && self.is_demand(pod);
        let is_booked = pod.is_some_and(|pod| self.growth.bookings.contains_key(&pod.uid));
        let is_new_demand = pod.is_some_and(|pod| {
            // The scheduler's refusal is news only for a pod that could not be bought for before.
            let is_refused = same.is_some_and(|same| same.verdict != pod.verdict)
                && pod.verdict == Verdict::Unschedulable;
            is_waiting(pod) && (!same.is_some_and(is_waiting) || (is_refused && !is_booked))
        });
        let moves_room = pod.zip(same).is_none_or(|(pod, same)| {
            pod.node != same.node
                || pod.shape != same.shape
                || pod.labels != same.labels
                || pod.deleted != same.deleted
                || pod.scale_up_delay != same.scale_up_delay
                || pod.foreign_nomination() != same.foreign_nomination()
        });
        let node = pod.and_then(|pod| self.cluster.node_named(pod.node.as_ref()?));
        let is_leaving = node.is_some_and(|(_, node)| {
            self.shrink.is_taking(&node.name) || self.settings.nodes.is_interrupted(node)
        });
        let still_waits = same.is_some() && pod.is_some_and(|pod| pod.node.is_none());
        let was_waiting = same.is_some_and(|same| same.node.is_none());

        if is_new_demand && pod.is_some_and(|pod| pod.idle_in().is_some()) {
            // Its pool is about to say how many more will come.
            self.growth.pacer.gather(self.now);
        } else if is_new_demand {
            self.growth.pacer.demand(self.now);
        } else if moves_room && (is_leaving || pod.is_some_and(is_waiting)) {
            self.growth.pacer.stir(self.now);
        } else if moves_room {
            self.stir_growth();
        }
        if was_waiting && !still_waits {
            self.lift_bar(id);
        }
        if is_booked && was_waiting && !still_waits {
            self.growth.landing.last_bound = Some(self.now);
        }
        match before {
            Some(_) if still_waits => self.steer_changed(id),
            Some(before) => self.forget_hint(&before.uid),
            None => {}
        }
    }

    fn node_changed(&mut self, name: &Name, before: Option<&Node>) {
        self.due.refresh = Some(self.now);
        self.stir_growth();
        let node = self.cluster.node_named(name).map(|(_, node)| node);
        let interrupted = |node: &Node| self.settings.nodes.is_interrupted(node);
        if node.is_some_and(interrupted) && !before.is_some_and(interrupted) {
            self.growth.pacer.demand(self.now);
        }
        let (id, id_before) = (provider_id(node), provider_id(before));
        if id == id_before || !self.is_running() {
            return;
        }
        // A machine has come or gone, and the cloud's last listing may be older than that.
        let gone_from = id_before.and_then(|id| self.fleet.machine(id)).map(|(group, _)| group);
        let is_unknown = id.is_some_and(|id| self.fleet.machine(id).is_none());
        for (index, group) in self.fleet.groups.iter_mut().enumerate() {
            let awaits =
                || !group.orders.is_empty() || group.machines.values().any(|it| it.is_upcoming());
            if gone_from == Some(index) || (is_unknown && awaits()) {
                group.listing.hurry();
            }
        }
    }
}

fn provider_id(node: Option<&Node>) -> Option<&Name> {
    node?.provider_id.as_ref()
}
