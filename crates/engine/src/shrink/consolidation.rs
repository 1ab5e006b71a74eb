//! Carrying out one swap at a time: replacements first, then one drain after another.

mod moves;
mod search;

use bellows_model::{Name, NodeId, Time};
use bellows_nodes::{Keep, Seat, Swap};

use super::{Abort, Cause};
use crate::Engine;
use crate::census::Census;
use crate::notice::{News, Purpose, Saving};
use crate::outlook::Outlook;
use crate::timing::Alarm;

#[derive(Debug, Default)]
pub(crate) struct Consolidator {
    /// In a dry run, the swap that would be made.
    pub(crate) would: Option<Saving>,
    /// The nodes that wait for their replacements, and since when.
    replacing: Option<(Vec<Name>, Time)>,
    moves: moves::Moves,
    /// Where the search goes on that ran out of its budget.
    pub(crate) resume_at: usize,
    next_search: Time,
}

impl Consolidator {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Name> {
        self.replacing.iter().flat_map(|(nodes, _)| nodes)
    }

    pub(super) fn is_replacing(&self, node: &Name) -> bool {
        self.nodes().any(|replaced| replaced == node)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.replacing.is_some() || self.moves.are_awaited()
    }
}

impl Engine {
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
        let mut is_ready = census.counts.is_healthy(&self.settings.upkeep);
        for group in nodes.iter().filter_map(|id| census.group_of(*id)) {
            self.check_group(group, census, alarm)?;
            is_ready &= self.is_sure_of(group);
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
