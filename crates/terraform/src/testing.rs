//! What the tests share.

use serde_json::{Value as Json, json};

use crate::protocol::Diagnostic;
use crate::schema::POOL;
use crate::value::Value;

/// A configuration with the required attributes and these.
pub fn config(given: Json) -> Value {
    let mut all =
        json!({"name": "demo", "cpu_cores": 2, "memory": "4Gi", "container_disk_image": "img:1"});
    json_patch::merge(&mut all, &given);
    Value::from_state(&all, &POOL).unwrap()
}

/// The attribute that a diagnostic is on.
pub fn path(diagnostic: &Diagnostic) -> String {
    let steps = diagnostic.attribute.iter().flat_map(|path| &path.steps);
    steps.map(|step| step.attribute_name.as_str()).collect::<Vec<_>>().join(".")
}
