//! What one metric reads, given its load.

use std::time::Duration;

use bellows_api::autoscaler::{Metric, MetricType, Target, TargetType};
use bellows_model::{Amounts, Name, Quantity, Resource, Resources, Time, Usage};
use bellows_replicas::Answer;

/// What a resource sample covers. A pod's CPU counts once it has been ready for so long.
const SAMPLE_WINDOW: Duration = Duration::from_secs(15);
const DEFAULT_CPU_PERCENT: u32 = 80;

pub(super) struct Gauge {
    /// What a load calls it.
    pub name: Name,
    source: Source,
    target: Target,
    /// The thousandths above which it is over its target: for each ready pod, and in all.
    threshold: (f64, f64),
    /// Thousandths, by time. Before the first it reads zero.
    pub points: Vec<(Duration, i64)>,
}

enum Source {
    Resource { container: Name },
    Pods,
    Total,
    Prometheus { query: String },
}

impl Gauge {
    /// `None` for a Cron, which reads nothing.
    pub fn of(metric: &Metric) -> Option<Self> {
        let resource = |container: &str| Source::Resource { container: container.into() };
        Some(match metric.r#type {
            MetricType::Resource => {
                let it = metric.resource.as_ref()?;
                Self::new(&it.name, resource(""), &it.target)
            }
            MetricType::ContainerResource => {
                let it = metric.container_resource.as_ref()?;
                Self::new(&it.name, resource(&it.container), &it.target)
            }
            MetricType::Pods => {
                let it = metric.pods.as_ref()?;
                Self::new(&it.metric.name, Source::Pods, &it.target)
            }
            MetricType::Object => {
                let it = metric.object.as_ref()?;
                Self::new(&it.metric.name, Source::Total, &it.target)
            }
            MetricType::External => {
                let it = metric.external.as_ref()?;
                Self::new(&it.metric.name, Source::Total, &it.target)
            }
            MetricType::Prometheus => {
                let it = metric.prometheus.as_ref()?;
                Self::new("prometheus", Source::Prometheus { query: it.query.clone() }, &it.target)
            }
            MetricType::Cron => return None,
        })
    }

    /// That of an Autoscaler which lists no metric.
    pub fn of_default_cpu() -> Self {
        let target = Target { average_utilization: Some(DEFAULT_CPU_PERCENT), ..Target::default() };
        Self::new("cpu", Source::Resource { container: "".into() }, &target)
    }

    fn new(name: &str, source: Source, target: &Target) -> Self {
        let (name, target) = (name.into(), target.clone());
        Self { name, source, target, threshold: (0.0, 0.0), points: Vec::new() }
    }

    pub fn is_called(&self, name: &str) -> bool {
        *self.name == *name || matches!(&self.source, Source::Prometheus { query } if query == name)
    }

    /// For a resource metric, its container and what a pod requests of it, in thousandths.
    pub fn request(&self, requests: &Resources) -> Option<(Name, i64)> {
        let Source::Resource { container } = &self.source else { return None };
        let resource = Resource::named(&self.name);
        let per_unit = if resource == Resource::Cpu { 1 } else { 1000 };
        Some((container.clone(), requests.get(&resource).saturating_mul(per_unit)))
    }

    /// Works out from what load on it is over its target, for pods of this size.
    pub fn calibrate(&mut self, requests: &Resources, tolerance: f64) -> Result<(), String> {
        let millis = |quantity: &Option<bellows_api::Quantity>| {
            Some(quantity.as_ref()?.text().parse::<Quantity>().ok()?.millis() as f64)
        };
        let (value, average) = (millis(&self.target.value), millis(&self.target.average_value));
        let is_total = matches!(self.source, Source::Total | Source::Prometheus { .. })
            && (average.is_none() || self.target.r#type == TargetType::Value);
        let (each, total) =
            match (self.request(requests).zip(self.target.average_utilization), value) {
                (Some(((_, 0), _)), _) => {
                    let name = &self.name;
                    return Err(format!(
                        "its pods request no {name}; add a request, or target an averageValue"
                    ));
                }
                (Some(((_, request), percent)), _) => {
                    (request as f64 * f64::from(percent) / 100.0, 0.0)
                }
                (None, Some(value)) if is_total => (0.0, value),
                (None, _) => (average.unwrap_or(0.0), 0.0),
            };
        self.threshold = (each * (1.0 + tolerance), total * (1.0 + tolerance));
        Ok(())
    }

    fn points_until(&self, elapsed: Duration) -> usize {
        self.points.partition_point(|(at, _)| *at <= elapsed)
    }

    fn total(&self, elapsed: Duration) -> i64 {
        self.points[..self.points_until(elapsed)].last().map_or(0, |(_, value)| *value)
    }

    pub fn next_turn(&self, elapsed: Duration) -> Option<Duration> {
        self.points.get(self.points_until(elapsed)).map(|(at, _)| *at)
    }

    pub fn is_over_target(&self, elapsed: Duration, ready_pods: usize) -> bool {
        let (each, total) = self.threshold;
        self.total(elapsed) as f64 > each * ready_pods as f64 + total
    }

    /// About how many pods its load needs, where the target is one for each pod.
    pub fn pods_needed(&self, elapsed: Duration) -> u32 {
        let (each, _) = self.threshold;
        if each > 0.0 { (self.total(elapsed) as f64 / each) as u32 } else { 0 }
    }

    pub fn answer(&self, elapsed: Duration, ready: &[&Name], now: Time) -> Answer {
        let total = self.total(elapsed);
        let share = total / ready.len().max(1) as i64;
        let ready = ready.iter().map(|pod| Name::clone(pod));
        match &self.source {
            Source::Resource { container } => {
                let containers =
                    vec![(container.clone(), Amounts(vec![(self.name.clone(), share)]))];
                let usage = |pod| Usage {
                    pod,
                    at: now,
                    window: SAMPLE_WINDOW,
                    containers: containers.clone(),
                };
                Answer::Usage(ready.map(usage).collect())
            }
            Source::Pods => Answer::Values(ready.map(|pod| (pod, share)).collect()),
            Source::Total | Source::Prometheus { .. } => {
                Answer::Values(vec![(Name::default(), total)])
            }
        }
    }
}
