//! The cheapest mix over all groups.
//!
//! First fit settles which pods can be placed, and in which zones. The [`mix`] solver then packs
//! those pods better by arithmetic alone, and its answer counts only if the filters confirm it.

use std::cmp::Reverse;
use std::sync::Arc;

use bellows_model::{Name, Pod, Resource, Resources, Shape};
use rustc_hash::FxHashMap;

use super::shop::{Shop, Trial};
use crate::Scene;
use crate::mix::{self, Bin, Item, Packed};
use crate::sim::{ClassId, Finders, Guest, HostId, Sim};

/// Up to this many pods times groups, other ways of buying are tried as well, such as each group
/// alone. That finds what the solver cannot see, such as pods that must share a node.
pub(super) const SMALL_PURCHASE: usize = 20_000;

/// Lower is better: more pods of each priority from the top, then a lower price, then fewer
/// machines.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Demerit(Reverse<Vec<i32>>, i64, usize);

impl Demerit {
    pub(super) fn of<'a>(
        scene: &Scene<'_>,
        served: impl Iterator<Item = &'a Pod>,
        machines: &[usize],
    ) -> Self {
        let mut served: Vec<i32> = served.map(|pod| pod.shape.priority).collect();
        served.sort_unstable_by_key(|priority| Reverse(*priority));
        let price: f64 = machines.iter().map(|&group| scene.groups[group].price).sum();
        // In millionths, so that rounding errors do not decide between equal prices.
        Self(Reverse(served), (price * 1e6).round() as i64, machines.len())
    }
}

/// What makes pods interchangeable to the solver.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Likeness<'a> {
    requests: &'a Resources,
    drivers: Vec<&'a Name>,
    most_per_bin: Vec<u32>,
    /// A cap per machine binds only pods of one shape.
    capped_shape: Option<*const Shape>,
}

/// The pods of a first fit, as the solver's items.
#[derive(Default)]
struct Items<'a> {
    kinds: Vec<(Likeness<'a>, u32)>,
    /// Each pod on a new machine with its item, in the order of placing.
    guests: Vec<(Guest<'a>, usize)>,
}

impl<'a> Shop<'a, '_> {
    pub(super) fn cheapest(
        &self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
    ) -> Trial<'a> {
        let first_fit = self.first_fit(sim, finders, guests, groups);
        let is_plain = matches!(guests, [only] if !sim.depends_on_others(only.class));
        if is_plain || first_fit.placed.is_empty() {
            return first_fit;
        }
        let repacked = self.repacked(sim, finders, guests, groups, &first_fit);
        let mut trials = vec![first_fit, repacked];
        if groups.len() > 1 && guests.len() * groups.len() <= SMALL_PURCHASE {
            let alone = groups.iter().map(std::slice::from_ref);
            trials.extend(alone.map(|group| self.first_fit(sim, finders, guests, group)));
        }
        trials.into_iter().min_by_key(|trial| self.demerit(trial)).unwrap_or_default()
    }

    fn demerit(&self, trial: &Trial<'a>) -> Demerit {
        let loads = trial.machines.iter().zip(trial.loads());
        let used: Vec<_> = loads.filter(|(_, load)| !load.is_empty()).map(|(it, _)| *it).collect();
        Demerit::of(&self.scene, trial.placed.iter().map(|(guest, _)| guest.pod), &used)
    }

    fn repacked(
        &self,
        sim: &mut Sim<'a>,
        finders: &Finders,
        guests: &[Guest<'a>],
        groups: &[usize],
        first_fit: &Trial<'a>,
    ) -> Trial<'a> {
        let items = self.items(sim, groups, first_fit);
        let packed = self.solve(groups, &items);
        let mut packing = self.packing(sim, finders, groups);
        sim.rehearse(|sim| {
            let mut seats: Vec<Vec<HostId>> = vec![Vec::new(); items.kinds.len()];
            for machine in &packed {
                let Some(host) = packing.add_host(sim, groups[machine.bin]) else { continue };
                packing.count(groups[machine.bin]);
                for &(item, count) in &machine.items {
                    seats[item].extend(std::iter::repeat_n(host, count as usize));
                }
            }
            let kept = first_fit.placed.iter().filter(|(_, host)| *host < first_fit.first_host);
            let moved =
                items.guests.iter().filter_map(|&(it, item)| Some((it, seats[item].pop()?)));
            let mut placed: Vec<_> = kept.copied().chain(moved).collect();
            placed.retain(|&(guest, host)| sim.place_on_trust(guest, host));
            placed.retain(|&(guest, _)| sim.confirm(guest));
            packing.trial.placed = placed;
            let left = guests.iter().filter(|guest| sim.location(guest.id).is_none());
            packing.fill(sim, left.copied().collect());
        });
        packing.trial
    }

    fn items(&self, sim: &Sim<'a>, groups: &[usize], first_fit: &Trial<'a>) -> Items<'a> {
        let mut items = Items::default();
        let mut by_likeness: FxHashMap<Likeness<'a>, usize> = FxHashMap::default();
        let mut by_origin: FxHashMap<(ClassId, usize), usize> = FxHashMap::default();
        for &(guest, host) in &first_fit.placed {
            let Some(machine) = host.checked_sub(first_fit.first_host) else { continue };
            let origin = first_fit.machines[machine];
            let item = *by_origin.entry((guest.family, origin)).or_insert_with(|| {
                let likeness = self.likeness(sim, groups, guest, origin);
                *by_likeness.entry(likeness).or_insert_with_key(|likeness| {
                    items.kinds.push((likeness.clone(), 0));
                    items.kinds.len() - 1
                })
            });
            items.kinds[item].1 += 1;
            items.guests.push((guest, item));
        }
        items
    }

    fn likeness(
        &self,
        sim: &Sim<'a>,
        groups: &[usize],
        guest: Guest<'a>,
        origin: usize,
    ) -> Likeness<'a> {
        let most = sim.most_per_host(guest.class);
        let most_in = |&group: &usize| {
            if self.can_move(sim, guest.family, origin, group) { most } else { 0 }
        };
        Likeness {
            requests: &guest.pod.shape.requests,
            drivers: sim.drivers(guest.class).collect(),
            most_per_bin: groups.iter().map(most_in).collect(),
            capped_shape: (most < u32::MAX).then_some(Arc::as_ptr(&guest.pod.shape)),
        }
    }

    /// Whether a family could go to another group and stay in all the domains that matter to it.
    pub(super) fn can_move(&self, sim: &Sim<'a>, family: ClassId, from: usize, to: usize) -> bool {
        let label = |group: usize, key: &str| self.scene.template(group)?.node.labels.get(key);
        self.suits(family, to)
            && sim.wide_keys(family).all(|key| label(from, key) == label(to, key))
    }

    fn solve(&self, groups: &[usize], items: &Items<'a>) -> Vec<Packed> {
        let likenesses = || items.kinds.iter().map(|(likeness, _)| likeness);
        let requested = likenesses().flat_map(|it| it.requests.iter().map(|(name, _)| name));
        let resources: Vec<Resource> = distinct(requested);
        let drivers: Vec<&Name> = distinct(likenesses().flat_map(|it| it.drivers.iter().copied()));

        let bins = groups.iter().map(|&index| {
            let (group, template) = (&self.scene.groups[index], self.scene.template(index));
            let free = resources.iter().map(|name| template.map_or(0, |it| it.free.get(name)));
            let attachable = drivers.iter().map(|driver| {
                let limits = template.into_iter().flat_map(|template| &template.csi_limits);
                let mut limits = limits.filter(|(limited, _)| limited == *driver);
                i64::from(limits.next().map_or(u32::MAX, |(_, limit)| *limit))
            });
            let stock = group.max.saturating_sub(self.totals.size(index));
            Bin { room: free.chain(attachable).collect(), price: group.price, stock }
        });
        let items = items.kinds.iter().map(|(likeness, count)| {
            let requests = resources.iter().map(|resource| likeness.requests.get(resource));
            let volumes_of = |driver| likeness.drivers.iter().filter(|it| *it == driver).count();
            let size = requests.chain(drivers.iter().map(|it| volumes_of(it) as i64)).collect();
            Item { size, count: *count, most_per_bin: likeness.most_per_bin.clone() }
        });
        mix::cheapest(&bins.collect::<Vec<_>>(), &items.collect::<Vec<_>>())
    }
}

fn distinct<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.collect::<std::collections::BTreeSet<T>>().into_iter().collect()
}
