//! Specs that cannot be followed.

use serde_json::{Value, json};

use crate::build::{cpu, cron, external, limited, policy};
use crate::world::{NOTHING, queue};

fn with_target(target: Value) -> Value {
    let mut metric = external("queue");
    metric["external"]["target"] = target;
    json!({"metrics": [cpu(), metric]})
}

#[test]
fn an_error_names_its_field() {
    let average = |it: Value| with_target(json!({"type": "AverageValue", "averageValue": it}));
    let up = |rules: Value| json!({"behavior": {"scaleUp": rules}});
    let (mut threshold, mut selector) = (external("queue"), external("queue"));
    threshold["activationThreshold"] = json!("some");
    selector["external"]["metric"]["selector"] = json!({"matchLabels": {"a": "b,c=d"}});
    for (spec, field) in [
        (json!({"minReplicas": 101}), "maxReplicas"),
        (json!({"minReplicas": 0, "maxReplicas": 0}), "maxReplicas"),
        (json!({"syncPeriodSeconds": 0}), "syncPeriodSeconds"),
        (json!({"minReplicas": 0, "metrics": [cpu()]}), "metrics"),
        (json!({"scaleToZero": {}, "metrics": []}), "metrics"),
        (json!({"metrics": [{"type": "Pods"}]}), "metrics[0]"),
        (json!({"metrics": [threshold]}), "metrics[0].activationThreshold"),
        (json!({"metrics": [selector]}), "metrics[0].external.metric.selector"),
        (json!({"metrics": [cron("soon", "0 9 * * *", 1)]}), "metrics[0].cron.start"),
        (with_target(json!({"type": "Value"})), "metrics[1].external.target"),
        (average(json!("ten")), "metrics[1].external.target.averageValue"),
        (average(json!(0)), "metrics[1].external.target.averageValue"),
        (average(json!("-1")), "metrics[1].external.target.averageValue"),
        (average(json!({"a": 1})), "metrics[1].external.target.averageValue"),
        (up(json!({"tolerance": -0.1})), "behavior.scaleUp.tolerance"),
        (up(json!({"tolerance": "5%"})), "behavior.scaleUp.tolerance"),
        (up(json!({"policies": []})), "behavior.scaleUp.policies"),
        (up(json!({"policies": vec![policy("Pods", 1, 1); 33]})), "behavior.scaleUp.policies"),
        (json!({"metrics": vec![cpu(); 33]}), "metrics"),
    ] {
        let error = queue(1, 0).with(spec).rules.unwrap_err().to_string();
        assert!(error.starts_with(&format!("spec.{field}: ")), "{field}: {error}");
    }
}

#[test]
fn a_quantity_may_be_a_number_or_a_text() {
    for half in [json!(0.5), json!("0.5"), json!("500m"), json!("5e-1")] {
        let spec = with_target(json!({"type": "AverageValue", "averageValue": half}));
        assert_eq!(queue(4, 3).with(spec).pass(), 6, "{half}");
    }
}

#[test]
fn a_wrong_spec_keeps_the_count_and_the_history_until_it_is_mended() {
    let mut world = queue(10, 10).with(limited("scaleDown", "Pods", 2));
    assert_eq!(world.pass(), 8);

    assert_eq!(world.edit(json!({"minReplicas": 101})).restart().run(60), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "False InvalidSpec");
    assert_eq!(world.event_names(), ["InvalidSpec"]);

    assert_eq!(world.edit(json!({"minReplicas": 1})).restart().run(60), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "True ValidMetricFound");
}
