//! Today's CRDs admit all that the frozen ones did, with the same meaning.

use bellows_testkit::objects::{items, text};
use bellows_testkit::{Value, json};

use super::{CRDS, objects};

/// A change to one of these may refuse a stored value, or change what it means.
const FIXED: [&str; 5] =
    ["type", "default", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-list-type", "format"];
/// These may go, but neither come nor change.
const RULES: [&str; 4] = ["pattern", "oneOf", "anyOf", "allOf"];
const CEILINGS: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];
const FLOORS: [&str; 3] = ["minimum", "minLength", "minItems"];

/// Each way in which the new CRDs would break what was stored under the old.
fn breaks(old: &[Value], new: &[Value]) -> Vec<String> {
    let mut found = Vec::new();
    for old in old {
        let name = text(&old["metadata"]["name"]);
        let new = new.iter().find(|it| it["metadata"]["name"] == name).unwrap_or(&Value::Null);
        for fixed in ["/spec/scope", "/spec/names/kind"] {
            if old.pointer(fixed) != new.pointer(fixed) {
                found.push(format!("{name}: {fixed} has changed"));
            }
        }
        for old in items(&old["spec"]["versions"]) {
            let place = format!("{name} {}", text(&old["name"]));
            let mut served =
                items(&new["spec"]["versions"]).iter().filter(|it| it["served"] == true);
            let Some(new) = served.find(|it| it["name"] == old["name"]) else {
                found.push(format!("{place} is not served"));
                continue;
            };
            let mut subresources = old["subresources"].as_object().into_iter().flatten();
            if subresources.any(|(name, paths)| new["subresources"][name] != *paths) {
                found.push(format!("{place}: a subresource has changed"));
            }
            let [old, new] = [old, new].map(|it| &it["schema"]["openAPIV3Schema"]);
            compare(&place, old, new, &mut found);
        }
    }
    found
}

fn compare(place: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    if new.is_null() {
        return found.push(format!("{place} is gone"));
    }
    let limit = |schema: &Value, key: &str, absent| schema[key].as_f64().unwrap_or(absent);
    let lacks =
        |list: &Value, others: &Value| items(others).iter().any(|it| !items(list).contains(it));
    let rules = |schema: &Value| -> Value {
        items(&schema["x-kubernetes-validations"]).iter().map(|it| it["rule"].clone()).collect()
    };
    let mut narrowed = Vec::new();
    narrowed.extend(FIXED.into_iter().filter(|key| old[key] != new[key]));
    narrowed.extend(RULES.into_iter().filter(|key| !new[key].is_null() && old[key] != new[key]));
    narrowed.extend(
        CEILINGS.into_iter().filter(|it| limit(new, it, f64::MAX) < limit(old, it, f64::MAX)),
    );
    narrowed.extend(
        FLOORS.into_iter().filter(|it| limit(new, it, f64::MIN) > limit(old, it, f64::MIN)),
    );
    narrowed.extend(lacks(&old["required"], &new["required"]).then_some("required"));
    narrowed.extend(lacks(&rules(old), &rules(new)).then_some("x-kubernetes-validations"));
    if new["enum"].is_array() && (old["enum"].is_null() || lacks(&new["enum"], &old["enum"])) {
        narrowed.push("enum");
    }
    found.extend(narrowed.iter().map(|keyword| format!("{place}: {keyword} has changed")));

    for (name, field) in old["properties"].as_object().into_iter().flatten() {
        compare(&format!("{place}.{name}"), field, &new["properties"][name], found);
    }
    for inner in ["items", "additionalProperties"].into_iter().filter(|it| old[it].is_object()) {
        compare(&format!("{place}[]"), &old[inner], &new[inner], found);
    }
}

#[test]
fn todays_crds_admit_all_that_the_frozen_ones_did() {
    assert_eq!(breaks(&objects(CRDS), &bellows_api::crds()), [""; 0]);
}

#[test]
fn each_kind_of_break_is_noticed_and_an_addition_is_none() {
    let frozen = objects(CRDS);
    let after = |pointer: &str, key: &str, value: Value| {
        let mut changed = frozen.clone();
        changed[0].pointer_mut(&format!("/spec/versions/0{pointer}")).unwrap()[key] = value;
        breaks(&frozen, &changed).join("; ")
    };
    let spec = "/schema/openAPIV3Schema/properties/spec";
    let rule = json!([{"rule": "self.maxReplicas < 9"}]);
    for (below, key, value, words) in [
        ("/properties", "lookAhead", Value::Null, ".spec.lookAhead is gone"),
        ("/properties/metrics/items/properties", "cron", Value::Null, ".metrics[].cron is gone"),
        ("/properties/mode", "enum", json!(["Live"]), ".spec.mode: enum"),
        ("/properties/lookAhead", "type", json!("string"), ".spec.lookAhead: type"),
        ("/properties/minReplicas", "default", json!(2), ".spec.minReplicas: default"),
        ("/properties/metrics", "maxItems", json!(8), ".spec.metrics: maxItems"),
        ("/properties/minReplicas", "minimum", json!(1), ".spec.minReplicas: minimum"),
        ("/properties/mode", "pattern", json!("^L"), ".spec.mode: pattern"),
        ("", "required", json!(["mode"]), ".spec: required"),
        ("", "x-kubernetes-validations", rule, ".spec: x-kubernetes-validations"),
    ] {
        let said = after(&format!("{spec}{below}"), key, value);
        assert!(said.contains(words), "{words}: {said}");
    }
    assert!(after("", "name", json!("v1")).contains("v1alpha1 is not served"));
    assert!(after("", "subresources", json!({})).contains("subresource"));
    assert!(breaks(&frozen, &frozen[1..]).join("; ").contains("autoscalers.bellows.dev"));

    assert_eq!(after(&format!("{spec}/properties"), "novelty", json!({"type": "string"})), "");
    assert_eq!(
        after(&format!("{spec}/properties/mode"), "enum", json!(["Live", "Shadow", "New"])),
        ""
    );
}
