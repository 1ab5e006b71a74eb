//! Quick plans: buy the machine that gives the most value for its price, again and again.

use super::Packed;
use super::fill::Filler;
use super::plan::{Plan, top_up};
use super::problem::{Allowance, Problem, Rest};
use super::values::{correct, worth};

const MOST_PASSES: usize = 20;
/// A machine is filled from a sample of at most about so many items, to keep huge inputs cheap.
const MOST_CHOICES: usize = 96;

/// Packs several times, each time with values corrected by the last plan. Leaves the values that
/// led to the best.
pub fn best_of_passes(
    problem: &Problem,
    values: &mut Vec<f64>,
    goal: f64,
    allowance: Allowance,
) -> Plan {
    let pass = |values: &[f64]| complete(problem, Vec::new(), problem.whole.clone(), values);
    let mut best = pass(values);
    let mut trial = values.clone();
    correct(problem, &best, &mut trial);
    if best.score.unpacked > 0 {
        // When stock is short, the count of pods matters and their size does not.
        best.keep_better(pass(&vec![1.0; values.len()]));
    }
    for round in 1..MOST_PASSES {
        let owes_a_retry = round == 1 && best.score.unpacked > 0;
        if best.reaches(goal) || (problem.has_spent(allowance) && !owes_a_retry) {
            break;
        }
        let plan = pass(&trial);
        if plan.score.beats(&best.score) {
            values.clone_from(&trial);
        }
        correct(problem, &plan, &mut trial);
        best.keep_better(plan);
    }
    best
}

/// The best filling known for one kind.
struct Offer {
    machine: Packed,
    value_for_cost: f64,
    /// The items that the kind can hold.
    items: Vec<usize>,
}

impl Offer {
    fn renew(&mut self, problem: &Problem, rest: &Rest, values: &[f64]) {
        let kind = self.machine.bin;
        self.items.retain(|&item| rest.counts[item] > 0);
        problem.spend(self.items.len() / 4);
        let stride = self.items.len().div_ceil(MOST_CHOICES).max(1);
        let sample = self.items.iter().copied().step_by(stride);
        self.machine = Filler::new(problem, kind, sample, rest, values).fill();
        self.value_for_cost = worth(&self.machine, values) / problem.kinds[kind].cost;
    }
}

/// Adds machines until the items or the stock run out.
pub fn complete(
    problem: &Problem,
    mut machines: Vec<Packed>,
    mut rest: Rest,
    values: &[f64],
) -> Plan {
    let mut wanted: Vec<usize> = rest.wanted().map(|(item, _)| item).collect();
    wanted.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let mut offers: Vec<Offer> = (problem.kinds.iter().enumerate())
        .filter(|&(bin, _)| rest.stock[bin] > 0)
        .map(|(bin, kind)| Offer {
            machine: Packed { bin, items: Vec::new() },
            value_for_cost: f64::INFINITY,
            items: wanted.iter().copied().filter(|&item| kind.holds[item] > 0).collect(),
        })
        .collect();
    // Offers seldom improve as items run out, so only the leading one needs to be up to date.
    while let Some(at) = leading(&offers) {
        let offer = &mut offers[at];
        let times = rest.repeats(&offer.machine);
        if times > 0 {
            rest.buy(&offer.machine, times, &mut machines);
        } else {
            offer.renew(problem, &rest, values);
        }
        if offer.machine.items.is_empty() || rest.stock[offer.machine.bin] == 0 {
            offers.remove(at);
        }
    }
    Plan::new(problem, machines, rest)
}

fn leading(offers: &[Offer]) -> Option<usize> {
    (0..offers.len()).min_by(|&a, &b| offers[b].value_for_cost.total_cmp(&offers[a].value_for_cost))
}

/// Makes sure that no plan is worse than first-fit-decreasing on one kind.
pub fn try_single_kinds(problem: &Problem, best: &mut Plan) {
    for (bin, kind) in problem.kinds.iter().enumerate() {
        let refused = problem.whole.wanted().filter(|&(item, _)| kind.holds[item] == 0);
        let refused: u64 = refused.map(|(_, count)| u64::from(count)).sum();
        let least_machines = (0..problem.dimensions)
            .map(|at| problem.total_size(at) / kind.room[at].max(1) as f64)
            .fold(0.0, f64::max);
        let is_too_dear =
            best.score.unpacked == 0 && least_machines * kind.price > best.score.price;
        if refused <= best.score.unpacked && !is_too_dear {
            best.keep_better(first_fit_decreasing(problem, bin));
        }
    }
}

fn first_fit_decreasing(problem: &Problem, bin: usize) -> Plan {
    let kind = &problem.kinds[bin];
    let largest_share = |item: usize| {
        let shares = problem.size(item).iter().zip(&kind.room);
        shares.map(|(&size, &room)| size as f64 / room.max(1) as f64).fold(0.0, f64::max)
    };
    let mut rest = problem.whole.clone();
    let mut order: Vec<usize> = (0..rest.counts.len()).filter(|&at| kind.holds[at] > 0).collect();
    order.sort_by(|&a, &b| largest_share(b).total_cmp(&largest_share(a)));
    let mut machines = Vec::new();
    while rest.stock[bin] > 0 && !order.is_empty() {
        let mut machine = Packed { bin, items: Vec::new() };
        top_up(problem, &mut machine, &order, &mut rest);
        rest.stock[bin] -= 1;
        rest.buy(&machine, rest.repeats(&machine), &mut machines);
        machines.push(machine);
        order.retain(|&item| rest.counts[item] > 0);
    }
    Plan::new(problem, machines, rest)
}
