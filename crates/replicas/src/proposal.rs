//! The count that one metric asks for.

use bellows_api::autoscaler::Current;
use bellows_model::{Member, Name, Phase, Time};

use crate::amount::{count, decimal, show};
use crate::metric::{Metric, PodGoal, Source, WholeGoal};
use crate::per_pod::{Sampled, per_pod};
use crate::{Answer, Query, Rules, Scale};

/// Why a metric gives no count.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Unread(String),
    #[error("the answer is empty; check that the metric exists and its selector matches")]
    Empty,
    #[error("the target's selector picks no pod")]
    NoPods,
    #[error("no ready pod has a sample yet")]
    NoSamples,
    #[error("no pod has a sample for the container {0}; check its name")]
    NoContainer(Name),
    #[error("pod {pod} requests no {resource}{place}; add a request, or target an averageValue")]
    NoRequest { pod: Name, place: String, resource: Name },
    #[error("the sampled pods request none of it; add a request, or target an averageValue")]
    NothingRequested,
    #[error("its target lacks the field that target.type names; set value or averageValue")]
    WrongTarget,
}

/// A metric's count, and what it rests on.
#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub replicas: u32,
    pub current: Current,
    /// The reading beside the target, for people.
    pub figures: String,
    /// Whether it is above its activation threshold.
    pub is_active: bool,
}

/// What every metric of a pass shares.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub rules: &'a Rules,
    pub scale: &'a Scale,
    pub pods: &'a [&'a Member],
    pub now: Time,
}

impl Metric {
    pub(crate) fn propose(
        &self,
        answer: Option<Result<&Answer, &str>>,
        context: Context<'_>,
    ) -> Result<Proposal, Failure> {
        let answer = answer.transpose().map_err(|error| Failure::Unread(error.to_owned()))?;
        match (&self.source, answer) {
            (Source::Cron(schedule), _) => {
                let is_active = schedule.is_open(context.now);
                let replicas = if is_active { schedule.replicas } else { 0 };
                let value = Some(replicas.to_string().into());
                let current = Current { value, ..Current::default() };
                Ok(Proposal { replicas, current, figures: replicas.to_string(), is_active })
            }
            (Source::Resource { name, container, goal }, Some(Answer::Usage(usage))) => {
                per_pod(Sampled::usage(usage, name, container.as_ref(), context)?, *goal, context)
            }
            (Source::Pods { average, .. }, Some(Answer::Values(values))) => {
                per_pod(Sampled::values(values, context)?, PodGoal::Average(*average), context)
            }
            (Source::Whole { goal: None, .. }, _) => Err(Failure::WrongTarget),
            (Source::Whole { goal: Some(goal), query }, Some(Answer::Values(values))) => {
                let sum = values.iter().map(|(_, value)| *value).reduce(i64::saturating_add);
                let value = sum.ok_or(Failure::Empty)?;
                let proposal = match *goal {
                    WholeGoal::Value(target) => by_value(value, target, context)?,
                    WholeGoal::Average(target) if seems_to_overflow(query, values, context) => {
                        by_overflow(target, context)
                    }
                    WholeGoal::Average(target) => by_average(value, target, context),
                };
                Ok(Proposal { is_active: value > self.activation, ..proposal })
            }
            _ => Err(Failure::Empty),
        }
    }
}

impl Context<'_> {
    /// In corrected mode, keeps a count from moving against the load, as it would where the pods
    /// that were counted are more or fewer than the target's replicas.
    pub(crate) fn along(&self, ratio: f64, replicas: u32) -> u32 {
        match self.rules.is_corrected {
            true if ratio <= 1.0 => replicas.min(self.scale.replicas),
            true => replicas.max(self.scale.replicas),
            false => replicas,
        }
    }
}

pub(crate) fn is_serving(pod: &Member) -> bool {
    pod.phase == Phase::Running && pod.readiness.is_some_and(|it| it.is_ready == Some(true))
}

fn by_value(value: i64, target: i64, context: Context<'_>) -> Result<Proposal, Failure> {
    let ratio = value as f64 / target as f64;
    let replicas = if context.scale.replicas == 0 {
        count(ratio.ceil())
    } else if context.rules.tolerates(ratio) {
        context.scale.replicas
    } else if context.pods.is_empty() {
        return Err(Failure::NoPods);
    } else {
        let serving = context.pods.iter().filter(|pod| is_serving(pod)).count();
        context.along(ratio, count((ratio * serving as f64).ceil()))
    };
    Ok(Proposal {
        replicas,
        current: Current { value: Some(show(value).into()), ..Current::default() },
        figures: format!("{}/{}", decimal(value), decimal(target)),
        is_active: false,
    })
}

/// Kubernetes takes an External sum that is ever below zero, as it adds up, for an overflow.
fn seems_to_overflow(query: &Query, values: &[(Name, i64)], context: Context<'_>) -> bool {
    let add = |sum: i64, (_, value): &(Name, i64)| sum.checked_add(*value).filter(|it| *it >= 0);
    let applies = matches!(query, Query::External { .. }) && !context.rules.is_corrected;
    applies && values.iter().try_fold(0, add).is_none()
}

fn by_overflow(target: i64, context: Context<'_>) -> Proposal {
    Proposal {
        current: Current { average_value: Some(show(i64::MAX).into()), ..Current::default() },
        figures: format!("overflow/{} (avg)", decimal(target)),
        ..by_average(i64::MAX, target, context)
    }
}

fn by_average(value: i64, target: i64, context: Context<'_>) -> Proposal {
    let Context { rules, scale, .. } = context;
    let ratio = value as f64 / (target as f64 * f64::from(scale.running));
    let needed = count((value as f64 / target as f64).ceil());
    // The ratio is over the pods that exist, which may be more or fewer than the target's replicas.
    let replicas = match (rules.tolerates(ratio), rules.is_corrected) {
        (true, false) => scale.running,
        (true, true) => needed.max(scale.running).min(scale.replicas),
        (false, true) if ratio <= 1.0 => needed.min(scale.replicas),
        (false, _) => needed,
    };
    let average = (value as f64 / f64::from(scale.running.max(1))).ceil() as i64;
    Proposal {
        replicas,
        current: Current { average_value: Some(show(average).into()), ..Current::default() },
        figures: format!("{}/{} (avg)", decimal(average), decimal(target)),
        is_active: false,
    }
}
