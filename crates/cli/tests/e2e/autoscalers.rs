//! Autoscalers, served with exactly the rights that their controller needs.

mod controls;
mod examples;
mod faults;
mod history;
mod look_ahead;
mod prometheus;
mod rivals;
mod sources;

use bellows_testkit::objects::{items, text};
use bellows_testkit::{
    AutoscalerBuilder, Bellows, Kind, MetricsApis, Rights, ScaleLog, Series, Stage, Value,
    autoscaler, eventually, eventually_eq, json, metric, pod, target,
};

use crate::support::{stage, workers};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bellows");
const ABLE: &str = "AbleToScale";
const ACTIVE: &str = "ScalingActive";
const LIMITED: &str = "ScalingLimited";
/// The length of a queue that one replica serves.
const PER_REPLICA: u32 = 10;

/// A cluster with two nodes and the metrics APIs.
struct Rig {
    metrics: MetricsApis,
    scales: ScaleLog,
    stage: Stage,
}

/// An Autoscaler that passes every second, and that no window or policy slows.
fn quick(name: &str) -> AutoscalerBuilder {
    let behavior = json!({
        "scaleUp": {"policies": [pods_per(100, 1)]},
        "scaleDown": {"stabilizationWindowSeconds": 0},
    });
    autoscaler(name).spec("syncPeriodSeconds", 1).spec("behavior", behavior)
}

/// A [`quick`] one that follows the [`queue`] of its own name.
fn queued(name: &str) -> AutoscalerBuilder {
    quick(name).metric(queue(name))
}

fn queue(name: &str) -> Value {
    metric::external(name, target::average(PER_REPLICA))
}

fn pods_per(pods: u32, seconds: u32) -> Value {
    json!({"type": "Pods", "value": pods, "periodSeconds": seconds})
}

fn widget(name: &str, replicas: u32) -> Value {
    json!({
        "apiVersion": Kind::WIDGET.api_version,
        "kind": Kind::WIDGET.name,
        "metadata": {"name": name},
        "spec": {"replicas": replicas},
        "status": {"replicas": replicas, "selector": format!("app={name}")},
    })
}

impl Rig {
    async fn new() -> Self {
        let rig = Self::without_crds().await;
        rig.stage.install_crds().await;
        rig
    }

    async fn without_crds() -> Self {
        let stage = stage([workers().nodes(2)]).await;
        let metrics = MetricsApis::start(&stage).await.expect("the metrics APIs");
        Self { metrics, scales: stage.scale_log(), stage }
    }

    async fn bellows(&self, flags: &[&str]) -> Bellows {
        self.bellows_with(&Rights::autoscaler(), flags).await
    }

    async fn bellows_with(&self, rights: &Rights, flags: &[&str]) -> Bellows {
        let user = self.stage.user(rights).await;
        Bellows::without_cloud(PROGRAM, &user, flags).await.expect("bellows starts")
    }

    async fn deploy(&self, name: &str, replicas: u32) {
        self.stage.create(pod(name).cpu("100m").deployment(replicas)).await;
    }

    /// Makes a queue long enough for so many replicas.
    fn want(&self, queue: &str, replicas: u32) {
        self.metrics.set(Series::external(queue), replicas * PER_REPLICA);
    }

    async fn change_spec(&self, name: &str, spec: Value) {
        self.stage.patch(Kind::AUTOSCALER, name, json!({"spec": spec})).await;
    }

    async fn status(&self, name: &str) -> Value {
        self.stage.get(Kind::AUTOSCALER, name).await["status"].take()
    }

    async fn await_replicas(&self, deployment: &str, replicas: u32) {
        self.await_replicas_of(Kind::DEPLOYMENT, deployment, replicas).await;
    }

    async fn await_replicas_of(&self, kind: Kind, name: &str, replicas: u32) {
        let read = async || self.stage.get(kind, name).await["spec"]["replicas"].take();
        eventually_eq(&format!("the replicas of {name}"), replicas, read).await;
    }

    async fn await_status(&self, name: &str, field: &str, value: impl Into<Value>) {
        let read = async || self.status(name).await[field].take();
        eventually_eq(&format!("{field} of {name}"), value.into(), read).await;
    }

    /// Waits for a condition with this reason whose message holds these words.
    async fn await_condition(&self, name: &str, of_type: &str, reason: &str, words: &str) {
        eventually_eq(&format!("{of_type} of {name}"), json!([reason, words]), async || {
            let status = self.status(name).await;
            let found = items(&status["conditions"]).iter().find(|it| it["type"] == of_type);
            let Some(found) = found else { return Value::Null };
            let message = text(&found["message"]);
            json!([found["reason"], if message.contains(words) { words } else { message }])
        })
        .await;
    }

    async fn await_event(&self, name: &str, reason: &str, words: &str) {
        eventually(&format!("an event {reason} on {name} that says {words:?}"), async || {
            let events = self.stage.events(reason).await;
            let mut own = events.iter().filter(|it| it.kind == "Autoscaler" && it.object == name);
            own.any(|event| event.message.contains(words))
        })
        .await;
    }

    /// Waits for both a condition and an event that name a cause.
    async fn await_trouble(&self, name: &str, of_type: &str, reason: &str, words: &str) {
        self.await_condition(name, of_type, reason, words).await;
        self.await_event(name, reason, words).await;
    }

    /// How often a target's scale has been read, which each pass does once.
    fn passes(&self, target: &str) -> usize {
        self.scales.calls(target).iter().filter(|call| !call.wrote).count()
    }

    /// Waits until a whole pass has begun and ended, and then compares all writes so far.
    async fn assert_writes(&self, target: &str, expected: &[u64]) {
        let enough = self.passes(target) + 3;
        eventually(&format!("passes over {target}"), async || self.passes(target) >= enough).await;
        assert_eq!(self.scales.writes(target), expected, "the writes to {target}");
    }
}
