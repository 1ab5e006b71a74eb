//! JSON as Kubernetes reads it.

use serde_json::{Map, Value};

/// As with `kubectl apply`, a null field is the same as none, and 15.0 as 15.
pub fn normalized(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(normalized).collect(),
        Value::Object(fields) => normalized_fields(fields).into(),
        Value::Number(number) if number.is_f64() => {
            // A float prints without a point if it is whole.
            let whole = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok());
            whole.map_or_else(|| value.clone(), Value::from)
        }
        scalar => scalar.clone(),
    }
}

/// [`normalized`], for the fields of an object.
pub fn normalized_fields(fields: &Map<String, Value>) -> Map<String, Value> {
    let present = fields.iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.clone(), normalized(value))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn null_fields_go_and_whole_floats_become_integers_at_any_depth() {
        let written = json!({"a": null, "b": [{"c": 15.0, "d": null}, null, 0.5, 1e30, "1.0"]});
        assert_eq!(normalized(&written), json!({"b": [{"c": 15}, null, 0.5, 1e30, "1.0"]}));
    }
}
