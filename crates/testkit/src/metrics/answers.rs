//! Which series a read asks for, and how each API writes them.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::selector::Selector;
use super::series::{Subject, USAGE};
use super::server::Refusal;
use super::{Figure, Sample};
use crate::objects::{is_ready, is_terminating, items, key_of, name};
use crate::{Api, Kind};

pub(super) const RESOURCE: &str = "metrics.k8s.io";
pub(super) const CUSTOM: &str = "custom.metrics.k8s.io";
pub(super) const EXTERNAL: &str = "external.metrics.k8s.io";
const EVERY_POD: &str = "*";

pub(super) struct Question<'a> {
    group: &'a str,
    version: &'a str,
    namespace: &'a str,
    metric: &'a str,
    plural: &'a str,
    name: &'a str,
    pod_selector: &'a str,
    series_selector: Selector,
}

/// A series's value for one object.
struct Row<'a> {
    name: &'a str,
    subject: &'a Subject,
    quantity: String,
    at: String,
    window_seconds: u64,
}

impl<'a> Question<'a> {
    pub fn parse(
        group: &'a str,
        version: &'a str,
        namespace: &'a str,
        rest: &'a str,
        query: &'a HashMap<String, String>,
    ) -> Result<Self, Refusal> {
        let (plural, name, metric) = match (group, &rest.split('/').collect::<Vec<_>>()[..]) {
            (RESOURCE, ["pods"]) => ("pods", EVERY_POD, USAGE),
            (CUSTOM, &["metrics", metric]) => ("namespaces", namespace, metric),
            (CUSTOM, &[resource, name, metric]) => {
                (resource.split('.').next().unwrap_or_default(), name, metric)
            }
            (EXTERNAL, &[metric]) => ("", "", metric),
            _ => return Err(Refusal::NotFound(format!("{group} does not serve {rest}"))),
        };
        let parameter = |name| query.get(name).map_or("", String::as_str);
        let of_series = if group == EXTERNAL { "labelSelector" } else { "metricLabelSelector" };
        let series_selector = Selector::parse(parameter(of_series));
        let pod_selector = parameter("labelSelector");
        Ok(Self { group, version, namespace, metric, plural, name, pod_selector, series_selector })
    }

    pub fn key(&self) -> String {
        key_of(self.namespace, self.metric)
    }

    pub async fn answer(
        &self,
        api: &Api,
        series: &BTreeMap<Subject, Sample>,
    ) -> Result<Value, Refusal> {
        let series = series.iter().filter(|(subject, _)| self.asks_for(subject));
        let of_whole_app = |subject: &Subject| self.name == EVERY_POD && subject.name.is_empty();
        let pods = if series.clone().any(|(subject, _)| of_whole_app(subject)) {
            self.running_pods(api).await?
        } else {
            Value::Null
        };
        let mut rows = Vec::new();
        for (subject, sample) in series {
            if of_whole_app(subject) {
                rows.extend(rows_of_app(subject, sample, items(&pods["items"])));
            } else {
                rows.push(Row::new(&subject.name, subject, sample, 1.0));
            }
        }
        let (kind, items) = match self.group {
            RESOURCE => ("PodMetricsList", self.usage(&rows)),
            CUSTOM if rows.is_empty() && self.name != EVERY_POD => {
                return Err(Refusal::NotFound(format!("{} has no {}", self.name, self.metric)));
            }
            CUSTOM => ("MetricValueList", self.custom(&rows)),
            _ => ("ExternalMetricValueList", self.external(&rows)),
        };
        let api_version = format!("{}/{}", self.group, self.version);
        Ok(json!({"apiVersion": api_version, "kind": kind, "metadata": {}, "items": items}))
    }

    fn asks_for(&self, subject: &Subject) -> bool {
        let named = match self.name {
            EVERY_POD => Selector::parse(self.pod_selector).admits("app", &subject.app),
            name => name == subject.name,
        };
        named && subject.plural == self.plural && self.series_selector.matches(&subject.labels)
    }

    async fn running_pods(&self, api: &Api) -> Result<Value, Refusal> {
        let path = format!(
            "{}?fieldSelector=status.phase%3DRunning&labelSelector={}",
            Kind::POD.collection(Some(self.namespace)),
            utf8_percent_encode(self.pod_selector, NON_ALPHANUMERIC),
        );
        let pods = api.call(Method::GET, &path, None).await;
        pods.map_err(|error| Refusal::Internal(error.to_string()))
    }

    fn usage(&self, rows: &[Row]) -> Vec<Value> {
        let mut pods = BTreeMap::<&str, (&Row, BTreeMap<&str, Value>)>::new();
        for row in rows {
            let (latest, containers) = pods.entry(row.name).or_insert((row, BTreeMap::new()));
            *latest = row;
            let usage = containers.entry(&row.subject.container).or_default();
            usage[&row.subject.resource] = row.quantity.as_str().into();
        }
        let item = |(row, containers): (&Row, BTreeMap<&str, Value>)| {
            let container = |(name, usage)| json!({"name": name, "usage": usage});
            json!({
                "metadata": {"name": row.name, "namespace": self.namespace},
                "timestamp": row.at,
                "window": format!("{}s", row.window_seconds),
                "containers": containers.into_iter().map(container).collect::<Value>(),
            })
        };
        pods.into_values().map(item).collect()
    }

    /// An object has one value: of several series that match, the last.
    fn custom(&self, rows: &[Row]) -> Vec<Value> {
        let objects: BTreeMap<_, _> = rows.iter().map(|row| (row.name, row)).collect();
        let kind = Kind::ALL.iter().find(|kind| kind.plural == self.plural).map(|kind| kind.name);
        let item = |row: &Row| {
            let object = json!({"kind": kind, "namespace": self.namespace, "name": row.name});
            let mut item =
                json!({"describedObject": object, "timestamp": row.at, "value": row.quantity});
            if self.version == "v1beta1" {
                item["metricName"] = self.metric.into();
                item["window"] = row.window_seconds.into();
            } else {
                item["metric"] = json!({"name": self.metric});
                item["windowSeconds"] = row.window_seconds.into();
            }
            item
        };
        objects.into_values().map(item).collect()
    }

    fn external(&self, rows: &[Row]) -> Vec<Value> {
        let item = |row: &Row| {
            json!({
                "metricName": self.metric,
                "metricLabels": row.subject.labels,
                "timestamp": row.at,
                "value": row.quantity,
            })
        };
        rows.iter().map(item).collect()
    }
}

fn rows_of_app<'a>(subject: &'a Subject, sample: &Sample, pods: &'a [Value]) -> Vec<Row<'a>> {
    let pods = pods.iter().filter(|pod| pod["metadata"]["labels"]["app"] == subject.app);
    let serves = |pod: &Value| is_ready(pod) && !is_terminating(pod);
    let serving = pods.clone().filter(|pod| serves(pod)).count();
    let share = |pod| if serves(pod) { 1.0 / serving as f64 } else { 0.0 };
    pods.map(|pod| Row::new(name(pod), subject, sample, share(pod))).collect()
}

impl<'a> Row<'a> {
    fn new(name: &'a str, subject: &'a Subject, sample: &Sample, share: f64) -> Self {
        let in_thousandths = |value: f64| format!("{:.0}m", value * 1000.0);
        let quantity = match &sample.figure {
            Figure::Fixed(quantity) => quantity.clone(),
            Figure::Computed(value) => in_thousandths(value()),
            Figure::Shared(total) => in_thousandths(total() * share),
        };
        let (at, window) = sample.sampled.unwrap_or((Timestamp::now(), Duration::from_secs(1)));
        Self { name, subject, quantity, at: format!("{at:.0}"), window_seconds: window.as_secs() }
    }
}
