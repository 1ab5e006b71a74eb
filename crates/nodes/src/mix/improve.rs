//! Polishes a plan: empties a few machines, wasteful ones above all, and packs their items afresh.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::plan::{Plan, Score};
use super::problem::{Allowance, Problem};
use super::values::worth;
use super::{Packed, exact, greedy};

const MOST_MACHINES_AT_ONCE: usize = 5;
/// Up to so many pods, the exact method is as quick as the greedy one.
const MOST_PODS_FOR_EXACT: u64 = 5;
/// Values are shaken by up to this share, so that the same items can come out another way.
const NOISE: f64 = 0.25;
/// The search ends after so many tries without a gain, for each different machine.
const PATIENCE: usize = 60;

pub fn repack(
    problem: &Problem,
    values: &[f64],
    plan: Plan,
    goal: f64,
    allowance: Allowance,
) -> Plan {
    if plan.reaches(goal) || plan.machines.is_empty() {
        return plan;
    }
    let Plan { mut machines, mut rest, .. } = plan;
    let mut random = StdRng::seed_from_u64(0);
    let mut shaken = values.to_vec();
    let waste = |machine: &Packed| problem.kinds[machine.bin].cost - worth(machine, values);
    let patience = PATIENCE * machines.chunk_by(|a, b| a == b).count();
    let mut fruitless = 0;
    while fruitless < patience && !problem.has_spent(allowance) {
        let mut emptied = Vec::new();
        for turn in 0..random.random_range(2..=MOST_MACHINES_AT_ONCE).min(machines.len()) {
            // The most wasteful of a sample; samples shrink, so that good machines take part too.
            let sample_size = (machines.len() / 2).min(32) >> (2 * turn);
            let sample = (0..=sample_size).map(|_| random.random_range(0..machines.len()));
            let worst =
                sample.map(|at| (at, waste(&machines[at]))).max_by(|a, b| a.1.total_cmp(&b.1));
            emptied.extend(worst.map(|(at, _)| machines.swap_remove(at)));
        }
        let before = Score::of(problem, &emptied, rest.pods());
        let mut freed = rest.clone();
        emptied.iter().for_each(|machine| freed.give_back(machine));
        for (item, _) in freed.wanted() {
            shaken[item] = values[item] * (1.0 + random.random_range(-NOISE..NOISE));
        }
        problem.spend(100 + values.len() / 2 + 20 * problem.kinds.len());

        let is_tiny = freed.pods() <= MOST_PODS_FOR_EXACT;
        let after = (is_tiny.then(|| exact::solve(problem, &freed)).flatten())
            .unwrap_or_else(|| greedy::complete(problem, Vec::new(), freed, &shaken));
        let has_gained = after.score.beats(&before);
        fruitless = if has_gained { 0 } else { fruitless + 1 };
        // An equal plan is taken too: it may open the way to a better one.
        if before.beats(&after.score) {
            machines.extend(emptied);
        } else {
            rest = after.rest;
            if has_gained && after.score.unpacked == 0 && before.unpacked == 0 {
                let (new, stock) = (&after.machines, &mut rest.stock);
                while !problem.has_spent(allowance)
                    && exchange(problem, &mut machines, &emptied, new, stock)
                {}
            }
            machines.extend(after.machines);
        }
    }
    Plan::new(problem, machines, rest)
}

/// Makes a gainful exchange once more, if the plan has more of the old machines and stock allows.
fn exchange(
    problem: &Problem,
    machines: &mut Vec<Packed>,
    old: &[Packed],
    new: &[Packed],
    stock: &mut [u32],
) -> bool {
    problem.spend(machines.len() / 8);
    let needed = |bin: usize| new.iter().filter(|machine| machine.bin == bin).count();
    if new.iter().any(|machine| needed(machine.bin) > stock[machine.bin] as usize) {
        return false;
    }
    let mut places = Vec::new();
    for machine in old {
        match (0..machines.len()).find(|at| machines[*at] == *machine && !places.contains(at)) {
            Some(at) => places.push(at),
            None => return false,
        }
    }
    places.sort_unstable();
    for &at in places.iter().rev() {
        stock[machines.swap_remove(at).bin] += 1;
    }
    for machine in new {
        stock[machine.bin] -= 1;
        machines.push(machine.clone());
    }
    true
}
