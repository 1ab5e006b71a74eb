//! PodDisruptionBudgets, as a plan uses them up.

use std::rc::Rc;

use bellows_model::{Budget, Cluster, Pod, SelectorIndex};

use super::Blocker;

/// How many more disruptions each budget allows.
#[derive(Clone, Debug)]
pub struct Budgets<'a> {
    cluster: &'a Cluster,
    all: Vec<(&'a Budget, u32)>,
    by_selector: Rc<SelectorIndex<usize>>,
}

impl<'a> Budgets<'a> {
    /// The budgets as the cluster has them now.
    pub fn new(cluster: &'a Cluster) -> Self {
        let all: Vec<_> = cluster.budgets().map(|budget| (budget, budget.allowed)).collect();
        let mut by_selector = SelectorIndex::default();
        for (number, (budget, _)) in all.iter().enumerate() {
            by_selector.insert(&budget.selector, number);
        }
        Self { cluster, all, by_selector: Rc::new(by_selector) }
    }

    fn covering(&self, pod: &Pod) -> Vec<usize> {
        let mut found = self.by_selector.candidates(pod);
        found.retain(|&number| self.cluster.selects(&self.all[number].0.selector, pod));
        found
    }

    pub(super) fn cover(&self, pod: &Pod) -> bool {
        !self.covering(pod).is_empty()
    }

    /// Why the budgets would refuse a pod's eviction, if they would.
    pub(super) fn exhausted_for(&self, pod: &Pod) -> Option<Blocker> {
        let name = |number: usize| self.all[number].0.key.name.clone();
        match self.covering(pod)[..] {
            _ if pod.deleted.is_some() => None,
            [] => None,
            [only] => (self.all[only].1 == 0).then(|| Blocker::Budget(name(only))),
            [first, second, ..] => Some(Blocker::SeveralBudgets(name(first), name(second))),
        }
    }

    /// Counts a pod's eviction.
    pub fn spend_on(&mut self, pod: &Pod) {
        if pod.deleted.is_none() && !pod.is_fixture() {
            for number in self.covering(pod) {
                self.all[number].1 = self.all[number].1.saturating_sub(1);
            }
        }
    }
}
