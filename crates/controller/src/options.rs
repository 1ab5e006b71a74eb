//! What the command line hands over.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bellows_engine::Settings;
use bellows_pools::manifests::Network;
use bellows_replicas::Defaults;

/// How to reach the API server. What is left out is found as kubectl finds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connection {
    /// The kubeconfig file; otherwise `$KUBECONFIG`, `~/.kube/config` or the pod's own account.
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context; otherwise its current one.
    pub context: Option<String>,
    /// The server's URL, in place of the kubeconfig's.
    pub server: Option<String>,
    /// The `User-Agent` header.
    pub user_agent: Option<String>,
    /// Calls a second, and how many may go at once after a rest.
    pub rate_limit: Option<(f32, u32)>,
}

/// The Lease that decides who may scale.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Election {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// How long others wait after the last renewal.
    pub lease_duration: Duration,
    /// How long the leader goes on without a renewal.
    pub renew_deadline: Duration,
    /// The time between two tries.
    pub retry_period: Duration,
}

/// Which controllers start when their CRDs appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controllers {
    /// That of Autoscalers.
    pub autoscalers: bool,
    /// That of sandbox pools.
    pub pools: bool,
    /// That of applications.
    pub apps: bool,
}

/// Everything that [`crate::run`] needs besides the cloud.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How to reach the API server.
    pub connection: Connection,
    /// The namespace of the status, priority and pause ConfigMaps.
    pub namespace: String,
    /// Where `/metrics` and `/health-check` are served.
    pub address: SocketAddr,
    /// `None` to lead without a Lease.
    pub election: Option<Election>,
    /// Whether the status is written. The engine's state is stored either way.
    pub write_status: bool,
    /// The status ConfigMap's name.
    pub status_name: String,
    /// The flags that are published beside the status. None may hold a URL, a path or a secret.
    pub public_flags: Vec<String>,
    /// Whether each group has metrics of its own.
    pub per_group_metrics: bool,
    /// How long the engine may stand still before the health check fails.
    pub max_inactivity: Duration,
    /// How long trouble may last before the health check fails.
    pub max_failing_time: Duration,
    /// How long the start may take before the health check fails.
    pub max_startup_time: Duration,
    /// Whether an event is recorded again within five minutes of an equal one.
    pub record_duplicated_events: bool,
    /// The engine's settings.
    pub settings: Settings,
    /// Which of the other controllers run.
    pub controllers: Controllers,
    /// What holds for every Autoscaler.
    pub autoscalers: Defaults,
    /// The base URLs that Autoscalers may query, with no slash at the end.
    pub prometheus_addresses: Vec<String>,
    /// Whom sandboxes may talk to; `None` to write no NetworkPolicy.
    pub sandbox_network: Option<Network>,
    /// What holds for every app and plan.
    pub apps: bellows_apps::Settings,
}
