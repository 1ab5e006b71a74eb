//! What has become of a BkApp.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::{Amounts, TemplateType};
use crate::{Condition, FreeForm, Timestamp};

/// What has become of an application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppStatus {
    /// Where it stands.
    #[serde(default, deserialize_with = "known_phase", skip_serializing_if = "Option::is_none")]
    pub phase: Option<AppPhase>,
    /// The generation that this describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The value of bkapp.paas.bk.tencent.com/bkpaas-deploy-id that this describes.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub deploy_id: String,
    /// The last run of each hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hook_statuses: Vec<HookStatus>,
    /// Resolved, AddOnsProvisioned, HooksFinished, AppProgressing, AppAvailable and
    /// AutoscalingAvailable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Each process's size, and where it came from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<ProcessStatus>,
    /// The app's copy of each plan and template, which it keeps until a rollout reaches it or its
    /// pin is changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// The instances that it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<InstanceStatus>,
    /// The fields and annotations that belong to the rest of BlueKing, and have no effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// What an app that was exported from BlueKing has besides.
    #[serde(flatten)]
    pub exported: ExportedStatus,
}

/// What only BlueKing's operator writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportedStatus {
    /// Ignored: it belongs to BlueKing's operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addresses: Option<Vec<FreeForm>>,
    /// Ignored: it belongs to BlueKing's operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addon_statuses: Option<Vec<FreeForm>>,
    /// Ignored: it belongs to BlueKing's operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update: Option<Timestamp>,
    /// Ignored: it belongs to BlueKing's operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<FreeForm>,
}

/// BlueKing's tools write an empty phase for an app that has none yet.
fn known_phase<'de, D: Deserializer<'de>>(from: D) -> Result<Option<AppPhase>, D::Error> {
    Ok(AppPhase::deserialize(Value::deserialize(from)?).ok())
}

/// BlueKing's operator writes this field, and kubectl would refuse its exports without it.
fn admit_transition_time(hook: &mut Schema) {
    if let Some(Value::Object(fields)) = hook.get_mut("properties") {
        fields.insert("lastTransitionTime".into(), json!({"type": "string"}));
    }
}

/// Where an application stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AppPhase {
    /// a change is on its way.
    Pending,
    /// every Deployment is updated and available.
    Running,
    /// something that it names is missing or wrong, or its hook or a Deployment failed.
    Failed,
}

/// One run of a hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = admit_transition_time)]
pub struct HookStatus {
    /// Which hook: pre-release.
    pub r#type: String,
    /// Whether its pod was created.
    #[serde(default)]
    pub started: bool,
    /// When that was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Timestamp>,
    /// Progressing, Healthy or Unhealthy.
    #[serde(default)]
    pub phase: String,
    /// The cause, in one word.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The cause, for people.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The release that it ran for. It runs once for each.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub release: String,
    /// The digest of its pod. A hook that failed is run again once that changes.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub revision: String,
}

/// A process's size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProcessStatus {
    /// The process.
    pub name: String,
    /// The layer that won.
    pub sized_by: Layer,
    /// The plan that it named, unless it stated amounts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// The most that its container may use.
    pub limits: Amounts,
    /// What is reserved for it.
    pub requests: Amounts,
}

/// What can set a process's size, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Layer {
    /// the annotation bkapp.paas.bk.tencent.com/proc-res-override.
    Override,
    /// the annotation bkapp.paas.bk.tencent.com/legacy-proc-res-config.
    Legacy,
    /// envOverlay.resQuotas.
    Overlay,
    /// the process's resQuotaPlan.
    Process,
    /// nothing, so it has the plan named default.
    Default,
}

/// An app's copy of a plan or a template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// What it is a copy of.
    pub kind: SourceKind,
    /// That object's name.
    pub name: String,
    /// How the app came by it.
    pub link: Link,
    /// A template's type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<TemplateType>,
    /// False for a template that adds nothing to the app now.
    pub active: bool,
    /// The SHA-256 of the content.
    pub digest: String,
    /// What the app uses.
    pub content: FreeForm,
    /// The digest that the object has now, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_digest: Option<String>,
    /// Present from when the app takes an edit until it is done with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
}

/// What an app keeps a copy of.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[expect(missing_docs, reason = "the names are those of the kinds")]
pub enum SourceKind {
    ResourcePlan,
    AddOnTemplate,
}

/// How an app came by a plan or a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Link {
    /// it names it, and follows its edits.
    Name,
    /// it names it with a digest, and keeps that content.
    Pin,
    /// the template's selector picks it, and it follows its edits.
    Selector,
}

/// What an app's outcome says about an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Trial {
    /// if the app fails, the rollout stops.
    Decisive,
    /// the app has failed with it, so the rollout waits until the app runs steadily.
    Failed,
    /// the app had failed before, so another failure says nothing.
    AlreadyFailing,
}

/// An instance of an AddOnService that an app holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InstanceStatus {
    /// The service.
    pub service: String,
    /// Its plan.
    pub plan: String,
    /// The Secret in the credentials namespace.
    pub name: String,
}
