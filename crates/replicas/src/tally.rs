//! From every metric's proposal to one recommendation.

use bellows_api::autoscaler::{Fallback, FallbackBehavior, MetricStatus};

use crate::metric::Metric;
use crate::proposal::Context;
use crate::{Reason, Scene};

const DEFAULT_FAILURE_THRESHOLD: u32 = 3;

/// What the metrics of one pass came to.
#[derive(Default)]
pub(crate) struct Tally {
    /// The largest proposal, and the words for the metric that made it.
    pub largest: Option<(u32, String)>,
    /// The failures that no fallback covers.
    pub failures: Vec<Reason>,
    /// Those that one does.
    pub covered: Vec<Reason>,
    /// Whether any metric is above its activation threshold.
    pub is_active: bool,
    pub statuses: Vec<MetricStatus>,
    pub summary: Vec<String>,
}

impl Tally {
    /// Asks every metric that is `wanted`, and counts each one's failures in a row in `streaks`.
    pub fn take(
        scene: &Scene<'_>,
        context: Context<'_>,
        streaks: &mut Vec<u32>,
        wanted: impl Fn(&Metric) -> bool,
    ) -> Self {
        let Context { rules, scale, .. } = context;
        let mut tally = Self::default();
        streaks.resize(rules.metrics.len(), 0);
        for (index, (metric, streak)) in rules.metrics.iter().zip(streaks).enumerate() {
            if !wanted(metric) {
                tally.statuses.push(MetricStatus::default());
                continue;
            }
            let answer = scene.answers.get(index).copied().flatten();
            match metric.propose(answer, context) {
                Ok(proposal) => {
                    *streak = 0;
                    let words = format!("{} {}", metric.label, proposal.figures);
                    tally.is_active |= proposal.is_active;
                    tally.statuses.push(metric.status(proposal.current));
                    tally.summary.push(words.clone());
                    tally.propose(proposal.replicas, words);
                }
                Err(failure) => {
                    let fallback = rules.fallback.as_ref();
                    let stand_in = fallback.and_then(|it| fall_back(it, streak, scale.replicas));
                    let label = metric.label.clone();
                    tally.statuses.push(MetricStatus::default());
                    tally.summary.push(format!("{label} <unknown>"));
                    let failure = Reason::MetricFailed { of_type: metric.r#type, label, failure };
                    tally.fail(metric, failure, stand_in);
                }
            }
        }
        tally
    }

    fn propose(&mut self, replicas: u32, words: String) {
        if self.largest.as_ref().is_none_or(|(largest, _)| replicas > *largest) {
            self.largest = Some((replicas, words));
        }
    }

    fn fail(&mut self, metric: &Metric, failure: Reason, stand_in: Option<u32>) {
        let Some(replicas) = stand_in else { return self.failures.push(failure) };
        self.is_active |= replicas > 0;
        self.covered.push(failure);
        self.propose(replicas, format!("the fallback for {}", metric.label));
    }

    /// The largest proposal, unless a metric that failed might have argued against it.
    pub fn recommendation(&self, current: u32) -> Option<&(u32, String)> {
        let is_safe = |replicas: u32| self.failures.is_empty() || replicas >= current;
        self.largest.as_ref().filter(|(replicas, _)| is_safe(*replicas))
    }
}

/// Counts a failure, and gives the count that the metric stands for once there are enough.
fn fall_back(fallback: &Fallback, streak: &mut u32, current: u32) -> Option<u32> {
    let threshold = fallback.failure_threshold.unwrap_or(DEFAULT_FAILURE_THRESHOLD);
    // Counting no further keeps the status from changing at every pass.
    *streak = (*streak).min(threshold).saturating_add(1);
    (*streak > threshold).then(|| match fallback.behavior.unwrap_or_default() {
        FallbackBehavior::Static => fallback.replicas,
        FallbackBehavior::CurrentReplicas => current,
        FallbackBehavior::CurrentReplicasIfHigher => current.max(fallback.replicas),
        FallbackBehavior::CurrentReplicasIfLower => current.min(fallback.replicas),
    })
}
