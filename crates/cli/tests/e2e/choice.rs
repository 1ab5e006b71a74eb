//! Which groups grow, and how far.

use bellows_testkit::{Kind, config_map, eventually_eq, group, json, pod};

use crate::support::*;

const PRIORITIES: &str = "cluster-autoscaler-priority-expander";

#[tokio::test]
async fn priorities_are_followed_and_a_mistake_in_them_is_named() {
    let stage = stage([group("firm", 4, 16), group("spot", 5, 32)]).await;
    let ranks = json!({"priorities": "10:\n  - .*\n50:\n  - ^spot$\n"});
    stage.create(config_map("kube-system", PRIORITIES, ranks)).await;
    stage.create(pod("first").cpu("3")).await;
    let _bellows = stage.bellows(&["--expander=priority,least-waste"]).await;
    await_ready(&stage, 1).await;
    assert_eq!(stage.nodes().await, ["spot-1"]);

    let key = format!("kube-system/{PRIORITIES}");
    let mistake = json!({"data": {"priorities": "10:\n  - .*\n50:\n  - '*spot'\n"}});
    stage.patch(Kind::CONFIG_MAP, &key, mistake).await;
    let event = await_event(&stage, "PriorityConfigMapInvalid", "line 4").await;
    assert!(event.object == key && event.message.contains("write .*"), "{event:?}");

    stage.create(pod("second").cpu("3")).await;
    await_ready(&stage, 2).await;
    assert_eq!(stage.nodes().await, ["firm-1", "spot-1"]);
}

#[tokio::test]
async fn the_cheapest_mix_is_bought_up_to_the_hourly_limit() {
    let stage = stage([group("small", 4, 16), group("large", 16, 64)]).await;
    let prices = stage.folder().join("prices.yaml");
    std::fs::write(&prices, "small: 1\nlarge: 3\n").unwrap();
    stage.create(pod("web").cpu("3500m").deployment(5)).await;
    await_refused(&stage, 5).await;

    let prices = format!("--prices={}", prices.display());
    let bellows = stage.bellows(&[&prices, "--max-hourly-cost=5.5"]).await;
    await_ready(&stage, 5).await;
    assert_eq!(stage.nodes().await, ["large-1", "small-1"]);

    stage.scale("web", 9).await;
    await_event(&stage, "NotTriggerScaleUp", "would pass --max-hourly-cost=5.5").await;
    await_ready(&stage, 6).await;
    await_metric(&bellows, "bellows_hourly_cost", 5.0).await;
    assert_eq!(stage.cloud.ordered(), 3);
}

#[tokio::test]
async fn the_limits_of_a_group_and_of_the_cluster_hold_and_are_named() {
    let groups =
        [group("a", 4, 16).tag("pool", "a").limits(0, 2), group("b", 4, 16).tag("pool", "b")];
    let stage = stage(groups).await;
    let _bellows = stage.bellows(&["--cores-total=0:14"]).await;

    stage.create(pod("first").cpu("3").selects("pool", "a").deployment(4)).await;
    await_event(&stage, "NotTriggerScaleUp", "raise --nodes=0:2:a").await;
    await_ready(&stage, 2).await;
    stage.create(pod("second").cpu("3").selects("pool", "b").deployment(4)).await;
    await_event(&stage, "NotTriggerScaleUp", "b would pass the 14 of --cores-total").await;

    eventually_eq("nodes", ["a-1", "a-2", "b-1"], async || stage.nodes().await).await;
    for_a_while("no more is bought", async || stage.cloud.ordered() == 3).await;
}
