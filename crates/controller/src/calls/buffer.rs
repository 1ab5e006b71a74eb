//! The status of CapacityBuffers.

use bellows_engine::BufferStatus;
use bellows_model::{Key, Kind, Time, counted};
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::api::{Api, ApiError, CONFLICT_TRIES, Complaint, Fields, Resource};
use crate::clock::wall_time;

const CONDITIONS: [&str; 2] = ["ReadyForProvisioning", "Provisioning"];

#[derive(Serialize, Deserialize)]
struct BufferDocument {
    #[serde(default)]
    status: Fields,
    #[serde(flatten)]
    rest: Fields,
}

/// Writes the reports one by one, so that a later one is never overtaken.
pub async fn report_buffers(api: Api, mut reports: UnboundedReceiver<(Key, BufferStatus)>) {
    let complaint = Complaint::default();
    while let Some((key, status)) = reports.recv().await {
        match write(&api, &key, &status).await {
            Err(error) if error.is_not_found() => {}
            result => complaint.note("cannot write a CapacityBuffer's status", &result),
        }
    }
}

async fn write(api: &Api, key: &Key, report: &BufferStatus) -> Result<(), ApiError> {
    let path = Resource::of(Kind::CapacityBuffer).served(api).await?.object(key);
    let mut tries = 1..CONFLICT_TRIES;
    loop {
        let mut buffer: BufferDocument = api.get(&path).await?;
        let status = updated(&buffer.status, report, wall_time());
        if status == buffer.status {
            return Ok(());
        }
        buffer.status = status;
        match api.write(Method::PUT, &format!("{path}/status"), &buffer).await {
            Err(error) if error.is_conflict() && tries.next().is_some() => {}
            result => return result,
        }
    }
}

fn updated(old: &Fields, report: &BufferStatus, now: Time) -> Fields {
    let mut status = old.clone();
    status.insert("replicas".into(), report.replicas.into());
    if let Some((name, generation)) = &report.template {
        status.insert("podTemplateRef".into(), json!({"name": name}));
        status.insert("podTemplateGeneration".into(), json!(generation));
    } else {
        status.remove("podTemplateRef");
        status.remove("podTemplateGeneration");
    }

    let (holds, reason, message) = match &report.problem {
        None => (
            "True",
            "RoomRequested",
            format!("room is kept for {}", counted(report.replicas, "pod")),
        ),
        Some(problem) => ("False", "CannotHoldRoom", bellows_model::clipped(problem)),
    };
    let before = old.get("conditions").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let now = json!(now.to_the_second().timestamp());
    let ours = CONDITIONS.map(|name| {
        let unchanged = before.iter().find(|it| it["type"] == name && it["status"] == holds);
        let since = unchanged.and_then(|it| it.get("lastTransitionTime")).unwrap_or(&now);
        json!({
            "type": name,
            "status": holds,
            "reason": reason,
            "message": message,
            "observedGeneration": report.generation,
            "lastTransitionTime": since,
        })
    });
    let others = before.iter().filter(|it| CONDITIONS.iter().all(|name| it["type"] != *name));
    status.insert("conditions".into(), ours.into_iter().chain(others.cloned()).collect());
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_change_only_when_the_report_does() {
        let template = Some(("shape".into(), 2));
        let mut report = BufferStatus { generation: 1, replicas: 3, template, problem: None };
        let first = updated(&Fields::new(), &report, Time::from_seconds(0));
        assert_eq!(first["podTemplateRef"]["name"], "shape");
        assert_eq!(updated(&first, &report, Time::from_seconds(60)), first);

        (report.template, report.problem) = (None, Some("no such template".into()));
        let second = updated(&first, &report, Time::from_seconds(60));
        assert_eq!(second["conditions"][0]["status"], "False");
        assert_eq!(second["conditions"][1]["lastTransitionTime"], "1970-01-01T00:01:00Z");
        assert!(!second.contains_key("podTemplateRef"));
    }
}
