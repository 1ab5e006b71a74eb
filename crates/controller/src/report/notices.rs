//! The node engine's notices as log lines and Kubernetes events.
//!
//! Events about pods come by the thousand, so they have a queue and a budget of their own.

use std::sync::Arc;

use bellows_engine::{Notice, Subject};
use bellows_model::{Key, clipped};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::events::{Involved, Recent, Record, SharedUid, event_queue};
use super::{Board, Decision};
use crate::api::{Api, Bucket, Complaint};
use crate::clock::wall_time;
use crate::priorities::PRIORITY_CONFIG_MAP;

const SOURCE: &str = "cluster-autoscaler";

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

    fn resolve(&self, subject: &Subject) -> Involved {
        let (kind, key, uid) = match subject {
            Subject::Pod(key, uid) => ("Pod", key.clone(), SharedUid::known(uid)),
            Subject::Node(name, uid) => ("Node", Key::global(name.clone()), SharedUid::known(uid)),
            Subject::Autoscaler => ("ConfigMap", self.status.clone(), self.status_uid.clone()),
            Subject::Priorities => {
                let key = Key::new(self.status.namespace.clone(), PRIORITY_CONFIG_MAP);
                ("ConfigMap", key, self.priorities_uid.clone())
            }
        };
        Involved { api_version: "v1".into(), kind, key, uid }
    }
}

struct Queues {
    maps: ConfigMaps,
    pods: mpsc::Sender<Record>,
    others: mpsc::Sender<Record>,
    /// `None` if duplicates are recorded.
    recent: Option<Recent>,
}

/// Takes notices on the engine's thread, and never waits.
pub struct Notifier {
    board: Arc<Board>,
    pod_lines: Bucket,
    pod_decisions: Bucket,
    queues: Option<Queues>,
}

impl Notifier {
    /// One that writes no events.
    pub fn new(board: Arc<Board>) -> Self {
        let (pod_lines, pod_decisions) = (Bucket::new(0.5, 10), Bucket::new(5.0, 50));
        Self { board, pod_lines, pod_decisions, queues: None }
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
            let (sender, writer) = event_queue(api.clone(), budget, complaint.clone());
            tasks.spawn(writer);
            sender
        };
        self.queues = Some(Queues {
            maps: maps.clone(),
            pods: start(Bucket::new(5.0, 100)),
            others: start(Bucket::new(20.0, 100)),
            recent: (!keeps_duplicates).then(Recent::default),
        });
    }

    pub fn publish(&mut self, notice: &Notice) {
        self.log(notice);
        let is_about_pod = matches!(notice.subject, Subject::Pod(..));
        if !is_about_pod || self.pod_decisions.try_take(Instant::now()).is_ok() {
            self.board.record_decision(Decision::of_notice(notice, wall_time()));
        }
        let Some(queues) = &mut self.queues else { return };
        let queue = if is_about_pod { &queues.pods } else { &queues.others };
        let Ok(place) = queue.try_reserve() else { return };
        let record = Record {
            about: queues.maps.resolve(&notice.subject),
            source: SOURCE,
            reason: notice.reason().into(),
            is_warning: notice.is_warning(),
            message: clipped(&notice.to_string()),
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
        let message = clipped(&notice.to_string());
        if notice.is_warning() {
            tracing::warn!(reason, "{about}{message}");
        } else {
            tracing::info!(reason, "{about}{message}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_api_server_takes_events_about_every_subject() {
        let (cluster, api) = crate::server_tests::cluster().await;
        let (sender, writer) = event_queue(api, Bucket::new(1.0, 1), Arc::default());
        let maps = ConfigMaps::new("kube-system", "status");
        let pod = Subject::Pod(Key::new("default", "p".repeat(253)), "u".into());
        let node = Subject::Node("n".into(), "u".into());
        for subject in [pod, node, Subject::Autoscaler, Subject::Priorities] {
            let record = Record {
                about: maps.resolve(&subject),
                source: SOURCE,
                reason: "ScaleDownFailed".into(),
                is_warning: true,
                message: "kept".into(),
                time: wall_time(),
            };
            assert!(sender.try_send(record).is_ok());
        }
        drop(sender);
        writer.await;
        let events = cluster.events("ScaleDownFailed").await;
        assert_eq!(events.iter().map(|event| &event.source).collect::<Vec<_>>(), [SOURCE; 4]);
    }
}
