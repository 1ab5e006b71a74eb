//! Finds etcd, the Kubernetes programs and the tools that tests run, and installs them on first use.

use std::env::{self, consts};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

// The downloader pins the files of these same versions.
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const PROMETHEUS: &str = "2.34.0";
const OPENTOFU: &str = "1.11.5";
const HELM: &str = "4.2.0";
const ACTIONLINT: &str = "1.7.12";

/// Programs that are installed together.
struct Bundle {
    /// Its folder in the cache.
    name: String,
    /// `NAME=VERSION`.
    packages: Vec<String>,
    programs: Vec<&'static str>,
    /// The variable that names a folder to use instead.
    variable: &'static str,
}

/// The folder of etcd and the Kubernetes programs: `$KUBEBUILDER_ASSETS`, else a cached install.
pub fn locate() -> Result<PathBuf> {
    let bundle = Bundle {
        name: format!("kubernetes-{KUBERNETES}-etcd-{ETCD}"),
        packages: vec![
            format!("kubernetes-server={KUBERNETES}"),
            format!("kubernetes-client={KUBERNETES}"),
            format!("etcd={ETCD}"),
        ],
        programs: vec![
            "etcd",
            "kube-apiserver",
            "kube-scheduler",
            "kube-controller-manager",
            "kubectl",
        ],
        variable: "KUBEBUILDER_ASSETS",
    };
    bundle.locate()
}

/// The path of the kubelet, which only real containers need.
pub(crate) fn kubelet() -> Result<PathBuf> {
    let kubelet = locate()?.join("kubelet");
    ensure!(
        kubelet.is_file(),
        "there is no {}; add it, or unset KUBEBUILDER_ASSETS",
        kubelet.display()
    );
    Ok(kubelet)
}

/// The path of Prometheus: in `$PROMETHEUS_ASSETS`, else in a cached install.
pub fn prometheus() -> Result<PathBuf> {
    sole_program("prometheus", "prometheus", PROMETHEUS, "PROMETHEUS_ASSETS")
}

/// The path of `$BELLOWS_TERRAFORM`, else of `tofu`: in `$OPENTOFU_ASSETS` or a cached install.
pub fn terraform() -> Result<PathBuf> {
    if let Some(given) = env::var_os("BELLOWS_TERRAFORM").filter(|given| !given.is_empty()) {
        let program = std::path::absolute(given)?;
        ensure!(
            program.is_file(),
            "there is no {}; give BELLOWS_TERRAFORM a program's whole path, or unset it",
            program.display()
        );
        return Ok(program);
    }
    sole_program("tofu", "opentofu", OPENTOFU, "OPENTOFU_ASSETS")
}

/// The path of Helm: in `$HELM_ASSETS`, else in a cached install.
pub fn helm() -> Result<PathBuf> {
    sole_program("helm", "kubernetes-helm", HELM, "HELM_ASSETS")
}

/// The path of actionlint: in `$ACTIONLINT_ASSETS`, else in a cached install.
pub fn actionlint() -> Result<PathBuf> {
    sole_program("actionlint", "actionlint", ACTIONLINT, "ACTIONLINT_ASSETS")
}

/// The path of promtool: on `PATH`, else unpacked from Debian's package. Conda has none.
pub fn promtool() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join("promtool"));
    if let Some(program) = candidates.find(|it| it.is_file()) {
        return Ok(program);
    }
    let cache = cache()?;
    let _lock = lock(&cache)?;
    let program = cache.join("promtool");
    if !program.exists() {
        let scratch = tempfile::tempdir_in(&cache)?;
        let unpacked = unpack_promtool(scratch.path())
            .context("cannot get promtool from Debian's packages; put one on PATH")?;
        fs::rename(unpacked, &program)?;
    }
    Ok(program)
}

/// The path of a program that is the only one wanted from its package.
fn sole_program(
    program: &'static str,
    package: &str,
    version: &str,
    variable: &'static str,
) -> Result<PathBuf> {
    let bundle = Bundle {
        name: format!("{package}-{version}"),
        packages: vec![format!("{package}={version}")],
        programs: vec![program],
        variable,
    };
    Ok(bundle.locate()?.join(program))
}

/// Installing the package would need root, and would start a Prometheus.
fn unpack_promtool(folder: &Path) -> Result<PathBuf> {
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(folder).output();
        let output = output.with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    };
    // It became a package of its own after Debian 12.
    let download = || {
        run("apt-get", &["download", "promtool"])
            .or_else(|_| run("apt-get", &["download", "prometheus"]))
    };
    download().or_else(|_| run("apt-get", &["update"]).and_then(|()| download()))?;
    let package = fs::read_dir(folder)?.next().context("apt-get downloaded nothing")??;
    run("dpkg-deb", &["--extract", &package.file_name().to_string_lossy(), "files"])?;
    Ok(folder.join("files/usr/bin/promtool"))
}

/// Lets one process install while others wait.
fn lock(cache: &Path) -> Result<File> {
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join("install.lock"))?;
    lock.lock()?;
    Ok(lock)
}

impl Bundle {
    fn locate(&self) -> Result<PathBuf> {
        let variable = self.variable;
        if let Some(given) = env::var_os(variable).filter(|given| !given.is_empty()) {
            let folder = std::path::absolute(given)?;
            self.check(&folder, &format!("mend {variable}, or unset it to get an install"))?;
            return Ok(folder);
        }
        ensure!(
            (consts::OS, consts::ARCH) == ("linux", "x86_64"),
            "the pinned programs are for Linux on x86_64, and this is {} on {}. Put {} in one \
             folder and name it in {variable}, or work in a Linux container",
            consts::OS,
            consts::ARCH,
            self.programs.join(", "),
        );
        let cache = cache()?;
        let prefix = cache.join(&self.name);
        if !prefix.exists() {
            self.install_once(&cache, &prefix)?;
        }
        let folder = prefix.join("bin");
        self.check(&folder, &format!("remove {} to install again", prefix.display()))?;
        Ok(folder)
    }

    fn check(&self, folder: &Path, mend: &str) -> Result<()> {
        let programs = self.programs.iter().copied();
        let missing: Vec<_> = programs.filter(|it| !folder.join(it).is_file()).collect();
        ensure!(missing.is_empty(), "{} lacks {}; {mend}", folder.display(), missing.join(", "));
        Ok(())
    }

    /// The rename hides a half-done install.
    fn install_once(&self, cache: &Path, prefix: &Path) -> Result<()> {
        let _lock = lock(cache)?;
        if prefix.exists() {
            return Ok(());
        }
        eprintln!("Installing {} in {}", self.packages.join(", "), prefix.display());
        let partial = cache.join("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial)?;
        }
        self.install(&partial)?;
        self.check(&partial.join("bin"), &format!("name a complete folder in {}", self.variable))?;
        Ok(fs::rename(partial, prefix)?)
    }

    fn install(&self, prefix: &Path) -> Result<()> {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        let status = match micromamba.arg("--prefix").arg(prefix).args(&self.packages).status() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                eprintln!("There is no micromamba, so a small downloader is built first.");
                let status = downloader("run").arg("--").arg(prefix).args(&self.packages).status();
                status.context("cannot run cargo")?
            }
            outcome => outcome.context("cannot run micromamba")?,
        };
        ensure!(
            status.success(),
            "the install failed ({status}). Mend what it reports, or put {} in one folder and \
             name it in {}",
            self.programs.join(", "),
            self.variable,
        );
        Ok(())
    }
}

pub(crate) fn cache() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("there is no cache folder: set HOME or XDG_CACHE_HOME")?.join("bellows"))
}

/// `cargo SUBCOMMAND` on the downloader, which shares the workspace's target folder.
pub fn downloader(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args([subcommand, "--locked", "--manifest-path", "crates/testkit/downloader/Cargo.toml"]);
    if env::var_os("CARGO_TARGET_DIR").is_none() {
        cargo.arg("--target-dir=target");
    }
    cargo.current_dir(crate::cargo::workspace());
    cargo
}
