//! Learning from seats that a pod does not get: the scheduler disagrees, or the machine is not
//! what was expected.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Kind, Node, NodeId, Pod, PodId, Resource, Shape, Verdict};
use bellows_nodes::{Misfit, NodeState, Seat, Template};
use rustc_hash::{FxHashMap, FxHashSet};

use super::booking::Place;
use crate::Engine;
use crate::census::Census;
use crate::fleet::Life;
use crate::notice::News;
use crate::timing::Alarm;

/// How long the scheduler may leave a pod waiting that seems to fit. Its backoff is 10 s at most.
const DISPUTE_AFTER: Duration = Duration::from_secs(120);

/// A group, a shape that it is not grown for, and the node that showed it.
type Bar = (usize, Arc<Shape>, NodeId);

/// A waiting pod that is booked on a node.
struct Booked<'a> {
    pod: &'a Pod,
    id: NodeId,
    node: &'a Node,
    /// The node's group, if it was on order when the pod was booked.
    bought_from: Option<usize>,
}

impl Engine {
    /// Whether the scheduler keeps refusing a pod that has a seat on a ready node.
    pub(super) fn is_disputed(&self, pod: &Pod, alarm: &mut Alarm) -> bool {
        let since = self.growth.bookings.get(&pod.uid).and_then(|booking| booking.ready_since);
        pod.verdict == Verdict::Unschedulable
            && since.is_some_and(|since| alarm.passed(since + DISPUTE_AFTER))
            && self.sights.is_live(Kind::Pod)
            && self.sights.is_live(Kind::Node)
    }

    /// No event says that a pod is still not bound, so a plan must come back to look.
    pub(super) fn await_disputes(&self, alarm: &mut Alarm) {
        let bookings = self.growth.bookings.values().filter(|booking| !booking.stands_in);
        for since in bookings.filter_map(|booking| booking.ready_since) {
            alarm.passed(since + DISPUTE_AFTER);
        }
    }

    /// Bars groups whose new nodes turn out useless to the pods they were bought for, and says
    /// whether there are any.
    pub(super) fn find_vain_purchases(&mut self, census: &Census, alarm: &mut Alarm) -> bool {
        let mut bars = self.find_disputes(census, alarm);
        bars.extend(self.find_misfits(census));
        let until = self.now + self.settings.upkeep.backoff_reset;
        for (group, shape, node) in &bars {
            let (group, node) = (&mut self.fleet.groups[*group], self.cluster.node(*node));
            for (id, machine) in &mut group.machines {
                machine.proved_useless |= node.is_some_and(|node| node.runs_on(id));
            }
            let barred = &mut group.useless_for;
            barred.retain(|(known, _)| known != shape);
            barred.push((shape.clone(), until));
        }
        !bars.is_empty()
    }

    /// Lifts the bar on a pod's shape from the group of the node that it has been bound to.
    pub(crate) fn lift_bar(&mut self, id: PodId) {
        let Some(pod) = self.cluster.pod(id) else { return };
        let node = self.cluster.node_of_pod(id).and_then(|node| self.cluster.node(node));
        let barring = self.fleet.groups.iter_mut().filter(|group| !group.useless_for.is_empty());
        for group in barring {
            // An older member says nothing about the machines that the group delivers now.
            let mut bought = group.machines.iter().filter(|(_, machine)| machine.proved_useless);
            if bought.any(|(id, _)| node.is_some_and(|node| node.runs_on(id))) {
                group.useless_for.retain(|(shape, _)| *shape != pod.shape);
            }
        }
    }

    fn came_cordoned(&self, node: &Node) -> bool {
        let machines = self.fleet.groups.iter().flat_map(|group| &group.machines);
        let mut unstarted = machines.filter(|(_, machine)| machine.life != Life::Started);
        node.cordoned && unstarted.any(|(id, _)| node.runs_on(id))
    }

    fn booked_on_nodes<'a>(&'a self, census: &'a Census) -> impl Iterator<Item = Booked<'a>> {
        self.cluster.unbound_pods().filter_map(|(_, pod)| {
            let place = &self.growth.bookings.get(&pod.uid)?.place;
            let Seat::Node(id) = place.seat(&self.cluster, census)? else { return None };
            let bought_from = census.group_of(id).filter(|_| matches!(place, Place::Slot(_)));
            Some(Booked { pod, id, node: self.cluster.node(id)?, bought_from })
        })
    }

    fn find_disputes(&mut self, census: &Census, alarm: &mut Alarm) -> Vec<Bar> {
        let (mut bars, mut disputes, mut notices) = (Vec::new(), FxHashSet::default(), Vec::new());
        for Booked { pod, id, node, bought_from } in self.booked_on_nodes(census) {
            if census.state(id) != Some(NodeState::Ready) || !self.is_disputed(pod, alarm) {
                continue;
            }
            disputes.insert(pod.uid.clone());
            bars.extend(bought_from.map(|group| (group, pod.shape.clone(), id)));
            if !self.growth.told.disputes.contains(&pod.uid) {
                let (node, waited) = (node.name.clone(), DISPUTE_AFTER);
                notices.push((pod.into(), News::SchedulerDisagrees { node, waited }));
            }
        }
        self.out.tell_all(notices);
        if self.growth.told.disputes != disputes {
            // A disputed pod no longer keeps its node.
            self.growth.told.disputes = disputes;
            self.stir_shrinking();
        }
        bars
    }

    fn find_misfits(&mut self, census: &Census) -> Vec<Bar> {
        let mut emptied: FxHashMap<NodeId, Option<Template>> = FxHashMap::default();
        let (mut bars, mut notices) = (Vec::new(), Vec::new());
        for Booked { pod, id, node, bought_from } in self.booked_on_nodes(census) {
            let Some(index) = bought_from else { continue };
            let template = emptied
                .entry(id)
                .or_insert_with(|| Template::from_member(&self.cluster, id, &self.settings.nodes));
            let misfit = template.as_ref().and_then(|template| match census.state(id)? {
                NodeState::Ready if self.came_cordoned(node) => Some(Misfit::Cordoned),
                NodeState::Ready => misfit_when_empty(pod, template),
                NodeState::Starting => too_small(pod, template),
                NodeState::Unready | NodeState::Leaving => None,
            });
            let Some(misfit) = misfit else { continue };
            bars.push((index, pod.shape.clone(), id));
            if !pod.is_virtual() {
                let (node, group) = (node.name.clone(), self.fleet.groups[index].spec.id.clone());
                notices.push((pod.into(), News::BoughtInVain { node, group, misfit }));
            }
        }
        self.out.tell_all(notices);
        bars
    }
}

/// What a node would have against a pod even if it ran nothing but its daemons.
fn misfit_when_empty(pod: &Pod, template: &Template) -> Option<Misfit> {
    Misfit::of_node(&pod.shape, template.node())
        .or_else(|| Some(shortage(pod, template, pod.shape.requests.short_in(template.free())?)))
}

/// A starting node may yet get labels and devices, but no more of the cores or memory it states.
fn too_small(pod: &Pod, template: &Template) -> Option<Misfit> {
    let is_short = |resource: &Resource| {
        template.node().allocatable.get(resource) > 0
            && pod.shape.requests.get(resource) > template.free().get(resource).max(0)
    };
    let resource = [Resource::Cpu, Resource::Memory].into_iter().find(is_short)?;
    Some(shortage(pod, template, resource))
}

fn shortage(pod: &Pod, template: &Template, resource: Resource) -> Misfit {
    let (needs, free) = (pod.shape.requests.get(&resource), template.free().get(&resource));
    Misfit::Room { resource, needs, free }
}
