//! Times the planner alone, on generated clusters.
//!
//! `cargo bench -p bellows-nodes -- [--json] [PART OF A CASE'S NAME]`

#[path = "planner/clusters.rs"]
mod clusters;

use std::hint::black_box;
use std::time::{Duration, Instant};

use bellows_nodes::fixtures::Fixture;
use bellows_nodes::{Expander, consolidate};
use clusters::{anti_affine, booked, busy, fragmented, half_empty, one_spread, stateful, waiting};

const NODES: usize = 5000;
/// A case is repeated for this long, and at least [`LEAST_RUNS`] times.
const LEAST_TIME: Duration = Duration::from_secs(1);
const LEAST_RUNS: u32 = 3;

/// A name, what builds the input, and what is timed and describes its result.
type Case = (&'static str, fn() -> Fixture, fn(&Fixture) -> String);

const CASES: [Case; 15] = [
    ("up", || waiting(busy(NODES), 10_000), scale_up),
    ("up-tenth", || waiting(busy(NODES / 10), 1000), scale_up),
    ("up-least-waste", || least_waste(waiting(busy(NODES), 10_000)), scale_up),
    ("up-claims", || stateful(busy(NODES), 10_000), scale_up),
    ("up-one-spread", || one_spread(busy(1000), 3000), scale_up),
    ("up-one-spread-least-waste", || least_waste(one_spread(busy(1000), 3000)), scale_up),
    ("up-anti-affine", anti_affine, scale_up),
    ("up-booked", || booked(anti_affine()), scale_up),
    ("down-half-empty", || half_empty(NODES), scale_down),
    ("down-half-empty-tenth", || half_empty(NODES / 10), scale_down),
    ("down-fragmented", || fragmented(NODES), scale_down),
    ("down-fragmented-tenth", || fragmented(NODES / 10), scale_down),
    ("consolidate", || busy(NODES), search),
    ("consolidate-tenth", || busy(NODES / 10), search),
    ("consolidate-half-empty", || half_empty(NODES), search),
];

fn least_waste(cluster: Fixture) -> Fixture {
    cluster.with(|it| it.grow.expanders = vec![Expander::LeastWaste])
}

fn scale_up(cluster: &Fixture) -> String {
    let plan = cluster.scale_up();
    let price = plan.machines.iter().fold(0.0, |sum, &group| sum + cluster.groups[group].price);
    let (machines, seated, wanted) = (plan.machines.len(), plan.seats.len(), cluster.wants.len());
    format!("{machines} machines at {price:.2} an hour; {seated} of {wanted} pods seated")
}

fn scale_down(cluster: &Fixture) -> String {
    let survey = cluster.scale_down();
    format!("{} nodes unneeded; {} kept", survey.unneeded.len(), survey.kept.len())
}

fn search(cluster: &Fixture) -> String {
    match consolidate(&cluster.scene(), cluster.consolidating()).best {
        Some(swap) => format!("{} nodes for {} machines", swap.nodes.len(), swap.machines.len()),
        None => "no saving".to_owned(),
    }
}

/// How long this thread has run, where the system tells.
fn cpu_time() -> Option<Duration> {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

struct Timing {
    fastest_ms: f64,
    mean_cpu_ms: Option<f64>,
    result: String,
}

fn time(cluster: &Fixture, plan: fn(&Fixture) -> String) -> Timing {
    let (began, cpu_before) = (Instant::now(), cpu_time());
    let (mut runs, mut fastest, mut result) = (0, Duration::MAX, String::new());
    while runs < LEAST_RUNS || began.elapsed() < LEAST_TIME {
        let started = Instant::now();
        result = plan(black_box(cluster));
        fastest = fastest.min(started.elapsed());
        runs += 1;
    }
    let millis = |time: Duration| time.as_secs_f64() * 1000.0;
    let mean_cpu = cpu_time().zip(cpu_before).map(|(after, before)| (after - before) / runs);
    Timing { fastest_ms: millis(fastest), mean_cpu_ms: mean_cpu.map(millis), result }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let json = arguments.iter().any(|argument| argument == "--json");
    let wanted = arguments.iter().find(|argument| !argument.starts_with('-'));
    let cases = CASES.iter().filter(|(name, ..)| wanted.is_none_or(|part| name.contains(part)));
    if !json {
        println!("{:<26} {:>7} {:>10} {:>11}  result", "case", "pods", "fastest ms", "mean CPU ms");
    }
    let mut entries = Vec::new();
    for (name, build, plan) in cases {
        let cluster = build();
        let (nodes, pods) = (cluster.cluster.nodes().count(), cluster.cluster.pod_count());
        let Timing { fastest_ms, mean_cpu_ms, result } = time(&cluster, *plan);
        let cpu = mean_cpu_ms.map_or("null".to_owned(), |ms| format!("{ms:.1}"));
        if json {
            let size = format!(r#""nodes":{nodes},"pods":{pods}"#);
            let times = format!(r#""fastest_ms":{fastest_ms:.1},"mean_cpu_ms":{cpu}"#);
            entries.push(format!(r#""{name}":{{{size},{times},"result":"{result}"}}"#));
        } else {
            println!("{name:<26} {pods:>7} {fastest_ms:>10.1} {cpu:>11}  {result}");
        }
    }
    if json {
        println!("{{{}}}", entries.join(","));
    }
}
