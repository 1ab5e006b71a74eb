//! The best plan for a handful of pods, by trying every way to split them into machines.

use rustc_hash::FxHashMap;

use super::Packed;
use super::plan::{Plan, Score};
use super::problem::{Allowance, Problem, Rest, add};

const MOST_PODS: u64 = 10;
/// Scarce kinds multiply the states. Beyond this much work the other methods take over.
const MOST_WORK: u64 = 300_000;

/// A set of pods, one bit each.
type Pods = usize;
/// How many machines of each scarce kind are bought, four bits each.
type Bought = u128;

/// The best way to go on from some state.
#[derive(Clone, Copy, Default)]
struct Step {
    score: Score,
    pods: Pods,
    /// The kind that takes those pods; `None` if they are left out.
    kind: Option<usize>,
}

struct Search<'a> {
    problem: &'a Problem,
    stock: &'a [u32],
    /// For each set of pods, the kinds that hold it, up to the first that cannot run out.
    homes: Vec<Vec<usize>>,
    /// For each scarce kind, the place of its bits.
    shifts: Vec<Option<u32>>,
    known: FxHashMap<(Pods, Bought), Step>,
    allowance: Allowance,
}

/// `None` if there are too many pods or too many scarce kinds.
pub fn solve(problem: &Problem, rest: &Rest) -> Option<Plan> {
    if rest.pods() > MOST_PODS {
        return None;
    }
    let pods: Vec<usize> =
        rest.wanted().flat_map(|(item, count)| std::iter::repeat_n(item, count as usize)).collect();
    let mut places = (0..Bought::BITS).step_by(4);
    let mut shifts = Vec::new();
    for &stock in &rest.stock {
        let is_scarce = (1..pods.len()).contains(&(stock as usize));
        shifts.push(if is_scarce { Some(places.next()?) } else { None });
    }
    let homes_of = |set: Pods| {
        let items = items_in(&pods, set);
        let mut homes = Vec::new();
        for kind in (0..problem.kinds.len()).filter(|&kind| rest.stock[kind] > 0) {
            if problem.room_left(kind, &items).is_some() {
                homes.push(kind);
                if shifts[kind].is_none() {
                    break;
                }
            }
        }
        homes
    };
    let homes = (0..1 << pods.len()).map(homes_of).collect();
    let (known, allowance) = (FxHashMap::default(), problem.allow(MOST_WORK));
    let mut search = Search { problem, stock: &rest.stock, homes, shifts, known, allowance };

    let (mut left, mut bought) = ((1 << pods.len()) - 1, 0);
    let (mut rest, mut machines) = (rest.clone(), Vec::new());
    while left != 0 {
        let step = search.best(left, bought)?;
        if let Some(bin) = step.kind {
            rest.buy(&Packed { bin, items: items_in(&pods, step.pods) }, 1, &mut machines);
            bought = search.buy(bought, bin)?;
        }
        left ^= step.pods;
    }
    Some(Plan::new(problem, machines, rest))
}

fn items_in(pods: &[usize], set: Pods) -> Vec<(usize, u32)> {
    let mut items = Vec::new();
    for (_, &item) in pods.iter().enumerate().filter(|(bit, _)| set >> bit & 1 == 1) {
        add(&mut items, item, 1);
    }
    items
}

impl Search<'_> {
    /// `None` if the kind is sold out.
    fn buy(&self, bought: Bought, kind: usize) -> Option<Bought> {
        let Some(shift) = self.shifts[kind] else { return Some(bought) };
        (bought >> shift & 0xf < self.stock[kind].into()).then(|| bought + (1 << shift))
    }

    /// `None` if the work has run out.
    fn best(&mut self, left: Pods, bought: Bought) -> Option<Step> {
        if left == 0 {
            return Some(Step::default());
        }
        self.problem.spend(1);
        if let Some(&step) = self.known.get(&(left, bought)) {
            return Some(step);
        }
        if self.problem.has_spent(self.allowance) {
            return None;
        }
        // The first pod is either left out, or shares a machine with some of the others.
        let first = 1 << left.trailing_zeros();
        let others = left ^ first;
        let score = self.best(others, bought)?.score.with_unpacked(1);
        let mut best = Step { score, pods: first, kind: None };
        let subsets = std::iter::successors(Some(others), |set| Some(set.checked_sub(1)? & others));
        for pods in subsets.map(|mates| mates | first) {
            for at in 0..self.homes[pods].len() {
                let kind = self.homes[pods][at];
                let Some(bought) = self.buy(bought, kind) else { continue };
                let score = self.best(left ^ pods, bought)?.score.with_machine(self.problem, kind);
                if score.beats(&best.score) {
                    best = Step { score, pods, kind: Some(kind) };
                }
            }
        }
        self.known.insert((left, bought), best);
        Some(best)
    }
}
