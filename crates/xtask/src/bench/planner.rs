//! The planner alone: runs its own benchmark, and sets the results against their goals.

use std::collections::BTreeMap;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::report::{Figure, Outcome, Unit};
use crate::cargo;

const COMMAND: &str = "bench --locked -p bellows-nodes --bench planner -- --json";
/// The cases that have a goal, in milliseconds. Each has a twin of a tenth its size.
const GOALS: [(&str, f64); 3] =
    [("up", 250.0), ("down-half-empty", 1000.0), ("down-fragmented", 1000.0)];
const GOAL_OVER_A_TENTH: f64 = 15.0;

#[derive(Deserialize)]
struct Case {
    fastest_ms: f64,
}

pub fn measure(outcome: &mut Outcome) -> Result<()> {
    outcome.begin("the fastest run of each case".to_owned());
    let mut bench = cargo::command(COMMAND);
    let output = bench.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "`cargo {COMMAND}` failed");
    outcome.figures = figures(&output.stdout)?;
    Ok(())
}

fn figures(json: &[u8]) -> Result<Vec<Figure>> {
    let mut cases: BTreeMap<String, Case> =
        serde_json::from_slice(json).context("cannot read the planner's results")?;
    let mut take = |name: &str| {
        let case = cases.remove(name);
        case.map(|it| it.fastest_ms).with_context(|| format!("the planner has no case {name}"))
    };
    let mut figures = Vec::new();
    for (name, goal) in GOALS {
        let (whole, tenth) = (take(name)?, take(&format!("{name}-tenth"))?);
        figures.push(Figure::new(name, whole, Unit::Millis).at_most(goal));
        let growth = Figure::new(&format!("{name} over a tenth of it"), whole / tenth, Unit::Ratio);
        figures.push(growth.at_most(GOAL_OVER_A_TENTH));
    }
    figures.extend(cases.iter().map(|(name, it)| Figure::new(name, it.fastest_ms, Unit::Millis)));
    Ok(figures)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_with_goals_come_first_and_are_compared_with_their_tenth() {
        let json = br#"{
            "consolidate": {"fastest_ms": 7.0},
            "up": {"fastest_ms": 200.0, "pods": 9}, "up-tenth": {"fastest_ms": 10.0},
            "down-half-empty": {"fastest_ms": 9.0}, "down-half-empty-tenth": {"fastest_ms": 1.0},
            "down-fragmented": {"fastest_ms": 9.0}, "down-fragmented-tenth": {"fastest_ms": 1.0}
        }"#;
        let figures = figures(json).unwrap();
        assert_eq!(figures[0], Figure::new("up", 200.0, Unit::Millis).at_most(250.0));
        assert_eq!(
            figures[1],
            Figure::new("up over a tenth of it", 20.0, Unit::Ratio).at_most(15.0)
        );
        assert_eq!(figures[6..], [Figure::new("consolidate", 7.0, Unit::Millis)]);
    }

    #[test]
    fn a_goal_whose_case_has_gone_is_an_error() {
        assert_eq!(figures(b"{}").unwrap_err().to_string(), "the planner has no case up");
    }
}
