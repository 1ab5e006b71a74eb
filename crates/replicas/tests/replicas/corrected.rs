//! Kubernetes's faults: kept in Exact, and mended in Corrected.

use bellows_model::Phase;
use serde_json::json;

use crate::build::{Pod, cpu_of, external_value, limited, pod};
use crate::world::{World, by_cpu, queue};

/// The outcome in Exact, and that in Corrected.
fn both<T>(make: impl Fn() -> World, play: impl Fn(&mut World) -> T) -> [T; 2] {
    ["Exact", "Corrected"].map(|semantics| play(&mut make().with(json!({"semantics": semantics}))))
}

#[test]
fn rate_limits_survive_restarts_in_both() {
    let make = || queue(10, 10).with(limited("scaleDown", "Pods", 2));
    let play = |world: &mut World| [world.run(60), world.restart().run(60)].concat();
    assert_eq!(both(make, play), [[8], [8]]);
}

#[test]
fn surge_pods_grow_a_target_under_its_cpu_target_only_in_exact() {
    assert_eq!(both(|| by_cpu(2, &[(4, pod().using(400))]), World::pass), [4, 2]);
}

#[test]
fn surge_pods_grow_a_target_under_its_value_only_in_exact() {
    let spec = json!({"metrics": [external_value("queue", 100)]});
    let make = || queue(2, 80).with_pods(&[(4, pod())]).with(spec.clone());
    assert_eq!(both(make, World::pass), [4, 2]);
}

#[test]
fn surge_pods_become_the_count_under_an_average_only_in_exact() {
    let play = |world: &mut World| {
        world.scale.running = 5;
        world.pass()
    };
    assert_eq!(both(|| queue(4, 48), play), [5, 4]);
}

#[test]
fn pods_that_do_not_exist_yet_shrink_a_busy_target_only_in_exact() {
    assert_eq!(both(|| by_cpu(10, &[(4, pod().using(750))]), World::pass), [6, 10]);

    let play = |world: &mut World| {
        world.scale.running = 50;
        world.pass()
    };
    assert_eq!(both(|| queue(54, 540), play), [50, 54]);
}

#[test]
fn a_finished_job_pod_without_requests_stops_scaling_only_in_exact() {
    let job = pod().owned_by("Job", "migrate").phase(Phase::Succeeded).requesting_nothing();
    let make = || by_cpu(4, &[(4, pod().using(750)), (1, job.clone())]);
    let play = |world: &mut World| (world.pass(), world.condition("ScalingActive"));
    let [exact, corrected] = both(make, play);
    assert_eq!(exact, (4, "False FailedGetResourceMetric".into()));
    assert_eq!(corrected, (6, "True ValidMetricFound".into()));
}

#[test]
fn a_foreign_pod_that_is_busy_counts_only_in_exact() {
    let foreign = pod().owned_by("ReplicaSet", "web-canary-abc").using(2000);
    let make = || by_cpu(4, &[(4, pod().using(500)), (1, foreign.clone())]);
    assert_eq!(both(make, World::pass), [8, 4]);
}

#[test]
fn a_foreign_pod_that_lacks_the_container_counts_as_missing_only_in_exact() {
    let job = Pod { container: "task".into(), ..pod().owned_by("Job", "migrate").using(10) };
    let spec = json!({"metrics": [cpu_of("app")]});
    let make = || by_cpu(4, &[(4, pod().using(100)), (1, job.clone())]).with(spec.clone());
    assert_eq!(both(make, World::pass), [3, 1]);
}

#[test]
fn an_external_sum_that_dips_below_zero_asks_for_the_most_only_in_exact() {
    let make = || {
        let mut world = queue(50, 0);
        world.series.insert("queue".into(), vec![-5000, 35_000]);
        world
    };
    assert_eq!(both(make, World::pass), [100, 3]);
}

#[test]
fn the_down_window_grows_a_target_only_in_exact() {
    let make = || queue(10, 100).with(json!({"behavior": null}));
    let play = |world: &mut World| [world.pass(), world.load(30).resize(5).pass()];
    assert_eq!(both(make, play), [[10, 10], [10, 5]]);
}

#[test]
fn a_pod_is_owned_by_the_workload_that_made_it() {
    for (api_version, kind, maker, name, is_own) in [
        ("apps/v1", "Deployment", "ReplicaSet", "web-abc", true),
        ("apps/v1", "Deployment", "ReplicaSet", "web-canary-abc", false),
        ("apps/v1", "Deployment", "StatefulSet", "web-abc", false),
        ("apps/v1", "StatefulSet", "StatefulSet", "web", true),
        ("apps/v1", "StatefulSet", "StatefulSet", "other", false),
        ("apps/v1", "ReplicaSet", "ReplicaSet", "web", true),
        ("v1", "ReplicationController", "ReplicationController", "web", true),
        ("example.com/v1", "Rollout", "ReplicaSet", "any", true),
        ("example.com/v1", "Deployment", "ReplicaSet", "any", true),
        ("example.com/v1", "Rollout", "Job", "web", false),
        ("example.com/v1", "Rollout", "DaemonSet", "web", false),
    ] {
        let target = json!({"apiVersion": api_version, "kind": kind});
        let world = queue(1, 0).with(json!({"semantics": "Corrected", "scaleTargetRef": target}));
        let (rules, mut member) = (world.rules.unwrap(), pod().owned_by(maker, name).member);
        assert_eq!(rules.counts(&member), is_own, "{kind} and {maker} {name}");
        member.owner = None;
        assert!(!rules.counts(&member), "{kind} and a bare pod");
    }
}
