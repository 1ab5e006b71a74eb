//! Carrying out one swap at a time: replacements first, then one drain after another.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{Cluster, Key, Kind, Name, Node, NodeId, Owner, Time};
use bellows_nodes::{
    Consolidating, Entitlement, Keep, NodeState, Search, Seat, Shrinking, Swap, Unneeded, Want,
    consolidate,
};
use rustc_hash::FxHashMap;

use super::{Abort, Cause};
use crate::census::Census;
use crate::grow::Audience;
use crate::notice::{News, Purpose, Saving};
use crate::outlook::Outlook;
use crate::timing::Alarm;
use crate::{Consolidation, DisruptionBudget, Engine};

/// The pause between two searches that found nothing.
const BETWEEN_SEARCHES: Duration = Duration::from_secs(5);
const WINDOW_STEP: Duration = Duration::from_secs(60);
/// How long moved pods may take to be Ready again.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub(crate) struct Consolidator {
    /// In a dry run, the swap that would be made.
    pub(crate) would: Option<Saving>,
    /// The nodes that wait for their replacements, and since when.
    replacing: Option<(Vec<Name>, Time)>,
    /// The workloads whose pods were moved, by their UIDs, and since when they are waited for.
    moved: BTreeMap<Name, Moved>,
    moved_at: Time,
    resume_at: usize,
    next_search: Time,
}

#[derive(Debug)]
struct Moved {
    namespace: Name,
    owner: Owner,
    ready_before: usize,
}

impl Consolidator {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Name> {
        self.replacing.iter().flat_map(|(nodes, _)| nodes)
    }

    pub(super) fn is_replacing(&self, node: &Name) -> bool {
        self.nodes().any(|replaced| replaced == node)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.replacing.is_some() || !self.moved.is_empty()
    }
}

impl Engine {
    /// Looks for a saving, if the cluster is calm enough, and starts on it.
    pub(super) fn seek_savings(
        &mut self,
        mut outlook: Outlook,
        unneeded: &[Unneeded],
        alarm: &mut Alarm,
    ) {
        let Some(rules) = self.settings.consolidation.clone() else { return };
        if !self.may_consolidate(&rules, &outlook.census, alarm) {
            return;
        }
        let idle = idle_nodes(&self.cluster, &outlook.census, unneeded);
        let search = self.search(&rules, &mut outlook, unneeded, alarm);
        let state = &mut self.shrink.consolidation;
        state.resume_at = search.resume_at.filter(|_| search.best.is_none()).unwrap_or(0);
        if search.resume_at.is_some() {
            alarm.passed(self.now + Duration::from_millis(1));
        }
        if state.resume_at == 0 && (search.best.is_none() || self.settings.dry_run) {
            state.next_search = self.now + BETWEEN_SEARCHES;
        }
        match search.best {
            Some(swap) => self.start_swap(&outlook, &swap, idle),
            None if search.resume_at.is_none() => state.would = None,
            None => {}
        }
    }

    fn may_consolidate(&self, rules: &Consolidation, census: &Census, alarm: &mut Alarm) -> bool {
        if !rules.windows.is_empty() && !rules.windows.iter().any(|it| it.contains(self.now)) {
            alarm.passed(self.now + WINDOW_STEP);
            return false;
        }
        // A machine that is on its way changes the answer, so the question can wait.
        let is_growing =
            !census.upcoming.is_empty() || census.groups.iter().any(|it| it.counts.not_started > 0);
        !is_growing
            && !self.shrink.consolidation.is_busy()
            && !self.shrink.removals.values().any(|removal| removal.takes_a_turn())
            && alarm.passed(self.shrink.consolidation.next_search)
    }

    fn search(
        &self,
        rules: &Consolidation,
        outlook: &mut Outlook,
        unneeded: &[Unneeded],
        alarm: &mut Alarm,
    ) -> Search {
        let members = || outlook.census.groups.iter().flat_map(|group| &group.members);
        let allowed = match rules.budget {
            DisruptionBudget::Nodes(count) => count as usize,
            DisruptionBudget::Percent(share) => (members().count() * share as usize).div_ceil(100),
        };
        let leaving: u32 = outlook.census.groups.iter().map(|it| it.counts.being_deleted).sum();
        let most_nodes = allowed.saturating_sub(leaving as usize);
        for node in members().filter_map(|id| self.cluster.node(*id)) {
            alarm.passed(node.created + rules.min_node_age);
        }
        for (index, group) in outlook.groups.iter_mut().enumerate() {
            group.keeps_nodes |=
                self.shrink.cooldowns.hold(index, alarm) || !self.fleet.groups[index].is_sure();
        }
        // Unneeded nodes go when their time is up: moving pods onto them would save nothing.
        let mut wants = self.wants(&outlook.census, Audience::Remover, alarm);
        for Unneeded { node, moves, .. } in unneeded {
            outlook.census.standings.entry(*node).and_modify(|it| it.state = NodeState::Leaving);
            let moves = moves.iter().map(|&(pod, node)| (pod, Some(Seat::Node(node))));
            wants.extend(moves.map(|(pod, booking)| Want {
                pod,
                booking,
                claim: Entitlement::Room,
            }));
        }
        let kinds = self.sights.live_kinds();
        let shrinking = Shrinking {
            rules: &self.settings.scale_down.rules,
            judge: self.judge(&kinds),
            unneeded_since: &FxHashMap::default(),
            resting: &self.resting_nodes(),
        };
        let consolidating = Consolidating {
            shrinking,
            priorities: self.priorities(),
            min_saving: rules.min_saving,
            min_node_age: rules.min_node_age,
            evict_last_ready: rules.evict_last_ready,
            most_nodes: most_nodes.min(self.settings.scale_down.parallelism as usize),
            start_at: self.shrink.consolidation.resume_at,
        };
        consolidate(&self.scene(outlook, &wants), consolidating)
    }

    fn start_swap(&mut self, outlook: &Outlook, swap: &Swap, idle: Vec<(usize, NodeId)>) {
        let nodes = swap.nodes.iter().filter_map(|id| self.cluster.node(*id));
        let saving = Saving {
            nodes: nodes.map(|node| node.name.clone()).collect(),
            replacements: swap
                .machines
                .iter()
                .map(|&group| outlook.groups[group].id.clone())
                .collect(),
            before: swap.price_before,
            // An empty sum is a negative zero, which would print with its sign.
            after: swap.price_after.abs(),
        };
        if self.settings.dry_run {
            if self.shrink.consolidation.would.replace(saving.clone()).as_ref() != Some(&saving) {
                self.out.announce(News::WouldConsolidate(saving));
            }
            return;
        }
        let Swap { machines, seats, .. } = reusing(swap, idle);
        let (slots, _) = self.order_machines(&machines, |_| Purpose::Replacement);
        self.book(&outlook.census, &seats, &slots);
        self.shrink.consolidation.replacing = Some((saving.nodes.clone(), self.now));
        self.out.announce(News::Consolidating(saving));
        self.due.refresh = Some(self.now);
    }

    pub(super) fn advance_consolidation(&mut self, census: &Census, alarm: &mut Alarm) {
        if let Some((names, since)) = self.shrink.consolidation.replacing.take() {
            let nodes: Vec<NodeId> =
                names.iter().filter_map(|name| Some(self.cluster.node_named(name)?.0)).collect();
            match self.are_replaced(&nodes, since, census, alarm) {
                Ok(false) => self.shrink.consolidation.replacing = Some((names, since)),
                // All are tainted at once, so that no pod is moved from one of them to the next.
                Ok(true) => {
                    for (id, group) in
                        nodes.iter().filter_map(|&id| Some((id, census.group_of(id)?)))
                    {
                        self.start_removal(id, group, Cause::Consolidated, false);
                    }
                }
                Err(why) => self.drop_swap(names, why),
            }
        }
        self.start_next_drain(alarm);
    }

    /// Whether every pod of these nodes has a seat on a node that is ready.
    fn are_replaced(
        &self,
        nodes: &[NodeId],
        since: Time,
        census: &Census,
        alarm: &mut Alarm,
    ) -> Result<bool, Abort> {
        let kinds = self.sights.live_kinds();
        let judge = self.judge(&kinds);
        let groups = nodes.iter().filter_map(|id| Some(&self.fleet.groups[census.group_of(*id)?]));
        let mut is_ready = self.sights.is_sure();
        for group in groups {
            if self.brakes.0.is_some() && self.brakes.hold_shrinking(&group.spec.id, alarm) {
                return Err(Abort::Keep(Keep::Paused));
            }
            is_ready &= group.is_sure();
        }
        let pods = nodes.iter().flat_map(|id| self.cluster.pods_on(*id));
        for (_, pod) in pods.filter(|(_, pod)| judge.needs_seat(pod)) {
            if self.growth.unseated.contains(&pod.uid) {
                return Err(Abort::Keep(Keep::NoPlace(pod.key())));
            }
            is_ready &= self.has_ready_seat(census, pod);
        }
        let upkeep = &self.settings.upkeep;
        if !is_ready && alarm.passed(since + upkeep.provision_time + upkeep.startup_time) {
            return Err(Abort::ReplacementLate);
        }
        Ok(is_ready)
    }

    fn drop_swap(&mut self, nodes: Vec<Name>, why: Abort) {
        let until = self.now + self.settings.scale_down.recheck_timeout;
        self.shrink.resting.extend(nodes.iter().map(|node| (node.clone(), until)));
        self.out.announce(News::ConsolidationDropped { nodes, why });
        self.due.refresh = Some(self.now);
    }

    fn start_next_drain(&mut self, alarm: &mut Alarm) {
        let Some(rules) = self.settings.consolidation.clone() else { return };
        let is_draining = self.shrink.removals.values().any(|removal| removal.is_draining());
        let queued = |engine: &Self| -> Vec<Name> {
            let queued =
                engine.shrink.removals.values().filter(|it| it.queued && !it.is_being_undone());
            queued.map(|removal| removal.node.clone()).collect()
        };
        if rules.wait_for_ready && is_draining {
            self.shrink.consolidation.moved_at = self.now;
            return;
        }
        if !self.shrink.consolidation.moved.is_empty() {
            let are_ready =
                self.shrink.consolidation.moved.values().all(|it| self.has_recovered(it));
            if !are_ready && !alarm.passed(self.shrink.consolidation.moved_at + PATIENCE) {
                return;
            }
            self.shrink.consolidation.moved.clear();
            self.stir_shrinking();
            for name in queued(self).into_iter().filter(|_| !are_ready) {
                let Some(mut removal) = self.shrink.removals.remove(&name) else { continue };
                self.abort(&mut removal, Abort::MovedPodsUnready);
                self.shrink.removals.insert(name, removal);
            }
        }
        let draining =
            self.shrink.removals.values().filter(|removal| removal.is_draining()).count();
        let most =
            if rules.wait_for_ready { 1 } else { self.settings.scale_down.drain_parallelism };
        for name in queued(self).into_iter().take((most as usize).saturating_sub(draining)) {
            if rules.wait_for_ready {
                self.note_moved(&name);
            }
            self.shrink.removals.entry(name).and_modify(|removal| removal.queued = false);
        }
    }

    fn note_moved(&mut self, node: &Name) {
        let pods =
            self.cluster.node_named(node).into_iter().flat_map(|(id, _)| self.cluster.pods_on(id));
        for (_, pod) in pods.filter(|(_, pod)| !pod.is_fixture()) {
            let Some(owner) = pod.owner.as_deref().cloned() else { continue };
            let ready_before = self.ready_pods(&owner.uid);
            let moved = Moved { namespace: pod.namespace.clone(), ready_before, owner };
            self.shrink.consolidation.moved.insert(moved.owner.uid.clone(), moved);
        }
        self.shrink.consolidation.moved_at = self.now;
    }

    /// Whether a workload has as many Ready pods as before, or all that it still wants.
    fn has_recovered(&self, moved: &Moved) -> bool {
        let kind = Kind::of_owner(&moved.owner).filter(|kind| self.sights.is_live(*kind));
        let key = Key::new(moved.namespace.clone(), moved.owner.name.clone());
        let wanted =
            kind.map(|kind| self.cluster.workload(kind, &key).map_or(0, |it| it.replicas as usize));
        self.ready_pods(&moved.owner.uid) >= moved.ready_before.min(wanted.unwrap_or(usize::MAX))
    }

    fn ready_pods(&self, owner: &Name) -> usize {
        self.cluster
            .pods_owned_by(owner)
            .filter(|(_, pod)| pod.ready && pod.deleted.is_none())
            .count()
    }
}

/// The ready nodes that run nothing, with their groups.
fn idle_nodes(cluster: &Cluster, census: &Census, unneeded: &[Unneeded]) -> Vec<(usize, NodeId)> {
    let is_idle = |it: &&Unneeded| {
        let is_open = |node: &Node| !node.cordoned;
        it.empty
            && census.state(it.node) == Some(NodeState::Ready)
            && cluster.node(it.node).is_some_and(is_open)
    };
    let idle = unneeded.iter().filter(is_idle);
    idle.filter_map(|it| Some((census.group_of(it.node)?, it.node))).collect()
}

/// The same swap with idle nodes in place of new machines of their groups. A swap that was cut
/// short leaves its replacements behind, and the next try must not buy them again.
fn reusing(swap: &Swap, mut idle: Vec<(usize, NodeId)>) -> Swap {
    let (mut machines, mut places) = (Vec::new(), Vec::new());
    for &group in &swap.machines {
        match idle.iter().position(|(of, _)| *of == group) {
            Some(found) => places.push(Seat::Node(idle.swap_remove(found).1)),
            None => {
                places.push(Seat::New(machines.len()));
                machines.push(group);
            }
        }
    }
    let seats = swap.seats.iter().map(|&(pod, seat)| match seat {
        Seat::New(machine) => (pod, places[machine]),
        Seat::Node(_) | Seat::Upcoming(_) => (pod, seat),
    });
    Swap { machines, seats: seats.collect(), ..swap.clone() }
}
