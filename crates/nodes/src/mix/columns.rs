//! Column generation: an LP chooses how often to buy each known filling, its shadow prices
//! suggest better fillings, and its answer is rounded a few machines at a time.

use microlp::{ComparisonOp, OptimizationDirection, SolveOptions};

use super::fill::Filler;
use super::plan::Plan;
use super::problem::{Allowance, Problem, Rest};
use super::{Packed, greedy};

/// With more items than this, the LP would use up its work before it beat the greedy plan.
pub const MOST_ITEMS: usize = 100;
/// The cost of leaving a pod out, in dearest machines.
const PENALTY: f64 = 100.0;
const NEW_COLUMNS_PER_KIND: usize = 6;
/// The LP keeps so many columns for each item, those nearest to being used.
const COLUMNS_PER_ITEM: usize = 3;
const FIRST_ROUNDS: usize = 40;
const LATER_ROUNDS: usize = 2;
/// A filling must promise to save this share of its cost.
const LEAST_GAIN: f64 = 1e-3;

/// The LP's answer.
struct Relaxed {
    cost: f64,
    /// How often each column is bought.
    amounts: Vec<f64>,
    /// What one more of each item would cost.
    values: Vec<f64>,
    /// For each kind, the worth at which a filling breaks even: its cost, and more if it is scarce.
    hurdles: Vec<f64>,
    /// Whether no filling was found that would lower the cost.
    is_settled: bool,
}

/// Improves `best` if it can. Returns the LP's cost if that settled: no plan is much cheaper.
pub fn dive(
    problem: &Problem,
    values: &[f64],
    best: &mut Plan,
    allowance: Allowance,
) -> Option<f64> {
    let mut rest = problem.whole.clone();
    let mut columns = best.machines.clone();
    columns.dedup();
    columns.extend(single_item_columns(problem));
    let first_allowance = problem.part_of(allowance, 0.6);
    let mut relaxed = generate(problem, &rest, &mut columns, FIRST_ROUNDS, first_allowance)?;
    let floor = relaxed.is_settled.then_some(relaxed.cost);

    let mut bought = Vec::new();
    while round(&columns, &relaxed.amounts, &mut rest, &mut bought) {
        // The LP values some items at nothing, and the greedy method would leave those out.
        let blend: Vec<f64> = relaxed.values.iter().zip(values).map(|(a, b)| a + b / 4.0).collect();
        best.keep_better(greedy::complete(problem, bought.clone(), rest.clone(), &blend));
        if rest.pods() == 0 || best.reaches(floor.unwrap_or(0.0)) || problem.has_spent(allowance) {
            break;
        }
        match generate(problem, &rest, &mut columns, LATER_ROUNDS, allowance) {
            Some(next) => relaxed = next,
            None => break,
        }
    }
    floor
}

/// Each item alone, on the kind where that is cheapest.
fn single_item_columns(problem: &Problem) -> impl Iterator<Item = Packed> + '_ {
    problem.whole.wanted().filter_map(|(item, _)| {
        let cost = |bin: usize| problem.kinds[bin].cost / f64::from(problem.kinds[bin].holds[item]);
        let bin = (0..problem.kinds.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
        Some(Packed { bin, items: vec![(item, problem.kinds[bin].holds[item])] })
    })
}

/// Buys the whole part of every amount, or else one of the largest. False if nothing was bought.
fn round(columns: &[Packed], amounts: &[f64], rest: &mut Rest, bought: &mut Vec<Packed>) -> bool {
    let before = bought.len();
    for (column, amount) in columns.iter().zip(amounts) {
        let whole = (amount + 1e-6) as u32;
        rest.buy(column, whole.min(rest.repeats(column)), bought);
    }
    if bought.len() == before {
        let used = columns.iter().zip(amounts).filter(|(_, amount)| **amount > 1e-6);
        if let Some((column, _)) = used.max_by(|a, b| a.1.total_cmp(b.1)) {
            rest.buy(column, rest.repeats(column).min(1), bought);
        }
    }
    bought.len() > before
}

/// Solves the LP for what is left, adding columns between solves.
fn generate(
    problem: &Problem,
    rest: &Rest,
    columns: &mut Vec<Packed>,
    mut rounds: usize,
    allowance: Allowance,
) -> Option<Relaxed> {
    *columns = columns.iter().map(|column| rest.trim(column)).collect();
    columns.retain(|column| rest.repeats(column) > 0);
    loop {
        columns.sort_by(|a, b| (a.bin, &a.items).cmp(&(b.bin, &b.items)));
        columns.dedup();
        let mut relaxed = solve(problem, rest, columns)?;
        rounds -= 1;
        if rounds == 0 || problem.has_spent(allowance) {
            return Some(relaxed);
        }
        let fresh = promising_columns(problem, rest, &relaxed);
        if fresh.is_empty() {
            relaxed.is_settled = true;
            return Some(relaxed);
        }
        let loss = |column: &Packed| {
            1.0 - super::values::worth(column, &relaxed.values) / relaxed.hurdles[column.bin]
        };
        let mut ranked: Vec<(f64, Packed)> = (columns.drain(..).zip(&relaxed.amounts))
            .map(|(column, &amount)| (if amount > 0.0 { -1.0 } else { loss(&column) }, column))
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.truncate(rest.wanted().count() * COLUMNS_PER_ITEM + problem.kinds.len());
        columns.extend(ranked.into_iter().map(|(_, column)| column).chain(fresh));
    }
}

fn promising_columns(problem: &Problem, rest: &Rest, relaxed: &Relaxed) -> Vec<Packed> {
    let mut fresh = Vec::new();
    for kind in (0..problem.kinds.len()).filter(|&kind| rest.stock[kind] > 0) {
        let filler = Filler::new(problem, kind, 0..rest.counts.len(), rest, &relaxed.values);
        let hurdle = relaxed.hurdles[kind] * (1.0 + LEAST_GAIN);
        let gainful = filler.fillings().into_iter().take_while(|(worth, _)| *worth > hurdle);
        fresh.extend(gainful.take(NEW_COLUMNS_PER_KIND).map(|(_, column)| column));
    }
    fresh
}

/// `None` if the solver fails, which leaves the plans found so far.
fn solve(problem: &Problem, rest: &Rest, columns: &[Packed]) -> Option<Relaxed> {
    let mut lp = microlp::Problem::new(OptimizationDirection::Minimize);
    let mut by_item = vec![Vec::new(); rest.counts.len()];
    let mut by_kind = vec![Vec::new(); problem.kinds.len()];
    let mut variables = Vec::new();
    for column in columns {
        let amount = lp.add_var(problem.kinds[column.bin].cost, (0.0, f64::INFINITY));
        for &(item, count) in &column.items {
            by_item[item].push((amount, f64::from(count)));
        }
        by_kind[column.bin].push((amount, 1.0));
        variables.push(amount);
    }
    let mut demands = Vec::new();
    for (item, count) in rest.wanted() {
        by_item[item].push((lp.add_var(PENALTY, (0.0, f64::INFINITY)), 1.0));
        demands.push((item, lp.add_constraint(&by_item[item], ComparisonOp::Ge, count.into())));
    }
    let pods = rest.pods();
    let mut limits = Vec::new();
    for (kind, (terms, &stock)) in by_kind.iter().zip(&rest.stock).enumerate() {
        if !terms.is_empty() && u64::from(stock) < pods {
            limits.push((kind, lp.add_constraint(terms, ComparisonOp::Le, stock.into())));
        }
    }

    let mut options = SolveOptions::default();
    options.presolve = false;
    let solution = lp.solve_with(options).ok()?.into_solution().ok()?;
    let entries: usize = by_item.iter().map(Vec::len).sum();
    let pivots = solution.stats().lp_iterations as usize;
    problem.spend((pivots + 30) * (entries + 200) / 2);

    let mut values = vec![0.0; rest.counts.len()];
    for (item, demand) in demands {
        values[item] = solution.dual(demand)?.max(0.0);
    }
    let mut hurdles: Vec<f64> = problem.kinds.iter().map(|kind| kind.cost).collect();
    for (kind, limit) in limits {
        hurdles[kind] -= solution.dual(limit)?.min(0.0);
    }
    let amounts = variables.iter().map(|&amount| solution.var_value(amount)).collect();
    Some(Relaxed { cost: solution.objective(), amounts, values, hurdles, is_settled: false })
}
