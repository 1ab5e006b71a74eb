//! The calls that the operator asks for.

use bellows_api::{Identity, Metadata, apps, autoscaler};
use bellows_model::Key;
use serde_json::{Value, json};

/// The name under which objects are applied.
pub const FIELD_MANAGER: &str = "bellows";

/// A kind of object that the operator reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are those of the kinds")]
pub enum Kind {
    Plan,
    Template,
    AddOnService,
    App,
    Secret,
    Pod,
    Autoscaler,
    Deployment,
    Service,
}

impl Kind {
    /// The names under which it is served.
    pub fn identity(self) -> Identity {
        let v1 = |group, kind, plural| Identity { group, version: "v1", kind, plural };
        match self {
            Self::Plan => apps::PLANS,
            Self::Template => apps::TEMPLATES,
            Self::AddOnService => apps::SERVICES,
            Self::App => apps::APPS,
            Self::Secret => v1("", "Secret", "secrets"),
            Self::Pod => v1("", "Pod", "pods"),
            Self::Autoscaler => autoscaler::IDENTITY,
            Self::Deployment => v1("apps", "Deployment", "deployments"),
            Self::Service => v1("", "Service", "services"),
        }
    }

    pub(super) fn is_workload(self) -> bool {
        matches!(self, Self::Pod | Self::Autoscaler | Self::Deployment | Self::Service)
    }
}

/// One object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// Its kind.
    pub kind: Kind,
    /// Its namespace and name.
    pub key: Key,
}

impl Target {
    pub(super) fn of(kind: Kind, metadata: &Metadata) -> Self {
        Self { kind, key: key_of(metadata) }
    }
}

pub(super) fn key_of(metadata: &Metadata) -> Key {
    Key::new(metadata.namespace.as_str(), metadata.name.as_str())
}

/// One call, which must be answered. It has no `Debug`, since it may hold a Secret.
#[derive(Clone, PartialEq)]
pub struct Job {
    /// What it writes.
    pub target: Target,
    /// The target's version as it was seen; `None` if it was not.
    pub version: Option<String>,
    /// The call.
    pub call: Call,
    /// What to tell people once it is made.
    pub notice: Option<Notice>,
}

/// A write.
#[derive(Clone, PartialEq)]
pub enum Call {
    /// Applies an object. One that was not seen must not exist.
    Apply(Value),
    /// Creates an object.
    Create(Value),
    /// Deletes the object with this UID. One that is gone counts as deleted.
    Delete(String),
    /// Replaces the status with that of this object, which carries the version.
    SetStatus(Value),
    /// Applies a merge patch, which carries the version.
    Patch(Value),
    /// The same, but only if an uncached read shows this app at this version, or as absent.
    Release(Value, Key, Option<String>),
}

/// Something to say about an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// The object.
    pub about: Target,
    /// Its UID.
    pub uid: String,
    /// What happened, in one word.
    pub reason: String,
    /// What happened, for people.
    pub message: String,
    /// Whether somebody should look.
    pub is_warning: bool,
}

impl Notice {
    pub(super) fn new(kind: Kind, about: &Metadata, reason: &str, message: String) -> Self {
        let (uid, reason) = (about.uid.clone(), reason.to_owned());
        Self { about: Target::of(kind, about), uid, reason, message, is_warning: false }
    }
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Its object is not as the plan saw it.
    Conflict,
    /// It was certainly not made, for this reason.
    Refused(String),
    /// It may have been made.
    Doubtful(String),
}

impl Job {
    pub(super) fn set_status(kind: Kind, of: &Metadata, status: &impl serde::Serialize) -> Self {
        let identity = kind.identity();
        let object = json!({
            "apiVersion": identity.api_version(),
            "kind": identity.kind,
            "metadata": {"name": of.name, "uid": of.uid, "resourceVersion": of.resource_version},
            "status": status,
        });
        Self::on(kind, of, Call::SetStatus(object))
    }

    pub(super) fn on(kind: Kind, metadata: &Metadata, call: Call) -> Self {
        let version = Some(metadata.resource_version.clone());
        Self { target: Target::of(kind, metadata), version, call, notice: None }
    }

    pub(super) fn telling(self, notice: Option<Notice>) -> Self {
        Self { notice, ..self }
    }
}
