//! HorizontalPodAutoscalers of every version.

use bellows_api::Metadata;
use bellows_api::autoscaler::{Behavior, Metric, Spec};
use serde_json::Value;

use super::findings::Findings;
use super::legacy::{self, OldMetric, V1Spec, V2Beta1Spec};
use crate::manifests::{Flaw, Manifest};

/// The annotations in which old versions carry what they have no field for.
pub const ALPHA: &str = "autoscaling.alpha.kubernetes.io/";

pub fn convert(
    manifest: &Manifest,
    metadata: &Metadata,
    findings: &mut Findings,
) -> Result<Spec, Flaw> {
    let spec = &manifest.object["spec"];
    let (mut spec, carried): (Spec, &[&str]) = match manifest.api_version() {
        "autoscaling/v2" | "autoscaling/v2beta2" => (findings.read(spec, "spec")?, &[]),
        "autoscaling/v2beta1" => {
            (findings.read::<V2Beta1Spec>(spec, "spec")?.into(), &["behavior"])
        }
        "autoscaling/v1" => {
            (findings.read::<V1Spec>(spec, "spec")?.into(), &["behavior", "metrics"])
        }
        other => {
            let known = "autoscaling/v2, v2beta2, v2beta1 or v1";
            return Err(Flaw::new("apiVersion", format!("found {other}, but it must be {known}")));
        }
    };
    for (key, text) in &metadata.annotations {
        let Some(name) = key.strip_prefix(ALPHA) else { continue };
        let field = format!("metadata.annotations[{key}]");
        match name {
            // These are status.
            "conditions" | "current-metrics" => {}
            "behavior" | "metrics" if !carried.contains(&name) => {
                findings.note(field, "Kubernetes ignores it in this version, so it is dropped");
            }
            "behavior" => spec.behavior = behavior(text, &field, findings)?,
            "metrics" => {
                let metrics: Vec<OldMetric> = findings.read(&json(text, &field)?, &field)?;
                spec.metrics.splice(..0, metrics.into_iter().map(Metric::from));
            }
            _ => findings.unknown(field),
        }
    }
    Ok(spec)
}

/// Unlike an empty field, an empty annotation is no behavior to the API server.
fn behavior(text: &str, field: &str, findings: &mut Findings) -> Result<Option<Behavior>, Flaw> {
    let behavior = findings.read(&legacy::in_camel_case(json(text, field)?), field)?;
    Ok(Some(behavior).filter(|behavior| *behavior != Behavior::default()))
}

fn json(text: &str, field: &str) -> Result<Value, Flaw> {
    serde_json::from_str(text)
        .map_err(|error| Flaw::new(field, format!("it is not JSON: {error}; mend or remove it")))
}
