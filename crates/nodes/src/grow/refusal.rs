//! Why no machine is bought for a pod.

use std::collections::BTreeMap;
use std::fmt;

use bellows_model::{Name, PodId, Unmodelled};

use super::shop::Shop;
use crate::seating::is_modelled;
use crate::sim::{ClassId, Guest, Sim};
use crate::{Hold, Limit, Misfit};

/// Pods that get no machine, all for one reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The pods.
    pub pods: Vec<PodId>,
    /// The reason.
    pub why: Unplaced,
}

/// Why a pod gets no machine.
#[derive(Clone, Debug, PartialEq)]
pub enum Unplaced {
    /// It cannot be told which machine would serve it.
    Unmodelled(Unmodelled),
    /// Each group, with what stands in its way.
    NoGroup(Vec<(Name, Obstacle)>),
}

/// What keeps one group from growing for one pod.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// The pod would not fit its machines.
    Misfit(Misfit),
    /// It cannot grow now.
    Hold(Hold),
    /// It would pass a limit.
    Limit(Limit),
    /// One of its machines was bought for such a pod in vain.
    Useless,
    /// The pod fits, but not together with the others that were planned.
    Unsettled,
}

/// Reads on from the group's name.
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misfit(misfit) => misfit.fmt(f),
            Self::Hold(hold) => hold.fmt(f),
            Self::Limit(limit) => limit.fmt(f),
            Self::Useless => write!(f, "delivered a machine that such a pod could not use"),
            Self::Unsettled => write!(f, "is considered again once other pods have their nodes"),
        }
    }
}

/// An event's message holds about a thousand bytes.
const GROUPS_SHOWN: usize = 8;

impl fmt::Display for Unplaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unmodelled(need) => write!(f, "it uses {need}, which Bellows does not model"),
            Self::NoGroup(groups) => {
                write!(f, "no group can take it")?;
                // Groups that would fit come first, since those are the ones to act on.
                let mut groups: Vec<_> = groups.iter().collect();
                groups.sort_by_key(|(_, obstacle)| matches!(obstacle, Obstacle::Misfit(_)));
                for (number, (group, obstacle)) in groups.iter().take(GROUPS_SHOWN).enumerate() {
                    write!(f, "{} {group} {obstacle}", if number == 0 { ":" } else { "." })?;
                }
                match groups.len().saturating_sub(GROUPS_SHOWN) {
                    0 => Ok(()),
                    more => write!(f, ". Nor can {more} more"),
                }
            }
        }
    }
}

impl<'a> Shop<'a, '_> {
    pub(super) fn refusals(&self, sim: &mut Sim<'a>, guests: &[Guest<'a>]) -> Vec<Refusal> {
        let mut by_class: BTreeMap<ClassId, Refusal> = BTreeMap::new();
        for guest in guests {
            let refusal = by_class.entry(guest.class);
            let new = || Refusal { pods: Vec::new(), why: self.why(sim, guest) };
            refusal.or_insert_with(new).pods.push(guest.id);
        }
        by_class.into_values().collect()
    }

    fn why(&self, sim: &mut Sim<'a>, guest: &Guest<'a>) -> Unplaced {
        if let Some(need) = guest.pod.shape.unmodelled.filter(|_| !is_modelled(guest)) {
            return Unplaced::Unmodelled(need);
        }
        let groups = self.scene.groups.iter().enumerate();
        let obstacles = groups.map(|(index, it)| (it.id.clone(), self.obstacle(sim, guest, index)));
        Unplaced::NoGroup(obstacles.collect())
    }

    fn obstacle(&self, sim: &mut Sim<'a>, guest: &Guest<'a>, index: usize) -> Obstacle {
        let group = &self.scene.groups[index];
        let misfit = sim.rehearse(|sim| {
            let host = self.add_host(sim, index)?;
            sim.misfit(guest.class, host)
        });
        misfit
            .map(Obstacle::Misfit)
            .or_else(|| group.useless_for.contains(&guest.pod.shape).then_some(Obstacle::Useless))
            .or_else(|| group.hold.clone().map(Obstacle::Hold))
            .or_else(|| group.template.is_none().then_some(Obstacle::Hold(Hold::Unknown)))
            .or_else(|| self.totals.against_adding(index).map(Obstacle::Limit))
            .unwrap_or(Obstacle::Unsettled)
    }
}
