//! Replacing nodes that are still in use.

use bellows_testkit::{Component, Kind, Supply, eventually_eq, group, json, pod};

use crate::support::*;

#[tokio::test]
async fn a_dear_node_is_replaced_first_and_its_pods_are_never_all_down() {
    let mut stage = stage([group("dear", 8, 256).nodes(1), group("cheap", 8, 16)]).await;
    stage.create(pod("web").cpu("3").deployment(2)).await;
    await_ready(&stage, 2).await;
    stage.cloud.set_supply("cheap", Supply::Held);
    // Without it no moved pod turns Ready.
    stage.stop(Component::Scheduler);
    let consolidate = "--consolidate --consolidation-min-node-age=0s";
    let _bellows = stage.bellows(&[&SHRINK[..], &[consolidate]].concat()).await;

    await_event(&stage, "Consolidating", "dear-1 into new machines of cheap").await;
    for_a_while("the drain waits", async || !is_being_removed(&stage, "dear-1").await).await;
    stage.cloud.set_supply("cheap", Supply::Normal);
    await_ready(&stage, 1).await;
    for_a_while("the last Ready pod stays", async || stage.kubelets.ready_count() == 1).await;
    stage.start(Component::Scheduler).await;

    await_released(&stage, &["dear-1"]).await;
    await_ready(&stage, 2).await;
    eventually_eq("nodes", ["cheap-1"], async || stage.nodes().await).await;
    assert_eq!((stage.cloud.killed_pods(), stage.cloud.ordered()), (vec![], 1));
}

#[tokio::test]
async fn an_interruption_taint_buys_room_while_the_pods_still_run() {
    let stage = stage([workers().nodes(1)]).await;
    stage.create(pod("web").cpu("3").deployment(1)).await;
    await_ready(&stage, 1).await;
    let bellows = stage.bellows(&["--interruption-taint=example.test/reclaimed"]).await;
    await_running(&bellows).await;

    let taint = json!({"key": "example.test/reclaimed", "effect": "NoSchedule"});
    stage.patch(Kind::NODE, "workers-1", json!({"spec": {"taints": [taint]}})).await;
    eventually_eq("nodes", 2, async || stage.nodes().await.len()).await;
    let running = stage.pods_on("workers-1").await;
    stage.delete(Kind::POD, &running[0]).await;

    eventually_eq("moved pods", 1, async || stage.pods_on("workers-2").await.len()).await;
    for_a_while("no more is bought", async || stage.cloud.ordered() == 1).await;
}
