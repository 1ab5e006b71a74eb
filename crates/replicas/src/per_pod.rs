//! Metrics that have a sample for each pod.

use bellows_api::autoscaler::Current;
use bellows_model::{Amounts, Member, Name, Phase, Time, Usage};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::amount::{count, decimal, show};
use crate::metric::PodGoal;
use crate::proposal::{Context, Failure, Proposal};

#[derive(Clone, Copy, Default)]
struct Sample {
    value: i64,
    /// When its window began.
    from: Time,
}

/// The samples, by the names of their pods.
pub(crate) struct Sampled<'a> {
    samples: FxHashMap<&'a str, Sample>,
    /// Empty for a custom metric.
    resource: &'a str,
    container: Option<&'a Name>,
}

/// The selected pods that have no say of their own.
#[derive(Default)]
struct Silent<'a> {
    unready: Vec<&'a str>,
    missing: Vec<&'a str>,
}

/// The samples over the target.
struct Load {
    ratio: f64,
    average: i64,
    percent: Option<i32>,
}

impl<'a> Sampled<'a> {
    pub fn usage(
        usage: &'a [Usage],
        resource: &'a str,
        container: Option<&'a Name>,
        context: Context<'_>,
    ) -> Result<Self, Failure> {
        if usage.is_empty() {
            return Err(Failure::Empty);
        }
        let mut samples = FxHashMap::default();
        let has_bearing = has_bearing(context);
        for pod in usage.iter().filter(|usage| has_bearing(&usage.pod)) {
            let value = match container {
                Some(name) => {
                    let found = pod.containers.iter().find(|(known, _)| known == name);
                    found.and_then(|(_, amounts)| amounts.get(resource))
                }
                None if pod.containers.is_empty() => None,
                None => sum(pod.containers.iter(), resource).ok(),
            };
            let sample = |value| (&*pod.pod, Sample { value, from: pod.at - pod.window });
            samples.extend(value.map(sample));
        }
        match container {
            Some(name) if samples.is_empty() => Err(Failure::NoContainer(name.clone())),
            _ => Ok(Self { samples, resource, container }),
        }
    }

    pub fn values(values: &'a [(Name, i64)], context: Context<'_>) -> Result<Self, Failure> {
        if values.is_empty() {
            return Err(Failure::Empty);
        }
        let has_bearing = has_bearing(context);
        let counted = values.iter().filter(|(pod, _)| has_bearing(pod));
        let each = counted.map(|(pod, value)| (&**pod, Sample::of(*value)));
        Ok(Self { samples: each.collect(), resource: "", container: None })
    }

    /// Drops the samples that do not count, and says which pods have none that does.
    fn sift(&mut self, context: Context<'a>) -> (Silent<'a>, usize) {
        let (mut silent, mut ready) = (Silent::default(), 0);
        for pod in context.pods {
            let name = &*pod.name;
            match self.samples.get(name) {
                _ if pod.is_leaving || pod.phase == Phase::Failed => {}
                _ if pod.phase == Phase::Pending => silent.unready.push(name),
                None => silent.missing.push(name),
                Some(sample) if self.resource == "cpu" && is_warming_up(pod, sample, context) => {
                    silent.unready.push(name);
                }
                Some(_) => {
                    ready += 1;
                    continue;
                }
            }
            self.samples.remove(name);
        }
        (silent, ready)
    }

    fn request(&self, pod: &Member) -> Result<i64, Failure> {
        let lacking = |place| Failure::NoRequest {
            pod: pod.name.clone(),
            place,
            resource: self.resource.into(),
        };
        if let (Some(whole), None) = (&pod.requests.whole, self.container) {
            return whole.get(self.resource).ok_or_else(|| lacking(String::new()));
        }
        let containers = pod.requests.containers.iter();
        let counted = containers.filter(|(name, _)| self.container.is_none_or(|it| it == name));
        sum(counted, self.resource).map_err(|name| lacking(format!(" for container {name}")))
    }

    fn load(&self, goal: PodGoal, requests: &FxHashMap<&str, i64>) -> Result<Load, Failure> {
        let (mut used, mut requested, mut pods) = (0_i128, 0_i128, 0_i128);
        for (pod, sample) in &self.samples {
            let request = requests.get(pod).copied();
            if request.is_some() || matches!(goal, PodGoal::Average(_)) {
                used += i128::from(sample.value);
                requested += i128::from(request.unwrap_or(0));
                pods += 1;
            }
        }
        let average = used.checked_div(pods).ok_or(Failure::NoSamples)? as i64;
        Ok(match goal {
            PodGoal::Average(target) => {
                Load { ratio: average as f64 / target as f64, average, percent: None }
            }
            PodGoal::Utilization(target) => {
                let percent =
                    (used * 100).checked_div(requested).ok_or(Failure::NothingRequested)?;
                let percent = percent.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
                let ratio = f64::from(percent) / f64::from(target);
                Load { ratio, average, percent: Some(percent) }
            }
        })
    }
}

impl Sample {
    fn of(value: i64) -> Self {
        Self { value, ..Self::default() }
    }
}

/// Tells by a pod's name whether its sample is looked at: in corrected mode, only the target's own.
fn has_bearing(context: Context<'_>) -> impl Fn(&str) -> bool {
    let names = context.pods.iter().map(|pod| &*pod.name);
    let own: Option<FxHashSet<&str>> = context.rules.is_corrected.then(|| names.collect());
    move |pod| own.as_ref().is_none_or(|own| own.contains(pod))
}

/// The sum over some containers, or the name of one that lacks the resource.
fn sum<'a>(
    mut containers: impl Iterator<Item = &'a (Name, Amounts)>,
    resource: &str,
) -> Result<i64, &'a Name> {
    containers.try_fold(0_i64, |sum, (name, amounts)| {
        Ok(sum.saturating_add(amounts.get(resource).ok_or(name)?))
    })
}

/// Whether a pod's CPU sample may hold the work of starting.
fn is_warming_up(pod: &Member, sample: &Sample, context: Context<'_>) -> bool {
    let Some((readiness, started)) = pod.readiness.zip(pod.started) else { return true };
    let is_unready = readiness.is_ready == Some(false);
    if context.now < started + context.rules.cpu_initialization {
        is_unready || sample.from < readiness.since
    } else {
        is_unready && readiness.since < started + context.rules.readiness_delay
    }
}

pub(crate) fn per_pod<'a>(
    mut sampled: Sampled<'a>,
    goal: PodGoal,
    context: Context<'a>,
) -> Result<Proposal, Failure> {
    if context.pods.is_empty() {
        return Err(Failure::NoPods);
    }
    let (silent, ready) = sampled.sift(context);
    if sampled.samples.is_empty() {
        return Err(Failure::NoSamples);
    }
    let mut requests = FxHashMap::default();
    if matches!(goal, PodGoal::Utilization(_)) {
        for pod in context.pods {
            requests.insert(&*pod.name, sampled.request(pod)?);
        }
    }
    let load = sampled.load(goal, &requests)?;
    let is_certain = silent.missing.is_empty() && (silent.unready.is_empty() || load.ratio <= 1.0);
    let replicas = if !is_certain {
        add_stand_ins(&mut sampled, &silent, load.ratio, goal, &requests);
        let cautious = sampled.load(goal, &requests)?.ratio;
        with_caution(load.ratio, cautious, sampled.samples.len(), context)
    } else if context.rules.tolerates(load.ratio) {
        context.scale.replicas
    } else {
        context.along(load.ratio, count((load.ratio * ready as f64).ceil()))
    };
    let figures = match goal {
        PodGoal::Utilization(target) => format!("{}%/{target}%", load.percent.unwrap_or(0)),
        PodGoal::Average(target) => format!("{}/{}", decimal(load.average), decimal(target)),
    };
    let average_value = Some(show(load.average).into());
    let current = Current { value: None, average_value, average_utilization: load.percent };
    Ok(Proposal { replicas, current, figures, is_active: false })
}

/// Gives silent pods the samples that argue most against a change.
fn add_stand_ins<'a>(
    sampled: &mut Sampled<'a>,
    silent: &Silent<'a>,
    ratio: f64,
    goal: PodGoal,
    requests: &FxHashMap<&str, i64>,
) {
    if ratio > 1.0 {
        let idle = silent.missing.iter().chain(&silent.unready);
        sampled.samples.extend(idle.map(|pod| (*pod, Sample::of(0))));
    } else if ratio < 1.0 {
        for pod in &silent.missing {
            let busy = match goal {
                PodGoal::Average(target) => target,
                PodGoal::Utilization(target) => {
                    let request = requests.get(pod).copied().unwrap_or(0);
                    request.saturating_mul(target.max(100).into()) / 100
                }
            };
            sampled.samples.insert(pod, Sample::of(busy));
        }
    }
}

/// The count that the ratio with stand-ins gives, unless that is a change of mind.
fn with_caution(measured: f64, cautious: f64, samples: usize, context: Context<'_>) -> u32 {
    let current = context.scale.replicas;
    let replicas = count((cautious * samples as f64).ceil());
    let has_crossed = (measured < 1.0 && cautious > 1.0) || (measured > 1.0 && cautious < 1.0);
    let is_backwards =
        (cautious < 1.0 && replicas > current) || (cautious > 1.0 && replicas < current);
    if context.rules.tolerates(cautious) || has_crossed || is_backwards {
        current
    } else {
        replicas
    }
}
