//! Sharing a purchase between similar groups.

use bellows_model::{Name, Resource, Resources, keys};

use super::shop::Shop;
use crate::sim::{Guest, Sim};
use crate::{Balancing, Template};

/// Labels that differ between groups that are meant to be alike.
const IGNORED_LABELS: [&str; 7] = [
    keys::HOSTNAME,
    keys::ZONE,
    keys::REGION,
    keys::BETA_ZONE,
    keys::BETA_REGION,
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
];

impl<'a> Shop<'a, '_> {
    /// The group to buy a machine from: the smallest that is like the planned one and holds its pods.
    pub(super) fn balanced(
        &self,
        sim: &Sim<'a>,
        planned: usize,
        load: &[Guest<'a>],
    ) -> Option<usize> {
        let groups = self.scene.groups;
        let mut requested = Resources::default();
        load.iter().for_each(|guest| requested += &guest.pod.shape.requests);
        let stands_in = |other: usize| {
            let (Some(balancing), Some(a), Some(b)) = (
                &self.policy.rules.balancing,
                self.scene.template(planned),
                self.scene.template(other),
            ) else {
                return false;
            };
            balancing.finds_similar(a, b)
                && self.ranks_alike(planned, other)
                && a.csi_limits == b.csi_limits
                && requested.short_in(&b.free).is_none()
                && load.iter().all(|guest| self.can_move(sim, guest.family, planned, other))
        };
        let choices = (0..groups.len()).filter(|&group| group == planned || stands_in(group));
        let allowed = choices.filter(|&group| self.totals.against_adding(group).is_none());
        allowed.min_by_key(|&group| (self.totals.size(group), group != planned))
    }

    /// Balancing must not undo a preference: for a priority, or for a group that has not failed.
    fn ranks_alike(&self, planned: usize, other: usize) -> bool {
        let (planned, other) = (&self.scene.groups[planned], &self.scene.groups[other]);
        let priorities = self.policy.priorities.filter(|_| self.policy.rules.expanders.is_empty());
        priorities.is_none_or(|all| all.of(&planned.id) == all.of(&other.id))
            && other.failed_at.is_none_or(|at| Some(at) < self.waiting_since)
    }
}

impl Balancing {
    fn finds_similar(&self, a: &Template, b: &Template) -> bool {
        if !self.labels.is_empty() {
            return self.labels.iter().all(|key| {
                let value = a.node.labels.get(key);
                value.is_some() && value == b.node.labels.get(key)
            });
        }
        let capacity_ratio = |resource: &Resource| {
            if *resource == Resource::Memory { self.memory_ratio } else { 0.0 }
        };
        are_close(&a.node.capacity, &b.node.capacity, capacity_ratio)
            && are_close(&a.node.allocatable, &b.node.allocatable, |_| self.allocatable_ratio)
            && are_close(&a.free, &b.free, |_| self.free_ratio)
            && self.compared_labels(a).eq(self.compared_labels(b))
    }

    fn compared_labels<'t>(
        &self,
        template: &'t Template,
    ) -> impl Iterator<Item = (&'t Name, &'t Name)> {
        template.node.labels.iter().filter(|(key, _)| {
            !IGNORED_LABELS.contains(&&***key) && !self.ignored_labels.contains(key)
        })
    }
}

/// Whether each amount differs by at most its ratio of the larger one.
fn are_close(a: &Resources, b: &Resources, ratio: impl Fn(&Resource) -> f64) -> bool {
    a.iter().chain(b.iter()).all(|(resource, _)| {
        let (a, b) = (a.get(&resource) as f64, b.get(&resource) as f64);
        (a - b).abs() <= a.max(b).abs() * ratio(&resource)
    })
}
