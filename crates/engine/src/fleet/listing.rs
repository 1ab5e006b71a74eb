//! Matching a listing with the machines and orders that are known.

use std::collections::BTreeSet;

use bellows_model::{Instance, InstanceState, Listing, Name, Time};

use super::{GroupState, Machine, Order, OrderState, Release, Serials, Slot};
use crate::stored::fingerprint;

/// What a listing brought.
#[derive(Debug, Default)]
pub(crate) struct Delivery {
    pub(crate) changed: bool,
    /// The cloud's word for each machine that failed on its way.
    pub(crate) failures: Vec<Name>,
}

impl GroupState {
    pub(crate) fn take_listing(
        &mut self,
        listing: Listing,
        serials: &mut Serials,
        now: Time,
    ) -> Delivery {
        let mut delivery = Delivery::default();
        let is_blank = listing.instances.is_empty();
        let mut missing: BTreeSet<Name> = self.machines.keys().cloned().collect();
        for Instance { id, state } in listing.instances {
            if !missing.remove(&id) && !self.machines.contains_key(&id) {
                let machine = self.newcomer(&id, serials, now);
                self.machines.insert(id.clone(), machine);
                delivery.changed = true;
            }
            let Some(machine) = self.machines.get_mut(&id) else { continue };
            delivery.changed |= machine.missing_since.take().is_some();
            if machine.state != state {
                delivery.failures.extend(failure(machine, &state, self.listing.succeeded));
                (machine.state, delivery.changed) = (state, true);
            }
        }
        for machine in self.machines.iter_mut().filter(|(id, _)| missing.contains(*id)) {
            delivery.changed |= note_missing(machine.1, is_blank, now);
        }
        self.orders.retain(|order| !order.is_over());
        if self.orders.is_empty() {
            self.elders.clear();
        }
        delivery
    }

    /// A machine that was not known fills the newest order that was answered. If it filled the
    /// oldest, one that never arrives would pass its gap on from order to order.
    fn newcomer(&mut self, id: &Name, serials: &mut Serials, now: Time) -> Machine {
        let is_new = !self.elders.contains(&fingerprint(id));
        let is_open = |order: &Order| is_new && order.was_sent() && !order.unlisted.is_empty();
        let newest = self.orders.iter().filter(|it| is_open(it)).map(|it| it.placed_at).max();
        let open = self.orders.iter_mut().filter(|order| is_open(order));
        let order = open.max_by_key(|order| (order.state == OrderState::Answered, order.id));
        match order.and_then(|order| order.unlisted.pop_front()).zip(newest) {
            Some((slot, placed_at)) => Machine::new(slot, placed_at, true),
            None => Machine::new(Slot(serials.next()), now, false),
        }
    }
}

/// The word for what became of an awaited machine, if its new state means that it will not come.
/// Failures that are older than the first listing say nothing about the present.
fn failure(machine: &Machine, state: &InstanceState, was_listed_before: bool) -> Option<Name> {
    if !machine.is_upcoming() || machine.release != Release::None {
        return None;
    }
    match state {
        InstanceState::Failed(word) if machine.ordered || was_listed_before => Some(word.clone()),
        InstanceState::Deleting if machine.ordered => Some("DeletedByCloud".into()),
        _ => None,
    }
}

/// A machine that is left out is remembered for a while, since the listing may be wrong. One that
/// was asked to go is taken to be going, unless the listing has left out everything.
fn note_missing(machine: &mut Machine, is_blank: bool, now: Time) -> bool {
    if machine.is_going() || (machine.release != Release::None && !is_blank) {
        machine.state = InstanceState::Deleting;
    }
    *machine.missing_since.get_or_insert(now) == now
}
