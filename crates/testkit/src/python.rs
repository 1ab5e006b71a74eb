//! Python environments with pinned packages, made on first use and kept in the cache.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::wait::{OrFail, PATIENCE};
use crate::{User, binaries};

const OLDEST: (u32, u32) = (3, 11);
const DESCRIBE: &str = "import sys; print(*sys.version_info[:3], sys.base_prefix)";
const LIBRARIES: &str = "LD_LIBRARY_PATH";
/// Written last, since an environment cannot be made elsewhere and then moved.
const FINISHED: &str = "finished";

/// A virtual environment.
pub struct Python {
    interpreter: PathBuf,
}

impl Python {
    /// The environment with exactly the packages of a requirements file, whose every line is
    /// `NAME==VERSION` or a comment. What they depend on must be listed too.
    pub async fn with(requirements: &'static str) -> Self {
        tokio::task::spawn_blocking(|| Self::install(requirements)).await.or_fail().or_fail()
    }

    /// Like [`Self::with`], for callers that are not tests. It blocks.
    pub fn install(requirements: &str) -> Result<Self> {
        Self::install_in(&binaries::cache()?, "python3", requirements)
    }

    /// The interpreter, deaf to the user's Python settings and leaving no files behind.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.interpreter);
        command.args(["-E", "-B"]).stdin(Stdio::null());
        command
    }

    /// Runs a script to its end with this user's `$KUBECONFIG`, and gives what it printed.
    pub async fn run(&self, script: impl AsRef<Path>, arguments: &[&str], user: &User) -> String {
        let kubeconfig = user.kubeconfig.to_string_lossy();
        self.run_with(script, arguments, &[("KUBECONFIG", &kubeconfig)]).await
    }

    /// Like [`Self::run`], with only these variables and an empty home folder, so that none of the
    /// user's own credentials or proxies is found.
    pub async fn run_with(
        &self,
        script: impl AsRef<Path>,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> String {
        let (script, home) = (script.as_ref(), tempfile::tempdir().or_fail());
        let mut command = tokio::process::Command::from(self.command());
        command.arg(script).args(arguments);
        command.env_clear().env("HOME", home.path()).envs(variables.iter().copied());
        // An interpreter may need this one to start at all.
        command.envs(env::var_os(LIBRARIES).map(|path| (LIBRARIES, path)));
        let output = timeout(PATIENCE, command.kill_on_drop(true).output()).await;
        let output = output.with_context(|| format!("{script:?} never ended")).or_fail().or_fail();
        assert!(output.status.success(), "{script:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn install_in(cache: &Path, base: &str, requirements: &str) -> Result<Self> {
        let pins = pins(requirements)?;
        let digest = Sha256::digest(format!("{}{pins:?}", describe(base)?));
        let folder = cache.join(format!("python-{}", hex::encode(&digest[..8])));
        let python = Self { interpreter: folder.join("bin/python") };

        fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(folder.with_extension("lock"))?;
        lock.lock()?;
        if folder.join(FINISHED).exists() {
            return Ok(python);
        }
        eprintln!("Installing {} in {}", pins.join(" "), folder.display());
        output_of(Command::new(base).args(["-m", "venv", "--clear"]).arg(&folder))
            .context("cannot make a virtual environment; on Debian, install python3-venv")?;
        let pip = ["-m", "pip", "--disable-pip-version-check"];
        output_of(python.command().args(pip).args(["install", "--no-deps"]).args(&pins))
            .context("cannot install the packages; check pip's access to its index")?;
        output_of(python.command().args(pip).arg("check"))
            .context("the pinned packages need others; add those to the list")?;
        File::create(folder.join(FINISHED))?;
        Ok(python)
    }
}

fn pins(requirements: &str) -> Result<Vec<&str>> {
    let lines = requirements.lines().map(str::trim);
    let pins: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    for pin in &pins {
        ensure!(pin.contains("=="), "{pin} is not pinned; write NAME==VERSION");
    }
    Ok(pins)
}

/// The version and home of an interpreter, on which its environments depend.
fn describe(base: &str) -> Result<String> {
    let need = format!("this needs Python {}.{} or newer as `{base}` on PATH", OLDEST.0, OLDEST.1);
    let description = output_of(Command::new(base).args(["-c", DESCRIBE])).context(need.clone())?;
    let mut numbers = description.split(' ').map_while(|number| number.parse().ok());
    let version = numbers.next().zip(numbers.next());
    ensure!(version >= Some(OLDEST), "{need}, and found {}", description.trim());
    Ok(description)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let (printed, errors) = (&output.stdout, &output.stderr);
    let [printed, errors] = [printed, errors].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "{printed}{errors}");
    Ok(printed.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(base: &str, requirements: &str) -> String {
        let cache = tempfile::tempdir().unwrap();
        Python::install_in(cache.path(), base, requirements).err().unwrap().to_string()
    }

    #[test]
    fn a_missing_python_is_named() {
        let expected = "this needs Python 3.11 or newer as `absent-python3` on PATH";
        assert_eq!(refusal("absent-python3", "# none\n\nruff==1.0\n"), expected);
    }

    #[test]
    fn a_package_without_a_version_is_refused() {
        assert_eq!(refusal("python3", "ruff>=1"), "ruff>=1 is not pinned; write NAME==VERSION");
    }
}
