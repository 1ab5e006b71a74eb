//! Runs cargo in the workspace.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs `cargo ARGUMENTS` with its output shown.
pub fn run(arguments: &str) -> Result<()> {
    let status = command(arguments).status().context("cannot run cargo")?;
    ensure!(status.success(), "`cargo {arguments}` failed");
    Ok(())
}

fn command(arguments: &str) -> Command {
    eprintln!("$ cargo {arguments}");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments.split(' '));
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    // `cargo run` describes this package in variables that some build scripts watch. Passing them
    // on would rebuild those crates whenever plain cargo and xtask take turns.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}
