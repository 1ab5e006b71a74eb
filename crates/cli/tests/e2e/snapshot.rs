//! Snapshots, and what the controller publishes for them.

mod journal;
mod secrets;

use bellows_testkit::objects::{items, name, text};
use bellows_testkit::{
    Kind, MetricsApis, Rights, Series, Stage, User, Value, eventually, json, pod, rule,
};

use crate::support::*;

/// A snapshot's items, and what was said beside it.
async fn take_as(stage: &Stage, user: &User, more: &[&str]) -> (Vec<Value>, String) {
    let kubeconfig = format!("--kubeconfig={}", user.kubeconfig.display());
    let output = stage.run(&[&["snapshot", &kubeconfig], more].concat()).await;
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{said}");
    let list: Value = serde_json::from_slice(&output.stdout).expect("a snapshot is JSON");
    (items(&list["items"]).to_vec(), said)
}

async fn header(stage: &Stage) -> Value {
    take_as(stage, stage.admin(), &["-o", "json"]).await.0.swap_remove(0)
}

#[tokio::test]
async fn pods_and_nodes_are_enough_and_each_gap_names_its_rule() {
    let stage = stage([workers().nodes(2)]).await;
    stage.install_crds().await;
    stage.create(pod("web")).await;
    let folder = tempfile::tempdir().unwrap();
    let groups = folder.path().join("groups.yaml");
    let entry = "{name: first, max: 3, nodeSelector: {kubernetes.io/hostname: workers-1}}";
    std::fs::write(&groups, format!("groups:\n- {entry}\n")).unwrap();
    let reader = stage.user(&Rights::default().with(rule("", "pods nodes", "list"))).await;

    let (objects, said) = take_as(&stage, &reader, &["--groups", groups.to_str().unwrap()]).await;

    let names: Vec<_> = objects[1..].iter().map(name).collect();
    assert_eq!(names, ["web", "workers-1", "workers-2"]);
    assert_eq!(objects[0]["groups"][0]["members"], json!(["workers-1"]));
    let unseen = items(&objects[0]["unseen"]);
    assert!(unseen.contains(&json!("CSINode")) && !unseen.contains(&json!("CapacityBuffer")));
    for resource in ["poddisruptionbudgets", "bkapps", "configmaps"] {
        assert!(said.contains(&format!("resources: [{resource}]")), "{said}");
    }

    let blind = stage.user(&Rights::default().with(rule("", "pods", "list"))).await;
    let (kubeconfig, file) = (blind.kubeconfig.to_str().unwrap(), groups.to_str().unwrap());
    let refused = stage.run(&["snapshot", "--kubeconfig", kubeconfig, "-o", file]).await;
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("resources: [nodes], verbs: [list]"));
    assert!(std::fs::read_to_string(&groups).unwrap().contains(entry));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_viewer_gets_the_same_plan_live_and_from_a_snapshot() {
    let stage = stage([workers().nodes(3)]).await;
    stage.create(pod("web").cpu("3").on_node("workers-1")).await;
    stage.create(pod("giant").cpu("100")).await;
    await_ready(&stage, 1).await;
    await_refused(&stage, 1).await;
    let metrics = MetricsApis::start(&stage).await.unwrap();
    metrics.set(Series::cpu("web"), "250m");
    assert!(stage.run(&["pause", "--group", "other"]).await.status.success());
    let view = stage.get(Kind::CLUSTER_ROLE, "system:aggregate-to-view").await;
    let rights = items(&view["rules"]).iter().cloned().fold(Rights::default(), Rights::with);
    let rights = rights.with(rule("", "nodes", "list")).with(rule("metrics.k8s.io", "*", "list"));
    let viewer = stage.user(&rights).await;
    let kubeconfig = format!("--kubeconfig={}", viewer.kubeconfig.display());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cluster.json").display().to_string();

    let saved = stage.run(&["snapshot", &kubeconfig, "-o", &file]).await;

    assert!(saved.status.success() && saved.stdout.is_empty(), "{saved:?}");
    let content = std::fs::read_to_string(&file).unwrap();
    assert!(content.contains("PodMetrics") && content.contains("group: other"), "{content}");
    let plan = async |source: &str| {
        let output = stage.run(&["plan", "-o", "json", source]).await;
        let plan: Value = serde_json::from_slice(&output.stdout).expect("a plan is JSON");
        ["add", "remove", "replace", "unplaceable", "cost"].map(|field| plan[field].clone())
    };
    let live = plan(&kubeconfig).await;
    assert_eq!(plan(&format!("-f={file}")).await, live);
    let [_, remove, _, unplaceable, _] = &live;
    assert_eq!((items(remove).len(), &unplaceable[0]["name"]), (2, &json!("giant")), "{live:?}");
}

#[test]
fn a_snapshot_of_format_1_still_opens() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/0.1/snapshot.json");
    for (command, words) in [
        ("plan", "default/picky"),
        ("plan", "from the controller"),
        ("explain node/workers-3", "unneeded for 2s"),
        ("explain autoscaler/web -n default", "the address is not allowed"),
        ("explain bkapp/shop -n default", "must succeed before"),
    ] {
        let mut bellows = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bellows"));
        let output = bellows.args(command.split(' ')).args(["-f", fixture]).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && said.contains(words), "{command}: {said}");
    }
}
