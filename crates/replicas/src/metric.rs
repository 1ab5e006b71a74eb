//! A metric, checked: where it is read and what it is held at.

use bellows_api::autoscaler::{
    self as api, Current, MetricIdentifier, MetricStatus, MetricType, ObjectReference, Reading,
    Target, TargetType,
};
use bellows_api::{Quantity, SelectorOperator};
use bellows_model::{Name, Operator, Requirement, Selector, Usage};

use crate::schedule::Schedule;
use crate::{SpecError, TargetId};

const DEFAULT_CPU_PERCENT: u32 = 80;

/// Something to be read in the Autoscaler's namespace. Equal queries have equal answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`pods` selects pods, and `series` a metric's series")]
pub enum Query {
    /// From the resource metrics API.
    Usage { pods: Selector },
    /// From the custom metrics API, for each pod.
    Pods { metric: Name, series: Selector, pods: Selector },
    /// From the custom metrics API, for one object.
    Object { metric: Name, series: Selector, object: TargetId },
    /// From the external metrics API.
    External { metric: Name, series: Selector },
    /// From Prometheus, with the credentials in a Secret.
    Prometheus { address: Option<Name>, query: Name, secret: Option<Name> },
}

/// What a [`Query`] gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// For [`Query::Usage`].
    Usage(Vec<Usage>),
    /// For the others: thousandths, each with the name of the object that it is about, if any.
    Values(Vec<(Name, i64)>),
}

#[derive(Clone, Debug)]
pub(crate) struct Metric {
    pub r#type: MetricType,
    pub source: Source,
    /// Its short name in messages.
    pub label: String,
    /// The thousandths above which it keeps a target awake.
    pub activation: i64,
    /// The parts of its status that repeat the spec.
    identity: Reading,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Resource {
        name: Name,
        container: Option<Name>,
        goal: PodGoal,
    },
    Pods {
        metric: Name,
        series: Selector,
        average: i64,
    },
    /// One figure for the whole workload. An Object's goal is absent if its type names no field.
    Whole {
        query: Query,
        goal: Option<WholeGoal>,
    },
    Cron(Box<Schedule>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PodGoal {
    Utilization(u32),
    Average(i64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum WholeGoal {
    Value(i64),
    Average(i64),
}

impl Metric {
    pub fn compile_all(metrics: &[api::Metric]) -> Result<Vec<Self>, SpecError> {
        if metrics.is_empty() {
            let target =
                Target { average_utilization: Some(DEFAULT_CPU_PERCENT), ..<_>::default() };
            return Ok(vec![Self::resource("cpu", None, &target, "spec.metrics")?]);
        }
        let each = metrics.iter().enumerate();
        each.map(|(index, it)| Self::compile(it, &format!("spec.metrics[{index}]"))).collect()
    }

    fn compile(metric: &api::Metric, path: &str) -> Result<Self, SpecError> {
        let at = |field| format!("{path}.{field}");
        let compiled = match metric.r#type {
            MetricType::Resource => (metric.resource.as_ref())
                .map(|it| Self::resource(&it.name, None, &it.target, &at("resource"))),
            MetricType::ContainerResource => metric.container_resource.as_ref().map(|it| {
                Self::resource(&it.name, Some(&it.container), &it.target, &at("containerResource"))
            }),
            MetricType::Pods => metric.pods.as_ref().map(|it| Self::pods(it, &at("pods"))),
            MetricType::Object => metric.object.as_ref().map(|it| Self::object(it, &at("object"))),
            MetricType::External => {
                metric.external.as_ref().map(|it| Self::external(it, &at("external")))
            }
            MetricType::Prometheus => {
                metric.prometheus.as_ref().map(|it| Self::prometheus(it, &at("prometheus")))
            }
            MetricType::Cron => metric.cron.as_ref().map(|it| {
                let schedule = Box::new(Schedule::compile(it, &at("cron"))?);
                Ok(Self::new(Source::Cron(schedule), "cron", Reading::default()))
            }),
        };
        let lacks_source = || SpecError::new(path, "lacks the source that its type names; add it");
        let compiled = compiled.ok_or_else(lacks_source)??;
        let threshold = metric.activation_threshold.as_ref();
        let activation = threshold.map(|it| millis(it, &at("activationThreshold"))).transpose()?;
        Ok(Self { r#type: metric.r#type, activation: activation.unwrap_or(0), ..compiled })
    }

    fn new(source: Source, label: &str, identity: Reading) -> Self {
        Self { r#type: MetricType::Resource, source, label: label.into(), activation: 0, identity }
    }

    fn resource(
        name: &str,
        container: Option<&str>,
        target: &Target,
        path: &str,
    ) -> Result<Self, SpecError> {
        let goal = match (target.average_utilization, positives(target, path)?) {
            (Some(percent @ 1..), (_, None)) => PodGoal::Utilization(percent),
            (None, (_, Some(average))) => PodGoal::Average(average),
            _ => return Err(needs(path, "exactly one of averageUtilization and averageValue")),
        };
        let label = container.map_or_else(|| name.to_owned(), |it| format!("{name} of {it}"));
        let identity = Reading {
            name: Some(name.to_owned()),
            container: container.map(String::from),
            ..Reading::default()
        };
        let container = container.map(Name::from);
        Ok(Self::new(Source::Resource { name: name.into(), container, goal }, &label, identity))
    }

    fn pods(source: &api::PodsSource, path: &str) -> Result<Self, SpecError> {
        let average =
            positives(&source.target, path)?.1.ok_or_else(|| needs(path, "averageValue"))?;
        let (metric, series) = identify(&source.metric, path)?;
        Ok(Self::named(Source::Pods { metric, series, average }, &source.metric, None))
    }

    fn object(source: &api::ObjectSource, path: &str) -> Result<Self, SpecError> {
        let (value, average) = positives(&source.target, path)?;
        let goal = match source.target.r#type {
            TargetType::Value => value.map(WholeGoal::Value),
            TargetType::AverageValue => average.map(WholeGoal::Average),
            TargetType::Utilization => None,
        };
        let (metric, series) = identify(&source.metric, path)?;
        let described = &source.described_object;
        let query = Query::Object { metric, series, object: TargetId::of(described) };
        Ok(Self::named(Source::Whole { query, goal }, &source.metric, Some(described)))
    }

    fn external(source: &api::ExternalSource, path: &str) -> Result<Self, SpecError> {
        let (metric, series) = identify(&source.metric, path)?;
        let (query, goal) = (Query::External { metric, series }, only_goal(&source.target, path)?);
        Ok(Self::named(Source::Whole { query, goal: Some(goal) }, &source.metric, None))
    }

    fn prometheus(source: &api::PrometheusSource, path: &str) -> Result<Self, SpecError> {
        let query = Query::Prometheus {
            address: source.address.as_deref().map(Name::from),
            query: source.query.as_str().into(),
            secret: source.secret_ref.as_ref().map(|secret| secret.name.as_str().into()),
        };
        let goal = Some(only_goal(&source.target, path)?);
        Ok(Self::new(Source::Whole { query, goal }, "prometheus", Reading::default()))
    }

    fn named(source: Source, metric: &MetricIdentifier, about: Option<&ObjectReference>) -> Self {
        let (described_object, name) = (about.cloned(), &metric.name);
        let metric = Some(metric.clone());
        Self::new(source, name, Reading { metric, described_object, ..Reading::default() })
    }

    /// Whether it has a value while no pod runs.
    pub fn can_wake(&self) -> bool {
        matches!(self.source, Source::Whole { .. } | Source::Cron(_))
    }

    /// What must be read for it, given the target's selector.
    pub fn query(&self, pods: &Selector) -> Option<Query> {
        match &self.source {
            Source::Resource { .. } => Some(Query::Usage { pods: pods.clone() }),
            Source::Pods { metric, series, .. } => {
                let (metric, series, pods) = (metric.clone(), series.clone(), pods.clone());
                Some(Query::Pods { metric, series, pods })
            }
            Source::Whole { query, goal } => goal.map(|_| query.clone()),
            Source::Cron(_) => None,
        }
    }

    pub fn status(&self, current: Current) -> MetricStatus {
        let mut status = MetricStatus { r#type: format!("{:?}", self.r#type), ..<_>::default() };
        let field = match self.r#type {
            MetricType::Resource => &mut status.resource,
            MetricType::ContainerResource => &mut status.container_resource,
            MetricType::Pods => &mut status.pods,
            MetricType::Object => &mut status.object,
            MetricType::External => &mut status.external,
            MetricType::Prometheus => &mut status.prometheus,
            MetricType::Cron => &mut status.cron,
        };
        *field = Some(Box::new(Reading { current, ..self.identity.clone() }));
        status
    }
}

fn needs(path: &str, what: &str) -> SpecError {
    SpecError::new(format!("{path}.target"), format!("needs {what}"))
}

fn millis(quantity: &Quantity, field: &str) -> Result<i64, SpecError> {
    let read = quantity.text().parse::<bellows_model::Quantity>();
    read.map(bellows_model::Quantity::millis).map_err(|error| SpecError::new(field, error))
}

/// A target's `value` and `averageValue`.
fn positives(target: &Target, path: &str) -> Result<(Option<i64>, Option<i64>), SpecError> {
    let positive = |quantity: &Option<Quantity>, name| {
        let field = format!("{path}.target.{name}");
        match quantity.as_ref().map(|it| millis(it, &field)).transpose()? {
            Some(..=0) => Err(SpecError::new(field, "must be above 0")),
            amount => Ok(amount),
        }
    };
    Ok((positive(&target.value, "value")?, positive(&target.average_value, "averageValue")?))
}

fn only_goal(target: &Target, path: &str) -> Result<WholeGoal, SpecError> {
    match positives(target, path)? {
        (Some(value), None) => Ok(WholeGoal::Value(value)),
        (None, Some(average)) => Ok(WholeGoal::Average(average)),
        _ => Err(needs(path, "exactly one of value and averageValue")),
    }
}

/// A metric's name, and the selector of its series.
fn identify(metric: &MetricIdentifier, path: &str) -> Result<(Name, Selector), SpecError> {
    let selector = metric.selector.clone().unwrap_or_default();
    let labels = selector.match_labels.into_iter().map(|(key, it)| Requirement::equals(key, it));
    let expressions = selector.match_expressions.into_iter().map(|it| Requirement {
        key: it.key.into(),
        operator: match it.operator {
            SelectorOperator::In => Operator::In,
            SelectorOperator::NotIn => Operator::NotIn,
            SelectorOperator::Exists => Operator::Exists,
            SelectorOperator::DoesNotExist => Operator::DoesNotExist,
        },
        values: it.values.into_iter().map(Name::from).collect(),
    });
    let series: Selector = labels.chain(expressions).collect();
    match series.requirements().iter().find(|it| !it.is_well_formed()) {
        None => Ok((metric.name.as_str().into(), series)),
        Some(wrong) => Err(SpecError::new(
            format!("{path}.metric.selector"),
            format!(
                "{:?} is no label requirement; use up to 63 letters, digits, '-', '_' and '.', \
                 and give values for In and NotIn only",
                wrong.to_string()
            ),
        )),
    }
}
