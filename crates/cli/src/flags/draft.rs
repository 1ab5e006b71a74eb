//! The flags' values as they come in, before those that belong together are joined.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bellows_controller::{Connection, Controllers, Election, Options};
use bellows_engine::{Consolidation, Settings};
use bellows_nodes::Balancing;
use bellows_pools::manifests::Network;

use super::{Run, compound};
use crate::command::{LEASE_NAME, NAMESPACE, STATUS_NAME};
use crate::logging::Logging;

/// The `--cloud-provider` that turns node scaling off.
pub const NO_PROVIDER: &str = "none";

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub options: Options,
    pub api: bellows_server::Options,
    pub dashboard: bellows_server::DashboardOptions,
    pub provider: Option<String>,
    pub cloud_config: Option<PathBuf>,
    pub cluster_name: Option<String>,
    pub discovery: Vec<String>,
    pub is_config_authoritative: bool,
    pub prices: Option<PathBuf>,
    pub calls_a_second: Option<f32>,
    pub burst: u32,
    pub shields_sandboxes: bool,
    pub sandbox_network: Network,
    pub elect: bool,
    /// Its namespace is empty unless one is given.
    pub election: Election,
    pub balance: bool,
    pub balancing: Balancing,
    pub buffer_controller: bool,
    pub buffer_injection: bool,
    pub consolidate: bool,
    pub consolidation: Consolidation,
    pub logging: Logging,
    pub log_to_stderr: bool,
    warnings: Vec<String>,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            options: Options {
                connection: Connection::default(),
                namespace: NAMESPACE.to_owned(),
                address: SocketAddr::new(compound::all_interfaces(), 8085),
                election: None,
                write_status: true,
                status_name: STATUS_NAME.to_owned(),
                public_flags: Vec::new(),
                per_group_metrics: false,
                max_inactivity: Duration::from_mins(10),
                max_failing_time: Duration::from_mins(15),
                max_startup_time: Duration::from_mins(20),
                record_duplicated_events: false,
                settings: Settings::default(),
                controllers: Controllers { autoscalers: true, pools: true, apps: true },
                autoscalers: bellows_replicas::Defaults::default(),
                prometheus_addresses: Vec::new(),
                sandbox_network: None,
                apps: bellows_apps::Settings::default(),
            },
            api: bellows_server::Options::default(),
            dashboard: bellows_server::DashboardOptions::default(),
            provider: None,
            cloud_config: None,
            cluster_name: None,
            discovery: Vec::new(),
            is_config_authoritative: false,
            prices: None,
            calls_a_second: None,
            burst: 10,
            shields_sandboxes: true,
            sandbox_network: Network::default(),
            elect: true,
            election: Election {
                name: LEASE_NAME.to_owned(),
                namespace: String::new(),
                lease_duration: Duration::from_secs(15),
                renew_deadline: Duration::from_secs(10),
                retry_period: Duration::from_secs(2),
            },
            balance: false,
            balancing: Balancing::default(),
            buffer_controller: true,
            buffer_injection: true,
            consolidate: false,
            consolidation: Consolidation::default(),
            logging: Logging::default(),
            log_to_stderr: true,
            warnings: Vec::new(),
        }
    }
}

impl Draft {
    pub fn settings(&mut self) -> &mut Settings {
        &mut self.options.settings
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn scales_nodes(&self) -> bool {
        self.provider.as_deref() != Some(NO_PROVIDER)
    }

    pub fn takes_lease(&self) -> bool {
        self.elect && !self.options.settings.dry_run
    }

    pub fn finish(mut self) -> Run {
        if self.election.namespace.is_empty() {
            self.election.namespace.clone_from(&self.options.namespace);
        }
        if !self.scales_nodes() {
            self.provider = None;
            self.settings().groups.clear();
        }
        self.options.election = self.takes_lease().then_some(self.election);
        let network =
            Network { home: self.options.namespace.clone(), ..self.sandbox_network.clone() };
        self.options.sandbox_network = self.shields_sandboxes.then_some(network);
        self.options.connection.rate_limit = self.calls_a_second.map(|rate| (rate, self.burst));
        let settings = &mut self.options.settings;
        settings.scale_up.rules.balancing = self.balance.then_some(self.balancing);
        settings.scale_up.buffers = self.buffer_controller && self.buffer_injection;
        settings.consolidation = self.consolidate.then_some(self.consolidation);
        if settings.dry_run {
            self.api.address = None;
        }
        Run {
            options: self.options,
            api: self.api,
            dashboard: self.dashboard,
            provider: self.provider,
            cloud_config: self.cloud_config,
            discovery: self.discovery,
            is_config_authoritative: self.is_config_authoritative,
            cluster_name: self.cluster_name,
            prices: self.prices,
            logging: self.logging,
            warnings: self.warnings,
        }
    }
}
