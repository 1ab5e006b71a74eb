//! The real Helm, kept from the user's own settings, plugins and clusters.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::{binaries, cargo};

/// Runs Helm in the workspace's folder, with an empty home.
pub struct Helm {
    program: PathBuf,
    home: TempDir,
    kubeconfig: PathBuf,
}

impl Helm {
    /// The chart's folder, as Helm is to be given it.
    pub const CHART: &str = "deploy/chart";

    /// One that knows no cluster.
    pub fn offline() -> Result<Self> {
        let home = TempDir::new()?;
        Ok(Self { program: binaries::helm()?, kubeconfig: home.path().join("no-cluster"), home })
    }

    /// One that acts as this kubeconfig's user.
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        Ok(Self { kubeconfig: kubeconfig.into(), ..Self::offline()? })
    }

    /// `helm ARGUMENTS`, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut helm = Command::new(&self.program);
        helm.args(arguments).current_dir(cargo::workspace());
        helm.env_clear().env("HOME", self.home.path()).env("KUBECONFIG", &self.kubeconfig);
        helm
    }

    /// Writes a values file, and gives the argument that names it.
    pub fn values(&self, values: &Value) -> Result<String> {
        let (_, path) = tempfile::NamedTempFile::new_in(&self.home)?.keep()?;
        fs::write(&path, values.to_string())?;
        Ok(format!("--values={}", path.display()))
    }

    /// What Helm prints, or its complaint as the error. It blocks.
    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        finish(self.command(arguments))
    }

    /// The same, while the emulators on this runtime go on.
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        let command = self.command(arguments);
        tokio::task::spawn_blocking(|| finish(command)).await?
    }
}

fn finish(mut helm: Command) -> Result<String> {
    let output = helm.output().context("cannot run helm")?;
    let printed = String::from_utf8(output.stdout)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "helm failed: {complaint}{printed}");
    Ok(printed)
}
