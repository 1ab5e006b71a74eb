//! No target has two writers.

use std::time::Duration;

use super::*;
use crate::support::await_log;

const DRIVEN: &str = "TargetAlreadyDriven";

#[tokio::test]
async fn an_hpa_or_an_older_autoscaler_keeps_its_target_until_it_is_deleted() {
    let rig = Rig::new().await;
    rig.deploy("web", 1).await;
    rig.want("first", 2);
    rig.want("second", 4);
    // Kubernetes stores this operator, and Bellows cannot read it. The HPA counts all the same.
    let mut odd = queue("web");
    odd["external"]["metric"]["selector"] =
        json!({"matchExpressions": [{"key": "a", "operator": "Like", "values": ["b"]}]});
    rig.stage.create(autoscaler("web").metric(odd).native()).await;
    for name in ["first", "second"] {
        rig.stage.create(queued(name).scales(Kind::DEPLOYMENT, "web")).await;
    }
    let _bellows = rig.bellows(&[]).await;
    rig.await_trouble("first", ABLE, DRIVEN, "HorizontalPodAutoscaler web").await;
    rig.assert_writes("web", &[]).await;

    rig.stage.delete(Kind::HPA, "web").await;
    rig.await_trouble("second", ABLE, DRIVEN, "Autoscaler first").await;
    rig.await_replicas("web", 2).await;

    let typo = metric::external("first", target::average("ten"));
    rig.change_spec("first", json!({"metrics": [typo]})).await;
    rig.await_condition("first", ACTIVE, "InvalidSpec", "averageValue").await;
    rig.assert_writes("web", &[2]).await;

    rig.stage.delete(Kind::AUTOSCALER, "first").await;
    rig.await_replicas("web", 4).await;
}

#[tokio::test]
async fn a_shadow_reports_beside_the_real_hpa_and_then_takes_over() {
    let mut rig = Rig::new().await;
    rig.stage.start_hpa(Duration::from_secs(1), 1, &[]).await;
    let _bellows = rig.bellows(&[]).await;
    rig.deploy("web", 1).await;
    rig.want("web", 3);
    rig.want("keener", 5);
    rig.stage.create(autoscaler("web").metric(queue("web")).native()).await;
    rig.stage.create(quick("web").metric(queue("keener")).spec("mode", "Shadow")).await;

    rig.await_trouble("web", ABLE, "ShadowMode", "would be 5, and the HPA has chosen 3").await;
    rig.await_status("web", "hpaReplicas", 3).await;
    rig.await_status("web", "desiredReplicas", 5).await;
    rig.stage.delete(Kind::HPA, "web").await;
    rig.await_status("web", "hpaReplicas", Value::Null).await;
    rig.assert_writes("web", &[3]).await;

    rig.change_spec("web", json!({"mode": null})).await;
    rig.await_replicas("web", 5).await;
}

#[tokio::test]
async fn a_dry_run_logs_its_count_and_writes_nothing() {
    let rig = Rig::new().await;
    rig.deploy("web", 1).await;
    rig.want("web", 3);
    let created = rig.stage.create(queued("web")).await;

    let bellows = rig.bellows(&["--dry-run"]).await;

    await_log(&bellows, "the count would be 3").await;
    rig.assert_writes("web", &[]).await;
    assert_eq!(rig.stage.get(Kind::AUTOSCALER, "web").await, created);
    let events = rig.stage.list(Kind::EVENT).await;
    assert!(events.iter().all(|event| event["involvedObject"]["kind"] != "Autoscaler"));
}
