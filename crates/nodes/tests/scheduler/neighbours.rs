//! Random rules about other pods: affinity, anti-affinity and spread.

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_testkit::Dice;
use bellows_testkit::Kind;
use serde_json::{Value, json};

use crate::draft::Draft;
use crate::nodes::{RACK, expression};

/// The first exists from the start.
pub const NAMESPACES: [&str; 3] = ["default", "blue", "green"];
const TEAMS: [&str; 2] = ["x", "y"];
const APPS: [&str; 3] = ["web", "db", "cache"];
const REVISION: &str = "revision";
const TOPOLOGY_KEYS: [&str; 3] = [HOSTNAME, ZONE, RACK];

pub fn namespace(dice: &mut Dice, name: &str) -> Draft {
    let labels = dice.labels(&[("team", 80, &TEAMS)]);
    Draft::new(Kind::NAMESPACE, name, json!({"metadata": {"labels": labels}}))
}

pub fn pod_labels(dice: &mut Dice) -> Value {
    // Spread bites only where many pods are alike.
    let apps = [APPS[0], APPS[0], APPS[0], APPS[0], APPS[1], APPS[2]];
    dice.labels(&[("app", 90, &apps), (REVISION, 70, &["1", "2"])])
}

/// A patch that changes or removes the label that `matchLabelKeys` goes by.
pub fn relabelling(dice: &mut Dice) -> Value {
    json!({REVISION: dice.maybe(80, &["1", "2"])})
}

/// `labels` are those of the pod that holds the term.
pub fn term(dice: &mut Dice, labels: &Value) -> Value {
    let mut term = json!({
        "topologyKey": dice.pick(&TOPOLOGY_KEYS),
        "labelSelector": pod_selector(dice, labels),
        "namespaces": dice.chance(25).then(|| dice.some(2, &NAMESPACES)),
        "namespaceSelector": dice.chance(30).then(|| namespace_selector(dice)),
    });
    if !term["labelSelector"].is_null() && dice.chance(35) {
        term[dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = json!([REVISION]);
    }
    term
}

pub fn spread(dice: &mut Dice, labels: &Value) -> Value {
    let keys = dice.some(2, &TOPOLOGY_KEYS).into_iter();
    keys.map(|key| constraint(dice, key, labels)).collect()
}

fn constraint(dice: &mut Dice, key: &str, labels: &Value) -> Value {
    let is_hard = dice.chance(90);
    let selector = if dice.chance(40) {
        json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]})
    } else {
        pod_selector(dice, labels)
    };
    json!({
        "topologyKey": key,
        "whenUnsatisfiable": if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" },
        "maxSkew": dice.pick(&[1, 1, 1, 1, 2, 3]),
        "minDomains": dice.maybe(25, &[1, 2, 3, 4, 6]).filter(|_| is_hard),
        "nodeAffinityPolicy": dice.maybe(50, &["Honor", "Ignore", "Ignore"]),
        "nodeTaintsPolicy": dice.maybe(60, &["Honor", "Honor", "Ignore"]),
        "matchLabelKeys": dice.maybe(20, &[[REVISION]]).filter(|_| !selector.is_null()),
        "labelSelector": selector,
    })
}

fn pod_selector(dice: &mut Dice, own_labels: &Value) -> Value {
    match dice.between(1, 20) {
        1 => Value::Null,
        2 | 3 => json!({}),
        4..=9 => json!({"matchExpressions": [expression(dice, "app", &APPS)]}),
        10..=16 if own_labels["app"].is_string() => {
            json!({"matchLabels": {"app": own_labels["app"]}})
        }
        _ => json!({"matchLabels": {"app": dice.pick(&APPS)}}),
    }
}

fn namespace_selector(dice: &mut Dice) -> Value {
    match dice.between(0, 3) {
        0 => json!({}),
        1 => json!({"matchLabels": {"kubernetes.io/metadata.name": dice.pick(&NAMESPACES)}}),
        _ => json!({"matchExpressions": [expression(dice, "team", &TEAMS)]}),
    }
}
