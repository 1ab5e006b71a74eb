//! The pods of sandboxes. Each is the only pod of its owner, so their workload is their pool.

use crate::{Cluster, Forecast, Key, Name, Node, Operator, Pod, SafeToEvict, keys};

impl Pod {
    /// The sandbox that runs in it.
    pub fn sandbox(&self) -> Option<Key> {
        let name = self.labels.get(keys::SANDBOX).filter(|name| !name.is_empty())?;
        Some(Key::new(self.namespace.clone(), name.clone()))
    }

    /// The pool of its sandbox, if that is idle as far as the pod shows. A claim shows late.
    pub fn idle_in(&self) -> Option<&Name> {
        let is_idle = self.safe_to_evict == SafeToEvict::Yes && self.deleted.is_none();
        self.labels.get(keys::POOL).filter(|_| is_idle && self.labels.get(keys::SANDBOX).is_some())
    }
}

impl Node {
    /// Whether pools bind nothing on it, and replace its idle sandboxes without waiting for them.
    pub fn is_closing(&self) -> bool {
        self.cordoned || self.is_being_removed()
    }
}

impl Cluster {
    /// Whether a pod is an idle sandbox that its pool has written off, because its node is closing.
    pub fn is_stranded(&self, pod: &Pod) -> bool {
        let node = || self.node_named(pod.node.as_ref()?);
        pod.idle_in().is_some() && node().is_some_and(|(_, node)| node.is_closing())
    }

    /// The pods of a pool's idle sandboxes, ready or not, that are not stranded.
    pub fn idle_sandboxes<'a>(&'a self, pool: &Key) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let pool = pool.clone();
        self.pods_labelled(keys::POOL, &pool.name).filter(move |pod| {
            pod.namespace == pool.namespace && pod.idle_in().is_some() && !self.is_stranded(pod)
        })
    }
}

impl Forecast {
    /// Whether its target is a sandbox pool.
    pub fn is_of_pool(&self) -> bool {
        matches!(self.selector.requirements(), [only]
            if *only.key == *keys::POOL && only.operator == Operator::In && self.kind.is_none())
    }
}
