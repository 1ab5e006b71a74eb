//! Which target an HPA or an Autoscaler lays claim to. It is read apart from the rest of the
//! object, so that a mistake elsewhere in a spec hands the target to no second writer.

use bellows_api::Metadata;
use bellows_api::autoscaler::{Mode, ObjectReference};
use bellows_model::{Key, Time};
use bellows_replicas::TargetId;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Claim {
    pub metadata: Metadata,
    spec: Spec,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    scale_target_ref: ObjectReference,
    mode: Option<Mode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    desired_replicas: Option<i64>,
}

impl Claim {
    pub fn read(json: &str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(|error| error.to_string())
    }

    pub fn key(&self) -> Key {
        Key::new(self.metadata.namespace.as_str(), self.metadata.name.as_str())
    }

    pub fn target(&self) -> TargetId {
        TargetId::of(&self.spec.scale_target_ref)
    }

    pub fn is_shadow(&self) -> bool {
        self.spec.mode == Some(Mode::Shadow)
    }

    pub fn created(&self) -> Time {
        self.metadata.creation_timestamp.map_or(Time::default(), |at| at.0.into())
    }

    pub fn desired_replicas(&self) -> Option<u32> {
        self.status.as_ref()?.desired_replicas?.try_into().ok()
    }
}
