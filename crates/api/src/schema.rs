//! From JSON Schema to the structural subset that a CRD may hold.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

/// A type's schema, with no references and no nulls. The API server then drops a null as it is
/// applied, so a null and an absent field mean the same.
pub(crate) fn structural<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
}

fn simplify(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    schema.remove("title");
    drop_null(schema);
    join_variants(schema);
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    // Kubernetes knows no unsigned formats, and warns of them.
    if schema.get("format").is_some_and(|format| format == "uint32") {
        schema.insert("format".into(), "int32".into());
        schema.entry("maximum").or_insert(i32::MAX.into());
    }
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            _ => {}
        }
    }
}

/// Makes the schema of an `Option<T>` that of `T`.
fn drop_null(schema: &mut Map<String, Value>) {
    if let Some(Value::Array(choices)) = schema.get("anyOf")
        && let [Value::Object(inner), null] = choices.as_slice()
        && null["type"] == "null"
    {
        let inner = inner.clone();
        schema.remove("anyOf");
        for (keyword, value) in inner {
            schema.entry(keyword).or_insert(value);
        }
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null")
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}

/// Makes one `enum` of variants that each have a description, and keeps those.
fn join_variants(schema: &mut Map<String, Value>) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    let names: Option<Vec<&str>> = variants.iter().map(|it| it["const"].as_str()).collect();
    let Some(names) = names else { return };
    let mut description =
        schema.get("description").and_then(Value::as_str).unwrap_or("").to_owned();
    for (name, variant) in names.iter().zip(variants) {
        description += &format!(" {name}: {}", variant["description"].as_str().unwrap_or(""));
    }
    let names = Value::from(names);
    schema.remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), names);
    schema.insert("description".into(), description.into());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only the schema is read")]
    enum Side {
        /// Port.
        Left,
        /// Starboard.
        Right,
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only the schema is read")]
    struct Turn {
        /// Where to.
        side: Option<Side>,
        degrees: Option<u32>,
    }

    #[test]
    fn optional_fields_and_described_variants_become_plain_types() {
        let expected = json!({
            "side": {"type": "string", "enum": ["Left", "Right"],
                     "description": "Where to. Left: Port. Right: Starboard."},
            "degrees": {"type": "integer", "format": "int32", "minimum": 0, "maximum": i32::MAX},
        });
        assert_eq!(structural::<Turn>()["properties"], expected);
    }
}
