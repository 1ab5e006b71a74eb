//! Nodes matched with machines: who is in which group, and in what state.

use std::time::Duration;

use bellows_model::{Name, Node, NodeId, Taint};
use bellows_nodes::{Lack, NodeState, Seat, Standing};
use rustc_hash::FxHashMap;

use crate::fleet::{GroupState, Life, Machine, Slot};
use crate::timing::Alarm;
use crate::{Engine, NodeCounts, Upkeep};

/// A node that has been ready for this long has its daemons, labels and devices.
pub(crate) const SETTLING: Duration = Duration::from_secs(60);
/// For so long, a taint that a new node has and its elders lack is taken for a startup taint.
const UNDECLARED_STARTUP: Duration = Duration::from_secs(180);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Census {
    pub(crate) standings: FxHashMap<NodeId, Standing>,
    /// The group of each machine that is on its way, and its slot.
    pub(crate) upcoming: Vec<usize>,
    pub(crate) upcoming_slots: Vec<Slot>,
    /// Where each slot's machine is now, unless it has failed or gone.
    pub(crate) seats: FxHashMap<Slot, Seat>,
    pub(crate) groups: Vec<GroupCensus>,
    pub(crate) counts: NodeCounts,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GroupCensus {
    pub(crate) members: Vec<NodeId>,
    pub(crate) counts: NodeCounts,
    pub(crate) target: u32,
    /// How many of its machines are on their way.
    pub(crate) upcoming: u32,
}

impl Census {
    pub(crate) fn state(&self, node: NodeId) -> Option<NodeState> {
        self.standings.get(&node).map(|standing| standing.state)
    }

    pub(crate) fn group_of(&self, node: NodeId) -> Option<usize> {
        self.standings.get(&node)?.group
    }

    fn await_slot(&mut self, group: usize, slot: Slot) {
        self.seats.insert(slot, Seat::Upcoming(self.upcoming.len()));
        self.upcoming.push(group);
        self.groups[group].upcoming += 1;
        self.upcoming_slots.push(slot);
    }

    fn count(&mut self, group: Option<usize>, add: impl Fn(&mut NodeCounts)) {
        add(&mut self.counts);
        group.into_iter().for_each(|group| add(&mut self.groups[group].counts));
    }
}

impl NodeCounts {
    /// Whether few enough are unready: it takes both too many and too large a share to stop scaling.
    pub(crate) fn is_healthy(&self, rules: &Upkeep) -> bool {
        let share = f64::from(self.unready) * 100.0 / f64::from(self.registered().max(1));
        self.unready <= rules.ok_unready_count || share <= rules.max_unready_percentage
    }

    /// The same test for one group, where machines that never registered count against it too.
    pub(crate) fn is_healthy_group(&self, rules: &Upkeep) -> bool {
        Self { unready: self.unready + self.long_unregistered, ..*self }.is_healthy(rules)
    }
}

impl Engine {
    pub(crate) fn census(&self, alarm: &mut Alarm) -> Census {
        let groups = self.fleet.groups.iter();
        let sized =
            groups.map(|group| GroupCensus { target: group.target(), ..Default::default() });
        let mut census = Census { groups: sized.collect(), ..Census::default() };
        for (index, group) in self.fleet.offered() {
            for (id, machine) in &group.machines {
                self.count_machine(&mut census, index, id, machine, alarm);
            }
            let unlisted = group.unlisted().chain(group.presumed.booting.iter().copied());
            unlisted.for_each(|slot| census.await_slot(index, slot));
        }
        for (id, node) in self.cluster.nodes() {
            if !census.standings.contains_key(&id) {
                let (state, lack) = self.state_of(node, None, alarm);
                enter(&mut census, id, Standing { group: None, state }, lack);
            }
        }
        census
    }

    fn count_machine(
        &self,
        census: &mut Census,
        index: usize,
        id: &Name,
        machine: &Machine,
        alarm: &mut Alarm,
    ) {
        if let Some((node_id, node)) = self.cluster.node_of_instance(id) {
            let (state, lack) =
                self.state_of(node, Some((&self.fleet.groups[index], machine)), alarm);
            // A machine that is going has left its group's size already.
            let group = machine.counts().then_some(index);
            census.seats.insert(machine.slot, Seat::Node(node_id));
            census.groups[index].members.extend(group.map(|_| node_id));
            enter(census, node_id, Standing { group, state }, lack);
        } else if machine.life == Life::Overdue && machine.counts() {
            census.count(Some(index), |counts| counts.long_unregistered += 1);
        } else if machine.counts() {
            census.count(Some(index), |counts| counts.unregistered += 1);
            if machine.is_upcoming() {
                census.await_slot(index, machine.slot);
            }
        }
    }

    fn state_of(
        &self,
        node: &Node,
        machine: Option<(&GroupState, &Machine)>,
        alarm: &mut Alarm,
    ) -> (NodeState, Option<Lack>) {
        let rules = &self.settings.nodes;
        let is_leaving = node.is_being_removed()
            || rules.is_interrupted(node)
            || self.shrink.is_taking(&node.name)
            || machine.is_some_and(|(_, machine)| machine.is_going());
        if is_leaving {
            return (NodeState::Leaving, None);
        }
        let has_started = machine.is_some_and(|(_, machine)| machine.life == Life::Started);
        let Some(lack) = rules.lack(node, machine.is_some_and(|(group, _)| group.has_gpus()))
        else {
            let is_starting = !has_started
                && machine.is_some_and(|(group, it)| it.ordered && self.has_odd_taint(node, group))
                && !alarm.passed(node.created + UNDECLARED_STARTUP);
            return (if is_starting { NodeState::Starting } else { NodeState::Ready }, None);
        };
        let upkeep = &self.settings.upkeep;
        let patience = machine.map_or(upkeep.startup_time, |(group, _)| group.startup_time(upkeep));
        if has_started || alarm.passed(node.created + patience) {
            (NodeState::Unready, Some(lack))
        } else {
            (NodeState::Starting, None)
        }
    }

    /// Whether a node is cordoned, or has a hard taint that its group's nodes are not known to have.
    pub(crate) fn has_odd_taint(&self, node: &Node, group: &GroupState) -> bool {
        let learned = group.learned.as_ref().map(|template| &template.node().taints);
        let usual = learned.or(group.blueprint.as_ref().map(|blueprint| &blueprint.taints));
        let is_odd = |taint: &Taint| {
            taint.repels(&[])
                && !self.settings.nodes.is_passing(taint)
                && usual.is_some_and(|usual| !usual.contains(taint))
        };
        node.cordoned || node.taints.iter().any(is_odd)
    }
}

fn enter(census: &mut Census, node: NodeId, standing: Standing, lack: Option<Lack>) {
    census.standings.insert(node, standing);
    census.count(standing.group, |counts| {
        counts.resource_unready += u32::from(lack == Some(Lack::Gpus));
        match standing.state {
            NodeState::Starting => counts.not_started += 1,
            NodeState::Ready => counts.ready += 1,
            NodeState::Unready => counts.unready += 1,
            NodeState::Leaving => counts.being_deleted += 1,
        }
    });
}
