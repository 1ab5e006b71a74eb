use bellows_sim::{Load, Scenario};
use serde_json::json;

use crate::build::*;

#[test]
fn cpu_is_shared_among_the_ready_pods() {
    let load = [(minutes(0), 0.5), (minutes(10), 6.0), (minutes(40), 0.5)];
    for semantics in ["Exact", "Corrected"] {
        let changes = json!({"semantics": semantics});
        let outcome = run(with_web(workers(1, minutes(90)), changes, &load));

        let web = &outcome.autoscalers[0];
        assert_eq!((web.peak_replicas, outcome.peak_nodes), (12, 3), "{semantics}");
        assert_eq!(outcome.timeline.last().map(|it| (it.running_pods, it.nodes)), Some((1, 1)));
        assert!((60.0..=120.0).contains(&web.seconds_over_target), "{web:?}");
    }
}

#[test]
fn a_total_sets_the_count_until_the_window_after_it_has_passed() {
    let load = [(minutes(0), 10.0), (minutes(60), 40.0), (minutes(115), 10.0)];
    let outcome = run(with_web(workers(1, minutes(180)), json!({"metrics": by_queue()}), &load));

    let web = &outcome.autoscalers[0];
    assert_eq!((web.peak_replicas, web.rescales, web.seconds_over_target), (4, 2, 15.0));
    assert_near(web.replica_hours, 1.0 + 4.0 + 1.0, 3.0 * 15.0 / 3600.0);
}

#[test]
fn the_metric_that_asks_for_most_wins() {
    let each = json!({"type": "AverageValue", "averageValue": "5"});
    let metrics = json!([
        {"type": "Pods", "pods": {"metric": {"name": "requests"}, "target": each}},
        {"type": "Prometheus", "prometheus": {"query": "sum(lag)", "target": each}},
    ]);
    let peak = |requests, lag| {
        let load = |metric: &str, value| Load {
            autoscaler: key("web"),
            metric: Some(metric.into()),
            points: vec![(minutes(0), value)],
        };
        let loads = vec![load("requests", requests), load("sum(lag)", lag)];
        let scenario = Scenario { loads, ..workers(1, minutes(10)) };
        run(with_web(scenario, json!({"metrics": metrics}), &[])).autoscalers[0].peak_replicas
    };
    assert_eq!([peak(20.0, 10.0), peak(10.0, 15.0)], [4, 3]);
}

#[test]
fn a_forecast_orders_the_machines_of_a_slow_climb_ahead() {
    let policies = json!([{"type": "Pods", "value": 4, "periodSeconds": 60}]);
    let wait = |look_ahead| {
        let behavior = json!({"scaleUp": {"policies": policies}});
        let changes = json!({"metrics": by_queue(), "behavior": behavior, "lookAhead": look_ahead});
        let outcome = run(with_web(workers(1, minutes(30)), changes, &[(minutes(5), 370.0)]));
        assert_eq!(outcome.autoscalers[0].peak_replicas, 37);
        outcome.pod_waits.p50
    };
    assert_near(wait(true), 0.0, 1.0);
    assert!(wait(false) > 0.0 && wait(false) > wait(true));
}

#[test]
fn a_cron_needs_no_load_and_rests_between_its_turns() {
    let cron = json!({"start": "0 8 * * *", "end": "0 18 * * *", "replicas": 4});
    let changes = json!({"metrics": [{"type": "Cron", "cron": cron}]});
    let outcome = run(with_web(workers(1, days(10)), changes, &[]));

    let web = &outcome.autoscalers[0];
    assert_eq!((web.peak_replicas, web.rescales), (4, 20));
    assert_near(web.replica_hours, 10.0 * (24.0 + 3.0 * (10.0 + 5.0 / 60.0)), 0.2);
    assert!(outcome.steps < days(10).as_secs() / 15 / 10, "{} steps", outcome.steps);
}

#[test]
fn an_idle_target_sleeps_and_gives_its_machine_back() {
    let changes = json!({"metrics": by_queue(), "scaleToZero": {}});
    let load = [(days(100), 10.0), (days(100) + minutes(44), 0.0)];
    let outcome = run(with_web(workers(1, days(300)), changes, &load));

    // Each time, 5 minutes of cool-down and 10 of being unneeded.
    assert_near(outcome.cost, (15.0 + 44.0 + 15.0) / 60.0, 0.02);
    assert!(outcome.steps < 300 * 10, "{} steps", outcome.steps);
}

#[test]
fn what_matches_nothing_is_refused() {
    let load = [(minutes(0), 1.0)];
    let web = |changes| with_web(workers(1, minutes(5)), changes, &load);
    let changed = |change: fn(&mut Scenario)| {
        let mut scenario = web(json!({}));
        change(&mut scenario);
        scenario
    };
    assert_refused(changed(|it| it.loads[0].autoscaler = key("wbe")), "default/wbe");
    assert_refused(changed(|it| it.loads[0].metric = Some("rps".into())), "it reads cpu");
    assert_refused(changed(|it| it.loads.clear()), "has no load; give one for cpu");
    assert_refused(changed(|it| it.loads.push(it.loads[0].clone())), "two loads");
    assert_refused(changed(|it| it.loads[0].points.push((minutes(0), 2.0))), "two values at 0s");
    assert_refused(changed(|it| it.loads[0].points[0].1 = f64::NAN), "is NaN");
    assert_refused(changed(|it| it.objects.clear()), "Deployment default/web");
    assert_refused(changed(|it| it.defaults.sync_period = seconds(0)), "sync period");
    assert_refused(web(json!({"minReplicas": 200})), "default/web: spec.maxReplicas");
    assert_refused(web(json!({"scaleTargetRef": {"kind": "Rollout"}})), "is not simulated");
    let of_memory =
        json!({"name": "memory", "target": {"type": "Utilization", "averageUtilization": 50}});
    let metrics = json!([{"type": "Resource", "resource": of_memory}]);
    assert_refused(web(json!({"metrics": metrics})), "request no memory");

    let mut rivals = web(json!({}));
    rivals.autoscalers.push(rivals.autoscalers[0].clone());
    rivals.loads.push(Load { autoscaler: key("other"), ..rivals.loads[0].clone() });
    rivals.autoscalers[1].metadata.name = "other".into();
    assert_refused(rivals, "scales Deployment default/web too");
}
