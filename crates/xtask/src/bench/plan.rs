//! `bellows plan` on many manifests and on a half-empty cluster, from the process's start to its end.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bellows_testkit::{Value, group, json, pod};

use super::Options;
use super::report::{Figure, Outcome, Unit};

const NODES: u32 = 1000;
const WORKLOADS: u32 = 500;
const REPLICAS: u32 = 60;
const GOAL_SECONDS: f64 = 10.0;

pub fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let pods = WORKLOADS * REPLICAS;
    outcome
        .begin(format!("{pods} pods of {WORKLOADS} workloads in 7 sizes, on machines of 32 cores"));
    let program = options.program.as_deref().context("there is no program to measure")?;

    let manifests = (0..WORKLOADS).map(|index| {
        pod(&format!("app-{index}")).cpu(&cpu(index)).memory("1Gi").deployment(REPLICAS)
    });
    let (seconds, plan) = run(program, manifests.chain([node(0)]).collect())?;
    ensure!(
        plan["unplaceable"] == json!([]) && plan["add"] != json!([]),
        "not all pods were placed"
    );
    outcome
        .add(Figure::new("manifests onto one node", seconds, Unit::Seconds).at_most(GOAL_SECONDS));

    let (seconds, plan) =
        run(program, (0..NODES).map(node).chain((0..pods).map(running)).collect())?;
    let removed = plan["remove"].as_array().map_or(0, Vec::len);
    ensure!(removed > 0 && plan["unplaceable"] == json!([]), "no node was found to be spare");
    let name = format!("a dump of {NODES} nodes, of which {removed} go");
    outcome.add(Figure::new(&name, seconds, Unit::Seconds).at_most(GOAL_SECONDS));
    Ok(())
}

fn cpu(workload: u32) -> String {
    format!("{}m", 100 + 100 * (workload % 7))
}

fn node(index: u32) -> Value {
    let name = format!("node-{index}");
    let mut node = group("workers", 32, 128).settled_node(&name, &name);
    node["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z".into();
    node
}

fn running(index: u32) -> Value {
    let (name, workload) = (format!("pod-{index}"), index / REPLICAS);
    let owner = format!("app-{workload}");
    let made = pod(&owner).cpu(&cpu(workload)).memory("1Gi");
    let mut made = Value::from(made.on_node(&format!("node-{}", index % NODES)));
    made["metadata"]["name"] = name.as_str().into();
    made["metadata"]["uid"] = name.into();
    made["metadata"]["creationTimestamp"] = "2020-01-02T00:00:00Z".into();
    made["metadata"]["ownerReferences"] = json!([
        {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "uid": owner, "controller": true}
    ]);
    made["status"] =
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    made
}

fn run(program: &Path, objects: Value) -> Result<(f64, Value)> {
    let input = objects.to_string();
    let start = Instant::now();
    let mut child = Command::new(program)
        .args(["plan", "-f", "-", "-o", "json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    // It reads everything before it prints, so this cannot block for good.
    child.stdin.take().context("it has no input")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "bellows plan ended with {}", output.status);
    Ok((start.elapsed().as_secs_f64(), serde_json::from_slice(&output.stdout)?))
}
