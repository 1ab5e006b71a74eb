//! Cluster Autoscaler's way of choosing: each group makes one offer, and a chain of expanders
//! narrows the offers down.

use bellows_model::{MIB, Resource, Resources};
use rand::RngExt;

use super::shop::{Shop, Trial};
use crate::sim::{Finders, Guest, Sim};
use crate::{Expander, default_price};

/// Scores closer than this are a tie.
const TIE: f64 = 1e-9;

/// What one group would do for the waiting pods.
struct Offer<'a> {
    group: usize,
    trial: Trial<'a>,
    /// The capacity of one machine.
    capacity: &'a Resources,
    nodes: f64,
    /// What the pods on the new machines request, their number included.
    requested: Resources,
}

impl<'a> Shop<'a, '_> {
    pub(super) fn by_expanders(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
    ) -> Option<Trial<'a>> {
        let mut offers: Vec<Offer<'a>> =
            groups.iter().filter_map(|&group| self.offer(sim, finders, guests, group)).collect();
        for &expander in self.expanders {
            let scores: Vec<f64> = offers.iter().map(|it| self.score(expander, it)).collect();
            let best = scores.iter().copied().fold(f64::INFINITY, f64::min);
            let mut scores = scores.into_iter();
            offers.retain(|_| scores.next().is_some_and(|score| score <= best + TIE));
            if expander == Expander::Random {
                break;
            }
        }
        (!offers.is_empty())
            .then(|| offers.swap_remove(self.dice.random_range(0..offers.len())).trial)
    }

    fn offer(
        &self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        group: usize,
    ) -> Option<Offer<'a>> {
        let capacity = &self.scene.template(group)?.node.capacity;
        let trial = self.first_fit(sim, finders, guests, &[group]);
        let mut requested = Resources::default();
        for guest in trial.loads().iter().flatten() {
            requested += &guest.pod.shape.requests;
        }
        let nodes = trial.machines.len() as f64;
        (nodes > 0.0).then_some(Offer { group, trial, capacity, nodes, requested })
    }

    /// Lower is better.
    fn score(&self, expander: Expander, offer: &Offer<'a>) -> f64 {
        let group = &self.scene.groups[offer.group];
        match expander {
            Expander::Random => 0.0,
            Expander::MostPods => -(offer.requested.pods as f64),
            Expander::LeastNodes => offer.nodes,
            Expander::LeastWaste => offer.waste(&Resource::Cpu) + offer.waste(&Resource::Memory),
            Expander::Priority => {
                let priority = self.policy.priorities.and_then(|all| all.of(&group.id));
                priority.map_or(f64::INFINITY, |priority| -(priority as f64))
            }
            Expander::Price => offer.price_score(group.price, self.scene.cluster.nodes().count()),
        }
    }
}

impl Offer<'_> {
    /// The share of a resource that the pods would leave unused.
    fn waste(&self, resource: &Resource) -> f64 {
        let bought = self.nodes * self.capacity.get(resource).max(1) as f64;
        1.0 - self.requested.get(resource) as f64 / bought
    }

    /// The machines' price over the pods', with a penalty for a size that does not suit the cluster.
    fn price_score(&self, price: f64, cluster_size: usize) -> f64 {
        // Adding a small pod to both sides keeps tiny requests from deciding the ratio.
        let small_pod =
            Resources::default().with(Resource::Cpu, 500).with(Resource::Memory, 500 * MIB);
        let ballast = default_price(&small_pod);
        let ratio = (self.nodes * price + ballast) / (default_price(&self.requested) + ballast);
        if self.capacity.gpus() > 0 {
            return 1000.0 * ratio;
        }
        let ideal_cores = match cluster_size {
            0..=2 => 1.0,
            3..=6 => 2.0,
            7..=20 => 4.0,
            21..=60 => 8.0,
            61..=200 => 16.0,
            _ => 32.0,
        };
        let cores = self.capacity.cpu.max(1) as f64 / 1000.0;
        let unfitness = f64::max(cores / ideal_cores, ideal_cores / cores);
        // The penalty fades for large purchases.
        let fading = 1.0 - ((self.nodes - 1.0) / 15.0).tanh();
        (1.0 + (unfitness - 1.0) * fading) * ratio
    }
}
