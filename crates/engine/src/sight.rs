//! How much of the cluster can be trusted.

use std::collections::BTreeMap;

use bellows_model::{Cluster, Key, Kind};
use rustc_hash::FxHashSet;

use crate::Sight;

#[derive(Debug)]
struct View {
    sight: Sight,
    /// Whether a list has ever ended, well or badly.
    answered: bool,
    /// Whether a list has ever been complete.
    listed: bool,
    /// During a list, the known objects that it has not repeated yet.
    unconfirmed: FxHashSet<Key>,
}

#[derive(Debug)]
pub(crate) struct Sights(BTreeMap<Kind, View>);

impl Default for Sights {
    fn default() -> Self {
        let unconfirmed = FxHashSet::default;
        let view = || View {
            sight: Sight::Listing,
            answered: false,
            listed: false,
            unconfirmed: unconfirmed(),
        };
        Self(Kind::ALL.into_iter().map(|kind| (kind, view())).collect())
    }
}

impl Sights {
    /// Takes note of a new sight, and returns the objects that turn out to be gone.
    pub(crate) fn change(&mut self, kind: Kind, sight: Sight, cluster: &Cluster) -> Vec<Key> {
        let Some(view) = self.0.get_mut(&kind) else { return Vec::new() };
        let mut gone = Vec::new();
        match sight {
            Sight::Listing => view.unconfirmed = cluster.keys(kind).into_iter().collect(),
            Sight::Live => gone.extend(std::mem::take(&mut view.unconfirmed)),
            Sight::Absent => gone = cluster.keys(kind),
            Sight::Stale(_) | Sight::Forbidden => {}
        }
        view.answered |= sight != Sight::Listing;
        view.listed |= sight == Sight::Live;
        view.sight = sight;
        gone.sort();
        gone
    }

    /// Whether a list of a kind that was known before is under way.
    pub(crate) fn is_relisting(&self) -> bool {
        self.0.values().any(|view| !view.unconfirmed.is_empty())
    }

    pub(crate) fn confirm(&mut self, kind: Kind, key: &Key) {
        if let Some(view) = self.0.get_mut(&kind) {
            view.unconfirmed.remove(key);
        }
    }

    pub(crate) fn is_live(&self, kind: Kind) -> bool {
        self.0.get(&kind).is_some_and(|view| view.sight == Sight::Live)
    }

    pub(crate) fn live_kinds(&self) -> Vec<Kind> {
        Kind::ALL.into_iter().filter(|kind| self.is_live(*kind)).collect()
    }

    /// Whether there is a whole picture to plan on, though it may be old.
    pub(crate) fn is_complete(&self) -> bool {
        self.0.iter().all(|(kind, view)| match kind {
            Kind::Pod | Kind::Node => view.listed,
            _ => view.answered,
        })
    }

    /// Whether a relist has added the new pods or nodes without dropping the old ones yet.
    pub(crate) fn sees_double(&self) -> bool {
        let mut views = [Kind::Pod, Kind::Node].into_iter().filter_map(|kind| self.0.get(&kind));
        views.any(|view| !view.unconfirmed.is_empty())
    }

    /// Whether the picture is sure enough to remove a node by.
    pub(crate) fn is_sure(&self) -> bool {
        self.0.iter().all(|(kind, view)| match kind {
            Kind::Pod | Kind::Node | Kind::Namespace | Kind::PodDisruptionBudget => {
                view.sight == Sight::Live
            }
            _ => !matches!(view.sight, Sight::Listing | Sight::Stale(_)),
        })
    }

    /// What keeps pods or nodes from being seen.
    pub(crate) fn trouble(&self) -> Option<String> {
        [Kind::Pod, Kind::Node].into_iter().find_map(|kind| match &self.0.get(&kind)?.sight {
            Sight::Stale(error) => Some(format!("{kind:?}s cannot be watched: {error}")),
            Sight::Forbidden => Some(format!("the role does not allow watching {kind:?}s")),
            _ => None,
        })
    }

    /// The first kind that keeps the picture from being sure.
    pub(crate) fn doubt(&self) -> Option<String> {
        self.0.iter().find_map(|(kind, view)| match &view.sight {
            Sight::Stale(error) => Some(format!("{kind:?} objects cannot be watched: {error}")),
            Sight::Forbidden if matches!(kind, Kind::Namespace | Kind::PodDisruptionBudget) => {
                Some(format!("the role does not allow watching {kind:?}s"))
            }
            _ => None,
        })
    }
}
