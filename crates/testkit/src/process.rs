//! Child processes and scratch files that never outlive the test, even if it is killed.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};

/// A scratch folder and a process group, both cleared when this is dropped or this process ends.
///
/// Destructors do not run for statics or after SIGKILL, but the kernel always closes our pipes.
/// One shell leads the group and kills it when our pipe closes. Its death closes a second pipe,
/// on which another shell, outside the group, waits to remove the folder.
pub(crate) struct Scope {
    folder: PathBuf,
    killer: Child,
    sweeper: Child,
}

impl Scope {
    pub fn new() -> Result<Self> {
        // Private, because it holds kubeconfigs.
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("bellows-").permissions(private).tempdir()?;
        let mut killer = watchdog("read -r _; kill -s KILL 0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run sh")?;
        let sweeper = watchdog(r#"read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#)
            .arg(folder.path())
            .stdin(killer.stdout.take().context("the watchdog has no pipe")?)
            .stdout(Stdio::null())
            .spawn()
            .context("cannot run sh")?;
        Ok(Self { folder: folder.keep(), killer, sweeper })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes `command` start in the group.
    pub fn enrol<'a>(&self, command: &'a mut Command) -> Result<&'a mut Command> {
        Ok(command.process_group(self.killer.id().try_into()?))
    }

    /// Starts `command` in the group, with its output in the folder's `NAME.log`.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Result<Process> {
        let log = self.folder.join(format!("{name}.log"));
        let output = File::create(&log)?;
        let child = self
            .enrol(command)?
            .env("NO_PROXY", "127.0.0.1")
            .env("no_proxy", "127.0.0.1")
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Process { name: name.to_owned(), child, log })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        // Waiting closes the pipe first, which sets both shells off.
        let _ = self.killer.wait();
        let _ = self.sweeper.wait();
    }
}

/// A shell in a process group of its own, out of reach of the terminal's Ctrl-C.
pub(crate) fn watchdog(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).process_group(0).stderr(Stdio::null());
    shell
}

/// A running program, killed when dropped.
pub(crate) struct Process {
    name: String,
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub fn check_alive(&mut self) -> Result<()> {
        match self.exit_status() {
            None => Ok(()),
            Some(status) => anyhow::bail!("{} ended ({status}):\n{}", self.name, self.log_tail(30)),
        }
    }

    pub fn signal(&mut self, name: &str) -> Result<()> {
        // Once a child is reaped, its id may belong to a stranger.
        self.check_alive()?;
        let script = format!("kill -s {name} {}", self.id());
        ensure!(Command::new("sh").args(["-c", &script]).status()?.success(), "`{script}` failed");
        Ok(())
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub fn log_path(&self) -> &Path {
        &self.log
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self, most: usize) -> String {
        let log = self.log();
        let skipped = log.lines().count().saturating_sub(most);
        log.lines().skip(skipped).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A free loopback port below the kernel's ephemeral range, so that no outgoing connection takes
/// it before its server starts, or while that server is restarting.
pub(crate) fn free_port() -> Result<u16> {
    const FIRST: u32 = 12_000;
    const COUNT: u32 = 20_000;
    static NEXT: LazyLock<AtomicU32> =
        LazyLock::new(|| AtomicU32::new(RandomState::new().hash_one(0) as u32 % COUNT));
    (0..COUNT)
        .map(|_| (FIRST + NEXT.fetch_add(1, Ordering::Relaxed) % COUNT) as u16)
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .context("no loopback port is free")
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;
    use crate::eventually;

    #[tokio::test]
    async fn the_closing_pipe_alone_kills_the_processes_and_removes_the_folder() {
        let mut scope = Scope::new().unwrap();
        let mut sleeper = scope.spawn("sleep", Command::new("sleep").arg("600")).unwrap();
        assert!(sleeper.log_path().exists() && sleeper.check_alive().is_ok());

        // This is all that happens when the test process is killed.
        drop(scope.killer.stdin.take());
        eventually("the process ends", async || sleeper.exit_status().is_some()).await;
        assert_eq!(sleeper.exit_status().unwrap().signal(), Some(9));
        eventually("the folder goes", async || !scope.folder().exists()).await;
    }
}
