//! Random nodes, and the rules by which pods choose among them.

use bellows_model::keys::{BETA_REGION, BETA_ZONE, HOSTNAME, REGION, UNSCHEDULABLE, ZONE};
use bellows_testkit::Dice;
use bellows_testkit::Kind;
use serde_json::{Value, json};

use crate::containers::allocatable;
use crate::draft::Draft;

/// A cluster has the first three or more, so some names point nowhere.
pub const NODES: [&str; 7] = ["n0", "n1", "n2", "n3", "n4", "n5", "n6"];
pub const ZONES: [&str; 3] = ["a", "b", "c"];
pub const RACK: &str = "rack";
const TIER: &str = "tier";

/// Each label, how often a node has it, and its values.
pub const LABELS: [(&str, u32, &[&str]); 6] = [
    (ZONE, 85, &ZONES),
    (RACK, 80, &["r1", "r2", ""]),
    (TIER, 75, &["1", "5", "05", "10", "high"]),
    (REGION, 50, &["east", "west"]),
    (BETA_ZONE, 25, &ZONES),
    (BETA_REGION, 10, &["east", "west"]),
];

const TAINT_KEYS: [&str; 2] = ["dedicated", "spot"];
const TAINT_VALUES: [&str; 3] = ["", "x", "y"];
const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

pub fn node(dice: &mut Dice, name: &str) -> Draft {
    let mut labels = dice.labels(&LABELS);
    if dice.chance(95) {
        labels[HOSTNAME] = name.into();
    }
    let taints = dice.chance(40).then(|| {
        let keys = dice.some(2, &TAINT_KEYS).into_iter();
        let taint = |key| {
            json!({"key": key, "value": dice.pick(&TAINT_VALUES), "effect": dice.pick(&EFFECTS)})
        };
        keys.map(taint).collect::<Value>()
    });
    let manifest = json!({
        "metadata": {"labels": labels},
        "spec": {"taints": taints, "unschedulable": dice.chance(10)},
        "status": {"capacity": allocatable(dice), "allocatable": allocatable(dice)},
    });
    Draft::new(Kind::NODE, name, manifest)
}

pub fn toleration(dice: &mut Dice) -> Value {
    let effect = dice.maybe(50, &EFFECTS);
    match dice.between(0, 5) {
        0 => json!({"operator": "Exists", "effect": effect}),
        1 => json!({"key": UNSCHEDULABLE, "operator": dice.pick(&["Exists", "Equal"]),
                    "effect": effect}),
        2 | 3 => json!({"key": dice.pick(&TAINT_KEYS), "operator": "Exists", "effect": effect}),
        _ => json!({"key": dice.pick(&TAINT_KEYS), "operator": dice.maybe(50, &["Equal"]),
                    "value": dice.pick(&TAINT_VALUES), "effect": effect}),
    }
}

pub fn selector(dice: &mut Dice) -> Value {
    let labels = dice.some(2, &LABELS[..4]).into_iter();
    labels.map(|(key, _, values)| (key, dice.pick(values))).collect()
}

/// A node affinity, of a pod or of a volume.
pub fn terms(dice: &mut Dice) -> Value {
    json!({"nodeSelectorTerms": dice.several(2, term)})
}

fn term(dice: &mut Dice) -> Value {
    let on_name = |dice: &mut Dice| {
        json!({"key": "metadata.name", "operator": dice.pick(&["In", "NotIn"]),
               "values": [dice.pick(&NODES[..4])]})
    };
    json!({
        "matchExpressions": dice.chance(80).then(|| dice.several(2, on_label)),
        "matchFields": dice.chance(25).then(|| dice.several(2, on_name)),
    })
}

fn on_label(dice: &mut Dice) -> Value {
    if dice.chance(25) {
        let bound = dice.pick(&["1", "5", "9", "010", "high"]);
        return json!({"key": TIER, "operator": dice.pick(&["Gt", "Lt"]), "values": [bound]});
    }
    let (key, _, values) = dice.pick(&LABELS[..4]);
    expression(dice, key, values)
}

/// A requirement with one of the operators that every kind of selector has.
pub fn expression(dice: &mut Dice, key: &str, values: &[&str]) -> Value {
    let operator = dice.pick(&["In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist"]);
    let values = operator.ends_with("In").then(|| dice.some(2, values));
    json!({"key": key, "operator": operator, "values": values})
}
