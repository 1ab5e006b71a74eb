//! What several topics share.

use std::time::Duration;

use bellows_model::keys;
use bellows_testkit::objects::{items, taints, text};
use bellows_testkit::{
    Bellows, Event, Group, Kind, QUICK_SCALE_DOWN, Stage, Value, consistently, eventually,
    eventually_eq, group, pod,
};

pub const STATUS: &str = "kube-system/cluster-autoscaler-status";
pub const LEASE: &str = "kube-system/cluster-autoscaler";
pub const SHORT_SETTLING: &str = "--node-delete-delay-after-taint=200ms";
/// Removes an unneeded node within seconds.
pub const SHRINK: [&str; 2] = [QUICK_SCALE_DOWN, SHORT_SETTLING];
/// Like [`SHRINK`], but a removal that was undone is not tried again.
pub const SHRINK_ONCE: [&str; 3] =
    [QUICK_SCALE_DOWN, SHORT_SETTLING, "--unremovable-node-recheck-timeout=1h"];
/// Shorter than usual, and still long enough for a busy machine.
pub const ELECT: &str = "--leader-elect --leader-elect-lease-duration=10s \
    --leader-elect-renew-deadline=9s --leader-elect-retry-period=500ms";

/// Long enough for several plans and polls.
const A_WHILE: Duration = Duration::from_secs(3);

pub async fn stage(groups: impl IntoIterator<Item = Group>) -> Stage {
    Stage::new(env!("CARGO_BIN_EXE_bellows"), groups).await
}

pub fn workers() -> Group {
    group("workers", 4, 16)
}

/// A bare pod keeps `workers-1`, and the one pod of the Deployment `web` could leave `workers-2`.
pub async fn stage_with_a_node_to_drain(others: impl IntoIterator<Item = Group>) -> Stage {
    let stage = stage([workers().nodes(2)].into_iter().chain(others)).await;
    stage.create(pod("anchor").on_node("workers-1")).await;
    stage.create(pod("web").prefers_node("workers-2").deployment(1)).await;
    await_ready(&stage, 2).await;
    assert_eq!(stage.pods_on("workers-2").await.len(), 1);
    stage
}

#[track_caller]
pub fn for_a_while(what: &str, holds: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    consistently(what, A_WHILE, holds)
}

#[track_caller]
pub fn await_ready(stage: &Stage, pods: usize) -> impl Future<Output = ()> {
    eventually_eq("ready pods", pods, async || stage.kubelets.ready_count())
}

/// Waits until the scheduler has refused exactly so many pods, so that one plan sees them all.
#[track_caller]
pub fn await_refused(stage: &Stage, pods: usize) -> impl Future<Output = ()> {
    let is_refused = |pod: &&Value| {
        items(&pod["status"]["conditions"]).iter().any(|it| it["reason"] == "Unschedulable")
    };
    eventually_eq("unschedulable pods", pods, async move || {
        stage.list(Kind::POD).await.iter().filter(is_refused).count()
    })
}

#[track_caller]
pub fn await_ordered(stage: &Stage, machines: u32) -> impl Future<Output = ()> {
    eventually_eq("machines ordered", machines, async || stage.cloud.ordered())
}

#[track_caller]
pub fn await_released(stage: &Stage, nodes: &[&str]) -> impl Future<Output = ()> {
    eventually_eq("released nodes", nodes.to_vec(), async || {
        let mut released = stage.cloud.released();
        released.sort();
        released
    })
}

#[track_caller]
pub fn await_drain(stage: &Stage) -> impl Future<Output = ()> {
    eventually_eq("evicted pods", 1, async || stage.terminating_pods().await.len())
}

/// Waits until it leads, and has read the cluster and the cloud.
#[track_caller]
pub fn await_running(bellows: &Bellows) -> impl Future<Output = ()> {
    eventually("bellows has read the cluster", async || {
        bellows.metric("cluster_autoscaler_nodes_count").await.is_some()
    })
}

#[track_caller]
pub fn await_metric(bellows: &Bellows, series: &str, value: f64) -> impl Future<Output = ()> {
    eventually_eq(series, Some(value), async move || bellows.metric(series).await)
}

#[track_caller]
pub fn await_log(bellows: &Bellows, words: &str) -> impl Future<Output = ()> {
    eventually(words, async move || bellows.log().contains(words))
}

/// Waits for an event with this reason whose message holds these words.
pub async fn await_event(stage: &Stage, reason: &str, words: &str) -> Event {
    let mut found = None;
    eventually(&format!("an event {reason} that says {words:?}"), async || {
        found = stage.events(reason).await.into_iter().find(|it| it.message.contains(words));
        found.is_some()
    })
    .await;
    found.expect("the wait ends only when there is one")
}

/// The status ConfigMap's YAML, or `Null`.
pub async fn status(stage: &Stage) -> Value {
    let map = stage.get(Kind::CONFIG_MAP, STATUS).await;
    map["data"]["status"]
        .as_str()
        .map_or(Value::Null, |yaml| serde_saphyr::from_str(yaml).expect("the status is YAML"))
}

pub async fn await_status_message(stage: &Stage, words: &str) {
    eventually(&format!("the status says {words:?}"), async || {
        text(&status(stage).await["message"]).contains(words)
    })
    .await;
}

pub async fn has_taint(stage: &Stage, node: &str, key: &str) -> bool {
    taints(&stage.get(Kind::NODE, node).await).iter().any(|taint| taint == key)
}

pub async fn is_being_removed(stage: &Stage, node: &str) -> bool {
    has_taint(stage, node, keys::TO_BE_DELETED).await
}

/// Whether a node exists, and has no taint, cordon or annotation.
pub async fn is_unmarked(stage: &Stage, node: &str) -> bool {
    let node = stage.get(Kind::NODE, node).await;
    !node.is_null()
        && taints(&node).is_empty()
        && node["spec"]["unschedulable"] != true
        && node["metadata"]["annotations"].is_null()
}

/// The pods that carry either half of a hint.
pub async fn hinted_pods(stage: &Stage) -> Vec<Value> {
    let mut pods = stage.list(Kind::POD).await;
    pods.retain(|pod| {
        pod["status"]["nominatedNodeName"].is_string()
            || pod["metadata"]["annotations"][keys::HINT].is_string()
    });
    pods
}

/// A group whose nodes register, and stay unready until the test mends them.
pub fn slow_group() -> Group {
    group("slow", 4, 16).tag("pool", "slow").not_ready_for(Duration::from_secs(3600))
}
