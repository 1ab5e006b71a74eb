//! Sandbox pools, as Cua's clients expect them.
//!
//! Those clients ignore fields that they do not know and refuse values that they do not, so what
//! Bellows adds is always a new field, and never a new value of an old one.

mod claim;
mod pod;
mod pool;
mod sandbox;
mod template;

use serde_json::{Value, json};

pub use self::claim::*;
pub use self::pod::*;
pub use self::pool::*;
pub use self::sandbox::*;
pub use self::template::*;
use crate::crd::{Definition, column, wide_column};
use crate::schema::structural;
use crate::{Identity, Object};

/// The names of templates.
pub const TEMPLATES: Identity = identity("OSGymSandboxTemplate", "osgymsandboxtemplates");
/// The names of pools.
pub const POOLS: Identity = identity("OSGymSandboxWarmPool", "osgymsandboxwarmpools");
/// The names of sandboxes.
pub const SANDBOXES: Identity = identity("OSGymSandbox", "osgymsandboxes");
/// The names of claims.
pub const CLAIMS: Identity = identity("OSGymSandboxClaim", "osgymsandboxclaims");

/// Label of a sandbox and of all its parts: its pool.
pub const POOL_LABEL: &str = "osgym.cua.ai/pool";
/// Label of all parts of a sandbox: its name.
pub const SANDBOX_LABEL: &str = "bellows.dev/sandbox";
/// Label of a sandbox that was started for one claim: that claim's UID.
pub const DEDICATED_LABEL: &str = "bellows.dev/dedicated-to";

const fn identity(kind: &'static str, plural: &'static str) -> Identity {
    Identity { group: "osgym.cua.ai", version: "v1alpha1", kind, plural }
}

/// What sandboxes are made from.
pub type Template = Object<TemplateSpec, ()>;
/// Some number of like sandboxes.
pub type Pool = Object<PoolSpec, PoolStatus>;
/// One virtual machine or pod.
pub type Sandbox = Object<SandboxSpec, SandboxStatus>;
/// The right to one sandbox.
pub type Claim = Object<ClaimSpec, ClaimStatus>;

pub(crate) fn definitions() -> [Definition; 4] {
    let ready = |field| format!(".status.conditions[?(@.type=='Ready')].{field}");
    let template = Definition {
        columns: vec![column("Image", "string", ".spec.vmTemplate.containerDiskImage")],
        ..plain(TEMPLATES, "osbt", "What sandboxes are made from.", structural::<TemplateSpec>())
    };
    let pool = Definition {
        status: Some(structural::<PoolStatus>()),
        scale: Some(json!({
            "specReplicasPath": ".spec.replicas",
            "statusReplicasPath": ".status.replicas",
            "labelSelectorPath": ".status.selector",
        })),
        // The name becomes the value of a label.
        longest_name: Some(63),
        columns: vec![
            column("Replicas", "integer", ".spec.replicas"),
            column("Ready", "integer", ".status.readyReplicas"),
            column("Claimed", "integer", ".status.claimedReplicas"),
            column("Waiting", "integer", ".status.waitingClaims"),
            column("State", "string", &ready("reason")),
            wide_column("Message", "string", &ready("message")),
        ],
        ..plain(POOLS, "oswp", "Keeps sandboxes ready to be claimed.", structural::<PoolSpec>())
    };
    let sandbox = Definition {
        status: Some(structural::<SandboxStatus>()),
        longest_name: Some(63),
        columns: vec![
            column("Phase", "string", ".status.phase"),
            column("Ready", "boolean", ".status.ready"),
            column("VM", "string", ".status.vmName"),
            column("Claim", "string", ".status.claim.name"),
            column("Reason", "string", ".status.reason"),
        ],
        ..plain(SANDBOXES, "osbx", "One virtual machine or pod.", structural::<SandboxSpec>())
    };
    let claim = Definition {
        status: Some(structural::<ClaimStatus>()),
        columns: vec![
            column("Template", "string", ".spec.sandboxTemplateRef.name"),
            column("Phase", "string", ".status.phase"),
            column("Sandbox", "string", ".status.sandbox.name"),
            column("ShutdownTime", "string", ".spec.lifecycle.shutdownTime"),
            wide_column("Reason", "string", &ready("reason")),
        ],
        ..plain(CLAIMS, "osbc", "Takes one sandbox until it is deleted.", structural::<ClaimSpec>())
    };
    [template, pool, sandbox, claim]
}

fn plain(
    identity: Identity,
    short_name: &'static str,
    description: &'static str,
    spec: Value,
) -> Definition {
    Definition {
        identity,
        description,
        is_namespaced: true,
        short_name,
        category: "osgym",
        longest_name: None,
        spec,
        status: None,
        scale: None,
        columns: Vec::new(),
    }
}
