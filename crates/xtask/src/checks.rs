//! `cargo xtask test`: every check, the quickest first.

use anyhow::Result;
use bellows_testkit::binaries;

use crate::cargo;

pub fn run() -> Result<()> {
    cargo::run("fmt --all --check")?;
    cargo::run("clippy --locked --workspace --all-targets -- -D warnings")?;
    // Installed here, where progress is visible, rather than inside the first test.
    eprintln!("Kubernetes programs: {}", binaries::locate()?.display());
    cargo::run("test --locked --workspace --no-fail-fast")
}
