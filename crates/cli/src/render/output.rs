//! The objects that go out, in an order in which they can be applied.

use std::borrow::Cow;

use serde_json::Value;

use super::Render;
use super::input::group;
use crate::manifests::report::Report;
use crate::manifests::{Flaw, Manifest};

/// What others depend on comes first, much as Helm installs. Other kinds follow by name.
const FIRST: [&str; 32] = [
    "Namespace",
    "CustomResourceDefinition",
    "PriorityClass",
    "RuntimeClass",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "Autoscaler",
];
/// Until their servers run, these could refuse everything after them.
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// Each object, beside the one of the input that it came from.
#[derive(Default)]
pub struct Output<'a>(Vec<(Cow<'a, Value>, &'a Manifest)>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    rank: usize,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    group: &'a str,
    /// Orders the objects that have only a `generateName`.
    content: Option<String>,
}

impl<'a> Output<'a> {
    pub fn add(&mut self, object: Cow<'a, Value>, source: &'a Manifest) {
        self.0.push((object, source));
    }

    /// Reports two objects that would overwrite each other.
    pub fn sorted(&self, flags: &Render, report: &mut Report) -> Vec<&Value> {
        let objects = self.0.iter().map(|(it, source)| (Key::of(it, flags), it.as_ref(), *source));
        let mut objects: Vec<_> = objects.collect();
        objects.sort_by(|(a, ..), (b, ..)| a.cmp(b));
        for ((key, _, first), (next, _, second)) in objects.iter().zip(objects.iter().skip(1)) {
            if key == next && key.content.is_none() {
                let Key { kind, namespace, name, .. } = key;
                let problem = format!(
                    "{kind} {namespace}/{name} comes both from this and from {first}; rename or \
                     remove one"
                );
                report.error(second, Flaw::new("metadata.name", problem));
            }
        }
        objects.into_iter().map(|(_, object, _)| object).collect()
    }
}

impl<'a> Key<'a> {
    fn of(object: &'a Value, flags: &'a Render) -> Self {
        let text = |value: &'a Value| value.as_str().unwrap_or_default();
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        let others = FIRST.len() + usize::from(LAST.contains(&kind));
        Self {
            rank: FIRST.iter().position(|first| *first == kind).unwrap_or(others),
            kind,
            namespace: flags.namespace_or(object["metadata"]["namespace"].as_str()),
            name,
            group: group(text(&object["apiVersion"])),
            content: name.is_empty().then(|| object.to_string()),
        }
    }
}
