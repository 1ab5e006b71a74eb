//! The resource, custom and external metrics APIs, served through the real API server.

mod answers;
mod registration;
mod selector;
mod series;
mod server;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

pub use self::series::{Series, USAGE};
use self::series::{Subject, tidy};
use crate::wait::OrFail;
use crate::{Api, Cluster};

/// What metrics-server and the metrics adapters serve, with figures that the test sets.
///
/// ```no_run
/// use bellows_testkit::{Cluster, MetricsApis, Series};
///
/// # async fn example(cluster: &Cluster) -> anyhow::Result<()> {
/// let metrics = MetricsApis::start(cluster).await?;
/// metrics.set(Series::cpu("web"), "750m");
/// metrics.set(Series::external("queue").label("topic", "mail"), 30);
/// metrics.fail("queue");
/// # Ok(())
/// # }
/// ```
///
/// Faults and reads name a metric by [key](crate::objects::key); that of all usage is [`USAGE`].
pub struct MetricsApis {
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

struct Shared {
    api: Api,
    custom_version: &'static str,
    state: Mutex<State>,
    mended: Notify,
}

#[derive(Default)]
struct State {
    metrics: HashMap<String, Metric>,
    delay: Duration,
}

#[derive(Default)]
struct Metric {
    series: BTreeMap<Subject, Sample>,
    fault: Option<Fault>,
    reads: Vec<Instant>,
}

#[derive(Clone)]
struct Sample {
    figure: Figure,
    sampled: Option<(Timestamp, Duration)>,
}

#[derive(Clone)]
enum Figure {
    Fixed(String),
    Computed(Arc<dyn Fn() -> f64 + Send + Sync>),
    Shared(Arc<dyn Fn() -> f64 + Send + Sync>),
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Fail,
    Hang,
    Delay(Duration),
}

impl MetricsApis {
    /// Serves the three APIs, and waits until the API server offers them.
    pub async fn start(cluster: &Cluster) -> Result<Self> {
        Self::serve(cluster, "v1beta2").await
    }

    /// Like [`Self::start`], with custom metrics only in v1beta1, as older adapters serve them.
    pub async fn start_v1beta1(cluster: &Cluster) -> Result<Self> {
        Self::serve(cluster, "v1beta1").await
    }

    async fn serve(cluster: &Cluster, custom_version: &'static str) -> Result<Self> {
        let api = cluster.api().clone();
        let shared = Shared { api, custom_version, state: Mutex::default(), mended: Notify::new() };
        let shared = Arc::new(shared);
        let (port, server) = server::start(cluster, shared.clone()).await?;
        let apis = Self { shared, server };
        registration::register(&apis.shared, port).await?;
        Ok(apis)
    }

    /// Takes the three APIs off the API server, as if nothing provided them.
    pub async fn unregister(&self) {
        registration::unregister(&self.shared).await.or_fail();
    }

    /// Sets a series to a quantity, such as `30` or `"750m"`.
    pub fn set(&self, series: Series, quantity: impl Display) {
        self.set_all([(series, Some(quantity.to_string()))]);
    }

    /// Removes a series.
    pub fn remove(&self, series: Series) {
        self.set_all([(series, None)]);
    }

    /// Sets or removes several series, so that no read sees only some of the changes.
    pub fn set_all(&self, changes: impl IntoIterator<Item = (Series, Option<String>)>) {
        let mut state = self.shared.state();
        for (series, quantity) in changes {
            state.put(series, quantity.map(Figure::Fixed));
        }
    }

    /// Has a series worked out at each read.
    pub fn compute(&self, series: Series, value: impl Fn() -> f64 + Send + Sync + 'static) {
        self.shared.state().put(series, Some(Figure::Computed(Arc::new(value))));
    }

    /// Spreads a load evenly over the ready pods of an app. Its other running pods get 0.
    pub fn share(&self, series: Series, total: impl Fn() -> f64 + Send + Sync + 'static) {
        self.shared.state().put(series, Some(Figure::Shared(Arc::new(total))));
    }

    /// Answers reads of a metric with status 500 until it is mended.
    pub fn fail(&self, metric: &str) {
        self.set_fault(metric, Some(Fault::Fail));
    }

    /// Holds reads of a metric until it is mended.
    pub fn hang(&self, metric: &str) {
        self.set_fault(metric, Some(Fault::Hang));
    }

    /// Answers reads of a metric this much later, until it is mended.
    pub fn delay(&self, metric: &str, by: Duration) {
        self.set_fault(metric, Some(Fault::Delay(by)));
    }

    /// Answers every read this much later.
    pub fn delay_all(&self, by: Duration) {
        self.shared.state().delay = by;
    }

    /// Ends a metric's fault.
    pub fn mend(&self, metric: &str) {
        self.set_fault(metric, None);
    }

    /// When each read of a metric arrived.
    pub fn reads(&self, metric: &str) -> Vec<Instant> {
        self.shared.state().metric(metric).reads.clone()
    }

    fn set_fault(&self, metric: &str, fault: Option<Fault>) {
        self.shared.state().metric(metric).fault = fault;
        self.shared.mended.notify_waiters();
    }
}

impl Drop for MetricsApis {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each API's group and version.
    fn apis(&self) -> [(&'static str, &'static str); 3] {
        [
            (answers::RESOURCE, "v1beta1"),
            (answers::CUSTOM, self.custom_version),
            (answers::EXTERNAL, "v1beta1"),
        ]
    }
}

impl State {
    fn metric(&mut self, key: &str) -> &mut Metric {
        self.metrics.entry(tidy(key)).or_default()
    }

    fn put(&mut self, series: Series, figure: Option<Figure>) {
        let Series { metric, subject, sampled } = series;
        let known = &mut self.metric(&metric).series;
        match figure {
            Some(figure) => known.insert(subject, Sample { figure, sampled }),
            None => known.remove(&subject),
        };
    }
}
