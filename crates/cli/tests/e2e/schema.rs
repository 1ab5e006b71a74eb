//! The Autoscaler's CRD and `bellows migrate`, as kubectl and other clients meet them.

mod migrated;
mod python;
mod verdicts;

use std::process::{Output, Stdio};

use bellows_testkit::{Cluster, Kind, Value, autoscaler, eventually, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

const HPA: &str = include_str!("../manifests/hpa-v2.yaml");

/// Only an API server, with the CRDs.
async fn cluster() -> Cluster {
    let cluster = Cluster::with(&[]).await.expect("a control plane");
    cluster.install_crds().await;
    cluster
}

async fn feed(command: &mut Command, arguments: &str, input: &str) -> Output {
    command.args(arguments.split(' ')).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("a runnable program");
    let mut pipe = child.stdin.take().expect("a pipe");
    let write = async move { pipe.write_all(input.as_bytes()).await };
    let (written, output) = tokio::join!(write, child.wait_with_output());
    written.and(output).expect("a program that reads its input")
}

async fn try_kubectl(cluster: &Cluster, arguments: &str, input: &str) -> Output {
    let mut kubectl = Command::new(cluster.kubectl());
    // Its cache of the API would otherwise outlive the test, in the user's home.
    let cache = tempfile::tempdir().expect("a temporary folder");
    kubectl.env("KUBECONFIG", &cluster.admin().kubeconfig).env("KUBECACHEDIR", cache.path());
    feed(&mut kubectl, arguments, input).await
}

/// What kubectl prints. It must neither fail nor warn.
async fn kubectl(cluster: &Cluster, arguments: &str, input: &str) -> String {
    let output = try_kubectl(cluster, arguments, input).await;
    assert!(output.status.success() && output.stderr.is_empty(), "{}", text(&output.stderr));
    text(&output.stdout)
}

async fn bellows(arguments: &str, input: &str) -> Output {
    feed(&mut Command::new(env!("CARGO_BIN_EXE_bellows")), arguments, input).await
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).expect("valid YAML")
}

/// The whole migration.
fn relabelled(hpa: &str) -> String {
    hpa.replace("apiVersion: autoscaling/v2", "apiVersion: bellows.dev/v1alpha1")
        .replace("kind: HorizontalPodAutoscaler", "kind: Autoscaler")
}

#[tokio::test]
async fn kubectl_installs_the_printed_crds_and_finds_nothing_to_change_the_second_time() {
    let cluster = Cluster::with(&[]).await.unwrap();
    for (command, outcome) in [("crds", "created"), ("crds -o json", "unchanged")] {
        let crds = text(&bellows(command, "").await.stdout);
        let said = kubectl(&cluster, "apply -f -", &crds).await;
        assert_eq!(said.matches(outcome).count(), bellows_api::crds().len(), "{said}");
    }
    eventually("kubectl explains a field", async || {
        let output = try_kubectl(&cluster, "explain autoscaler.spec.scaleToZero", "").await;
        text(&output.stdout).contains("cooldownSeconds")
    })
    .await;
}

#[tokio::test]
async fn an_hpa_applies_with_only_its_api_version_and_kind_changed() {
    let cluster = cluster().await;
    for apply in ["apply -f -", "apply --server-side -f -"] {
        kubectl(&cluster, apply, &relabelled(HPA)).await;
        assert_eq!(cluster.get(Kind::AUTOSCALER, "web").await["spec"], yaml(HPA)["spec"]);
        cluster.delete(Kind::AUTOSCALER, "web").await;
    }
}

#[tokio::test]
async fn an_exported_hpa_applies_with_its_status() {
    let cluster = cluster().await;
    kubectl(&cluster, "apply -f -", HPA).await;
    let fresh = kubectl(&cluster, "get hpa web -o yaml", "").await;
    let status = yaml(include_str!("../manifests/hpa-status.yaml"));
    cluster.set_status(Kind::HPA, "web", status).await;
    let running = kubectl(&cluster, "get hpa web -o yaml --show-managed-fields", "").await;
    let newer_release = running.replace("    reason: ", "    observedGeneration: 1\n    reason: ");
    assert_ne!(newer_release, running);

    for export in [fresh, running, newer_release] {
        kubectl(&cluster, "apply -f -", &relabelled(&export)).await;
        let stored = cluster.get(Kind::AUTOSCALER, "web").await;
        assert_eq!((&stored["spec"], &stored["status"]), (&yaml(&export)["spec"], &Value::Null));
        cluster.delete(Kind::AUTOSCALER, "web").await;
    }
}

#[tokio::test]
async fn a_spec_is_stored_as_written_with_only_its_minimum_filled_in() {
    let cluster = cluster().await;
    let head = relabelled(
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5\n",
    );
    for field in [
        "",
        "behavior: {}",
        "behavior: {scaleUp: {tolerance: 0.05}}",
        "metrics: []",
        "metrics: [{type: Pods, pods: {metric: {name: m}, \
         target: {type: AverageValue, averageValue: 0.5}}}]",
    ] {
        let manifest = format!("{head}  {field}\n");
        kubectl(&cluster, "apply -f -", &manifest).await;
        let mut expected = yaml(&manifest)["spec"].take();
        expected["minReplicas"] = 1.into();
        assert_eq!(cluster.get(Kind::AUTOSCALER, "web").await["spec"], expected);
        cluster.delete(Kind::AUTOSCALER, "web").await;
    }
}

#[tokio::test]
async fn kubectl_get_shows_the_target_the_counts_and_the_state() {
    let cluster = cluster().await;
    cluster.create(autoscaler("shop").scales(Kind::DEPLOYMENT, "web").bounds(2, 40)).await;
    let status = json!({"status": {
        "metricsSummary": "90%/60%", "currentReplicas": 4, "desiredReplicas": 6,
        "hpaReplicas": 5, "climbingTo": 12, "state": "ScaleUpLimit",
    }});
    kubectl(&cluster, &format!("patch bas shop --subresource=status --type=merge -p {status}"), "")
        .await;

    for (command, expected) in [
        (
            "get autoscalers",
            "NAME TARGET METRICS MIN MAX REPLICAS DESIRED HPA STATE AGE \
             shop web 90%/60% 2 40 4 6 5 ScaleUpLimit ",
        ),
        (
            "get bellows -o wide",
            "NAME KIND TARGET METRICS MIN MAX REPLICAS DESIRED HPA AHEAD STATE AGE \
             autoscaler.bellows.dev/shop Deployment web 90%/60% 2 40 4 6 5 12 ScaleUpLimit ",
        ),
    ] {
        let table = kubectl(&cluster, command, "").await;
        let cells = table.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(cells.starts_with(expected), "{table}");
    }
}
