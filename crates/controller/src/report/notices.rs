//! Notices as log lines and Kubernetes events.
//!
//! Events about pods come by the thousand, so they have a queue and a budget of their own. What
//! does not fit in a queue is dropped.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_engine::{Notice, Subject};
use bellows_model::{Key, Name, Time};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::api::{Api, Bucket, Complaint, Resource};
use crate::clock::wall_time;
use crate::lock;
use crate::priorities::PRIORITY_CONFIG_MAP;

const SOURCE: &str = "cluster-autoscaler";
const QUEUE_LENGTH: usize = 1000;
const DUPLICATE_WINDOW: Duration = Duration::from_secs(5 * 60);

/// A ConfigMap's UID, once it is known. `kubectl describe` finds events by it.
#[derive(Clone, Default)]
pub struct SharedUid(Arc<Mutex<Option<String>>>);

impl SharedUid {
    pub fn set(&self, uid: Option<String>) {
        *lock(&self.0) = uid;
    }

    fn get(&self) -> Option<Name> {
        lock(&self.0).as_deref().map(Name::from)
    }
}

/// The ConfigMaps that events can be about.
#[derive(Clone)]
pub struct ConfigMaps {
    pub status: Key,
    pub status_uid: SharedUid,
    pub priorities_uid: SharedUid,
}

impl ConfigMaps {
    pub fn new(namespace: &str, status_name: &str) -> Self {
        let (status_uid, priorities_uid) = Default::default();
        Self { status: Key::new(namespace, status_name), status_uid, priorities_uid }
    }

    /// The kind, key and UID of a subject.
    fn resolve(&self, subject: &Subject) -> (&'static str, Key, Option<Name>) {
        match subject {
            Subject::Pod(key, uid) => ("Pod", key.clone(), Some(uid.clone())),
            Subject::Node(name, uid) => ("Node", Key::global(name.clone()), Some(uid.clone())),
            Subject::Autoscaler => ("ConfigMap", self.status.clone(), self.status_uid.get()),
            Subject::Priorities => {
                let key = Key::new(self.status.namespace.clone(), PRIORITY_CONFIG_MAP);
                ("ConfigMap", key, self.priorities_uid.get())
            }
        }
    }
}

struct Record {
    subject: Subject,
    reason: &'static str,
    is_warning: bool,
    message: String,
    time: Time,
}

impl Record {
    /// Its event, and the namespace for that.
    fn event(&self, maps: &ConfigMaps) -> (Name, Value) {
        let (kind, key, uid) = maps.resolve(&self.subject);
        let time = Time::from_seconds(self.time.seconds()).timestamp();
        // An event's name is held to the same length as the name it is made from.
        let stem: String = key.name.chars().take(200).collect();
        let stem = stem.trim_end_matches(['-', '.']);
        let unique = RandomState::new().hash_one(self.time) >> 32;
        let event = json!({
            "metadata": {"name": format!("{stem}.{:x}{unique:08x}", self.time.millis())},
            "involvedObject": {
                "apiVersion": "v1",
                "kind": kind,
                "namespace": key.namespace,
                "name": key.name,
                "uid": uid,
            },
            "type": if self.is_warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": self.message,
            "source": {"component": SOURCE},
            "reportingComponent": SOURCE,
            "firstTimestamp": time,
            "lastTimestamp": time,
            "count": 1,
        });
        (if key.namespace.is_empty() { "default".into() } else { key.namespace }, event)
    }
}

/// The events of the last five minutes, by their hashes.
#[derive(Default)]
struct Recent {
    recorded_at: HashMap<u64, Instant>,
    hasher: RandomState,
}

impl Recent {
    /// Returns whether the record is new, and if so remembers it.
    fn admit(&mut self, record: &Record, now: Instant) -> bool {
        let is_recent = |at: &Instant| now - *at < DUPLICATE_WINDOW;
        let uid = match &record.subject {
            Subject::Pod(_, uid) | Subject::Node(_, uid) => uid,
            Subject::Autoscaler | Subject::Priorities => "",
        };
        let hash = self.hasher.hash_one((uid, record.reason, &record.message));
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

struct Queues {
    pods: mpsc::Sender<Record>,
    others: mpsc::Sender<Record>,
    /// `None` if duplicates are recorded.
    recent: Option<Recent>,
}

/// Takes notices on the engine's thread, and never waits.
pub struct Notifier {
    pod_lines: Bucket,
    queues: Option<Queues>,
}

impl Notifier {
    /// One that only logs.
    pub fn new() -> Self {
        Self { pod_lines: Bucket::new(0.5, 10), queues: None }
    }

    /// Starts the tasks that write events. They end once this is dropped and they are idle.
    pub fn record_events(
        &mut self,
        tasks: &mut JoinSet<()>,
        api: &Api,
        maps: &ConfigMaps,
        keeps_duplicates: bool,
    ) {
        let complaint = Arc::new(Complaint::default());
        let mut start = |budget| {
            let (sender, queue) = mpsc::channel(QUEUE_LENGTH);
            tasks.spawn(write_events(api.clone(), maps.clone(), queue, budget, complaint.clone()));
            sender
        };
        self.queues = Some(Queues {
            pods: start(Bucket::new(5.0, 100)),
            others: start(Bucket::new(20.0, 100)),
            recent: (!keeps_duplicates).then(Recent::default),
        });
    }

    pub fn publish(&mut self, notice: &Notice) {
        self.log(notice);
        let Some(queues) = &mut self.queues else { return };
        let is_about_pod = matches!(notice.subject, Subject::Pod(..));
        let queue = if is_about_pod { &queues.pods } else { &queues.others };
        let Ok(place) = queue.try_reserve() else { return };
        let record = Record {
            subject: notice.subject.clone(),
            reason: notice.reason(),
            is_warning: notice.is_warning(),
            message: notice.to_string(),
            time: wall_time(),
        };
        if queues.recent.as_mut().is_none_or(|recent| recent.admit(&record, Instant::now())) {
            place.send(record);
        }
    }

    fn log(&mut self, notice: &Notice) {
        let reason = notice.reason();
        let about = match &notice.subject {
            Subject::Pod(pod, _) if self.pod_lines.try_take(Instant::now()).is_err() => {
                return tracing::debug!(reason, "pod {pod}: {notice}");
            }
            Subject::Pod(pod, _) => format!("pod {pod}: "),
            Subject::Node(node, _) => format!("node {node}: "),
            Subject::Autoscaler | Subject::Priorities => String::new(),
        };
        if notice.is_warning() {
            tracing::warn!(reason, "{about}{notice}");
        } else {
            tracing::info!(reason, "{about}{notice}");
        }
    }
}

async fn write_events(
    api: Api,
    maps: ConfigMaps,
    mut queue: mpsc::Receiver<Record>,
    mut budget: Bucket,
    complaint: Arc<Complaint>,
) {
    while let Some(record) = queue.recv().await {
        // A closed queue means that the program is ending, and has only a moment left.
        if !queue.is_closed() {
            sleep(budget.reserve(Instant::now())).await;
        }
        let (namespace, event) = record.event(&maps);
        let result =
            api.write(Method::POST, &Resource::EVENTS.collection(&namespace), &event).await;
        complaint.note("cannot record events", &result);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(uid: &str) -> Record {
        Record {
            subject: Subject::Node("n".into(), uid.into()),
            reason: "ScaleDownFailed",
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
        let (namespace, event) = record("u").event(&ConfigMaps::new("kube-system", "status"));
        assert_eq!(&*namespace, "default");
        assert_eq!([&event["type"], &event["involvedObject"]["uid"]], ["Warning", "u"]);
    }

    #[tokio::test]
    async fn the_api_server_takes_events_about_every_subject() {
        let (cluster, api) = crate::server_tests::cluster().await;
        let (sender, queue) = mpsc::channel(4);
        let pod = Subject::Pod(Key::new("default", "p".repeat(253)), "u".into());
        for subject in [pod, record("u").subject, Subject::Autoscaler, Subject::Priorities] {
            sender.try_send(Record { subject, ..record("") }).unwrap();
        }
        drop(sender);
        let maps = ConfigMaps::new("kube-system", "status");
        write_events(api, maps, queue, Bucket::new(1.0, 1), Arc::default()).await;
        let events = cluster.events("ScaleDownFailed").await;
        assert_eq!(events.iter().map(|event| &event.source).collect::<Vec<_>>(), [SOURCE; 4]);
    }
}
