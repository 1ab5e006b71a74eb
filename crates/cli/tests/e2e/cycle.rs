//! Buying machines for waiting pods, and giving them back.

use std::time::Duration;

use bellows_testkit::{Kind, Rights, Supply, eventually, eventually_eq, group, json, pod};

use crate::support::*;

#[tokio::test]
async fn a_cluster_grows_and_shrinks_and_says_why_with_cluster_autoscalers_role() {
    let stage = stage([workers().limits(1, 10).nodes(1)]).await;
    let flags = [&SHRINK[..], &[ELECT, "--emit-per-nodegroup-metrics"]].concat();
    let bellows = stage.bellows_as(&stage.user(&Rights::cluster_autoscaler()).await, &flags).await;
    await_running(&bellows).await;

    stage.create(pod("web").cpu("3").deployment(3)).await;
    await_ready(&stage, 3).await;
    let event = await_event(&stage, "TriggeredScaleUp", "pod triggered scale-up: [{workers").await;
    assert_eq!((&*event.source, &*event.kind), ("cluster-autoscaler", "Pod"));
    assert_eq!(await_event(&stage, "ScaledUpGroup", "(max: 10)").await.object, STATUS);
    for (series, value) in [
        ("cluster_autoscaler_scaled_up_nodes_total", 2.0),
        (r#"cluster_autoscaler_nodes_count{state="ready"}"#, 3.0),
        (r#"cluster_autoscaler_node_group_target_count{node_group="workers"}"#, 3.0),
        ("cluster_autoscaler_cluster_cpu_current_cores", 12.0),
        ("cluster_autoscaler_cluster_safe_to_autoscale", 1.0),
        ("cluster_autoscaler_unschedulable_pods_count", 0.0),
    ] {
        await_metric(&bellows, series, value).await;
    }
    eventually_eq("the status", json!(["Running", "Healthy", 3, 3]), async || {
        let status = status(&stage).await;
        let health = &status["nodeGroups"][0]["health"];
        let ready = &health["nodeCounts"]["registered"]["ready"];
        json!([status["autoscalerStatus"], health["status"], health["cloudProviderTarget"], ready])
    })
    .await;

    stage.delete(Kind::DEPLOYMENT, "web").await;
    eventually_eq("nodes", 1, async || stage.nodes().await.len()).await;
    await_event(&stage, "ScaleDownEmpty", "removed").await;
    await_metric(&bellows, "cluster_autoscaler_scaled_down_nodes_total", 2.0).await;
    for_a_while("the group keeps its minimum", async || stage.cloud.size("workers") == 1).await;
    assert_eq!((stage.cloud.ordered(), stage.cloud.bad_signatures()), (2, 0));
    assert_eq!(stage.cloud.killed_pods(), [""; 0]);
    assert_eq!(bellows.get("/health-check").await.unwrap(), (200, "OK".to_owned()));
}

#[tokio::test]
async fn all_needed_groups_grow_in_one_pass_by_gpus_selectors_and_taints() {
    let groups = [
        group("web", 4, 16).tag("pool", "web"),
        group("gpu", 8, 32).gpus(2).gpus_after(Duration::from_secs(2)),
        group("db", 4, 16).tag("pool", "db").taint("dedicated", "db", "NoSchedule").nodes(1),
    ];
    let stage = stage(groups).await;
    let database = |name| pod(name).cpu("3").selects("pool", "db");
    stage.create(pod("web").cpu("3").selects("pool", "web").deployment(2)).await;
    stage.create(pod("trainer").gpus(1).deployment(3)).await;
    stage.create(database("db").tolerates("dedicated").deployment(2)).await;
    stage.create(database("intruder")).await;
    await_refused(&stage, 7).await;
    let names = ["web", "gpu", "db"];
    names.iter().for_each(|name| stage.cloud.set_supply(name, Supply::Held));

    let _bellows = stage.bellows(&[]).await;
    await_ordered(&stage, 5).await;
    names.iter().for_each(|name| stage.cloud.set_supply(name, Supply::Normal));

    await_ready(&stage, 7).await;
    let refusal = await_event(&stage, "NotTriggerScaleUp", "db has the taint dedicated").await;
    assert_eq!(refusal.object, "intruder");
    assert_eq!(names.map(|name| stage.cloud.ordered_from(name)), [2, 2, 1]);
    assert_eq!(stage.cloud.orders().len(), 3);
}

#[tokio::test]
async fn a_group_that_starts_from_zero_leaves_room_for_daemons() {
    let stage = stage([group("old", 4, 16).limits(1, 1).nodes(1), group("new", 4, 16)]).await;
    stage.create(pod("agent").cpu("1").daemon_set()).await;
    await_ready(&stage, 1).await;
    stage.create(pod("web").cpu("2").deployment(4)).await;
    await_refused(&stage, 3).await;
    stage.cloud.set_supply("new", Supply::Held);

    let _bellows = stage.bellows(&[]).await;

    await_ordered(&stage, 3).await;
    assert_eq!(stage.cloud.orders().len(), 1);
}

#[tokio::test]
async fn a_node_with_a_startup_taint_counts_as_room_and_is_not_removed() {
    let taint = "example.test/starting";
    let stage = stage([workers().startup_taint(taint, Duration::from_secs(3600))]).await;
    let flag = format!("--startup-taint={taint}");
    let bellows = stage.bellows(&[&SHRINK[..], &[&flag]].concat()).await;
    stage.create(pod("web").cpu("3")).await;

    await_metric(&bellows, r#"cluster_autoscaler_nodes_count{state="notStarted"}"#, 1.0).await;
    for_a_while("the node is waited for", async || {
        stage.cloud.ordered() == 1 && !is_being_removed(&stage, "workers-1").await
    })
    .await;
    stage.patch(Kind::NODE, "workers-1", json!({"spec": {"taints": null}})).await;

    eventually("the pod runs", async || stage.ready_pods().await == ["web"]).await;
    assert_eq!(stage.cloud.ordered(), 1);
}
