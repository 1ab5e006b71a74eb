//! One command, run by the image's entrypoint against a server that no public authority signed.

use std::fs;
use std::path::Path;

use bellows_testkit::objects::{is_finished, text};
use bellows_testkit::real::Image;
use bellows_testkit::{Kind, eventually, json, pod};

use crate::site::{self, Site};

const ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";

pub async fn story(site: &Site) {
    let kubeconfig = tempfile::NamedTempFile::new().expect("a file");
    fs::write(&kubeconfig, site::kubeconfig(site.admin()).to_string()).expect("room");
    // The image's user finds it through the home folder in /etc/passwd.
    let kubeconfig = (kubeconfig.path(), "/root/.kube/config");
    let authority = site.authority();

    let (own, mounted) = ([kubeconfig], [kubeconfig, (&authority, ROOTS)]);
    let (own, mounted) = tokio::join!(run(site, "own", &own), run(site, "mounted", &mounted));

    // With no roots at all, or no name lookup, it would not get as far as a handshake.
    assert!(own.0 == "Failed" && own.1.contains("UnknownIssuer"), "{own:?}");
    assert_eq!(mounted.0, "Succeeded", "{}", mounted.1);
}

/// The phase and the log of a pod that has these files of the host.
async fn run(site: &Site, name: &str, files: &[(&Path, &str)]) -> (String, String) {
    let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
    for (index, (source, place)) in files.iter().enumerate() {
        volumes.push(json!({"name": format!("file-{index}"), "hostPath": {"path": source}}));
        mounts.push(json!({"name": format!("file-{index}"), "mountPath": place}));
    }
    let container = json!({"name": "main", "image": Image::BELLOWS, "args": ["resume"], "volumeMounts": mounts});
    let pod = pod(name).spec("containers", [container]).spec("volumes", volumes);
    site.create(pod.spec("restartPolicy", "Never")).await;

    eventually("the command ends", async || is_finished(&site.get(Kind::POD, name).await)).await;
    let phase = text(&site.get(Kind::POD, name).await["status"]["phase"]).to_owned();
    site.delete(Kind::POD, name).await;
    (phase, site.logs.of("default", name))
}
