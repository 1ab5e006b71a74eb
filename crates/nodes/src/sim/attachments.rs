//! The filter for how many volumes a node can attach.

use bellows_model::{Claim, Cluster, Key, Name, Pod};

use super::volumes::{Mounts, class_of};
use super::{ClassId, HostId, Sim};
use crate::Misfit;

/// A CSI volume, or the claim that will get one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Attachment<'a> {
    driver: &'a Name,
    volume: Result<&'a Name, &'a Key>,
}

/// The distinct CSI volumes of some pods.
pub(super) fn attachments<'a>(
    cluster: &'a Cluster,
    pods: impl IntoIterator<Item = &'a Pod>,
) -> Vec<Attachment<'a>> {
    let mut found = Vec::new();
    for pod in pods {
        let keys = pod.claims.iter().map(|used| Key::new(pod.namespace.clone(), used.name.clone()));
        found.extend(keys.filter_map(|key| attachment(cluster, cluster.claim(&key)?)));
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn attachment<'a>(cluster: &'a Cluster, claim: &'a Claim) -> Option<Attachment<'a>> {
    match claim.volume.clone().and_then(|name| cluster.volume(&Key::global(name))) {
        Some(volume) => {
            let csi = volume.csi.as_ref()?;
            Some(Attachment { driver: &csi.driver, volume: Ok(&csi.handle) })
        }
        None => {
            let driver = class_of(cluster, claim)?.provisioner.as_ref()?;
            Some(Attachment { driver, volume: Err(&claim.key) })
        }
    }
}

impl<'a> Sim<'a> {
    pub(super) fn exceeded_limit(&self, mounts: &Mounts<'a>, host: HostId) -> Option<Misfit> {
        let limits = self.host(host).csi_limits;
        if mounts.attachments.is_empty() || limits.is_empty() {
            return None;
        }
        let attached = attachments(self.cluster, self.layout.occupants(host));
        let (driver, limit) = limits.iter().find(|(driver, limit)| {
            let of_driver = |it: &&Attachment<'_>| it.driver == driver;
            let new =
                mounts.attachments.iter().filter(of_driver).filter(|it| !attached.contains(it));
            let new = new.count();
            new > 0 && new + attached.iter().filter(of_driver).count() > *limit as usize
        })?;
        Some(Misfit::Attachments { driver: driver.clone(), limit: *limit })
    }

    /// The driver of each volume that a class needs attached.
    pub(crate) fn drivers(&self, class: ClassId) -> impl Iterator<Item = &'a Name> {
        self.classes.get(class).mounts.attachments.iter().map(|attachment| attachment.driver)
    }
}
