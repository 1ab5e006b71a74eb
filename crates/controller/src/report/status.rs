//! The status ConfigMap's text, in Cluster Autoscaler's format.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bellows_engine::{Activity, GroupStatus, NodeCounts, Status};
use bellows_model::{Name, Time};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Board, Publisher};
use crate::Error;
use crate::api::Complaint;
use crate::clock::wall_time;
use crate::inbox::{Inbox, Input};
use crate::store::{Store, StoreError};

/// A ConfigMap holds 1 MiB, and the stored state, without which nothing is bought, shares it.
const MOST_GROUP_BYTES: usize = 512 << 10;

/// The least time between two writes. Removals that come together share one.
const LEAST_PERIOD: Duration = Duration::from_secs(1);

/// A status, ready to be written.
pub struct StatusText {
    pub yaml: String,
    /// When it was taken, as Go prints times.
    pub time: String,
}

/// Writes the latest status once a period, at once when its headline changes, and soon after a
/// removal, which a crash must not take out of the journal.
pub async fn write_statuses(
    board: Arc<Board>,
    publisher: Arc<Mutex<Publisher>>,
    store: Arc<Mutex<Store>>,
    period: Duration,
    inbox: Inbox,
) {
    let (mut history, complaint) = (History::default(), Complaint::default());
    let (mut statuses, mut written) = (board.statuses(), None);
    loop {
        let due = Instant::now() + period.max(LEAST_PERIOD);
        let removal = async {
            board.removals.notified().await;
            sleep(LEAST_PERIOD).await;
        };
        tokio::select! {
            () = sleep_until(due) => {}
            () = removal => {}
            Ok(_) = statuses.wait_for(|latest| latest.as_ref().map(headline) != written) => {}
        }
        let Some(status) = statuses.borrow().clone() else { continue };
        written = Some(headline(&status));
        let report = publisher.lock().await.packed().await;
        let result = match history.render(&status, wall_time()) {
            Ok(text) => match store.lock().await.write_status(&text, report.as_deref()).await {
                Err(error @ StoreError::Overtaken(_)) => {
                    inbox.send(Input::Abort(Error::failed(error))).await;
                    continue;
                }
                result => result.map_err(|error| error.to_string()),
            },
            Err(problem) => Err(problem),
        };
        complaint.note("the status is out of date", &result);
    }
}

fn headline(status: &Status) -> (bool, bool, bool) {
    (status.running, status.message.is_some(), status.trouble.is_some())
}

/// Each block's state and since when it has held, by group (`None` for the cluster) and block.
type Transitions = HashMap<(Option<Name>, &'static str), (&'static str, Time)>;

#[derive(Default)]
struct History(Transitions);

impl History {
    fn render(&mut self, status: &Status, now: Time) -> Result<StatusText, String> {
        let time = now.timestamp().strftime("%Y-%m-%d %H:%M:%S%.f +0000 UTC").to_string();
        let state = if status.running { "Running" } else { "Initializing" };
        let mut document = json!({"time": time, "autoscalerStatus": state});
        let mut notes: Vec<_> = status.message.iter().chain(&status.trouble).cloned().collect();
        if status.running {
            document["clusterWide"] = self.blocks(None, &status.cluster, now);
            let shown = those_that_fit(status.groups.iter().map(|it| self.group(it, now)));
            if shown.len() < status.groups.len() {
                notes.push(format!(
                    "only {} of {} groups fit here",
                    shown.len(),
                    status.groups.len()
                ));
            }
            document["nodeGroups"] = shown.into();
        }
        if !notes.is_empty() {
            document["message"] = notes.join("; ").into();
        }
        let yaml = serde_saphyr::to_string(&document).map_err(|error| error.to_string())?;
        Ok(StatusText { yaml, time })
    }

    fn group(&mut self, group: &GroupStatus, now: Time) -> Value {
        let mut blocks = self.blocks(Some(group), &group.activity, now);
        blocks["name"] = json!(group.id);
        blocks["health"]["cloudProviderTarget"] = group.target.into();
        blocks["health"]["minSize"] = group.min.into();
        blocks["health"]["maxSize"] = group.max.into();
        if let Some((code, message)) = &group.backoff {
            blocks["scaleUp"]["backoffInfo"] = json!({"errorCode": code, "errorMessage": message});
        }
        blocks
    }

    fn blocks(&mut self, group: Option<&GroupStatus>, activity: &Activity, now: Time) -> Value {
        let health = if activity.healthy { "Healthy" } else { "Unhealthy" };
        let scale_up = match group {
            _ if activity.scaling_up => "InProgress",
            Some(_) if !activity.healthy => "Unhealthy",
            Some(group) if group.backoff.is_some() => "Backoff",
            _ => "NoActivity",
        };
        let scale_down = if activity.candidates > 0 { "CandidatesPresent" } else { "NoCandidates" };

        let mut blocks = json!({});
        for (name, state) in [("health", health), ("scaleUp", scale_up), ("scaleDown", scale_down)]
        {
            let key = (group.map(|group| group.id.clone()), name);
            let held = self.0.entry(key).or_insert((state, now));
            if held.0 != state {
                *held = (state, now);
            }
            blocks[name] = json!({
                "status": state,
                "lastProbeTime": to_the_second(now),
                "lastTransitionTime": to_the_second(held.1),
            });
        }
        blocks["health"]["nodeCounts"] = counts(activity.nodes);
        blocks["scaleDown"]["candidates"] = activity.candidates.into();
        blocks
    }
}

/// They are measured as JSON, which is up to a third shorter than their YAML.
fn those_that_fit(groups: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut bytes = 0;
    let fits = |group: &Value| {
        bytes += group.to_string().len();
        bytes <= MOST_GROUP_BYTES
    };
    groups.take_while(fits).collect()
}

fn to_the_second(time: Time) -> jiff::Timestamp {
    time.to_the_second().timestamp()
}

fn counts(nodes: NodeCounts) -> Value {
    json!({
        "registered": {
            "total": nodes.registered(),
            "ready": nodes.ready,
            "notStarted": nodes.not_started,
            "beingDeleted": nodes.being_deleted,
            "unready": {"total": nodes.unready, "resourceUnready": nodes.resource_unready},
        },
        "unregistered": nodes.unregistered,
        "longUnregistered": nodes.long_unregistered,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(history: &mut History, status: &Status, millis: i64) -> Value {
        let text = history.render(status, Time::from_millis(millis)).unwrap();
        serde_saphyr::from_str(&text.yaml).unwrap()
    }

    fn status() -> Status {
        let nodes = NodeCounts { ready: 2, unready: 1, ..NodeCounts::default() };
        let activity = Activity { healthy: true, nodes, ..Activity::default() };
        let backoff = Some(("OutOfStock".into(), "none left: \"a\"".into()));
        let id = "007".into();
        let group =
            GroupStatus { id, min: 1, max: 9, target: 3, activity: activity.clone(), backoff };
        Status { running: true, cluster: activity, groups: vec![group], ..Status::default() }
    }

    #[test]
    fn before_the_first_reading_there_are_no_counts() {
        let expected = json!({
            "time": "1970-01-01 00:00:05.12 +0000 UTC",
            "autoscalerStatus": "Initializing",
        });
        assert_eq!(rendered(&mut History::default(), &Status::default(), 5120), expected);
    }

    #[test]
    fn a_group_shows_its_sizes_and_its_backoff() {
        let document = rendered(&mut History::default(), &status(), 0);
        let group = &document["nodeGroups"][0];
        assert_eq!(group["name"], "007");
        assert_eq!(group["health"]["cloudProviderTarget"], 3);
        assert_eq!(group["health"]["nodeCounts"]["registered"]["total"], 3);
        assert_eq!(group["scaleUp"]["status"], "Backoff");
        assert_eq!(group["scaleUp"]["backoffInfo"]["errorMessage"], "none left: \"a\"");
    }

    #[test]
    fn groups_that_would_overfill_the_config_map_are_left_out_and_counted() {
        let mut status = status();
        status.groups = vec![status.groups[0].clone(); 3000];
        let text = History::default().render(&status, Time::from_millis(0)).unwrap().yaml;
        assert!(text.len() < 800 << 10, "{} bytes", text.len());
        let shown = text.matches("minSize").count();
        assert!(shown > 500 && text.contains(&format!("only {shown} of 3000 groups fit here")));
    }

    #[test]
    fn a_transition_time_moves_only_with_its_own_block() {
        let (mut history, mut status) = (History::default(), status());
        rendered(&mut history, &status, 0);
        status.cluster.candidates = 1;
        let cluster = &rendered(&mut history, &status, 60_500)["clusterWide"];
        assert_eq!(cluster["scaleDown"]["status"], "CandidatesPresent");
        assert_eq!(cluster["scaleDown"]["lastTransitionTime"], "1970-01-01T00:01:00Z");
        assert_eq!(cluster["health"]["lastTransitionTime"], "1970-01-01T00:00:00Z");
        assert_eq!(cluster["health"]["lastProbeTime"], "1970-01-01T00:01:00Z");
    }
}
