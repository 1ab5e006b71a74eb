//! Nominating nodes for waiting pods.
//!
//! Hints race with the scheduler, so the usual one is a single patch, on condition that the pod
//! still has the version that the watch last showed. Otherwise the pod is read and replaced.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bellows_ingest::Reading;
use bellows_model::keys::HINT;
use bellows_model::{Key, Name, Object, Pod};
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::{Api, ApiError, CONFLICT_TRIES, Complaint, Fields, Meta, Resource};
use crate::lock;

/// The UID and version of each pod that was last seen unbound and with nobody else's nomination.
#[derive(Clone, Default)]
pub struct Hintable(Arc<Mutex<HashMap<Key, (Name, String)>>>);

impl Hintable {
    pub fn observe(&self, reading: &Reading) {
        match &reading.object {
            Some(Object::Pod(pod)) if is_hintable(pod) => {
                let seen = (pod.uid.clone(), reading.version.clone());
                lock(&self.0).insert(reading.key.clone(), seen);
            }
            _ => self.forget(&reading.key),
        }
    }

    pub fn forget(&self, pod: &Key) {
        lock(&self.0).remove(pod);
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    fn version(&self, pod: &Key, uid: &str) -> Option<String> {
        let pods = lock(&self.0);
        pods.get(pod).filter(|(seen, _)| **seen == *uid).map(|(_, version)| version.clone())
    }
}

fn is_hintable(pod: &Pod) -> bool {
    pod.node.is_none() && (pod.nominated_node.is_none() || pod.nominated_node == pod.hinted_node)
}

/// A whole Pod, of which only the parts that a hint concerns are typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PodDocument {
    pub metadata: Meta,
    #[serde(default)]
    spec: Fields,
    #[serde(default)]
    status: Fields,
    #[serde(flatten)]
    rest: Fields,
}

const NOMINATION: &str = "nominatedNodeName";

impl PodDocument {
    /// Sets or withdraws the hint where that is allowed. Returns whether the pod is then as asked.
    fn hint(&mut self, node: Option<&str>) -> bool {
        let is_bound = text(&self.spec, "nodeName").is_some();
        if is_bound || self.has_foreign_nomination() {
            return node.is_none();
        }
        match node {
            Some(node) => {
                self.metadata.annotations.insert(HINT.into(), node.into());
                self.status.insert(NOMINATION.into(), node.into());
            }
            None => self.erase_hint(),
        }
        true
    }

    /// Removes every trace of a hint, from a bound pod too.
    pub fn erase_hint(&mut self) {
        if !self.has_foreign_nomination() {
            self.status.remove(NOMINATION);
        }
        self.metadata.annotations.remove(HINT);
    }

    fn has_foreign_nomination(&self) -> bool {
        let ours = self.metadata.annotations.get(HINT).map(String::as_str);
        text(&self.status, NOMINATION).is_some_and(|nominated| Some(nominated) != ours)
    }
}

fn text<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// Reads a pod, changes it and writes it through `pods/status`, which also takes annotations.
/// Returns what `change` does, or `None` if the pod is gone.
pub async fn update_pod<T>(
    api: &Api,
    pod: &Key,
    uid: &str,
    change: impl Fn(&mut PodDocument) -> T,
) -> Result<Option<T>, ApiError> {
    let path = Resource::PODS.object(pod);
    let mut tries = 1..CONFLICT_TRIES;
    loop {
        let found = api.find::<PodDocument>(&path).await?;
        let Some(before) = found.filter(|pod| pod.metadata.uid == uid) else { return Ok(None) };
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after == before {
            return Ok(Some(outcome));
        }
        match api.write(Method::PUT, &format!("{path}/status"), &after).await {
            Err(error) if error.is_conflict() && tries.next().is_some() => {}
            Err(error) if error.is_not_found() => return Ok(None),
            result => return result.map(|()| Some(outcome)),
        }
    }
}

/// Writes hints.
pub struct Hinter {
    api: Api,
    hintable: Hintable,
    may_patch: AtomicBool,
    complaint: Complaint,
}

impl Hinter {
    pub fn new(api: Api, hintable: Hintable) -> Self {
        Self { api, hintable, may_patch: AtomicBool::new(true), complaint: Complaint::default() }
    }

    /// Returns whether the pod now is as asked.
    pub async fn hint(&self, pod: &Key, uid: &str, node: Option<&str>) -> bool {
        let result = match self.patch(pod, uid, node).await {
            Ok(true) => Ok(true),
            Ok(false) => update_pod(&self.api, pod, uid, |pod| pod.hint(node))
                .await
                .map(|outcome| outcome.unwrap_or(node.is_none())),
            Err(error) => Err(error),
        };
        self.complaint.note("cannot steer pods to their nodes", &result);
        result.unwrap_or(false)
    }

    /// Returns whether the quick way worked.
    async fn patch(&self, pod: &Key, uid: &str, node: Option<&str>) -> Result<bool, ApiError> {
        let version = self.hintable.version(pod, uid);
        let Some(version) = version.filter(|_| self.may_patch.load(Ordering::Relaxed)) else {
            return Ok(false);
        };
        let patch = json!({
            "metadata": {"resourceVersion": version, "annotations": {HINT: node}},
            "status": {NOMINATION: node},
        });
        let path = format!("{}/status", Resource::PODS.object(pod));
        match self.api.write(Method::PATCH, &path, &patch).await {
            Err(error) if error.is_forbidden() => {
                if self.may_patch.swap(false, Ordering::Relaxed) {
                    tracing::info!("each hint takes two calls, as pods/status may not be patched");
                }
                Ok(false)
            }
            Err(error) if error.is_conflict() || error.is_not_found() => Ok(false),
            result => result.map(|()| true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(bound: &str, nominated: Option<&str>, hinted: Option<&str>) -> PodDocument {
        let annotations = hinted.map_or(json!({}), |node| json!({HINT: node}));
        let status = nominated.map_or(json!({}), |node| json!({NOMINATION: node}));
        let metadata = json!({"annotations": annotations});
        let pod = json!({"metadata": metadata, "spec": {"nodeName": bound}, "status": status});
        serde_json::from_value(pod).unwrap()
    }

    #[test]
    fn our_own_hint_is_set_moved_and_withdrawn() {
        let mut waiting = pod("", None, None);
        for node in [Some("a"), Some("b"), None] {
            assert!(waiting.hint(node));
            assert_eq!(waiting, pod("", node, node));
        }
    }

    #[test]
    fn bound_pods_and_the_schedulers_nominations_are_left_alone() {
        let theirs = [pod("", Some("x"), None), pod("", Some("x"), Some("a"))];
        for before in theirs.into_iter().chain([pod("x", Some("a"), Some("a"))]) {
            let mut after = before.clone();
            assert!(!after.hint(Some("b")));
            after.hint(None);
            assert_eq!(after, before);
        }
    }

    #[test]
    fn erasing_a_hint_keeps_the_schedulers_nomination() {
        let mut preempting = pod("", Some("x"), Some("a"));
        preempting.erase_hint();
        assert_eq!(preempting, pod("", Some("x"), None));
    }
}
