//! Looking for a saving, when the cluster is calm enough for one.

use std::time::Duration;

use bellows_model::{Cluster, Node, NodeId};
use bellows_nodes::{
    Consolidating, Entitlement, NodeState, Search, Seat, Shrinking, Unneeded, Want, consolidate,
};
use rustc_hash::FxHashMap;

use crate::census::Census;
use crate::grow::Audience;
use crate::outlook::Outlook;
use crate::timing::Alarm;
use crate::{Consolidation, DisruptionBudget, Engine};

/// The pause between two searches that found nothing.
const BETWEEN_SEARCHES: Duration = Duration::from_secs(5);

impl Engine {
    /// Looks for a saving, if the cluster is calm enough, and starts on it.
    pub(in crate::shrink) fn seek_savings(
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
            for window in &rules.windows {
                alarm.passed(window.next_start(self.now));
            }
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

    pub(crate) fn search(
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
            wait_for_ready: rules.wait_for_ready,
            most_nodes: most_nodes.min(self.settings.scale_down.parallelism as usize),
            start_at: self.shrink.consolidation.resume_at,
        };
        consolidate(&self.scene(outlook, &wants), consolidating)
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
