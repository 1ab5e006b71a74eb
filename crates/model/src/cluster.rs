//! The whole cluster, kept up to date one object at a time.

mod nodes;
mod pods;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Budget, Buffer, Claim, CsiNode, Key, Kind, Labels, Name, Node, Object, Pod, PodSelector,
    PodTemplate, Quota, StorageClass, Volume, Workload,
};
pub use nodes::NodeId;
use nodes::Nodes;
pub use pods::PodId;
use pods::Pods;

/// Every object that decisions read, with the indexes that keep them fast.
#[derive(Debug, Default)]
pub struct Cluster {
    pods: Pods,
    nodes: Nodes,
    /// The rarer kinds, ordered so that iteration is the same on every run.
    others: BTreeMap<Kind, BTreeMap<Key, Box<Object>>>,
    /// Each volume's key, after that of the claim it is bound to or set aside for.
    volumes_by_claim: BTreeSet<(Option<Key>, Key)>,
    no_labels: Labels,
}

/// What an update did.
#[derive(Debug, PartialEq, Eq)]
pub enum Change {
    /// Nothing that any decision reads.
    None,
    /// A pod came, changed or went. Once it is gone its id may be given to another.
    Pod {
        /// The pod's id.
        id: PodId,
        /// What it was before, unless it is new.
        before: Option<Pod>,
    },
    /// A node came, changed or went.
    Node {
        /// The node's name.
        name: Name,
        /// What it was before, unless it is new.
        before: Option<Node>,
    },
    /// An object of another kind came, changed or went.
    Other(Kind),
}

/// Defines an accessor for all objects of one of the rarer kinds.
macro_rules! all {
    ($(#[$doc:meta])* $method:ident, $kind:ident, $variant:ident) => {
        $(#[$doc])*
        pub fn $method(&self) -> impl Iterator<Item = &$variant> {
            self.all(Kind::$kind).filter_map(|object| match object {
                Object::$variant(found) => Some(found),
                _ => None,
            })
        }
    };
}

/// Defines an accessor for one object of one of the rarer kinds.
macro_rules! one {
    ($(#[$doc:meta])* $method:ident, $kind:ident, $variant:ident) => {
        $(#[$doc])*
        pub fn $method(&self, key: &Key) -> Option<&$variant> {
            match self.one(Kind::$kind, key)? {
                Object::$variant(found) => Some(found),
                _ => None,
            }
        }
    };
}

impl Cluster {
    /// Adds an object, or replaces the one with its kind and key.
    pub fn apply(&mut self, object: Object) -> Change {
        match object {
            Object::Pod(pod) => self.apply_pod(pod),
            Object::Node(node) => self.apply_node(node),
            other => {
                let (kind, key) = other.identity();
                if self.one(kind, &key) == Some(&other) {
                    return Change::None;
                }
                self.remove(kind, &key);
                if let Object::Volume(volume) = &other {
                    self.volumes_by_claim.insert((volume.claim.clone(), key.clone()));
                }
                self.others.entry(kind).or_default().insert(key, Box::new(other));
                Change::Other(kind)
            }
        }
    }

    /// Removes an object, if it is there.
    pub fn remove(&mut self, kind: Kind, key: &Key) -> Change {
        match kind {
            Kind::Pod => self.remove_pod(key),
            Kind::Node => self.remove_node(&key.name),
            _ => {
                let removed = self.others.get_mut(&kind).and_then(|objects| objects.remove(key));
                if let Some(Object::Volume(volume)) = removed.as_deref() {
                    self.volumes_by_claim.remove(&(volume.claim.clone(), key.clone()));
                }
                removed.map_or(Change::None, |_| Change::Other(kind))
            }
        }
    }

    /// The keys of all objects of a kind that came from Kubernetes.
    pub fn keys(&self, kind: Kind) -> Vec<Key> {
        match kind {
            Kind::Pod => {
                self.pods().filter(|(_, pod)| !pod.is_virtual()).map(|(_, pod)| pod.key()).collect()
            }
            Kind::Node => self.nodes().map(|(_, node)| Key::global(node.name.clone())).collect(),
            _ => self.others.get(&kind).into_iter().flat_map(BTreeMap::keys).cloned().collect(),
        }
    }

    /// Whether a selector picks a pod.
    pub fn selects(&self, selector: &PodSelector, pod: &Pod) -> bool {
        let namespace_labels =
            || match self.one(Kind::Namespace, &Key::global(pod.namespace.clone())) {
                Some(Object::Namespace(namespace)) => &namespace.labels,
                _ => &self.no_labels,
            };
        selector.labels.matches(&pod.labels) && selector.covers(&pod.namespace, namespace_labels)
    }

    /// The workload of this kind with this key.
    pub fn workload(&self, kind: Kind, key: &Key) -> Option<&Workload> {
        match self.one(kind, key)? {
            Object::Workload(workload) => Some(workload),
            _ => None,
        }
    }

    /// The PersistentVolumes that name this claim, or that name none.
    pub fn volumes_naming(&self, claim: Option<Key>) -> impl Iterator<Item = &Volume> {
        let from_first = self.volumes_by_claim.range((claim.clone(), Key::default())..);
        let naming = from_first.take_while(move |(named, _)| *named == claim);
        naming.filter_map(|(_, volume)| self.volume(volume))
    }

    /// All workloads of a kind.
    pub fn workloads(&self, kind: Kind) -> impl Iterator<Item = &Workload> {
        self.all(kind).filter_map(|object| match object {
            Object::Workload(workload) => Some(workload),
            _ => None,
        })
    }

    all!(
        /// All PodDisruptionBudgets.
        budgets, PodDisruptionBudget, Budget
    );
    all!(
        /// All PersistentVolumes.
        volumes, PersistentVolume, Volume
    );
    all!(
        /// All ResourceQuotas.
        quotas, ResourceQuota, Quota
    );
    all!(
        /// All CapacityBuffers.
        buffers, CapacityBuffer, Buffer
    );
    one!(
        /// The PersistentVolumeClaim with this key.
        claim, PersistentVolumeClaim, Claim
    );
    one!(
        /// The PersistentVolume with this key.
        volume, PersistentVolume, Volume
    );
    one!(
        /// The StorageClass with this key.
        storage_class, StorageClass, StorageClass
    );
    one!(
        /// The CSINode with this key.
        csi_node, CsiNode, CsiNode
    );
    one!(
        /// The PodTemplate with this key.
        pod_template, PodTemplate, PodTemplate
    );

    fn one(&self, kind: Kind, key: &Key) -> Option<&Object> {
        self.others.get(&kind)?.get(key).map(Box::as_ref)
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.others.get(&kind).into_iter().flat_map(BTreeMap::values).map(Box::as_ref)
    }
}
