//! Bellows's fit against the real kube-scheduler's, for each pod on each node.
//!
//! ```text
//! seed --> world --> API server --+--> kube-scheduler --> oracle --> nodes that fit --+
//!                                 '--> snapshot --> ingest --> verdicts ------------> equal?
//! ```
//!
//! A case is one pending pod. `BELLOWS_DIFFERENTIAL_CASES` says how many there are, and
//! `BELLOWS_DIFFERENTIAL_SEED` is the seed of the first cluster; each further one takes the next.

mod containers;
mod draft;
mod neighbours;
mod nodes;
mod oracle;
mod score;
mod snapshot;
mod storage;
mod world;

use std::collections::BTreeSet;
use std::env;

use bellows_model::{Cluster, Kind, Object, Pod};
use bellows_nodes::verdicts;
use bellows_testkit::objects::name;
use futures::{StreamExt, stream};
use serde_json::Value;

use score::Score;
use snapshot::{Snapshot, briefly};
use world::World;

const CASES_PER_CLUSTER: u64 = 100;
const CLUSTERS_AT_ONCE: usize = 2;

#[tokio::test]
async fn a_pod_fits_on_exactly_the_nodes_that_the_real_scheduler_accepts() {
    let cases = setting("BELLOWS_DIFFERENTIAL_CASES", 1000);
    let first_seed = setting("BELLOWS_DIFFERENTIAL_SEED", 1);
    let mut score = Score::default();

    let runs = stream::iter(0..cases.div_ceil(CASES_PER_CLUSTER)).map(async |number| {
        let seed = first_seed.wrapping_add(number);
        let world = World::random(seed, CASES_PER_CLUSTER.min(cases - number * CASES_PER_CLUSTER));
        (seed, judged(&world).await, world)
    });
    let mut runs = runs.buffered(CLUSTERS_AT_ONCE);
    while let Some((seed, snapshot, world)) = runs.next().await {
        println!("seed {seed}");
        let mut model = snapshot.model();

        let mut disagreements = Vec::new();
        for probe in &world.probes {
            let stored = snapshot.pod(name(&probe.manifest));
            disagreements.extend(disagreement(&model, stored));
            disagreements.extend(wrong_default(&probe.manifest, stored));
            score.count(&mut model, &read_pod(stored));
        }
        assert!(
            disagreements.is_empty(),
            "{}\n{}\nTo repeat: BELLOWS_DIFFERENTIAL_SEED={seed}",
            snapshot.listing(),
            disagreements.join("\n"),
        );
    }
    println!("{score:#?}");
    score.assert_is_thorough();
}

fn setting(variable: &str, default: u64) -> u64 {
    let Ok(text) = env::var(variable) else { return default };
    text.parse().unwrap_or_else(|_| panic!("{variable} must be a whole number, not {text:?}"))
}

async fn judged(world: &World) -> Snapshot {
    let cluster = bellows_testkit::Cluster::with(&[]).await.expect("the API server starts");
    world.create(&cluster).await;
    oracle::judge_pending_pods(&cluster).await;
    Snapshot::of(&cluster).await
}

fn read_pod(object: &Value) -> Pod {
    match snapshot::read(Kind::Pod, object) {
        Some(Object::Pod(pod)) => pod,
        other => panic!("{object} was read as {other:?}"),
    }
}

fn disagreement(model: &Cluster, stored: &Value) -> Option<String> {
    let (id, _) = model.pod_named(&read_pod(stored).key()).expect("the model has every pod");
    let ours = verdicts(model, id);
    let fitting = ours.iter().filter(|(_, misfit)| misfit.is_none());
    let fitting: BTreeSet<&str> = fitting.map(|(node, _)| &**node).collect();
    (fitting != oracle::fitting_nodes(stored)).then(|| {
        let (pod, theirs) = (briefly(stored), oracle::message(stored));
        format!("Disagreement on {pod}\n  scheduler: {theirs}\n  Bellows: {ours:?}\n")
    })
}

/// Templates are read without the API server's defaults, so Bellows has to arrive at the same.
fn wrong_default(manifest: &Value, stored: &Value) -> Option<String> {
    let mut manifest = manifest.clone();
    manifest["spec"]["overhead"] = stored["spec"]["overhead"].clone();
    let [ours, theirs] = [&manifest, stored].map(|pod| {
        let shape = read_pod(pod).shape;
        (shape.requests.clone(), shape.host_ports.clone())
    });
    (ours != theirs).then(|| {
        format!("Other defaults for {manifest}\n  API server: {theirs:?}\n  Bellows: {ours:?}\n")
    })
}
