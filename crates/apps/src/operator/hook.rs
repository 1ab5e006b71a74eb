//! The pre-release hook: once for each release, and never two at a time.

use std::time::Duration;

use bellows_api::Truth;
use bellows_api::apps::{AppPhase, HookStatus};
use bellows_model::{Alarm, Time};
use serde_json::Value;

use super::child::{Child, RELEASE, REVISION};
use super::deploy::{Deploy, Stage, Wanted, delete, stop};
use super::report::{HOOKS_FINISHED, Report};
use super::{Call, Job, Kind};
use crate::digest::{digest, short};
use crate::render::{HOOK_SECONDS, deploy_id};
use crate::{annotations, keys};

const OLD_PODS_KEPT: usize = 3;
const SUCCEEDED: &str = "Healthy";
const FAILED: &str = "Unhealthy";

/// What has become of the run for this release.
enum Run {
    Succeeded,
    Underway(String),
    Failed(String),
}

struct Release {
    pod: Wanted,
    name: String,
    revision: String,
}

impl Deploy<'_> {
    pub fn hook(&self, pod: Option<&Value>, report: &mut Report, alarm: &mut Alarm) -> Stage {
        let Some(release) = pod.and_then(|pod| self.release(pod.clone())) else {
            report.status.hook_statuses.clear();
            report.set(HOOKS_FINISHED, true, "NoHooks", "the app has no hook");
            return Ok(());
        };
        let earlier = self.recorded(&release);
        let pod = self.child(Kind::Pod, &release.pod.name);
        let (run, next) = match (earlier, pod) {
            (Some(earlier), _) if earlier.phase == SUCCEEDED => (Run::Succeeded, None),
            (_, Some(pod)) if !pod.is_leaving() => self.judge(pod, &release, alarm),
            (Some(earlier), _)
                if earlier.phase == FAILED && earlier.revision == release.revision =>
            {
                (Run::Failed(earlier.message.clone()), None)
            }
            _ => self.begin(&release, alarm),
        };
        let name = &release.pod.name;
        let (phase, holds, reason, message) = match &run {
            Run::Succeeded => {
                (SUCCEEDED, Truth::True, "HookSucceeded", format!("Pod {name} succeeded"))
            }
            Run::Underway(message) => {
                ("Progressing", Truth::Unknown, "RunningHook", message.clone())
            }
            Run::Failed(message) => (FAILED, Truth::False, "HookFailed", message.clone()),
        };
        report.set(HOOKS_FINISHED, holds, reason, &message);
        let created =
            pod.filter(|pod| release.is_for(pod)).and_then(|it| it.metadata.creation_timestamp);
        let start_time = created.or(earlier.and_then(|it| it.start_time));
        let ran = earlier.filter(|it| it.phase == SUCCEEDED).map(|it| it.revision.clone());
        report.status.hook_statuses = vec![HookStatus {
            r#type: "pre-release".to_owned(),
            started: start_time.is_some(),
            start_time,
            phase: phase.to_owned(),
            reason: reason.to_owned(),
            message: message.clone(),
            release: release.name,
            revision: ran.unwrap_or(release.revision),
        }];
        match run {
            Run::Succeeded => Ok(()),
            Run::Underway(_) => stop(AppPhase::Pending, reason, message, next),
            Run::Failed(_) => stop(AppPhase::Failed, reason, message, next),
        }
    }

    /// A release is what the deploy id names. Without one, a new image or command is a new release.
    fn release(&self, mut pod: Value) -> Option<Release> {
        let main = &pod["spec"]["containers"][0];
        let work = digest(&[&main["image"], &main["command"], &main["args"]]);
        let id = annotations::text(&self.app.metadata, keys::DEPLOY_ID);
        let name = id.unwrap_or(short(&work)).to_owned();
        let revision = short(&digest(&pod)).to_owned();
        pod["metadata"]["annotations"][RELEASE] = name.as_str().into();
        pod["metadata"]["annotations"][REVISION] = revision.as_str().into();
        Some(Release { pod: self.stamp(vec![pod]).pop()?, name, revision })
    }

    /// The status of this release's run. BlueKing's own operator records only the deploy id.
    fn recorded(&self, release: &Release) -> Option<&HookStatus> {
        let status = &self.app.status;
        let is_adopted =
            |it: &HookStatus| it.release.is_empty() && status.deploy_id == deploy_id(self.app);
        status.hook_statuses.iter().find(|it| it.release == release.name || is_adopted(it))
    }

    /// Looks at the pod that has the run's name.
    fn judge(&self, pod: &Child, release: &Release, alarm: &mut Alarm) -> (Run, Option<Job>) {
        let name = &release.pod.name;
        let Some(state) = pod.pod().filter(|_| pod.belongs_to(&self.app.metadata)) else {
            return (Run::Underway(format!("Pod {name} is another's; delete it")), None);
        };
        if !release.is_for(pod) {
            return make_way(pod, alarm);
        }
        if state.phase == "Succeeded" {
            return (Run::Succeeded, None);
        }
        let is_late = !state.has_ended() && alarm.passed(deadline(pod));
        let is_outdated = pod.annotation(REVISION).is_some_and(|it| it != release.revision);
        if is_outdated && (is_late || !state.is_running()) {
            return make_way(pod, alarm);
        }
        let mend = "mend the app, or give it a new deploy id";
        match &state.trouble {
            _ if is_late => {
                let minutes = HOOK_SECONDS / 60;
                let message = format!("Pod {name} did not finish in {minutes} minutes; {mend}");
                (Run::Failed(message), Some(delete(pod)))
            }
            Some(trouble) if state.has_ended() => (
                Run::Failed(format!("Pod {name} failed: {trouble}; see its log, then {mend}")),
                None,
            ),
            Some(trouble) => (Run::Failed(format!("Pod {name}: {trouble}")), None),
            None => (underway(name), None),
        }
    }

    fn begin(&self, release: &Release, alarm: &mut Alarm) -> (Run, Option<Job>) {
        let is_in_the_way = |pod: &&Child| {
            pod.metadata.name == release.pod.name || pod.pod().is_some_and(|it| !it.has_ended())
        };
        match self.hook_pods().find(is_in_the_way) {
            Some(pod) => make_way(pod, alarm),
            None => {
                (underway(&release.pod.name), Some(self.first_write(&release.pod, Call::Create)))
            }
        }
    }

    /// The deletion of the oldest pod, if more are left than are kept beside the newest.
    pub fn old_hook(&self) -> Option<Job> {
        let is_over =
            |pod: &&Child| pod.pod().is_some_and(|it| it.has_ended()) && !pod.is_leaving();
        let ended: Vec<&Child> = self.hook_pods().filter(is_over).collect();
        let oldest = ended.iter().min_by_key(|pod| pod.metadata.creation_timestamp)?;
        (ended.len() > OLD_PODS_KEPT + 1).then(|| delete(oldest))
    }

    fn hook_pods(&self) -> impl Iterator<Item = &Child> {
        let is_ours = |pod: &&Child| pod.belongs_to(&self.app.metadata);
        self.children(Kind::Pod).filter(|pod| pod.label(keys::HOOK_TYPE).is_some()).filter(is_ours)
    }
}

impl Release {
    fn is_for(&self, pod: &Child) -> bool {
        pod.annotation(RELEASE).is_none_or(|name| name == self.name)
    }
}

fn underway(name: &str) -> Run {
    Run::Underway(format!("Pod {name} must succeed before any process is changed"))
}

/// The pod's own deadline counts only from its start, and so would not end one that is never placed.
fn deadline(pod: &Child) -> Time {
    let created = pod.metadata.creation_timestamp.map(|it| Time::from(it.0)).unwrap_or_default();
    created + Duration::from_secs(HOOK_SECONDS)
}

/// Removes an earlier run's pod. One that is running may be migrating data, so it gets to finish.
fn make_way(pod: &Child, alarm: &mut Alarm) -> (Run, Option<Job>) {
    let is_busy = pod.pod().is_some_and(|it| it.is_running()) && !alarm.passed(deadline(pod));
    let message = format!("the earlier Pod {} must end first", pod.metadata.name);
    (Run::Underway(message), (!is_busy && !pod.is_leaving()).then(|| delete(pod)))
}
