//! The `Autoscaler`: a HorizontalPodAutoscaler of autoscaling/v2, with more fields.

mod behavior;
mod metric;
mod spec;
mod status;

use serde::{Deserialize, Serialize};

pub use self::behavior::*;
pub use self::metric::*;
pub use self::spec::*;
pub use self::status::*;
use crate::crd::{Definition, column, wide_column};
use crate::schema::structural;
use crate::{Identity, Metadata};

/// Its names.
pub const IDENTITY: Identity = Identity {
    group: "bellows.dev",
    version: "v1alpha1",
    kind: "Autoscaler",
    plural: "autoscalers",
};

/// An Autoscaler. A native HorizontalPodAutoscaler reads as one too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are Kubernetes's own")]
pub struct Autoscaler {
    pub metadata: Metadata,
    pub spec: Spec,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

pub(crate) fn definition() -> Definition {
    Definition {
        identity: IDENTITY,
        description: "Sets a workload's replicas from metrics, as a HorizontalPodAutoscaler does.",
        is_namespaced: true,
        short_name: "bas",
        category: "bellows",
        longest_name: None,
        spec: structural::<Spec>(),
        status: Some(structural::<Status>()),
        scale: None,
        columns: vec![
            wide_column("Kind", "string", ".spec.scaleTargetRef.kind"),
            column("Target", "string", ".spec.scaleTargetRef.name"),
            column("Metrics", "string", ".status.metricsSummary"),
            column("Min", "integer", ".spec.minReplicas"),
            column("Max", "integer", ".spec.maxReplicas"),
            column("Replicas", "integer", ".status.currentReplicas"),
            column("Desired", "integer", ".status.desiredReplicas"),
            column("HPA", "integer", ".status.hpaReplicas"),
            wide_column("Ahead", "integer", ".status.climbingTo"),
            column("State", "string", ".status.state"),
        ],
    }
}
