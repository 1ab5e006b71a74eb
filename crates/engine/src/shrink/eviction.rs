//! Evicting a node's pods, lowest priority first, and waiting for them to end.

use std::time::Duration;

use bellows_model::{Key, Name, NodeId, Pod, Time};

use super::removal::Stage;
use super::{Abort, Cause};
use crate::notice::News;
use crate::timing::{Alarm, Retry};
use crate::{Counter, Effect, Engine, Eviction, RemovalSettings, Subject};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// How long past its grace period a pod is waited for.
const SLACK: Duration = Duration::from_secs(30);
/// How long a pod is held back for a sibling to become Ready.
const PATIENCE_FOR_SIBLINGS: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub(super) struct Evictions {
    pods: Vec<Evictee>,
    /// Whether the removal fails if a pod does not go.
    required: bool,
    /// Whether each workload keeps a Ready pod throughout.
    keeps_last_ready: bool,
}

#[derive(Debug)]
struct Evictee {
    key: Key,
    uid: Name,
    /// Pods of a higher step wait until those of lower steps are gone.
    step: usize,
    grace_seconds: u32,
    longest_grace: Duration,
    progress: Progress,
    /// When its turn came, and when it was first asked to go.
    due_since: Option<Time>,
    asked_since: Option<Time>,
    retry: Retry,
}

#[derive(Debug, PartialEq, Eq)]
enum Progress {
    Pending,
    Asked,
    Failed(String),
    Accepted(Time),
}

impl Evictions {
    pub(super) fn required(
        pods: Vec<&Pod>,
        rules: &RemovalSettings,
        keeps_last_ready: bool,
    ) -> Self {
        Self { required: true, keeps_last_ready, ..Self::best_effort(pods, rules) }
    }

    pub(super) fn best_effort(pods: Vec<&Pod>, rules: &RemovalSettings) -> Self {
        let pods = pods.into_iter().map(|pod| Evictee::new(pod, rules)).collect();
        Self { pods, required: false, keeps_last_ready: false }
    }

    /// Gives the pods that are still to go their full time again, since another has got out.
    fn restart_patience(&mut self, now: Time) {
        for evictee in &mut self.pods {
            evictee.due_since = evictee.due_since.map(|_| now);
            evictee.asked_since = evictee.asked_since.map(|_| now);
        }
    }

    fn has_asked(&self, uid: &Name) -> bool {
        let is_going =
            |it: &Evictee| matches!(it.progress, Progress::Asked | Progress::Accepted(_));
        self.pods.iter().any(|it| it.uid == *uid && is_going(it))
    }
}

impl Evictee {
    fn new(pod: &Pod, rules: &RemovalSettings) -> Self {
        let mut steps = rules.grace_by_priority.clone();
        steps.sort_unstable();
        // A pod below every step goes with the lowest.
        let step = steps.iter().rposition(|(lowest, _)| *lowest <= pod.shape.priority).unwrap_or(0);
        let cap = steps.get(step).map_or(rules.max_grace_seconds, |(_, cap)| *cap);
        Self {
            key: pod.key(),
            uid: pod.uid.clone(),
            step,
            grace_seconds: pod.grace_seconds.min(cap),
            longest_grace: Duration::from_secs(cap.into()),
            progress: Progress::Pending,
            due_since: None,
            asked_since: None,
            retry: Retry::default(),
        }
    }
}

impl Engine {
    /// Evicts the pods whose turn it is, and says whether all are gone.
    pub(super) fn evict(
        &mut self,
        evictions: &mut Evictions,
        node: NodeId,
        alarm: &mut Alarm,
    ) -> Result<bool, Abort> {
        let required = evictions.required;
        evictions.pods.retain(|evictee| !self.is_done_with(evictee, node, required, alarm));
        let Some(step) = evictions.pods.iter().map(|evictee| evictee.step).min() else {
            return Ok(true);
        };
        for index in 0..evictions.pods.len() {
            if evictions.pods[index].step == step {
                let is_held = evictions.keeps_last_ready && self.is_last_ready(evictions, index);
                self.urge(&mut evictions.pods[index], node, is_held, alarm)?;
            }
        }
        Ok(false)
    }

    fn is_done_with(
        &self,
        evictee: &Evictee,
        node: NodeId,
        required: bool,
        alarm: &mut Alarm,
    ) -> bool {
        let pod = self.cluster.pod_named(&evictee.key).filter(|(_, pod)| pod.uid == evictee.uid);
        match (&evictee.progress, pod) {
            (Progress::Accepted(_), None) => true,
            (Progress::Failed(_), _) => !required,
            (Progress::Accepted(at), Some(_)) if !required => {
                alarm.passed(*at + SLACK.min(Duration::from_secs(evictee.grace_seconds.into())))
            }
            // A dead kubelet never confirms that its pods have ended.
            (Progress::Accepted(_), Some((_, pod))) => {
                self.cluster.node(node).is_some_and(|node| !node.ready)
                    && pod.given_up_at().is_some_and(|at| alarm.passed(at))
            }
            (Progress::Pending | Progress::Asked, _) => false,
        }
    }

    fn urge(
        &mut self,
        evictee: &mut Evictee,
        node: NodeId,
        is_held: bool,
        alarm: &mut Alarm,
    ) -> Result<(), Abort> {
        let due_since = *evictee.due_since.get_or_insert(self.now);
        match &evictee.progress {
            Progress::Asked => return Ok(()),
            Progress::Accepted(at) if alarm.passed(*at + evictee.longest_grace + SLACK) => {
                return Err(Abort::StillRunning(evictee.key.clone()));
            }
            Progress::Accepted(_) => return Ok(()),
            Progress::Failed(error) => {
                let deadline =
                    evictee.asked_since.unwrap_or(due_since) + self.settings.removal.eviction_time;
                if alarm.passed(deadline) {
                    let subject = Subject::Pod(evictee.key.clone(), evictee.uid.clone());
                    self.out.tell(subject, News::NotEvicted(error.clone()));
                    self.out.count(Counter::Evicted("failed"), 1);
                    return Err(Abort::NotEvicted(evictee.key.clone(), error.clone()));
                }
            }
            Progress::Pending if is_held && alarm.passed(due_since + PATIENCE_FOR_SIBLINGS) => {
                return Err(Abort::MovedPodsUnready);
            }
            Progress::Pending => {}
        }
        if is_held || !alarm.passed(evictee.retry.not_before) {
            return Ok(());
        }
        let (pod, uid) = (evictee.key.clone(), evictee.uid.clone());
        if let (None, Some(node)) = (evictee.asked_since, self.cluster.node(node)) {
            let news = News::Evicting { node: node.name.clone() };
            self.out.tell(Subject::Pod(pod.clone(), uid.clone()), news);
        }
        evictee.asked_since.get_or_insert(self.now);
        evictee.progress = Progress::Asked;
        self.out.push(Effect::Evict { pod, uid, grace_seconds: evictee.grace_seconds });
        Ok(())
    }

    /// Whether a pod is Ready and no sibling would be, once the evictions under way are done.
    fn is_last_ready(&self, evictions: &Evictions, index: usize) -> bool {
        let is_asked = |uid: &Name| {
            let mut others = self.shrink.removals.values();
            evictions.has_asked(uid)
                || others.any(|it| matches!(&it.stage, Stage::Evicting(all) if all.has_asked(uid)))
        };
        let Some((_, pod)) = self.cluster.pod_named(&evictions.pods[index].key) else {
            return false;
        };
        let mut siblings =
            pod.owner.iter().flat_map(|owner| self.cluster.pods_owned_by(&owner.uid));
        // A sandbox that was won serves nobody.
        pod.is_serving()
            && pod.sandbox().is_none()
            && !siblings.any(|(_, other)| {
                other.uid != pod.uid && other.is_serving() && !is_asked(&other.uid)
            })
    }

    pub(crate) fn evicted(&mut self, uid: &Name, result: Eviction) {
        // A budget lets replicas out one by one, and a swap has already paid for their new room.
        let swaps = self.shrink.removals.values_mut().filter(|it| it.cause == Cause::Consolidated);
        for removal in swaps.filter(|_| result == Eviction::Accepted) {
            if let Stage::Evicting(evictions) = &mut removal.stage {
                evictions.restart_patience(self.now);
            }
        }
        let pods = self.shrink.removals.values_mut().flat_map(|removal| match &mut removal.stage {
            Stage::Evicting(evictions) | Stage::EvictingDaemons(evictions) => {
                &mut evictions.pods[..]
            }
            _ => &mut [],
        });
        let Some(evictee) = pods.into_iter().find(|evictee| evictee.uid == *uid) else { return };
        evictee.progress = match result {
            Eviction::Accepted => {
                self.out.count(Counter::Evicted("succeeded"), 1);
                Progress::Accepted(self.now)
            }
            Eviction::Failed(error) => {
                evictee.retry.fail(self.now, FIRST_RETRY, LONGEST_RETRY);
                Progress::Failed(error)
            }
        };
        self.stir_removals();
    }
}
