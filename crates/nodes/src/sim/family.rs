//! Which pods with claims are interchangeable.
//!
//! Each such pod is a class of its own. But a StatefulSet's pods fit the same hosts if their
//! volumes are in the same place, and then they form a family, which is searched for once.

use std::cell::OnceCell;

use bellows_model::{ClaimUse, Cluster, Key, Labels, Name, NodeSelector, Pod};
use rustc_hash::FxHashSet;

/// All that the filters see of a claim that only its own pod mounts.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Whereabouts<'a> {
    Bound {
        reach: Option<&'a NodeSelector>,
        labels: &'a Labels,
        driver: Option<&'a Name>,
    },
    /// This class will make its volume.
    ToBeMade(&'a Name),
}

#[derive(Debug, Default)]
pub(super) struct ClaimReader<'a> {
    /// The classes that have a volume which a waiting claim may bind.
    stocked: OnceCell<FxHashSet<&'a Name>>,
}

impl<'a> ClaimReader<'a> {
    /// Where each of a pod's claims is, unless there is more to one than that.
    pub(super) fn read(&self, cluster: &'a Cluster, pod: &Pod) -> Option<Vec<Whereabouts<'a>>> {
        let names: FxHashSet<&Name> = pod.claims.iter().map(|used| &used.name).collect();
        let has_repeats = names.len() < pod.claims.len();
        let each = pod.claims.iter().map(|used| self.whereabouts(cluster, pod, used));
        if has_repeats { None } else { each.collect() }
    }

    fn whereabouts(
        &self,
        cluster: &'a Cluster,
        pod: &Pod,
        used: &ClaimUse,
    ) -> Option<Whereabouts<'a>> {
        let claim = cluster.claim(&Key::new(pod.namespace.clone(), used.name.clone()))?;
        let is_its_own = cluster.pods_mounting(&claim.key).count() == 1
            && (!used.ephemeral || claim.owner_uid.as_ref() == Some(&pod.uid));
        if claim.unusable || !is_its_own {
            return None;
        }
        let Some(name) = &claim.volume else {
            let class = claim.class.as_ref().filter(|_| claim.selected_node.is_none())?;
            return (!self.is_stocked(cluster, class)).then_some(Whereabouts::ToBeMade(class));
        };
        let volume = cluster.volume(&Key::global(name.clone())).filter(|_| claim.bind_completed)?;
        Some(Whereabouts::Bound {
            reach: volume.node_affinity.as_ref(),
            labels: &volume.labels,
            driver: volume.csi.as_ref().map(|csi| &csi.driver),
        })
    }

    fn is_stocked(&self, cluster: &'a Cluster, class: &Name) -> bool {
        let waits = |key: &Key| cluster.claim(key).is_some_and(|claim| claim.volume.is_none());
        let stocked = self.stocked.get_or_init(|| {
            let unbound = cluster.volumes().filter(|it| it.claim.as_ref().is_none_or(waits));
            unbound.filter_map(|volume| volume.class.as_ref()).collect()
        });
        stocked.contains(class)
    }
}
