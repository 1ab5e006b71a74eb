//! What a pass reads, and what it asks to be written.

use bellows_model::{Member, Phase, Selector, Time};

use crate::metric::Metric;
use crate::{Answer, Neighbours, Query, Reason, Rules};

/// A target's scale subresource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scale {
    /// `spec.replicas`.
    pub replicas: u32,
    /// `status.replicas`.
    pub running: u32,
    /// `status.selector`.
    pub selector: String,
}

impl Scale {
    /// The selector of its pods, or why there is none.
    pub fn pods(&self) -> Result<Selector, Reason> {
        match self.selector.as_str() {
            "" => Err(Reason::NoSelector),
            // Kubernetes reads it as a LabelSelector, which has none of these operators.
            text if text.contains("!=") || text.contains(['<', '>']) => {
                Err(Reason::SelectorOperator(text.to_owned()))
            }
            text => text.parse().map_err(Reason::BadSelector),
        }
    }
}

/// What was read for one pass.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// The target's scale.
    pub scale: &'a Scale,
    /// The pods that its selector picks and [`Rules::counts`].
    pub pods: &'a [&'a Member],
    /// What came of each of [`Rules::queries`].
    pub answers: &'a [Option<Result<&'a Answer, &'a str>>],
    /// What others are doing to the target.
    pub neighbours: &'a Neighbours,
    /// When the Autoscaler was created.
    pub created: Time,
}

/// A change of the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    /// The count that was read.
    pub from: u32,
    /// The count to write.
    pub to: u32,
}

/// What came of a [`Write`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was made.
    Done,
    /// It was certainly not made, for this reason.
    Refused(String),
    /// It may have been made.
    Doubtful(String),
}

impl Rules {
    /// The selector by which a pass over this scale picks pods, if it gets that far. Only such a
    /// selector can make another ambiguous, and it does so until the next.
    pub fn selector_in_use(&self, scale: &Scale) -> Option<Selector> {
        scale.pods().ok().filter(|_| self.without_metrics(scale.replicas).is_none())
    }

    /// What must be read for each metric, if anything.
    pub fn queries(&self, scale: &Scale) -> Vec<Option<Query>> {
        let pods = self.selector_in_use(scale);
        let is_asleep = self.is_asleep(scale.replicas);
        let query = |metric: &Metric| {
            let is_wanted = metric.can_wake() || !is_asleep;
            metric.query(pods.as_ref().filter(|_| is_wanted)?)
        };
        self.metrics.iter().map(query).collect()
    }

    /// Whether a pod that the target's selector picks has any bearing.
    pub fn counts(&self, pod: &Member) -> bool {
        let has_finished = matches!(pod.phase, Phase::Succeeded | Phase::Failed);
        !self.is_corrected || (!has_finished && self.target.owns(pod))
    }

    pub(crate) fn is_asleep(&self, current: u32) -> bool {
        current == 0 && self.sleep.is_some()
    }
}
