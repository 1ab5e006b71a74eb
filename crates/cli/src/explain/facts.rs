//! The objects that answers rest on.

use bellows_api::Identity;
use bellows_model::{Cluster, Key, Time};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::answer::Answer;
use crate::failure::Failure;
use crate::manifests::{self, Flaw, Typed};

pub struct Facts<'a> {
    pub objects: &'a [Value],
    pub cluster: &'a Cluster,
    /// The namespace that is asked about. Manifests that name none are in it.
    pub namespace: &'a str,
    pub now: Time,
    /// The controller's.
    pub options: &'a bellows_controller::Options,
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn namespace_of(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty())
}

pub fn is_of(object: &Value, identity: &Identity) -> bool {
    let group = object["apiVersion"].as_str().and_then(|it| it.split_once('/'));
    object["kind"] == identity.kind && group.map_or("", |(group, _)| group) == identity.group
}

/// Whether a controller has ever written its status.
pub fn has_status(object: &Value) -> bool {
    object["status"].as_object().is_some_and(|status| !status.is_empty())
}

pub fn blame(object: &Value, flaw: &Flaw) -> Failure {
    let kind = object["kind"].as_str().unwrap_or_default();
    Failure::usage(crate::print::plain(&format!("{kind} {}: {flaw}", name_of(object))))
}

/// One of an object's top fields.
pub fn part<T: DeserializeOwned>(object: &Value, field: &str) -> Result<Typed<T>, Failure> {
    manifests::typed(&object[field], field).map_err(|flaw| blame(object, &flaw))
}

pub fn status<T: DeserializeOwned + Default>(object: &Value) -> Result<T, Failure> {
    if has_status(object) { Ok(part(object, "status")?.value) } else { Ok(T::default()) }
}

/// Says what makes an answer less than the whole truth.
pub fn add_doubts(answer: &mut Answer, object: &Value, unknown_fields: &[String]) {
    let (latest, seen) =
        (&object["metadata"]["generation"], &object["status"]["observedGeneration"]);
    if latest.as_i64().zip(seen.as_i64()).is_some_and(|(latest, seen)| seen < latest) {
        answer.detail("stale", "the status is from before the last edit");
        answer.remedy("wait a moment, or check that the controller runs");
    }
    if !unknown_fields.is_empty() {
        answer.detail("unknown", unknown_fields.join(", "));
        answer.remedy("mend or remove the unknown fields");
    }
}

/// What would get an object its first status.
pub fn start_remedy(object: &Value) -> &'static str {
    match object["metadata"]["uid"].is_string() {
        true => "check that the controller runs, and has the rights for this kind",
        false => "apply it to a cluster in which the controller runs",
    }
}

impl<'a> Facts<'a> {
    /// Those in the namespace, or in none.
    pub fn all(&self, identity: Identity) -> impl Iterator<Item = &'a Value> + use<'a> {
        let namespace = self.namespace;
        let is_here = move |it: &&Value| namespace_of(it).is_none_or(|own| own == namespace);
        self.objects.iter().filter(move |it| is_of(it, &identity)).filter(is_here)
    }

    pub fn find(&self, identity: Identity, name: &str) -> Option<&'a Value> {
        self.all(identity).filter(|it| name_of(it) == name).last()
    }

    pub fn key(&self, object: &Value) -> Key {
        Key::new(self.namespace, name_of(object))
    }

    /// The pods with this label that have no node, by name.
    pub fn waiting_pods(&self, label: &str, value: &str) -> Vec<Key> {
        let pods = self.cluster.unbound_pods().map(|(_, pod)| pod).filter(|pod| {
            *pod.namespace == *self.namespace
                && pod.deleted.is_none()
                && pod.labels.get(label).is_some_and(|it| **it == *value)
        });
        let mut keys: Vec<Key> = pods.map(|pod| pod.key()).collect();
        keys.sort();
        keys
    }
}
