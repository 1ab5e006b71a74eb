//! What is wrong with a pool's configuration. An unknown value passes until it is known.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value as Json;

use crate::protocol::Diagnostic;
use crate::schema::{Field, Kind, Mode, POOL};
use crate::value::Value;

pub const INVALID: &str = "Invalid attribute value";
pub const SCALING: &str = "Invalid pool scaling configuration";

const QUANTITY: &str = r"^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$";

pub fn pool(config: &Value) -> Vec<Diagnostic> {
    let mut errors = fields(&POOL, config, &[]);
    let (replicas, autoscaling) = (config.get("replicas"), config.get("autoscaling"));
    let is_decided = !(config.is_unknown() || replicas.is_unknown() || autoscaling.is_unknown());
    if is_decided && replicas.is_null() == autoscaling.is_null() {
        let detail = "exactly one of replicas or autoscaling must be configured";
        errors.push(Diagnostic::error(SCALING, detail).at(&["replicas"]));
    }
    if config.get("memory").text().is_some_and(|memory| !matches(QUANTITY, memory)) {
        let detail = "memory must be a quantity, such as 4Gi or 512Mi";
        errors.push(Diagnostic::error(INVALID, detail).at(&["memory"]));
    }
    errors
}

/// Checks the attributes of a block, which is at `parents`.
pub fn fields(fields: &[Field], block: &Value, parents: &[&str]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if !matches!(block, Value::Object(_)) {
        return errors;
    }
    for field in fields {
        let path = [parents, &[field.name]].concat();
        let value = block.get(field.name);
        if let Some(problem) = problem(field, value) {
            let detail = format!("{} {problem}", path.join("."));
            errors.push(Diagnostic::error(INVALID, detail).at(&path));
        }
        match (&field.kind, value) {
            (Kind::Single(inner), _) => errors.extend(self::fields(inner, value, &path)),
            (Kind::Set(inner), Value::Set(blocks)) => {
                // The protocol has no path to an element of a set.
                let within = blocks.iter().flat_map(|block| self::fields(inner, block, &path));
                errors.extend(within.map(|error| error.at(&path)));
            }
            _ => {}
        }
    }
    errors
}

/// The end of a sentence that begins with the field's name.
pub fn problem(field: &Field, value: &Value) -> Option<String> {
    match (&field.kind, value) {
        (_, Value::Null) if field.mode == Mode::Required => Some("is required".to_owned()),
        (Kind::Json, Value::Text(text)) => match serde_json::from_str(text) {
            Ok(Json::Object(_) | Json::Null) => None,
            Ok(_) => Some(r#"must be a JSON object, such as {"tcpSocket": {"port": 80}}"#.into()),
            Err(error) => Some(format!("must be valid JSON: {error}")),
        },
        (_, Value::Text(text)) => text_problem(&field.rules, text),
        (_, Value::Number(digits)) => number_problem(&field.rules, digits),
        (_, Value::Set(blocks)) => set_problem(&field.rules, blocks),
        _ => None,
    }
}

fn text_problem(rules: &Json, text: &str) -> Option<String> {
    let length = text.chars().count() as u64;
    if let Some(choices) = rules["enum"].as_array()
        && !choices.iter().any(|choice| choice == text)
    {
        let choices: Vec<&str> = choices.iter().filter_map(Json::as_str).collect();
        return Some(format!("must be one of {}, not {text:?}", choices.join(", ")));
    }
    if let Some(least) = rules["minLength"].as_u64().filter(|least| length < *least) {
        return Some(format!("must have a length of at least {least}"));
    }
    if let Some(most) = rules["maxLength"].as_u64().filter(|most| length > *most) {
        return Some(format!("must have at most {most} characters, not {length}"));
    }
    let pattern = rules["pattern"].as_str().filter(|pattern| !matches(pattern, text))?;
    Some(format!("must be a lowercase DNS label, matching {pattern}, not {text:?}"))
}

fn number_problem(rules: &Json, digits: &str) -> Option<String> {
    let Some(number) = digits.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        return Some("must be a finite number".to_owned());
    };
    if rules["type"] == "integer" && number.fract() != 0.0 {
        return Some(format!("must be a whole number, not {number}"));
    }
    if let Some(least) = rules["minimum"].as_f64().filter(|least| number < *least) {
        return Some(format!("must be at least {least}, not {number}"));
    }
    let most = rules["maximum"].as_f64().filter(|most| number > *most)?;
    Some(format!("must be at most {most}, not {number}"))
}

fn set_problem(rules: &Json, blocks: &[Value]) -> Option<String> {
    if let Some(most) = rules["maxItems"].as_u64().filter(|most| blocks.len() as u64 > *most) {
        return Some(format!("may be given at most {most} times"));
    }
    let key = rules["x-kubernetes-list-map-keys"][0].as_str()?;
    let mut seen = BTreeSet::new();
    let twice = blocks.iter().filter_map(|it| it.get(key).text()).find(|it| !seen.insert(*it))?;
    Some(format!("has the {key} {twice:?} twice; give each block its own"))
}

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{config, path};

    #[test]
    fn each_mistake_is_reported_on_its_attribute() {
        let twice = json!([{"name": "a", "target_port": 1}, {"name": "a", "target_port": 2}]);
        for (name, value, words) in [
            ("name", json!("Demo"), "lowercase DNS label"),
            ("name", json!("a".repeat(64)), "at most 63"),
            ("replicas", json!(-1), "at least 0"),
            ("replicas", json!(1.5), "whole number"),
            ("replicas", json!(3_000_000_000_u64), "at most 2147483647"),
            ("replicas", json!(null), "exactly one of"),
            ("cpu_cores", json!(0), "at least 1"),
            ("memory", json!("4 GB"), "quantity"),
            ("container_disk_image", json!(""), "at least 1"),
            ("runtime", json!("docker"), "kubevirt, macos, gvisor"),
            ("readiness_probe_json", json!("{"), "valid JSON"),
            ("liveness_probe_json", json!("[]"), "JSON object"),
            ("service", json!([{"name": "a", "target_port": 65536}]), "target_port must be at"),
            ("service", twice, "twice"),
        ] {
            let mut given = json!({"replicas": 1});
            given[name] = value;
            let errors = pool(&config(given));
            assert_eq!(errors.iter().map(path).collect::<Vec<_>>(), [name], "{words}");
            assert!(errors[0].detail.contains(words), "{}", errors[0].detail);
        }
    }

    #[test]
    fn a_mistake_in_the_autoscaling_block_names_both() {
        let errors = pool(&config(json!({"autoscaling": {"warm_hit_percent": 100}})));
        assert_eq!(errors.iter().map(path).collect::<Vec<_>>(), ["autoscaling.warm_hit_percent"]);
    }

    #[test]
    fn both_ways_to_scale_are_refused_unless_one_is_unknown() {
        let both = config(json!({"replicas": 1, "autoscaling": {}}));
        assert_eq!(pool(&both)[0].summary, SCALING);
        for name in ["replicas", "autoscaling"] {
            let mut open = both.clone();
            open.set(name, Value::unknown());
            assert_eq!(pool(&open), []);
        }
    }
}
