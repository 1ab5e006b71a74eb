//! What is needed from the v2 API's groups, instances and tasks.

use bellows_model::{Instance, InstanceState, Name};
use jiff::Timestamp;
use serde_json::Value;

use super::api::is_identifier;
use crate::baidu::ID_SCHEME;
use crate::baidu::config::object;
use crate::baidu::failure::quotable;
use crate::json::Fields;

/// Far above any cluster's size. Each machine of a target may become an entry in a listing.
const LARGEST_TARGET: u32 = 100_000;

pub(super) struct Group {
    pub id: String,
    pub name: String,
    pub replicas: u32,
    pub ready: u32,
    /// The least and greatest size, if autoscaling is enabled.
    pub bounds: Option<(u32, u32)>,
    /// Why it is paused, if it is.
    pub pause: Option<String>,
}

impl Group {
    pub fn read(group: Fields<'_>) -> Result<Self, String> {
        let (spec, status) = (group.object("spec")?, group.object("status")?);
        let (scaling, pause) = (spec.object("clusterAutoscalerSpec")?, status.object("pause")?);
        let bounds = (scaling.count("minReplicas")?, scaling.count("maxReplicas")?);
        let replicas = spec.count("replicas")?;
        if replicas > LARGEST_TARGET {
            return Err(format!("replicas is above {LARGEST_TARGET}"));
        }
        Ok(Self {
            id: identifier(spec, "cceInstanceGroupID")?,
            name: spec.text("instanceGroupName")?.to_owned(),
            replicas,
            ready: status.count("readyReplicas")?,
            bounds: scaling.flag("enabled")?.then_some(bounds),
            pause: pause.flag("paused")?.then_some(quotable(pause.text("reason")?, &[])),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Creating,
    Running,
    CreateFailed,
    Deleting,
    DeleteFailed,
    Deleted,
}

/// An instance of a group.
pub(super) struct Member {
    /// What a scale-down takes.
    pub cce_id: String,
    /// What a Node's provider id holds. It is empty until there is a machine.
    machine_id: String,
    pub phase: Phase,
    pub is_protected: bool,
}

impl Member {
    pub fn read(instance: Fields<'_>) -> Result<Self, String> {
        let (spec, status) = (instance.object("spec")?, instance.object("status")?);
        Ok(Self {
            cce_id: identifier(spec, "cceInstanceID")?,
            machine_id: status.object("machine")?.text("instanceID")?.trim().to_owned(),
            phase: match status.text("instancePhase")?.to_ascii_lowercase().as_str() {
                "running" => Phase::Running,
                "create_failed" => Phase::CreateFailed,
                "deleting" => Phase::Deleting,
                "delete_failed" => Phase::DeleteFailed,
                "deleted" => Phase::Deleted,
                _ => Phase::Creating,
            },
            is_protected: spec.flag("scaleDownDisabled")?,
        })
    }

    /// Whether it takes up a place in the group's target.
    pub fn is_counted(&self) -> bool {
        matches!(self.phase, Phase::Creating | Phase::Running | Phase::CreateFailed)
    }

    pub fn id(&self) -> Name {
        self.instance(None).id
    }

    pub fn instance(&self, failure: Option<&Name>) -> Instance {
        let state = match self.phase {
            Phase::Creating => InstanceState::Creating,
            Phase::Running => InstanceState::Running,
            Phase::CreateFailed => {
                InstanceState::Failed(failure.cloned().unwrap_or_else(|| "create_failed".into()))
            }
            Phase::DeleteFailed => InstanceState::Failed("delete_failed".into()),
            Phase::Deleting | Phase::Deleted => InstanceState::Deleting,
        };
        match self.machine_id.as_str() {
            "" => Instance::unnamed(&self.cce_id, state),
            id => Instance { id: format!("{ID_SCHEME}{id}").into(), state },
        }
    }
}

pub(super) struct Task {
    started: Option<Timestamp>,
    is_over: bool,
    failure: Option<Name>,
}

impl Task {
    pub fn read(task: Fields<'_>) -> Result<Self, String> {
        let phase = task.text("phase")?.to_ascii_lowercase();
        let failure = match phase.as_str() {
            "aborted" => Some(words(first_error(task)?.unwrap_or("CCE aborted its task"))),
            _ => None,
        };
        let is_over = failure.is_some() || phase == "done";
        Ok(Self { started: task.text("startTime")?.parse().ok(), is_over, failure })
    }
}

/// What a group's tasks amount to.
pub(super) struct Tasks {
    pub is_busy: bool,
    /// Why the newest failed, if it did.
    pub failure: Option<Name>,
}

impl Tasks {
    pub fn of(tasks: Vec<Task>) -> Self {
        let is_busy = tasks.iter().any(|task| !task.is_over);
        let newest = tasks.into_iter().max_by_key(|task| task.started);
        Self { is_busy, failure: newest.and_then(|task| task.failure) }
    }
}

/// The message of a task, or else of one of its steps.
fn first_error(step: Fields<'_>) -> Result<Option<&str>, String> {
    let own = step.text("errMessage")?.trim();
    if !own.is_empty() {
        return Ok(Some(own));
    }
    let inner = [step.objects("processes")?, step.objects("subProcesses")?].concat();
    inner.into_iter().find_map(|step| first_error(step).transpose()).transpose()
}

/// The message of the first step of an instance's making that has one.
pub(super) fn failed_step(reply: &Value) -> Result<Option<Name>, String> {
    for step in object(reply)?.objects("steps")? {
        let details = step.object("errInfo")?;
        match (details.text("code")?, details.text("message")?, step.text("errMsg")?) {
            (_, "", "") => {}
            (_, "", message) | ("", message, _) => return Ok(Some(words(message))),
            (code, message, _) => return Ok(Some(words(&format!("{code}: {message}")))),
        }
    }
    Ok(None)
}

pub(super) fn most_pods(reply: &Value) -> Result<u32, String> {
    let reply = object(reply)?;
    if !reply.states("cluster") {
        return Err("it has no cluster".to_owned());
    }
    let spec = reply.object("cluster")?.object("spec")?;
    spec.object("containerNetworkConfig")?.count("maxPodsPerNode")
}

fn words(message: &str) -> Name {
    quotable(message, &[]).into()
}

fn identifier(spec: Fields<'_>, key: &str) -> Result<String, String> {
    let id = Some(spec.text(key)?).filter(|id| is_identifier(id));
    id.map(str::to_owned).ok_or_else(|| format!("a {key} is missing or malformed"))
}
