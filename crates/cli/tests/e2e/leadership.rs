//! Two replicas, and the ways in which a leader ends.

use bellows_model::keys;
use bellows_testkit::objects::text;
use bellows_testkit::{Call, Fault, Kind, Stage, eventually, eventually_eq, json, pod};

use crate::support::*;

async fn holder(stage: &Stage) -> String {
    text(&stage.get(Kind::LEASE, LEASE).await["spec"]["holderIdentity"]).to_owned()
}

#[tokio::test]
async fn a_standby_takes_over_in_mid_drain() {
    let stage = stage_with_a_node_to_drain([]).await;
    stage.kubelets.hold_terminating("web");
    let flags = [&SHRINK[..], &[ELECT]].concat();
    let mut leader = stage.bellows(&flags).await;
    await_running(&leader).await;
    let standby = stage.bellows(&flags).await;
    await_drain(&stage).await;
    assert!(standby.is_healthy().await);
    assert_eq!(standby.metric("cluster_autoscaler_nodes_count").await, None);
    let first_holder = holder(&stage).await;

    leader.kill();
    await_event(&stage, "ClusterAutoscalerCleanup", "lifting the taint").await;
    assert_ne!(holder(&stage).await, first_holder);
    for_a_while("the pod may finish", async || stage.cloud.calls(Call::Release) == 0).await;
    stage.kubelets.let_go("web");

    await_released(&stage, &["workers-2"]).await;
    await_ready(&stage, 2).await;
    let release = &stage.cloud.releases()[0];
    assert!(release.killed.is_empty() && release.cut_short.is_empty(), "{release:?}");
    assert_eq!(stage.cloud.ordered(), 0);
}

#[tokio::test]
async fn the_next_leader_finishes_a_committed_removal() {
    let stage = stage([workers().nodes(1)]).await;
    stage.cloud.fail(Call::Release, Fault::ServerError);
    let mut first = stage.bellows(&SHRINK).await;
    await_event(&stage, "ScaleDownFailed", "the node stays tainted").await;
    first.kill();
    let node = stage.get(Kind::NODE, "workers-1").await;
    assert!(node["metadata"]["annotations"][keys::COMMITTED].is_string(), "{node}");
    stage.cloud.mend(Call::Release);

    // With the usual delays, it would not choose the node for ten minutes.
    let _second = stage.bellows(&[]).await;

    await_released(&stage, &["workers-1"]).await;
}

#[tokio::test]
async fn a_clean_shutdown_leaves_only_word_of_the_machine_that_is_starting() {
    let stage = stage_with_a_node_to_drain([slow_group()]).await;
    stage.kubelets.hold_terminating("web");
    let mut bellows = stage.bellows(&[&SHRINK[..], &[ELECT]].concat()).await;
    await_drain(&stage).await;
    stage.create(pod("waiting").selects("pool", "slow")).await;
    eventually_eq("hinted pods", 1, async || hinted_pods(&stage).await.len()).await;
    assert!(is_being_removed(&stage, "workers-2").await);

    assert_eq!(bellows.terminate().await.code(), Some(0));

    assert_eq!(holder(&stage).await, "");
    let node = stage.get(Kind::NODE, "workers-2").await;
    assert!(!is_being_removed(&stage, "workers-2").await, "{node}");
    assert_ne!(node["spec"]["unschedulable"], true);
    assert_eq!(hinted_pods(&stage).await, [json!(null); 0]);
    assert!(stage.get(Kind::CONFIG_MAP, STATUS).await["data"]["bellows-state"].is_string());
    assert_eq!(stage.cloud.calls(Call::Release), 0);
}

#[tokio::test]
async fn a_clean_shutdown_with_nothing_decided_deletes_the_status() {
    let stage = stage([workers()]).await;
    let mut bellows = stage.bellows(&[]).await;
    eventually("the status is written", async || !status(&stage).await.is_null()).await;

    assert_eq!(bellows.terminate().await.code(), Some(0));

    assert_eq!(stage.get(Kind::CONFIG_MAP, STATUS).await, json!(null));
}

#[tokio::test]
async fn a_leader_exits_when_another_holds_its_lease() {
    let stage = stage([workers()]).await;
    let mut bellows = stage.bellows(&[ELECT]).await;
    await_running(&bellows).await;
    eventually("it holds the Lease", async || holder(&stage).await.contains("bellows")).await;

    stage.patch(Kind::LEASE, LEASE, json!({"spec": {"holderIdentity": "rival"}})).await;

    assert_eq!(bellows.exit().await.code(), Some(1));
    assert!(bellows.log().contains("another replica has taken it"));
    assert_eq!(holder(&stage).await, "rival");
}
