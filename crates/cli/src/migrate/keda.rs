//! KEDA's ScaledObjects, apart from their triggers.

use std::collections::BTreeMap;

use bellows_api::Metadata;
use bellows_api::autoscaler::{
    Behavior, Fallback, FallbackBehavior, Metric, ObjectReference, Pause, PauseDirection,
    ScaleToZero, Spec,
};
use serde::Deserialize;
use serde_json::Value;

use super::access::Surroundings;
use super::findings::Findings;
use super::triggers::Trigger;
use crate::manifests::{Flaw, Manifest};

const API_VERSION: &str = "keda.sh/v1alpha1";
const DEFAULT_MAX_REPLICAS: u32 = 100;
/// The pace of the HorizontalPodAutoscaler behind a ScaledObject, and an Autoscaler's too.
const USUAL_PERIOD_SECONDS: u32 = 15;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScaledObject {
    scale_target_ref: ScaleTarget,
    polling_interval: Option<u32>,
    initial_cooldown_period: Option<u32>,
    cooldown_period: Option<u32>,
    idle_replica_count: Option<u32>,
    #[serde(default)]
    min_replica_count: u32,
    max_replica_count: Option<u32>,
    #[serde(default)]
    advanced: Advanced,
    triggers: Vec<Trigger>,
    fallback: Option<KedaFallback>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScaleTarget {
    #[serde(default)]
    api_version: String,
    #[serde(default)]
    kind: String,
    name: String,
    /// No trigger that is converted reads the environment.
    #[serde(rename = "envSourceContainerName")]
    _container: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Advanced {
    horizontal_pod_autoscaler_config: HpaConfig,
    restore_to_original_replica_count: bool,
    scaling_modifiers: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
struct HpaConfig {
    behavior: Option<Behavior>,
    /// No HorizontalPodAutoscaler is made.
    #[serde(rename = "name")]
    _name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KedaFallback {
    failure_threshold: u32,
    replicas: u32,
    behavior: Option<String>,
}

/// Gives no spec if none of the signals would be left.
pub fn convert(
    manifest: &Manifest,
    metadata: &Metadata,
    others: &[&Manifest],
    findings: &mut Findings,
) -> Result<Option<Spec>, Flaw> {
    if manifest.api_version() != API_VERSION {
        let problem = format!("found {}, but it must be {API_VERSION}", manifest.api_version());
        return Err(Flaw::new("apiVersion", problem));
    }
    let original: ScaledObject = findings.read(&manifest.object["spec"], "spec")?;
    if original.triggers.is_empty() {
        return Err(Flaw::new("spec.triggers", "it is empty; add a trigger"));
    }
    let mut metrics = Vec::new();
    for (index, trigger) in original.triggers.iter().enumerate() {
        metrics.extend(trigger.convert(&Surroundings { metadata, others, index }, findings)?);
    }
    if original.advanced.scaling_modifiers.values().any(|value| value != "") {
        findings.gap(
            "spec.advanced.scalingModifiers",
            "Bellows has no formulas, and the triggers' own thresholds do not count beside one; \
             write it as one Prometheus query, with its target as the threshold",
        );
        return Ok(None);
    }
    if metrics.is_empty() {
        return Ok(None);
    }
    if original.advanced.restore_to_original_replica_count {
        findings.note(
            "spec.advanced.restoreToOriginalReplicaCount",
            "deleting an Autoscaler leaves the count as it is; deleting the ScaledObject resets \
             it, so turn this off first",
        );
    }
    let annotations = Annotations(&metadata.annotations);
    let scale_to_zero = original.scale_to_zero(&metrics, &annotations, findings);
    Ok(Some(Spec {
        scale_target_ref: original.scale_target_ref.with_defaults(),
        min_replicas: Some(original.min_replica_count.max(1)),
        max_replicas: original.max_replica_count.unwrap_or(DEFAULT_MAX_REPLICAS),
        sync_period_seconds: original.sync_period(scale_to_zero.is_some(), findings),
        fallback: original.fallback.and_then(|fallback| fallback.convert(&metrics, findings)),
        behavior: original.advanced.horizontal_pod_autoscaler_config.behavior,
        pause: annotations.pause()?,
        scale_to_zero,
        metrics,
        ..Spec::default()
    }))
}

fn is_of_pods(metric: &Metric) -> bool {
    metric.resource.is_some() || metric.container_resource.is_some()
}

impl ScaledObject {
    fn scale_to_zero(
        &self,
        metrics: &[Metric],
        annotations: &Annotations<'_>,
        findings: &mut Findings,
    ) -> Option<ScaleToZero> {
        let field = match (self.idle_replica_count, self.min_replica_count) {
            (Some(0), _) => "spec.idleReplicaCount",
            (None, 0) => "spec.minReplicaCount",
            (None, _) => return None,
            (Some(_), _) => {
                findings.gap(
                    "spec.idleReplicaCount",
                    "a target sleeps only at 0; set it to 0, or make it the minReplicaCount",
                );
                return None;
            }
        };
        if annotations.is_on("force-activation") {
            findings.note(
                Annotations::field("force-activation"),
                "scaleToZero is left out; add it when the target may sleep again",
            );
            return None;
        }
        if metrics.iter().all(is_of_pods) {
            findings.note(field, "cpu and memory cannot wake a target, so it never sleeps");
            return None;
        }
        Some(ScaleToZero {
            cooldown_seconds: self.cooldown_period,
            initial_cooldown_seconds: self.initial_cooldown_period,
        })
    }

    /// KEDA's polling only wakes the target and puts it to sleep. Slower passes would slow all
    /// other scaling too, so only a faster pace is taken over.
    fn sync_period(&self, sleeps: bool, findings: &mut Findings) -> Option<u32> {
        let seconds = self.polling_interval.filter(|&seconds| seconds != USUAL_PERIOD_SECONDS)?;
        let is_kept = sleeps && seconds < USUAL_PERIOD_SECONDS;
        let difference = if is_kept {
            "as syncPeriodSeconds it paces all scaling, not only waking"
        } else {
            "metrics are read every 15 s; set syncPeriodSeconds for another pace"
        };
        findings.note("spec.pollingInterval", difference);
        is_kept.then_some(seconds)
    }
}

impl ScaleTarget {
    fn with_defaults(&self) -> ObjectReference {
        let or = |given: &str, usual: &str| if given.is_empty() { usual } else { given }.to_owned();
        ObjectReference {
            api_version: or(&self.api_version, "apps/v1"),
            kind: or(&self.kind, "Deployment"),
            name: self.name.clone(),
        }
    }
}

impl KedaFallback {
    fn convert(self, metrics: &[Metric], findings: &mut Findings) -> Option<Fallback> {
        let behavior = match self.behavior.as_deref() {
            None => None,
            Some("static") => Some(FallbackBehavior::Static),
            Some("currentReplicas") => Some(FallbackBehavior::CurrentReplicas),
            Some("currentReplicasIfHigher") => Some(FallbackBehavior::CurrentReplicasIfHigher),
            Some("currentReplicasIfLower") => Some(FallbackBehavior::CurrentReplicasIfLower),
            Some(other) => {
                let known =
                    "static, currentReplicas, currentReplicasIfHigher or currentReplicasIfLower";
                findings
                    .gap("spec.fallback.behavior", format!("Bellows has no {other}; use {known}"));
                return None;
            }
        };
        if metrics.iter().any(is_of_pods) {
            findings.note("spec.fallback", "it now applies when cpu or memory cannot be read, too");
        }
        let failure_threshold = Some(self.failure_threshold);
        Some(Fallback { failure_threshold, replicas: self.replicas, behavior })
    }
}

/// The annotations that steer KEDA.
struct Annotations<'a>(&'a BTreeMap<String, String>);

impl Annotations<'_> {
    const PREFIX: &'static str = "autoscaling.keda.sh/";

    fn field(name: &str) -> String {
        format!("metadata.annotations[{}{name}]", Self::PREFIX)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&format!("{}{name}", Self::PREFIX)).map(String::as_str)
    }

    /// To KEDA, whatever is not one of Go's words for false is true.
    fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|it| !["false", "False", "FALSE", "f", "F", "0"].contains(&it))
    }

    fn pause(&self) -> Result<Option<Pause>, Flaw> {
        if let Some(count) = self.get("paused-replicas") {
            let problem = format!("found {count:?}, but it must be a whole number of 0 or more");
            let count =
                count.parse().map_err(|_| Flaw::new(Self::field("paused-replicas"), problem))?;
            return Ok(Some(Pause { direction: None, replicas: Some(count) }));
        }
        let stops = |name| self.is_on("paused") || self.is_on(name);
        let direction = match (stops("paused-scale-out"), stops("paused-scale-in")) {
            (true, true) => PauseDirection::Both,
            (true, false) => PauseDirection::Up,
            (false, true) => PauseDirection::Down,
            (false, false) => return Ok(None),
        };
        Ok(Some(Pause { direction: Some(direction), replicas: None }))
    }
}
