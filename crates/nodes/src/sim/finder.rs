//! First fit that does not ask the same host the same question twice.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::filters::{Gate, Refused};
use super::topology::Domain;
use super::{ClassId, Guest, HostId, Sim};

/// Remembers, for each family, which hosts have refused it. That stays true while hosts only fill
/// up or close; a host that loses a pod must be [reopened](Self::reopen).
#[derive(Clone, Debug, Default)]
pub(crate) struct Finders {
    by_family: FxHashMap<ClassId, Finder>,
    reopened: Vec<HostId>,
}

#[derive(Clone, Debug, Default)]
struct Finder {
    /// Hosts to ask before any other, from the back. One stays here while it takes pods.
    promising: Vec<HostId>,
    /// Hosts that only a count kept out, which may change.
    parked: Vec<(Wait, VecDeque<HostId>)>,
    /// Hosts from here on have not been asked.
    unasked: HostId,
    /// How many of the reopened hosts it has taken note of.
    noted: usize,
}

/// What parked hosts wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wait {
    Gate(Gate, Domain),
    /// For the least count of a spread over hosts to reach this. Each host is a domain there, and
    /// one entry for each would take too long to look through.
    Least {
        rule: usize,
        count: u32,
    },
}

impl Finders {
    /// Puts a pod on the first host that takes it.
    pub(crate) fn seat<'a>(&mut self, sim: &mut Sim<'a>, guest: Guest<'a>) -> Option<HostId> {
        let finder = self.by_family.entry(guest.family).or_default();
        finder.take_note(&self.reopened);
        let host = finder.find(sim, guest.class)?;
        sim.place(guest, host);
        Some(host)
    }

    /// Seats as many pods as can be, and leaves the rest. One may need another to go first.
    pub(crate) fn seat_all<'a>(&mut self, sim: &mut Sim<'a>, guests: &mut Vec<Guest<'a>>) {
        loop {
            self.forget_affinity(sim);
            let (before, mut stuck, mut may_follow) = (guests.len(), None, false);
            guests.retain(|&guest| {
                if stuck != Some(guest.family) && self.seat(sim, guest).is_none() {
                    stuck = Some(guest.family);
                    may_follow |= sim.depends_on_others(guest.class);
                }
                stuck == Some(guest.family)
            });
            if !may_follow || guests.len() == before {
                return;
            }
        }
    }

    /// Lets hosts that lacked a pod to be near be asked again.
    pub(crate) fn forget_affinity(&mut self, sim: &Sim<'_>) {
        self.by_family.retain(|&family, _| !needs_peer_on_host(sim, family));
    }

    /// Like [`Self::seat`], for pods that move: their peers and volumes may have moved, too.
    pub(crate) fn reseat<'a>(&mut self, sim: &mut Sim<'a>, guest: Guest<'a>) -> Option<HostId> {
        if needs_peer_on_host(sim, guest.class) || sim.has_peculiar_claims(guest.class) {
            self.by_family.remove(&guest.family);
        }
        self.seat(sim, guest)
    }

    /// Has a host asked again.
    pub(crate) fn reopen(&mut self, host: HostId) {
        self.reopened.push(host);
    }
}

fn needs_peer_on_host(sim: &Sim<'_>, class: ClassId) -> bool {
    sim.classes.get(class).near.iter().any(|&tally| sim.tallies.is_per_host(tally))
}

impl Finder {
    fn take_note(&mut self, reopened: &[HostId]) {
        let news = &reopened[self.noted..];
        if news.len() + self.promising.len() > self.unasked {
            // Starting over is less work.
            *self = Self::default();
        } else if !news.is_empty() {
            self.promising.extend(news.iter().filter(|&&host| host < self.unasked));
            self.promising.sort_unstable_by(|a, b| b.cmp(a));
            self.promising.dedup();
        }
        self.noted = reopened.len();
    }

    fn find(&mut self, sim: &mut Sim<'_>, class: ClassId) -> Option<HostId> {
        loop {
            let host = match self.promising.pop().or_else(|| self.unpark(sim, class)) {
                Some(host) => host,
                None => self.next_unasked(sim, class)?,
            };
            match sim.check(class, host) {
                Ok(()) => {
                    self.promising.push(host);
                    return Some(host);
                }
                Err(Refused::Gate(gate, domain)) if sim.may_open(gate) => {
                    self.park(Wait::at(sim, class, gate, domain), host);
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

    fn park(&mut self, wait: Wait, host: HostId) {
        match self.parked.iter_mut().find(|(known, _)| *known == wait) {
            Some((_, hosts)) => hosts.push_back(host),
            None => self.parked.push((wait, VecDeque::from([host]))),
        }
    }

    fn unpark(&mut self, sim: &Sim<'_>, class: ClassId) -> Option<HostId> {
        let at = self.parked.iter().position(|(wait, _)| wait.is_over(sim, class))?;
        let host = self.parked[at].1.pop_front();
        if self.parked[at].1.is_empty() {
            self.parked.remove(at);
        }
        host
    }
}

impl Wait {
    fn at(sim: &Sim<'_>, class: ClassId, gate: Gate, domain: Domain) -> Self {
        if let Gate::Spread(number) = gate {
            let rule = sim.classes.get(class).spread[number];
            if sim.tallies.is_per_host(rule.tally) {
                let with_it = sim.tallies.count(rule.tally, domain) + u32::from(rule.counts_itself);
                return Self::Least { rule: number, count: with_it.saturating_sub(rule.max_skew) };
            }
        }
        Self::Gate(gate, domain)
    }

    fn is_over(self, sim: &Sim<'_>, class: ClassId) -> bool {
        match self {
            Self::Gate(gate, domain) => sim.is_open(class, gate, domain),
            Self::Least { rule, count } => {
                let rule = sim.classes.get(class).spread[rule];
                sim.tallies.least(rule.tally, rule.min_domains) >= count
            }
        }
    }
}
