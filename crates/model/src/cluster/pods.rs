//! The cluster's pods and their indexes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use super::{Change, Cluster, NodeId};
use crate::interner::Interner;
use crate::pod_index::{PodIndex, Trait};
use crate::{Key, Name, Owner, Pod, PodSelector, PodTerm, Shape};

/// A pod's place in a [`Cluster`]. It holds until that pod is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodId(u32);

#[derive(Debug)]
struct Entry {
    /// Boxed, so that growing the slab does not double the memory of every pod.
    pod: Box<Pod>,
    node: Option<NodeId>,
}

#[derive(Debug, Default)]
pub(super) struct Pods {
    entries: Slab<Entry>,
    by_key: FxHashMap<Key, PodId>,
    index: PodIndex,
    unbound: BTreeSet<PodId>,
    by_anti_affinity: FxHashMap<PodTerm, FxHashSet<PodId>>,
    bound_by_priority: BTreeMap<i32, usize>,
    names: Interner<str>,
    labels: Interner<[(Name, Name)]>,
    shapes: Interner<Shape>,
    owners: Interner<Owner>,
}

impl Pods {
    fn share_parts(&mut self, pod: &mut Pod) {
        self.names.share(&mut pod.namespace);
        self.labels.share(&mut pod.labels.0);
        self.shapes.share(&mut pod.shape);
        if let Some(owner) = &mut pod.owner {
            self.owners.share(owner);
        }
    }

    fn file(&mut self, id: PodId, pod: &Pod) {
        self.by_key.insert(pod.key(), id);
        self.index.insert(id, pod);
        for term in &pod.shape.anti_affinity {
            self.by_anti_affinity.entry(term.clone()).or_default().insert(id);
        }
        if pod.node.is_some() {
            *self.bound_by_priority.entry(pod.shape.priority).or_default() += 1;
        } else {
            self.unbound.insert(id);
        }
    }

    fn unfile(&mut self, id: PodId, pod: &Pod) {
        self.by_key.remove(&pod.key());
        self.index.remove(id, pod);
        for term in &pod.shape.anti_affinity {
            if let Some(holders) = self.by_anti_affinity.get_mut(term) {
                holders.remove(&id);
                if holders.is_empty() {
                    self.by_anti_affinity.remove(term);
                }
            }
        }
        if pod.node.is_none() {
            self.unbound.remove(&id);
        } else if let Some(count) = self.bound_by_priority.get_mut(&pod.shape.priority) {
            *count -= 1;
            if *count == 0 {
                self.bound_by_priority.remove(&pod.shape.priority);
            }
        }
    }
}

impl Cluster {
    pub(super) fn apply_pod(&mut self, mut pod: Pod) -> Change {
        let known = self.pod_named(&pod.key());
        if known.is_some_and(|(_, known)| *known == pod) {
            return Change::None;
        }
        // The slab hands out the place it freed last, so a pod that changes keeps its id.
        let before = known.map(|(id, _)| id).map(|id| self.take_pod(id));
        let id = PodId(self.pods.entries.vacant_key() as u32);
        self.pods.share_parts(&mut pod);
        self.pods.file(id, &pod);
        let node = self.nodes.seat(id, &mut pod);
        self.pods.entries.insert(Entry { pod: Box::new(pod), node });
        Change::Pod { id, before }
    }

    pub(super) fn remove_pod(&mut self, key: &Key) -> Change {
        match self.pods.by_key.get(key) {
            Some(&id) => Change::Pod { id, before: Some(self.take_pod(id)) },
            None => Change::None,
        }
    }

    fn take_pod(&mut self, id: PodId) -> Pod {
        let Entry { pod, node } = self.pods.entries.remove(id.0 as usize);
        self.pods.unfile(id, &pod);
        if let Some(node) = node {
            self.nodes.unseat(node, id, &pod);
        }
        *pod
    }

    /// All pods.
    pub fn pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.pods.entries.iter().map(|(id, entry)| (PodId(id as u32), &*entry.pod))
    }

    /// How many pods there are.
    pub fn pod_count(&self) -> usize {
        self.pods.entries.len()
    }

    /// The pod with this id.
    pub fn pod(&self, id: PodId) -> Option<&Pod> {
        self.pods.entries.get(id.0 as usize).map(|entry| &*entry.pod)
    }

    /// The pod with this namespace and name.
    pub fn pod_named(&self, key: &Key) -> Option<(PodId, &Pod)> {
        self.with_id(*self.pods.by_key.get(key)?)
    }

    /// The node that a pod is bound to, which may not have been seen.
    pub fn node_of_pod(&self, id: PodId) -> Option<NodeId> {
        self.pods.entries.get(id.0 as usize)?.node
    }

    /// The pods that have no node.
    pub fn unbound_pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.pods.unbound.iter().filter_map(|&id| self.with_id(id))
    }

    /// The pods that a selector picks.
    pub fn pods_matching<'a>(
        &'a self,
        selector: &PodSelector,
    ) -> impl Iterator<Item = (PodId, &'a Pod)> {
        let candidates = self.pods.index.candidates(selector);
        let candidates = candidates.unwrap_or_else(|| self.pods().map(|(id, _)| id).collect());
        let pods = candidates.into_iter().filter_map(|id| self.with_id(id));
        pods.filter(|(_, pod)| self.selects(selector, pod))
    }

    /// The pods whose controller has this UID.
    pub fn pods_owned_by<'a>(&'a self, uid: &str) -> impl Iterator<Item = (PodId, &'a Pod)> {
        let pods = self.pods.index.with(&Trait::Owner(uid)).filter_map(|id| self.with_id(id));
        pods.filter(move |(_, pod)| pod.owner.as_ref().is_some_and(|owner| *owner.uid == *uid))
    }

    /// The pods that have a label, in any namespace.
    pub fn pods_labelled<'a>(
        &'a self,
        key: &'a str,
        value: &Name,
    ) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let (ids, value) = (self.pods.index.with(&Trait::Label(key, value)), value.clone());
        ids.filter_map(|id| self.pod(id)).filter(move |pod| pod.labels.get(key) == Some(&value))
    }

    /// The pods that mount a claim.
    pub fn pods_mounting<'a>(&'a self, claim: &Key) -> impl Iterator<Item = (PodId, &'a Pod)> {
        let ids = self.pods.index.with(&Trait::Claim(&claim.namespace, &claim.name));
        ids.filter_map(|id| self.with_id(id)).filter(move |(_, pod)| {
            pod.namespace == claim.namespace && pod.claims.iter().any(|it| it.name == claim.name)
        })
    }

    /// Every distinct anti-affinity term.
    pub fn anti_affinity_terms(&self) -> impl Iterator<Item = &PodTerm> {
        self.pods.by_anti_affinity.keys()
    }

    /// The pods that have an anti-affinity term.
    pub fn pods_holding(&self, term: &PodTerm) -> impl Iterator<Item = PodId> + use<'_> {
        self.pods.by_anti_affinity.get(term).into_iter().flatten().copied()
    }

    /// The lowest priority of any bound pod. A pod that is not above it can preempt nothing.
    pub fn lowest_bound_priority(&self) -> Option<i32> {
        self.pods.bound_by_priority.keys().next().copied()
    }

    fn with_id(&self, id: PodId) -> Option<(PodId, &Pod)> {
        Some((id, self.pod(id)?))
    }
}
