//! The Debian packages that real containers need, and how any is installed.

use std::env;
use std::path::{Path, PathBuf};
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
    install_with_apt(&packages)?;
    let left = missing();
    ensure!(left.is_empty(), "the programs of {} are not on PATH", left.join(", "));
    Ok(())
}

pub(crate) fn install_with_apt(packages: &[&str]) -> Result<()> {
    let names = packages.join(" ");
    eprintln!("Installing {names} with apt-get");
    let install = ["install", "--yes", "--no-install-recommends", "--no-remove"];
    apt_get(&["update"])
        .and_then(|()| apt_get(&[&install, packages].concat()))
        .with_context(|| format!("cannot install Debian's {names}; install them yourself"))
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
    find_on_path(program).is_some()
}

pub(crate) fn find_on_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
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
