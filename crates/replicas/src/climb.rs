//! Where a rate-limited climb goes from here, so that its machines can be ordered at once.

use std::time::Duration;

use bellows_api::autoscaler::{Current, Status};
use bellows_model::{Forecast, Key, Member, Selector, Time};

use crate::amount::{self, count};
use crate::history::History;
use crate::metric::{Metric, PodGoal, Source, WholeGoal};
use crate::pace::pace;
use crate::proposal::is_serving;
use crate::reason::{ABLE, ACTIVE, LIMITED};
use crate::report::holding;
use crate::{Rules, Scale, Write};

/// No machine is waited for longer than this, so later steps are of no use.
const HORIZON: Duration = Duration::from_mins(15);
/// A forecast outlives one pass that is late or slow, and no more.
const SLACK: Duration = Duration::from_secs(30);
/// How far back a CPU sample may reach. A native HPA does not count pods that turned ready in it.
const CPU_SAMPLE: Duration = Duration::from_secs(60);

pub(crate) struct Climb<'a> {
    pub rules: &'a Rules,
    pub replicas: u32,
    /// The recommendation.
    pub wanted: u32,
    /// Whether the climb ends once the recommendation is within the tolerance.
    pub is_tolerant: bool,
    pub first_pass: Time,
}

impl Climb<'_> {
    /// Plays the coming passes through, with the same recommendation at each.
    pub fn steps(&self, mut history: History) -> Vec<(Time, u32)> {
        let (mut steps, mut from, mut now) = (Vec::new(), self.replicas, self.first_pass);
        let goal = self.wanted.min(self.rules.max);
        while from < goal && !self.is_near_enough(from) && now < self.first_pass + HORIZON {
            let to = pace(self.rules, &history, from, self.wanted, now).replicas.min(goal);
            if to > from {
                history.record_write(self.rules, Write { from, to }, now);
                steps.push((now, to));
                from = to;
            }
            now = now + self.rules.sync_period.max(Duration::from_secs(1));
        }
        steps
    }

    fn is_near_enough(&self, replicas: u32) -> bool {
        self.is_tolerant && self.rules.tolerates(f64::from(self.wanted) / f64::from(replicas))
    }

    pub fn forecast(
        &self,
        target: Key,
        selector: Selector,
        steps: Vec<(Time, u32)>,
        now: Time,
    ) -> Forecast {
        let (kind, expires) = (self.rules.target.built_in(), now + self.rules.sync_period + SLACK);
        Forecast { target, kind, selector, replicas: self.replicas, steps, expires }
    }
}

impl Rules {
    /// Whether a native HPA's status shows a climb that its policies are slowing down.
    pub fn is_climbing_natively(&self, status: &Status, now: Time) -> bool {
        // An HPA that misses its next step has stopped, whatever its conditions still say.
        let is_moving =
            self.next_native_step(status).is_some_and(|at| now < at + self.sync_period + SLACK);
        is_moving
            && holding(status, ABLE).is_some()
            && holding(status, ACTIVE).is_some()
            && holding(status, LIMITED).is_some_and(|it| it.reason == "ScaleUpLimit")
    }

    /// The status tells only of the last write, so that is taken to have used up every policy.
    fn next_native_step(&self, status: &Status) -> Option<Time> {
        let period = if self.has_behavior { self.up.longest_period() } else { Duration::ZERO };
        Some(Time::from(status.last_scale_time?.0) + period.max(self.sync_period))
    }
}

/// The climb of a native HPA. Its recommendation is not in its status, and is worked out again
/// from the readings there; in doubt it comes out too low.
pub fn forecast_native(
    rules: &Rules,
    status: &Status,
    namespace: &str,
    scale: &Scale,
    pods: &[&Member],
    now: Time,
) -> Option<Forecast> {
    if scale.replicas == 0 || !rules.is_climbing_natively(status, now) {
        return None;
    }
    let counted = status.current_replicas?.min(scale.running);
    // The readings are at least this recent. Pods that turned ready later may have no part in them.
    let read = Time::from(status.last_scale_time?.0).max(now - rules.sync_period);
    let readings = status.current_metrics.iter().flatten().map(|metric| metric.reading());
    let proposals = rules.metrics.iter().zip(readings).filter_map(|(metric, reading)| {
        let is_cpu = matches!(&metric.source, Source::Resource { name, .. } if &**name == "cpu");
        let serving = serving_since(pods, if is_cpu { read - CPU_SAMPLE } else { read });
        implied_count(metric, &reading?.current, counted, serving.min(counted))
    });
    let (replicas, wanted) = (scale.replicas, proposals.max()?);
    let first_pass = rules.next_native_step(status)?.max(now);
    let climb = Climb { rules, replicas, wanted, is_tolerant: true, first_pass };
    let steps = climb.steps(History::default());
    let selector = scale.pods().ok().filter(|_| !steps.is_empty())?;
    Some(climb.forecast(Key::new(namespace, rules.target.name.clone()), selector, steps, now))
}

fn serving_since(pods: &[&Member], time: Time) -> u32 {
    let serving = pods.iter().filter(|pod| is_serving(pod) && !pod.is_leaving);
    let settled = serving.filter(|pod| pod.readiness.is_some_and(|ready| ready.since <= time));
    u32::try_from(settled.count()).unwrap_or(u32::MAX)
}

fn implied_count(metric: &Metric, current: &Current, counted: u32, serving: u32) -> Option<u32> {
    let average = || amount::reading(current.average_value.as_ref());
    let (reading, target, pods) = match metric.source {
        Source::Resource { goal: PodGoal::Utilization(target), .. } => {
            (current.average_utilization?.into(), target.into(), serving)
        }
        Source::Resource { goal: PodGoal::Average(target), .. }
        | Source::Pods { average: target, .. } => (average()?, target, serving),
        Source::Whole { goal: Some(WholeGoal::Value(target)), .. } => {
            (amount::reading(current.value.as_ref())?, target, serving)
        }
        // This average was rounded up, which must not add a replica.
        Source::Whole { goal: Some(WholeGoal::Average(target)), .. } => {
            (average()?.saturating_sub(1), target, counted)
        }
        Source::Whole { goal: None, .. } | Source::Cron(_) => return None,
    };
    Some(count((reading as f64 / target as f64 * f64::from(pods)).ceil()))
}
