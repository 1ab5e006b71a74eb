//! Sandbox pools, served with exactly the rights that their controller needs.

mod crowd;
mod examples;
mod lifetimes;
mod plans;
mod sizes;
mod story;
mod troubles;

use bellows_api::osgym::SANDBOX_LABEL;
use bellows_testkit::objects::{items, name, text};
use bellows_testkit::{
    Bellows, Cluster, Kind, Rights, Stage, Value, claim, eventually, eventually_eq, json, pool,
    template,
};
use tokio::process::Command;

use crate::support::{await_event, await_metric, stage, workers};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bellows");

async fn stage_with_crds() -> Stage {
    let stage = stage([workers().nodes(3)]).await;
    stage.install_crds().await;
    stage
}

async fn serve_pools(cluster: &Cluster) -> Bellows {
    let user = cluster.user(&Rights::pools()).await;
    Bellows::without_cloud(PROGRAM, &user, &[]).await.expect("bellows starts")
}

fn kubectl_command(cluster: &Cluster) -> Command {
    let mut command = Command::new(cluster.kubectl());
    command.env("KUBECONFIG", &cluster.admin().kubeconfig).kill_on_drop(true);
    command
}

/// Runs kubectl, which must not even warn, and gives its lines with single spaces.
pub async fn kubectl(cluster: &Cluster, arguments: &[&str]) -> Vec<String> {
    let cache = tempfile::tempdir().expect("a scratch folder");
    let mut command = kubectl_command(cluster);
    let output = command.env("KUBECACHEDIR", cache.path()).args(arguments).output();
    let output = output.await.expect("kubectl runs");
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    String::from_utf8_lossy(&output.stdout).lines().map(squeeze).collect()
}

/// The sandboxes, or their parts of one kind.
async fn names(cluster: &Cluster, kind: Kind) -> Vec<String> {
    let mut objects = cluster.list(kind).await;
    objects
        .retain(|it| kind == Kind::SANDBOX || it["metadata"]["labels"][SANDBOX_LABEL].is_string());
    objects.iter().map(name).map(String::from).collect()
}

/// Waits for a pool's status to have so many replicas, and ready and claimed ones.
async fn await_counts(cluster: &Cluster, pool: &str, counts: [u32; 3]) {
    eventually_eq(&format!("the counts of {pool}"), json!(counts), async || {
        let status = &cluster.get(Kind::POOL, pool).await["status"];
        json!([status["replicas"], status["readyReplicas"], status["claimedReplicas"]])
    })
    .await;
}

/// Waits for a pool or a claim to show this reason, and gives its message.
async fn await_reason(cluster: &Cluster, kind: Kind, name: &str, reason: &str) -> String {
    let mut condition = Value::Null;
    eventually_eq(&format!("the reason of {name}"), reason, async || {
        condition = cluster.get(kind, name).await["status"]["conditions"][0].clone();
        condition["reason"].clone()
    })
    .await;
    text(&condition["message"]).to_owned()
}

/// Waits for a claim to be Bound, and gives the name of its sandbox.
async fn await_sandbox(cluster: &Cluster, claim: &str) -> String {
    await_reason(cluster, Kind::CLAIM, claim, "Bound").await;
    let status = &cluster.get(Kind::CLAIM, claim).await["status"];
    assert_eq!(status["phase"], "Bound");
    text(&status["sandbox"]["name"]).to_owned()
}

pub async fn await_gone(cluster: &Cluster, kind: Kind, name: &str) {
    eventually(&format!("{name} is gone"), async || cluster.get(kind, name).await.is_null()).await;
}

async fn await_nothing_left(cluster: &Cluster) {
    for kind in [Kind::SANDBOX, Kind::POD, Kind::SERVICE] {
        eventually_eq(kind.plural, [""; 0], async || names(cluster, kind).await).await;
    }
}
