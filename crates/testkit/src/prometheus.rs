//! A real Prometheus that scrapes gauges which the test sets.

use std::collections::BTreeMap;
use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::bellows::http_client_trusting;
use crate::objects::{items, text};
use crate::process::{Process, Scope, free_port};
use crate::wait::{Deadline, OrFail};
use crate::{Cluster, binaries};

/// The bcrypt hash of [`Prometheus::PASSWORD`], at the lowest cost.
const PASSWORD_HASH: &str = "$2b$04$ZdaVcOGS0rwWKf7B8OSnHeYS4QWCS9GPZlSg1mdN.JDJSpZAkrWh6";
/// A gauge that counts the changes, and so shows which of them have been scraped.
const CHANGES: &str = "testkit_changes";

/// A Prometheus process. Dropping this kills it.
pub struct Prometheus {
    process: Process,
    _scope: Scope,
    exporter: JoinHandle<()>,
    gauges: Gauges,
    address: String,
    authority: Option<String>,
    client: reqwest::Client,
}

#[derive(Clone, Default)]
struct Gauges(Arc<Mutex<BTreeMap<String, f64>>>);

impl Prometheus {
    /// The user that a [guarded](Self::start_guarded) one admits.
    pub const USERNAME: &str = "reader";
    /// That user's password.
    pub const PASSWORD: &str = "open-sesame";

    /// Starts one on plain HTTP, and waits for its first scrape.
    pub async fn start() -> Result<Self> {
        Self::launch(json!({}), None).await
    }

    /// Starts one behind basic authentication and TLS, with the cluster's certificate.
    pub async fn start_guarded(cluster: &Cluster) -> Result<Self> {
        let (certificate, key) = cluster.certificate_pair();
        let web = json!({
            "tls_server_config": {"cert_file": certificate, "key_file": key},
            "basic_auth_users": {Self::USERNAME: PASSWORD_HASH},
        });
        Self::launch(web, Some(fs::read_to_string(certificate)?)).await
    }

    async fn launch(web: Value, authority: Option<String>) -> Result<Self> {
        let program = tokio::task::spawn_blocking(binaries::prometheus).await??;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let scope = Scope::new()?;
        let host = format!("127.0.0.1:{}", free_port()?);
        let process = spawn(&scope, &program, &host, &listener.local_addr()?.to_string(), &web)?;
        let gauges = Gauges::default();
        gauges.lock().insert(CHANGES.into(), 0.0);
        let exported = gauges.clone();
        let router = Router::new().fallback(async move || exported.exposition());
        let mut prometheus = Self {
            process,
            _scope: scope,
            gauges,
            address: format!("{}://{host}", if authority.is_some() { "https" } else { "http" }),
            client: http_client_trusting(authority.as_deref().unwrap_or_default())?,
            authority,
            exporter: tokio::spawn(async { drop(axum::serve(listener, router).await) }),
        };
        let deadline = Deadline::awaiting("Prometheus to scrape");
        while !prometheus.has_scraped(0.0).await {
            prometheus.process.check_alive()?;
            deadline.pause().await.with_context(|| prometheus.process.log_tail(30))?;
        }
        Ok(prometheus)
    }

    /// Its URL, for `--prometheus-address`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The PEM text that vouches for a guarded one, for a Secret's `ca.crt`.
    pub fn authority(&self) -> Option<&str> {
        self.authority.as_deref()
    }

    /// Sets a gauge such as `queue{topic="mail"}`, and waits until queries show it.
    pub async fn set(&self, series: &str, value: f64) {
        self.gauges.lock().insert(series.into(), value);
        self.await_scrape().await.or_fail();
    }

    /// Removes a gauge, and waits until queries no longer show it.
    pub async fn remove(&self, series: &str) {
        self.gauges.lock().remove(series);
        self.await_scrape().await.or_fail();
    }

    /// The value of each series that a query gives.
    pub async fn query(&self, query: &str) -> Result<Vec<f64>> {
        let query = utf8_percent_encode(query, NON_ALPHANUMERIC);
        let request = self.client.get(format!("{}/api/v1/query?query={query}", self.address));
        let reply = request.basic_auth(Self::USERNAME, Some(Self::PASSWORD)).send().await?;
        let reply: Value = serde_json::from_str(&reply.error_for_status()?.text().await?)?;
        let series = items(&reply["data"]["result"]).iter();
        series.map(|series| Ok(text(&series["value"][1]).parse()?)).collect()
    }

    async fn await_scrape(&self) -> Result<()> {
        let changes = self.gauges.count_change();
        let deadline = Deadline::awaiting("Prometheus to scrape a change");
        while !self.has_scraped(changes).await {
            deadline.pause().await?;
        }
        Ok(())
    }

    async fn has_scraped(&self, changes: f64) -> bool {
        self.query(CHANGES).await.is_ok_and(|seen| seen.iter().any(|&seen| seen >= changes))
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        self.exporter.abort();
    }
}

fn spawn(scope: &Scope, program: &Path, host: &str, target: &str, web: &Value) -> Result<Process> {
    let config = json!({
        "global": {"scrape_interval": "500ms"},
        "scrape_configs": [{"job_name": "test", "static_configs": [{"targets": [target]}]}],
    });
    fs::write(scope.folder().join("prometheus.yml"), format!("{config:#}"))?;
    fs::write(scope.folder().join("web.yml"), format!("{web:#}"))?;
    let mut command = Command::new(program);
    command.current_dir(scope.folder()).arg("--web.config.file=web.yml");
    scope.spawn("prometheus", command.arg(format!("--web.listen-address={host}")))
}

impl Gauges {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, f64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count_change(&self) -> f64 {
        let mut gauges = self.lock();
        let changes = gauges.entry(CHANGES.into()).or_default();
        *changes += 1.0;
        *changes
    }

    fn exposition(&self) -> String {
        self.lock().iter().map(|(series, value)| format!("{series} {value}\n")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn queries_follow_the_gauges() {
        let prometheus = Prometheus::start().await.unwrap();
        prometheus.set(r#"queue{topic="a"}"#, 1.5).await;
        prometheus.set(r#"queue{topic="b"}"#, 2.0).await;
        assert_eq!(prometheus.query("sum(queue)").await.unwrap(), [3.5]);
        prometheus.remove(r#"queue{topic="a"}"#).await;
        prometheus.set(r#"queue{topic="b"}"#, f64::NAN).await;
        assert!(matches!(prometheus.query("queue").await.unwrap()[..], [it] if it.is_nan()));
    }

    #[tokio::test]
    async fn a_guarded_one_wants_the_password_and_a_client_that_trusts_it() {
        let cluster = Cluster::with(&[]).await.unwrap();
        let prometheus = Prometheus::start_guarded(&cluster).await.unwrap();
        assert_eq!(prometheus.query("vector(1)").await.unwrap(), [1.0]);
        let anonymous = prometheus.client.get(prometheus.address()).send().await.unwrap();
        assert_eq!(anonymous.status(), 401);
        let distrustful = http_client_trusting("").unwrap();
        assert!(distrustful.get(prometheus.address()).send().await.is_err());
    }
}
