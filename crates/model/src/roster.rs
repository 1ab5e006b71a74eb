//! Every [`Member`], found by label.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::interner::Interner;
use crate::{Key, Labels, Member, Name, Operator, Owner, Requests, Selector};

/// The pods of a cluster. Those with equal labels are filed together, so a selector is tried once
/// for each workload and not for each pod.
#[derive(Debug, Default)]
pub struct Roster {
    namespaces: FxHashMap<Name, Namespace>,
    labels: Interner<[(Name, Name)]>,
    owners: Interner<Owner>,
    requests: Interner<Requests>,
}

#[derive(Debug, Default)]
struct Namespace {
    labels_of: FxHashMap<Name, Labels>,
    with_labels: FxHashMap<Labels, FxHashMap<Name, Arc<Member>>>,
    /// The label sets that hold a label, under its hash.
    holding: FxHashMap<u64, FxHashSet<Labels>>,
}

fn digest(key: &str, value: &str) -> u64 {
    FxBuildHasher.hash_one((key, value))
}

impl Roster {
    /// Adds or replaces a pod.
    pub fn apply(&mut self, namespace: &Name, mut pod: Member) {
        self.labels.share(&mut pod.labels.0);
        self.requests.share(&mut pod.requests);
        if let Some(owner) = &mut pod.owner {
            self.owners.share(owner);
        }
        let namespace = self.namespaces.entry(namespace.clone()).or_default();
        namespace.remove(&pod.name);
        namespace.insert(pod);
    }

    /// Forgets a pod.
    pub fn remove(&mut self, key: &Key) {
        let Some(namespace) = self.namespaces.get_mut(&key.namespace) else { return };
        namespace.remove(&key.name);
        if namespace.labels_of.is_empty() {
            self.namespaces.remove(&key.namespace);
        }
    }

    /// The pods of a namespace that a selector picks, in the order of their names.
    pub fn select(&self, namespace: &str, selector: &Selector) -> Vec<Arc<Member>> {
        let Some(namespace) = self.namespaces.get(namespace) else { return Vec::new() };
        let sets = namespace.candidates(selector).into_iter().filter(|it| selector.matches(it));
        let groups = sets.filter_map(|labels| namespace.with_labels.get(labels));
        let mut pods: Vec<_> = groups.flat_map(FxHashMap::values).cloned().collect();
        pods.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        pods
    }
}

impl Namespace {
    fn insert(&mut self, pod: Member) {
        let group = self.with_labels.entry(pod.labels.clone()).or_default();
        if group.is_empty() {
            for (key, value) in pod.labels.iter() {
                self.holding.entry(digest(key, value)).or_default().insert(pod.labels.clone());
            }
        }
        self.labels_of.insert(pod.name.clone(), pod.labels.clone());
        group.insert(pod.name.clone(), Arc::new(pod));
    }

    fn remove(&mut self, name: &str) {
        let Some(labels) = self.labels_of.remove(name) else { return };
        let Some(group) = self.with_labels.get_mut(&labels) else { return };
        group.remove(name);
        if !group.is_empty() {
            return;
        }
        self.with_labels.remove(&labels);
        for label in labels.iter().map(|(key, value)| digest(key, value)) {
            let sets = self.holding.entry(label).or_default();
            sets.remove(&labels);
            if sets.is_empty() {
                self.holding.remove(&label);
            }
        }
    }

    /// The fewest label sets that include all that the selector can match.
    fn candidates(&self, selector: &Selector) -> Vec<&Labels> {
        let required = selector.requirements().iter().filter_map(|it| match it.values.as_slice() {
            [value] if it.operator == Operator::In => Some(digest(&it.key, value)),
            _ => None,
        });
        let holders = required.map(|label| self.holding.get(&label));
        match holders.min_by_key(|sets| sets.map_or(0, FxHashSet::len)) {
            Some(sets) => sets.into_iter().flatten().collect(),
            None => self.with_labels.keys().collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(name: &str, app: &str) -> Member {
        let labels = Labels::from_iter([("app", app), ("tier", "front")]);
        Member { name: name.into(), labels, ..Member::default() }
    }

    fn names(roster: &Roster, selector: &str) -> Vec<String> {
        let pods = roster.select("shop", &selector.parse().unwrap());
        pods.iter().map(|pod| pod.name.to_string()).collect()
    }

    #[test]
    fn a_selector_follows_relabelling_and_stays_in_its_namespace() {
        let mut roster = Roster::default();
        for (namespace, name, app) in
            [("shop", "b", "web"), ("shop", "a", "web"), ("shop", "c", "db"), ("lab", "d", "web")]
        {
            roster.apply(&namespace.into(), pod(name, app));
        }
        assert_eq!(names(&roster, "app=web,tier=front"), ["a", "b"]);
        roster.apply(&"shop".into(), pod("a", "db"));
        assert_eq!(names(&roster, "app=web"), ["b"]);
        assert_eq!(names(&roster, "app!=web"), ["a", "c"]);
    }

    #[test]
    fn removed_pods_leave_nothing_behind() {
        let mut roster = Roster::default();
        roster.apply(&"shop".into(), pod("a", "web"));
        roster.apply(&"shop".into(), pod("b", "db"));
        roster.remove(&Key::new("shop", "b"));
        assert_eq!(roster.namespaces["shop"].holding.len(), 2);
        roster.remove(&Key::new("shop", "a"));
        assert!(roster.namespaces.is_empty());
    }
}
