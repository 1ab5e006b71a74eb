//! An app's status.

use std::time::Duration;

use bellows_api::apps::{AppPhase, AppStatus, BkApp, Link, Trial};
use bellows_api::{Condition, Timestamp, Truth};
use bellows_model::{Alarm, Time};

use super::{Job, Kind, Notice};
use crate::render::deploy_id;
use crate::{Catalog, ignored};

pub(super) const RESOLVED: &str = "Resolved";
pub(super) const PROVISIONED: &str = "AddOnsProvisioned";
pub(super) const HOOKS_FINISHED: &str = "HooksFinished";
pub(super) const AVAILABLE: &str = "AppAvailable";
pub(super) const AUTOSCALING: &str = "AutoscalingAvailable";
/// True while a change is on its way. Its reason and message are the app's as a whole.
const PROGRESSING: &str = "AppProgressing";

/// The failures that an edit to a plan or a template can cause. No other stops a rollout.
const EDIT_FAULTS: [&str; 7] = [
    "InvalidPlan",
    "InvalidTemplate",
    "NameClash",
    "MountWithoutVolume",
    "HookFailed",
    "ReplicaFailure",
    "WriteFailed",
];
const LONGEST_MESSAGE: usize = 2048;
/// More would keep the status of a large app from being stored.
const MOST_IGNORED: usize = 100;

/// Where an app stands, and why.
pub(super) struct Standing {
    pub phase: AppPhase,
    pub reason: String,
    pub message: String,
}

impl Standing {
    pub fn new(phase: AppPhase, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { phase, reason: reason.into(), message: message.into() }
    }
}

/// The next status, made from the last so that what holds still is not written again.
pub(super) struct Report {
    pub status: AppStatus,
    now: Time,
}

impl Report {
    pub fn new(app: &BkApp, now: Time) -> Self {
        let mut status = AppStatus {
            observed_generation: app.metadata.generation,
            deploy_id: deploy_id(app).to_owned(),
            ignored: ignored(app).into_iter().take(MOST_IGNORED).collect(),
            ..app.status.clone()
        };
        // BlueKing's own operator tells a hook's release by the deploy id, which is replaced here.
        if status.deploy_id != app.status.deploy_id {
            status.hook_statuses.retain(|hook| !hook.release.is_empty());
        }
        Self { status, now }
    }

    pub fn set(&mut self, of_type: &str, status: impl Into<Truth>, reason: &str, message: &str) {
        let conditions = &mut self.status.conditions;
        let (status, index) =
            (status.into(), conditions.iter().position(|it| it.r#type == of_type));
        let earlier = index.and_then(|index| conditions.get_mut(index));
        let unchanged_since = earlier.as_ref().filter(|it| it.status == status);
        let condition = Condition {
            r#type: of_type.to_owned(),
            status,
            last_transition_time: unchanged_since
                .and_then(|it| it.last_transition_time)
                .or(Some(Timestamp(self.now.to_the_second().timestamp()))),
            reason: reason.to_owned(),
            message: message.chars().take(LONGEST_MESSAGE).collect(),
        };
        match earlier {
            Some(earlier) => *earlier = condition,
            None => conditions.push(condition),
        }
    }

    /// Sets the phase, and moves on the trials that it decides.
    pub fn close(mut self, standing: Standing, catalog: &Catalog, alarm: &mut Alarm) -> AppStatus {
        let Standing { phase, reason, message } = standing;
        // The condition is false for two phases, and its time is to be that of the phase.
        if self.status.phase.replace(phase) != Some(phase) {
            let summaries = self.status.conditions.iter_mut().filter(|it| it.r#type == PROGRESSING);
            summaries.for_each(|summary| summary.last_transition_time = None);
        }
        self.set(PROGRESSING, phase == AppPhase::Pending, &reason, &message);
        let since = summary(&self.status).and_then(|it| it.last_transition_time);
        let since = since.map_or(self.now, |time| time.0.into());
        let is_blocked = is_blocked(&self.status);
        for source in &mut self.status.sources {
            let steady_at =
                since + Duration::from_secs(catalog.rollout(source).min_running_seconds.into());
            source.trial = match (source.trial, phase) {
                (Some(_), AppPhase::Running) if alarm.passed(steady_at) => None,
                (Some(Trial::AlreadyFailing), AppPhase::Failed) => None,
                (Some(Trial::Decisive), AppPhase::Failed) if !is_blocked => Some(Trial::Failed),
                (trial, _) => trial,
            };
        }
        self.status
            .sources
            .retain(|it| it.active || it.link != Link::Selector || it.trial.is_some());
        self.status
    }
}

/// The condition that speaks for the whole app.
pub(super) fn summary(status: &AppStatus) -> Option<&Condition> {
    status.conditions.iter().find(|condition| condition.r#type == PROGRESSING)
}

/// Whether an app has failed for a reason that no edit can cause or mend.
pub(super) fn is_blocked(status: &AppStatus) -> bool {
    status.phase == Some(AppPhase::Failed)
        && summary(status).is_some_and(|it| !EDIT_FAULTS.contains(&it.reason.as_str()))
}

/// The write of a status, with an event if its phase or reason is news.
pub(super) fn job(app: &BkApp, status: &AppStatus) -> Job {
    let reason = |status| summary(status).map(|condition| &condition.reason);
    let is_news = status.phase != app.status.phase || reason(status) != reason(&app.status);
    let notice = summary(status).filter(|_| is_news).map(|it| Notice {
        is_warning: status.phase == Some(AppPhase::Failed),
        ..Notice::new(Kind::App, &app.metadata, &it.reason, it.message.clone())
    });
    Job::set_status(Kind::App, &app.metadata, status).telling(notice)
}
