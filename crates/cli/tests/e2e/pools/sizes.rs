//! Who sets a pool's size: its claims, kubectl or an Autoscaler.

use bellows_testkit::{MetricsApis, Series, autoscaler, metric, target};

use super::*;

#[tokio::test]
async fn claims_take_a_pool_from_zero_and_back() {
    let stage = stage_with_crds().await;
    let _bellows = serve_pools(&stage).await;
    stage.create(template("demo")).await;
    stage.create(pool("demo", 1).bounds(0, 2).autoscaling("cooldownSeconds", 1)).await;
    await_counts(&stage, "demo", [0, 0, 0]).await;

    for name in ["a", "b", "c"] {
        stage.create(claim(name, "demo")).await;
    }
    await_counts(&stage, "demo", [2, 0, 2]).await;
    let message = await_reason(&stage, Kind::CLAIM, "c", "PoolFull").await;
    assert!(message.contains("maxPoolSize"), "{message}");
    await_event(&stage, "Resized", "to 2").await;

    for name in ["a", "b", "c"] {
        stage.delete(Kind::CLAIM, name).await;
    }
    await_counts(&stage, "demo", [0, 0, 0]).await;
    await_nothing_left(&stage).await;
    assert_eq!(stage.get(Kind::POOL, "demo").await["spec"]["replicas"], 0);
}

#[tokio::test]
async fn kubectl_suspends_and_resumes_a_static_pool_and_an_autoscaler_can_drive_it() {
    let stage = stage_with_crds().await;
    let metrics = MetricsApis::start(&stage).await.unwrap();
    let user = stage.user(&Rights::pools().and(Rights::autoscaler())).await;
    let _bellows = Bellows::without_cloud(PROGRAM, &user, &[]).await.unwrap();
    stage.create(template("demo")).await;
    stage.create(pool("demo", 2)).await;
    await_counts(&stage, "demo", [2, 2, 0]).await;

    kubectl(&stage, &["scale", "oswp/demo", "--replicas=0"]).await;
    await_nothing_left(&stage).await;
    kubectl(&stage, &["scale", "oswp/demo", "--replicas=1"]).await;
    await_counts(&stage, "demo", [1, 1, 0]).await;

    metrics.set(Series::external("jobs"), 30);
    let scaler = autoscaler("demo").scales(Kind::POOL, "demo").spec("syncPeriodSeconds", 1);
    let scaler = scaler.spec("behavior", json!({"scaleDown": {"stabilizationWindowSeconds": 0}}));
    stage.create(scaler.metric(metric::external("jobs", target::average(10)))).await;
    await_counts(&stage, "demo", [3, 3, 0]).await;

    stage.create(claim("mine", "demo")).await;
    let mine = await_sandbox(&stage, "mine").await;
    metrics.set(Series::external("jobs"), 10);
    await_counts(&stage, "demo", [1, 0, 1]).await;
    eventually_eq("sandboxes", [mine.as_str()], async || names(&stage, Kind::SANDBOX).await).await;
}
