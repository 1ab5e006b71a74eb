//! What a group is taken to hold until this leader has seen one of its machines listed.
//!
//! A first listing may be wrongly empty, and there is no earlier one to hold it against.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Blueprint, Cluster, Node, Time, keys};

use super::{Fleet, Serials, Slot};
use crate::stored::fingerprint;

/// How long a machine that listings leave out is still believed in.
pub(crate) const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(60);
/// The same for one whose Node is alive, which most likely belongs elsewhere.
pub(crate) const BENEFIT_OF_DOUBT_IF_ALIVE: Duration = Duration::from_secs(600);

const CONTROL_PLANE_LABELS: [&str; 2] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

#[derive(Debug, Default)]
pub(crate) struct Presumption {
    /// The machines that the last leader knew of while some were on their way, by fingerprint.
    remembered: BTreeMap<u32, Slot>,
    /// Those of them that have no ready Node, and so are still room to come.
    pub(crate) booting: Vec<Slot>,
    /// How many Nodes look like the group's, and are listed in none.
    pub(crate) lookalikes: u32,
    listings: Listings,
}

#[derive(Debug, Default)]
enum Listings {
    #[default]
    NoneYet,
    EmptySince(Time),
    Believed,
}

impl Presumption {
    pub(super) fn remembering(machines: &BTreeSet<u32>, serials: &mut Serials) -> Self {
        let remembered = machines.iter().map(|it| (*it, Slot(serials.next()))).collect();
        Self { remembered, ..Self::default() }
    }

    pub(super) fn remembered(&self) -> impl Iterator<Item = u32> {
        self.remembered.keys().copied()
    }

    pub(super) fn remembers(&self, machine: u32) -> bool {
        self.remembered.contains_key(&machine)
    }

    /// How many machines it adds to its group's size.
    pub(super) fn size(&self) -> u32 {
        self.booting.len() as u32 + self.lookalikes
    }

    pub(super) fn note_listing(&mut self, is_empty: bool, now: Time) {
        if !is_empty {
            *self = Self { listings: Listings::Believed, ..Self::default() };
        } else if matches!(self.listings, Listings::NoneYet) {
            self.listings = Listings::EmptySince(now);
        }
    }

    /// Drops what empty listings have denied for long enough.
    fn lapse(&mut self, last_listing: Time) {
        let Listings::EmptySince(since) = self.listings else { return };
        if since + BENEFIT_OF_DOUBT <= last_listing {
            self.remembered.clear();
        }
        if since + BENEFIT_OF_DOUBT_IF_ALIVE <= last_listing {
            *self = Self { listings: Listings::Believed, ..Self::default() };
        }
    }

    fn is_open(&self) -> bool {
        !self.remembered.is_empty() || matches!(self.listings, Listings::EmptySince(_))
    }
}

impl Fleet {
    /// Brings each group's presumption up to date with the Nodes and the listings.
    pub(crate) fn presume(&mut self, cluster: &Cluster) {
        if !self.groups.iter().any(|group| group.presumed.is_open()) {
            return;
        }
        let listed = self.groups.iter().flat_map(|group| group.machines.keys());
        let listed: BTreeSet<_> =
            listed.filter_map(|id| Some(cluster.node_of_instance(id)?.0)).collect();
        let strays = cluster.nodes().filter(|(id, _)| !listed.contains(id));
        let strays: Vec<(u32, &Node)> = strays
            .filter_map(|(_, node)| Some((fingerprint(node.provider_id.as_ref()?), node)))
            .collect();
        let ready: BTreeSet<u32> = strays.iter().filter(|it| it.1.ready).map(|it| it.0).collect();

        for group in self.groups.iter_mut().filter(|group| group.presumed.is_open()) {
            let presumed = &mut group.presumed;
            presumed.lapse(group.listing.as_of);
            if self.covered_until.is_none() {
                presumed.remembered.clear();
            }
            let booting = presumed.remembered.iter().filter(|(id, _)| !ready.contains(id));
            presumed.booting = booting.map(|(_, slot)| *slot).collect();
            if let (Listings::EmptySince(since), Some(blueprint)) =
                (&presumed.listings, &group.blueprint)
            {
                // A Node that stays unready is most likely what is left of a machine that has gone.
                let is_early = group.listing.as_of < *since + BENEFIT_OF_DOUBT;
                let arrived = strays
                    .iter()
                    .filter(|(id, it)| it.ready || (is_early && !presumed.remembers(*id)));
                presumed.lookalikes =
                    arrived.filter(|it| resembles(it.1, blueprint)).count() as u32;
            }
        }
    }
}

/// A group may span zones, of which its description names only one.
fn resembles(node: &Node, blueprint: &Blueprint) -> bool {
    let may_differ = |key: &str| [keys::HOSTNAME, keys::ZONE, keys::BETA_ZONE].contains(&key);
    let mut labels = blueprint.labels.iter().filter(|(key, _)| !may_differ(key));
    let is_foreign_role =
        |key: &&str| node.labels.get(key).is_some() && blueprint.labels.get(key).is_none();
    node.capacity.cpu == blueprint.capacity.cpu
        && !CONTROL_PLANE_LABELS.iter().any(is_foreign_role)
        && labels.all(|(key, value)| node.labels.get(key) == Some(value))
}
