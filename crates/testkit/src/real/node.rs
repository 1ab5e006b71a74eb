//! A cluster of one node, whose pods are real containers.

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::packages::CNI_PLUGINS;
use super::{Image, Isolation};
use crate::objects::is_ready;
use crate::process::{Process, Scope};
use crate::wait::{Deadline, OrFail};
use crate::{Cluster, Kind, binaries};

/// It is in the isolation's memory. No sweeper removes it, since volumes are mounted in it.
const HOME: &str = "/run/node";
const SOCKET: &str = "/run/containerd/containerd.sock";
const ADDRESS: &str = "10.250.0.1";
const POD_RANGE: &str = "10.244.0.0/24";
const PAUSE_IMAGE: &str = "example.test/pause:1";
const LINES_SHOWN: usize = 40;

/// A kubelet and containerd with their control plane, which also gives pods service accounts and
/// Services their EndpointSlices. There is no kube-proxy and no DNS. It has [`Cluster`]'s methods.
pub struct Node {
    daemons: Vec<Process>,
    scope: Scope,
    cluster: Cluster,
}

impl Node {
    /// Its name in the cluster.
    pub const NAME: &str = "real";

    /// Starts everything, and waits until the node is Ready.
    pub async fn start(_: Isolation) -> Self {
        let cluster = Cluster::for_real_pods().await.or_fail();
        let mut node = Self { daemons: Vec::new(), scope: Scope::new().or_fail(), cluster };
        node.start_containerd().await.or_fail();
        node.import(Image::busybox(PAUSE_IMAGE).entrypoint(&["/bin/sh", "-c", "sleep 1000d"]))
            .await;
        node.start_kubelet().await.or_fail();
        node
    }

    /// Puts an image on the node, which can pull none.
    pub async fn import(&self, image: Image) {
        let file = tempfile::NamedTempFile::new().or_fail();
        fs::write(&file, image.archive().or_fail()).or_fail();
        self.import_archive(file.path()).await;
    }

    /// Puts the images of an OCI or Docker archive on the node.
    pub async fn import_archive(&self, archive: &Path) {
        run(ctr().args(["images", "import"]).arg(archive)).await.or_fail();
    }

    async fn start_containerd(&mut self) -> Result<()> {
        fs::create_dir_all(Path::new(HOME).join("cni"))?;
        write("cni/pods.conflist", &pod_network().to_string())?;
        let config = write("containerd.toml", &containerd_config())?;
        let mut containerd = Command::new("containerd");
        self.daemons.push(self.scope.spawn("containerd", containerd.args(["--config", &config]))?);
        let deadline = Deadline::awaiting("containerd to start");
        while !Path::new(SOCKET).exists() {
            self.check_alive()?;
            deadline.pause().await?;
        }
        Ok(())
    }

    async fn start_kubelet(&mut self) -> Result<()> {
        run(tokio::process::Command::new("ip").args(["address", "add", ADDRESS, "dev", "lo"]))
            .await?;
        let mut kubelet = Command::new(binaries::kubelet()?);
        kubelet.args(["--config", &write("kubelet.json", &kubelet_config().to_string())?]);
        kubelet.args(["--hostname-override", Self::NAME, "--node-ip", ADDRESS]);
        kubelet.args([format!("--root-dir={HOME}/kubelet"), format!("--cert-dir={HOME}/certs")]);
        kubelet.arg("--kubeconfig").arg(&self.admin().kubeconfig);
        self.daemons.push(self.scope.spawn("kubelet", &mut kubelet)?);
        let deadline = Deadline::awaiting("the node to be Ready");
        while !is_ready(&self.get(Kind::NODE, Self::NAME).await) {
            self.check_alive()?;
            deadline.pause().await?;
        }
        Ok(())
    }

    fn check_alive(&mut self) -> Result<()> {
        self.daemons.iter_mut().try_for_each(Process::check_alive)
    }
}

impl Deref for Node {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // The logs go with the isolation.
        for daemon in self.daemons.iter().filter(|_| std::thread::panicking()) {
            let (path, log) = (daemon.log_path().display(), daemon.log_tail(LINES_SHOWN));
            eprintln!("---- end of {path} ----\n{log}");
        }
    }
}

fn pod_network() -> Value {
    let addresses =
        json!({"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "0.0.0.0/0"}]});
    json!({"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]})
}

/// The aufs plugin would load a module into the host's kernel, and AppArmor a profile.
fn containerd_config() -> String {
    format!(
        r#"
        version = 2
        root = "{HOME}/containerd"
        disabled_plugins = ["io.containerd.snapshotter.v1.aufs", "io.containerd.internal.v1.opt"]

        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE_IMAGE}"
        disable_apparmor = true
        restrict_oom_score_adj = true
        cni = {{ bin_dir = "{CNI_PLUGINS}", conf_dir = "{HOME}/cni" }}
        "#
    )
}

fn kubelet_config() -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": format!("unix://{SOCKET}"),
        "volumePluginDir": format!("{HOME}/volume-plugins"),
        "enableServer": false,
        // Nothing answers there, but it keeps the host's resolver out of pods.
        "clusterDNS": ["10.96.0.10"],
        "resolvConf": "",
        // The machine is borrowed, so its swap, disk and packet filter are left as they are.
        "failSwapOn": false,
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "makeIPTablesUtilChains": false,
        "localStorageCapacityIsolation": false,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"nodefs.available": "0%"},
    })
}

/// Writes a file of the node, and gives its path.
fn write(name: &str, contents: &str) -> Result<String> {
    let path = format!("{HOME}/{name}");
    fs::write(&path, contents).with_context(|| format!("cannot write {path}"))?;
    Ok(path)
}

fn ctr() -> tokio::process::Command {
    let mut ctr = tokio::process::Command::new("ctr");
    ctr.args(["--address", SOCKET, "--namespace", "k8s.io"]);
    ctr
}

async fn run(command: &mut tokio::process::Command) -> Result<()> {
    let output = command.stdin(Stdio::null()).output().await;
    let output = output.with_context(|| format!("cannot run {:?}", command.as_std()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{:?} failed: {errors}", command.as_std());
    Ok(())
}
