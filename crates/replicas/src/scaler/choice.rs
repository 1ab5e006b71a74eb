//! Which count a pass chooses.

use bellows_api::autoscaler::PauseDirection;
use bellows_model::Time;

use super::{Scaler, Scene};
use crate::metric::Metric;
use crate::pace::pace;
use crate::proposal::Context;
use crate::reason::{ABLE, ACTIVE, ASLEEP, FALLBACK, LIMITED};
use crate::rules::Sleep;
use crate::tally::{Recommendation, Tally};
use crate::{Cause, Reason, Rules};

pub(crate) struct Choice {
    pub replicas: u32,
    pub cause: Option<Cause>,
}

impl Choice {
    pub fn stay(replicas: u32) -> Self {
        Self { replicas, cause: None }
    }

    fn go(replicas: u32, cause: Cause) -> Self {
        Self { replicas, cause: Some(cause) }
    }
}

impl Rules {
    /// The choice where no metric has a say, and why scaling is off if it is.
    pub(crate) fn without_metrics(&self, current: u32) -> Option<(Choice, Option<Reason>)> {
        if self.paused() == Some(PauseDirection::Both) {
            let held = self.pause.as_ref().and_then(|pause| pause.replicas);
            Some((Choice::go(held.unwrap_or(current), Cause::Pause), Some(Reason::Paused(held))))
        } else if self.is_asleep(current) {
            None
        } else if current == 0 && self.min > 0 {
            Some((Choice::stay(0), Some(Reason::Disabled)))
        } else if current > self.max {
            Some((Choice::go(self.max, Cause::AboveMax), None))
        } else {
            (current < self.min).then(|| (Choice::go(self.min, Cause::BelowMin), None))
        }
    }
}

impl Scaler {
    /// `None` if the metrics allow no choice.
    pub(super) fn choose(&mut self, rules: &Rules, scene: &Scene<'_>, now: Time) -> Option<Choice> {
        let current = scene.scale.replicas;
        let idle_since = self.history.idle_since.take();
        (self.report.status.current_metrics, self.report.status.metrics_summary) = (None, None);
        if let Some((choice, inactive)) = rules.without_metrics(current) {
            // A zero that was set by hand stops scaling. One that was set from here ends with its
            // cause: the pause, or scaleToZero.
            if inactive == Some(Reason::Disabled) && self.report.holds(ASLEEP) {
                return Some(Choice::go(rules.min, Cause::BelowMin));
            }
            inactive.iter().for_each(|reason| self.report.set(ACTIVE, false, reason, now));
            return Some(choice);
        }
        if let Err(reason) = check_selector(rules, scene) {
            self.report.events.push(reason.clone());
            return self.give_up(reason, now);
        }
        let tally = self.measure(rules, scene, now);
        let is_waking = rules.is_asleep(current) && tally.is_active;
        let recommendation = tally.recommendation(current).cloned();
        let is_doubtful = rules.is_asleep(current) && !is_waking && !tally.failures.is_empty();
        let Some(wanted) = recommendation.filter(|_| !is_doubtful) else {
            return self.give_up(tally.failures.into_iter().next()?, now);
        };
        self.report.set(ACTIVE, true, &Reason::Measured(wanted.words.clone()), now);

        let is_idle = !tally.is_active && tally.failures.is_empty() && tally.covered.is_empty();
        if rules.sleep.is_some() && is_idle {
            self.history.idle_since = idle_since.or(Some(now));
        }
        if rules.is_asleep(current) {
            self.report.set(LIMITED, false, &Reason::WithinRange, now);
            self.heading_for = is_waking.then_some(wanted);
            return Some(Choice::go(if is_waking { rules.min } else { 0 }, Cause::Activity));
        }
        if let Some(sleep) = rules.sleep.filter(|sleep| self.is_sleepy(sleep, scene, now)) {
            self.report.set(LIMITED, false, &Reason::WithinRange, now);
            return Some(Choice::go(0, Cause::Idleness(sleep.cooldown)));
        }
        Some(self.follow(rules, current, wanted, now))
    }

    fn measure(&mut self, rules: &Rules, scene: &Scene<'_>, now: Time) -> Tally {
        let context = Context { rules, scale: scene.scale, pods: scene.pods, now };
        let is_asleep = rules.is_asleep(scene.scale.replicas);
        let is_wanted = |metric: &Metric| metric.can_wake() || !is_asleep;
        let mut tally = Tally::take(scene, context, &mut self.history.streaks, is_wanted);
        self.report.status.current_metrics = Some(std::mem::take(&mut tally.statuses));
        self.report.status.metrics_summary = Some(tally.summary.join(", "));
        self.report.events.extend(tally.failures.iter().chain(&tally.covered).cloned());
        match tally.covered.first().cloned().map(Box::new).map(Reason::FallingBack) {
            Some(falling_back) => {
                self.report.set(FALLBACK, true, &falling_back, now);
                self.report.events.push(falling_back);
            }
            None if rules.fallback.is_some() => {
                self.report.set(FALLBACK, false, &Reason::NoFallback, now);
            }
            None => {}
        }
        tally
    }

    fn give_up(&mut self, reason: Reason, now: Time) -> Option<Choice> {
        self.report.set(ACTIVE, false, &reason, now);
        self.report.events.push(Reason::NotComputed(Box::new(reason)));
        None
    }

    fn is_sleepy(&self, sleep: &Sleep, scene: &Scene<'_>, now: Time) -> bool {
        self.history.idle_since.is_some_and(|since| now >= since + sleep.cooldown)
            && now >= scene.created + sleep.initial_cooldown
    }

    /// Goes as far towards the recommendation as windows, policies and bounds allow.
    fn follow(
        &mut self,
        rules: &Rules,
        current: u32,
        recommendation: Recommendation,
        now: Time,
    ) -> Choice {
        let (wanted, metric) = (recommendation.replicas, recommendation.words.clone());
        let pace = pace(rules, &self.history, current, wanted, now);
        self.history.recommend(rules, wanted, now);
        self.heading_for = Some(recommendation);
        self.report.set(ABLE, true, &pace.stability, now);
        self.report.set(LIMITED, pace.limit != Reason::WithinRange, &pace.limit, now);
        let is_by_window = pace.replicas > current.max(wanted);
        Choice::go(
            pace.replicas,
            if is_by_window { Cause::Window } else { Cause::Metric(metric, wanted) },
        )
    }
}

fn check_selector(rules: &Rules, scene: &Scene<'_>) -> Result<(), Reason> {
    scene.scale.pods()?;
    // Owners tell a built-in workload's pods from all others.
    let knows_its_pods = rules.is_corrected && rules.target.built_in().is_some();
    match &scene.neighbours.overlap {
        Some(other) if !knows_its_pods => Err(Reason::Ambiguous(other.clone())),
        _ => Ok(()),
    }
}
