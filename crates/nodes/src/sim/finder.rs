//! First fit that does not ask the same host the same question twice.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::filters::{Gate, Refused};
use super::topology::Domain;
use super::{ClassId, Guest, HostId, Sim};

/// Remembers, for each class, which hosts have refused it. That stays true while hosts only fill
/// up; after pods are lifted or a rollback it may miss a seat, but never gives a wrong one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finders(FxHashMap<ClassId, Finder>);

#[derive(Clone, Debug, Default)]
struct Finder {
    /// The host that took the last pod, and is asked first.
    current: Option<HostId>,
    /// Hosts that only a domain's count kept out, which may change.
    parked: Vec<(Gate, Domain, BTreeSet<HostId>)>,
    /// Hosts from here on have not been asked.
    unasked: HostId,
}

impl Finders {
    /// Puts a pod on the first host that takes it.
    pub(crate) fn seat<'a>(&mut self, sim: &mut Sim<'a>, guest: Guest<'a>) -> Option<HostId> {
        let host = self.0.entry(guest.class).or_default().find(sim, guest.class)?;
        sim.place(guest, host);
        Some(host)
    }

    /// Lets hosts that lacked a pod to be near be asked again.
    pub(crate) fn forget_affinity(&mut self, sim: &Sim<'_>) {
        self.0.retain(|class, _| sim.classes.get(*class).near.is_empty());
    }

    /// Like [`Self::seat`], but asks every host again before it gives up.
    pub(crate) fn seat_surely<'a>(
        &mut self,
        sim: &mut Sim<'a>,
        guest: Guest<'a>,
    ) -> Option<HostId> {
        let remembers = self.0.contains_key(&guest.class);
        self.seat(sim, guest).or_else(|| {
            self.0.remove(&guest.class);
            if remembers { self.seat(sim, guest) } else { None }
        })
    }
}

impl Finder {
    fn find(&mut self, sim: &mut Sim<'_>, class: ClassId) -> Option<HostId> {
        loop {
            let host = match self.current.take().or_else(|| self.unpark(sim, class)) {
                Some(host) => host,
                None => self.next_unasked(sim, class)?,
            };
            match sim.check(class, host) {
                Ok(()) => return Some(*self.current.insert(host)),
                Err(Refused::Gate(gate, domain)) if sim.may_open(gate) => {
                    self.park(gate, domain, host);
                }
                Err(_) => {}
            }
        }
    }

    fn next_unasked(&mut self, sim: &Sim<'_>, class: ClassId) -> Option<HostId> {
        let host = sim.room.first_from(self.unasked, &sim.classes.get(class).shape.requests);
        self.unasked = host.map_or(sim.host_count(), |host| host + 1);
        host
    }

    fn park(&mut self, gate: Gate, domain: Domain, host: HostId) {
        match self.parked.iter_mut().find(|parked| (parked.0, parked.1) == (gate, domain)) {
            Some((_, _, hosts)) => drop(hosts.insert(host)),
            None => self.parked.push((gate, domain, BTreeSet::from([host]))),
        }
    }

    fn unpark(&mut self, sim: &Sim<'_>, class: ClassId) -> Option<HostId> {
        let at = self.parked.iter().position(|parked| sim.is_open(class, parked.0, parked.1))?;
        let host = self.parked[at].2.pop_first();
        if self.parked[at].2.is_empty() {
            self.parked.remove(at);
        }
        host
    }
}
