use std::time::Duration;

use bellows_model::Time;
use bellows_sim::Scenario;
use serde_json::json;

use crate::build::*;

const BILLION: u32 = 1_000_000_000;

#[test]
fn an_absurd_count_is_refused() {
    let hour = || workers(1, minutes(60));
    assert_refused(Scenario { objects: vec![deployment("web", BILLION)], ..hour() }, "default/web");
    assert_refused(workers(u32::MAX, minutes(60)), "machines");
    assert_refused(with_pool(hour(), json!({}), json!({"replicas": BILLION})), "sandboxes");
    for look_ahead in [true, false] {
        let changes =
            json!({"metrics": by_queue(), "maxReplicas": BILLION, "lookAhead": look_ahead});
        assert_refused(with_web(hour(), changes, &[(minutes(0), 1e12)]), "default/web");
    }
}

#[test]
fn an_absurd_time_is_refused() {
    assert_refused(workers(1, Duration::ZERO), "under a second");
    assert_refused(workers(1, Duration::MAX), "shorter length");
    assert_refused(Scenario { start: Time::from_millis(i64::MAX), ..workers(1, days(1)) }, "9999");
    let tasks = vec![task("job", 1, Duration::MAX, Duration::MAX)];
    assert_refused(Scenario { tasks, length: None, ..workers(1, days(1)) }, "check the unit");
}

#[test]
fn what_lies_beyond_the_end_never_happens() {
    let ever = Duration::MAX;
    let tasks = vec![task("late", 1, ever, ever), task("endless", 3, minutes(0), ever)];
    let scenario = Scenario { tasks, claims: vec![claim(ever, ever)], ..workers(0, minutes(60)) };
    let scenario = with_web(scenario, json!({}), &[(ever, 1.0)]);
    let mut scenario = Scenario { pod_start: ever, ..with_pool(scenario, json!({}), json!({})) };
    assert_eq!(run(scenario.clone()).pod_waits.count, 2);
    scenario.groups[0].boot_time = ever;
    assert_eq!(run(scenario).pods_unplaced, 2);
}

#[test]
fn two_things_of_one_name_are_refused() {
    let groups = vec![group("twin", 4), group("twin", 8)];
    assert_refused(Scenario { groups, ..workers(0, days(1)) }, "two groups are named twin");
    let tasks = vec![task("twin", 1, minutes(0), minutes(1)); 2];
    assert_refused(Scenario { tasks, ..workers(0, days(1)) }, "named default/twin");
}

#[test]
fn a_budget_that_cannot_be_read_is_refused() {
    for spec in [json!({"minAvailable": "most"}), json!({"minAvailable": -1}), json!(7)] {
        let budget_specs = vec![(key("web"), spec)];
        assert_refused(Scenario { budget_specs, ..workers(0, days(1)) }, "spec.minAvailable");
    }
}
