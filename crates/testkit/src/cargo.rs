//! Runs cargo in the workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Runs `cargo ARGUMENTS` with its output shown.
pub fn run(arguments: &str) -> Result<()> {
    let status = command(arguments).status().context("cannot run cargo")?;
    ensure!(status.success(), "`cargo {arguments}` failed");
    Ok(())
}

/// Builds one program with these further arguments, and gives its path.
pub fn build(program: &str, arguments: &str) -> Result<PathBuf> {
    let output = command(&format!("build --locked --bin {program} {arguments}"))
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "{program} did not build");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == program)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo did not say where it put {program}"))
}

/// The workspace's folder.
pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// `cargo ARGUMENTS`, announced but not started.
pub fn command(arguments: &str) -> Command {
    eprintln!("$ cargo {arguments}");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments.split_whitespace());
    cargo.current_dir(workspace());
    // Cargo describes the running package in variables that some build scripts watch. Passing
    // them on would rebuild those crates whenever plain cargo and this one take turns.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}
