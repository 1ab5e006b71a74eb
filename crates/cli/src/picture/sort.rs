//! What a picture does with each kind. A kind's name means nothing without its API group.

use std::sync::LazyLock;

use bellows_controller::kind_name;
use bellows_model::Kind;

use super::envelope::Envelope;

const CUSTOM_GROUPS: [&str; 3] = ["bellows.dev", "osgym.cua.ai", "paas.bk.tencent.com"];
/// How the names of Bellows's ConfigMaps begin. One that was renamed is known by its keys.
const OWN_PREFIXES: [&str; 2] = ["bellows-", "cluster-autoscaler-"];

static NAMES: LazyLock<[(Kind, String); Kind::ALL.len()]> =
    LazyLock::new(|| Kind::ALL.map(|kind| (kind, kind_name(kind))));

pub enum Sort {
    Modelled(Kind),
    /// It fills in the fields of new pods.
    Admission,
    Other,
    Snapshot,
    /// It is dropped, though a user might expect it to count.
    Foreign,
    Irrelevant,
}

/// The kind of the model with this name, in any letter case.
pub fn modelled_kind(name: &str) -> Option<Kind> {
    spelled(name).map(|(kind, _)| *kind)
}

fn spelled(name: &str) -> Option<&'static (Kind, String)> {
    NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name))
}

/// No kind of Kubernetes's own is one slip away from a modelled one.
fn misspelled(name: &str) -> Option<&'static str> {
    let mut names = NAMES.iter().map(|(_, known)| known.as_str());
    names.find(|known| strsim::osa_distance(known, name) == 1)
}

pub fn of(object: &Envelope) -> Result<Sort, String> {
    let (group, name) = (object.group(), object.kind.as_str());
    if let Some((kind, spelling)) = spelled(name) {
        return if !is_at_home(*kind, group) {
            Ok(Sort::Foreign)
        } else if name == spelling || name == format!("{kind:?}") {
            Ok(Sort::Modelled(*kind))
        } else {
            Err(format!("there is no kind {name}; write {spelling}"))
        };
    }
    if let Some(spelling) = misspelled(name).filter(|_| !group.contains('.')) {
        return Err(format!("there is no kind {}; write {spelling}", name.escape_debug()));
    }
    Ok(match (group, name) {
        ("bellows.dev", "Snapshot") => Sort::Snapshot,
        ("scheduling.k8s.io", "PriorityClass")
        | ("node.k8s.io", "RuntimeClass")
        | ("", "LimitRange") => Sort::Admission,
        ("batch", "CronJob") if !object.is_live() => Sort::Admission,
        ("autoscaling", "HorizontalPodAutoscaler")
        | ("metrics.k8s.io", "PodMetrics" | "NodeMetrics") => Sort::Other,
        ("", "ConfigMap") if is_own(object) => Sort::Other,
        _ if CUSTOM_GROUPS.contains(&group) => Sort::Other,
        // A live one's pods are in the dump, but nothing makes those of a manifest.
        _ if !object.is_live() && object.has_template() => Sort::Foreign,
        _ => Sort::Irrelevant,
    })
}

/// A custom resource's group must have a dot, so one without is Kubernetes's, in any release.
fn is_at_home(kind: Kind, group: &str) -> bool {
    match kind {
        Kind::StorageClass | Kind::CsiNode => group == "storage.k8s.io",
        Kind::CapacityBuffer => group == "autoscaling.x-k8s.io",
        _ => !group.contains('.'),
    }
}

fn is_own(config_map: &Envelope) -> bool {
    let mut names = std::iter::once(config_map.name()).chain(config_map.data_keys());
    names.any(|name| OWN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}
