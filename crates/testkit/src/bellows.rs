//! A handle on a running `bellows`.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::Usage;
use crate::User;
use crate::process::{Process, Scope, free_port};
use crate::wait::{Deadline, OrFail};

const LINES_SHOWN: usize = 200;

/// A `bellows` process. Dropping this kills it and prints the end of its log, which the test
/// harness shows only for a test that fails.
pub struct Bellows {
    process: Process,
    _scope: Scope,
    address: String,
    quiet: bool,
}

impl Bellows {
    /// Starts `program` with these arguments and a free `--address`, and does not wait for it.
    pub fn spawn(program: &Path, arguments: &[String]) -> Result<Self> {
        let scope = Scope::new()?;
        let address = format!("127.0.0.1:{}", free_port()?);
        let mut command = Command::new(program);
        command.args(arguments).arg(format!("--address={address}"));
        let process = scope.spawn("bellows", &mut command)?;
        Ok(Self { process, _scope: scope, address, quiet: false })
    }

    /// Starts `program` as `user` with no cloud and no leader election, and waits until it serves.
    pub async fn without_cloud(
        program: impl AsRef<Path>,
        user: &User,
        flags: &[&str],
    ) -> Result<Self> {
        let kubeconfig = format!("--kubeconfig={}", user.kubeconfig.display());
        let usual = [&kubeconfig, "--cloud-provider=none", "--leader-elect=false"];
        let arguments: Vec<_> = usual.iter().chain(flags).map(ToString::to_string).collect();
        let mut bellows = Self::spawn(program.as_ref(), &arguments)?;
        bellows.await_serving().await?;
        Ok(bellows)
    }

    /// Keeps the log from being printed at the end, for use outside the test harness.
    #[must_use]
    pub fn quiet(mut self) -> Self {
        self.quiet = true;
        self
    }

    /// Waits until it answers on its address, healthy or not.
    pub async fn await_serving(&mut self) -> Result<()> {
        let deadline = Deadline::awaiting("bellows to serve /health-check");
        while self.get("/health-check").await.is_err() {
            self.check_alive()?;
            deadline.pause().await?;
        }
        Ok(())
    }

    /// An error with the end of the log, if it has exited.
    pub fn check_alive(&mut self) -> Result<()> {
        self.process.check_alive()
    }

    /// Its process id, which may be a stranger's once it has exited.
    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// Sends a signal such as "TERM", "STOP" or "CONT".
    pub fn signal(&mut self, name: &str) {
        self.process.signal(name).or_fail();
    }

    /// Sends SIGTERM, and waits for the exit.
    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.exit().await
    }

    /// Sends SIGKILL, and waits for the exit.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Waits for it to exit.
    pub async fn exit(&mut self) -> ExitStatus {
        let deadline = Deadline::awaiting("bellows to exit");
        loop {
            if let Some(status) = self.process.exit_status() {
                return status;
            }
            deadline.pause().await.or_fail();
        }
    }

    /// Everything that it has written to stdout and stderr.
    pub fn log(&self) -> String {
        self.process.log()
    }

    /// The dashboard's URL, once the log has named it.
    pub fn dashboard_url(&self) -> Result<String> {
        let log = self.log();
        let (_, rest) =
            log.split_once("serving the dashboard at ").context("no dashboard is served")?;
        Ok(rest.lines().next().unwrap_or_default().to_owned())
    }

    /// The file behind [`Self::log`].
    pub fn log_path(&self) -> &Path {
        self.process.log_path()
    }

    /// The status and body of a GET on its `--address`.
    pub async fn get(&self, path: &str) -> Result<(u16, String)> {
        let reply = http_client()?.get(format!("http://{}{path}", self.address)).send().await?;
        Ok((reply.status().as_u16(), reply.text().await?))
    }

    /// Whether `/health-check` answers 200. No answer at all fails the test.
    pub async fn is_healthy(&self) -> bool {
        self.get("/health-check").await.or_fail().0 == 200
    }

    /// The text of `/metrics`.
    pub async fn metrics(&self) -> String {
        self.get("/metrics").await.or_fail().1
    }

    /// The sum of the samples that match, if any does: all of `name`, or those of
    /// `name{label="value"}`, which may have other labels too.
    pub async fn metric(&self, series: &str) -> Option<f64> {
        sum_of_samples(&self.metrics().await, series)
    }

    /// The CPU time that it has used, in user and kernel mode.
    pub fn cpu_seconds(&self) -> f64 {
        Usage::of_process(self.process.id()).or_fail().cpu_seconds
    }

    /// The most memory that it has had resident.
    pub fn peak_rss_mib(&self) -> f64 {
        Usage::of_process(self.process.id()).or_fail().peak_mib
    }
}

impl Drop for Bellows {
    fn drop(&mut self) {
        if !self.quiet {
            let log = self.process.log_tail(LINES_SHOWN);
            eprintln!("---- end of the log of bellows (pid {}) ----\n{log}", self.process.id());
        }
    }
}

/// A client for plain HTTP on loopback.
pub(crate) fn http_client() -> Result<reqwest::Client> {
    http_client_trusting("")
}

/// A client for loopback that trusts only the certificates in this PEM text.
pub(crate) fn http_client_trusting(authorities: &str) -> Result<reqwest::Client> {
    // reqwest wants a provider even for plain HTTP. It is an error only if one is installed already.
    #[allow(deprecated, reason = "ring is the only provider in this workspace")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let authorities = reqwest::Certificate::from_pem_bundle(authorities.as_bytes())?;
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only(authorities);
    Ok(builder.timeout(Duration::from_secs(30)).build()?)
}

fn sum_of_samples(metrics: &str, series: &str) -> Option<f64> {
    let (wanted_name, wanted_labels) = name_and_labels(series);
    let values = metrics.lines().filter_map(|line| {
        let (series, value) = line.rsplit_once(' ')?;
        let (name, labels) = name_and_labels(series);
        let matches = name == wanted_name && wanted_labels.iter().all(|it| labels.contains(it));
        value.parse::<f64>().ok().filter(|_| matches)
    });
    values.reduce(|sum, value| sum + value)
}

fn name_and_labels(series: &str) -> (&str, Vec<&str>) {
    let (name, labels) = series.split_once('{').unwrap_or((series, ""));
    (name, labels.trim_end_matches('}').split(',').filter(|label| !label.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_sums_the_samples_with_its_name_and_labels() {
        let metrics = "# HELP nodes 9\nnodes{group=\"a\",state=\"ready\"} 2\n\
                       nodes{group=\"b\",state=\"unready\"} 3\nnodes_total 7\n";
        assert_eq!(sum_of_samples(metrics, "nodes"), Some(5.0));
        assert_eq!(sum_of_samples(metrics, r#"nodes{state="ready"}"#), Some(2.0));
        assert_eq!(sum_of_samples(metrics, "pods"), None);
    }
}
