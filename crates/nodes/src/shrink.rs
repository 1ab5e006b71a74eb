//! Which nodes are not needed.
//!
//! Candidates are emptied one after another in one simulation, so the nodes that are found can all
//! go together: their pods' seats and budgets are counted once.

mod blocker;
mod budgets;
mod consolidate;
mod keep;
mod moving;
#[cfg(test)]
mod tests;
mod utilization;

use bellows_model::{Node, NodeId, PodId, Time};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::seating::{Seating, sort_by_urgency};
use crate::sim::{Guest, HostId};
use crate::totals::Totals;
use crate::{NodeState, Scene, ShrinkRules};
pub use blocker::{Blocker, Judge};
pub use budgets::Budgets;
pub use consolidate::{Consolidating, Search, Swap, consolidate};
pub use keep::Keep;
use moving::Mover;
pub use utilization::Utilization;

/// What a search for unneeded nodes goes by.
#[derive(Clone, Copy, Debug)]
pub struct Shrinking<'a> {
    /// The thresholds.
    pub rules: &'a ShrinkRules,
    /// The drain rules.
    pub judge: Judge<'a>,
    /// Nodes that were unneeded before, and since when. They go first, so that their timers run on.
    pub unneeded_since: &'a FxHashMap<NodeId, Time>,
    /// Nodes whose removal was undone a short while ago.
    pub resting: &'a FxHashSet<NodeId>,
}

/// The verdict on every managed node that is not leaving already.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// The nodes that can all be removed.
    pub unneeded: Vec<Unneeded>,
    /// The nodes that stay.
    pub kept: Vec<(NodeId, Keep)>,
    /// When a verdict may change by time alone.
    pub expires: Option<Time>,
}

/// A node that can be removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Unneeded {
    /// The node.
    pub node: NodeId,
    /// How full it is.
    pub utilization: Utilization,
    /// Whether it has no pod that must be evicted.
    pub empty: bool,
    /// Where its pods fit.
    pub moves: Vec<(PodId, NodeId)>,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    id: NodeId,
    node: &'a Node,
    group: usize,
    utilization: Utilization,
}

/// Finds the nodes whose pods may all be evicted and all fit elsewhere.
pub fn scale_down<'a>(scene: &Scene<'a>, shrinking: Shrinking<'a>) -> Survey {
    let mut survey = Survey::default();
    let (mut candidates, mut staying) = (Vec::new(), Vec::new());
    for (id, node) in scene.cluster.nodes() {
        match candidate(scene, shrinking, id, node) {
            Some(Ok(candidate))
                if candidate.utilization.share <= candidate.utilization.threshold =>
            {
                candidates.push(candidate);
                continue;
            }
            Some(Ok(busy)) => survey.kept.push((id, Keep::Busy(busy.utilization))),
            Some(Err(keep)) => survey.kept.push((id, keep)),
            None => {}
        }
        staying.push((id, node));
    }
    let pods = scene.cluster.pods().filter(|(_, pod)| pod.node.is_some());
    survey.expires = pods.filter_map(|(_, pod)| shrinking.judge.changes_at(pod)).min();
    if candidates.is_empty() {
        return survey;
    }
    candidates.sort_by_cached_key(|candidate| {
        let since = shrinking.unneeded_since.get(&candidate.id);
        let is_ready = scene.standing(candidate.id).state == NodeState::Ready;
        let dearest_first = std::cmp::Reverse(scene.groups[candidate.group].price.to_bits());
        (
            since.is_none(),
            since.copied(),
            is_ready,
            candidate.utilization.share.to_bits(),
            dearest_first,
        )
    });
    // Pods go to the nodes that are least likely to be removed themselves.
    staying.extend(candidates.iter().rev().map(|candidate| (candidate.id, candidate.node)));
    let mut clearing = Clearing::new(scene, shrinking.judge, staying);
    let mut cleared = Vec::new();
    for candidate in candidates {
        match clearing.clear(&candidate) {
            Ok(()) => cleared.push(candidate),
            Err(keep) => survey.kept.push((candidate.id, keep)),
        }
    }
    survey.unneeded = cleared.iter().map(|candidate| clearing.written_out(candidate)).collect();
    survey
}

/// A node as a candidate, or why it is none; `None` if it is not Bellows's to judge.
fn candidate<'a>(
    scene: &Scene<'a>,
    shrinking: Shrinking<'_>,
    id: NodeId,
    node: &'a Node,
) -> Option<Result<Candidate<'a>, Keep>> {
    let standing = scene.standing(id);
    let group = standing.group?;
    Some(match standing.state {
        NodeState::Leaving => return None,
        _ if node.scale_down_disabled => Err(Keep::Disabled),
        _ if scene.groups[group].protected.iter().any(|id| node.runs_on(id)) => {
            Err(Keep::Protected)
        }
        _ if scene.groups[group].keeps_nodes => Err(Keep::Paused),
        NodeState::Starting => Err(Keep::Starting),
        NodeState::Unready if !shrinking.rules.remove_unready => Err(Keep::Unready),
        _ if shrinking.resting.contains(&id) => Err(Keep::Resting),
        NodeState::Ready | NodeState::Unready => {
            let utilization = Utilization::of(scene, shrinking.rules, id, node);
            Ok(Candidate { id, node, group, utilization })
        }
    })
}

/// A simulation in which nodes are emptied.
struct Clearing<'a> {
    scene: Scene<'a>,
    judge: Judge<'a>,
    seating: Seating<'a>,
    mover: Mover<'a>,
    budgets: Budgets<'a>,
    totals: Totals<'a>,
}

impl<'a> Clearing<'a> {
    fn new(scene: &Scene<'a>, judge: Judge<'a>, nodes: Vec<(NodeId, &'a Node)>) -> Self {
        let mut seating = Seating::new(scene, nodes);
        // Running pods are moved only to nodes that are known to take them now.
        let is_open = |node| {
            scene.standing(node).state == NodeState::Ready
                && !scene
                    .cluster
                    .pods_on(node)
                    .any(|(_, it)| it.is_fixture() && it.is_partly_known())
        };
        for host in 0..seating.sim.host_count() {
            let node = seating.sim.host(host).node_id;
            if !node.is_some_and(is_open) {
                seating.sim.close(host);
            }
        }
        let mut budgets = Budgets::new(scene.cluster);
        for (guest, _) in seating.wanting.iter().filter(|(guest, _)| guest.pod.node.is_some()) {
            budgets.spend_on(guest.pod);
        }
        Self {
            scene: *scene,
            judge,
            seating,
            mover: Mover::default(),
            budgets,
            totals: Totals::at_least(scene),
        }
    }

    /// Moves a node's pods elsewhere, or changes nothing and says why not.
    fn clear(&mut self, candidate: &Candidate<'a>) -> Result<(), Keep> {
        self.check_rules(candidate)?;
        let (mark, host) = (self.seating.sim.mark(), self.seating.sim.host_of(candidate.id));
        let on_it = host.into_iter().flat_map(|host| self.seating.sim.pods_on(host));
        let gone: Vec<_> = on_it.map(|(_, pod)| pod).collect();
        let guests = self.vacate(&[candidate.id]);
        let Seating { sim, finders, .. } = &mut self.seating;
        if let Err(stuck) = self.mover.seat(sim, finders, &guests, &gone) {
            sim.rollback(mark);
            host.into_iter().for_each(|host| finders.reopen(host));
            return Err(Keep::NoPlace(stuck.pod.key()));
        }
        self.totals.remove(Some(candidate.group), candidate.node);
        self.scene.cluster.pods_on(candidate.id).for_each(|(_, pod)| self.budgets.spend_on(pod));
        Ok(())
    }

    fn check_rules(&self, candidate: &Candidate<'a>) -> Result<(), Keep> {
        for (_, pod) in self.scene.cluster.pods_on(candidate.id) {
            if let Some(blocker) = self.judge.blocker(pod, &self.budgets) {
                return Err(Keep::Blocked(pod.key(), blocker));
            }
        }
        let limit = self.totals.against_removing(candidate.group, candidate.node);
        limit.map_or(Ok(()), |limit| Err(Keep::Limit(limit)))
    }

    /// Closes and empties nodes, and returns the pods that need a seat, most urgent first.
    fn vacate(&mut self, nodes: &[NodeId]) -> Vec<Guest<'a>> {
        let sim = &mut self.seating.sim;
        let hosts: Vec<HostId> = nodes.iter().filter_map(|&node| sim.host_of(node)).collect();
        let mut guests = Vec::new();
        for host in hosts {
            sim.close(host);
            for (id, pod) in sim.pods_on(host).collect::<Vec<_>>() {
                sim.lift(id, pod);
                if self.judge.needs_seat(pod) {
                    guests.extend(sim.guest(id));
                }
            }
        }
        sort_by_urgency(&mut guests);
        guests
    }

    fn written_out(&self, candidate: &Candidate<'a>) -> Unneeded {
        let (sim, pods) = (&self.seating.sim, || self.scene.cluster.pods_on(candidate.id));
        let moves = pods().filter_map(|(id, _)| Some((id, sim.host(sim.location(id)?).node_id?)));
        Unneeded {
            node: candidate.id,
            utilization: candidate.utilization,
            empty: !pods().any(|(_, pod)| self.judge.must_evict(pod)),
            moves: moves.collect(),
        }
    }
}
