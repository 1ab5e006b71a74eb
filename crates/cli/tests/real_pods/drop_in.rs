//! The image in a Deployment that was written for Cluster Autoscaler, with no CRD installed.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bellows_testkit::objects::{is_ready, name, text};
use bellows_testkit::real::Image;
use bellows_testkit::{Kind, Rights, Value, eventually, eventually_eq};
use jiff::{SignedDuration, Timestamp};

use crate::logs::children;
use crate::site::{self, Site, large_pod, restarts};

/// The key of both the Deployment and the Lease.
const AUTOSCALER: &str = "kube-system/cluster-autoscaler";
/// A leader that could not renew would have ended before this.
const LEASE_DURATION: SignedDuration = SignedDuration::from_secs(15);

pub async fn story(site: &Site) {
    let host = tempfile::tempdir().expect("a folder");
    write_private_files(site, host.path()).await;
    let manifest = include_str!("drop_in.yaml")
        .replace("FOLDER", &host.path().to_string_lossy())
        .replace("IMAGE", Image::BELLOWS);
    site.create(serde_saphyr::from_str::<Value>(&manifest).expect("YAML")).await;

    site.create(large_pod("batch", "old").deployment(4)).await;
    eventually_eq("ready pods", 4, async || {
        site.pods("default", "batch").await.iter().filter(|pod| is_ready(pod)).count()
    })
    .await;
    let lease = async || site.get(Kind::LEASE, AUTOSCALER).await["spec"].take();
    eventually("the Lease is held for longer than it lasts", async || {
        let lease = lease().await;
        let time = |field| text(&lease[field]).parse::<Timestamp>().expect("a time");
        time("renewTime").duration_since(time("acquireTime")) > LEASE_DURATION
    })
    .await;

    let (lease, pods) = (lease().await, site.pods("kube-system", "cluster-autoscaler").await);
    assert_eq!(site.cloud.ordered_from("old"), 3);
    assert_eq!((pods.len(), restarts(&pods[0])), (1, 0));
    assert!(text(&lease["holderIdentity"]).starts_with(name(&pods[0])), "{lease}");
    assert_eq!(lease["leaseTransitions"], 0);
    the_kernel_holds_it_to_its_limits(&pods[0]);

    site.delete(Kind::DEPLOYMENT, AUTOSCALER).await;
    site.delete(Kind::DEPLOYMENT, "batch").await;
    eventually_eq("pods", 0, async || site.list(Kind::POD).await.len()).await;
}

async fn write_private_files(site: &Site, folder: &Path) {
    let mut kubeconfig = site::kubeconfig(&site.user(&Rights::cluster_autoscaler()).await);
    let authority = STANDARD.encode(fs::read(site.authority()).expect("a certificate"));
    kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"] = authority.into();
    for (name, contents) in
        [("kubeconfig", kubeconfig.to_string()), ("cloud.config", site.cloud_config())]
    {
        fs::write(folder.join(name), contents).expect("room");
        fs::set_permissions(folder.join(name), Permissions::from_mode(0o600)).expect("our file");
    }
}

fn the_kernel_holds_it_to_its_limits(pod: &Value) {
    let id = text(&pod["status"]["containerStatuses"][0]["containerID"]);
    let cgroups = find(Path::new("/sys/fs/cgroup"), id.trim_start_matches("containerd://"));
    // Each figure has one name in version 1 of cgroups, and another in version 2.
    let figure = |names: [&str; 2]| {
        let files = cgroups.iter().flat_map(|cgroup| names.map(|name| cgroup.join(name)));
        let contents = files.filter_map(|file| fs::read_to_string(file).ok()).next()?;
        contents.split_whitespace().next()?.parse::<u64>().ok()
    };
    // Microseconds in each tenth of a second.
    assert_eq!(figure(["cpu.cfs_quota_us", "cpu.max"]), Some(10_000));
    assert_eq!(figure(["memory.limit_in_bytes", "memory.max"]), Some(300 << 20));
    if let Some(peak) = figure(["memory.max_usage_in_bytes", "memory.peak"]) {
        println!("the container used at most {} MiB", peak >> 20);
    }
}

fn find(folder: &Path, name: &str) -> Vec<PathBuf> {
    if folder.ends_with(name) {
        return vec![folder.to_owned()];
    }
    children(folder).filter(|it| it.is_dir()).flat_map(|it| find(&it, name)).collect()
}
