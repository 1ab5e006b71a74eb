//! Native HorizontalPodAutoscalers.

use bellows_api::Metadata;
use bellows_api::autoscaler::{Autoscaler, ObjectReference, Spec};
use serde::Deserialize;

#[derive(Deserialize)]
struct Outline {
    metadata: Metadata,
    spec: Aim,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Aim {
    scale_target_ref: ObjectReference,
}

/// Reads an HPA of autoscaling/v2. One that holds something unknown still says what it scales.
pub fn read_hpa(json: &str) -> Result<Autoscaler, serde_json::Error> {
    serde_json::from_str(json).or_else(|_| {
        let Outline { metadata, spec: Aim { scale_target_ref } } = serde_json::from_str(json)?;
        Ok(Autoscaler {
            metadata,
            spec: Spec { scale_target_ref, ..Spec::default() },
            status: None,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hpa_from_a_newer_kubernetes_keeps_its_target() {
        let json = r#"{"metadata": {"name": "a"}, "spec": {"maxReplicas": 3,
            "scaleTargetRef": {"kind": "Deployment", "name": "web"}, "metrics": [{"type": "New"}]}}"#;
        assert_eq!(read_hpa(json).unwrap().spec.scale_target_ref.name, "web");
    }
}
