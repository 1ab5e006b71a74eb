//! What is kept of Cluster API's objects, in v1beta1 and v1beta2 alike.

use std::fmt;

use bellows_model::{Instance, InstanceState};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::failure::quotable;
use crate::CloudError;
use crate::error::refused;

pub(super) const DEPLOYMENT: &str = "MachineDeployment";
pub(super) const SET: &str = "MachineSet";
pub(super) const POOL: &str = "MachinePool";
pub(super) const MACHINE: &str = "Machine";
pub(super) const SCALABLE: [&str; 3] = [DEPLOYMENT, SET, POOL];
pub(super) const DELETE_MACHINE: &str = "delete-machine";
/// Begins the value of our marks, so that nobody else's is taken back. The time follows.
pub(super) const OURS: &str = "bellows ";
const REVISION: &str = "machinedeployment.clusters.x-k8s.io/revision";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GroupId {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
}

impl GroupId {
    pub fn parse(id: &str) -> Result<Self, CloudError> {
        if let [kind, namespace, name] = id.split('/').collect::<Vec<_>>()[..]
            && let Some(kind) = SCALABLE.into_iter().find(|it| *it == kind)
            && !namespace.is_empty()
            && !name.is_empty()
        {
            return Ok(Self { kind, namespace: namespace.to_owned(), name: name.to_owned() });
        }
        let kinds = SCALABLE.join(", ");
        Err(refused(
            "InvalidGroup",
            format!("{id:?} is not KIND/NAMESPACE/NAME with one of {kinds}"),
        ))
    }

    fn owning(object: &Value, kinds: &[&'static str]) -> Option<Self> {
        let metadata = &object["metadata"];
        items(&metadata["ownerReferences"]).iter().find_map(|owner| {
            let kind = *kinds.iter().find(|kind| owner["kind"] == **kind)?;
            let namespace = text(&metadata["namespace"]).to_owned();
            Some(Self { kind, namespace, name: text(&owner["name"]).to_owned() })
        })
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.kind, self.namespace, self.name)
    }
}

/// A MachineDeployment, MachineSet or MachinePool.
#[derive(Clone)]
pub(super) struct Scalable {
    pub id: GroupId,
    /// The owner of a MachineSet, which is then no group itself.
    pub deployment: Option<GroupId>,
    pub version: String,
    pub cluster: String,
    pub labels: Value,
    pub annotations: Value,
    /// Cluster API's group, which begins the keys of its annotations.
    pub prefix: String,
    pub stated_replicas: Option<u32>,
    /// How many Machines its controller last counted.
    pub counted: usize,
    /// Whether its controller has seen the latest spec.
    pub is_observed: bool,
    /// Why it must be left alone for now.
    pub hands_off: Option<String>,
    pub infrastructure: Value,
    pub machine_labels: Value,
    pub machine_taints: Value,
    /// A pool's instances.
    pub provider_ids: Vec<String>,
}

impl Scalable {
    pub fn read(kind: &'static str, object: &Value, prefix: &str) -> Self {
        let (metadata, spec, status) = (&object["metadata"], &object["spec"], &object["status"]);
        let owned = |value: &Value| text(value).to_owned();
        let count = |value: &Value| value.as_u64().and_then(|it| u32::try_from(it).ok());
        let labelled = metadata["labels"][format!("{prefix}/cluster-name")].as_str();
        let observed = status["observedGeneration"].as_i64();
        let template = &spec["template"];
        Self {
            id: GroupId {
                kind,
                namespace: owned(&metadata["namespace"]),
                name: owned(&metadata["name"]),
            },
            deployment: GroupId::owning(object, &[DEPLOYMENT]),
            version: owned(&metadata["resourceVersion"]),
            cluster: spec["clusterName"].as_str().or(labelled).unwrap_or_default().to_owned(),
            labels: metadata["labels"].clone(),
            annotations: metadata["annotations"].clone(),
            prefix: prefix.to_owned(),
            stated_replicas: count(&spec["replicas"]),
            counted: count(&status["replicas"]).unwrap_or_default() as usize,
            is_observed: observed.is_none_or(|it| Some(it) >= metadata["generation"].as_i64()),
            hands_off: hands_off(object, prefix).map(str::to_owned),
            infrastructure: template["spec"]["infrastructureRef"].clone(),
            machine_labels: template["metadata"]["labels"].clone(),
            machine_taints: template["spec"]["taints"].clone(),
            provider_ids: items(&spec["providerIDList"]).iter().map(owned).collect(),
        }
    }

    pub fn replicas(&self) -> usize {
        self.stated_replicas.unwrap_or_default() as usize
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations[key].as_str().map(str::trim)
    }

    /// Of a deployment's MachineSets, the current one has the highest.
    pub fn revision(&self) -> u64 {
        self.annotation(REVISION).and_then(|it| it.parse().ok()).unwrap_or_default()
    }
}

fn hands_off(object: &Value, prefix: &str) -> Option<&'static str> {
    let manager = &object["metadata"]["annotations"][format!("{prefix}/replicas-managed-by")];
    if !object["metadata"]["deletionTimestamp"].is_null() {
        Some("it is being deleted")
    } else if is_paused(object, prefix) {
        Some("it is paused")
    } else if manager.as_str().is_some_and(|it| it != "false") {
        Some("its annotation replicas-managed-by leaves its size to another autoscaler")
    } else if !object["spec"]["replicas"].is_u64() {
        Some("it has no spec.replicas; set that")
    } else {
        None
    }
}

/// The condition also tells of a paused Cluster.
fn is_paused(object: &Value, prefix: &str) -> bool {
    object["spec"]["paused"] == true
        || object["metadata"]["annotations"][format!("{prefix}/paused")].is_string()
        || conditions(object).any(|it| it["type"] == "Paused" && it["status"] == "True")
}

fn conditions(object: &Value) -> impl Iterator<Item = &Value> {
    let status = &object["status"];
    items(&status["conditions"]).iter().chain(items(&status["v1beta2"]["conditions"]))
}

fn is_ailing(machine: &Value) -> bool {
    conditions(machine).any(|it| match text(&it["type"]) {
        "NodeHealthy" => it["status"] != "True",
        "HealthCheckSucceeded" => it["status"] == "False",
        _ => false,
    })
}

/// A Machine, or an instance of a pool that has no Machine.
#[derive(Clone)]
pub(super) struct Member {
    pub instance: Instance,
    /// The Machine's name.
    pub machine: Option<String>,
    pub owner: Option<GroupId>,
    /// The value of its `delete-machine` annotation.
    pub mark: Option<String>,
    /// The name of its Node.
    pub node: Option<String>,
    pub is_healthy: bool,
    pub is_paused: bool,
    pub is_readable: bool,
}

impl Member {
    pub fn read(object: &Value, prefix: &str) -> Self {
        let metadata = &object["metadata"];
        let (name, state) = (text(&metadata["name"]), state(object));
        let id = &object["spec"]["providerID"];
        let instance = match text(id) {
            "" => Instance::unnamed(&format!("{}/{name}", text(&metadata["namespace"])), state),
            id => Instance { id: id.into(), state },
        };
        let mark = metadata["annotations"][format!("{prefix}/{DELETE_MACHINE}")].as_str();
        Self {
            node: object["status"]["nodeRef"]["name"].as_str().map(str::to_owned),
            is_healthy: instance.state == InstanceState::Running && !is_ailing(object),
            instance,
            machine: Some(name.to_owned()),
            owner: GroupId::owning(object, &[SET, POOL]),
            mark: mark.map(str::to_owned),
            is_paused: is_paused(object, prefix),
            is_readable: id.is_null() || id.is_string(),
        }
    }

    pub fn without_machine(id: &str) -> Self {
        let instance = Instance { id: id.into(), state: InstanceState::Running };
        Self {
            instance,
            machine: None,
            owner: None,
            mark: None,
            node: None,
            is_healthy: true,
            is_paused: false,
            is_readable: true,
        }
    }

    pub fn is_live(&self) -> bool {
        self.instance.state != InstanceState::Deleting
    }

    pub fn has_our_mark(&self) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.starts_with(OURS))
    }

    /// How long it has borne our mark. One with no readable time counts as old.
    pub fn marked_for(&self, now: Timestamp) -> Option<SignedDuration> {
        let time = self.mark.as_ref()?.strip_prefix(OURS)?;
        Some(time.parse().map_or(SignedDuration::MAX, |time| now.duration_since(time)))
    }

    pub fn name(&self) -> &str {
        self.machine.as_deref().unwrap_or(&self.instance.id)
    }
}

fn state(machine: &Value) -> InstanceState {
    let status = &machine["status"];
    let places = [status, &status["deprecated"]["v1beta1"]];
    let words = ["failureMessage", "failureReason"].map(|key| places.map(|it| text(&it[key])));
    let failure = words.into_iter().flatten().find(|word| !word.is_empty());
    if !machine["metadata"]["deletionTimestamp"].is_null() {
        InstanceState::Deleting
    } else if let Some(word) = failure.or((status["phase"] == "Failed").then_some("Failed")) {
        InstanceState::Failed(quotable(word).into())
    } else if status["nodeRef"].is_object() || status["phase"] == "Running" {
        InstanceState::Running
    } else {
        InstanceState::Creating
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
