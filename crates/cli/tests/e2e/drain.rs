//! What keeps a node, and removals that are undone.

use bellows_model::keys;
use bellows_testkit::{
    Call, Fault, Kind, QUICK_SCALE_DOWN, Rights, Value, eventually, eventually_eq, json, pod,
    priority_class,
};

use crate::support::*;

#[tokio::test]
async fn only_nodes_that_no_rule_keeps_are_drained() {
    let stage = stage([workers().nodes(8)]).await;
    let guarded = pod("guarded").prefers_node("workers-5");
    stage.create(guarded.pdb(1)).await;
    for workload in [
        pod("bare").on_node("workers-1").into(),
        pod("annotated").safe_to_evict(false).prefers_node("workers-2").deployment(1),
        pod("system").namespace("kube-system").prefers_node("workers-3").deployment(1),
        pod("local").empty_dir("cache").prefers_node("workers-4").deployment(1),
        guarded.deployment(1),
        pod("web").prefers_node("workers-7").deployment(1),
        pod("allowed").empty_dir("cache").safe_to_evict(true).prefers_node("workers-8").job(1),
        pod("agent").daemon_set(),
    ] {
        stage.create(workload).await;
    }
    let disabled = json!({"metadata": {"annotations": {keys::SCALE_DOWN_DISABLED: "true"}}});
    stage.patch(Kind::NODE, "workers-6", disabled).await;
    await_ready(&stage, 7 + 8).await;

    let user = stage.user(&Rights::cluster_autoscaler()).await;
    let bellows = stage.bellows_as(&user, &SHRINK).await;

    await_released(&stage, &["workers-7", "workers-8"]).await;
    await_ready(&stage, 7 + 6).await;
    let blocked = r#"cluster_autoscaler_unremovable_nodes_count{reason="BlockedByPod"}"#;
    await_metric(&bellows, blocked, 5.0).await;
    for_a_while("the others stay", async || stage.cloud.size("workers") == 6).await;
    assert_eq!((stage.cloud.killed_pods(), stage.cloud.ordered()), (vec![], 0));
}

#[tokio::test]
async fn a_drain_that_a_budget_refuses_is_undone_and_leaves_the_node_as_it_was() {
    let stage = stage_with_a_node_to_drain([]).await;
    stage.create(priority_class("high", 1000)).await;
    let database = pod("db").spec("priorityClassName", "high").prefers_node("workers-2");
    stage.create(database.pdb(0)).await;
    stage.create(database.deployment(1)).await;
    await_ready(&stage, 3).await;
    // A cordon of somebody else's, and fields that Bellows has no use for.
    let foreign = json!({
        "metadata": {"annotations": {"example.test/rack": "7"}, "finalizers": ["example.test/x"]},
        "spec": {
            "unschedulable": true,
            "podCIDR": "10.1.0.0/24",
            "taints": [
                {"key": "old", "effect": "PreferNoSchedule", "timeAdded": "2020-01-01T00:00:00Z"},
            ],
        },
    });
    stage.patch(Kind::NODE, "workers-2", foreign).await;
    let traits = async || -> Value {
        let node = stage.get(Kind::NODE, "workers-2").await;
        let metadata = ["labels", "annotations", "finalizers"].map(|it| &node["metadata"][it]);
        json!([metadata, node["spec"], node["status"]])
    };
    let before = traits().await;

    // The budget tightens while the drain waits for the pod of lower priority.
    stage.kubelets.hold_terminating("web");
    let steps = "--drain-priority-config=0:600,1000:600 --max-pod-eviction-time=2s";
    let _bellows = stage.bellows(&[&SHRINK_ONCE[..], &[steps]].concat()).await;
    await_drain(&stage).await;
    stage.patch(Kind::PDB, "db", json!({"spec": {"minAvailable": 1}})).await;
    stage.kubelets.let_go("web");

    await_event(&stage, "ScaleDownFailed", "could not be evicted").await;
    eventually_eq("the node", before, traits).await;
    let left = stage.pods_on("workers-2").await;
    assert!(matches!(&left[..], [pod] if pod.starts_with("db-")), "{left:?}");
    assert_eq!(stage.cloud.calls(Call::Release), 0);
}

#[tokio::test]
async fn a_protected_pod_that_lands_after_the_taint_keeps_the_node() {
    let stage = stage([workers().nodes(1)]).await;
    let flags = [QUICK_SCALE_DOWN, "--node-delete-delay-after-taint=6s"];
    let mut bellows = stage.bellows(&flags).await;
    eventually("the node is tainted", async || is_being_removed(&stage, "workers-1").await).await;

    bellows.signal("STOP");
    stage.create(pod("late").on_node("workers-1")).await;
    bellows.signal("CONT");

    await_event(&stage, "ScaleDownFailed", "default/late").await;
    eventually("the node is free again", async || is_unmarked(&stage, "workers-1").await).await;
    await_ready(&stage, 1).await;
    assert_eq!(stage.cloud.calls(Call::Release), 0);
}

#[tokio::test]
async fn a_drained_node_stays_until_its_volumes_are_detached() {
    let stage = stage_with_a_node_to_drain([]).await;
    let volume = json!({"name": "kubernetes.io/csi/disk.example.test^vol-1", "devicePath": ""});
    stage.set_status(Kind::NODE, "workers-2", json!({"volumesAttached": [volume]})).await;

    let _bellows = stage.bellows(&SHRINK).await;
    eventually("the node is drained", async || stage.pods_on("workers-2").await.is_empty()).await;
    for_a_while("it stays", async || stage.cloud.calls(Call::Release) == 0).await;
    stage.set_status(Kind::NODE, "workers-2", json!({"volumesAttached": null})).await;

    await_released(&stage, &["workers-2"]).await;
    await_event(&stage, "ScaleDown", "workers-2 removed with drain").await;
}

#[tokio::test]
async fn a_node_that_the_cloud_refuses_to_delete_is_put_back_to_work() {
    let stage = stage([workers().nodes(1)]).await;
    stage.cloud.fail(Call::Release, Fault::Refused);
    let _bellows = stage.bellows(&SHRINK_ONCE).await;

    await_event(&stage, "ScaleDownFailed", "the cloud refused to delete it").await;
    eventually("the node is free again", async || is_unmarked(&stage, "workers-1").await).await;

    stage.create(pod("web").cpu("3")).await;
    await_ready(&stage, 1).await;
    assert_eq!((stage.cloud.calls(Call::Release), stage.cloud.ordered()), (1, 0));
}
