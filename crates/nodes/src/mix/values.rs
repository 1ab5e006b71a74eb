//! What each item is worth: the part of a machine's cost that it should bear.

use super::Packed;
use super::plan::Plan;
use super::problem::Problem;

const PRICING_ROUNDS: u32 = 24;
/// How much of a value comes from packing the item alone, which puts awkward items first.
const WEIGHT_OF_PACKING_ALONE: f64 = 0.1;
/// How far one plan moves a value towards what the item cost in it.
const CORRECTION: f64 = 0.5;
/// Keeps values that are raised again and again finite.
const HIGHEST_VALUE: f64 = 1e9;

/// A first guess, as if items were fluid. Each kind's cost is split over its dimensions, items flow
/// to the kind where they cost least, and the dimensions that fill up first grow dearer.
pub fn estimate(problem: &Problem) -> Vec<f64> {
    let dimensions = problem.dimensions;
    let mut values = vec![0.0; problem.whole.counts.len()];
    let mut weights = vec![vec![1.0; dimensions]; problem.kinds.len()];
    let mut rounds_counted = 0.0;
    for round in 0..PRICING_ROUNDS {
        let rates: Vec<Vec<f64>> =
            (0..weights.len()).map(|kind| unit_costs(problem, kind, &weights[kind])).collect();
        let mut loads = vec![vec![0.0; dimensions]; problem.kinds.len()];
        // Early rounds are far from the balance, so later ones count for more.
        let emphasis = f64::from(round);
        rounds_counted += emphasis;
        for (item, count) in problem.whole.wanted() {
            let size = problem.size(item);
            let cost_on = |kind: usize| -> f64 {
                size.iter().zip(&rates[kind]).map(|(&size, rate)| size as f64 * rate).sum()
            };
            let offers = homes(problem, item).map(|kind| (kind, cost_on(kind)));
            let Some((kind, cost)) = offers.min_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
            values[item] += cost * emphasis;
            for (at, load) in loads[kind].iter_mut().enumerate() {
                let room = problem.kinds[kind].room[at].max(1);
                *load += f64::from(count) * size[at] as f64 / room as f64;
            }
        }
        for (weights, loads) in weights.iter_mut().zip(&loads) {
            let fullest = loads.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            for (weight, load) in weights.iter_mut().zip(loads) {
                *weight *= 1.0 + load / fullest;
            }
        }
    }
    for (item, _) in problem.whole.wanted() {
        let alone = homes(problem, item)
            .map(|kind| &problem.kinds[kind])
            .map(|kind| kind.cost / f64::from(kind.holds[item]))
            .fold(f64::INFINITY, f64::min);
        let fluid = values[item] / rounds_counted;
        values[item] = fluid + (alone - fluid) * WEIGHT_OF_PACKING_ALONE;
    }
    values
}

fn homes(problem: &Problem, item: usize) -> impl Iterator<Item = usize> + '_ {
    (0..problem.kinds.len()).filter(move |&kind| problem.kinds[kind].holds[item] > 0)
}

fn unit_costs(problem: &Problem, kind: usize, weights: &[f64]) -> Vec<f64> {
    let kind = &problem.kinds[kind];
    let offered = || weights.iter().zip(&kind.room);
    let total: f64 = offered().filter(|(_, room)| **room > 0).map(|(weight, _)| weight).sum();
    let rate = |(weight, &room): (&f64, &i64)| kind.cost * weight / total / room as f64;
    offered().map(|offer| if *offer.1 > 0 { rate(offer) } else { 0.0 }).collect()
}

/// Learns from a plan: items in wasteful machines, or in none, go earlier next time.
pub fn correct(problem: &Problem, plan: &Plan, values: &mut [f64]) {
    let mut borne = vec![0.0; values.len()];
    for machine in &plan.machines {
        let markup = problem.kinds[machine.bin].cost / worth(machine, values);
        for &(item, count) in &machine.items {
            borne[item] += f64::from(count) * values[item] * markup;
        }
    }
    for (item, count) in problem.whole.wanted() {
        let value = &mut values[item];
        if plan.rest.counts[item] > 0 {
            *value = (*value * 3.0).min(HIGHEST_VALUE);
        } else {
            *value += (borne[item] / f64::from(count) - *value) * CORRECTION;
        }
    }
}

/// The value of a machine's items.
pub fn worth(machine: &Packed, values: &[f64]) -> f64 {
    machine.items.iter().map(|&(item, count)| values[item] * f64::from(count)).sum()
}
