//! The real API server takes it all, where the `restricted` level of Pod Security is enforced.

use std::process::Output;

use bellows_testkit::{Cluster, Component, eventually_eq, namespace, pool};
use tokio::process::Command;

use super::*;

async fn restricted_cluster() -> Cluster {
    let cluster = Cluster::with(&[Component::Controllers]).await.expect("a cluster");
    cluster.create(namespace(HOME)).await;
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    cluster.patch(Kind::NAMESPACE, HOME, json!({"metadata": {"labels": labels}})).await;
    cluster
}

/// `helm upgrade --install`, or its complaint.
async fn install(helm: &Helm, values: &Value, more: &[&str]) -> Result<String, String> {
    let values = helm.values(values).expect("the values are written");
    let usual = ["upgrade", "--install", "bellows", Helm::CHART, "--namespace", HOME, &values];
    helm.run(&[&usual, more].concat()).await.map_err(|error| error.to_string())
}

async fn kubectl(cluster: &Cluster, arguments: &[&str]) -> Output {
    let cache = tempfile::tempdir().expect("a scratch folder");
    let mut kubectl = Command::new(cluster.kubectl());
    kubectl.env("KUBECONFIG", &cluster.admin().kubeconfig).env("KUBECACHEDIR", cache.path());
    kubectl.current_dir(cargo::workspace()).args(arguments).output().await.expect("kubectl runs")
}

/// It must not even warn.
async fn apply(cluster: &Cluster, file: &str) {
    let output = kubectl(cluster, &["apply", "-f", file]).await;
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

async fn await_pods(cluster: &Cluster, program: &str, count: usize) {
    eventually_eq(&format!("the admitted pods of {program}"), count, async || {
        let pods = cluster.list(Kind::POD).await;
        pods.iter()
            .filter(|it| it["metadata"]["labels"]["app.kubernetes.io/name"] == program)
            .count()
    })
    .await;
}

/// Whether the API server stored all that is wanted as it is. Else Argo CD sees a lasting change.
fn is_within(wanted: &Value, stored: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, it)| is_within(it, &stored[key])),
        Value::Array(all) => {
            all.len() == items(stored).len()
                && all.iter().zip(items(stored)).all(|(it, stored)| is_within(it, stored))
        }
        Value::Number(number) => number.as_f64() == stored.as_f64(),
        _ => wanted == stored,
    }
}

async fn assert_stored_as_rendered(cluster: &Cluster, helm: &Helm) {
    let manifest = helm.run(&["get", "manifest", "bellows", "-n", HOME]).await.expect("a release");
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    fs::write(&file, &manifest).expect("it is written");
    let output = kubectl(cluster, &["get", "-ojson", "-f", &file.path().to_string_lossy()]).await;
    let stored: Value = serde_json::from_slice(&output.stdout).expect("kubectl prints a list");
    let stored = Release(items(&stored["items"]).to_vec());
    for wanted in &Release::parse(&manifest).0 {
        let stored = stored.get(text(&wanted["kind"]), name(wanted));
        assert!(is_within(wanted, stored), "{wanted}\nis stored as\n{stored}");
    }
}

#[tokio::test]
async fn crds_and_their_objects_outlast_upgrades_and_an_uninstall() {
    let cluster = restricted_cluster().await;
    let helm = Helm::new(&cluster.admin().kubeconfig).unwrap();
    let off = json!({"enabled": false});

    install(&helm, &json!({}), &[]).await.unwrap();
    await_pods(&cluster, "bellows", 2).await;
    let established = ["wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"];
    assert!(kubectl(&cluster, &established).await.status.success());
    let kept = cluster.create(pool("kept", 1)).await;

    // The Prometheus Operator's kinds are not here.
    let no_operator = json!({"monitoring": {"serviceMonitor": off, "prometheusRule": off}});
    let whole = with(everything(), no_operator);
    install(&helm, &whole, &[]).await.unwrap();
    await_pods(&cluster, "bellows", 3).await;
    assert_stored_as_rendered(&cluster, &helm).await;
    let record = cluster.get(Kind::SECRET, &format!("{HOME}/sh.helm.release.v1.bellows.v2")).await;
    let size = text(&record["data"]["release"]).len();
    assert!((1..512 << 10).contains(&size), "a Secret holds 1 MiB, and this has {size} bytes");

    // As the manual has it, for an upgrade that must not overlap with the old pods.
    let stop = ["-n", HOME, "scale", "deployment", "bellows", "--replicas=0"];
    assert!(kubectl(&cluster, &stop).await.status.success());
    let no_pools = with(whole, json!({"pools": off, "fleetApi": off}));
    install(&helm, &no_pools, &["--force-conflicts"]).await.unwrap();
    let deployment = cluster.get(Kind::DEPLOYMENT, &format!("{HOME}/bellows")).await;
    assert_eq!(deployment["spec"]["replicas"], 2);

    let uninstall = helm.run(&["uninstall", "bellows", "--namespace", HOME]);
    let finish_the_cleanup = async {
        await_pods(&cluster, "bellows-cleanup", 1).await;
        let pods = cluster.list(Kind::POD).await;
        let pod = pods.iter().find(|it| name(it).starts_with("bellows-cleanup")).unwrap();
        assert!(cluster.get(Kind::CLUSTER_ROLE_BINDING, "bellows-cleanup").await.is_object());
        let pod = format!("{HOME}/{}", name(pod));
        cluster.set_status(Kind::POD, &pod, json!({"phase": "Succeeded"})).await;
    };
    tokio::join!(uninstall, finish_the_cleanup).0.unwrap();
    for account in ["bellows", "bellows-cleanup"] {
        assert!(cluster.get(Kind::CLUSTER_ROLE, account).await.is_null(), "{account}");
    }
    assert_eq!(cluster.list(Kind::CRD).await.len(), bellows_api::crds().len());
    let credentials = cluster.get(Kind::NAMESPACE, "bellows-credentials").await;
    assert_eq!(credentials["status"]["phase"], "Active");

    install(&helm, &json!({}), &[]).await.unwrap();
    assert_eq!(cluster.get(Kind::POOL, "kept").await["metadata"]["uid"], kept["metadata"]["uid"]);
}

#[tokio::test]
async fn crds_of_an_older_version_that_kubectl_applied_are_taken_over_and_upgraded() {
    let cluster = restricted_cluster().await;
    let helm = Helm::new(&cluster.admin().kubeconfig).unwrap();
    let current = bellows_api::crds().swap_remove(0);
    let mut older = current.clone();
    older["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] = "Older.".into();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, older.to_string()).unwrap();
    apply(&cluster, file.path().to_str().unwrap()).await;

    let complaint = install(&helm, &json!({}), &[]).await.unwrap_err();
    assert!(complaint.contains("invalid ownership metadata"), "{complaint}");
    install(&helm, &json!({}), &["--take-ownership", "--force-conflicts"]).await.unwrap();

    assert!(is_within(&current, &cluster.get(Kind::CRD, name(&current)).await));
}

#[tokio::test]
async fn the_plain_manifests_apply_and_have_no_trace_of_helm() {
    let cluster = Cluster::with(&[Component::Controllers]).await.unwrap();
    apply(&cluster, "deploy/manifests/crds.yaml").await;
    for (manifest, pods) in [("one-group", 2), ("several-groups", 3)] {
        let file = format!("deploy/manifests/{manifest}.yaml");
        let content = fs::read_to_string(cargo::workspace().join(&file)).unwrap();
        assert!(!content.to_lowercase().contains("helm"));
        apply(&cluster, &file).await;
        await_pods(&cluster, "bellows", pods).await;
    }
}
