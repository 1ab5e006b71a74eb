//! Named parts of a pod.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rollout, enabled};
use crate::{FreeForm, LabelSelector};

/// One part, and the apps that get it unasked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateSpec {
    /// What the content is.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self == oldSelf",
        "message": "cannot be changed; make another template",
    }]))]
    pub r#type: TemplateType,
    /// A container, a probe, a volume or a volume mount, as a pod has it.
    pub content: FreeForm,
    /// While false, no app has it.
    #[serde(default = "enabled")]
    pub enabled: bool,
    /// Links the apps with these labels. An empty one links all, and without one only those that
    /// name the template have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// Earlier contents that may still be pinned. A running app keeps a copy of its own, so these
    /// are for new apps and for `bellows render`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub earlier_contents: Vec<FreeForm>,
    /// How an edit spreads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Rollout>,
}

/// What a template adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TemplateType {
    /// a container beside every process and the hook.
    Sidecar,
    /// a probe for the process web, unless it has its own.
    ReadinessProbe,
    /// a volume for every process and the hook.
    Volume,
    /// a mount in the main container of every process and the hook.
    VolumeMount,
}
