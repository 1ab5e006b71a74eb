use bellows_engine::Consolidation;
use bellows_model::Kind;
use bellows_sim::{Machines, Scenario};
use serde_json::{Value, json};

use crate::build::*;

#[test]
fn a_pod_waits_for_one_boot_and_its_machine_is_paid_until_it_goes() {
    let tasks = vec![task("job", 3, minutes(5), minutes(49))];
    let outcome = run(Scenario { tasks, ..workers(0, minutes(120)) });

    assert_eq!((outcome.pod_waits.count, outcome.peak_nodes, nodes_at_end(&outcome)), (1, 1, 0));
    assert_near(outcome.pod_waits.max, 60.0, 1.0);
    // A minute of booting, 49 of work and 10 of being unneeded.
    assert_near(outcome.cost, 1.0, 10.0 / 3600.0);
    assert_near(outcome.cpu_requested, 0.75 * 49.0 / 60.0, 0.01);
}

#[test]
fn without_a_length_it_ends_an_hour_after_the_traces() {
    let tasks = vec![task("job", 1, minutes(5), minutes(10))];
    assert_eq!(run(Scenario { tasks, length: None, ..workers(0, days(1)) }).seconds, 75.0 * 60.0);
}

#[test]
fn a_stock_out_falls_back_to_the_dearer_group() {
    let cheap = Machines { stock_outs: vec![minutes(0)..minutes(30)], ..group("cheap", 4) };
    let mut dear = group("dear", 4);
    dear.blueprint.price = Some(2.0);
    let (groups, tasks) = (vec![cheap, dear], vec![task("job", 3, minutes(0), days(1))]);
    let outcome = run(Scenario { groups, tasks, ..workers(0, minutes(60)) });

    let counts: Vec<_> = outcome.groups.iter().map(|it| (&*it.id, it.bought, it.failed)).collect();
    assert_eq!(counts, [("cheap", 0, 1), ("dear", 1, 0)]);
    assert_near(outcome.pod_waits.max, 10.0 + 60.0, 2.0);
    assert_near(outcome.cost, 2.0, 0.01);
}

#[test]
fn a_pod_that_fits_nowhere_is_named_and_costs_no_work() {
    let over = |length| {
        let mut scenario = workers(0, length);
        let windows = vec!["Sat 01:00-05:00".parse().expect("a window")];
        scenario.settings.consolidation = Some(Consolidation { windows, ..<_>::default() });
        scenario.objects.push(deployment("web", 1));
        run(Scenario { tasks: vec![task("huge", 64, minutes(0), minutes(1))], ..scenario })
    };
    let (day, year) = (over(days(1)), over(days(365)));

    assert_eq!((year.pods_unplaced, year.peak_nodes), (1, 1));
    assert!(year.unplaced_reason.is_some_and(|it| it.starts_with("default/huge")));
    assert!(year.steps - day.steps < 365 * 10, "{} and {} steps", day.steps, year.steps);
}

/// Two pods on two machines, though one would hold both.
fn spread_thin() -> Scenario {
    Scenario { objects: vec![deployment("web", 2)], ..workers(2, minutes(60)) }
}

#[test]
fn the_scheduler_spreads_what_a_drain_then_packs() {
    let outcome = run(spread_thin());
    assert_eq!((outcome.evictions, nodes_at_end(&outcome), outcome.pods_unplaced), (1, 1, 0));
    assert_near(outcome.cost, 1.0 + 10.0 / 60.0, 0.01);
}

#[test]
fn a_budget_that_allows_nothing_keeps_the_machine() {
    let evictions = |mut spec: Value| {
        spec["selector"] = json!({"matchLabels": {"app": "web"}});
        let outcome = run(Scenario { budget_specs: vec![(key("web"), spec)], ..spread_thin() });
        assert_eq!(nodes_at_end(&outcome) as u64, 2 - outcome.evictions);
        outcome.evictions
    };
    assert_eq!(evictions(json!({"minAvailable": 1})), 1);
    assert_eq!(evictions(json!({"minAvailable": 2})), 0);
    assert_eq!(evictions(json!({"minAvailable": "51%"})), 0);
    assert_eq!(evictions(json!({"maxUnavailable": "1%"})), 1);
    assert_eq!(evictions(json!({"maxUnavailable": 0})), 0);
}

#[test]
fn a_budget_makes_each_drain_wait_for_the_last_one_s_pod() {
    let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}});
    let cost = |budget_specs| {
        let (objects, pod_start) = (vec![deployment("web", 3)], minutes(8));
        let outcome = run(Scenario { objects, pod_start, budget_specs, ..workers(3, minutes(60)) });
        assert_eq!(nodes_at_end(&outcome), 1);
        outcome.cost
    };
    let (free, held) = (cost(Vec::new()), cost(vec![(key("web"), spec)]));
    assert!(held >= free + 7.0 / 60.0, "{held} against {free}");
}

#[test]
fn an_evicted_pod_of_a_trace_keeps_its_progress() {
    let tasks = ["a", "b"].map(|name| task(name, 1, minutes(0), minutes(30))).into();
    let outcome = run(Scenario { tasks, ..workers(2, minutes(60)) });
    assert_eq!(outcome.evictions, 1);
    assert_near(outcome.cost, (10.0 + 40.0) / 60.0, 0.01);
}

#[test]
fn daemons_take_room_on_every_machine() {
    let daemon = |name| workload(Kind::DaemonSet, name, "1", json!({}));
    let objects = vec![daemon("logs"), daemon("metrics"), deployment("web", 6)];
    let outcome = run(Scenario { objects, ..workers(0, minutes(30)) });
    assert_eq!((outcome.peak_nodes, outcome.pod_waits.count), (3, 6));
    assert_near(outcome.pod_waits.max, 60.0, 1.0);
}

#[test]
fn a_job_s_pods_run_to_the_end_unless_it_is_suspended() {
    let job = |name, suspend| {
        workload(Kind::Job, name, "3", json!({"parallelism": 2, "suspend": suspend}))
    };
    let objects = vec![job("running", false), job("suspended", true)];
    assert_eq!(nodes_at_end(&run(Scenario { objects, ..workers(0, minutes(60)) })), 2);
}

fn backlog(each: std::time::Duration) -> Scenario {
    let tasks = (0..10).map(|index| task(&format!("job{index}"), 3, minutes(0), each)).collect();
    let mut scenario = Scenario { tasks, length: None, ..workers(0, days(1)) };
    scenario.groups[0].spec.max = 1;
    scenario
}

#[test]
fn without_a_length_it_runs_on_until_the_backlog_is_done() {
    let outcome = run(backlog(minutes(60)));
    assert_eq!((outcome.pods_unfinished, nodes_at_end(&outcome)), (0, 0));
    assert_near(outcome.cost, 10.0 + 11.0 / 60.0, 0.01);
    let timeline = &outcome.timeline;
    assert!(timeline.len() <= 480 && timeline[0].waiting_pods == 10);
    let mut samples = timeline.iter().zip(0..);
    assert!(samples.all(|(it, index)| it.seconds == f64::from(index) * timeline[1].seconds));
}

#[test]
fn a_backlog_prolongs_a_run_by_thirty_days_at_most() {
    let outcome = run(backlog(days(7)));
    assert_eq!(outcome.seconds, (days(37) + minutes(60)).as_secs_f64());
    assert_eq!(outcome.pods_unfinished, 5);
}

#[test]
fn a_claim_that_is_held_at_the_end_is_unfinished() {
    let claims = vec![claim(minutes(1), minutes(1)), claim(minutes(1), days(1))];
    let scenario = Scenario { claims, ..workers(1, minutes(30)) };
    let claims = run(with_pool(scenario, json!({}), json!({"replicas": 2}))).claims.unwrap();
    assert_eq!((claims.unserved, claims.unfinished), (0, 1));
}

#[test]
fn a_pod_that_is_placed_at_once_is_never_charted_as_waiting() {
    let tasks = vec![task("job", 1, minutes(1), minutes(1))];
    let outcome = run(Scenario { tasks, ..workers(1, minutes(5)) });
    assert!(outcome.timeline.iter().any(|it| it.running_pods == 1));
    assert!(outcome.timeline.iter().all(|it| it.waiting_pods == 0));
}

#[test]
fn a_price_in_the_settings_counts_only_for_a_group_that_has_none_of_its_own() {
    for (own, cost) in [(None, 0.5), (Some(0.8), 0.8)] {
        let (mut cheap, mut dear) = (group("cheap", 4), group("dear", 4));
        (cheap.blueprint.price, dear.blueprint.price) = (own, Some(2.0));
        let (groups, tasks) = (vec![dear, cheap], vec![task("a", 3, minutes(0), days(1))]);
        let mut scenario = Scenario { groups, tasks, ..workers(0, minutes(60)) };
        scenario.settings.prices = [("cheap".into(), 0.5), ("dear".into(), 0.1)].into();
        assert_near(run(scenario).cost, cost, 0.02);
    }
}
