//! `cargo xtask test`: every check, the quickest first.

use anyhow::{Result, ensure};
use bellows_testkit::binaries;

use crate::cargo;

pub fn run(lint_downloader: bool) -> Result<()> {
    cargo::run("fmt --all --check")?;
    cargo::run("fmt --check --manifest-path crates/testkit/downloader/Cargo.toml")?;
    if lint_downloader {
        let status = binaries::downloader("clippy").args(["--", "-D", "warnings"]).status()?;
        ensure!(status.success(), "clippy failed on the downloader");
    }
    cargo::run("clippy --locked --workspace --all-targets -- -D warnings")?;
    // Installed here, where progress is visible, rather than inside the first test.
    eprintln!("Kubernetes programs: {}", binaries::locate()?.display());
    cargo::run("test --locked --workspace --no-fail-fast")
}
