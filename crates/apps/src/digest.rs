//! Digests that do not depend on how a file was written.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// How many hex digits of a digest are shown, and how many a pin needs.
pub(crate) const SHORT: usize = 12;

/// The hex SHA-256 of compact JSON with sorted keys.
pub(crate) fn digest(value: &impl serde::Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(value).unwrap_or_default()))
}

pub(crate) fn short(digest: &str) -> &str {
    digest.get(..SHORT).unwrap_or(digest)
}

/// Drops nulls, reads 15.0 as 15, and quotes quantities, since Kubernetes does the same.
pub(crate) fn canonical(fields: &Map<String, Value>) -> Map<String, Value> {
    let present = fields.iter().filter(|(_, value)| !value.is_null());
    let field = |(name, value): (&String, &Value)| {
        let mut value = canonical_value(value);
        match (name.as_str(), &mut value) {
            ("limits" | "requests", Value::Object(amounts)) => amounts.values_mut().for_each(quote),
            ("sizeLimit" | "divisor", amount) => quote(amount),
            _ => {}
        }
        (name.clone(), value)
    };
    present.map(field).collect()
}

fn canonical_value(value: &Value) -> Value {
    match value {
        Value::Object(fields) => canonical(fields).into(),
        Value::Array(items) => items.iter().map(canonical_value).collect(),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().and_then(|it| it.to_string().parse::<i64>().ok());
            whole.map_or_else(|| value.clone(), Value::from)
        }
        other => other.clone(),
    }
}

fn quote(amount: &mut Value) {
    if amount.is_number() {
        *amount = amount.to_string().into();
    }
}
