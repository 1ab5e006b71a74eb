//! How Deployments, pods and Autoscalers are doing.

use serde_json::Value;

/// What a container waits for when it will not start by itself, and the mend.
const STUCK: [(&str, &str); 7] = [
    ("ErrImagePull", CANNOT_PULL),
    ("ImagePullBackOff", CANNOT_PULL),
    ("InvalidImageName", CANNOT_PULL),
    ("ErrImageNeverPull", CANNOT_PULL),
    ("CrashLoopBackOff", KEEPS_ENDING),
    ("CreateContainerConfigError", "cannot be set up; see `kubectl describe pod`"),
    ("CreateContainerError", "cannot be set up; see `kubectl describe pod`"),
];
const CANNOT_PULL: &str = "cannot pull its image; check the name and the credentials";
const KEEPS_ENDING: &str = "keeps ending; see `kubectl logs --previous`";
/// An unready container that has been restarted so often counts as crashing between its back-offs
/// too, so that the app's phase holds still.
const RESTARTS: i64 = 2;

/// A Deployment's status.
#[derive(PartialEq)]
pub(super) struct Progress {
    pub replicas: i64,
    pub is_observed: bool,
    pub is_available: bool,
    /// Whether all its pods are updated and available.
    pub is_complete: bool,
    /// Whether it was complete, and has only been scaled since.
    pub is_rolled_out: bool,
    pub failure: Option<String>,
}

#[derive(PartialEq)]
pub(super) struct PodState {
    pub phase: String,
    /// What keeps it from running, or why it failed.
    pub trouble: Option<String>,
}

fn condition<'a>(object: &'a Value, of_type: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = object["status"]["conditions"].as_array()?.iter();
    conditions.find(|it| it["type"] == of_type && it["status"] == status)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Progress {
    pub fn read(object: &Value) -> Self {
        let count = |field: &str| object["status"][field].as_i64().unwrap_or(0);
        let replicas = object["spec"]["replicas"].as_i64().unwrap_or(1);
        let is_available = condition(object, "Available", "True").is_some();
        let progressing = condition(object, "Progressing", "True");
        let failure = condition(object, "ReplicaFailure", "True")
            .or_else(|| condition(object, "Progressing", "False"));
        Self {
            replicas,
            is_observed: Some(count("observedGeneration"))
                >= object["metadata"]["generation"].as_i64(),
            is_available,
            is_complete: ["replicas", "updatedReplicas", "availableReplicas"]
                .iter()
                .all(|field| count(field) == replicas),
            is_rolled_out: count("updatedReplicas") == count("replicas")
                && progressing.is_some_and(|it| it["reason"] == "NewReplicaSetAvailable"),
            failure: failure.map(|it| text(&it["message"]).to_owned()),
        }
    }
}

impl PodState {
    pub fn read(object: &Value) -> Self {
        let status = &object["status"];
        let list = |field: &str| status[field].as_array().into_iter().flatten();
        let phase = text(&status["phase"]).to_owned();
        let trouble = match phase.as_str() {
            "Succeeded" => None,
            "Failed" => Some(ending(status, list("containerStatuses").next())),
            _ => list("initContainerStatuses").chain(list("containerStatuses")).find_map(stuck),
        };
        Self { phase, trouble }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    pub fn is_running(&self) -> bool {
        self.phase == "Running"
    }
}

fn stuck(container: &Value) -> Option<String> {
    let waiting = text(&container["state"]["waiting"]["reason"]);
    let is_crashing =
        container["ready"] != true && container["restartCount"].as_i64() >= Some(RESTARTS);
    let known = STUCK.iter().find(|(reason, _)| *reason == waiting).map(|(_, what)| *what);
    let what = known.or(is_crashing.then_some(KEEPS_ENDING))?;
    Some(format!("the container {} {what}", text(&container["name"])))
}

fn ending(status: &Value, main: Option<&Value>) -> String {
    let code = main.and_then(|it| it["state"]["terminated"]["exitCode"].as_i64());
    match (text(&status["reason"]), code) {
        ("", Some(code)) => format!("it ended with code {code}"),
        ("", None) => "it ended badly".to_owned(),
        (reason, _) => format!("it was ended: {reason}"),
    }
}

pub(super) fn scaling_trouble(autoscaler: &Value) -> Option<String> {
    condition(autoscaler, "ScalingActive", "False").map(|it| text(&it["reason"]).to_owned())
}
