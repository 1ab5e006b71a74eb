//! What the stories share: the real node with its images, and an emulated cloud beside it.

use std::env;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use bellows_testkit::objects::{items, name, text};
use bellows_testkit::real::{Image, Isolation, Node};
use bellows_testkit::{Cloud, Kind, Kubelets, PodBuilder, User, Value, group, json, pod};

use crate::BELLOWS;
use crate::logs::Logs;
use crate::network::{self, API_SERVER, CLOUD};

/// Names an archive from `cargo xtask dist`, to be run instead of the debug build.
const READY_ARCHIVE: &str = "BELLOWS_IMAGE_ARCHIVE";
/// Groups with one machine of four cores each.
const GROUPS: [&str; 2] = ["old", "workers"];
const EMULATED: &str = "example.test/emulated";

pub struct Site {
    pub cloud: Cloud,
    pub logs: Logs,
    _kubelets: Kubelets,
    pub node: Node,
}

impl Site {
    pub async fn start(isolation: Isolation) -> Self {
        let node = Node::start(isolation).await;
        match env::var_os(READY_ARCHIVE).filter(|it| !it.is_empty()) {
            Some(archive) => {
                node.import_archive(&bellows_testkit::cargo::workspace().join(archive)).await
            }
            None => node.import(debug_image()).await,
        }
        // The taint keeps off whatever must really run.
        let groups = GROUPS.map(|id| {
            group(id, 4, 16).nodes(1).tag(EMULATED, id).taint(EMULATED, "", "NoSchedule")
        });
        let cloud = Cloud::start(&node, groups).await.expect("the cloud starts");

        let kubeconfig = read_json(&node.admin().kubeconfig);
        let api_server = text(&kubeconfig["clusters"][0]["cluster"]["server"]);
        let endpoint = read_json(cloud.config())["Endpoint"].take();
        network::serve(api_server.trim_start_matches("https://"), text(&endpoint)).await;
        Self { cloud, logs: Logs::keep(), _kubelets: Kubelets::start(&node), node }
    }

    /// The cloud config, with an endpoint that pods can reach once they have looked it up.
    pub fn cloud_config(&self) -> String {
        let mut config = read_json(self.cloud.config());
        config["Endpoint"] = CLOUD.into();
        config.to_string()
    }

    /// The file of the API server's certificate authority.
    pub fn authority(&self) -> PathBuf {
        let kubeconfig = read_json(&self.admin().kubeconfig);
        text(&kubeconfig["clusters"][0]["cluster"]["certificate-authority"]).into()
    }

    /// The pods of a namespace whose names begin so.
    pub async fn pods(&self, namespace: &str, prefix: &str) -> Vec<Value> {
        let mut pods = self.list(Kind::POD).await;
        pods.retain(|it| it["metadata"]["namespace"] == namespace && name(it).starts_with(prefix));
        pods
    }
}

impl Deref for Site {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

/// A pod that needs a machine of this group to itself.
pub fn large_pod(name: &str, group: &str) -> PodBuilder {
    pod(name).cpu("3").selects(EMULATED, group).tolerates(EMULATED)
}

/// A user's kubeconfig for use in a pod. It names no certificate authority.
pub fn kubeconfig(user: &User) -> Value {
    let mut config = read_json(&user.kubeconfig);
    config["clusters"][0]["cluster"] = json!({"server": format!("https://{API_SERVER}")});
    config
}

pub fn restarts(pod: &Value) -> u64 {
    let containers = items(&pod["status"]["containerStatuses"]).iter();
    containers.map(|it| it["restartCount"].as_u64().expect("a count")).sum()
}

/// Symbols would only make it slower to import.
fn debug_image() -> Image {
    let folder = tempfile::tempdir().expect("a folder");
    let stripped = folder.path().join("bellows");
    let strip = Command::new("strip").arg("-o").arg(&stripped).arg(BELLOWS).status();
    assert!(strip.expect("strip comes with the C compiler").success());
    Image::bellows(&stripped).expect("the image builds").uncompressed()
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).expect("a file")).expect("JSON")
}
