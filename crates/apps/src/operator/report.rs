//! An app's status.

use bellows_api::apps::{AppPhase, AppStatus, BkApp, Link, Trial};
use bellows_api::{Condition, Timestamp, Truth};
use bellows_model::Time;

use super::{Job, Kind, Notice};
use crate::ignored;
use crate::render::deploy_id;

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
        let status = AppStatus {
            observed_generation: app.metadata.generation,
            deploy_id: deploy_id(app).to_owned(),
            ignored: ignored(app),
            ..app.status.clone()
        };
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

    /// Sets the phase, and ends the trials that it decides.
    pub fn close(mut self, Standing { phase, reason, message }: Standing) -> AppStatus {
        self.set(PROGRESSING, phase == AppPhase::Pending, &reason, &message);
        self.status.phase = Some(phase);
        for source in &mut self.status.sources {
            source.trial = source.trial.filter(|trial| match phase {
                AppPhase::Pending => true,
                AppPhase::Running => false,
                AppPhase::Failed => *trial == Trial::Decisive && EDIT_FAULTS.contains(&&*reason),
            });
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
