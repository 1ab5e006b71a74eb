//! One app's status and its next call, in the order credentials, hook, workloads.

mod objects;
mod workloads;

use bellows_api::Truth;
use bellows_api::apps::{AppPhase, AppStatus, BkApp, InstanceStatus, Source};
use bellows_model::Alarm;

pub(super) use self::objects::{Wanted, delete};
use super::child::Child;
use super::flights::Flights;
use super::job::key_of;
use super::report::{PROVISIONED, RESOLVED, Report, Standing};
use super::{Job, Kind, Seen, pools};
use crate::render::{Rendered, fallback_name};
use crate::{Credentials, Problem, Reason, provision, render};

pub(super) struct Deploy<'a> {
    pub seen: &'a Seen,
    pub app: &'a BkApp,
    pub flights: &'a Flights,
}

/// The stage at which a deploy stands, with the call that moves it on.
pub(super) struct Stop {
    pub standing: Standing,
    pub next: Option<Job>,
}

/// A stage that is done lets the next one begin.
pub(super) type Stage = Result<(), Box<Stop>>;

pub(super) fn stop(phase: AppPhase, reason: &str, message: String, next: Option<Job>) -> Stage {
    Err(Box::new(Stop { standing: Standing::new(phase, reason, message), next }))
}

impl<'a> Deploy<'a> {
    pub fn decide(
        &self,
        sources: Result<Vec<Source>, Problem>,
        alarm: &mut Alarm,
    ) -> (AppStatus, Option<Job>) {
        let mut report = Report::new(self.app, alarm.now);
        self.report_availability(&mut report);
        let running = Standing::new(AppPhase::Running, "Deployed", "every process is up to date");
        let Stop { mut standing, next } = match self.stages(sources, &mut report, alarm) {
            Ok(next) => Stop { standing: running, next },
            Err(stop) => *stop,
        };
        if let Some(refusal) = next.as_ref().and_then(|job| self.flights.refusal(job)) {
            standing = Standing::new(AppPhase::Failed, "WriteFailed", refusal);
        }
        (report.close(standing, &self.seen.catalog, alarm), next)
    }

    /// Goes as far as is done. At the end there may be something left to delete.
    fn stages(
        &self,
        sources: Result<Vec<Source>, Problem>,
        report: &mut Report,
        alarm: &mut Alarm,
    ) -> Result<Option<Job>, Box<Stop>> {
        let (credentials, rendered) = self.resolve(sources, report).map_err(|problem| {
            let (reason, message) = (format!("{:?}", problem.reason), problem.to_string());
            report.set(RESOLVED, false, &reason, &message);
            if problem.field.starts_with("spec.addons") && problem.reason != Reason::InvalidSpec {
                report.set(PROVISIONED, false, &reason, &message);
            }
            Stop { standing: Standing::new(AppPhase::Failed, reason, message), next: None }
        })?;
        report.set(RESOLVED, true, "Resolved", "everything that the app names exists");
        report.status.processes = rendered.processes;
        let (secrets, workloads) = (self.stamp(rendered.secrets), self.stamp(rendered.workloads));
        self.check_names(secrets.iter().chain(&workloads))?;

        self.bind(&credentials, report)?;
        self.write(&secrets, "WritingCredentials", "its Secrets are being written")?;
        self.hook(rendered.hook.as_ref(), report, alarm)?;
        self.workloads(&workloads, report)?;
        // Old pods may need old Secrets until the last of them is replaced.
        Ok(self.leftover(&secrets, &[Kind::Secret]).or_else(|| self.old_hook()))
    }

    /// Checks everything before anything is written.
    fn resolve(
        &self,
        sources: Result<Vec<Source>, Problem>,
        report: &mut Report,
    ) -> Result<(Credentials<'a>, Rendered), Problem> {
        let Seen { settings, catalog, vault, .. } = self.seen;
        let sources = sources?;
        let mut credentials = provision(self.app, catalog, vault, settings)?;
        let running = self.owned(Kind::Deployment).chain(self.children(Kind::Pod));
        credentials.images_in_use = running.filter_map(Child::image_in_use).collect();
        // An edit that breaks the app is recorded, since that is what stops its rollout. A copy
        // that is newly asked for is not, so that the mend to it need not wait for a rollout.
        let stored = &mut report.status.sources;
        for edited in sources.iter().filter(|source| source.trial.is_some()) {
            stored.retain(|it| (it.kind, &it.name) != (edited.kind, &edited.name));
            stored.push(edited.clone());
        }
        stored.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));

        let is_taken = |name: &str| {
            let is_ours =
                |child: &Child| child.label(crate::keys::APP) == Some(&self.app.metadata.name);
            self.child(Kind::Secret, &fallback_name(self.app, name)).is_some()
                || self.child(Kind::Secret, name).is_some_and(|child| !is_ours(child))
        };
        let rendered = render(self.app, &sources, &credentials, &is_taken, settings)?;
        report.status.sources = sources;
        Ok((credentials, rendered))
    }

    fn bind(&self, credentials: &Credentials, report: &mut Report) -> Stage {
        let bindings = &credentials.bindings;
        if let Some(new) = bindings.iter().find(|binding| binding.is_new) {
            let message = format!("an instance of {} is being bound", new.service);
            report.set(PROVISIONED, Truth::Unknown, "Binding", &message);
            // An instance that has lost its annotation is about to be bound to its user again.
            let mut others = self
                .seen
                .apps
                .values()
                .map(|it| &it.object)
                .filter(|it| it.metadata.uid != self.app.metadata.uid && pools::is_present(it));
            let is_used = others
                .any(|app| app.status.instances.iter().any(|it| it.name == new.instance.name()));
            let next = (!is_used).then(|| pools::bind(new.instance, self.app));
            return stop(AppPhase::Pending, "Binding", message, next);
        }
        let held = bindings.iter().map(|binding| InstanceStatus {
            service: binding.service.clone(),
            plan: binding.instance.plan().to_owned(),
            name: binding.instance.name().to_owned(),
        });
        report.status.instances = held.collect();
        match bindings.len() {
            0 => report.set(PROVISIONED, true, "NoAddOns", "the app needs no service"),
            _ => report.set(PROVISIONED, true, "Provisioned", "each service has an instance"),
        }
        Ok(())
    }

    pub fn child(&self, kind: Kind, name: &str) -> Option<&'a Child> {
        self.seen.children.get(kind, &self.app.metadata.namespace, name)
    }

    /// Those of a kind that have the app's label.
    pub fn children(&self, kind: Kind) -> impl Iterator<Item = &'a Child> + use<'a> {
        self.seen.children.of(&key_of(&self.app.metadata)).filter(move |child| child.kind == kind)
    }
}
