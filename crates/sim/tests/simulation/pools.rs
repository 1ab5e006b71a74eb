use bellows_sim::{Outcome, Scenario};
use serde_json::{Value, json};

use crate::build::*;

/// All claims, the warm ones and the unserved ones.
fn counts(outcome: &Outcome) -> [usize; 3] {
    let claims = outcome.claims.as_ref().expect("there were claims");
    [claims.count, claims.warm_hits, claims.unserved]
}

fn longest_wait(outcome: &Outcome) -> f64 {
    outcome.claims.as_ref().expect("there were claims").waits.max
}

fn runtimes() -> [Value; 2] {
    [json!({"runtime": "gvisor"}), json!({"runtime": "kubevirt"})]
}

#[test]
fn a_claim_beyond_a_fixed_pool_waits_for_a_release_and_a_reset() {
    for runtime in runtimes() {
        let claims = vec![claim(minutes(1), minutes(2)); 3];
        let scenario = Scenario { claims, ..workers(1, minutes(10)) };
        let outcome = run(with_pool(scenario, runtime, json!({"replicas": 2})));

        assert_eq!(counts(&outcome), [3, 2, 0]);
        assert_near(longest_wait(&outcome), 120.0 + 1.0 + 10.0, 1.0);
    }
}

#[test]
fn a_burst_beyond_the_spares_waits_for_one_boot_and_then_the_machines_go() {
    for runtime in runtimes() {
        let claims = vec![claim(minutes(5), minutes(5)); 10];
        let scenario = Scenario { claims, ..workers(1, minutes(90)) };
        let outcome = run(with_pool(scenario, runtime, json!({"autoscaling": {"spares": 2}})));

        assert_eq!(counts(&outcome), [10, 2, 0]);
        assert_near(longest_wait(&outcome), 60.0 + 10.0, 2.0);
        assert_eq!((outcome.peak_nodes, nodes_at_end(&outcome)), (3, 1));
        assert_eq!(outcome.claims.map(|it| it.peak_sandboxes), Some(12));
    }
}

#[test]
fn a_drain_takes_an_idle_sandbox_and_never_a_claimed_one() {
    for runtime in runtimes() {
        let with = |claims| {
            let scenario = Scenario { claims, ..workers(2, minutes(60)) };
            run(with_pool(scenario, runtime.clone(), json!({"replicas": 2})))
        };
        let (idle, held) = (with(Vec::new()), with(vec![claim(minutes(1), days(1)); 2]));
        assert_eq!(idle.timeline.last().map(|it| (it.nodes, it.running_pods)), Some((1, 2)));
        assert_eq!((nodes_at_end(&held), held.evictions), (2, 0));
    }
}

#[test]
fn a_claim_fails_at_its_deadline_where_no_machine_has_the_runtime() {
    let scenario =
        Scenario { claims: vec![claim(minutes(1), minutes(1))], ..workers(0, days(100)) };
    let outcome = run(with_pool(scenario, json!({"runtime": "macos"}), json!({"replicas": 1})));

    assert_eq!(counts(&outcome), [1, 0, 1]);
    assert_near(longest_wait(&outcome), 900.0, 2.0);
    assert!(outcome.steps < 100 * 10, "{} steps", outcome.steps);
    let reason = outcome.unplaced_reason.expect("the sandbox has no node");
    assert!(reason.contains("cua.ai/macos"), "{reason}");
}

#[test]
fn automatic_spares_serve_a_steady_stream_warm_and_then_cost_nothing() {
    let claims = (0..200).map(|it| claim(seconds(it * 7), seconds(30))).collect();
    let scenario = Scenario { claims, ..workers(1, days(100)) };
    let outcome =
        run(with_pool(scenario, json!({}), json!({"autoscaling": {"warmHitPercent": 95}})));

    let [count, warm, unserved] = counts(&outcome);
    assert!(count == 200 && warm >= 170 && unserved == 0, "{:?}", outcome.claims);
    assert_eq!(nodes_at_end(&outcome), 0);
    assert!(outcome.steps < 200 * 60, "{} steps", outcome.steps);
}

#[test]
fn what_could_never_serve_is_refused() {
    let pool = |template, pool| with_pool(workers(1, minutes(5)), template, pool);
    let claims = vec![claim(minutes(1), minutes(1))];
    assert_refused(Scenario { claims, ..workers(1, minutes(5)) }, "pool default/warm, which");
    assert_refused(pool(json!({}), json!({"sandboxTemplateRef": {"name": "big"}})), "default/big");
    assert_refused(pool(json!({"memory": "lots"}), json!({"replicas": 1})), "memory");
    assert_refused(pool(json!({}), json!({"autoscaling": {"minPoolSize": 60}})), "maxPoolSize");

    let mut planned = pool(json!({}), json!({"replicas": 1}));
    planned.templates[0].metadata.annotations.insert("bellows.dev/plan".into(), "vast".into());
    assert_refused(planned, "vast");
}
