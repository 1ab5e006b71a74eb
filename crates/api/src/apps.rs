//! Applications, and the plans, add-on templates and services that they name.

mod app;
mod overlay;
mod plan;
mod process;
mod service;
mod status;
mod template;

pub use self::app::*;
pub use self::overlay::*;
pub use self::plan::*;
pub use self::process::*;
pub use self::service::*;
pub use self::status::*;
pub use self::template::*;
use crate::crd::{Definition, column, wide_column};
use crate::schema::structural;
use crate::{Identity, Object};

/// The names of plans.
pub const PLANS: Identity = own("ResourcePlan", "resourceplans");
/// The names of add-on templates.
pub const TEMPLATES: Identity = own("AddOnTemplate", "addontemplates");
/// The names of add-on services.
pub const SERVICES: Identity = own("AddOnService", "addonservices");
/// The names of applications.
pub const APPS: Identity =
    Identity { group: "paas.bk.tencent.com", version: "v1alpha2", kind: "BkApp", plural: "bkapps" };

/// Annotation of a plain workload or a sandbox template: its plan.
pub const PLAN_ANNOTATION: &str = "bellows.dev/plan";
/// Annotation of an app or a plain workload: its templates, as `NAME, NAME@DIGEST, -NAME`.
pub const ADD_ONS_ANNOTATION: &str = "bellows.dev/add-ons";

const fn own(kind: &'static str, plural: &'static str) -> Identity {
    Identity { group: "bellows.dev", version: "v1alpha1", kind, plural }
}

/// A named size.
pub type ResourcePlan = Object<PlanSpec, RolloutStatus>;
/// A named part of a pod.
pub type AddOnTemplate = Object<TemplateSpec, RolloutStatus>;
/// A service whose instances are handed to apps.
pub type AddOnService = Object<ServiceSpec, ServiceStatus>;
/// An application.
pub type BkApp = Object<AppSpec, AppStatus>;

fn enabled() -> bool {
    true
}

pub(crate) fn definitions() -> [Definition; 4] {
    let rollout_columns = [
        column("Apps", "integer", ".status.apps"),
        column("Updated", "integer", ".status.updatedApps"),
        column("Rollout", "string", ".status.state"),
        wide_column("Digest", "string", ".status.digest"),
        wide_column("Message", "string", ".status.message"),
    ];
    let with_rollout = |own: [_; 2]| own.into_iter().chain(rollout_columns.clone()).collect();
    let plan = Definition {
        identity: PLANS,
        description: "Says once what a size such as 4C2G means.",
        is_namespaced: false,
        short_name: "rplan",
        category: "bellows",
        longest_name: Some(63),
        spec: structural::<PlanSpec>(),
        status: Some(structural::<RolloutStatus>()),
        scale: None,
        columns: with_rollout([
            column("CPU", "string", ".spec.limits.cpu"),
            column("Memory", "string", ".spec.limits.memory"),
        ]),
    };
    let template = Definition {
        identity: TEMPLATES,
        description: "A sidecar, readiness probe, volume or volume mount that apps link to.",
        short_name: "aot",
        longest_name: Some(64),
        spec: structural::<TemplateSpec>(),
        columns: with_rollout([
            column("Type", "string", ".spec.type"),
            column("Enabled", "boolean", ".spec.enabled"),
        ]),
        ..plan.clone()
    };
    let service = Definition {
        identity: SERVICES,
        description: "A service, such as a database, whose instances are handed to apps.",
        short_name: "aos",
        longest_name: Some(40),
        spec: structural::<ServiceSpec>(),
        status: Some(structural::<ServiceStatus>()),
        columns: vec![
            column("Free", "integer", ".status.free"),
            column("Bound", "integer", ".status.bound"),
            column("Retired", "integer", ".status.retired"),
        ],
        ..plan.clone()
    };
    let progress = |field| format!(".status.conditions[?(@.type=='AppProgressing')].{field}");
    let app = Definition {
        identity: APPS,
        description: "An application: its processes, their sizes, its hook and its credentials.",
        is_namespaced: true,
        short_name: "bka",
        longest_name: Some(63),
        spec: structural::<AppSpec>(),
        status: Some(structural::<AppStatus>()),
        columns: vec![
            column("Phase", "string", ".status.phase"),
            column("Reason", "string", &progress("reason")),
            wide_column("Message", "string", &progress("message")),
        ],
        ..plan.clone()
    };
    [plan, template, service, app]
}
