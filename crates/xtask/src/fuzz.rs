//! `cargo xtask fuzz`: the parsers' tests under libFuzzer, one target after another.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bellows_model::parse_duration;
use serde_json::Value;

use crate::cargo;

/// The crates whose unit tests hold targets.
const PACKAGES: &str = "-p bellows-apps -p bellows-cli -p bellows-cloud -p bellows-server";
/// No input of 4 KiB has a reason to need 512 MiB.
const LIBFUZZER: &str = "corpus -dict=words -max_len=4096 -rss_limit_mb=512 -print_final_stats=1";
const WRAPPER: &str = "crates/fuzz/instrument.sh";
const EXECUTIONS: &str = "stat::number_of_executed_units:";

#[derive(clap::Args)]
pub struct Options {
    /// Names of files in crates/fuzz/corpus, without .txt. All by default.
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// How long each target runs.
    #[arg(long = "for", value_name = "DURATION", default_value = "60s")]
    #[arg(value_parser = parse_duration)]
    length: Duration,
}

pub fn run(Options { targets, length }: Options) -> Result<()> {
    let known = known_targets()?;
    if let Some(unknown) = targets.iter().find(|it| !known.contains(it)) {
        bail!("there is no target {unknown:?}; choose from {}", known.join(", "));
    }
    let programs = build()?;
    let mut failed = Vec::new();
    for target in if targets.is_empty() { known } else { targets } {
        if !fuzz(&target, length, &programs)? {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "an input broke {}", failed.join(", "));
    Ok(())
}

fn known_targets() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(cargo::workspace().join("crates/fuzz/corpus"))? {
        names.extend(entry?.path().file_stem().map(|it| it.to_string_lossy().into_owned()));
    }
    names.sort();
    Ok(names)
}

/// The instrumented test programs.
fn build() -> Result<Vec<PathBuf>> {
    let arguments = format!("test --locked --no-run --profile fuzz --lib --bins {PACKAGES}");
    let output = cargo::command(&arguments)
        .arg("--message-format=json-render-diagnostics")
        .env("RUSTFLAGS", "--cfg fuzzing_libfuzzer")
        .env("RUSTC_WORKSPACE_WRAPPER", cargo::workspace().canonicalize()?.join(WRAPPER))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the targets did not build");
    let messages = String::from_utf8_lossy(&output.stdout);
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter_map(|it| it["executable"].as_str().map(PathBuf::from)).collect())
}

/// Says whether the target held. Programs that lack it end at once.
fn fuzz(target: &str, length: Duration, programs: &[PathBuf]) -> Result<bool> {
    for program in programs {
        let profile = program.parent().and_then(Path::parent).context("no profile folder")?;
        let folder = profile.join("runs").join(target);
        fs::create_dir_all(&folder)?;
        let log = folder.join("log");
        let seconds = length.as_secs().max(1);
        let status = Command::new(program)
            .args(["fuzz::", "--nocapture"])
            .env("BELLOWS_FUZZ_TARGET", target)
            .env("BOLERO_LIBFUZZER_ARGS", format!("{LIBFUZZER} -max_total_time={seconds}"))
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .status()?;
        let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        if !status.success() {
            let is_progress = |line: &&str| line.starts_with('#') || line.contains("NEW_FUNC");
            let rest: Vec<&str> = text.lines().filter(|line| !is_progress(line)).collect();
            println!("{target:<14} FAILED; see {}\n{}", folder.display(), rest.join("\n"));
            return Ok(false);
        }
        if let Some(count) = text.lines().find_map(|line| line.strip_prefix(EXECUTIONS)) {
            println!("{target:<14} {:>10} inputs", count.trim());
            return Ok(true);
        }
    }
    bail!("no test in a module named `fuzz` runs the target {target}")
}
