//! The parts of sandboxes. Pods and KubeVirt's objects are alike enough to share one reader.

use bellows_model::{Key, Kind, Part, Problem, keys};

use crate::IngestError;
use crate::metadata::{Conditions, Metadata};
use crate::wire::{List, Nullable, Text, wire_structs};

/// What a container waits for in an ordinary start.
const STARTING: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];
/// Conditions that mean trouble, with the status in which they do.
const ALARMS: [(&str, &str); 3] =
    [("Failure", "True"), ("PodScheduled", "False"), ("Synchronized", "False")];

wire_structs! {
    struct WirePart<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Spec<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct Spec<'a> {
        node_name: Text<'a>,
        #[serde(rename = "podCIDRs")]
        pod_cidrs: List<Text<'a>>,
    }

    struct Status<'a> {
        phase: Text<'a>,
        reason: Text<'a>,
        message: Text<'a>,
        node_name: Text<'a>,
        conditions: Conditions<'a>,
        container_statuses: List<ContainerStatus<'a>>,
        init_container_statuses: List<ContainerStatus<'a>>,
        addresses: List<Address<'a>>,
    }

    struct ContainerStatus<'a> {
        image: Text<'a>,
        state: Nullable<State<'a>>,
    }

    struct State<'a> {
        waiting: Nullable<Waiting<'a>>,
        terminated: Option<Exit<'a>>,
    }

    struct Exit<'a> {
        reason: Text<'a>,
        exit_code: Nullable<i32>,
    }

    struct Waiting<'a> {
        reason: Text<'a>,
        message: Text<'a>,
    }

    struct Address<'a> {
        address: Text<'a>,
    }
}

fn parse(json: &str) -> Result<WirePart<'_>, IngestError> {
    serde_json::from_str(json).map_err(|_| IngestError::locate::<WirePart>(None, json))
}

/// Reads a Pod, VirtualMachine, VirtualMachineInstance or NetworkPolicy.
pub fn read_part(json: &str) -> Result<(Key, Part), IngestError> {
    let WirePart { metadata, spec, status } = parse(json)?;
    let key = metadata.key(Kind::Pod).ok_or_else(|| IngestError::nameless(Kind::Pod))?;
    let has_ended = matches!(status.phase.as_str(), "Succeeded" | "Failed");
    let annotation = |key| metadata.annotations.get(key);
    let part = Part {
        name: key.name.clone(),
        uid: metadata.uid.name(),
        version: metadata.resource_version.to_string(),
        owner: metadata.controller().map(|owner| owner.uid),
        node: spec.node_name.non_empty().or_else(|| status.node_name.non_empty()),
        is_ready: status.conditions.holds("Ready"),
        is_leaving: metadata.deleted().is_some(),
        has_ended,
        is_pinned: annotation(keys::SAFE_TO_EVICT).is_some_and(|it| it.as_str() == "false"),
        digest: annotation(keys::DIGEST).and_then(Text::non_empty),
        problem: if has_ended { Some(status.ending()) } else { status.problem() },
    };
    Ok((key, part))
}

/// Reads a Node's addresses and the ranges of its pods. Host names are among them.
pub fn read_addresses(json: &str) -> Result<Vec<String>, IngestError> {
    let node = parse(json)?;
    let addresses = node.status.addresses.iter().map(|it| &it.address);
    Ok(addresses.chain(node.spec.pod_cidrs.iter()).map(|it| it.to_string()).collect())
}

impl Status<'_> {
    fn ending(&self) -> Problem {
        let exit = self.container_statuses.iter().find_map(|it| it.state.terminated.as_ref());
        if let Some(Exit { reason, exit_code }) = exit.filter(|_| self.reason.is_empty()) {
            let (reason, code) = (reason.as_str(), **exit_code);
            let message =
                format!("its command ended with code {code} ({reason}); it must keep running");
            return problem("ContainerExited", &message);
        }
        let reason = if self.reason.is_empty() { &self.phase } else { &self.reason };
        problem(reason, &self.message)
    }

    fn problem(&self) -> Option<Problem> {
        let containers = self.init_container_statuses.iter().chain(self.container_statuses.iter());
        let mut stuck =
            containers.filter(|it| !STARTING.contains(&it.state.waiting.reason.as_str()));
        let alarm = ALARMS.iter().find_map(|(name, status)| {
            self.conditions.find(name).filter(|condition| condition.status.as_str() == *status)
        });
        stuck
            .next()
            .map(ContainerStatus::problem)
            .or_else(|| alarm.map(|it| problem(&it.reason, &it.message)))
    }
}

impl ContainerStatus<'_> {
    fn problem(&self) -> Problem {
        let Waiting { reason, message } = &*self.state.waiting;
        match reason.as_str() {
            // The kubelet goes back and forth between these, which must not cause a write each time.
            "ErrImagePull" | "ImagePullBackOff" => {
                let (image, mend) = (self.image.as_str(), "check its name and imagePullSecret");
                problem("ErrImagePull", &format!("the image {image} cannot be pulled; {mend}"))
            }
            _ => problem(reason, message),
        }
    }
}

fn problem(reason: &str, message: &str) -> Problem {
    let message = if message.is_empty() { reason } else { message };
    Problem { reason: reason.to_owned(), message: message.to_owned() }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn reason(status: Value) -> Option<String> {
        let json = json!({"metadata": {"name": "a"}, "status": status}).to_string();
        read_part(&json).unwrap().1.problem.map(|problem| problem.reason)
    }

    #[test]
    fn trouble_is_told_from_an_ordinary_start() {
        let waiting = |why| json!({"containerStatuses": [{"state": {"waiting": {"reason": why}}}]});
        let unseated =
            json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
        assert_eq!(reason(waiting("ContainerCreating")), None);
        assert_eq!(reason(waiting("ImagePullBackOff")).unwrap(), "ErrImagePull");
        assert_eq!(reason(json!({"conditions": unseated})).unwrap(), "Unschedulable");
        assert_eq!(reason(json!({"phase": "Failed", "reason": "Evicted"})).unwrap(), "Evicted");
        let exited = json!([{"state": {"terminated": {"reason": "Completed", "exitCode": 0}}}]);
        let ended = json!({"phase": "Succeeded", "containerStatuses": exited});
        assert_eq!(reason(ended).unwrap(), "ContainerExited");
    }
}
