//! `cargo xtask test`: every check, the quickest first.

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
    if lint_downloader {
        let status = binaries::downloader("clippy").args(["--", "-D", "warnings"]).status()?;
        ensure!(status.success(), "clippy failed on the downloader");
    }
    cargo::run("clippy --locked --workspace --all-targets -- -D warnings")?;
    // Installed here, where progress is visible, rather than inside the first test.
    eprintln!("Kubernetes programs: {}", binaries::locate()?.display());
    eprintln!("Prometheus: {}", binaries::prometheus()?.display());
    eprintln!("Terraform: {}", binaries::terraform()?.display());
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
