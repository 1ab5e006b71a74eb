//! Two processes of `bellows`, each replaced when it exits, as a kubelet would do.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bellows_testkit::objects::text;
use bellows_testkit::{Bellows, Cloud, User, Value, json};
use futures::FutureExt;
use tempfile::TempDir;
use tokio::time::sleep;

use super::record::{Exit, Recorder, Replica};
use super::tap::{Tap, Upstream};

const COUNT: usize = 2;
const STEP: Duration = Duration::from_millis(500);
/// More exits than the faults of any one minute can explain.
const MOST_EXITS_IN_A_MINUTE: usize = 12;

pub struct Replicas {
    program: PathBuf,
    flags: Vec<String>,
    cloud_config: Value,
    upstream: Upstream,
    logs: PathBuf,
    recorder: Recorder,
    running: RefCell<Vec<Process>>,
    started: Cell<usize>,
}

struct Process {
    replica: Replica,
    bellows: Bellows,
    tap: Rc<Tap>,
    _files: TempDir,
}

impl Replicas {
    /// Starts none yet.
    pub fn new(
        program: PathBuf,
        own_flags: Vec<String>,
        account: &User,
        cloud: &Cloud,
        logs: &Path,
        recorder: Recorder,
    ) -> Result<Self> {
        let cloud_config: Value = fs::read_to_string(cloud.config())?.parse()?;
        let endpoint = format!("http://{}", text(&cloud_config["Endpoint"]));
        let mut to_cloud = kube::Config::new(endpoint.parse()?);
        to_cloud.default_retry = false;
        let upstream = Upstream { api: account.api.client(), cloud: to_cloud.try_into()? };
        let mut flags = [cloud.flags(), own_flags].concat();
        flags.retain(|flag| !flag.starts_with("--cloud-config="));
        let (logs, running, started) = (logs.to_owned(), RefCell::default(), Cell::default());
        Ok(Self { program, flags, cloud_config, upstream, logs, recorder, running, started })
    }

    /// Starts them, notes their memory and their exits, and returns only if they cannot be kept up.
    pub async fn keep_running(&self) -> Result<()> {
        loop {
            self.bury_the_dead();
            let now = self.recorder.now();
            let is_recent = |exit: &&Exit| now - exit.at < Duration::from_secs(60);
            let exits = self.recorder.write().exits.iter().filter(is_recent).count();
            ensure!(exits <= MOST_EXITS_IN_A_MINUTE, "bellows keeps exiting");
            if self.running.borrow().len() < COUNT {
                let process = self.start().await?;
                self.running.borrow_mut().push(process);
            }
            for process in self.running.borrow().iter() {
                let sample = own_mib(process.bellows.process_id());
                self.recorder.write().memory.extend(sample.map(|mib| (now, process.replica, mib)));
            }
            sleep(STEP).await;
        }
    }

    /// The tap of a replica that is running.
    pub fn tap(&self, replica: Replica) -> Option<Rc<Tap>> {
        self.bury_the_dead();
        let running = self.running.borrow();
        running.iter().find(|it| it.replica == replica).map(|it| it.tap.clone())
    }

    /// Sends a signal such as "STOP". Gives false if the replica had ended.
    pub fn signal(&self, replica: Replica, name: &str) -> bool {
        self.bury_the_dead();
        let running = self.running.borrow();
        let Some(process) = running.iter().find(|it| it.replica == replica) else { return false };
        // It has not been reaped, so the id is still its own.
        let script = format!("kill -s {name} {}", process.bellows.process_id());
        Command::new("sh").args(["-c", &script]).status().is_ok_and(|status| status.success())
    }

    /// Kills them, and keeps their logs.
    pub fn end(&self) {
        self.bury_the_dead();
        for mut process in self.running.take() {
            process.bellows.kill();
            self.keep_log(&process);
        }
    }

    async fn start(&self) -> Result<Process> {
        let replica = self.started.get() + 1;
        self.started.set(replica);
        let tap = Tap::start(replica, self.upstream.clone(), self.recorder.clone()).await?;
        let files = TempDir::new()?;
        let mut cloud_config = self.cloud_config.clone();
        cloud_config["Endpoint"] = tap.address.to_string().into();
        let kubeconfig = json!({
            "clusters": [{"name": "tap", "cluster": {"server": format!("http://{}", tap.address)}}],
            "contexts": [{"name": "tap", "context": {"cluster": "tap"}}],
            "current-context": "tap",
        });
        let mut flags = self.flags.clone();
        for (flag, content) in [("cloud-config", cloud_config), ("kubeconfig", kubeconfig)] {
            let file = files.path().join(flag);
            fs::write(&file, content.to_string())?;
            flags.push(format!("--{flag}={}", file.display()));
        }
        let bellows = Bellows::spawn(&self.program, &flags)?.quiet();
        Ok(Process { replica, bellows, tap: Rc::new(tap), _files: files })
    }

    fn bury_the_dead(&self) {
        self.running.borrow_mut().retain_mut(|process| {
            if process.bellows.check_alive().is_ok() {
                return true;
            }
            let code = process.bellows.exit().now_or_never().and_then(|status| status.code());
            let log = self.keep_log(process);
            let error = log.lines().rfind(|line| line.contains("lost Lease"));
            let last_words = error.or(log.lines().last()).unwrap_or_default().to_owned();
            let exit = Exit { at: self.recorder.now(), replica: process.replica, code, last_words };
            self.recorder.write().exits.push(exit);
            false
        });
    }

    fn keep_log(&self, process: &Process) -> String {
        let (log, mut record) = (process.bellows.log(), self.recorder.write());
        let panics = log.lines().filter(|line| line.contains("panicked"));
        record.panics.extend(panics.map(|line| (process.replica, line.to_owned())));
        let file = self.logs.join(format!("replica-{}.log", process.replica));
        if let Err(error) = fs::write(&file, &log) {
            record.troubles.push(format!("cannot write {}: {error}", file.display()));
        }
        log
    }
}

/// The program's own file is left out: the kernel drops those pages at will, which could hide a leak.
fn own_mib(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = |field: &str| {
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    Some((kib("RssAnon:")? + kib("VmSwap:")?) / 1024.0)
}
