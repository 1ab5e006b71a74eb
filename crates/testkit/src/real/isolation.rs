//! Runs this program again where nothing that it does can reach the host or outlive it.

use std::env;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::parent_id;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

use super::cgroups::Cgroups;
use super::packages;
use crate::binaries;
use crate::process::Scope;

/// The variable that must be 1 for real containers to be run.
pub const SWITCH: &str = "BELLOWS_REAL_PODS";
/// What is said otherwise.
pub const LEFT_OUT: &str = "NOT RUN: the test with real containers, which needs root. \
    `cargo xtask test --real-pods` runs it.";

const INSIDE: &str = "BELLOWS_ISOLATED";
const NAMESPACES: [&str; 8] =
    ["--net", "--mount", "--pid", "--ipc", "--uts", "--fork", "--kill-child", "--mount-proc"];
/// Joins the cgroups that come before `--`, and becomes the program that comes after.
const JOIN: &str = r#"
while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs" || exit; shift; done
shift
exec "$@"
"#;
const FURNISH: &str = include_str!("furnish.sh");

/// Proof that this process is isolated.
pub struct Isolation(());

/// The whole of a test program's `main`. It installs what is missing, and runs `test` with a
/// network, mounts, process ids and cgroups of its own. No route leads out of that network.
///
/// Without [`SWITCH`], it only says that the test was left out.
pub fn isolated(test: impl AsyncFnOnce(Isolation)) -> ExitCode {
    if env::var_os(SWITCH).is_none_or(|value| value != "1") {
        eprintln!("{LEFT_OUT}");
        return ExitCode::SUCCESS;
    }
    let is_inside = env::var_os(INSIDE).is_some() && parent_id() == 1;
    match if is_inside { run(test) } else { start_again() } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// An error unless real containers can be run by this user.
pub fn check_root() -> Result<()> {
    let is_root = fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
    ensure!(is_root, "real containers need root on Linux; run as root, or leave out --real-pods");
    Ok(())
}

fn run(test: impl AsyncFnOnce(Isolation)) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(test(Isolation(())));
    Ok(())
}

fn start_again() -> Result<()> {
    check_root()?;
    // Nothing can be fetched from inside.
    packages::install()?;
    binaries::kubelet()?;
    binaries::helm()?;

    let scope = Scope::new()?;
    let name = scope.folder().file_name().context("the scratch folder has no name")?;
    let cgroups = Cgroups::create(&name.to_string_lossy())?;
    let folders = cgroups.hierarchies.iter().map(|it| it.folder.as_os_str());
    let mounts = cgroups.hierarchies.iter().flat_map(|it| [&it.controllers, &it.mount_point]);

    // A cgroup namespace begins where its maker is, so that is made after the join.
    let mut command = Command::new("unshare");
    command.args(NAMESPACES).env(INSIDE, "1").stdin(Stdio::null());
    command.args(["sh", "-c", JOIN, "join"]).args(folders).arg("--");
    command.args(["unshare", "--cgroup", "sh", "-c", FURNISH, "furnish"]).args(mounts).arg("--");
    command.arg(env::current_exe()?).args(env::args_os().skip(1));
    let status = scope.enrol(&mut command)?.status().context("cannot run unshare")?;
    ensure!(status.success(), "the isolated test failed ({status})");
    Ok(())
}
