//! From every metric's proposal to one recommendation.

use bellows_api::autoscaler::{Fallback, FallbackBehavior, MetricStatus};

use crate::metric::{Metric, Source};
use crate::proposal::Context;
use crate::{Reason, Scene};

pub(crate) const DEFAULT_FAILURE_THRESHOLD: u32 = 3;

/// The count that a metric asks for, and so the metrics together.
#[derive(Clone, Debug)]
pub(crate) struct Recommendation {
    pub replicas: u32,
    /// The metric and its figures, for people.
    pub words: String,
    /// Whether a count within the tolerance will do as well; not so for a schedule or a fallback.
    pub is_tolerant: bool,
}

/// What the metrics of one pass came to.
#[derive(Default)]
pub(crate) struct Tally {
    largest: Option<Recommendation>,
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
        if streaks.len() != rules.metrics.len() || rules.fallback.is_none() {
            // Failures are known by their place in the list, and count only towards a fallback.
            *streaks = vec![0; rules.metrics.len()];
        }
        for (index, (metric, streak)) in rules.metrics.iter().zip(streaks).enumerate() {
            if !wanted(metric) {
                *streak = 0;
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
                    let is_tolerant = !matches!(metric.source, Source::Cron(_));
                    tally.propose(Recommendation {
                        replicas: proposal.replicas,
                        words,
                        is_tolerant,
                    });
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

    fn propose(&mut self, new: Recommendation) {
        if self.largest.as_ref().is_none_or(|largest| new.replicas > largest.replicas) {
            self.largest = Some(new);
        }
    }

    fn fail(&mut self, metric: &Metric, failure: Reason, stand_in: Option<u32>) {
        let Some(replicas) = stand_in else { return self.failures.push(failure) };
        self.is_active |= replicas > 0;
        self.covered.push(failure);
        let words = format!("the fallback for {}", metric.label);
        self.propose(Recommendation { replicas, words, is_tolerant: false });
    }

    /// The largest proposal, unless a metric that failed might have argued against it.
    pub fn recommendation(&self, current: u32) -> Option<&Recommendation> {
        let is_safe = |replicas: u32| self.failures.is_empty() || replicas >= current;
        self.largest.as_ref().filter(|largest| is_safe(largest.replicas))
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
