//! Following machines from their order to their Node, and noticing those that never get there.

use bellows_model::{Instance, Kind, Node};

use crate::Engine;
use crate::census::SETTLING;
use crate::fleet::{
    BENEFIT_OF_DOUBT, BENEFIT_OF_DOUBT_IF_ALIVE, GroupState, Life, Machine, OrderState,
};
use crate::notice::News;
use crate::timing::Alarm;

impl Engine {
    /// Moves each machine on in its life, as its Node comes, settles or goes.
    pub(super) fn follow_machines(&mut self, index: usize, alarm: &mut Alarm) {
        let group = &self.fleet.groups[index];
        let (mut lives, mut unregistered, mut unready) = (Vec::new(), 0, 0);
        for (id, machine) in &group.machines {
            let node = self.cluster.node_of_instance(id).map(|(_, node)| node);
            let life = match node {
                Some(node) => self.life_with_node(machine, node, group, alarm),
                None => self.life_without_node(machine, group, alarm),
            };
            if life == machine.life {
                continue;
            }
            lives.push((id.clone(), life));
            if machine.ordered {
                let lack = node.and_then(|node| self.settings.nodes.lack(node, group.has_gpus()));
                unregistered += usize::from(life == Life::Overdue && machine.is_awaited());
                unready += usize::from(life == Life::Started && lack.is_some());
            }
        }
        let group = &mut self.fleet.groups[index];
        for (id, life) in lives {
            group.machines.entry(id).and_modify(|machine| machine.life = life);
        }
        group.useless_for.retain(|(_, until)| !alarm.passed(*until));
        self.time_out(index, unregistered);
        self.not_delivered(index, unready, "timeout", "NeverReady");
    }

    fn life_with_node(
        &self,
        machine: &Machine,
        node: &Node,
        group: &GroupState,
        alarm: &mut Alarm,
    ) -> Life {
        let has_started = if machine.life == Life::Started {
            true
        } else if self.settings.nodes.lack(node, group.has_gpus()).is_some() {
            self.sights.is_live(Kind::Node)
                && alarm.passed(node.created + group.startup_time(&self.settings.upkeep))
        } else {
            !self.has_odd_taint(node, group) && alarm.passed(node.ready_changed + SETTLING)
        };
        if has_started { Life::Started } else { Life::Registered }
    }

    fn life_without_node(&self, machine: &Machine, group: &GroupState, alarm: &mut Alarm) -> Life {
        let is_missed = self.sights.is_live(Kind::Node) && machine.counts();
        match machine.life {
            Life::Registered | Life::Started => Life::Orphaned(self.now),
            Life::Awaited(since) | Life::Orphaned(since)
                if is_missed
                    && alarm.passed(since + group.provision_time(&self.settings.upkeep)) =>
            {
                Life::Overdue
            }
            unchanged => unchanged,
        }
    }

    /// Drops the machines that listings have left out for a while, which takes a late listing and
    /// not time alone. Listings that leave out all are never believed against a living Node.
    pub(super) fn forget_missing(&mut self, index: usize) {
        let group = &mut self.fleet.groups[index];
        if !group.listing.is_good() {
            return;
        }
        let mut named = group.machines.iter().filter(|(id, _)| Instance::key_of(id).is_none());
        let is_blank = named.all(|(_, machine)| machine.missing_since.is_some());
        let gone = group.machines.extract_if(.., |id, machine| {
            machine.missing_since.is_some_and(|since| {
                let is_alive = self.cluster.node_of_instance(id).is_some_and(|(_, it)| it.ready);
                let doubt = if is_alive { BENEFIT_OF_DOUBT_IF_ALIVE } else { BENEFIT_OF_DOUBT };
                !(is_alive && is_blank) && since + doubt <= group.listing.as_of
            })
        });
        let vanished = gone.filter(|(_, machine)| machine.ordered && machine.is_upcoming()).count();
        self.not_delivered(index, vanished, "cloudProviderError", "Vanished");
    }

    /// Gives up on orders that the cloud has not listed in time.
    pub(super) fn expire_orders(&mut self, index: usize, alarm: &mut Alarm) {
        let group = &mut self.fleet.groups[index];
        // While listings fail, the machines may well be there.
        if !group.listing.is_good() {
            return;
        }
        let patience = group.provision_time(&self.settings.upkeep);
        let expired = group.orders.extract_if(.., |order| {
            order.state == OrderState::Answered && alarm.passed(order.placed_at + patience)
        });
        let count = expired.map(|order| order.unlisted.len()).sum();
        self.ledger.changed |= count > 0;
        self.time_out(index, count);
    }

    fn time_out(&mut self, index: usize, count: usize) {
        if count > 0 {
            self.back_off(index, "timeout", "timeout", "machines did not register in time");
            let group = self.fleet.groups[index].spec.id.clone();
            let waited = self.fleet.groups[index].provision_time(&self.settings.upkeep);
            self.out.announce(News::TimedOut { group, count: count as u32, waited });
        }
    }

    pub(super) fn not_delivered(
        &mut self,
        index: usize,
        count: usize,
        kind: &'static str,
        cause: &str,
    ) {
        if count > 0 {
            let pause = self.back_off(index, kind, cause, "a machine failed");
            let (group, cause) = (self.fleet.groups[index].spec.id.clone(), cause.to_owned());
            self.out.announce(News::NotDelivered { group, count: count as u32, cause, pause });
        }
    }
}
