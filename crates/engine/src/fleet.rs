//! The groups as the cloud has them: machines, orders and failures.

mod backoff;
mod boots;
mod listing;
mod machine;
mod order;
mod poll;
mod presumption;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Blueprint, Cluster, Name, Shape, Time, keys};
use bellows_nodes::{Template, default_price};
use rustc_hash::FxHashSet;

use crate::stored::{Stored, StoredGroup, StoredOrder, fingerprint};
use crate::{GpuKind, GroupSpec, Settings, Upkeep};
pub(crate) use backoff::Backoff;
pub(crate) use machine::{Life, Machine, Release};
pub(crate) use order::{Order, OrderState};
pub(crate) use poll::Poll;
use presumption::Presumption;
pub(crate) use presumption::{BENEFIT_OF_DOUBT, BENEFIT_OF_DOUBT_IF_ALIVE};

/// How long the order of a group that has not been discovered is remembered.
const LONGEST_ORDER: Duration = Duration::from_hours(1);

/// One machine, from before it is ordered on. Pods are booked on slots, since a machine's id is
/// not known until the cloud lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub(crate) u64);

/// Hands out numbers for slots and orders.
#[derive(Debug, Default)]
pub(crate) struct Serials(u64);

impl Serials {
    pub(crate) fn next(&mut self) -> u64 {
        self.0 += 1;
        self.0
    }

    pub(crate) fn slots(&mut self, count: usize) -> Vec<Slot> {
        (0..count).map(|_| Slot(self.next())).collect()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Fleet {
    /// A group keeps its place for good, since plans and removals know it by that.
    pub(crate) groups: Vec<GroupState>,
    places: BTreeMap<Name, usize>,
    pub(crate) discovery: Poll,
    /// When the cloud last gave a first answer about a group, while others are still awaited.
    pub(crate) last_first_answer: Option<Time>,
    /// Whether planning has begun. Groups that are found later do not hold it up.
    pub(crate) has_answered: bool,
    pub(crate) serials: Serials,
    /// When the last order was placed, while any ordered machine is on its way.
    pub(crate) covered_until: Option<Time>,
    /// The first slot that this leader ordered. Slots are numbered upwards.
    pub(crate) first_ordered: Option<Slot>,
}

#[derive(Debug, Default)]
pub(crate) struct GroupState {
    pub(crate) spec: GroupSpec,
    /// Whether the provider no longer offers it. It is then left alone, but its orders are kept.
    pub(crate) is_withdrawn: bool,
    /// The provider's price, and that of `--prices`.
    pub(crate) stated_price: Option<f64>,
    given_price: Option<f64>,
    pub(crate) listing: Poll,
    pub(crate) describing: Poll,
    pub(crate) blueprint: Option<Blueprint>,
    /// By provider id.
    pub(crate) machines: BTreeMap<Name, Machine>,
    /// Oldest first. An order ends once it is answered and all its machines are listed.
    pub(crate) orders: Vec<Order>,
    /// The ids of the machines that the cloud will not delete.
    pub(crate) protected: Vec<Name>,
    pub(crate) presumed: Presumption,
    pub(crate) backoff: Backoff,
    pub(crate) boots: boots::Boots,
    /// The last template that came from a live member.
    pub(crate) learned: Option<Arc<Template>>,
    /// Shapes for which a machine was bought in vain, and until when that is remembered.
    pub(crate) useless_for: Vec<(Arc<Shape>, Time)>,
    /// The fingerprints of machines that are older than the orders, though they may be unlisted.
    elders: BTreeSet<u32>,
}

impl Fleet {
    pub(crate) fn new(settings: &Settings, stored: Stored, now: Time) -> Self {
        let mut fleet = Self { covered_until: stored.covered_until, ..Self::default() };
        for spec in &settings.groups {
            fleet.add(spec.clone(), settings);
        }
        for stored in stored.groups {
            // A group that is missing now may be discovered while its order is still on its way.
            let mut placed = stored.orders.iter().map(|it| it.placed_at).chain(fleet.covered_until);
            let may_return = settings.discovers && placed.any(|at| now.since(at) < LONGEST_ORDER);
            let index = match fleet.index_of(&stored.id) {
                Some(index) => index,
                None if may_return => {
                    let spec = GroupSpec { id: stored.id.clone(), ..GroupSpec::default() };
                    let index = fleet.add(spec, settings);
                    fleet.groups[index].is_withdrawn = true;
                    index
                }
                None => continue,
            };
            for StoredOrder { unlisted, placed_at } in stored.orders {
                let (id, slots) = (fleet.serials.next(), fleet.serials.slots(unlisted.into()));
                fleet.groups[index].orders.push(Order::inherited(id, slots, placed_at));
            }
            let presumed = Presumption::remembering(&stored.listed, &mut fleet.serials);
            (fleet.groups[index].presumed, fleet.groups[index].elders) = (presumed, stored.listed);
        }
        fleet
    }

    pub(crate) fn index_of(&self, group: &str) -> Option<usize> {
        self.places.get(group).copied()
    }

    pub(crate) fn add(&mut self, spec: GroupSpec, settings: &Settings) -> usize {
        let (index, given_price) = (self.groups.len(), settings.prices.get(&spec.id).copied());
        self.places.insert(spec.id.clone(), index);
        self.groups.push(GroupState { spec, given_price, ..GroupState::default() });
        index
    }

    /// The groups that the provider offers now, each after its place.
    pub(crate) fn offered(&self) -> impl Iterator<Item = (usize, &GroupState)> {
        self.groups.iter().enumerate().filter(|(_, group)| !group.is_withdrawn)
    }

    /// The group and the machine with a provider id.
    pub(crate) fn machine(&self, id: &str) -> Option<(usize, &Machine)> {
        let mut groups = self.groups.iter().enumerate();
        groups.find_map(|(index, group)| Some((index, group.machines.get(id)?)))
    }

    pub(crate) fn machine_mut(&mut self, id: &str) -> Option<&mut Machine> {
        self.groups.iter_mut().find_map(|group| group.machines.get_mut(id))
    }

    /// Before a first order from a group that seems empty: if that listing was wrong, the machines
    /// that come back must not pass for the delivery.
    pub(crate) fn note_elders(&mut self, index: usize, cluster: &Cluster) {
        let group = &self.groups[index];
        if group.machines.is_empty() && group.orders.is_empty() {
            let ids = cluster.nodes().filter_map(|(_, node)| node.provider_id.as_ref());
            let listed: FxHashSet<_> =
                self.groups.iter().flat_map(|it| it.machines.keys()).collect();
            let unlisted = ids.filter(|id| !listed.contains(id));
            self.groups[index].elders = unlisted.map(|id| fingerprint(id)).collect();
        }
    }

    pub(crate) fn stored(&self) -> Stored {
        let is_covered = self.covered_until.is_some();
        let awaiting = self.groups.iter().filter(|group| {
            group.unlisted().next().is_some() || (is_covered && group.may_have_booting())
        });
        Stored {
            covered_until: self.covered_until,
            groups: awaiting.map(GroupState::stored).collect(),
        }
    }
}

impl GroupState {
    /// The slots of ordered machines that the cloud does not list yet.
    pub(crate) fn unlisted(&self) -> impl Iterator<Item = Slot> {
        self.orders.iter().flat_map(|order| &order.unlisted).copied()
    }

    /// Whether some machine that was listed, to this leader or the last, may not be ready yet.
    pub(crate) fn may_have_booting(&self) -> bool {
        self.machines.values().any(|it| it.is_upcoming() || it.life == Life::Registered)
            || self.presumed.remembered().next().is_some()
    }

    /// Its size, with what is on order.
    pub(crate) fn target(&self) -> u32 {
        let machines = self.machines.values().filter(|machine| machine.counts());
        (machines.count() + self.unlisted().count()) as u32 + self.presumed.size()
    }

    /// Whether the last listing can be trusted enough to remove a machine by.
    pub(crate) fn is_sure(&self) -> bool {
        !self.is_withdrawn
            && self.listing.is_good()
            && !self.machines.values().any(Machine::is_unaccounted_for)
    }

    pub(crate) fn price(&self) -> f64 {
        let capacity = self.blueprint.as_ref().map(|blueprint| &blueprint.capacity);
        let capacity = capacity.or(self.learned.as_ref().map(|learned| &learned.node().capacity));
        self.stated_price.or(self.given_price).or(capacity.map(default_price)).unwrap_or(0.0)
    }

    pub(crate) fn provision_time(&self, rules: &Upkeep) -> Duration {
        self.spec.options.provision_time.unwrap_or(rules.provision_time)
    }

    pub(crate) fn startup_time(&self, rules: &Upkeep) -> Duration {
        self.spec.options.startup_time.unwrap_or(rules.startup_time)
    }

    pub(crate) fn has_gpus(&self) -> bool {
        self.blueprint.as_ref().is_some_and(|blueprint| blueprint.capacity.gpus() > 0)
    }

    pub(crate) fn gpu_kind(&self, label: Option<&Name>) -> GpuKind {
        let Some(blueprint) = self.blueprint.as_ref().filter(|_| self.has_gpus()) else {
            return GpuKind::default();
        };
        let name = label.and_then(|label| blueprint.labels.get(label)).cloned();
        GpuKind {
            resource: keys::NVIDIA_GPU.into(),
            name: name.unwrap_or_else(|| "generic".into()),
        }
    }

    fn stored(&self) -> StoredGroup {
        let orders = self.orders.iter().map(|order| StoredOrder {
            unlisted: u16::try_from(order.unlisted.len()).unwrap_or(u16::MAX),
            placed_at: order.placed_at,
        });
        let listed = self.machines.keys().map(|id| fingerprint(id));
        StoredGroup {
            id: self.spec.id.clone(),
            orders: orders.collect(),
            listed: listed
                .chain(self.elders.iter().copied())
                .chain(self.presumed.remembered())
                .collect(),
        }
    }
}
