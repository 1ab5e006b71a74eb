//! The cheapest mix of machines for a list of items: pure arithmetic, with no Kubernetes in it.
//!
//! ```text
//! bins, items --> problem --+--> exact (a handful of pods) -------------------------+--> machines
//!                           +--> greedy --> columns (an LP, if small) --> improve --+
//! ```
//!
//! This is cutting stock in several dimensions. Every method is bounded by counted work, so the
//! same input always gives the same plan, and the best plan of any method is kept.

mod columns;
mod exact;
mod fill;
mod greedy;
mod improve;
mod plan;
mod problem;
#[cfg(test)]
mod tests;
mod values;

use plan::Plan;
use problem::Problem;

/// Work is counted in looks at one item, about ten nanoseconds each. A small batch gets less of it,
/// because somebody is waiting for the answer and there is little to gain.
const WORK_PER_POD: u64 = 15_000;
const LEAST_WORK: u64 = 200_000;
const MOST_WORK: u64 = 10_000_000;
/// The work for inputs with too many items for the LP, where more of it gains little.
const MOST_WORK_WITHOUT_LP: u64 = 3_000_000;

/// A kind of machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Bin {
    /// Its room in each dimension.
    pub room: Vec<i64>,
    /// Its price, which may be zero.
    pub price: f64,
    /// How many can be bought.
    pub stock: u32,
}

/// Some number of interchangeable pods.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// What one needs in each dimension.
    pub size: Vec<i64>,
    /// How many there are.
    pub count: u32,
    /// For each kind of machine, how many one of them may hold; zero where none can run there.
    pub most_per_bin: Vec<u32>,
}

/// One machine and what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    /// The index of its kind.
    pub bin: usize,
    /// Indexes of items, each with how many.
    pub items: Vec<(usize, u32)>,
}

/// Packs as many items as the stock allows, at the lowest price found within a budget of work.
///
/// Ties go to fewer machines, then to kinds that come first. A size of zero fits any room.
pub fn cheapest(bins: &[Bin], items: &[Item]) -> Vec<Packed> {
    let problem = Problem::new(bins, items);
    let plan = exact::solve(&problem, &problem.whole).unwrap_or_else(|| search(&problem));
    problem.in_callers_terms(plan.machines, bins)
}

fn search(problem: &Problem) -> Plan {
    let suits_lp = problem.whole.wanted().count() <= columns::MOST_ITEMS;
    let most_work = if suits_lp { MOST_WORK } else { MOST_WORK_WITHOUT_LP };
    let work = problem.whole.pods().saturating_mul(WORK_PER_POD).clamp(LEAST_WORK, most_work);
    let mut goal = problem.least_cost();
    let mut values = values::estimate(problem);

    let greedy_work = if suits_lp { work / 10 } else { work * 3 / 4 };
    let mut best = greedy::best_of_passes(problem, &mut values, goal, problem.allow(greedy_work));
    greedy::try_single_kinds(problem, &mut best);
    if suits_lp && !best.reaches(goal) {
        let relaxed = columns::dive(problem, &values, &mut best, problem.allow(work * 13 / 20));
        goal = goal.max(relaxed.unwrap_or(goal));
    }
    improve::repack(problem, &values, best, goal, problem.allow(work / 4))
}
