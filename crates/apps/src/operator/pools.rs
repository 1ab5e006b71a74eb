//! Binding instances, and letting go of those that nothing uses.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_api::apps::{BkApp, ServiceStatus};
use bellows_model::{Alarm, Key, Time};
use serde_json::{Value, json};

use super::{Call, Job, Kind, Notice, Seen};
use crate::{Holder, Instance, keys};

/// How long an instance waits for a holder that was never seen to want it. A restore from a
/// backup, or a GitOps tool, may bring the Secret well before the app.
const HOLDER_PATIENCE: Duration = Duration::from_mins(10);

#[derive(Default)]
pub(super) struct Pools {
    /// From when each bound instance may be released, once nothing wants it.
    releasable_at: BTreeMap<(String, Holder), Time>,
}

impl Pools {
    /// The writes to instances, and to the statuses of services.
    pub fn survey(&mut self, seen: &Seen, alarm: &mut Alarm) -> Vec<Job> {
        let apps = seen.apps.values().map(|app| &app.object).filter(|app| is_present(app));
        let users: BTreeMap<&str, &BkApp> = apps
            .flat_map(|app| app.status.instances.iter().map(move |it| (it.name.as_str(), app)))
            .collect();
        let (mut jobs, now) = (Vec::new(), alarm.now);
        let earlier = std::mem::take(&mut self.releasable_at);
        for instance in seen.vault.instances() {
            let Some(holder) = instance.holder() else {
                // Whoever replaces a Secret whole drops the annotation, but the app still runs.
                let user = users.get(instance.name()).filter(|_| instance.is_free());
                jobs.extend(user.map(|app| bind(instance, app)));
                continue;
            };
            let key = Key::new(holder.namespace.as_str(), holder.app.as_str());
            let app = seen.apps.get(&key).map(|app| &app.object);
            let is_wanted = app.is_some_and(|app| wants(app, instance, &holder, seen))
                || seen.children.of(&key).any(|child| child.uses(instance.name()));
            let id = (instance.name().to_owned(), holder);
            let waited = earlier.get(&id).copied().unwrap_or(now + HOLDER_PATIENCE);
            let releasable_at = if is_wanted { now } else { waited };
            if !is_wanted && alarm.passed(releasable_at) {
                jobs.push(release(instance, &id.1, key, app));
            }
            self.releasable_at.insert(id, releasable_at);
        }
        jobs.extend(statuses(seen));
        jobs
    }
}

pub(super) fn is_present(app: &BkApp) -> bool {
    app.metadata.deletion_timestamp.is_none()
}

fn wants(app: &BkApp, instance: Instance, holder: &Holder, seen: &Seen) -> bool {
    let (service, in_use) = (instance.service(), &app.status.instances);
    let is_asked_for = Holder::of(app) == *holder
        && app.spec.addons.iter().any(|addon| addon.name.eq_ignore_ascii_case(&service))
        && seen.vault.held(holder, &service, in_use).is_some_and(|it| it.name() == instance.name());
    is_present(app) && (is_asked_for || in_use.iter().any(|it| it.name == instance.name()))
}

/// A compare-and-swap, so that of two apps only one gets the instance.
pub(super) fn bind(instance: Instance, app: &BkApp) -> Job {
    let patch = annotate(instance, json!({keys::BOUND_TO: Holder::of(app).to_string()}));
    let (name, service, plan) = (instance.name(), instance.service(), instance.plan());
    let message = format!("the instance {name} of {service}, plan {plan}, is bound to this app");
    let notice = Notice::new(Kind::App, &app.metadata, "InstanceBound", message);
    Job::on(Kind::Secret, &instance.secret.metadata, Call::Patch(patch)).telling(Some(notice))
}

fn release(instance: Instance, holder: &Holder, key: Key, app: Option<&BkApp>) -> Job {
    let (retired_by, reason, outcome) = match instance.is_recyclable() {
        true => (None, "InstanceReleased", "it is back in the pool"),
        false => (Some(holder.to_string()), "InstanceRetired", "it will not be bound again"),
    };
    let patch = annotate(instance, json!({keys::BOUND_TO: null, keys::RETIRED_BY: retired_by}));
    let call = Call::Release(patch, key, app.map(|app| app.metadata.resource_version.clone()));
    let metadata = &instance.secret.metadata;
    let message = format!("{holder} no longer uses this instance, so {outcome}");
    Job::on(Kind::Secret, metadata, call).telling(Some(Notice::new(
        Kind::Secret,
        metadata,
        reason,
        message,
    )))
}

fn annotate(instance: Instance, annotations: Value) -> Value {
    let version = &instance.secret.metadata.resource_version;
    json!({"metadata": {"resourceVersion": version, "annotations": annotations}})
}

fn statuses(seen: &Seen) -> Vec<Job> {
    let mut counts: BTreeMap<String, ServiceStatus> = BTreeMap::new();
    for instance in seen.vault.instances() {
        let count = counts.entry(instance.service()).or_default();
        count.free += u32::from(instance.is_free());
        count.bound += u32::from(instance.holder().is_some());
        count.retired += u32::from(instance.is_retired());
    }
    let mut jobs = Vec::new();
    for (name, service) in &seen.catalog.services {
        let observed_generation = service.metadata.generation;
        let status =
            ServiceStatus { observed_generation, ..counts.remove(name).unwrap_or_default() };
        if status != service.status {
            jobs.push(Job::set_status(Kind::AddOnService, &service.metadata, &status));
        }
    }
    jobs
}
