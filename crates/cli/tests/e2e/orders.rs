//! Orders that go wrong.

use std::time::Duration;

use bellows_testkit::{Call, Fault, Stage, Supply, eventually, eventually_eq, group, pod};

use crate::support::*;

/// Three pods wait, and the cloud will neither list nor boot the machines that it takes orders for.
async fn stage_with_a_slow_cloud() -> Stage {
    let stage = stage([workers()]).await;
    stage.cloud.list_late(Duration::from_secs(3600));
    stage.cloud.set_supply("workers", Supply::Held);
    stage.create(pod("web").cpu("3").deployment(3)).await;
    await_refused(&stage, 3).await;
    stage
}

async fn assert_that_the_first_order_is_the_only_one(stage: &Stage) {
    let listings = stage.cloud.calls(Call::List);
    eventually("several listings lack the machines", async || {
        stage.cloud.calls(Call::List) >= listings + 3
    })
    .await;
    stage.cloud.list_now();
    stage.cloud.set_supply("workers", Supply::Normal);
    await_ready(stage, 3).await;
    assert_eq!((stage.cloud.calls(Call::Order), stage.cloud.ordered()), (1, 3));
}

#[tokio::test]
async fn an_order_whose_reply_is_lost_and_that_is_listed_late_is_not_repeated() {
    let stage = stage_with_a_slow_cloud().await;
    stage.cloud.fail_once(Call::Order, Fault::LostReply);

    let _bellows = stage.bellows(&[]).await;

    await_event(&stage, "ScaleUpDoubtful", "an order of 3 from workers").await;
    assert_that_the_first_order_is_the_only_one(&stage).await;
}

#[tokio::test]
async fn a_kill_between_an_order_and_its_answer_does_not_buy_twice() {
    let stage = stage_with_a_slow_cloud().await;
    stage.cloud.fail_once(Call::Order, Fault::Hang);
    let mut first = stage.bellows(&[]).await;
    await_ordered(&stage, 3).await;

    first.kill();
    let second = stage.bellows(&[]).await;
    await_running(&second).await;

    assert_that_the_first_order_is_the_only_one(&stage).await;
}

#[tokio::test]
async fn a_refusal_and_a_stock_out_each_move_on_to_the_next_group() {
    let stage = stage([group("refusing", 4, 8), group("empty", 4, 16), group("dear", 4, 32)]).await;
    stage.cloud.fail_group("refusing", Call::Order, Fault::Refused);
    stage.cloud.set_supply("empty", Supply::OutOfStock);
    stage.create(pod("web").cpu("3").deployment(2)).await;
    await_refused(&stage, 2).await;

    let _bellows = stage.bellows(&[]).await;

    await_ready(&stage, 2).await;
    await_event(&stage, "FailedToScaleUpGroup", "refusing").await;
    await_event(&stage, "ScaleUpFailed", "of empty failed").await;
    eventually("the failed machines are deleted", async || {
        stage.cloud.machines("empty").is_empty()
    })
    .await;
    eventually_eq("the groups' states", ["Backoff", "Backoff", "NoActivity"], async || {
        let status = status(&stage).await;
        [0, 1, 2].map(|index| status["nodeGroups"][index]["scaleUp"]["status"].clone()).to_vec()
    })
    .await;
    assert_eq!(["empty", "dear"].map(|name| stage.cloud.ordered_from(name)), [2, 2]);
}

#[tokio::test]
async fn a_machine_that_never_registers_is_deleted_and_another_group_is_tried() {
    let stage = stage([group("broken", 4, 16), group("dear", 4, 32)]).await;
    stage.cloud.set_supply("broken", Supply::NeverRegisters);
    stage.create(pod("web").cpu("3")).await;

    let bellows = stage.bellows(&["--max-node-provision-time=8s"]).await;

    await_ready(&stage, 1).await;
    await_released(&stage, &["broken-1"]).await;
    await_event(&stage, "ScaleUpTimedOut", "broken did not register").await;
    await_metric(&bellows, "cluster_autoscaler_old_unregistered_nodes_removed_count", 1.0).await;
    assert_eq!(stage.nodes().await, ["dear-1"]);
}
