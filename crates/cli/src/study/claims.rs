//! The claims of pods that do not exist yet.

use bellows_model::{Claim, Cluster, Key, Object, Pod, StorageClass};

/// Stands for a class that makes a volume wherever its pod lands.
const ANYWHERE: &str = "(assumed)";

/// Adds a claim, unless it is there. One that would be bound at once is taken to suit any node.
pub fn add(cluster: &mut Cluster, mut claim: Claim) {
    if cluster.claim(&claim.key).is_some() {
        return;
    }
    let class = claim.class.clone().and_then(|name| cluster.storage_class(&Key::global(name)));
    let named = claim.volume.clone().and_then(|name| cluster.volume(&Key::global(name)));
    if named.is_some() {
        claim.bind_completed = true;
    } else if claim.volume.is_some() || !class.is_some_and(|class| class.waits_for_consumer) {
        let allowed_topologies = class.and_then(|class| class.allowed_topologies.clone());
        let provisioner = class.and_then(|class| class.provisioner.clone());
        let name = format!("{ANYWHERE} {}", claim.class.as_deref().unwrap_or_default());
        (claim.class, claim.volume) = (Some(name.as_str().into()), None);
        cluster.apply(Object::StorageClass(StorageClass {
            name: name.into(),
            provisioner: provisioner.or(Some(ANYWHERE.into())),
            waits_for_consumer: true,
            allowed_topologies,
        }));
    }
    cluster.apply(Object::Claim(claim));
}

/// Adds the claims that a pod mounts and nothing has described, and names them.
pub fn assume(cluster: &mut Cluster, pod: &Pod) -> Vec<Key> {
    let keys = pod.claims.iter().map(|used| Key::new(pod.namespace.clone(), used.name.clone()));
    let missing: Vec<Key> = keys.filter(|key| cluster.claim(key).is_none()).collect();
    for key in &missing {
        add(cluster, Claim { key: key.clone(), ..Claim::default() });
    }
    missing
}
