//! Reading metrics: concurrently, with a deadline, and once for all who ask the same.

use std::sync::Arc;
use std::time::Duration;

use bellows_ingest::metrics::{read_usage, read_values};
use bellows_model::{Human, Name, Selector};
use bellows_replicas::{Answer, Query, TargetId};
use serde_json::value::RawValue;
use tokio::time::{Instant, timeout};

use super::discovery::Discovery;
use super::lanes::Lanes;
use super::prometheus::Prometheus;
use crate::api::{Api, encode};
use crate::report::Board;
use crate::shared::Shared;

const DEADLINE: Duration = Duration::from_secs(10);
const LONGEST_REUSE: Duration = Duration::from_secs(5);
/// Each read in flight holds a connection. One metric may take half of its source's.
const READS_OF_A_SOURCE: usize = 256;
const READS_OF_A_METRIC: usize = 128;

const RESOURCE: MetricsApi =
    MetricsApi { group: "metrics.k8s.io", versions: &["v1beta1"], server: "metrics-server" };
const CUSTOM: MetricsApi = MetricsApi {
    group: "custom.metrics.k8s.io",
    versions: &["v1beta2", "v1beta1"],
    server: "an adapter for custom metrics",
};
const EXTERNAL: MetricsApi = MetricsApi {
    group: "external.metrics.k8s.io",
    versions: &["v1beta1"],
    server: "an adapter for external metrics",
};

struct MetricsApi {
    group: &'static str,
    versions: &'static [&'static str],
    /// What to install where it is missing.
    server: &'static str,
}

pub type Reply = Arc<Result<Answer, String>>;

pub struct Sources {
    api: Api,
    discovery: Arc<Discovery>,
    prometheus: Prometheus,
    replies: Shared<(Name, Query), Reply>,
    by_source: Lanes,
    by_metric: Lanes,
    board: Arc<Board>,
}

impl Sources {
    pub fn new(api: Api, discovery: Arc<Discovery>, allowed: &[String], board: Arc<Board>) -> Self {
        Self {
            prometheus: Prometheus::new(api.clone(), allowed.to_vec()),
            api,
            discovery,
            replies: Shared::new(LONGEST_REUSE),
            by_source: Lanes::new(READS_OF_A_SOURCE),
            by_metric: Lanes::new(READS_OF_A_METRIC),
            board,
        }
    }

    /// Reads a metric, unless somebody has begun to within `max_age`.
    pub async fn read(&self, namespace: &Name, query: &Query, max_age: Duration) -> Reply {
        let is_anonymous = matches!(query, Query::Prometheus { secret: None, .. });
        let scope = if is_anonymous { Name::default() } else { namespace.clone() };
        let read = async {
            let (began, (source, ..)) = (Instant::now(), lanes_of(query));
            let silent = |_| Err(format!("{source} did not answer within {}", Human(DEADLINE)));
            let result =
                timeout(DEADLINE, self.fetch(namespace, query)).await.unwrap_or_else(silent);
            self.board.autoscalers().record_read(source, began.elapsed(), result.is_err());
            Arc::new(result)
        };
        self.replies.get((scope, query.clone()), max_age, read).await
    }

    async fn fetch(&self, namespace: &Name, query: &Query) -> Result<Answer, String> {
        let (source, address, metric) = lanes_of(query);
        let _of_metric = self.by_metric.enter(format!("{source} {address} {metric}")).await;
        let _of_source = self.by_source.enter(format!("{source} {address}")).await;
        let (api, path) = match query {
            Query::Prometheus { address, query, secret } => {
                let (address, secret) = (address.as_deref(), secret.as_ref());
                let value = self.prometheus.ask(namespace, address, secret, query).await?;
                return Ok(Answer::Values(vec![(Name::default(), value)]));
            }
            Query::Usage { pods } => (RESOURCE, with("pods", &[("labelSelector", pods)])),
            Query::Pods { metric, series, pods } => {
                let selectors = [("labelSelector", pods), ("metricLabelSelector", series)];
                (CUSTOM, with(&format!("pods/*/{}", encode(metric)), &selectors))
            }
            Query::Object { metric, series, object } => {
                let path = format!("{}/{}", self.subject(object).await?, encode(metric));
                (CUSTOM, with(&path, &[("metricLabelSelector", series)]))
            }
            Query::External { metric, series } => {
                (EXTERNAL, with(&encode(metric).to_string(), &[("labelSelector", series)]))
            }
        };
        let json = self.get(&api, namespace, &path).await?;
        let answer = match query {
            Query::Usage { .. } => read_usage(json.get()).map(Answer::Usage),
            _ => read_values(json.get()).map(Answer::Values),
        };
        match (query, answer.map_err(|error| format!("{source}: {error}"))?) {
            (Query::Object { .. }, Answer::Values(values)) if values.len() > 1 => {
                Err(format!("{source} gave {} values for one object", values.len()))
            }
            (_, answer) => Ok(answer),
        }
    }

    /// How the custom metrics API names an object. A Namespace is always the Autoscaler's own.
    async fn subject(&self, object: &TargetId) -> Result<String, String> {
        if object.group.is_empty() && &*object.kind == "Namespace" {
            return Ok("metrics".to_owned());
        }
        let plural = self.discovery.locate(&object.group, &object.kind).await?.plural;
        let resource = format!("{plural}.{}", object.group);
        Ok(format!("{}/{}", encode(resource.trim_end_matches('.')), encode(&object.name)))
    }

    async fn get(
        &self,
        api: &MetricsApi,
        namespace: &str,
        path: &str,
    ) -> Result<Box<RawValue>, String> {
        let MetricsApi { group, versions, server } = api;
        let served = self.discovery.versions(group).await.map_err(|error| error.to_string())?;
        let version = served.iter().find(|version| versions.contains(&version.as_str()));
        let version = version.ok_or_else(|| format!("{group} is not served; install {server}"))?;
        let path = format!("/apis/{group}/{version}/namespaces/{}/{path}", encode(namespace));
        self.api.get(&path).await.map_err(|error| format!("{group}: {error}"))
    }
}

/// A query's source, that source's address, and the name of its metric.
fn lanes_of(query: &Query) -> (&'static str, &str, &str) {
    match query {
        Query::Usage { .. } => (RESOURCE.group, "", ""),
        Query::Pods { metric, .. } | Query::Object { metric, .. } => (CUSTOM.group, "", metric),
        Query::External { metric, .. } => (EXTERNAL.group, "", metric),
        Query::Prometheus { address, query, .. } => {
            ("Prometheus", address.as_deref().unwrap_or("").trim_end_matches('/'), query)
        }
    }
}

/// A path with those of the selectors that select anything out.
fn with(path: &str, selectors: &[(&str, &Selector)]) -> String {
    let given = selectors.iter().filter(|(_, selector)| !selector.is_empty());
    let pair =
        |(name, selector): &(&str, &Selector)| format!("{name}={}", encode(&selector.to_string()));
    let parameters = given.map(pair).collect::<Vec<_>>().join("&");
    if parameters.is_empty() { path.to_owned() } else { format!("{path}?{parameters}") }
}
