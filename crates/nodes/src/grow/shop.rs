//! One round of buying: which groups are asked first, and what has been bought so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bellows_model::{PodId, Time};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Policy;
use crate::sim::{ClassId, Finders, Guest, Host, HostId, Mark, Sim};
use crate::totals::Totals;
use crate::{Expander, Scene};

/// A purchase that was rehearsed and undone.
#[derive(Debug, Default)]
pub(super) struct Trial<'a> {
    /// The first host that the trial added.
    pub(super) first_host: HostId,
    /// The group of each host that it added.
    pub(super) machines: Vec<usize>,
    /// In the order of placing. Some may be on hosts that were there before.
    pub(super) placed: Vec<(Guest<'a>, HostId)>,
}

impl<'a> Trial<'a> {
    pub(super) fn starting(sim: &Sim<'a>) -> Self {
        Self { first_host: sim.host_count(), ..Self::default() }
    }

    /// The pods of each machine.
    pub(super) fn loads(&self) -> Vec<Vec<Guest<'a>>> {
        let mut loads = vec![Vec::new(); self.machines.len()];
        for (guest, host) in &self.placed {
            if let Some(machine) = host.checked_sub(self.first_host) {
                loads[machine].push(*guest);
            }
        }
        loads
    }
}

#[derive(Debug)]
pub(crate) struct Shop<'a, 'p> {
    pub(super) scene: Scene<'a>,
    pub(super) policy: Policy<'p>,
    /// With none, it buys the cheapest mix.
    pub(super) expanders: &'p [Expander],
    pub(super) totals: Totals<'a>,
    pub(super) dice: StdRng,
    /// When the oldest of the pods in hand was created.
    pub(super) waiting_since: Option<Time>,
    machines: Vec<usize>,
    /// For each family, whether an empty machine of each group would suit it.
    suited: FxHashMap<ClassId, Vec<bool>>,
}

impl<'a, 'p> Shop<'a, 'p> {
    pub(crate) fn new(scene: &Scene<'a>, policy: Policy<'p>) -> Self {
        Self {
            scene: *scene,
            policy,
            expanders: &policy.rules.expanders,
            totals: Totals::at_most(scene),
            dice: StdRng::seed_from_u64(policy.seed),
            waiting_since: None,
            machines: Vec::new(),
            suited: FxHashMap::default(),
        }
    }

    /// Chooses by other expanders than the policy's.
    pub(super) fn by(self, expanders: &'p [Expander]) -> Self {
        Self { expanders, ..self }
    }

    /// The group of each machine bought, in the order that their hosts were added.
    pub(crate) fn machines(&self) -> &[usize] {
        &self.machines
    }

    /// Adds hosts for pods that fit none, places the pods, and says whether there were any.
    pub(crate) fn buy_for(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &mut Finders,
        mut guests: Vec<Guest<'a>>,
    ) -> bool {
        if guests.is_empty() {
            return false;
        }
        self.learn_what_suits(sim, &guests);
        guests.retain(|guest| self.suited[&guest.family].contains(&true));
        self.waiting_since = guests.iter().map(|guest| guest.pod.created).min();
        let (tiers, at_first) = (self.tiers(&guests), guests.len());
        // Going back to the first tier after each purchase lets a spread alternate between tiers.
        while !guests.is_empty()
            && let Some(trial) =
                tiers.iter().find_map(|tier| self.choose(sim, finders, &guests, tier))
        {
            let (waiting, start, bought) = (guests.len(), sim.mark(), self.machines.len());
            let placed = self.carry_out(sim, &trial);
            guests.retain(|guest| !placed.contains(&guest.id));
            if guests.len() == waiting {
                sim.rollback(start);
                self.machines.drain(bought..).for_each(|group| self.totals.cancel(group));
                break;
            }
            finders.seat_all(sim, &mut guests);
        }
        guests.len() < at_first
    }

    /// Gives back the machines that hold no pod, and says whether there were any. All were bought
    /// after `start`, and `guests` are all the pods that have moved since.
    pub(crate) fn return_empty(
        &mut self,
        sim: &mut Sim<'a>,
        start: Mark,
        guests: impl Iterator<Item = Guest<'a>>,
    ) -> bool {
        let first_host = sim.host_count() - self.machines.len();
        if (first_host..sim.host_count()).all(|host| sim.host(host).has_guests()) {
            return false;
        }
        let places: Vec<_> = guests.map(|guest| (guest, sim.location(guest.id))).collect();
        let is_used = |host: HostId| sim.host(host).has_guests();
        let used: Vec<bool> = (first_host..sim.host_count()).map(is_used).collect();
        sim.rollback(start);
        let mut hosts = Vec::new();
        for (group, is_used) in std::mem::take(&mut self.machines).into_iter().zip(used) {
            self.totals.cancel(group);
            hosts.push(if is_used { self.buy(sim, group) } else { None });
        }
        for (guest, was) in places {
            let renumbered = |it: HostId| it.checked_sub(first_host).map_or(was, |new| hosts[new]);
            match was.and_then(renumbered) {
                Some(host) => sim.place(guest, host),
                None => sim.lift(guest.id, guest.pod),
            }
        }
        true
    }

    fn choose(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
    ) -> Option<Trial<'a>> {
        let trial = if self.expanders.is_empty() {
            self.cheapest(sim, finders, guests, groups)
        } else {
            self.by_expanders(sim, finders, guests, groups)?
        };
        (!trial.machines.is_empty()).then_some(trial)
    }

    pub(super) fn suits(&self, family: ClassId, group: usize) -> bool {
        self.suited.get(&family).is_some_and(|groups| groups[group])
    }

    /// Adds an empty machine of a group to the simulation.
    pub(super) fn add_host(&self, sim: &mut Sim<'a>, group: usize) -> Option<HostId> {
        Some(sim.add_host(Host::planned(self.scene.template(group)?, sim.host_count())))
    }

    fn learn_what_suits(&mut self, sim: &mut Sim<'a>, guests: &[Guest<'a>]) {
        sim.rehearse(|sim| {
            let groups = self.scene.groups;
            let samples: Vec<_> =
                (0..groups.len()).map(|group| self.add_host(sim, group)).collect();
            for guest in guests {
                self.suited.entry(guest.family).or_insert_with(|| {
                    let suits = groups.iter().zip(&samples).map(|(group, sample)| {
                        group.hold.is_none()
                            && !group.useless_for.contains(&guest.pod.shape)
                            && sample.is_some_and(|host| sim.suits(guest.class, host))
                    });
                    suits.collect()
                });
            }
        });
    }

    /// The groups that can grow, in the order of asking. A group that has failed while these pods
    /// waited goes after all that have not, so that every group gets its turn.
    fn tiers(&self, guests: &[Guest<'a>]) -> Vec<Vec<usize>> {
        // With expanders, priorities count only where the chain names them.
        let priorities = self.policy.priorities.filter(|_| self.policy.rules.expanders.is_empty());
        let mut tiers: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, group) in self.scene.groups.iter().enumerate() {
            if guests.iter().any(|guest| self.suits(guest.family, index)) {
                let failed_at = group.failed_at.filter(|at| Some(*at) >= self.waiting_since);
                let priority = priorities.and_then(|priorities| priorities.of(&group.id));
                tiers.entry((failed_at, Reverse(priority))).or_default().push(index);
            }
        }
        tiers.into_values().collect()
    }

    /// Does for real what a trial rehearsed, and returns the pods that were placed.
    fn carry_out(&mut self, sim: &mut Sim<'a>, trial: &Trial<'a>) -> FxHashSet<PodId> {
        let mut hosts = Vec::new();
        for (&planned, load) in trial.machines.iter().zip(trial.loads()) {
            let group = self.balanced(sim, planned, &load).filter(|_| !load.is_empty());
            hosts.push(group.and_then(|group| self.buy(sim, group)));
        }
        let placed = trial.placed.iter().filter(|&&(guest, host)| {
            let host = host.checked_sub(trial.first_host).map_or(Some(host), |new| hosts[new]);
            host.is_some_and(|host| sim.place_on_trust(guest, host))
        });
        placed.map(|(guest, _)| guest.id).collect()
    }

    fn buy(&mut self, sim: &mut Sim<'a>, group: usize) -> Option<HostId> {
        let host = self.add_host(sim, group)?;
        self.totals.add(group);
        self.machines.push(group);
        Some(host)
    }
}
