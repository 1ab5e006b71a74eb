//! Hints that lead the scheduler to a plan's tight packing, where it would otherwise spread pods.
//!
//! A hint is the pod's `status.nominatedNodeName`: the scheduler tries that node first, and keeps
//! other pods out of the room. It may ignore or drop one, and nothing relies on it.

use std::cmp::Reverse;
use std::time::Duration;

use bellows_model::{Name, Node, Pod, PodId};
use bellows_nodes::default_price;
use rustc_hash::FxHashMap;

use super::booking::Place;
use crate::fleet::Slot;
use crate::{Effect, Engine};

/// Pods are steered only to nodes that have been ready for less than this.
const FRESH: Duration = Duration::from_secs(180);
/// How often one hint is written. The scheduler drops it each time it tries the pod in vain.
const WRITES: u32 = 4;
/// How many hints are on their way at once. The rest wait here, where the largest pods can go first
/// and those that are bound meanwhile cost no call.
const WINDOW: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Hints {
    /// By the pod's UID.
    sent: FxHashMap<Name, Sent>,
    /// The pods whose hints went out of date on their way, and are looked at again once answered.
    overtaken: FxHashMap<Name, PodId>,
    in_flight: usize,
    /// Whether some hint did not fit the window.
    has_backlog: bool,
}

#[derive(Debug)]
struct Sent {
    aim: Aim,
    writes: u32,
    in_flight: bool,
    /// Whether the pod has been seen since, so that it shows what came of the write.
    pod_is_current: bool,
}

/// The node to nominate and whether it is ready, or `None` to withdraw. A node that turns ready
/// is a new aim, so its hints are renewed.
type Aim = Option<(Name, bool)>;

/// The nodes that pods are steered to.
#[derive(Debug, Default)]
struct Targets {
    by_slot: FxHashMap<Slot, Name>,
    is_ready: FxHashMap<Name, bool>,
}

impl Engine {
    /// Brings the hint of every waiting pod in line with its booking.
    pub(crate) fn steer_all(&mut self) {
        let pods: Vec<PodId> = self.cluster.unbound_pods().map(|(id, _)| id).collect();
        self.steer(&pods);
    }

    /// Takes note that a pod has changed, and renews its hint if that was dropped.
    pub(crate) fn steer_changed(&mut self, id: PodId) {
        let uid = self.cluster.pod(id).map(|pod| &pod.uid);
        if let Some(sent) = uid.and_then(|uid| self.growth.hints.sent.get_mut(uid)) {
            sent.pod_is_current = true;
            if self.cluster.pod(id).is_some_and(|pod| pod.nominated_node.is_none()) {
                self.steer(&[id]);
            }
        }
    }

    pub(crate) fn forget_hint(&mut self, uid: &Name) {
        self.growth.hints.sent.remove(uid);
    }

    pub(crate) fn hinted(&mut self, uid: &Name, written: bool) {
        self.growth.hints.in_flight = self.growth.hints.in_flight.saturating_sub(1);
        let overtaken = self.growth.hints.overtaken.remove(uid);
        if let Some(sent) = self.growth.hints.sent.get_mut(uid) {
            sent.in_flight = false;
            sent.pod_is_current |= !written;
            self.steer(overtaken.as_slice());
        }
        let hints = &mut self.growth.hints;
        if hints.in_flight <= WINDOW / 2 && std::mem::take(&mut hints.has_backlog) {
            self.steer_all();
        }
    }

    fn steer(&mut self, pods: &[PodId]) {
        if self.settings.dry_run || pods.is_empty() {
            return;
        }
        let (targets, mut due) = (self.targets(), Vec::new());
        for (id, pod) in pods.iter().filter_map(|id| Some((*id, self.cluster.pod(*id)?))) {
            if pod.is_virtual() || pod.foreign_nomination().is_some() {
                continue;
            }
            let aim = self.aim(pod, &targets);
            let earlier = self.growth.hints.sent.get(&pod.uid);
            let node = aim.as_ref().map(|(node, _)| node.clone());
            let writes = earlier.filter(|sent| sent.aim == aim).map_or(0, |sent| sent.writes);
            let is_needed = match earlier {
                Some(sent) if sent.in_flight => {
                    if sent.aim != aim || (sent.pod_is_current && pod.nominated_node != node) {
                        self.growth.hints.overtaken.insert(pod.uid.clone(), id);
                    }
                    false
                }
                Some(sent) if !sent.pod_is_current => sent.aim != aim,
                _ => pod.nominated_node != node || pod.hinted_node != node,
            };
            // An annotation left behind could make a later nomination by the scheduler look like ours.
            let gives_up = writes == WRITES && pod.nominated_node.is_none();
            let node = node.filter(|_| !gives_up);
            if is_needed && (writes < WRITES || gives_up) {
                let sent = Sent { aim, writes: writes + 1, in_flight: true, pod_is_current: false };
                due.push((pod, node, sent));
            }
        }
        // The larger a pod, the more it costs when another takes its room.
        due.sort_by_cached_key(|(pod, ..)| Reverse(default_price(&pod.shape.requests).to_bits()));
        let hints = &mut self.growth.hints;
        let free = WINDOW.saturating_sub(hints.in_flight);
        hints.has_backlog |= due.len() > free;
        for (pod, node, sent) in due.into_iter().take(free) {
            hints.in_flight += 1;
            hints.sent.insert(pod.uid.clone(), sent);
            self.out.push(Effect::Hint { pod: pod.key(), uid: pod.uid.clone(), node });
        }
    }

    fn aim(&self, pod: &Pod, targets: &Targets) -> Aim {
        let is_ours = pod.shape.scheduler.is_none() && !self.is_disputed(pod, &mut self.alarm());
        let node = match &self.growth.bookings.get(&pod.uid).filter(|_| is_ours)?.place {
            Place::Node(name) => name,
            Place::Slot(slot) => targets.by_slot.get(slot)?,
        };
        Some((node.clone(), *targets.is_ready.get(node)?))
    }

    /// The fresh nodes of Bellows's own orders. On others, the scheduler's preferences are left alone.
    fn targets(&self) -> Targets {
        let mut targets = Targets::default();
        if !self.settings.scale_up.steer || self.stopping {
            return targets;
        }
        let is_fresh = |node: &Node| !node.ready || self.now < node.ready_changed + FRESH;
        for group in &self.fleet.groups {
            for (id, machine) in group.machines.iter().filter(|(_, machine)| machine.ordered) {
                let Some((_, node)) = self.cluster.node_of_instance(id) else { continue };
                if is_fresh(node) && !node.is_being_removed() {
                    let is_ready = self.settings.nodes.lack(node, group.has_gpus()).is_none();
                    targets.by_slot.insert(machine.slot, node.name.clone());
                    targets.is_ready.insert(node.name.clone(), is_ready);
                }
            }
        }
        targets
    }
}
