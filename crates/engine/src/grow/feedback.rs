//! Saying why a pod still waits, and learning from machines that did not help.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Kind, NodeId, Pod, Verdict};
use bellows_nodes::{Limit, Misfit, NodeState, Obstacle, Refusal, Seat, Template, Unplaced};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::booking::Place;
use crate::census::Census;
use crate::notice::News;
use crate::timing::Alarm;
use crate::{Counter, Engine};

/// How long the scheduler may leave a pod waiting that seems to fit. Its backoff is 10 s at most.
const DISPUTE_AFTER: Duration = Duration::from_secs(120);

/// What has been said, so that it is said once. Pods go by their UIDs.
#[derive(Debug, Default)]
pub(super) struct Told {
    refusals: FxHashMap<bellows_model::Name, u64>,
    disputes: FxHashSet<bellows_model::Name>,
    node_limit: bool,
}

impl Engine {
    /// Whether the scheduler keeps refusing a pod that has a seat on a ready node.
    pub(super) fn is_disputed(&self, pod: &Pod, alarm: &mut Alarm) -> bool {
        let since = self.growth.bookings.get(&pod.uid).and_then(|booking| booking.ready_since);
        // The deadline comes first, so that it is also set for a pod that is refused later.
        since.is_some_and(|since| alarm.passed(since + DISPUTE_AFTER))
            && pod.verdict == Verdict::Unschedulable
            && self.sights.is_live(Kind::Pod)
            && self.sights.is_live(Kind::Node)
    }

    /// Bars groups whose new nodes turn out useless to the pods they were bought for, and says
    /// whether there are any.
    pub(super) fn find_vain_purchases(&mut self, census: &Census, alarm: &mut Alarm) -> bool {
        let mut emptied: FxHashMap<NodeId, Option<Template>> = FxHashMap::default();
        let (mut bars, mut disputes) = (Vec::new(), FxHashSet::default());
        for (_, pod) in self.cluster.unbound_pods() {
            let Some(booking) = self.growth.bookings.get(&pod.uid) else { continue };
            let Some(Seat::Node(id)) = booking.place.seat(&self.cluster, census) else { continue };
            let Some(node) = self.cluster.node(id) else { continue };
            let bought_from = census.group_of(id).filter(|_| {
                matches!(booking.place, Place::Slot(_))
                    && census.state(id) == Some(NodeState::Ready)
            });
            if self.is_disputed(pod, alarm) {
                disputes.insert(pod.uid.clone());
                bars.extend(bought_from.map(|group| (group, pod.shape.clone())));
                if !self.growth.told.disputes.contains(&pod.uid) {
                    let news =
                        News::SchedulerDisagrees { node: node.name.clone(), waited: DISPUTE_AFTER };
                    self.out.tell(pod, news);
                }
            }
            let Some(group) = bought_from else { continue };
            let template = emptied
                .entry(id)
                .or_insert_with(|| Template::from_member(&self.cluster, id, &self.settings.nodes));
            if let Some(misfit) = template.as_ref().and_then(|it| misfit_when_empty(pod, it)) {
                bars.push((group, pod.shape.clone()));
                let (node, group) = (node.name.clone(), self.fleet.groups[group].spec.id.clone());
                if !pod.is_virtual() {
                    self.out.tell(pod, News::BoughtInVain { node, group, misfit });
                }
            }
        }
        if self.growth.told.disputes != disputes {
            // A disputed pod no longer keeps its node.
            self.growth.told.disputes = disputes;
            self.stir_shrinking();
        }
        let until = self.now + self.settings.upkeep.backoff_reset;
        for (group, shape) in &bars {
            let barred = &mut self.fleet.groups[*group].useless_for;
            barred.retain(|(known, _)| known != shape);
            barred.push((shape.clone(), until));
        }
        !bars.is_empty()
    }

    /// Tells each pod why nothing is bought for it, whenever that changes.
    pub(super) fn explain_refusals(&mut self, refusals: Vec<Refusal>) {
        let (mut told, mut node_limit) = (FxHashMap::default(), None);
        for Refusal { pods, why } in refusals {
            let (gist, why) = (gist(&why), Arc::new(why));
            let mut is_news = false;
            for pod in pods.iter().filter_map(|pod| self.cluster.pod(*pod)) {
                told.insert(pod.uid.clone(), gist);
                if self.growth.told.refusals.get(&pod.uid) != Some(&gist) && !pod.is_virtual() {
                    self.out.tell(pod, News::NotTriggered(why.clone()));
                    is_news = true;
                }
            }
            for limit in limits(&why) {
                match limit {
                    Limit::Nodes(most) => node_limit = Some(*most),
                    Limit::NodesAtOnce(_) => self.growth.pacer.stir(self.now),
                    Limit::Cores(_) if is_news => self.out.count(skipped("CpuResourceLimit"), 1),
                    Limit::Memory(_) if is_news => {
                        self.out.count(skipped("MemoryResourceLimit"), 1)
                    }
                    Limit::HourlyCost(_) if is_news => {
                        self.out.count(skipped("HourlyCostLimit"), 1)
                    }
                    _ => {}
                }
            }
        }
        if let Some(most) = node_limit.filter(|_| !self.growth.told.node_limit) {
            self.out.announce(News::NodeLimitReached(most));
        }
        (self.growth.told.refusals, self.growth.told.node_limit) = (told, node_limit.is_some());
    }
}

fn skipped(limit: &'static str) -> Counter {
    Counter::Skipped("up", limit)
}

fn limits(why: &Unplaced) -> impl Iterator<Item = &Limit> {
    obstacles(why).filter_map(|obstacle| match obstacle {
        Obstacle::Limit(limit) => Some(limit),
        _ => None,
    })
}

fn obstacles(why: &Unplaced) -> impl Iterator<Item = &Obstacle> {
    let groups = match why {
        Unplaced::NoGroup(groups) => &groups[..],
        Unplaced::Unmodelled(_) => &[],
    };
    groups.iter().map(|(_, obstacle)| obstacle)
}

/// A digest of the kinds of obstacle, without numbers that change by the second.
fn gist(why: &Unplaced) -> u64 {
    let mut digest = FxBuildHasher.build_hasher();
    for obstacle in obstacles(why) {
        discriminant(obstacle).hash(&mut digest);
        match obstacle {
            Obstacle::Misfit(misfit) => discriminant(misfit).hash(&mut digest),
            Obstacle::Hold(hold) => discriminant(hold).hash(&mut digest),
            Obstacle::Limit(limit) => discriminant(limit).hash(&mut digest),
            _ => {}
        }
    }
    digest.finish()
}

/// What a node would have against a pod even if it ran nothing but its daemons.
fn misfit_when_empty(pod: &Pod, template: &Template) -> Option<Misfit> {
    Misfit::of_node(&pod.shape, template.node()).or_else(|| {
        let resource = pod.shape.requests.short_in(template.free())?;
        let (needs, free) = (pod.shape.requests.get(&resource), template.free().get(&resource));
        Some(Misfit::Room { resource, needs, free })
    })
}
