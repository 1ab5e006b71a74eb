//! Names one figure that the metrics APIs serve.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;

use crate::Kind;
use crate::objects::{key_of, split_key};

/// The metric that stands for all of `metrics.k8s.io`, for faults and counts of reads.
pub const USAGE: &str = "resource usage";

/// One figure. Apps, objects and external metrics are named by [key](crate::objects::key).
#[derive(Clone, Debug)]
#[must_use]
pub struct Series {
    /// The key of the metric that it is served under.
    pub(super) metric: String,
    pub(super) subject: Subject,
    pub(super) sampled: Option<(Timestamp, Duration)>,
}

/// What sets a series apart from the others of its metric.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    /// The plural of the kind that it describes; empty for an external series.
    pub plural: &'static str,
    /// Empty for all pods of the app, which therefore sort before single ones.
    pub name: String,
    pub app: String,
    pub container: String,
    pub resource: String,
    pub labels: BTreeMap<String, String>,
}

impl Series {
    /// The CPU that container `main` uses in each running pod that is labelled `app=APP`.
    pub fn cpu(app: &str) -> Self {
        Self::usage(app, "cpu")
    }

    /// Like [`Self::cpu`], for any resource.
    pub fn usage(app: &str, resource: &str) -> Self {
        let mut series = Self::pods(app, USAGE).container("main");
        series.subject.resource = resource.into();
        series
    }

    /// A custom metric of each running pod that is labelled `app=APP`.
    pub fn pods(app: &str, metric: &str) -> Self {
        let (namespace, app) = split_key(app);
        let subject = Subject { plural: Kind::POD.plural, app: app.into(), ..Subject::default() };
        Self { metric: key_of(namespace, metric), subject, sampled: None }
    }

    /// A custom metric of one object, which need not exist.
    pub fn object(kind: Kind, key: &str, metric: &str) -> Self {
        let (namespace, name) = if kind == Kind::NAMESPACE { (key, key) } else { split_key(key) };
        let subject = Subject { plural: kind.plural, name: name.into(), ..Subject::default() };
        Self { metric: key_of(namespace, metric), subject, sampled: None }
    }

    /// A series of an external metric.
    pub fn external(metric: &str) -> Self {
        Self { metric: tidy(metric), subject: Subject::default(), sampled: None }
    }

    /// Narrows it to one pod of the app, for which it is served whatever the pod's state, and
    /// even if there is no such pod. It overrides the app's figure.
    pub fn pod(mut self, name: &str) -> Self {
        self.subject.name = name.into();
        self
    }

    /// Names another container than `main`.
    pub fn container(mut self, name: &str) -> Self {
        self.subject.container = name.into();
        self
    }

    /// Adds a label, for the metric's selector.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.subject.labels.insert(key.into(), value.into());
        self
    }

    /// Dates the sample. Otherwise it is taken as it is read, over a window of a second.
    pub fn sampled(mut self, at: Timestamp, window: Duration) -> Self {
        self.sampled = Some((at, window));
        self
    }
}

impl fmt::Display for Series {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Subject { name, app, container, resource, labels, .. } = &self.subject;
        write!(out, "{}", self.metric)?;
        for part in [app, name, container, resource].into_iter().filter(|it| !it.is_empty()) {
            write!(out, " {part}")?;
        }
        labels.iter().try_for_each(|(key, value)| write!(out, " {key}={value}"))?;
        self.sampled.map_or(Ok(()), |(at, _)| write!(out, " at {at}"))
    }
}

/// A key without a needless `default/`.
pub(super) fn tidy(key: &str) -> String {
    let (namespace, name) = split_key(key);
    key_of(namespace, name)
}
