//! A set of machines, and what makes one better than another.

use super::Packed;
use super::problem::{Problem, Rest, add, copies, take};

/// Sums of prices that differ by less than this share are equal: the rest is rounding.
const ROUNDING: f64 = 1e-11;

/// What plans are compared by, in this order.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub unpacked: u64,
    pub price: f64,
    machines: u64,
    ranks: u64,
}

impl Score {
    pub fn with_machine(self, problem: &Problem, kind: usize) -> Self {
        let kind = &problem.kinds[kind];
        Self {
            unpacked: self.unpacked,
            price: self.price + kind.price,
            machines: self.machines + 1,
            ranks: self.ranks + kind.rank(),
        }
    }

    pub fn with_unpacked(self, pods: u64) -> Self {
        Self { unpacked: self.unpacked + pods, ..self }
    }

    pub fn of(problem: &Problem, machines: &[Packed], unpacked: u64) -> Self {
        let empty = Self::default().with_unpacked(unpacked);
        machines.iter().fold(empty, |score, machine| score.with_machine(problem, machine.bin))
    }

    pub fn beats(&self, other: &Self) -> bool {
        if self.unpacked != other.unpacked {
            self.unpacked < other.unpacked
        } else if (self.price - other.price).abs() > self.price * ROUNDING {
            self.price < other.price
        } else {
            (self.machines, self.ranks) < (other.machines, other.ranks)
        }
    }
}

/// Machines, whose `bin` is the index of a kind of the problem, and what they leave.
pub struct Plan {
    pub machines: Vec<Packed>,
    pub rest: Rest,
    pub score: Score,
    cost: f64,
}

impl Plan {
    /// Finishes a plan: shrinks each machine, and fills spare room with what was left out.
    pub fn new(problem: &Problem, mut machines: Vec<Packed>, mut rest: Rest) -> Self {
        let mut left_out: Vec<usize> = rest.wanted().map(|(item, _)| item).collect();
        for machine in &mut machines {
            top_up(problem, machine, &left_out, &mut rest);
            left_out.retain(|&item| rest.counts[item] > 0);
            shrink(problem, machine, &mut rest);
        }
        let score = Score::of(problem, &machines, rest.pods());
        let cost = machines.iter().map(|machine| problem.kinds[machine.bin].cost).sum();
        Self { machines, rest, score, cost }
    }

    /// Whether it packs everything at no more than this cost.
    pub fn reaches(&self, cost: f64) -> bool {
        self.score.unpacked == 0 && self.cost <= cost * (1.0 + 1e-9)
    }

    pub fn keep_better(&mut self, other: Self) {
        if other.score.beats(&self.score) {
            *self = other;
        }
    }
}

fn shrink(problem: &Problem, machine: &mut Packed, rest: &mut Rest) {
    let serves =
        |&kind: &usize| rest.stock[kind] > 0 && problem.room_left(kind, &machine.items).is_some();
    if let Some(cheaper) = (0..machine.bin).find(serves) {
        rest.stock[machine.bin] += 1;
        rest.stock[cheaper] -= 1;
        machine.bin = cheaper;
    }
}

/// Adds as many of each item as fit, in the order given.
pub fn top_up(problem: &Problem, machine: &mut Packed, order: &[usize], rest: &mut Rest) {
    if order.is_empty() {
        return;
    }
    let Some(mut room) = problem.room_left(machine.bin, &machine.items) else { return };
    problem.spend(order.len());
    for &item in order {
        let size = problem.size(item);
        if size.iter().zip(&room).any(|(size, room)| size > room) {
            continue;
        }
        let held = machine.items.iter().find(|held| held.0 == item).map_or(0, |held| held.1);
        let allowed = problem.kinds[machine.bin].holds[item] - held;
        let count = allowed.min(rest.counts[item]).min(copies(size, &room));
        if count > 0 {
            take(&mut room, size, count);
            add(&mut machine.items, item, count);
            rest.counts[item] -= count;
        }
    }
}
