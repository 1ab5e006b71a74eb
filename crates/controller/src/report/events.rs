//! Kubernetes events. What does not fit in a queue is dropped.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_model::{Key, Name, Time};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::api::{Api, Bucket, Complaint, Resource};
use crate::lock;

const QUEUE_LENGTH: usize = 1000;
const DUPLICATE_WINDOW: Duration = Duration::from_secs(5 * 60);

/// An object's UID, once it is known. `kubectl describe` finds events by it.
#[derive(Clone, Default)]
pub struct SharedUid(Arc<Mutex<Option<String>>>);

impl SharedUid {
    pub fn known(uid: &str) -> Self {
        Self(Arc::new(Mutex::new(Some(uid.to_owned()))))
    }

    pub fn set(&self, uid: Option<String>) {
        *lock(&self.0) = uid;
    }

    fn get(&self) -> Option<String> {
        lock(&self.0).clone()
    }
}

/// The object that an event is about.
#[derive(Clone)]
pub struct Involved {
    pub api_version: String,
    pub kind: &'static str,
    pub key: Key,
    pub uid: SharedUid,
}

pub struct Record {
    pub about: Involved,
    pub source: &'static str,
    pub reason: Cow<'static, str>,
    pub is_warning: bool,
    pub message: String,
    pub time: Time,
}

impl Record {
    /// Its event, and the namespace for that.
    fn event(&self) -> (Name, Value) {
        let Involved { api_version, kind, key, uid } = &self.about;
        let time = self.time.to_the_second().timestamp();
        // An event's name is held to the same length as the name it is made from.
        let stem: String = key.name.chars().take(200).collect();
        let stem = stem.trim_end_matches(['-', '.']);
        let unique = RandomState::new().hash_one(self.time) >> 32;
        let event = json!({
            "metadata": {"name": format!("{stem}.{:x}{unique:08x}", self.time.millis())},
            "involvedObject": {
                "apiVersion": api_version,
                "kind": kind,
                "namespace": key.namespace,
                "name": key.name,
                "uid": uid.get(),
            },
            "type": if self.is_warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": self.message,
            "source": {"component": self.source},
            "reportingComponent": self.source,
            "firstTimestamp": time,
            "lastTimestamp": time,
            "count": 1,
        });
        (if key.namespace.is_empty() { "default".into() } else { key.namespace.clone() }, event)
    }
}

/// The events of the last five minutes, by their hashes.
#[derive(Default)]
pub struct Recent {
    recorded_at: HashMap<u64, Instant>,
    hasher: RandomState,
}

impl Recent {
    /// Returns whether the record is new, and if so remembers it.
    pub fn admit(&mut self, record: &Record, now: Instant) -> bool {
        let is_recent = |at: &Instant| now - *at < DUPLICATE_WINDOW;
        let hash = self.hasher.hash_one((record.about.uid.get(), &record.reason, &record.message));
        if self.recorded_at.get(&hash).is_some_and(is_recent) {
            return false;
        }
        if self.recorded_at.len() == self.recorded_at.capacity() {
            self.recorded_at.retain(|_, at| is_recent(at));
        }
        self.recorded_at.insert(hash, now);
        true
    }
}

/// A queue of events, and the task that writes them. That ends once the queue is closed and empty.
pub fn event_queue(
    api: Api,
    mut budget: Bucket,
    complaint: Arc<Complaint>,
) -> (mpsc::Sender<Record>, impl Future<Output = ()>) {
    let (sender, mut queue) = mpsc::channel::<Record>(QUEUE_LENGTH);
    let writer = async move {
        while let Some(record) = queue.recv().await {
            // A closed queue means that the program is ending, and has only a moment left.
            if !queue.is_closed() {
                sleep(budget.reserve(Instant::now())).await;
            }
            let (namespace, event) = record.event();
            let path = Resource::EVENTS.collection(&namespace);
            complaint.note("cannot record events", &api.write(Method::POST, &path, &event).await);
        }
    };
    (sender, writer)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(uid: &str) -> Record {
        let (key, uid) = (Key::global("n"), SharedUid::known(uid));
        Record {
            about: Involved { api_version: "v1".into(), kind: "Node", key, uid },
            source: "test",
            reason: "ScaleDownFailed".into(),
            is_warning: true,
            message: "kept".into(),
            time: Time::from_millis(1500),
        }
    }

    #[test]
    fn an_equal_event_is_recorded_again_only_after_five_minutes() {
        let (mut recent, start) = (Recent::default(), Instant::now());
        let mut admit = |uid, after| recent.admit(&record(uid), start + Duration::from_secs(after));
        let admitted = [admit("a", 0), admit("b", 1), admit("a", 299), admit("a", 300)];
        assert_eq!(admitted, [true, true, false, true]);
    }

    #[test]
    fn a_nodes_event_goes_to_the_default_namespace() {
        let (namespace, event) = record("u").event();
        assert_eq!(&*namespace, "default");
        assert_eq!([&event["type"], &event["involvedObject"]["uid"]], ["Warning", "u"]);
    }
}
