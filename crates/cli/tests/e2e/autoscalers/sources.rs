//! Each metrics API and each kind of target, and how reads are shared and kept apart.

use std::time::Duration;

use bellows_testkit::widget_crd;

use super::*;
use crate::support::{await_metric, for_a_while};

#[tokio::test]
async fn every_api_scales_every_kind_of_target_once_the_crd_is_installed() {
    let rig = Rig::without_crds().await;
    let bellows = rig.bellows(&["--horizontal-pod-autoscaler-cpu-initialization-period=0s"]).await;
    for name in ["cpu", "main", "pods", "object", "external"] {
        rig.deploy(name, 1).await;
    }
    rig.stage.create(pod("set").stateful_set(1)).await;
    rig.stage.install_crd(&widget_crd()).await;
    rig.stage.create(widget("widget", 1)).await;
    rig.metrics.share(Series::cpu("cpu"), || 0.2);
    rig.metrics.share(Series::cpu("main"), || 0.2);
    rig.metrics.share(Series::pods("pods", "requests"), || 30.0);
    rig.metrics.set(Series::object(Kind::SERVICE, "front", "hits"), 20);
    for name in ["external", "set", "widget"] {
        rig.want(name, 3);
    }
    assert_eq!(bellows.metric("bellows_autoscaler_passes_total").await, None);

    rig.stage.install_crds().await;
    for autoscaler in [
        quick("cpu").metric(metric::resource("cpu", target::utilization(50))),
        quick("main").metric(metric::container("main", "cpu", target::average("100m"))),
        quick("pods").metric(metric::pods("requests", target::average(10))),
        quick("object").metric(metric::object(Kind::SERVICE, "front", "hits", target::average(10))),
        queued("external"),
        queued("set").scales(Kind::STATEFUL_SET, "set"),
        queued("widget").scales(Kind::WIDGET, "widget"),
    ] {
        rig.stage.create(autoscaler).await;
    }

    for (name, replicas) in [("cpu", 4), ("main", 2), ("pods", 3), ("object", 2), ("external", 3)] {
        rig.await_replicas(name, replicas).await;
    }
    rig.await_replicas_of(Kind::STATEFUL_SET, "set", 3).await;
    rig.await_replicas_of(Kind::WIDGET, "widget", 3).await;
    rig.await_event("cpu", "SuccessfulRescale", "New size: 4").await;
    rig.want("external", 1);
    rig.await_replicas("external", 1).await;
    rig.await_condition("external", ACTIVE, "ValidMetricFound", "external").await;

    await_metric(&bellows, r#"bellows_autoscaler_current_replicas{name="set"}"#, 3.0).await;
    await_metric(&bellows, r#"bellows_autoscaler_desired_replicas{name="external"}"#, 1.0).await;
    let state = r#"bellows_autoscaler_state{name="external",state="ReadyForNewScale"}"#;
    await_metric(&bellows, state, 1.0).await;
    for series in [
        "rescales_total",
        "lateness_seconds_count",
        r#"read_seconds_count{source="custom.metrics.k8s.io"}"#,
    ] {
        let count = bellows.metric(&format!("bellows_autoscaler_{series}")).await;
        assert!(count >= Some(2.0), "{series}: {count:?}");
    }

    rig.stage.delete(Kind::AUTOSCALER, "external").await;
    eventually_eq("the series of a deleted Autoscaler", None, async || {
        bellows.metric(r#"bellows_autoscaler_state{name="external"}"#).await
    })
    .await;
    rig.want("external", 5);
    for_a_while("its target is left alone", async || rig.scales.writes("external") == [3, 1]).await;
}

#[tokio::test]
async fn custom_metrics_are_read_from_an_adapter_that_serves_only_v1beta1() {
    let stage = stage([workers().nodes(1)]).await;
    let metrics = MetricsApis::start_v1beta1(&stage).await.unwrap();
    let rig = Rig { metrics, scales: stage.scale_log(), stage };
    rig.stage.install_crds().await;
    let _bellows = rig.bellows(&[]).await;
    rig.metrics.share(Series::pods("web", "requests"), || 30.0);
    rig.metrics.set(Series::object(Kind::NAMESPACE, "default", "hits"), 20);
    let hits = metric::object(Kind::NAMESPACE, "default", "hits", target::average(10));
    for (name, metric) in [("web", metric::pods("requests", target::average(10))), ("api", hits)] {
        rig.deploy(name, 1).await;
        rig.stage.create(quick(name).metric(metric)).await;
    }

    rig.await_replicas("web", 3).await;
    rig.await_replicas("api", 2).await;
}

#[tokio::test]
async fn a_hung_metric_delays_only_its_own_and_equal_reads_are_shared() {
    let rig = Rig::new().await;
    let bellows = rig.bellows(&[]).await;
    rig.want("hung", 2);
    rig.metrics.hang("hung");
    rig.want("lively", 2);
    rig.want("common", 1);
    rig.metrics.delay("common", Duration::from_secs(2));
    let sharers = ["a", "b", "c", "d", "e", "f"];
    let own = [("hung", "hung"), ("lively", "lively")];
    for (name, metric) in own.into_iter().chain(sharers.map(|name| (name, "common"))) {
        rig.deploy(name, 1).await;
        rig.stage.create(quick(name).metric(queue(metric))).await;
    }

    rig.await_replicas("lively", 2).await;
    eventually("one outruns the other", async || rig.passes("lively") > rig.passes("hung") + 5)
        .await;
    rig.await_trouble("hung", ACTIVE, "FailedGetExternalMetric", "did not answer within").await;
    assert!(bellows.metric("bellows_autoscaler_failed_reads_total").await >= Some(1.0));
    assert!(rig.scales.writes("hung").is_empty());
    rig.metrics.mend("hung");
    rig.await_replicas("hung", 2).await;

    let reads = rig.metrics.reads("common").len();
    let passes: usize = sharers.iter().map(|name| rig.passes(name)).sum();
    assert!(reads > 0 && 2 * reads <= passes, "{reads} reads for {passes} passes");
}
