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
        let is_blank = listing.instances.iter().all(|instance| is_unnamed(&instance.id));
        let is_empty = listing.instances.is_empty();
        let listed: BTreeSet<&Name> = listing.instances.iter().map(|it| &it.id).collect();
        let missing = self.machines.keys().filter(|id| !listed.contains(id));
        let mut missing: BTreeSet<Name> = missing.cloned().collect();
        for Instance { id, state } in listing.instances {
            if !self.machines.contains_key(&id) {
                let renamed = self.take_renamed(&mut missing);
                let machine = renamed.unwrap_or_else(|| self.newcomer(&id, serials, now));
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
        // An unnamed machine has no Node to protect, so only an order's is worth doubting for.
        let is_void = |id: &Name, machine: &mut Machine| {
            let is_awaited = machine.ordered && machine.is_upcoming();
            is_unnamed(id)
                && missing.contains(id)
                && !(is_awaited && machine.release == Release::None)
        };
        delivery.changed |= self.machines.extract_if(.., is_void).count() > 0;
        for machine in self.machines.iter_mut().filter(|(id, _)| missing.contains(*id)) {
            delivery.changed |= note_missing(machine.1, is_blank, now);
        }
        self.presumed.note_listing(is_empty, now);
        self.orders.retain(|order| !order.is_over());
        if self.orders.is_empty() {
            self.elders.clear();
        }
        delivery
    }

    /// The oldest unnamed machine that the listing has left out, which a new id must be that of.
    fn take_renamed(&mut self, missing: &mut BTreeSet<Name>) -> Option<Machine> {
        let unnamed = missing.iter().filter(|id| is_unnamed(id));
        let machines = unnamed.filter_map(|id| Some((self.machines.get(id)?, id)));
        let awaited = machines.filter(|(it, _)| it.is_upcoming() && it.release == Release::None);
        let id = awaited.min_by_key(|(machine, _)| machine.slot)?.1.clone();
        missing.remove(&id);
        self.machines.remove(&id)
    }

    /// A machine that was not known fills the newest order that was answered. If it filled the
    /// oldest, one that never arrives would pass its gap on from order to order.
    fn newcomer(&mut self, id: &Name, serials: &mut Serials, now: Time) -> Machine {
        let print = fingerprint(id);
        let is_new = !self.elders.contains(&print) && !self.presumed.remembers(print);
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

fn is_unnamed(id: &str) -> bool {
    Instance::key_of(id).is_some()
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
