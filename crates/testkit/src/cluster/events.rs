//! Kubernetes events, cut down to what tests look at.

use serde_json::Value;

use crate::objects::{key_of, text};

/// One Kubernetes event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// The component that wrote it, such as `cluster-autoscaler`.
    pub source: String,
    /// Such as `TriggeredScaleUp`.
    pub reason: String,
    /// The kind of the object that it is about.
    pub kind: String,
    /// That object's [key](crate::objects::key).
    pub object: String,
    /// The text for people.
    pub message: String,
}

impl From<&Value> for Event {
    fn from(event: &Value) -> Self {
        let about = &event["involvedObject"];
        let source = event["source"]["component"].as_str();
        Self {
            source: source.unwrap_or(text(&event["reportingComponent"])).to_owned(),
            reason: text(&event["reason"]).to_owned(),
            kind: text(&about["kind"]).to_owned(),
            object: key_of(text(&about["namespace"]), text(&about["name"])),
            message: text(&event["message"]).to_owned(),
        }
    }
}
