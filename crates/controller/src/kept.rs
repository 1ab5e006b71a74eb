//! The controller's ConfigMaps, as commands find them in a cluster or in a file.

use bellows_engine::Pause;
use bellows_model::Key;
use bellows_nodes::Priorities;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Deserialize;
use serde_json::Value;

use crate::pauses::{self, PAUSE_CONFIG_MAP};
use crate::priorities::{self, PRIORITY_CONFIG_MAP};
use crate::report::{Publication, REPORT_KEY};

/// What one of the controller's ConfigMaps says, or why it cannot be read.
#[derive(Debug)]
pub enum Kept {
    /// The status ConfigMap.
    Publication(Result<Publication, String>),
    /// The pause ConfigMap.
    Pauses(Result<Vec<Pause>, String>),
    /// The priority ConfigMap.
    Priorities(Result<Priorities, String>),
}

impl Kept {
    /// `None` for any other object.
    pub fn read(object: &Value) -> Option<Self> {
        if object["kind"] != "ConfigMap" {
            return None;
        }
        let text = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
        let key = Key::new(text("namespace"), text("name"));
        let named = |problem| format!("ConfigMap {key}: {problem}");
        let map = ConfigMap::deserialize(object).map_err(|error| named(error.to_string()));
        Some(match &*key.name {
            PAUSE_CONFIG_MAP => Self::Pauses(map.and_then(|map| pauses::read(&key, &map))),
            PRIORITY_CONFIG_MAP => {
                Self::Priorities(map.and_then(|map| priorities::read(&key, &map)))
            }
            _ => {
                object["binaryData"].get(REPORT_KEY)?;
                let found = map.map(|map| Publication::in_map(&map)).transpose()?;
                Self::Publication(found.and_then(|read| read.map_err(named)))
            }
        })
    }
}
