//! The calls that a plan asks for.

use std::time::Duration;

use bellows_api::Metadata;
use bellows_model::Name;
use serde_json::Value;

use crate::Why;

/// A kind of object that pools read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are those of the kinds")]
pub enum Kind {
    Template,
    Pool,
    Sandbox,
    Claim,
    Pod,
    Vm,
    Vmi,
    Service,
    NetworkPolicy,
}

/// One version of one object. A write to it fails if the object has changed or been replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are Kubernetes's own")]
pub struct Version {
    pub kind: Kind,
    pub name: Name,
    pub uid: Name,
    /// `None` where any version will do.
    pub resource_version: Option<String>,
}

impl Version {
    /// Any version of the object with this UID.
    pub(crate) fn any(kind: Kind, name: &str, uid: &str) -> Self {
        Self { kind, name: name.into(), uid: uid.into(), resource_version: None }
    }

    pub(crate) fn of(kind: Kind, metadata: &Metadata) -> Self {
        let (name, uid) = (metadata.name.as_str().into(), metadata.uid.as_str().into());
        Self { kind, name, uid, resource_version: Some(metadata.resource_version.clone()) }
    }
}

/// One call.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Creates an object. One that exists under the same controller counts as created.
    Create(Kind, Value),
    /// Replaces an object's status.
    SetStatus(Version, Value),
    /// Applies a merge patch.
    Patch(Version, Value),
    /// Deletes an object. One that is gone counts as deleted.
    Delete(Version),
    /// Deletes a part of a sandbox that has just been deleted, sooner than the garbage collector.
    Sweep(Kind, Name),
    /// Conflicts unless an uncached read shows the object as gone or as being deleted.
    CheckGone(Version),
    /// Conflicts unless a read that begins after the plan shows the object at this version.
    CheckCurrent(Version),
}

/// Calls that are made in order until one fails. Each job must be answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// What its answer is known by.
    pub id: u64,
    /// The namespace of all its objects.
    pub namespace: Name,
    /// The calls.
    pub steps: Vec<Step>,
    /// The claim that it binds. Such a job must wait for no other kind.
    pub serves: Option<Served>,
    /// What to tell people once it is done.
    pub notice: Option<Notice>,
}

/// How a claim was served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    /// Its pool, unless the sandbox is its own.
    pub pool: Option<Name>,
    /// How long it had waited at the time of the plan.
    pub waited: Duration,
    /// Whether a sandbox was ready when it came.
    pub is_warm: bool,
}

/// Something to say about an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// The object.
    pub about: Version,
    /// What happened, and why.
    pub why: Why,
}

/// Why a step failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Its object is not as the plan saw it.
    Conflict,
    /// It was certainly not made, for this reason.
    Refused(String),
    /// It may have been made.
    Doubtful(String),
}
