//! Asks the real kube-scheduler on which nodes each pending pod fits.
//!
//! The scheduler has its default profile, and one extender. An extender is shown the nodes that
//! passed every filter. Ours refuses each with the reason `fits NODE`, which the scheduler writes
//! into the pod's condition. So every node gets a verdict, and no pod is placed.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use axum::routing::post;
use axum::{Json, Router};
use bellows_testkit::objects::{items, key, node_of, text};
use bellows_testkit::{Cluster, Kind, binaries, eventually};
use serde_json::{Value, json};
use tokio::net::TcpListener;

const FITS: &str = "fits ";

/// Runs a scheduler until it has judged every pending pod. Being new, it reads the whole cluster
/// before it judges the first, so none of its caches can lag.
pub async fn judge_pending_pods(cluster: &Cluster) {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let address = listener.local_addr().expect("the port is bound");
    let extender = axum::serve(listener, Router::new().route("/filter", post(refuse_all)));
    let extender = tokio::spawn(extender.into_future());
    let _scheduler = Scheduler::start(cluster, &format!("http://{address}"));

    // Watching one pod at a time spares the API server many long lists.
    let is_unjudged = |pod: &Value| node_of(pod).is_none() && condition(pod).is_none();
    while let Some(pod) = cluster.list(Kind::POD).await.into_iter().rfind(is_unjudged) {
        let is_judged = async || !is_unjudged(&cluster.get(Kind::POD, &key(&pod)).await);
        eventually("the scheduler judges a pod", is_judged).await;
    }
    extender.abort();
}

/// What the scheduler has said about a pod.
pub fn message(pod: &Value) -> &str {
    text(&condition(pod).expect("the pod has been judged")["message"])
}

/// The nodes on which the scheduler found that a pod fits.
pub fn fitting_nodes(pod: &Value) -> BTreeSet<&str> {
    let rests = message(pod).split(FITS).skip(1);
    rests.filter_map(|rest| rest.split([',', '.']).next()).collect()
}

fn condition(pod: &Value) -> Option<&Value> {
    items(&pod["status"]["conditions"]).iter().find(|it| it["type"] == "PodScheduled")
}

async fn refuse_all(Json(call): Json<Value>) -> Json<Value> {
    let nodes = items(&call["NodeNames"]).iter().map(text);
    let reasons: Value = nodes.map(|node| (node, format!("{FITS}{node}"))).collect();
    Json(json!({"NodeNames": [], "FailedAndUnresolvableNodes": reasons}))
}

/// A shell that ends the scheduler when our pipe closes, as it does even if the test is killed.
struct Scheduler(Child);

impl Scheduler {
    fn start(cluster: &Cluster, extender: &str) -> Self {
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection":
                {"kubeconfig": cluster.admin().kubeconfig, "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": false},
            "extenders": [{"urlPrefix": extender, "filterVerb": "filter", "nodeCacheCapable": true,
                           "httpTimeout": "90s"}],
        });
        fs::write(cluster.folder().join("oracle.json"), config.to_string())
            .expect("the scratch folder can be written");
        let script = r#""$0" --config=oracle.json --secure-port=0 >oracle.log 2>&1 &
                        read -r _; kill -s KILL $!; wait"#;
        let shell = Command::new("sh")
            .args(["-c", script])
            .arg(binaries::locate().expect("Kubernetes is installed").join("kube-scheduler"))
            .current_dir(cluster.folder())
            .process_group(0)
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        Self(shell.expect("sh can be run"))
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
