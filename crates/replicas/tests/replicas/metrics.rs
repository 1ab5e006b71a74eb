//! The count that metrics ask for, as Kubernetes works it out.

use bellows_model::Phase;
use serde_json::json;

use crate::build::{Pod, cpu, cpu_of, external, external_value, pod};
use crate::world::{by_cpu, queue};

#[test]
fn the_count_grows_with_utilization() {
    assert_eq!(by_cpu(4, &[(4, pod().using(750))]).pass(), 6);
}

#[test]
fn utilization_is_cut_to_a_whole_percent_before_the_tolerance_applies() {
    assert_eq!(by_cpu(4, &[(4, pod().using(559))]).pass(), 4);
    assert_eq!(by_cpu(4, &[(4, pod().using(560))]).pass(), 5);
}

#[test]
fn the_tolerance_includes_its_edge() {
    assert_eq!(by_cpu(10, &[(10, pod().using(450))]).pass(), 10);
}

#[test]
fn the_count_shrinks_just_beyond_the_tolerance() {
    assert_eq!(by_cpu(10, &[(10, pod().using(449))]).pass(), 9);
}

#[test]
fn pods_without_a_sample_count_as_busy_and_can_stop_a_shrink() {
    assert_eq!(by_cpu(4, &[(2, pod().using(100)), (2, pod())]).pass(), 4);
}

#[test]
fn one_pod_without_a_sample_only_softens_a_shrink() {
    assert_eq!(by_cpu(4, &[(3, pod().using(100)), (1, pod())]).pass(), 3);
}

#[test]
fn pending_pods_count_as_idle_and_can_stop_growth() {
    assert_eq!(by_cpu(4, &[(2, pod().using(900)), (2, pod().pending())]).pass(), 4);
}

#[test]
fn a_cpu_sample_that_began_before_readiness_counts_as_idle() {
    let starting = pod().using(2000).started(60).ready(true, 10);
    assert_eq!(by_cpu(4, &[(3, pod().using(900)), (1, starting)]).pass(), 6);
}

#[test]
fn pods_that_were_never_ready_have_no_part_in_a_shrink() {
    let never_ready = pod().using(900).ready(false, 3600);
    assert_eq!(by_cpu(4, &[(2, pod().using(200)), (2, never_ready)]).pass(), 1);
}

#[test]
fn a_pod_that_was_ready_once_still_counts() {
    let overloaded = pod().using(900).ready(false, 60);
    assert_eq!(by_cpu(2, &[(2, overloaded)]).pass(), 4);
}

#[test]
fn stand_ins_never_turn_growth_into_a_shrink() {
    assert_eq!(by_cpu(6, &[(2, pod().using(900)), (1, pod())]).pass(), 6);
}

#[test]
fn surge_pods_raise_the_count_while_load_is_under_target() {
    assert_eq!(by_cpu(2, &[(4, pod().using(400))]).pass(), 4);
}

#[test]
fn a_pod_without_a_sample_of_a_pods_metric_stands_at_the_target() {
    let target = json!({"type": "AverageValue", "averageValue": 10});
    let metric = json!({"type": "Pods", "pods": {"metric": {"name": "rate"}, "target": target}});
    let world = by_cpu(4, &[(3, pod().using(2000)), (1, pod())]);
    assert_eq!(world.with(json!({"metrics": [metric]})).pass(), 2);
}

#[test]
fn a_value_is_multiplied_by_the_ready_pods() {
    let metric = json!({"type": "Object", "object": {
        "describedObject": {"apiVersion": "v1", "kind": "Service", "name": "web"},
        "metric": {"name": "queue"},
        "target": {"type": "Value", "value": 100},
    }});
    let world = queue(4, 200).with_pods(&[(3, pod()), (1, pod().pending())]);
    assert_eq!(world.with(json!({"metrics": [metric]})).pass(), 6);
}

#[test]
fn a_tolerated_average_asks_for_the_pods_that_exist() {
    let mut world = queue(4, 50);
    world.scale.running = 5;
    assert_eq!(world.pass(), 5);
}

#[test]
fn a_ratio_is_rounded_as_a_float() {
    let world = queue(25, 28).with_pods(&[(25, pod())]);
    assert_eq!(world.with(json!({"metrics": [external_value("queue", 100)]})).pass(), 8);
}

#[test]
fn a_failed_metric_stops_another_from_shrinking_the_target() {
    let world = by_cpu(4, &[(4, pod().using(100))]);
    assert_eq!(world.with(json!({"metrics": [cpu(), external("broken")]})).pass(), 4);
}

#[test]
fn a_failed_metric_lets_another_grow_the_target() {
    let world = by_cpu(4, &[(4, pod().using(750))]);
    assert_eq!(world.with(json!({"metrics": [cpu(), external("broken")]})).pass(), 6);
}

#[test]
fn a_tolerance_can_be_set_for_one_direction() {
    let tolerant = json!({"behavior": {"scaleDown": {"tolerance": 0.7}}});
    assert_eq!(queue(10, 30).with(tolerant.clone()).pass(), 10);
    assert_eq!(queue(10, 120).with(tolerant).pass(), 12);
}

#[test]
fn a_value_wakes_a_target_whose_least_is_zero() {
    let spec = json!({"minReplicas": 0, "metrics": [external_value("queue", 10)]});
    assert_eq!(queue(0, 25).with_pods(&[]).with(spec).pass(), 3);
}

#[test]
fn external_series_are_summed() {
    let mut world = queue(4, 0);
    world.series.insert("queue".into(), vec![30_000, 45_000]);
    assert_eq!(world.pass(), 8);
}

#[test]
fn without_metrics_cpu_is_held_at_eighty_percent() {
    assert_eq!(by_cpu(4, &[(4, pod().using(1000))]).with(json!({"metrics": []})).pass(), 5);
}

#[test]
fn failed_pods_have_no_say() {
    let failed = pod().using(5000).phase(Phase::Failed);
    assert_eq!(by_cpu(4, &[(4, pod().using(500)), (1, failed)]).pass(), 4);
}

#[test]
fn a_container_metric_reads_only_its_container() {
    let busy = || by_cpu(4, &[(4, pod().using(750))]);
    assert_eq!(busy().with(json!({"metrics": [cpu_of("app")]})).pass(), 6);

    let mut world = busy().with(json!({"metrics": [cpu_of("proxy")]}));
    assert_eq!(world.pass(), 4);
    assert!(world.message("ScalingActive").contains("for the container proxy"));
}

#[test]
fn a_sample_without_the_container_counts_as_missing() {
    let other = Pod { container: "task".into(), ..pod().using(10) };
    let world = by_cpu(4, &[(3, pod().using(100)), (1, other)]);
    assert_eq!(world.with(json!({"metrics": [cpu_of("app")]})).pass(), 3);
}
