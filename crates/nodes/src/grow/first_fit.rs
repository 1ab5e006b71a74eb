//! First fit, largest first: a machine is opened only for a pod that fits nowhere else.

use super::shop::{Shop, Trial};
use crate::sim::{Finders, Guest, HostId, Sim};
use crate::totals::Totals;

/// A trial in progress.
pub(super) struct Packing<'s, 'a, 'p> {
    pub(super) shop: &'s Shop<'a, 'p>,
    pub(super) groups: &'s [usize],
    pub(super) finders: Finders,
    pub(super) totals: Totals<'a>,
    pub(super) trial: Trial<'a>,
}

impl<'a, 'p> Shop<'a, 'p> {
    pub(super) fn packing<'s>(
        &'s self,
        sim: &Sim<'a>,
        finders: &Finders,
        groups: &'s [usize],
    ) -> Packing<'s, 'a, 'p> {
        let (finders, totals) = (finders.clone(), self.totals.clone());
        Packing { shop: self, groups, finders, totals, trial: Trial::starting(sim) }
    }

    /// Rehearses first fit into machines of these groups.
    pub(super) fn first_fit(
        &self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
    ) -> Trial<'a> {
        let mut packing = self.packing(sim, finders, groups);
        sim.rehearse(|sim| packing.fill(sim, guests.to_vec()));
        packing.trial
    }
}

impl<'a> Packing<'_, 'a, '_> {
    /// Places pods that have no host, as far as they can be.
    pub(super) fn fill(&mut self, sim: &mut Sim<'a>, mut left: Vec<Guest<'a>>) {
        while self.one_round(sim, &mut left) {
            self.finders.forget_affinity(sim);
        }
    }

    /// Leaves the pods that may yet follow others, and says whether any were placed.
    fn one_round(&mut self, sim: &mut Sim<'a>, left: &mut Vec<Guest<'a>>) -> bool {
        let before = self.trial.placed.len();
        for family in std::mem::take(left).chunk_by(|a, b| a.family == b.family) {
            let mut waiting = family;
            while let [guest, rest @ ..] = waiting {
                let seat = self.finders.seat(sim, *guest);
                let Some(host) = seat.or_else(|| self.open_for(sim, *guest, waiting.len() as i64))
                else {
                    if sim.depends_on_others(guest.class) {
                        left.extend_from_slice(waiting);
                    }
                    break;
                };
                self.trial.placed.push((*guest, host));
                waiting = rest;
            }
        }
        self.trial.placed.len() > before
    }

    /// Opens the best machine for a pod of which `alike` are waiting, and puts the pod on it.
    fn open_for(&mut self, sim: &mut Sim<'a>, guest: Guest<'a>, alike: i64) -> Option<HostId> {
        let (shop, class) = (self.shop, guest.class);
        let mut offers = Vec::new();
        for &group in self.groups.iter().filter(|&&group| shop.suits(guest.family, group)) {
            let Some(template) = shop.scene.template(group) else { continue };
            let holds = guest.pod.shape.requests.times_in(&template.free).unwrap_or(alike);
            let holds = holds.min(alike).min(sim.most_per_host(class).into()).max(1);
            let price_a_pod = shop.scene.groups[group].price / holds as f64;
            let size = shop.policy.rules.balancing.as_ref().map(|_| self.totals.size(group));
            offers.push((sim.crowding(class, &template.node), price_a_pod.to_bits(), size, group));
        }
        offers.sort_unstable();
        offers.into_iter().find_map(|(.., group)| {
            let mark = sim.mark();
            let host = self.add_host(sim, group)?;
            if sim.fits(class, host) {
                self.count(group);
                sim.place(guest, host);
                return Some(host);
            }
            sim.rollback(mark);
            None
        })
    }

    /// Adds a machine to the simulation if the limits allow it. It is bought once it is counted.
    pub(super) fn add_host(&self, sim: &mut Sim<'a>, group: usize) -> Option<HostId> {
        self.totals.against_adding(group).is_none().then(|| self.shop.add_host(sim, group))?
    }

    pub(super) fn count(&mut self, group: usize) {
        self.totals.add(group);
        self.trial.machines.push(group);
    }
}
