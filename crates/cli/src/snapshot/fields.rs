//! Cuts an object down to the fields that `fields.yaml` allows.

use bellows_model::discreet;
use serde::Deserialize;
use serde_json::{Map, Value};

const RULES: &str = include_str!("fields.yaml");

type Rules = Map<String, Value>;

#[derive(Deserialize)]
pub struct Fields {
    every: Rules,
    kinds: std::collections::HashMap<String, Rules>,
}

impl Fields {
    pub fn new() -> Result<Self, String> {
        let mut fields: Self = serde_saphyr::from_str(RULES).map_err(|error| error.to_string())?;
        for rules in fields.kinds.values_mut() {
            rules.extend(fields.every.clone());
        }
        Ok(fields)
    }

    pub fn trim(&self, object: &mut Value) {
        let rules = object["kind"].as_str().and_then(|kind| self.kinds.get(kind));
        keep_only(object, rules.unwrap_or(&self.every));
    }
}

fn keep_only(value: &mut Value, rules: &Rules) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep_only(item, rules)),
        Value::Object(fields) => fields
            .retain(|name, field| rule_for(name, rules).map(|rule| apply(rule, field)).is_some()),
        _ => *value = Value::Null,
    }
}

fn rule_for<'a>(name: &str, rules: &'a Rules) -> Option<&'a Value> {
    let covers = |pattern: &str| pattern.strip_suffix('*').is_some_and(|it| name.starts_with(it));
    rules.get(name).or_else(|| rules.iter().find(|(pattern, _)| covers(pattern)).map(|it| it.1))
}

fn apply(rule: &Value, field: &mut Value) {
    match rule {
        Value::Null => {}
        Value::Object(rules) => keep_only(field, rules),
        _ if rule == "message" => *field = discreet(field.as_str().unwrap_or_default()).into(),
        _ => *field = "".into(),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_unknown_or_has_another_form_is_left_out() {
        let trimmed = |mut object| {
            Fields::new().unwrap().trim(&mut object);
            object
        };
        let secret = json!({"kind": "Secret", "data": {"a": "b"}});
        assert_eq!(trimmed(secret), json!({"kind": "Secret"}));
        let spec =
            json!({"new": 1, "affinity": "text", "volumes": [{"name": "a", "new": {"b": 1}}]});
        let kept = json!({"affinity": null, "volumes": [{"name": "a", "new": {}}]});
        assert_eq!(trimmed(json!({"kind": "Pod", "spec": spec}))["spec"], kept);
    }

    /// The fields of the structs that ingest reads objects into, in lower case.
    fn fields_read_in(folder: &Path) -> Vec<String> {
        // These read what only a running controller needs.
        let live_only = ["part.rs", "metrics.rs", "wire.rs"];
        let mut names = Vec::new();
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                names.extend(fields_read_in(&path));
            } else if !live_only.iter().any(|name| path.ends_with(name)) {
                // A skipped field turns into a comment, since nothing is read into it.
                let source = std::fs::read_to_string(&path).unwrap();
                let source = source.replace("#[serde(skip)]\n", "//");
                let blocks = source.split("wire_structs! {").skip(1);
                let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "}"));
                let declared = lines.filter(|line| line.ends_with(',') && !line.contains("//"));
                let found =
                    declared.filter_map(|it| it.split_once(": ")?.0.rsplit([' ', '#']).next());
                names.extend(found.map(|name| name.replace('_', "")));
            }
        }
        names
    }

    #[test]
    fn every_field_that_ingest_reads_is_named() {
        let read = fields_read_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../ingest/src"));
        assert!(read.len() > 150, "only {} fields were found", read.len());
        let rules = RULES.to_lowercase();
        let named: Vec<&str> = rules.split(|it: char| !it.is_alphanumeric()).collect();
        let missing: Vec<_> = read.iter().filter(|name| !named.contains(&name.as_str())).collect();
        assert!(missing.is_empty(), "add {missing:?} to fields.yaml");
    }
}
