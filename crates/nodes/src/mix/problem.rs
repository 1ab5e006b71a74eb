//! The input, made regular: equal kinds merged, odd numbers tamed, and work counted.

use std::cell::Cell;

use super::{Bin, Item, Packed};

/// What a machine costs on top of its price, as a share of the dearest price. It makes free
/// machines comparable, and fewer machines better.
const COST_OF_A_MACHINE: f64 = 1e-6;
/// Stands in for a price that is infinite or no number.
const HIGHEST_PRICE: f64 = 1e12;

/// One or more bins that differ only in their stock.
pub struct Kind {
    /// The caller's indexes, in order.
    bins: Vec<usize>,
    pub room: Vec<i64>,
    pub price: f64,
    /// The price on a scale of about zero to one, and never zero.
    pub cost: f64,
    /// For each item, how many an empty machine holds.
    pub holds: Vec<u32>,
}

/// What is still to be packed, and what can still be bought.
#[derive(Clone)]
pub struct Rest {
    pub counts: Vec<u32>,
    pub stock: Vec<u32>,
}

/// Kinds are ordered by price. Items keep the caller's indexes.
pub struct Problem {
    pub kinds: Vec<Kind>,
    pub dimensions: usize,
    pub whole: Rest,
    sizes: Vec<i64>,
    work: Cell<u64>,
}

/// The count of work at which a method must stop.
#[derive(Clone, Copy)]
pub struct Allowance(u64);

impl Problem {
    pub fn new(bins: &[Bin], items: &[Item]) -> Self {
        let longest = items.iter().map(|item| item.size.len()).max().unwrap_or(0);
        let used: Vec<usize> = (0..longest)
            .filter(|&dimension| items.iter().any(|item| amount(&item.size, dimension) > 0))
            .collect();
        let in_use = |all: &[i64]| used.iter().map(|&at| amount(all, at)).collect::<Vec<_>>();
        let sizes: Vec<Vec<i64>> = items.iter().map(|item| in_use(&item.size)).collect();

        let mut kinds: Vec<Kind> = Vec::new();
        for (index, bin) in bins.iter().enumerate().filter(|(_, bin)| bin.stock > 0) {
            let room = in_use(&bin.room);
            let price = if bin.price < HIGHEST_PRICE { bin.price.max(0.0) } else { HIGHEST_PRICE };
            let held = |(item, size): (&Item, &Vec<i64>)| {
                let cap = item.most_per_bin.get(index).copied().unwrap_or(0);
                cap.min(item.count).min(copies(size, &room))
            };
            let holds: Vec<u32> = items.iter().zip(&sizes).map(held).collect();
            let is_equal =
                |kind: &&mut Kind| kind.price == price && kind.room == room && kind.holds == holds;
            if let Some(equal) = kinds.iter_mut().find(is_equal) {
                equal.bins.push(index);
            } else if holds.iter().any(|&count| count > 0) {
                kinds.push(Kind { bins: vec![index], room, price, cost: 0.0, holds });
            }
        }
        kinds.sort_by(|a, b| a.price.total_cmp(&b.price));
        let dearest = kinds.last().map_or(0.0, |kind| kind.price).max(f64::MIN_POSITIVE);
        for kind in &mut kinds {
            kind.cost = kind.price / dearest + COST_OF_A_MACHINE;
        }

        let stock_of =
            |kind: &Kind| kind.bins.iter().map(|&at| bins[at].stock).fold(0, u32::saturating_add);
        let fits_somewhere = |item: usize| kinds.iter().any(|kind| kind.holds[item] > 0);
        let counts = (items.iter().enumerate())
            .map(|(index, item)| if fits_somewhere(index) { item.count } else { 0 })
            .collect();
        let whole = Rest { counts, stock: kinds.iter().map(stock_of).collect() };
        Self { kinds, dimensions: used.len(), whole, sizes: sizes.concat(), work: Cell::new(0) }
    }

    pub fn size(&self, item: usize) -> &[i64] {
        &self.sizes[item * self.dimensions..][..self.dimensions]
    }

    /// The room that a kind has left with these items in it; `None` if they do not fit.
    pub fn room_left(&self, kind: usize, items: &[(usize, u32)]) -> Option<Vec<i64>> {
        let kind = &self.kinds[kind];
        self.spend(items.len());
        if items.iter().any(|&(item, count)| count > kind.holds[item]) {
            return None;
        }
        let mut room = kind.room.clone();
        for &(item, count) in items {
            take(&mut room, self.size(item), count);
            if room.iter().any(|&left| left < 0) {
                return None;
            }
        }
        Some(room)
    }

    /// A cost that no plan for all items can beat: that of the hardest item or dimension alone.
    pub fn least_cost(&self) -> f64 {
        let cheapest = self.kinds.first().map_or(0.0, |kind| kind.cost);
        let bound = |need: f64, offer: &dyn Fn(&Kind) -> f64| {
            let most = self.kinds.iter().map(offer).fold(0.0, f64::max);
            let rate = self.kinds.iter().map(|kind| offer(kind) / kind.cost).fold(0.0, f64::max);
            (need / rate).max((need / most - 1e-9).ceil() * cheapest)
        };
        let by_item = (self.whole.wanted())
            .map(|(item, count)| bound(count.into(), &|kind| kind.holds[item].into()));
        let by_dimension =
            (0..self.dimensions).map(|at| bound(self.total_size(at), &|kind| kind.room[at] as f64));
        by_item.chain(by_dimension).fold(0.0, f64::max)
    }

    /// What all items together need in one dimension.
    pub fn total_size(&self, dimension: usize) -> f64 {
        let need = |(item, count)| self.size(item)[dimension] as f64 * f64::from(count);
        self.whole.wanted().map(need).sum()
    }

    pub fn spend(&self, work: usize) {
        self.work.set(self.work.get().saturating_add(work as u64));
    }

    /// Allows so much more work from now.
    pub fn allow(&self, work: u64) -> Allowance {
        Allowance(self.work.get().saturating_add(work))
    }

    /// Allows a share of what is left of an allowance.
    pub fn part_of(&self, allowance: Allowance, share: f64) -> Allowance {
        self.allow((allowance.0.saturating_sub(self.work.get()) as f64 * share) as u64)
    }

    pub fn has_spent(&self, allowance: Allowance) -> bool {
        self.work.get() >= allowance.0
    }

    /// Gives each machine the first of its kind's bins that is still in stock.
    pub fn in_callers_terms(&self, mut machines: Vec<Packed>, bins: &[Bin]) -> Vec<Packed> {
        let mut stock: Vec<u32> = bins.iter().map(|bin| bin.stock).collect();
        for machine in &mut machines {
            let equal_bins = &self.kinds[machine.bin].bins;
            machine.bin = *equal_bins.iter().find(|&&bin| stock[bin] > 0).unwrap_or(&equal_bins[0]);
            stock[machine.bin] = stock[machine.bin].saturating_sub(1);
        }
        machines.sort_by_key(|machine| machine.bin);
        machines
    }
}

impl Kind {
    /// The caller's index that breaks ties.
    pub fn rank(&self) -> u64 {
        self.bins[0] as u64
    }
}

impl Rest {
    /// The items that are left, each with how many.
    pub fn wanted(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.counts.iter().copied().enumerate().filter(|&(_, count)| count > 0)
    }

    pub fn pods(&self) -> u64 {
        self.counts.iter().copied().map(u64::from).sum()
    }

    /// How many machines just like this one could be bought and filled.
    pub fn repeats(&self, machine: &Packed) -> u32 {
        let by_item = machine.items.iter().map(|&(item, count)| self.counts[item] / count);
        by_item.min().unwrap_or(0).min(self.stock[machine.bin])
    }

    /// The machine without the items that have run out.
    pub fn trim(&self, machine: &Packed) -> Packed {
        let items = machine.items.iter().map(|&(item, count)| (item, count.min(self.counts[item])));
        Packed { bin: machine.bin, items: items.filter(|&(_, count)| count > 0).collect() }
    }

    /// Buys a machine at most [`Rest::repeats`] times.
    pub fn buy(&mut self, machine: &Packed, times: u32, machines: &mut Vec<Packed>) {
        self.stock[machine.bin] -= times;
        for &(item, count) in &machine.items {
            self.counts[item] -= count * times;
        }
        machines.extend(std::iter::repeat_n(machine, times as usize).cloned());
    }

    pub fn give_back(&mut self, machine: &Packed) {
        self.stock[machine.bin] += 1;
        for &(item, count) in &machine.items {
            self.counts[item] += count;
        }
    }
}

fn amount(amounts: &[i64], dimension: usize) -> i64 {
    amounts.get(dimension).map_or(0, |&amount| amount.max(0))
}

/// How many times a size fits into a room that is not negative.
pub fn copies(size: &[i64], room: &[i64]) -> u32 {
    let by_dimension = room.iter().zip(size).filter_map(|(room, &size)| room.checked_div(size));
    by_dimension.min().and_then(|count| count.try_into().ok()).unwrap_or(u32::MAX)
}

/// Takes `count` of a size out of a room; no more than an empty machine holds, so none overflows.
pub fn take(room: &mut [i64], size: &[i64], count: u32) {
    for (room, size) in room.iter_mut().zip(size) {
        *room -= size * i64::from(count);
    }
}

/// Adds to a list of items that is ordered by index.
pub fn add(items: &mut Vec<(usize, u32)>, item: usize, count: u32) {
    match items.binary_search_by_key(&item, |&(item, _)| item) {
        Ok(at) => items[at].1 += count,
        Err(at) => items.insert(at, (item, count)),
    }
}
