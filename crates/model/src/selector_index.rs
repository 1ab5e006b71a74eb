//! Finds the selectors that may match a pod without trying them all.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Operator, Pod, PodSelector};

/// Values filed under pod selectors. A lookup may return too much: callers check what they get.
#[derive(Debug)]
pub struct SelectorIndex<T> {
    by_anchor: FxHashMap<u64, Vec<T>>,
}

impl<T> Default for SelectorIndex<T> {
    fn default() -> Self {
        Self { by_anchor: FxHashMap::default() }
    }
}

/// A namespace and a label that every matching pod has; `None` where the selector names none.
fn anchor(namespace: Option<&str>, label: Option<(&str, &str)>) -> u64 {
    FxBuildHasher.hash_one((namespace, label))
}

impl<T: Copy + Ord> SelectorIndex<T> {
    /// Files a value under a selector.
    pub fn insert(&mut self, selector: &PodSelector, value: T) {
        let namespaces: Vec<Option<&str>> = match selector.namespace_selector {
            Some(_) => vec![None],
            None => selector.namespaces.iter().map(|name| Some(&**name)).collect(),
        };
        for namespace in namespaces {
            // Of several labels that a pod must have, the least used one narrows lookups most.
            let requirements = selector.labels.requirements().iter();
            let choices = requirements.filter(|it| it.operator == Operator::In).map(|it| {
                let anchors =
                    it.values.iter().map(|value| anchor(namespace, Some((&it.key, value))));
                anchors.collect::<Vec<u64>>()
            });
            let filed = |anchor: &u64| self.by_anchor.get(anchor).map_or(0, Vec::len);
            let anchors = choices.min_by_key(|anchors| anchors.iter().map(filed).sum::<usize>());
            for anchor in anchors.unwrap_or_else(|| vec![anchor(namespace, None)]) {
                self.by_anchor.entry(anchor).or_default().push(value);
            }
        }
    }

    /// The values whose selectors may match the pod, in order and each once.
    pub fn candidates(&self, pod: &Pod) -> Vec<T> {
        let mut found = Vec::new();
        if self.by_anchor.is_empty() {
            return found;
        }
        for namespace in [Some(&*pod.namespace), None] {
            let labels = pod.labels.iter().map(|(key, value)| Some((&**key, &**value)));
            for label in labels.chain([None]) {
                found.extend(self.by_anchor.get(&anchor(namespace, label)).into_iter().flatten());
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
