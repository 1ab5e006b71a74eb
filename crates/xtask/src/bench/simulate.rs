//! `bellows simulate` on its example and on a whole pod trace, from start to exit.

use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::trace::Trace;

const GOAL_SECONDS: f64 = 10.0;
/// Cores, GiB and GPUs. The last holds the largest pod of Alibaba's trace.
const MACHINES: [(u32, u32, u32); 5] =
    [(32, 128, 0), (96, 384, 0), (16, 128, 1), (64, 256, 4), (128, 768, 8)];

pub fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let program = options.program.as_deref().context("there is no program to measure")?;
    outcome.begin(match &options.trace {
        Some(trace) => format!("the example; {} on {} groups", trace.path, MACHINES.len()),
        None => "the example alone; --trace adds a pod trace".to_owned(),
    });
    let (seconds, _) = simulate(program, None, &options.flags)?;
    outcome.add(Figure::new("the built-in example", seconds, Unit::Seconds));
    let Some(trace) = &options.trace else { return Ok(()) };

    let (seconds, result) = simulate(program, Some(&scenario(trace)?), &options.flags)?;
    outcome.add(Figure::new("the whole trace", seconds, Unit::Seconds).at_most(GOAL_SECONDS));
    let figure = |pointer| result.pointer(pointer).and_then(Value::as_f64).context(pointer);
    let (pods, rows) = (figure("/podWaits/count")?, trace.requests.len());
    outcome.add(Figure::new("pods", pods, Unit::Count));
    outcome.add(Figure::new("simulated time", figure("/seconds")? / 3600.0, Unit::Hours));
    outcome.add(Figure::new("peak nodes", figure("/peakNodes")?, Unit::Count));
    ensure!(pods >= rows as f64, "only {pods} of {rows} pods were replayed");
    ensure!(result["podsUnplaced"] == 0, "a pod got no node: {}", result["unplacedReason"]);
    Ok(())
}

fn scenario(trace: &Trace) -> Result<Value> {
    let groups = MACHINES.map(|(cores, gib, gpus)| {
        json!({"name": format!("c{cores}-g{gpus}"), "cpu": cores, "memory": format!("{gib}Gi"),
               "gpus": gpus})
    });
    let pods = json!({
        "file": path::absolute(&trace.path)?,
        "columns": {"start": "creation_time", "end": "deletion_time", "cpu": "cpu_milli",
                    "memory": "memory_mib", "gpus": "num_gpu"},
        "units": {"cpu": "millicores", "memory": "MiB"},
    });
    Ok(json!({"apiVersion": "bellows.dev/v1alpha1", "kind": "Scenario",
              "spec": {"groups": groups, "pods": [pods]}}))
}

/// The seconds that it took, and the first variant's outcome.
fn simulate(program: &Path, scenario: Option<&Value>, flags: &[String]) -> Result<(f64, Value)> {
    let start = Instant::now();
    let mut child = Command::new(program)
        .args(["simulate", "-o", "json"])
        .args(scenario.map(|_| "-"))
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    if let Some((input, scenario)) = child.stdin.take().zip(scenario) {
        serde_json::to_writer(input, scenario)?;
    }
    let output = child.wait_with_output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "simulate failed");
    let result: Value = serde_json::from_slice(&output.stdout)?;
    Ok((seconds, result["variants"][0].clone()))
}
