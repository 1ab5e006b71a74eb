//! Whether an object is still as it was applied.
//!
//! Values cannot simply be compared, since the API server respells them. But whoever changes or
//! removes an applied field takes it out of the applier's set in `managedFields`.

use serde_json::{Map, Value};

/// What identifies an object, and so is in nobody's set.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "name", "namespace"];

/// Whether the set has every field of the object.
pub(super) fn owns_object(set: &Value, object: &Value) -> bool {
    fn all_but_identity(set: &Value, object: &Value) -> bool {
        let fields = object.as_object().into_iter().flatten();
        fields.filter(|(name, _)| !IDENTITY.contains(&name.as_str())).all(|(name, value)| {
            let inner = &set[format!("f:{name}")];
            if name == "metadata" { all_but_identity(inner, value) } else { owns(inner, value) }
        })
    }
    all_but_identity(set, object)
}

fn owns(set: &Value, value: &Value) -> bool {
    match (set.as_object(), value) {
        (_, Value::Null) => true,
        (None, Value::Array(items)) => items.is_empty(),
        (None, _) => false,
        // Nothing is listed below what is owned whole.
        (Some(members), _) if members.is_empty() => true,
        (Some(_), Value::Object(fields)) => {
            fields.iter().all(|(name, value)| owns(&set[format!("f:{name}")], value))
        }
        (Some(members), Value::Array(items)) => items.iter().all(|item| owns_item(members, item)),
        (Some(_), _) => true,
    }
}

fn owns_item(members: &Map<String, Value>, item: &Value) -> bool {
    members.iter().any(|(member, set)| match member.split_once(':') {
        Some(("k", keys)) => {
            let keys: Map<String, Value> = serde_json::from_str(keys).unwrap_or_default();
            // A key that the item leaves out, such as a port's protocol, has its default.
            let is_it =
                keys.iter().all(|(name, value)| item[name].is_null() || item[name] == *value);
            is_it && owns(set, item)
        }
        Some(("v", value)) => serde_json::from_str::<Value>(value).is_ok_and(|it| it == *item),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_that_another_has_taken_is_missed() {
        let object = json!({
            "kind": "Pod",
            "metadata": {"name": "a", "labels": {"x": "1"}},
            "spec": {"containers": [{"name": "c", "image": "i", "args": ["1"],
                                     "ports": [{"containerPort": 80}]}]},
        });
        let port = r#"k:{"containerPort":80,"protocol":"TCP"}"#;
        let set = json!({
            "f:metadata": {"f:labels": {"f:x": {}}},
            "f:spec": {"f:containers": {r#"k:{"name":"c"}"#: {
                ".": {}, "f:name": {}, "f:image": {}, "f:args": {},
                "f:ports": {port: {".": {}, "f:containerPort": {}}},
            }}},
        });
        assert!(owns_object(&set, &object));
        for field in ["f:x", "f:image", "f:args", "f:containerPort", ":80", "f:spec"] {
            let fewer = serde_json::from_str(&set.to_string().replace(field, ":81")).unwrap();
            assert!(!owns_object(&fewer, &object), "{field}");
        }
    }
}
