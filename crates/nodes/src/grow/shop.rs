//! One round of buying: which groups are asked first, and what has been bought so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bellows_model::Time;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rustc_hash::FxHashMap;

use super::Policy;
use crate::Scene;
use crate::sim::{ClassId, Finders, Guest, Host, HostId, Sim};
use crate::totals::Totals;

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
    pub(super) totals: Totals<'a>,
    pub(super) dice: StdRng,
    /// When the oldest of the pods in hand was created.
    pub(super) waiting_since: Option<Time>,
    machines: Vec<usize>,
    /// For each class, whether an empty machine of each group would suit it.
    suited: FxHashMap<ClassId, Vec<bool>>,
}

impl<'a, 'p> Shop<'a, 'p> {
    pub(crate) fn new(scene: &Scene<'a>, policy: Policy<'p>) -> Self {
        Self {
            scene: *scene,
            policy,
            totals: Totals::at_most(scene),
            dice: StdRng::seed_from_u64(policy.seed),
            waiting_since: None,
            machines: Vec::new(),
            suited: FxHashMap::default(),
        }
    }

    /// The group of each machine bought, in the order that their hosts were added.
    pub(crate) fn machines(&self) -> &[usize] {
        &self.machines
    }

    /// Adds hosts for pods that have none, and places the pods.
    pub(crate) fn buy_for(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &mut Finders,
        mut guests: Vec<Guest<'a>>,
    ) {
        if guests.is_empty() {
            return;
        }
        self.learn_what_suits(sim, &guests);
        guests.retain(|guest| self.suited[&guest.class].contains(&true));
        self.waiting_since = guests.iter().map(|guest| guest.pod.created).min();
        let tiers = self.tiers(&guests);
        // Going back to the first tier after each purchase lets a spread alternate between tiers.
        while let Some(trial) =
            tiers.iter().find_map(|tier| self.choose(sim, finders, &guests, tier))
        {
            let waiting = guests.len();
            self.carry_out(sim, &trial);
            finders.forget_affinity(sim);
            guests.retain(|guest| {
                sim.location(guest.id).is_none() && finders.seat(sim, *guest).is_none()
            });
            if guests.is_empty() || guests.len() == waiting {
                break;
            }
        }
    }

    fn choose(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
    ) -> Option<Trial<'a>> {
        let trial = if self.policy.rules.expanders.is_empty() {
            self.cheapest(sim, finders, guests, groups)
        } else {
            self.by_expanders(sim, finders, guests, groups)?
        };
        (!trial.machines.is_empty()).then_some(trial)
    }

    pub(super) fn suits(&self, class: ClassId, group: usize) -> bool {
        self.suited.get(&class).is_some_and(|groups| groups[group])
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
                self.suited.entry(guest.class).or_insert_with(|| {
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
            if guests.iter().any(|guest| self.suits(guest.class, index)) {
                let failed_at = group.failed_at.filter(|at| Some(*at) >= self.waiting_since);
                let priority = priorities.and_then(|priorities| priorities.of(&group.id));
                tiers.entry((failed_at, Reverse(priority))).or_default().push(index);
            }
        }
        tiers.into_values().collect()
    }

    /// Does for real what a trial rehearsed.
    fn carry_out(&mut self, sim: &mut Sim<'a>, trial: &Trial<'a>) {
        let mut hosts = Vec::new();
        for (&planned, load) in trial.machines.iter().zip(trial.loads()) {
            let group = self.balanced(sim, planned, &load).filter(|_| !load.is_empty());
            hosts.push(group.and_then(|group| {
                let host = self.add_host(sim, group)?;
                self.totals.add(group);
                self.machines.push(group);
                Some(host)
            }));
        }
        for &(guest, host) in &trial.placed {
            let host = host.checked_sub(trial.first_host).map_or(Some(host), |new| hosts[new]);
            if let Some(host) = host {
                sim.place_on_trust(guest, host);
            }
        }
    }
}
