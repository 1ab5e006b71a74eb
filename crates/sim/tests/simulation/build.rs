//! Builders. A machine boots in a minute and costs 1 an hour, and a pod starts at once.

use std::time::Duration;

use bellows_model::{Blueprint, GroupSpec, Key, Kind, Object, Time};
use bellows_nodes::fixtures::{cores, pod};
use bellows_sim::{Claim, Load, Machines, Outcome, Scenario, Task, simulate};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub const fn minutes(count: u64) -> Duration {
    Duration::from_mins(count)
}

pub const fn days(count: u64) -> Duration {
    Duration::from_hours(count * 24)
}

pub fn key(name: &str) -> Key {
    Key::new("default", name)
}

/// Its machines run gVisor.
pub fn group(id: &str, size: i64) -> Machines {
    let blueprint = cores(size).label("cua.ai/gvisor", "enabled").blueprint();
    Machines {
        spec: GroupSpec { id: id.into(), max: 100, ..GroupSpec::default() },
        blueprint: Blueprint { price: Some(1.0), ..blueprint },
        boot_time: minutes(1),
        ..Machines::default()
    }
}

/// So many machines of 4 cores, from a midnight in UTC.
pub fn workers(initial: u32, length: Duration) -> Scenario {
    Scenario {
        start: Time::from_seconds(20_000 * 86_400),
        length: Some(length),
        groups: vec![Machines { initial, ..group("workers", 4) }],
        ..Scenario::default()
    }
}

pub fn task(name: &str, cores: i64, arrives: Duration, runs_for: Duration) -> Task {
    Task { arrives, runs_for, pod: pod().named(name).cores(cores).build() }
}

pub fn workload(kind: Kind, name: &str, cpu: &str, mut spec: Value) -> Object {
    let container = json!({"name": "main", "resources": {"requests": {"cpu": cpu}}});
    spec["template"] =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    let manifest = json!({"metadata": {"name": name}, "spec": spec}).to_string();
    bellows_ingest::read(kind, &manifest).expect("a manifest").object.expect("a workload")
}

/// Its pods request one core.
pub fn deployment(name: &str, replicas: u32) -> Object {
    workload(Kind::Deployment, name, "1", json!({"replicas": replicas}))
}

fn resource<T: DeserializeOwned>(name: &str, mut spec: Value, changes: &Value) -> T {
    json_patch::merge(&mut spec, changes);
    serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).expect("a resource")
}

/// Adds the Deployment `web`, and an Autoscaler that holds its CPU at half, with these changes.
pub fn with_web(mut scenario: Scenario, changes: Value, load: &[(Duration, f64)]) -> Scenario {
    let target = json!({"type": "Utilization", "averageUtilization": 50});
    let spec = json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 100,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    });
    scenario.objects.push(deployment("web", 1));
    scenario.autoscalers.push(resource("web", spec, &changes));
    if !load.is_empty() {
        scenario.loads.push(Load { autoscaler: key("web"), metric: None, points: load.to_vec() });
    }
    scenario
}

/// Metrics that ask for a pod for each 10 in `queue`.
pub fn by_queue() -> Value {
    let target = json!({"type": "AverageValue", "averageValue": "10"});
    json!([{"type": "External", "external": {"metric": {"name": "queue"}, "target": target}}])
}

/// Adds the pool `warm`, whose sandboxes have one core and start in 10 s.
pub fn with_pool(mut scenario: Scenario, template: Value, pool: Value) -> Scenario {
    let usual = json!({"vmTemplate": {
        "containerDiskImage": "image:1",
        "runtime": "gvisor",
        "cpuCores": 1,
        "memory": "1Gi",
    }});
    scenario.templates.push(resource("small", usual, &json!({"vmTemplate": template})));
    let usual = json!({"replicas": 0, "sandboxTemplateRef": {"name": "small"}});
    scenario.pools.push(resource("warm", usual, &pool));
    Scenario { pod_start: seconds(10), ..scenario }
}

pub fn claim(arrives: Duration, held_for: Duration) -> Claim {
    Claim { arrives, held_for, pool: key("warm") }
}

#[track_caller]
pub fn run(scenario: Scenario) -> Outcome {
    simulate(scenario, &mut |_| {}).expect("a valid scenario")
}

#[track_caller]
pub fn assert_refused(scenario: Scenario, words: &str) {
    let error = simulate(scenario, &mut |_| {}).map(drop).expect_err("a refusal");
    assert!(error.is_bad_input() && error.to_string().contains(words), "{error}");
}

/// Calls and the scheduler take fractions of a second, which the sums by hand leave out.
#[track_caller]
pub fn assert_near(found: f64, expected: f64, slack: f64) {
    assert!((found - expected).abs() <= slack, "{found} is not {expected} ± {slack}");
}

pub fn nodes_at_end(outcome: &Outcome) -> usize {
    outcome.timeline.last().expect("a timeline").nodes
}
