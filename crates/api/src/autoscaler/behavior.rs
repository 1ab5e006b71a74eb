//! How fast the count may change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Quantity;

/// The rules for each direction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Behavior {
    /// By default there is no window, and the larger of 4 pods and 100% is added in 15 s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_up: Option<ScalingRules>,
    /// By default the window is 300 s, and all pods may then go at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_down: Option<ScalingRules>,
}

/// The rules for one direction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScalingRules {
    /// The count moves only as far as every recommendation of this many seconds agrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 3600))]
    pub stabilization_window_seconds: Option<u32>,
    /// Which of several policies counts; Max by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub select_policy: Option<SelectPolicy>,
    /// Limits on the change in a period. They replace the default ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 32))]
    pub policies: Option<Vec<Policy>>,
    /// How far a metric may be from its target and change nothing, as a quantity; 0.1 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Quantity>,
}

/// Which of several policies counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SelectPolicy {
    /// the one that allows the largest change.
    #[default]
    Max,
    /// the one that allows the smallest.
    Min,
    /// no change is allowed.
    Disabled,
}

/// A limit on the change in a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    /// What the value counts.
    pub r#type: PolicyType,
    /// The largest change.
    #[schemars(range(min = 1))]
    pub value: u32,
    /// The period.
    #[schemars(range(min = 1, max = 1800))]
    pub period_seconds: u32,
}

/// What a policy's value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PolicyType {
    /// replicas.
    Pods,
    /// hundredths of the count at the start of the period.
    Percent,
}
