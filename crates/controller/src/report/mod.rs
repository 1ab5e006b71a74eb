//! What Bellows shows of itself: the status ConfigMap, events, metrics and the health check.

mod autoscalers;
mod decisions;
mod events;
mod exposition;
mod groups;
mod health;
mod journal;
mod metrics;
mod notices;
mod pools;
mod publication;
mod status;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use bellows_engine::{Status, Task};
use bellows_model::{KnownGroup, Time};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};

use self::autoscalers::AutoscalerMetrics;
pub use self::decisions::Decision;
use self::decisions::Decisions;
pub use self::events::{Involved, SharedUid};
use self::exposition::Page;
pub use self::groups::GroupRecord;
use self::health::{Health, Patience};
pub use self::journal::{Entry, Journal};
use self::metrics::Metrics;
pub use self::notices::{ConfigMaps, Notifier};
use self::pools::PoolMetrics;
pub use self::publication::{Publication, Publisher, REPORT_KEY};
pub use self::status::{StatusText, write_statuses};
use crate::window::Lookout;
use crate::{Error, Options, lock};

/// Where the engine's thread posts what others show, so that they never wait for the engine.
pub struct Board {
    pub lookout: Lookout,
    health: Mutex<Health>,
    metrics: Mutex<Metrics>,
    autoscalers: Mutex<AutoscalerMetrics>,
    pools: Mutex<PoolMetrics>,
    status: watch::Sender<Option<Status>>,
    /// `None` until the cluster and the cloud have been read.
    groups: Mutex<Option<Arc<[KnownGroup]>>>,
    decisions: Mutex<Decisions>,
    removals: Notify,
}

impl Board {
    pub fn new(options: &Options) -> Self {
        let patience = Patience {
            startup: options.max_startup_time,
            failing: options.max_failing_time,
            inactivity: options.max_inactivity,
        };
        let metrics = Metrics::new(options.settings.limits.clone(), options.per_group_metrics);
        Self {
            lookout: Lookout::default(),
            health: Mutex::new(Health::new(patience, Instant::now())),
            metrics: Mutex::new(metrics),
            autoscalers: Mutex::default(),
            pools: Mutex::default(),
            status: watch::Sender::new(None),
            groups: Mutex::default(),
            decisions: Mutex::default(),
            removals: Notify::new(),
        }
    }

    pub fn stand_by(&self) {
        lock(&self.health).stand_by();
    }

    pub fn lead(&self) {
        lock(&self.health).lead(Instant::now());
    }

    /// Names what holds up the start.
    pub fn set_trouble(&self, trouble: String) {
        self.lookout.set_trouble(trouble.clone());
        lock(&self.health).set_trouble(trouble);
    }

    pub fn publish(&self, status: Status) {
        lock(&self.health).observe(&status, Instant::now());
        self.lookout.observe(&status);
        self.status.send_replace(Some(status));
    }

    pub fn publish_groups(&self, groups: Vec<KnownGroup>) {
        *lock(&self.groups) = Some(groups.into());
    }

    fn groups(&self) -> Option<Arc<[KnownGroup]>> {
        lock(&self.groups).clone()
    }

    fn record_decision(&self, decision: Decision) {
        let removes_nodes = decision.removes_nodes();
        if lock(&self.decisions).add(decision) && removes_nodes {
            self.removals.notify_one();
        }
    }

    fn restore_decisions(&self, earlier: Vec<Decision>) {
        lock(&self.decisions).restore(earlier);
    }

    /// The journal, with the oldest first.
    pub fn decisions(&self) -> Vec<Decision> {
        lock(&self.decisions).all()
    }

    pub fn record_task(&self, task: Task, took: Duration, now: Time) {
        lock(&self.metrics).record_task(task, took, now);
    }

    pub fn autoscalers(&self) -> MutexGuard<'_, AutoscalerMetrics> {
        lock(&self.autoscalers)
    }

    pub fn pools(&self) -> MutexGuard<'_, PoolMetrics> {
        lock(&self.pools)
    }

    pub fn statuses(&self) -> watch::Receiver<Option<Status>> {
        self.status.subscribe()
    }
}

/// Binds the address, and returns the server to run.
pub async fn listen(
    address: SocketAddr,
    board: Arc<Board>,
) -> Result<impl Future<Output = std::io::Result<()>>, Error> {
    let listener = TcpListener::bind(address).await.map_err(|error| {
        Error::failed(format!("cannot listen on {address}: {error}; choose another --address"))
    })?;
    let bound = listener.local_addr().unwrap_or(address);
    tracing::info!("serving /metrics and /health-check on {bound}");
    let routes = Router::new()
        .route("/metrics", get(serve_metrics))
        .route("/health-check", get(serve_health))
        .with_state(board);
    Ok(axum::serve(listener, routes).into_future())
}

async fn serve_metrics(State(board): State<Arc<Board>>) -> impl IntoResponse {
    let status = board.status.borrow().clone();
    let mut own = Page::default();
    lock(&board.health).add_to(&mut own);
    board.autoscalers().add_to(&mut own);
    board.pools().add_to(&mut own);
    let text = format!("{}{own}", lock(&board.metrics).render(status.as_ref()));
    ([(CONTENT_TYPE, exposition::CONTENT_TYPE)], text)
}

async fn serve_health(State(board): State<Arc<Board>>) -> (StatusCode, String) {
    match lock(&board.health).check(Instant::now()) {
        Ok(text) => (StatusCode::OK, text),
        Err(text) => (StatusCode::INTERNAL_SERVER_ERROR, text),
    }
}
