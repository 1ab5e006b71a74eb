//! Fills one machine with as much value as it can: a knapsack in several dimensions.

use super::Packed;
use super::problem::{Problem, Rest, add, copies, take};
use super::values::worth;

/// How much the dimensions other than an item's tightest count against it.
const WEIGHT_OF_ALL_DIMENSIONS: f64 = 0.2;
/// One step takes at most this part of the room, so that other items can even out the shape.
const STEPS_TO_FILL: u32 = 3;
/// Setting up a fill or a step costs as much as looking at so many items.
const OVERHEAD: usize = 8;

/// An item that may still go in.
#[derive(Clone, Copy)]
struct Choice {
    item: usize,
    most: u32,
    value: f64,
}

/// Fills machines of one kind from what is left.
pub struct Filler<'a> {
    problem: &'a Problem,
    kind: usize,
    values: &'a [f64],
    choices: Vec<Choice>,
}

impl<'a> Filler<'a> {
    /// Only the items named are used, and of those only the ones with some value.
    pub fn new(
        problem: &'a Problem,
        kind: usize,
        items: impl Iterator<Item = usize>,
        rest: &Rest,
        values: &'a [f64],
    ) -> Self {
        let holds = &problem.kinds[kind].holds;
        let choices = items
            .map(|item| Choice {
                item,
                most: holds[item].min(rest.counts[item]),
                value: values[item],
            })
            .filter(|choice| choice.most > 0 && choice.value > 0.0)
            .collect();
        Self { problem, kind, values, choices }
    }

    /// One good filling.
    pub fn fill(&self) -> Packed {
        self.complete(None)
    }

    /// The fillings that start from each item in turn, with their worth; the best comes first.
    pub fn fillings(&self) -> Vec<(f64, Packed)> {
        let mut all: Vec<(f64, Packed)> = (0..self.choices.len())
            .map(|first| self.complete(Some(first)))
            .map(|machine| (worth(&machine, self.values), machine))
            .collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        all.dedup_by(|a, b| a.1 == b.1);
        all
    }

    /// Keeps adding the item that would make the most of the room that is left, which favours
    /// items of that room's shape.
    fn complete(&self, first: Option<usize>) -> Packed {
        let problem = self.problem;
        let mut room = problem.kinds[self.kind].room.clone();
        let mut per_room = vec![0.0; room.len()];
        let mut open = self.choices.clone();
        let mut steps: Vec<(usize, u32)> = Vec::new();
        let mut value = 0.0;
        // The best filling seen that stops after some steps and ends with one large item.
        let mut shortcut = (0.0, 0, 0);
        let mut next = first.map(|at| (at, 1));
        loop {
            if let Some((at, count)) = next {
                let choice = &mut open[at];
                take(&mut room, problem.size(choice.item), count);
                choice.most -= count;
                value += choice.value * f64::from(count);
                steps.push((choice.item, count));
            }
            problem.spend(open.len() + OVERHEAD);
            for (per_room, &room) in per_room.iter_mut().zip(&room) {
                *per_room = 1.0 / room.max(1) as f64;
            }
            let (mut best, mut best_gain, mut kept) = (None, 0.0, 0);
            for at in 0..open.len() {
                let choice = open[at];
                let burden = burden(problem.size(choice.item), &room, &per_room);
                let Some(burden) = burden.filter(|_| choice.most > 0) else { continue };
                if best.is_none() || choice.value > best_gain * burden {
                    (best, best_gain) = (Some(kept), choice.value / burden);
                }
                if value + choice.value > shortcut.0 {
                    shortcut = (value + choice.value, steps.len(), choice.item);
                }
                open[kept] = choice;
                kept += 1;
            }
            open.truncate(kept);
            let Some(at) = best else { break };
            let share = copies(problem.size(open[at].item), &room) / STEPS_TO_FILL;
            next = Some((at, share.clamp(1, open[at].most)));
        }
        let (shortcut_value, steps_before, last) = shortcut;
        if shortcut_value > value {
            steps.truncate(steps_before);
            steps.push((last, 1));
        }
        let mut items = Vec::with_capacity(steps.len());
        steps.into_iter().for_each(|(item, count)| add(&mut items, item, count));
        Packed { bin: self.kind, items }
    }
}

/// How much of the room a size takes, never zero; `None` if it does not fit.
fn burden(size: &[i64], room: &[i64], per_room: &[f64]) -> Option<f64> {
    let (mut fits, mut tightest, mut sum) = (true, 1e-30, 0.0);
    for ((&size, &room), per_room) in size.iter().zip(room).zip(per_room) {
        let share = size as f64 * per_room;
        fits &= size <= room;
        tightest = if share > tightest { share } else { tightest };
        sum += share;
    }
    fits.then_some(tightest + sum * WEIGHT_OF_ALL_DIMENSIONS)
}
