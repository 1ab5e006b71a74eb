//! Finds etcd and the Kubernetes programs, and installs them on first use.

use std::env::{self, consts};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const ASSETS: &str = "KUBEBUILDER_ASSETS";
// The downloader pins the files of these same versions.
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const PROGRAMS: [&str; 5] =
    ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"];

/// The folder that holds the programs: `$KUBEBUILDER_ASSETS`, else a cached install.
pub fn locate() -> Result<PathBuf> {
    if let Some(given) = env::var_os(ASSETS).filter(|given| !given.is_empty()) {
        let folder = std::path::absolute(given)?;
        check(&folder, &format!("mend {ASSETS}, or unset it to get an install"))?;
        return Ok(folder);
    }
    ensure!(
        (consts::OS, consts::ARCH) == ("linux", "x86_64"),
        "the pinned Kubernetes programs are for Linux on x86_64, and this is {} on {}. Put {} in \
         one folder and name it in {ASSETS}, or work in a Linux container",
        consts::OS,
        consts::ARCH,
        PROGRAMS.join(", "),
    );
    let cache = cache()?;
    let prefix = cache.join(format!("kubernetes-{KUBERNETES}-etcd-{ETCD}"));
    if !prefix.exists() {
        install_once(&cache, &prefix)?;
    }
    let folder = prefix.join("bin");
    check(&folder, &format!("remove {} to install again", prefix.display()))?;
    Ok(folder)
}

fn check(folder: &Path, mend: &str) -> Result<()> {
    let missing: Vec<_> = PROGRAMS.into_iter().filter(|p| !folder.join(p).is_file()).collect();
    ensure!(missing.is_empty(), "{} lacks {}; {mend}", folder.display(), missing.join(", "));
    Ok(())
}

fn cache() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("there is no cache folder: set HOME or XDG_CACHE_HOME")?.join("bellows"))
}

/// The lock lets one process install while others wait; the rename hides a half-done install.
fn install_once(cache: &Path, prefix: &Path) -> Result<()> {
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join("install.lock"))?;
    lock.lock()?;
    if prefix.exists() {
        return Ok(());
    }
    eprintln!("Installing Kubernetes {KUBERNETES} and etcd {ETCD} in {}", prefix.display());
    let partial = cache.join("partial");
    if partial.exists() {
        fs::remove_dir_all(&partial)?;
    }
    install(&partial)?;
    check(&partial.join("bin"), &format!("name a complete folder in {ASSETS}"))?;
    Ok(fs::rename(partial, prefix)?)
}

fn install(prefix: &Path) -> Result<()> {
    let status = match micromamba(prefix).status() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            eprintln!("There is no micromamba, so a small downloader is built first.");
            downloader("run").arg("--").arg(prefix).status().context("cannot run cargo")?
        }
        outcome => outcome.context("cannot run micromamba")?,
    };
    ensure!(
        status.success(),
        "the install failed ({status}). Mend what it reports, or put {} in one folder and name it \
         in {ASSETS}",
        PROGRAMS.join(", "),
    );
    Ok(())
}

fn micromamba(prefix: &Path) -> Command {
    let mut micromamba = Command::new("micromamba");
    micromamba
        .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .arg(format!("kubernetes-server={KUBERNETES}"))
        .arg(format!("kubernetes-client={KUBERNETES}"))
        .arg(format!("etcd={ETCD}"));
    micromamba
}

/// `cargo SUBCOMMAND` on the downloader, which shares the workspace's target folder.
pub fn downloader(subcommand: &str) -> Command {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args([subcommand, "--locked", "--manifest-path", "crates/testkit/downloader/Cargo.toml"]);
    if env::var_os("CARGO_TARGET_DIR").is_none() {
        cargo.arg("--target-dir=target");
    }
    cargo.current_dir(workspace);
    cargo
}
