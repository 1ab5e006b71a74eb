//! `cargo xtask test`: every check, the quickest first.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use bellows_testkit::{Python, binaries, real};

use crate::cargo;

const RUFF: &str = "ruff==0.17.8";

pub fn run(lint_downloader: bool, real_pods: bool) -> Result<()> {
    if real_pods {
        real::check_root()?;
    }
    cargo::run("fmt --all --check")?;
    cargo::run("fmt --check --manifest-path crates/testkit/downloader/Cargo.toml")?;
    lint_python()?;
    lint_workflows()?;
    if lint_downloader {
        let status = binaries::downloader("clippy").args(["--", "-D", "warnings"]).status()?;
        ensure!(status.success(), "clippy failed on the downloader");
    }
    cargo::run("clippy --locked --workspace --all-targets -- -D warnings")?;
    // Installed here, where progress is visible, rather than inside the first test.
    eprintln!("Kubernetes programs: {}", binaries::locate()?.display());
    eprintln!("Prometheus: {}", binaries::prometheus()?.display());
    eprintln!("Terraform: {}", binaries::terraform()?.display());
    eprintln!("Helm: {}", binaries::helm()?.display());
    let mut tests = cargo::command("test --locked --workspace --no-fail-fast");
    tests.env(real::SWITCH, if real_pods { "1" } else { "" });
    ensure!(tests.status()?.success(), "`cargo test` failed");
    if !real_pods {
        eprintln!("{}", real::LEFT_OUT);
    }
    Ok(())
}

fn lint_python() -> Result<()> {
    let python = Python::install(RUFF)?;
    for arguments in ["check", "format --check"] {
        eprintln!("$ ruff {arguments}");
        let mut ruff = python.command();
        ruff.args(["-m", "ruff"]).args(arguments.split(' ')).args(["--no-cache", "crates"]);
        let status = ruff.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).status()?;
        ensure!(status.success(), "`ruff {arguments}` failed");
    }
    Ok(())
}

fn lint_workflows() -> Result<()> {
    eprintln!("$ actionlint");
    let mut actionlint = Command::new(binaries::actionlint()?);
    // It would use these two if they were on PATH, so the outcome would depend on the machine.
    actionlint.args(["-shellcheck=", "-pyflakes="]);
    // Left to itself, it finds the files only in a Git checkout.
    for workflow in fs::read_dir(cargo::workspace().join(".github/workflows"))? {
        actionlint.arg(workflow?.path());
    }
    ensure!(actionlint.status()?.success(), "actionlint failed");
    Ok(())
}
