//! Which of an object's metadata its Autoscaler inherits.

use bellows_api::Metadata;

use super::findings::Findings;
use super::{SCALED_OBJECT, hpa};
use crate::manifests::{Flaw, Manifest, Typed, typed};

/// Kubernetes's own fields that no Autoscaler inherits, and that are not read.
const UNREAD: [&str; 6] = [
    "metadata.managedFields",
    "metadata.finalizers",
    "metadata.selfLink",
    "metadata.generateName",
    "metadata.deletionGracePeriodSeconds",
    "metadata.ownerReferences[",
];

/// Labels and annotations that describe the original, or that have become fields.
const LEFT_BEHIND: [&str; 5] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    hpa::ALPHA,
    "autoscaling.keda.sh/",
    "scaledobject.keda.sh/",
    "validations.keda.sh/",
];

pub fn read(manifest: &Manifest) -> Result<Metadata, Flaw> {
    let Typed::<Metadata> { value, unknown } = typed(&manifest.object["metadata"], "metadata")?;
    if value.name.is_empty() {
        return Err(Flaw::new("metadata.name", "it is missing; add it"));
    }
    match unknown.into_iter().find(|field| !UNREAD.iter().any(|known| field.starts_with(known))) {
        Some(field) => Err(Flaw::new(field, "there is no such field; mend its spelling or indent")),
        None => Ok(value),
    }
}

pub fn is_made_by_keda(metadata: &Metadata) -> bool {
    let manager = metadata.labels.get("app.kubernetes.io/managed-by");
    manager.is_some_and(|manager| manager == "keda-operator")
        || metadata.owner_references.iter().any(|owner| owner.kind == SCALED_OBJECT)
}

pub fn carry_over(original: Metadata, findings: &mut Findings) -> Metadata {
    let Metadata { name, namespace, mut labels, mut annotations, owner_references, .. } = original;
    for owner in owner_references {
        let (kind, name) = (owner.kind, owner.name);
        findings.note(
            "metadata.ownerReferences",
            format!("{kind} {name} may make the original again; turn its autoscaling off"),
        );
    }
    for map in [&mut labels, &mut annotations] {
        map.retain(|key, _| !LEFT_BEHIND.iter().any(|prefix| key.starts_with(prefix)));
    }
    Metadata { name, namespace, labels, annotations, ..Metadata::default() }
}
