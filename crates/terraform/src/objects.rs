//! From a state to the objects of the Fleet API, and back.
//!
//! The objects are one JSON value: `{"pool": ..., "template": ...}`.

use bellows_api::normalized;
use serde_json::{Map, Value as Json, json};

use crate::schema::{Field, Kind, Mode, POOL};
use crate::value::Value;

/// The parts of the objects that a state decides.
pub fn wanted(state: &Value) -> Json {
    let mut state = state.clone();
    if !state.get("autoscaling").is_null() {
        // The size is the controller's.
        state.set("replicas", Value::Null);
    }
    block_json(&POOL, &state)
}

/// The state of these objects. A value that means the same as in `prior` keeps that spelling.
pub fn state(objects: &Json, prior: &Value) -> Value {
    let mut state = block_value(&POOL, objects, prior);
    if objects["template"].is_null() {
        for field in POOL.iter().filter(|field| field.pointer.starts_with("/template/")) {
            state.set(field.name, value(field, &Json::Null, &Value::Null));
        }
    }
    state
}

fn block_json(fields: &[Field], block: &Value) -> Json {
    let mut object = json!({});
    for field in fields.iter().filter(|field| field.mode != Mode::ReadOnly) {
        let meaning = meaning(field, block.get(field.name));
        if !meaning.is_null() {
            let keys = field.pointer.split('/').skip(1);
            *keys.fold(&mut object, |parent, key| &mut parent[key]) = meaning;
        }
    }
    object
}

/// What a value is in an object, where null stands for an absent field.
pub fn meaning(field: &Field, value: &Value) -> Json {
    match (&field.kind, value) {
        (Kind::Json, Value::Text(text)) => {
            normalized(&serde_json::from_str(text).unwrap_or_default())
        }
        (_, Value::Text(text)) if !text.is_empty() => text.as_str().into(),
        (_, Value::Number(digits)) => normalized(&digits.parse::<f64>().ok().into()),
        (Kind::Single(inner), Value::Object(_)) => block_json(inner, value),
        (Kind::Set(inner), Value::Set(blocks)) if !blocks.is_empty() => {
            blocks.iter().map(|block| block_json(inner, block)).collect()
        }
        _ => Json::Null,
    }
}

fn block_value(fields: &[Field], object: &Json, prior: &Value) -> Value {
    Value::object(fields, |field| {
        let found = object.pointer(&field.pointer).unwrap_or(&field.rules["default"]);
        value(field, found, prior.get(field.name))
    })
}

/// The value of a field that is `json` in an object.
pub fn value(field: &Field, json: &Json, prior: &Value) -> Value {
    let json = normalized(json);
    let is_spelled = matches!(prior, Value::Text(_) | Value::Number(_));
    if is_spelled && meaning(field, prior) == json {
        return prior.clone();
    }
    match (&field.kind, &json) {
        (Kind::Set(inner), _) => {
            let blocks = json.as_array().into_iter().flatten();
            Value::blocks(blocks.map(|block| block_value(inner, block, &Value::Null)))
        }
        (Kind::Single(inner), Json::Object(_)) => block_value(inner, &json, prior),
        (Kind::Json, _) if !json.is_null() => Value::Text(json.to_string()),
        (Kind::Text, Json::String(text)) => Value::Text(text.clone()),
        (Kind::Number, Json::Number(number)) => Value::Number(number.to_string()),
        _ => Value::Null,
    }
}

/// The merge patch that turns one JSON object into another.
pub fn difference(from: &Json, to: &Json) -> Map<String, Json> {
    let keys = [from, to].into_iter().filter_map(Json::as_object).flat_map(Map::keys);
    let change = |key: &String| match (&from[key], &to[key]) {
        (old, new) if old == new => None,
        (old @ Json::Object(_), new @ Json::Object(_)) => {
            Some((key.clone(), difference(old, new).into()))
        }
        (_, new) => Some((key.clone(), new.clone())),
    };
    keys.filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_turns_any_object_into_any_other() {
        let objects = [
            json!({}),
            json!({"a": 1}),
            json!({"a": {}}),
            json!({"a": {"b": 1, "c": [1, 2]}, "d": "x"}),
            json!({"a": {"b": {"e": 2}, "c": [2]}}),
        ];
        for from in &objects {
            assert!(difference(from, from).is_empty());
            for to in &objects {
                let mut patched = from.clone();
                json_patch::merge(&mut patched, &difference(from, to).into());
                assert_eq!(patched, *to, "from {from}");
            }
        }
    }
}
