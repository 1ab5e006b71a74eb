//! Finds pods by label, namespace, owner or claim without scanning them all.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{Operator, Pod, PodId, PodSelector};

/// Something that pods can be looked up by.
#[derive(Hash)]
pub(crate) enum Trait<'a> {
    Label(&'a str, &'a str),
    Namespace(&'a str),
    Owner(&'a str),
    Claim(&'a str, &'a str),
}

impl Trait<'_> {
    fn digest(&self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

/// Traits are stored as hashes, so a lookup may return too much: callers check what they get.
#[derive(Debug, Default)]
pub(crate) struct PodIndex(FxHashMap<u64, FxHashSet<PodId>>);

fn traits(pod: &Pod) -> impl Iterator<Item = Trait<'_>> {
    let labels = pod.labels.iter().map(|(key, value)| Trait::Label(key, value));
    let claims = pod.claims.iter().map(|claim| Trait::Claim(&pod.namespace, &claim.name));
    let owner = pod.owner.iter().map(|owner| Trait::Owner(&owner.uid));
    labels.chain(claims).chain(owner).chain([Trait::Namespace(&pod.namespace)])
}

impl PodIndex {
    pub(crate) fn insert(&mut self, id: PodId, pod: &Pod) {
        for found_by in traits(pod) {
            self.0.entry(found_by.digest()).or_default().insert(id);
        }
    }

    pub(crate) fn remove(&mut self, id: PodId, pod: &Pod) {
        for found_by in traits(pod) {
            if let Entry::Occupied(mut entry) = self.0.entry(found_by.digest()) {
                entry.get_mut().remove(&id);
                if entry.get().is_empty() {
                    entry.remove();
                }
            }
        }
    }

    pub(crate) fn with(&self, wanted: &Trait<'_>) -> impl Iterator<Item = PodId> + use<'_> {
        self.0.get(&wanted.digest()).into_iter().flatten().copied()
    }

    /// The shortest list that holds every pod the selector can match; `None` if only all pods do.
    pub(crate) fn candidates(&self, selector: &PodSelector) -> Option<Vec<PodId>> {
        let mut choices: Vec<Vec<Trait<'_>>> = Vec::new();
        for requirement in selector.labels.requirements() {
            if requirement.operator == Operator::In {
                let values = requirement.values.iter();
                choices.push(values.map(|value| Trait::Label(&requirement.key, value)).collect());
            }
        }
        if selector.namespace_selector.is_none() {
            choices.push(selector.namespaces.iter().map(|name| Trait::Namespace(name)).collect());
        }
        let count = |wanted: &Trait<'_>| self.0.get(&wanted.digest()).map_or(0, FxHashSet::len);
        let shortest = choices.iter().min_by_key(|any| any.iter().map(count).sum::<usize>())?;
        let mut pods: Vec<PodId> = shortest.iter().flat_map(|wanted| self.with(wanted)).collect();
        pods.sort_unstable();
        pods.dedup();
        Some(pods)
    }
}
