//! Giving nodes back: timing the unneeded ones, and choosing which removals start.

mod abort;
mod blockers;
mod checks;
mod circles;
mod consolidation;
mod cooldown;
mod drain;
mod eviction;
mod removal;
mod sandboxes;
mod soft_taints;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Kind, Name, NodeId, Time};
use bellows_nodes::{Judge, Keep, NodeState, Seat, Shrinking, Survey, Unneeded, scale_down};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::census::Census;
use crate::grow::Audience;
use crate::notice::News;
use crate::outlook::Outlook;
use crate::timing::{Alarm, earliest};
pub(crate) use abort::{Abort, Cause};
use removal::Removal;

/// Surveys come no closer together than this, and further apart in a large cluster.
const SHORTEST_GAP: Duration = Duration::from_millis(500);
const GAP_PER_POD: Duration = Duration::from_micros(100);
/// Timers run on through a relist or a broken watch that is over within this.
const LONGEST_BLINK: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Shrink {
    pub(crate) cooldowns: cooldown::Cooldowns,
    /// Since when each node has been unneeded without a break.
    pub(crate) unneeded: BTreeMap<Name, Time>,
    /// Why the last survey kept each other node.
    pub(crate) kept: FxHashMap<Name, Keep>,
    pub(crate) unremovable: BTreeMap<&'static str, u32>,
    pub(crate) removals: BTreeMap<Name, Removal>,
    pub(crate) consolidation: consolidation::Consolidator,
    /// In a dry run, the nodes that would be gone, with their prices.
    pub(crate) would_remove: BTreeMap<Name, f64>,
    /// Until when each node is left alone after an undone removal.
    resting: BTreeMap<Name, Time>,
    /// When each node's taint was lifted, for as long as the watch may not show that.
    undone: BTreeMap<Name, Time>,
    circles: Option<circles::Circles>,
    soft_taints: soft_taints::SoftTaints,
    surveyed_at: Option<Time>,
    blind_since: Option<Time>,
    told: blockers::Told,
}

impl Shrink {
    /// Whether a node has been chosen to go, which its object may not show yet.
    pub(crate) fn is_taking(&self, node: &Name) -> bool {
        self.removals.get(node).is_some_and(|removal| !removal.is_being_undone())
            || self.consolidation.is_replacing(node)
    }
}

impl Engine {
    /// Takes note that something has changed that removals or the survey read.
    pub(crate) fn stir_shrinking(&mut self) {
        self.stir_removals();
        self.due.survey = earliest(self.due.survey, Some(self.next_survey()));
    }

    pub(crate) fn stir_removals(&mut self) {
        if !self.shrink.removals.is_empty() || self.shrink.consolidation.is_busy() {
            self.due.shrink = Some(self.now);
        }
    }

    fn next_survey(&self) -> Time {
        let gap = SHORTEST_GAP.max(GAP_PER_POD.saturating_mul(self.cluster.pod_count() as u32));
        self.shrink.surveyed_at.map_or(self.now, |at| at + gap)
    }

    pub(crate) fn judge<'a>(&'a self, visible_kinds: &'a [Kind]) -> Judge<'a> {
        Judge {
            cluster: &self.cluster,
            rules: &self.settings.scale_down.rules.drain,
            expendable_below: self.settings.nodes.expendable_below,
            visible_kinds,
            now: self.now,
        }
    }

    /// Moves removals, consolidation and soft taints on.
    pub(crate) fn shrink(&mut self) {
        let mut alarm = Alarm::at(self.now);
        let census = self.census(&mut alarm);
        self.advance_consolidation(&census, &mut alarm);
        self.advance_removals(&census, &mut alarm);
        self.write_soft_taints(&census, &mut alarm);
        self.due.shrink = alarm.next;
    }

    /// Finds the unneeded nodes. Removals start only here, so each rests on the newest picture.
    pub(crate) fn survey(&mut self) {
        (self.due.survey, self.shrink.surveyed_at) = (None, Some(self.now));
        if !self.sights.is_sure() {
            self.shrink.blind_since.get_or_insert(self.now);
            return;
        }
        // The nodes may have been busy meanwhile, and their time must be unbroken.
        if self.shrink.blind_since.take().is_some_and(|since| since + LONGEST_BLINK < self.now) {
            self.shrink.unneeded.clear();
        }
        let mut alarm = Alarm::at(self.now);
        let outlook = self.outlook(&mut alarm);
        self.shrink.resting.retain(|_, until| !alarm.passed(*until));
        let is_healthy = outlook.census.counts.is_healthy(&self.settings.upkeep);
        let is_on = is_healthy && self.settings.scale_down.enabled;
        let mut survey =
            if is_on { self.find_unneeded(&outlook, &mut alarm) } else { Survey::default() };
        let is_circling = self.break_circles(&outlook.census, &mut survey, &mut alarm);
        self.record(&survey);
        if is_on && !self.remove_ripe(&outlook, &survey.unneeded, &mut alarm) && !is_circling {
            self.seek_savings(outlook, &survey.unneeded, &mut alarm);
        }
        let again = earliest(alarm.next, survey.expires);
        self.due.survey =
            earliest(self.due.survey, again.map(|at| at.max(self.now + SHORTEST_GAP)));
        self.due.shrink = Some(self.now);
    }

    pub(crate) fn find_unneeded(&self, outlook: &Outlook, alarm: &mut Alarm) -> Survey {
        let wants = self.wants(&outlook.census, Audience::Remover, alarm);
        let id_of = |name: &Name| self.cluster.node_named(name).map(|(id, _)| id);
        let unneeded = self.shrink.unneeded.iter();
        let unneeded_since: FxHashMap<NodeId, Time> =
            unneeded.filter_map(|(name, since)| Some((id_of(name)?, *since))).collect();
        let kinds = self.sights.live_kinds();
        let shrinking = Shrinking {
            rules: &self.settings.scale_down.rules,
            judge: self.judge(&kinds),
            unneeded_since: &unneeded_since,
            resting: &self.resting_nodes(),
        };
        scale_down(&self.scene(outlook, &wants), shrinking)
    }

    fn resting_nodes(&self) -> FxHashSet<NodeId> {
        let resting = self.shrink.resting.keys();
        resting.filter_map(|name| self.cluster.node_named(name).map(|(id, _)| id)).collect()
    }

    fn record(&mut self, survey: &Survey) {
        let nodes = survey.unneeded.iter().filter_map(|it| self.cluster.node(it.node));
        let since = |name: &Name| self.shrink.unneeded.get(name).copied().unwrap_or(self.now);
        self.shrink.unneeded = nodes.map(|node| (node.name.clone(), since(&node.name))).collect();
        self.shrink.would_remove.retain(|name, _| self.shrink.unneeded.contains_key(name));
        self.explain_blockers(&survey.kept);
        let named = |(id, keep): &(NodeId, Keep)| {
            Some((self.cluster.node(*id)?.name.clone(), keep.clone()))
        };
        self.shrink.kept = survey.kept.iter().filter_map(named).collect();
        self.shrink.unremovable.clear();
        for (_, keep) in &survey.kept {
            *self.shrink.unremovable.entry(keep.label()).or_default() += 1;
        }
    }

    /// Starts removing the nodes whose time has come, and says whether there were any.
    fn remove_ripe(&mut self, outlook: &Outlook, unneeded: &[Unneeded], alarm: &mut Alarm) -> bool {
        let mut started = false;
        // A drain beside a swap could take the replica that the swap relies on.
        let is_swapping = self.shrink.consolidation.is_busy();
        // Empty nodes first: they cost nobody anything.
        let (empty, occupied): (Vec<_>, Vec<_>) = unneeded.iter().partition(|it| it.empty);
        for candidate in empty.into_iter().chain(occupied) {
            let Some((name, group, cause)) = self.ripe(&outlook.census, candidate, alarm) else {
                continue;
            };
            if self.settings.dry_run {
                let price = outlook.groups[group].price;
                if self.shrink.would_remove.insert(name.clone(), price).is_none() {
                    self.out.announce(News::WouldRemove { node: name, cause, price });
                }
            } else if self.has_turn_for(candidate.empty) && (candidate.empty || !is_swapping) {
                let moves = candidate.moves.iter().map(|&(pod, node)| (pod, Seat::Node(node)));
                self.book(&outlook.census, &moves.collect::<Vec<_>>(), &[]);
                self.start_removal(candidate.node, group, cause, candidate.empty);
                started = true;
            }
        }
        started
    }

    fn ripe(
        &self,
        census: &Census,
        candidate: &Unneeded,
        alarm: &mut Alarm,
    ) -> Option<(Name, usize, Cause)> {
        let (rules, node) = (&self.settings.scale_down, self.cluster.node(candidate.node)?);
        let group = census.group_of(candidate.node)?;
        let since = *self.shrink.unneeded.get(&node.name)?;
        let waited = self.now.since(since);
        let own = self.fleet.groups[group].spec.options;
        let (wait, cause) = if census.state(candidate.node) == Some(NodeState::Unready) {
            (own.unready_time.unwrap_or(rules.unready_time), Cause::Unready(waited))
        } else {
            (
                own.unneeded_time.unwrap_or(rules.unneeded_time),
                Cause::Unneeded(candidate.utilization, waited),
            )
        };
        let is_ripe = alarm.passed(since + wait)
            && !self.shrink.cooldowns.hold(group, alarm)
            && self.fleet.groups[group].is_sure()
            && !self.shrink.removals.contains_key(&node.name);
        is_ripe.then(|| (node.name.clone(), group, cause))
    }

    /// Whether the limits on parallel removals leave room for one more.
    fn has_turn_for(&self, empty: bool) -> bool {
        let rules = &self.settings.scale_down;
        let active = || self.shrink.removals.values().filter(|removal| removal.takes_a_turn());
        let drains = active().filter(|removal| removal.is_draining()).count();
        active().count() < rules.parallelism as usize
            && (empty || drains < rules.drain_parallelism as usize)
    }

    /// The nodes that carry the soft taint, or should.
    fn soft_tainted(&self) -> BTreeSet<&Name> {
        self.shrink.unneeded.keys().chain(self.shrink.consolidation.nodes()).collect()
    }
}
