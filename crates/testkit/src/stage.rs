//! Everything an end-to-end test needs, in one value.

use std::collections::HashSet;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use tokio::time::timeout;

use crate::wait::{OrFail, PATIENCE};
use crate::{Bellows, Cloud, Cluster, Component, Dialect, Group, Kubelets, Rights, User};

/// Flags that make `bellows` remove an unneeded node within seconds.
pub const QUICK_SCALE_DOWN: &str = "--scale-down-unneeded-time=2s --scale-down-delay-after-add=1s \
    --scale-down-delay-after-delete=0s --scale-down-delay-after-failure=2s \
    --unremovable-node-recheck-timeout=1s";

const DEFAULT_FLAGS: [&str; 2] = ["--leader-elect=false", "--scan-interval=1s"];

/// A cluster with its cloud and kubelets. It has all of [`Cluster`]'s methods.
pub struct Stage {
    /// The emulated cloud.
    pub cloud: Cloud,
    /// The emulated kubelets.
    pub kubelets: Kubelets,
    // Dropped after the emulators, since that hands it to the next test.
    cluster: Cluster,
    program: PathBuf,
}

impl Stage {
    /// Sets the stage for `program`, the path of `bellows`, but does not start it.
    pub async fn new(program: impl AsRef<Path>, groups: impl IntoIterator<Item = Group>) -> Self {
        Self::try_new(program, groups).await.or_fail()
    }

    /// Like [`Self::new`], for callers that are not tests.
    pub async fn try_new(
        program: impl AsRef<Path>,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        Self::speaking(Dialect::Legacy, program, groups).await
    }

    /// Like [`Self::try_new`], with the cloud of any provider.
    pub async fn speaking(
        dialect: Dialect,
        program: impl AsRef<Path>,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        let cluster = Cluster::with(&[Component::Scheduler, Component::Controllers]).await?;
        Ok(Self {
            cloud: Cloud::speaking(dialect, &cluster, groups).await?,
            kubelets: Kubelets::start(&cluster),
            cluster,
            program: program.as_ref().to_owned(),
        })
    }

    /// Starts `bellows` with only [the chart's rights for nodes](Rights::nodes) and
    /// [these flags](Self::flags), and waits until it serves. It runs until the result is dropped.
    #[must_use = "dropping it kills bellows"]
    pub async fn bellows(&self, flags: &[&str]) -> Bellows {
        self.bellows_as(&self.user(&Rights::nodes()).await, flags).await
    }

    /// Like [`Self::bellows`], as another user.
    #[must_use = "dropping it kills bellows"]
    pub async fn bellows_as(&self, user: &User, flags: &[&str]) -> Bellows {
        let mut bellows = self.spawn(user, flags).or_fail();
        bellows.await_serving().await.or_fail();
        bellows
    }

    /// Starts `bellows` without waiting for it, as a test of a failing start must.
    pub fn spawn(&self, user: &User, flags: &[&str]) -> Result<Bellows> {
        Bellows::spawn(&self.program, &self.flags(user, flags))
    }

    /// The kubeconfig, the cloud's flags, `--leader-elect=false` and `--scan-interval=1s`, except
    /// those that `given` names, and then `given`, split at spaces.
    pub fn flags(&self, user: &User, given: &[&str]) -> Vec<String> {
        let given = given.iter().flat_map(|flags| flags.split_whitespace());
        let replaced: HashSet<_> = given.clone().map(flag_name).collect();
        let mut flags = vec![format!("--kubeconfig={}", user.kubeconfig.display())];
        flags.extend(self.cloud.flags());
        flags.extend(DEFAULT_FLAGS.map(String::from));
        flags.retain(|flag| !replaced.contains(flag_name(flag)));
        flags.extend(given.map(String::from));
        flags
    }

    /// Runs a command such as `bellows pause` to its end, as the administrator.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(arguments).env("KUBECONFIG", &self.admin().kubeconfig);
        let output = timeout(PATIENCE, command.stdin(Stdio::null()).kill_on_drop(true).output());
        output
            .await
            .with_context(|| format!("bellows {arguments:?} never ended"))
            .or_fail()
            .or_fail()
    }
}

fn flag_name(flag: &str) -> &str {
    flag.split_once('=').map_or(flag, |(name, _)| name)
}

impl Deref for Stage {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{eventually, group};

    #[tokio::test]
    async fn given_flags_replace_the_usual_ones_of_the_same_name() {
        let stage =
            Stage::new("bellows", [group("a", 4, 16), group("b", 4, 16).limits(1, 3)]).await;
        let usual =
            ["--nodes=0:100:a", "--nodes=1:3:b", "--leader-elect=false", "--scan-interval=1s"];
        assert_eq!(stage.flags(stage.admin(), &[])[3..], usual);
        let flags = stage.flags(stage.admin(), &["--leader-elect --nodes=2:5:a"]);
        assert_eq!(flags[3..], ["--scan-interval=1s", "--leader-elect", "--nodes=2:5:a"]);
    }

    #[tokio::test]
    async fn a_program_can_be_measured_and_asked_to_end() {
        let script = "trap 'exit 7' TERM; echo \"serving $0\"; while :; do :; done";
        let mut program = Bellows::spawn(Path::new("sh"), &["-c".into(), script.into()]).unwrap();
        eventually("it logs", async || program.log().contains("serving --address=127.0.0.1:"))
            .await;
        eventually("it has used CPU time", async || program.cpu_seconds() > 0.0).await;
        assert!(program.peak_rss_mib() > 0.0);
        assert_eq!(program.terminate().await.code(), Some(7));
        assert!(
            program.await_serving().await.unwrap_err().to_string().contains("serving --address")
        );
    }
}
