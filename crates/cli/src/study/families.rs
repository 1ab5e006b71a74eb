//! Which workload a pod belongs to, whether or not that workload is in the picture.

use std::collections::BTreeMap;

use bellows_model::{Cluster, Key, Kind, Pod};

/// A workload that nothing built in controls.
pub type Family = (Kind, Key);

/// A Deployment's ReplicaSet is named after it and the hash that its pods are labelled with.
pub fn family_of(cluster: &Cluster, pod: &Pod) -> Option<Family> {
    let owner = pod.owner.as_deref()?;
    let kind = Kind::of_owner(owner)?;
    let beside = |name: &str| Key::new(pod.namespace.clone(), name);
    let deployment = match cluster.workload(kind, &beside(&owner.name)) {
        _ if kind != Kind::ReplicaSet => None,
        Some(set) => (set.owner.as_ref())
            .filter(|parent| Kind::of_owner(parent) == Some(Kind::Deployment))
            .map(|parent| &*parent.name),
        None => (pod.labels.get("pod-template-hash"))
            .and_then(|hash| owner.name.strip_suffix(&**hash)?.strip_suffix('-')),
    };
    Some(deployment.map_or((kind, beside(&owner.name)), |name| (Kind::Deployment, beside(name))))
}

/// The pods of each workload, apart from those that are terminating.
pub fn pods_by_family(cluster: &Cluster) -> BTreeMap<Family, Vec<Key>> {
    let mut families: BTreeMap<Family, Vec<Key>> = BTreeMap::new();
    for (_, pod) in cluster.pods().filter(|(_, pod)| pod.deleted.is_none()) {
        if let Some(family) = family_of(cluster, pod) {
            families.entry(family).or_default().push(pod.key());
        }
    }
    families
}
