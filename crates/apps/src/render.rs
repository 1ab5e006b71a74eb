//! A BkApp's objects.

mod command;
#[cfg(test)]
mod fuzz;
mod ignored;
mod pod;
mod process;
mod secrets;

use bellows_api::apps::{BkApp, Hook, ProcessStatus, Source};
use serde_json::{Value, json};

pub use self::ignored::ignored;
use self::pod::{Main, Shared};
pub(crate) use self::secrets::{TLS_NAME, fallback_name};
use crate::check::{check, dns_label};
use crate::origin::Trail;
use crate::sizing::{Mention, Sizing};
use crate::{Credentials, Origin, Problem, Settings, annotations, keys};

/// How long a hook may run.
pub(crate) const HOOK_SECONDS: u64 = 15 * 60;
const DEFAULT_DEPLOY_ID: &str = "0";

/// An app's objects, in the order in which they are written.
#[derive(Clone, Default, PartialEq)]
pub struct Rendered {
    /// The pull Secret, and each instance's values and TLS files.
    pub secrets: Vec<Value>,
    /// The pod of the pre-release hook.
    pub hook: Option<Value>,
    /// The Deployments, then the Services, then the Autoscalers.
    pub workloads: Vec<Value>,
    /// Each process's size.
    pub processes: Vec<ProcessStatus>,
    /// Where the values came from.
    pub origins: Vec<Origin>,
}

/// Renders an app with its copies of plans and templates, and its credentials.
///
/// BlueKing names a TLS Secret after the service alone, so only one app in a namespace can have
/// that name. `is_taken` says whether another app has a Secret of some name.
pub fn render(
    app: &BkApp,
    sources: &[Source],
    credentials: &Credentials,
    is_taken: &dyn Fn(&str) -> bool,
    settings: &Settings,
) -> Result<Rendered, Problem> {
    check(app, settings)?;
    let sizing = Sizing::read(app)?;
    let mut shared = Shared::new(app, sources)?;
    let secrets = secrets::render(app, credentials, is_taken, &mut shared)?;
    let mut rendered = Rendered { secrets, ..Rendered::default() };

    let (mut services, mut autoscalers) = (Vec::new(), Vec::new());
    for (index, process) in app.spec.processes.iter().enumerate() {
        let Some(mention) = sizing.mentions(index).into_iter().next() else { continue };
        let choice = sizing.choose(&process.name, &mention, sources, settings)?;
        let objects = process::render(&shared, index, process, &choice, &mut rendered.origins)?;
        rendered.workloads.push(objects.deployment);
        services.extend(objects.service);
        autoscalers.extend(objects.autoscaler);
        rendered.processes.push(ProcessStatus {
            name: process.name.clone(),
            sized_by: choice.layer,
            limits: choice.size.limits(),
            requests: choice.size.requests(),
            plan: choice.plan,
        });
    }
    rendered.workloads.extend(services.into_iter().chain(autoscalers));

    let hook = app.spec.hooks.as_ref().and_then(|hooks| hooks.pre_release.as_ref());
    if let Some((hook, mention)) = hook.zip(sizing.hook_mention()) {
        let pod = hook_pod(&shared, hook, &sizing, &mention, settings, &mut rendered.origins)?;
        rendered.hook = Some(pod);
    }
    Ok(rendered)
}

fn hook_pod(
    shared: &Shared,
    hook: &Hook,
    sizing: &Sizing,
    mention: &Mention,
    settings: &Settings,
    origins: &mut Vec<Origin>,
) -> Result<Value, Problem> {
    let app = shared.app;
    let id = deploy_id(app);
    id.split('.').try_for_each(dns_label).map_err(|message| {
        Problem::in_annotation(keys::DEPLOY_ID, format!("it ends the hook's name, and {message}"))
    })?;
    let name = format!("pre-rel-{}-{id}", app.metadata.name);
    let mut trail = Trail { object: format!("Pod {name}"), origins };
    let main = Main {
        name: "hook",
        field: &mention.field,
        image: shared.hook_image()?,
        command: &hook.command,
        args: &hook.args,
        choice: &sizing.by_plan(mention, shared.sources, settings)?,
        takes_probe: false,
    };
    let mut spec = shared.pod(&main, serde_json::Map::new(), &mut trail)?;
    spec["restartPolicy"] = "Never".into();
    spec["activeDeadlineSeconds"] = HOOK_SECONDS.into();
    let labels = json!({keys::RESOURCE_TYPE: "hook", keys::HOOK_TYPE: "pre-release"});
    let mut pod = object(app, "v1", "Pod", &name, labels);
    pod["metadata"]["annotations"] = json!(shared.annotations);
    pod["spec"] = spec;
    Ok(pod)
}

/// The release that an app names.
pub(crate) fn deploy_id(app: &BkApp) -> &str {
    annotations::text(&app.metadata, keys::DEPLOY_ID).unwrap_or(DEFAULT_DEPLOY_ID)
}

/// The beginning of one of an app's objects.
fn object(app: &BkApp, api_version: &str, kind: &str, name: &str, mut labels: Value) -> Value {
    labels[keys::APP] = app.metadata.name.as_str().into();
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    object["metadata"]["labels"] = labels;
    if !app.metadata.namespace.is_empty() {
        object["metadata"]["namespace"] = app.metadata.namespace.as_str().into();
    }
    object
}
