//! The simulator against the real control plane.

use std::time::{Duration, Instant};

use bellows_testkit::{Kind, Stage, Value, eventually, group, json, pod};
use futures::future::join_all;
use tokio::time::{sleep, sleep_until};

use crate::support::*;

const BOOT_SECONDS: u64 = 6;
const FLAGS: [&str; 3] =
    ["--scale-down-unneeded-time=20s", "--scale-down-delay-after-add=5s", SHORT_SETTLING];
const TOLERANCE: f64 = 0.1;
const SAMPLING: Duration = Duration::from_millis(100);
const GIVE_UP: Duration = Duration::from_mins(5);

struct Wave {
    pods: usize,
    cpu: &'static str,
    arrives: u64,
    runs_for: u64,
}

/// The last wave comes midway through the 20 s for which the second one's nodes stand idle, so a
/// slow machine may be 10 s late and still take the same decisions.
const WAVES: [Wave; 4] = [
    Wave { pods: 3, cpu: "3", arrives: 0, runs_for: 60 },
    Wave { pods: 2, cpu: "3", arrives: 0, runs_for: 12 },
    Wave { pods: 4, cpu: "1500m", arrives: 0, runs_for: 44 },
    Wave { pods: 4, cpu: "3", arrives: 30, runs_for: 30 },
];

#[derive(Debug)]
struct Bill {
    peak_nodes: f64,
    machine_seconds: f64,
}

fn pods() -> impl Iterator<Item = &'static Wave> {
    WAVES.iter().flat_map(|wave| std::iter::repeat_n(wave, wave.pods))
}

async fn simulated(stage: &Stage) -> Bill {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let scenario = json!({
        "apiVersion": "bellows.dev/v1alpha1",
        "kind": "Scenario",
        "spec": {
            "podStartTime": "0s",
            "flags": FLAGS,
            "pods": [{"file": "pods.csv"}],
            // At this price, the cost is the machines' time in seconds.
            "groups": [{"name": "workers", "cpu": 4, "memory": "16Gi", "price": 3600,
                        "bootTime": format!("{BOOT_SECONDS}s")}],
        },
    });
    let rows = pods().map(|it| format!("{},{},{},1Gi\n", it.arrives, it.runs_for, it.cpu));
    let trace = "start,duration,cpu,memory\n".to_owned() + &rows.collect::<String>();
    for (name, text) in [("scenario.json", scenario.to_string()), ("pods.csv", trace)] {
        std::fs::write(folder.path().join(name), text).expect("a writable folder");
    }
    let output = stage.run(&["simulate", &folder.path().to_string_lossy(), "-o", "json"]).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let result: Value = serde_json::from_slice(&output.stdout).expect("JSON");
    let figure = |name: &str| result["variants"][0][name].as_f64().expect("a number");
    Bill { peak_nodes: figure("peakNodes"), machine_seconds: figure("cost") }
}

async fn live_one_pod(stage: &Stage, start: Instant, name: String, wave: &Wave) {
    sleep_until((start + Duration::from_secs(wave.arrives)).into()).await;
    stage.create(pod(&name).cpu(wave.cpu).memory("1Gi").safe_to_evict(true)).await;
    let is_running = async || stage.get(Kind::POD, &name).await["status"]["phase"] == "Running";
    eventually("the pod runs", is_running).await;
    sleep(Duration::from_secs(wave.runs_for)).await;
    stage.delete(Kind::POD, &name).await;
}

/// Each machine counts from its order to its release.
async fn metered(stage: &Stage, start: Instant) -> Bill {
    let mut bill = Bill { peak_nodes: 0.0, machine_seconds: 0.0 };
    loop {
        let (since, machines) = (Instant::now(), stage.cloud.size("workers") as f64);
        if machines == 0.0 && bill.peak_nodes > 0.0 {
            return bill;
        }
        assert!(start.elapsed() < GIVE_UP, "{machines} machines are left");
        sleep(SAMPLING).await;
        bill.peak_nodes = bill.peak_nodes.max(machines);
        bill.machine_seconds += machines * since.elapsed().as_secs_f64();
    }
}

#[tokio::test]
async fn the_simulator_agrees_with_a_real_cluster_on_peak_nodes_and_cost() {
    let stage = stage([group("workers", 4, 16).boot_time(Duration::from_secs(BOOT_SECONDS))]).await;
    let simulated = simulated(&stage).await;
    let bellows = stage.bellows(&FLAGS).await;
    await_running(&bellows).await;

    let start = Instant::now();
    let lives = pods().enumerate();
    let lives =
        lives.map(|(index, wave)| live_one_pod(&stage, start, format!("pod-{index}"), wave));
    let (_, real) = tokio::join!(join_all(lives), metered(&stage, start));

    println!("simulated: {simulated:.1?}\nreal:      {real:.1?}");
    let agree = |figure: fn(&Bill) -> f64| (figure(&simulated) / figure(&real) - 1.0).abs();
    assert!(agree(|bill| bill.peak_nodes) <= TOLERANCE);
    assert!(agree(|bill| bill.machine_seconds) <= TOLERANCE);
}
