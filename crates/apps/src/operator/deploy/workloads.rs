//! An app's Deployments, Services and Autoscalers.

use bellows_api::apps::AppPhase;

use super::{Deploy, Stage, Wanted, stop};
use crate::operator::Kind;
use crate::operator::child::{Child, REVISION, State};
use crate::operator::health::Progress;
use crate::operator::report::{AUTOSCALING, AVAILABLE, Report};

const ROLLING: &str = "RollingOut";
const WRITING: &str = "its processes are being replaced";

fn progress(child: &Child) -> Option<&Progress> {
    match &child.state {
        State::Deployment(progress) => Some(progress),
        _ => None,
    }
}

impl Deploy<'_> {
    pub(super) fn workloads(&self, wanted: &[Wanted], report: &mut Report) -> Stage {
        let first_autoscaler = wanted.partition_point(|it| it.kind != Kind::Autoscaler);
        let (plain, autoscalers) = wanted.split_at(first_autoscaler);
        self.report_autoscaling(autoscalers, report);
        // An Autoscaler that is no longer wanted would undo the count that is about to be written.
        self.clear(wanted, &[Kind::Autoscaler])?;
        self.write(plain, ROLLING, WRITING)?;
        if self.seen.no_autoscalers.is_none() {
            self.write(autoscalers, ROLLING, WRITING)?;
        }
        self.clear(wanted, &[Kind::Service, Kind::Deployment])?;

        let deployments = plain.iter().filter(|it| it.kind == Kind::Deployment);
        let unfinished: Vec<&Wanted> = deployments.filter(|it| !self.is_done(it)).collect();
        if let Some(failure) = unfinished.iter().find_map(|it| self.failure(it)) {
            return stop(AppPhase::Failed, "ReplicaFailure", failure, None);
        }
        match unfinished.is_empty() {
            true => Ok(()),
            false
                if unfinished.iter().all(|it| {
                    self.progress(it).is_some_and(|it| it.is_observed && it.is_rolled_out)
                }) =>
            {
                let message = "its pods are up to date, but not all are ready".to_owned();
                stop(AppPhase::Pending, "PodsNotReady", message, None)
            }
            false => stop(AppPhase::Pending, ROLLING, WRITING.to_owned(), None),
        }
    }

    fn clear(&self, wanted: &[Wanted], kinds: &[Kind]) -> Stage {
        match self.leftover(wanted, kinds) {
            Some(job) => stop(AppPhase::Pending, ROLLING, WRITING.to_owned(), Some(job)),
            None => Ok(()),
        }
    }

    fn progress(&self, deployment: &Wanted) -> Option<&Progress> {
        progress(self.child(Kind::Deployment, &deployment.name)?)
    }

    /// An Autoscaler's step is no change to the app, so it leaves the phase alone.
    fn is_done(&self, deployment: &Wanted) -> bool {
        let is_autoscaled = deployment.object["spec"].get("replicas").is_none();
        let was_running = self.app.status.phase == Some(AppPhase::Running);
        self.progress(deployment).is_some_and(|it| {
            let is_scaling = is_autoscaled && was_running && it.is_rolled_out;
            (it.is_observed && it.is_complete) || (is_scaling && self.failure(deployment).is_none())
        })
    }

    fn failure(&self, deployment: &Wanted) -> Option<String> {
        let revision =
            deployment.object["spec"]["template"]["metadata"]["annotations"][REVISION].as_str();
        let is_current = |pod: &&Child| pod.annotation(REVISION) == revision && !pod.is_leaving();
        let pods = self.children(Kind::Pod).filter(is_current).filter_map(Child::pod);
        let stuck =
            pods.filter(|pod| !pod.has_ended()).filter_map(|pod| pod.trouble.as_ref()).min();
        let progress = self.progress(deployment).filter(|it| it.is_observed);
        let failure = stuck.or(progress.and_then(|it| it.failure.as_ref()))?;
        Some(format!("Deployment {}: {failure}", deployment.name))
    }

    /// Of whatever runs now, even while the app's spec cannot be used.
    pub(super) fn report_availability(&self, report: &mut Report) {
        let mut deployments = self.owned(Kind::Deployment).filter(|it| !it.is_leaving()).peekable();
        if deployments.peek().is_none() {
            return report.set(AVAILABLE, false, "NotDeployed", "no process has been started yet");
        }
        match deployments.find(|it| progress(it).is_none_or(|progress| !progress.is_available)) {
            None => {
                report.set(AVAILABLE, true, "AppAvailable", "every process has enough ready pods")
            }
            Some(short) => {
                let message = format!("Deployment {} has too few ready pods", short.metadata.name);
                report.set(AVAILABLE, false, "TooFewReplicas", &message);
            }
        }
    }

    fn report_autoscaling(&self, autoscalers: &[Wanted], report: &mut Report) {
        let trouble = |it: &Wanted| match &self.child(Kind::Autoscaler, &it.name)?.state {
            State::Autoscaler(Some(reason)) => {
                Some((reason.as_str(), format!("see `kubectl describe autoscaler {}`", it.name)))
            }
            _ => None,
        };
        let (holds, reason, message) =
            match (&self.seen.no_autoscalers, autoscalers.iter().find_map(trouble)) {
                _ if autoscalers.is_empty() => {
                    (false, "NotRequested", "no process is autoscaled".into())
                }
                (Some(why), _) => (false, "NoAutoscalers", why.clone()),
                (None, Some((reason, message))) => (false, reason, message),
                (None, None) => (true, "Autoscaled", "CPU is held at 85% of the limit".into()),
            };
        report.set(AUTOSCALING, holds, reason, &message);
    }
}
