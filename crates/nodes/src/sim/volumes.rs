//! The filters for claims: where their volumes are, or can be made.

use bellows_model::{Claim, Cluster, Key, Node, Pod, PodId, StorageClass, Volume, keys};

use super::attachments::{Attachment, attachments};
use super::{ClassId, HostId, Sim, Step};
use crate::{ClaimTrouble, Misfit};

/// Each label by which a volume names its place, with the node label that may stand in for it.
const PLACE_LABELS: [(&str, &str); 4] = [
    (keys::BETA_ZONE, keys::ZONE),
    (keys::BETA_REGION, keys::REGION),
    (keys::ZONE, keys::ZONE),
    (keys::REGION, keys::REGION),
];

/// A pod's claims, looked up.
#[derive(Debug, Default)]
pub(super) struct Mounts<'a> {
    /// Set if the pod fits nowhere.
    trouble: Option<Misfit>,
    bound: Vec<(&'a Claim, &'a Volume)>,
    /// Smallest first, which is the order that the scheduler binds them in.
    waiting: Vec<Waiting<'a>>,
    /// For each ReadWriteOncePod claim, the other pods that mount it.
    rivals: Vec<(&'a Claim, PodId)>,
    pub(super) attachments: Vec<Attachment<'a>>,
}

/// A claim that is bound once its pod has a node.
#[derive(Debug)]
struct Waiting<'a> {
    claim: &'a Claim,
    class: &'a StorageClass,
    /// Volumes that would do on some node: those set aside for it, then the smallest.
    volumes: Vec<&'a Volume>,
}

impl<'a> Mounts<'a> {
    pub(super) fn of(cluster: &'a Cluster, id: PodId, pod: &'a Pod) -> Self {
        let mut mounts = Self { attachments: attachments(cluster, [pod]), ..Self::default() };
        for used in &pod.claims {
            let claim = cluster.claim(&Key::new(pod.namespace.clone(), used.name.clone()));
            let claim = claim.filter(|claim| {
                !claim.unusable && (!used.ephemeral || claim.owner_uid.as_ref() == Some(&pod.uid))
            });
            let added =
                claim.ok_or(ClaimTrouble::Unusable).and_then(|it| mounts.add(cluster, id, it));
            if let Err(trouble) = added {
                mounts.trouble = Some(Misfit::Claim(used.name.clone(), trouble));
            }
        }
        mounts.waiting.sort_by_key(|waiting| waiting.claim.size);
        mounts
    }

    fn add(
        &mut self,
        cluster: &'a Cluster,
        pod: PodId,
        claim: &'a Claim,
    ) -> Result<(), ClaimTrouble> {
        if claim.access.one_pod {
            let others = cluster.pods_mounting(&claim.key).filter(|(other, _)| *other != pod);
            self.rivals.extend(others.map(|(other, _)| (claim, other)));
        }
        if let Some(name) = &claim.volume {
            if !claim.bind_completed {
                return Err(ClaimTrouble::Unbound);
            }
            let volume = cluster.volume(&Key::global(name.clone()));
            self.bound.push((claim, volume.ok_or(ClaimTrouble::Unusable)?));
            return Ok(());
        }
        let class = class_of(cluster, claim).filter(|class| class.waits_for_consumer);
        let class = class.ok_or(ClaimTrouble::Unbound)?;
        self.waiting.push(Waiting { claim, class, volumes: volumes_for(cluster, claim) });
        Ok(())
    }
}

pub(super) fn class_of<'a>(cluster: &'a Cluster, claim: &Claim) -> Option<&'a StorageClass> {
    cluster.storage_class(&Key::global(claim.class.clone()?))
}

/// The existing volumes that a claim could bind.
fn volumes_for<'a>(cluster: &'a Cluster, claim: &Claim) -> Vec<&'a Volume> {
    let mut volumes = Vec::new();
    let set_aside = cluster.volumes_naming(Some(claim.key.clone()));
    for volume in set_aside.chain(cluster.volumes_naming(None)) {
        let is_alike = volume.class == claim.class
            && volume.attributes_class == claim.attributes_class
            && volume.block == claim.block;
        if !is_alike || volume.deleted || volume.size < claim.size {
            continue;
        }
        let is_of_a_namesake = volume.claim_uid.as_ref().is_some_and(|uid| *uid != claim.uid);
        let is_set_aside = volume.claim.as_ref() == Some(&claim.key) && !is_of_a_namesake;
        let is_free = volume.claim.is_none() && volume.available;
        let suits = claim.selector.matches(&volume.labels) && volume.access.include(claim.access);
        if is_set_aside || (is_free && suits) {
            volumes.push(volume);
        }
    }
    volumes.sort_by_key(|volume| (volume.claim.is_none(), volume.size));
    volumes
}

/// A volume that is set aside for a claim is its only choice, even where it is out of reach.
fn choose<'a>(mut volumes: impl Iterator<Item = &'a Volume>, node: &Node) -> Option<&'a Volume> {
    let first = volumes.find(|it| it.claim.is_some() || is_reachable(it, node));
    first.filter(|it| is_reachable(it, node))
}

/// The scheduler shows a volume only the node's labels, so every rule about its name passes.
fn is_reachable(volume: &Volume, node: &Node) -> bool {
    volume.node_affinity.as_ref().is_none_or(|terms| {
        let mut stated = terms.0.iter().filter(|it| !(it.labels.is_empty() && it.name.is_empty()));
        stated.any(|term| term.labels.matches(&node.labels))
    })
}

/// Older volumes name their zones in labels. A node with no such label is in a one-zone cluster.
fn is_in_zone(volume: &Volume, node: &Node) -> bool {
    PLACE_LABELS.iter().all(|(key, _)| node.labels.get(key).is_none())
        || PLACE_LABELS.iter().all(|(key, stand_in)| {
            let here = node.labels.get(key).or_else(|| node.labels.get(stand_in));
            volume.labels.get(key).is_none_or(|places| {
                here.is_some_and(|here| places.split("__").any(|place| place.trim() == &**here))
            })
        })
}

impl<'a> Sim<'a> {
    pub(super) fn volume_misfit(&self, class: ClassId, host: HostId) -> Option<Misfit> {
        let (mounts, node) = (&self.classes.get(class).mounts, &self.host(host).node);
        let blame = |claim: &Claim, trouble| Some(Misfit::Claim(claim.key.name.clone(), trouble));
        if mounts.trouble.is_some() {
            return mounts.trouble.clone();
        }
        for (claim, rival) in &mounts.rivals {
            if self.location(*rival).is_some() {
                return blame(claim, ClaimTrouble::InUse);
            }
        }
        for (claim, volume) in &mounts.bound {
            if !is_reachable(volume, node) || !is_in_zone(volume, node) {
                return blame(claim, ClaimTrouble::OutOfReach);
            }
        }
        if let Err(claim) = self.bind_waiting(mounts, node) {
            return blame(claim, ClaimTrouble::NoVolume);
        }
        self.exceeded_limit(mounts, host)
    }

    /// The existing volumes that waiting claims would take on a node, or the claim that gets none.
    fn bind_waiting(
        &self,
        mounts: &Mounts<'a>,
        node: &Node,
    ) -> Result<Vec<(&'a str, &'a Key)>, &'a Claim> {
        let mut taken: Vec<(&str, &Key)> = Vec::new();
        for Waiting { claim, class, volumes } in &mounts.waiting {
            let is_free = |name: &str| {
                self.taken_volumes.get(name).is_none_or(|taker| **taker == claim.key)
                    && taken.iter().all(|(other, _)| *other != name)
            };
            let existing = match &claim.selected_node {
                Some(selected) if *selected != node.name => return Err(claim),
                Some(_) => None,
                None => choose(volumes.iter().copied().filter(|it| is_free(&it.name)), node),
            };
            let can_make = class.provisioner.is_some()
                && class.allowed_topologies.as_ref().is_none_or(|terms| terms.matches(node));
            match existing {
                Some(volume) => taken.push((&volume.name, &claim.key)),
                None if can_make => {}
                None => return Err(claim),
            }
        }
        Ok(taken)
    }

    pub(super) fn take_volumes(&mut self, class: ClassId, host: HostId) {
        let taken = self.bind_waiting(&self.classes.get(class).mounts, &self.host(host).node);
        for (volume, claim) in taken.unwrap_or_default() {
            if self.taken_volumes.insert(volume, claim).is_none() {
                self.log.push(Step::TookVolume(volume));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Name, NodeSelector, NodeTerm, Object, Requirement};

    use super::*;
    use crate::fixtures::node;

    fn can_bind(claim: &Claim, volume: Volume) -> bool {
        let mut cluster = Cluster::default();
        cluster.apply(Object::Volume(volume));
        !volumes_for(&cluster, claim).is_empty()
    }

    #[test]
    fn a_volume_that_is_set_aside_hides_the_others_until_it_is_taken() {
        let claim = Claim { key: Key::new("shop", "data"), ..Claim::default() };
        let free = Volume { name: "free".into(), available: true, ..Volume::default() };
        let (key, nowhere) = (Some(claim.key.clone()), Some(NodeSelector::default()));
        let own = Volume { name: "own".into(), claim: key, node_affinity: nowhere, ..free.clone() };
        let mut cluster = Cluster::default();
        cluster.apply(Object::Volume(free.clone()));
        cluster.apply(Object::Volume(own));

        let (volumes, node) = (volumes_for(&cluster, &claim), node("here").build());
        assert_eq!(choose(volumes.iter().copied(), &node), None);
        assert_eq!(
            choose(volumes.iter().copied().filter(|it| *it.name != *"own"), &node),
            Some(&free)
        );
    }

    #[test]
    fn a_volume_of_an_earlier_claim_of_the_same_name_is_not_bound_again() {
        let claim = Claim { key: Key::new("shop", "data"), uid: "new".into(), ..Claim::default() };
        for (uid, binds) in [(None, true), (Some("new"), true), (Some("old"), false)] {
            let (key, claim_uid) = (Some(claim.key.clone()), uid.map(Name::from));
            let volume = Volume { claim: key, claim_uid, ..Volume::default() };
            assert_eq!(can_bind(&claim, volume), binds, "{uid:?}");
        }
    }

    #[test]
    fn a_claim_binds_only_a_volume_of_its_attributes_class() {
        let classes = [None, Some(Name::from("fast"))];
        for wanted in &classes {
            let claim = Claim { attributes_class: wanted.clone(), ..Claim::default() };
            for offered in &classes {
                let attributes_class = offered.clone();
                let volume = Volume { attributes_class, available: true, ..Volume::default() };
                assert_eq!(can_bind(&claim, volume), wanted == offered);
            }
        }
    }

    #[test]
    fn a_volumes_rule_about_node_names_passes_but_an_empty_term_does_not() {
        let reaches = |term: NodeTerm| {
            let node_affinity = Some(NodeSelector(vec![term]));
            is_reachable(&Volume { node_affinity, ..Volume::default() }, &node("here").build())
        };
        let name = vec![Requirement::equals("metadata.name", "elsewhere")];
        let labels = [Requirement::equals("rack", "7")].into_iter().collect();
        assert!(reaches(NodeTerm { name: name.clone(), ..NodeTerm::default() }));
        assert!(!reaches(NodeTerm { name, labels }));
        assert!(!reaches(NodeTerm::default()));
    }
}
