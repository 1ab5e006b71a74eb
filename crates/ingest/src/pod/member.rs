//! A pod as replica autoscaling sees it.

use std::collections::BTreeSet;
use std::sync::Arc;

use bellows_model::{Amounts, Key, Kind, Member, Phase, Readiness, Requests, Resource, Time};
use jiff::Timestamp;

use super::requests::{may_be_pod_level, thousandths_of_pod};
use super::{Spec, Status, WirePod};
use crate::IngestError;

/// Reads a pod, finished or not, with its key and its `resourceVersion`.
pub fn read_member(json: &str) -> Result<(Key, String, Member), IngestError> {
    let WirePod { metadata, spec, status } = serde_json::from_str(json)
        .map_err(|_| IngestError::locate::<WirePod>(Some(Kind::Pod), json))?;
    let key = metadata.key(Kind::Pod).ok_or_else(|| IngestError::nameless(Kind::Pod))?;
    let member = Member {
        name: key.name.clone(),
        labels: metadata.labels.labels(),
        owner: metadata.controller().map(Arc::new),
        phase: match status.phase.as_str() {
            "Pending" => Phase::Pending,
            "Running" => Phase::Running,
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Failed,
            _ => Phase::Unknown,
        },
        is_leaving: metadata.deleted().is_some(),
        started: time(&status.start_time),
        readiness: status.conditions.find("Ready").map(|ready| Readiness {
            is_ready: match ready.status.as_str() {
                "True" => Some(true),
                "False" => Some(false),
                _ => None,
            },
            since: time(&ready.last_transition_time).unwrap_or_default(),
        }),
        requests: Arc::new(requests(&spec)),
    };
    Ok((key, metadata.resource_version.to_string(), member))
}

fn time(text: &str) -> Option<Time> {
    text.parse::<Timestamp>().ok().map(Time::from)
}

fn requests(spec: &Spec<'_>) -> Requests {
    let sidecars = spec.init_containers.iter().filter(|container| container.is_sidecar());
    let lasting = spec.containers.iter().chain(sidecars);
    let has_own = spec.resources.requests.iter().any(|(name, _)| may_be_pod_level(name));
    Requests {
        containers: lasting.map(|it| (it.name.name(), it.resources.requests.named())).collect(),
        whole: has_own.then(|| whole(spec)),
    }
}

fn whole(spec: &Spec<'_>) -> Amounts {
    let total = thousandths_of_pod(spec, &Status::default());
    let containers = spec.containers.iter().chain(spec.init_containers.iter());
    let stated = containers.map(|container| &container.resources.requests);
    let stated = stated.chain([&spec.resources.requests, &spec.overhead]);
    let names: BTreeSet<&str> = stated.flat_map(|it| it.iter().map(|(name, _)| name)).collect();
    Amounts(
        names.into_iter().map(|name| (name.into(), total.get(&Resource::named(name)))).collect(),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sidecars_count_and_pod_level_requests_include_the_overhead() {
        let container = |name, cpu| json!({"name": name, "resources": {"requests": {"cpu": cpu}}});
        let mut sidecar = container("proxy", "0");
        sidecar["restartPolicy"] = "Always".into();
        let pod = json!({"metadata": {"name": "a"}, "status": {"phase": "Succeeded"}, "spec": {
            "containers": [container("app", "250m")],
            "initContainers": [container("setup", "1"), sidecar],
            "resources": {"requests": {"cpu": 2}},
            "overhead": {"cpu": "100m"},
        }});
        let (_, _, member) = read_member(&pod.to_string()).unwrap();
        let containers = member.requests.containers.iter();
        let cpus: Vec<_> = containers.map(|(name, asks)| (&**name, asks.get("cpu"))).collect();
        assert_eq!(cpus, [("app", Some(250)), ("proxy", Some(0))]);
        let whole = member.requests.whole.as_ref().unwrap();
        assert_eq!((whole.get("cpu"), whole.get("memory")), (Some(2100), None));
        assert_eq!(member.phase, Phase::Succeeded);
    }
}
