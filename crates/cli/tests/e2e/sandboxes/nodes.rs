//! Pools and the node planner.

use bellows_model::keys;
use bellows_testkit::objects::{is_terminating, name, node_of};
use bellows_testkit::{
    Call, Component, Kind, QUICK_SCALE_DOWN, Rights, Stage, claim, eventually, eventually_eq,
    group, json, pod, pool, template,
};

use super::{await_bound, await_warm, bind, start};
use crate::support::*;

/// `workers-1` has a pool's idle sandboxes. A bare pod keeps `workers-2`, which has room for them.
async fn stage_with_idle_sandboxes(count: u32) -> Stage {
    let stage = stage([workers().nodes(2)]).await;
    stage.install_crds().await;
    stage.create(pod("anchor").on_node("workers-2")).await;
    stage.patch(Kind::NODE, "workers-2", json!({"spec": {"unschedulable": true}})).await;
    stage.create(template("box")).await;
    stage.create(pool("box", count)).await;
    let _bellows = start(&stage, &[]).await;
    await_warm(&stage, "box", count).await;
    stage.patch(Kind::NODE, "workers-2", json!({"spec": {"unschedulable": null}})).await;
    stage
}

/// Two sandboxes and the little that a node reserves come to just over half of it.
const LOW_USE: &str = "--scale-down-utilization-threshold=0.7";

#[tokio::test]
async fn a_pool_buys_all_its_machines_while_its_pods_are_still_being_created() {
    let stage = stage([workers()]).await;
    stage.install_crds().await;
    let slow = "--kube-client-qps=10 --kube-client-burst=1";
    let bellows = start(&stage, &["--look-ahead=false", slow]).await;
    await_running(&bellows).await;

    stage.create(template("box").cores(3)).await;
    stage.create(pool("box", 20)).await;

    await_event(&stage, "ScaledUpGroup", "more sandboxes of pool default/box").await;
    await_ready(&stage, 20).await;
    assert_eq!(stage.cloud.ordered(), 20);
}

#[tokio::test]
async fn a_claimed_sandbox_pins_its_node_and_idle_ones_do_not() {
    let stage = stage_with_idle_sandboxes(2).await;
    let bellows = start(&stage, &[]).await;
    let used = bind(&stage, "job").await;
    eventually_eq("the pod's annotation", "false", async || {
        stage.get(Kind::POD, &used).await["metadata"]["annotations"][keys::SAFE_TO_EVICT].clone()
    })
    .await;
    drop(bellows);

    let _bellows = start(&stage, &[&SHRINK[..], &[LOW_USE]].concat()).await;
    await_event(&stage, "BlocksScaleDown", "safe-to-evict=false").await;
    for_a_while("the node stays", async || !is_being_removed(&stage, "workers-1").await).await;
    stage.delete(Kind::CLAIM, "job").await;

    await_released(&stage, &["workers-1"]).await;
    await_ready(&stage, 3).await;
    eventually_eq("sandboxes", 2, async || stage.list(Kind::SANDBOX).await.len()).await;
    assert_eq!((stage.cloud.killed_pods(), stage.cloud.ordered()), (vec![], 0));
}

#[tokio::test]
async fn nothing_is_bound_on_a_node_that_is_being_removed() {
    let mut stage = stage_with_idle_sandboxes(1).await;
    // Without it, the pool's only ready sandbox is the one on that node.
    stage.stop(Component::Scheduler);
    let _bellows = start(&stage, &[QUICK_SCALE_DOWN, "--node-delete-delay-after-taint=1h"]).await;
    eventually_eq("replacements", 1, async || stage.pending_pods().await.len()).await;
    assert!(is_being_removed(&stage, "workers-1").await);

    stage.create(claim("job", "box")).await;
    for_a_while("the claim waits", async || {
        stage.get(Kind::CLAIM, "job").await["status"]["phase"] != "Bound"
    })
    .await;
    stage.start(Component::Scheduler).await;

    let used = await_bound(&stage, "job").await;
    assert_eq!(node_of(&stage.get(Kind::POD, &used).await), Some("workers-2"));
}

#[tokio::test]
async fn a_claim_that_is_just_ahead_of_a_drain_keeps_its_pod_without_the_annotation() {
    let stage = stage_with_idle_sandboxes(2).await;
    // Without the right to patch pods, the moment between a bind and its annotation lasts.
    let mut rights = Rights::nodes().and(Rights::pools());
    for rule in rights.everywhere.iter_mut().filter(|rule| rule["resources"] == json!(["pods"])) {
        rule["verbs"].as_array_mut().unwrap().retain(|verb| verb != "patch");
    }
    let user = stage.user(&rights).await;
    let bellows = stage.bellows_as(&user, &[]).await;
    let used = bind(&stage, "job").await;
    drop(bellows);

    let _bellows = stage.bellows_as(&user, &[&SHRINK_ONCE[..], &[LOW_USE]].concat()).await;

    let reason = format!("the claim job holds the sandbox default/{used}");
    await_event(&stage, "ScaleDownFailed", &reason).await;
    eventually("the node is free again", async || is_unmarked(&stage, "workers-1").await).await;
    let pod = stage.get(Kind::POD, &used).await;
    assert_eq!(pod["metadata"]["annotations"][keys::SAFE_TO_EVICT], "true");
    assert!(!is_terminating(&pod) && stage.cloud.calls(Call::Release) == 0);
    for sandbox in stage.list(Kind::SANDBOX).await {
        assert!(sandbox["status"]["drainedAt"].is_null(), "{} was given up", name(&sandbox));
    }
}

#[tokio::test]
async fn consolidation_moves_a_pool_to_a_cheaper_machine() {
    let stage = stage([group("dear", 8, 256).nodes(1), group("cheap", 8, 16)]).await;
    stage.install_crds().await;
    stage.create(template("box").cores(3)).await;
    stage.create(pool("box", 2)).await;
    let consolidate = "--consolidate --consolidation-min-node-age=0s";
    let bellows = start(&stage, &[]).await;
    await_warm(&stage, "box", 2).await;
    drop(bellows);

    let _bellows = start(&stage, &[&SHRINK[..], &[consolidate]].concat()).await;

    await_released(&stage, &["dear-1"]).await;
    await_ready(&stage, 2).await;
    assert_eq!(stage.pods_on("cheap-1").await.len(), 2);
    assert_eq!((stage.cloud.killed_pods(), stage.cloud.ordered()), (vec![], 1));
}
