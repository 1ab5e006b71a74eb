//! The Debian packages that real containers need.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(super) const BUSYBOX: &str = "/bin/busybox";
pub(super) const CNI_PLUGINS: &str = "/usr/lib/cni";

/// Installs those that are missing. It never removes one to make room.
pub(super) fn install() -> Result<()> {
    let packages = missing();
    if packages.is_empty() {
        return Ok(());
    }
    let names = packages.join(" ");
    eprintln!("Installing {names} with apt-get");
    let install = ["install", "--yes", "--no-install-recommends", "--no-remove"];
    apt_get(&["update"])
        .and_then(|()| apt_get(&[&install, packages.as_slice()].concat()))
        .with_context(|| format!("cannot install Debian's {names}; install them yourself"))?;
    let left = missing();
    ensure!(left.is_empty(), "the programs of {} are not on PATH", left.join(", "));
    Ok(())
}

fn missing() -> Vec<&'static str> {
    let needs = [
        ("containerd", is_on_path("containerd") && is_on_path("ctr")),
        ("runc", is_on_path("runc")),
        ("containernetworking-plugins", Path::new(CNI_PLUGINS).join("ptp").exists()),
        ("iproute2", is_on_path("ip")),
        ("busybox-static", is_static(BUSYBOX)),
    ];
    needs.into_iter().filter(|(_, is_there)| !is_there).map(|(package, _)| package).collect()
}

fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

fn is_static(program: &str) -> bool {
    let libraries = Command::new("ldd").arg(program).output();
    Path::new(program).exists() && libraries.is_ok_and(|it| !it.status.success())
}

fn apt_get(arguments: &[&str]) -> Result<()> {
    let mut command = Command::new("apt-get");
    command.arg("--quiet").args(arguments).env("DEBIAN_FRONTEND", "noninteractive");
    let status = command.status().context("cannot run apt-get")?;
    ensure!(status.success(), "`apt-get {}` failed", arguments.join(" "));
    Ok(())
}
