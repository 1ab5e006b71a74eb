//! First fit, largest first: a machine is opened only for a pod that fits nowhere else.

use rustc_hash::FxHashMap;

use super::shop::{Shop, Trial};
use crate::sim::{ClassId, Finders, Guest, HostId, Sim};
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
        sim.rehearse(|sim| packing.fill(sim, guests));
        packing.trial
    }
}

impl<'a> Packing<'_, 'a, '_> {
    /// Places those of the pods that have no host, as far as they can be.
    pub(super) fn fill(&mut self, sim: &mut Sim<'a>, guests: &[Guest<'a>]) {
        let mut left = guests.to_vec();
        left.retain(|guest| sim.location(guest.id).is_none());
        while !left.is_empty() {
            let before = left.len();
            self.one_round(sim, &mut left);
            if left.len() == before {
                break;
            }
            left.retain(|guest| sim.depends_on_others(guest.class));
            self.finders.forget_affinity(sim);
        }
    }

    fn one_round(&mut self, sim: &mut Sim<'a>, left: &mut Vec<Guest<'a>>) {
        let mut remaining: FxHashMap<ClassId, i64> = FxHashMap::default();
        for guest in left.iter() {
            *remaining.entry(guest.class).or_default() += 1;
        }
        let mut stuck = None;
        left.retain(|&guest| {
            if stuck == Some(guest.class) {
                return true;
            }
            let alike = remaining.entry(guest.class).or_default();
            let host = self.finders.seat(sim, guest).or_else(|| self.open_for(sim, guest, *alike));
            *alike -= 1;
            self.trial.placed.extend(host.map(|host| (guest, host)));
            stuck = host.is_none().then_some(guest.class);
            host.is_none()
        });
    }

    /// Opens the best machine for a pod of which `alike` are waiting, and puts the pod on it.
    fn open_for(&mut self, sim: &mut Sim<'a>, guest: Guest<'a>, alike: i64) -> Option<HostId> {
        let (shop, class) = (self.shop, guest.class);
        let mut offers = Vec::new();
        for &group in self.groups.iter().filter(|&&group| shop.suits(class, group)) {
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
