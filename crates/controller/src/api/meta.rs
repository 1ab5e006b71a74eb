//! The parts of objects that are read, changed and written back whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Fields that are passed through untouched, those of future Kubernetes versions included.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// An object's metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub annotations: BTreeMap<String, String>,
    #[serde(flatten)]
    rest: Fields,
}
