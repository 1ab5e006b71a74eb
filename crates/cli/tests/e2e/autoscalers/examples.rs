//! The manifests that the manual links to.

use bellows_testkit::Cluster;
use tokio::process::Command;

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/autoscalers");

#[tokio::test]
async fn the_examples_apply_and_lack_only_their_targets() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    let cache = tempfile::tempdir().unwrap();
    let mut kubectl = Command::new(cluster.kubectl());
    kubectl.env("KUBECONFIG", &cluster.admin().kubeconfig).env("KUBECACHEDIR", cache.path());

    let output = kubectl.args(["apply", "-f", FOLDER]).output().await.unwrap();

    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let user = cluster.user(&Rights::autoscaler()).await;
    let _bellows = Bellows::without_cloud(PROGRAM, &user, &[]).await.unwrap();
    let count = std::fs::read_dir(FOLDER).unwrap().count();
    eventually_eq("the states", vec!["FailedGetScale"; count], async || {
        let all = cluster.list(Kind::AUTOSCALER).await;
        all.iter().map(|it| it["status"]["state"].clone()).collect::<Vec<_>>()
    })
    .await;
}
