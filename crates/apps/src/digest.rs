//! Digests that do not depend on how a file was written.

use bellows_api::normalized_fields;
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

/// The fields as Kubernetes would store them: normalized, and with their quantities quoted.
pub(crate) fn canonical(fields: &Map<String, Value>) -> Map<String, Value> {
    let mut fields = normalized_fields(fields);
    fields.iter_mut().for_each(|(name, value)| quote_quantities(name, value));
    fields
}

fn quote_quantities(field: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if matches!(field, "limits" | "requests") {
                fields.values_mut().for_each(quote);
            }
            fields.iter_mut().for_each(|(name, value)| quote_quantities(name, value));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| quote_quantities("", item)),
        amount if matches!(field, "sizeLimit" | "divisor") => quote(amount),
        _ => {}
    }
}

fn quote(amount: &mut Value) {
    if amount.is_number() {
        *amount = amount.to_string().into();
    }
}
