//! What is compared after each step.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bellows_model::Quantity;
use bellows_testkit::objects::{items, text};
use bellows_testkit::{Value, json};

/// Kubernetes's recorder drops an object's events after the first 25; some may be on their way.
const EVENTS_BEFORE_DROPS: u64 = 20;
/// Tells of a race with the controller's own cache, not of the case.
const STALE_CACHE: &str = "FailedUpdateStatus";

pub struct Outcome {
    pub state: State,
    pub event_reasons: BTreeSet<String>,
    event_count: u64,
    messages: Vec<String>,
}

#[derive(PartialEq)]
pub struct State {
    replicas: u64,
    pub writes: Vec<u64>,
    current_replicas: u64,
    desired_replicas: u64,
    pub metrics: Vec<Value>,
    /// `STATUS/REASON` by type.
    pub conditions: BTreeMap<String, String>,
}

impl Outcome {
    pub fn new(target: &Value, writes: Vec<u64>, status: &Value, events: &Value) -> Self {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let has_pods = count(&target["status"]["replicas"]) > 0;
        let conditions = items(&status["conditions"]);
        let condition = |it: &Value| {
            (text(&it["type"]).into(), format!("{}/{}", text(&it["status"]), text(&it["reason"])))
        };
        let metrics = items(&status["currentMetrics"]).iter();
        let events = items(&events["items"]).iter();
        let reasons = events.clone().map(|event| text(&event["reason"]));
        Self {
            state: State {
                replicas: count(&target["spec"]["replicas"]),
                writes,
                current_replicas: count(&status["currentReplicas"]),
                desired_replicas: count(&status["desiredReplicas"]),
                metrics: metrics.map(|metric| comparable(metric, has_pods)).collect(),
                conditions: conditions.iter().map(condition).collect(),
            },
            event_reasons: reasons.filter(|it| *it != STALE_CACHE).map(String::from).collect(),
            event_count: events.map(|event| count(&event["count"])).sum(),
            messages: conditions.iter().map(|it| text(&it["message"]).into()).collect(),
        }
    }

    /// Whether Bellows's outcome is the same as this native one.
    pub fn is_matched_by(&self, ours: &Self) -> bool {
        let events_match = if self.event_count < EVENTS_BEFORE_DROPS {
            self.event_reasons == ours.event_reasons
        } else {
            self.event_reasons.is_subset(&ours.event_reasons)
        };
        self.state == ours.state && events_match
    }
}

/// A metric's status with its quantities in thousandths.
fn comparable(metric: &Value, has_pods: bool) -> Value {
    let mut metric = metric.clone();
    for (field, source) in metric.as_object_mut().into_iter().flatten() {
        let Some(current) = source.get_mut("current").and_then(Value::as_object_mut) else {
            continue;
        };
        if !has_pods && matches!(field.as_str(), "object" | "external") {
            // Kubernetes divides by zero here, and reports whatever the processor makes of it.
            current.remove("averageValue");
        }
        for figure in current.values_mut() {
            if let Ok(quantity) = text(figure).parse::<Quantity>() {
                *figure = json!(quantity.millis());
            }
        }
    }
    metric
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let State { replicas, writes, current_replicas, desired_replicas, .. } = &self.state;
        writeln!(out, "  {replicas} replicas after the writes {writes:?}")?;
        writeln!(out, "  current {current_replicas}, desired {desired_replicas}")?;
        writeln!(out, "  metrics {}", json!(self.state.metrics))?;
        writeln!(out, "  conditions {:?}", self.state.conditions)?;
        writeln!(out, "  messages {:?}", self.messages)?;
        write!(out, "  events {:?}", self.event_reasons)
    }
}
