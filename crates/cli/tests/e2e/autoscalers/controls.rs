//! Zero, fallback, pauses and schedules.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::*;

#[tokio::test]
async fn a_target_sleeps_wakes_falls_back_and_pauses() {
    let rig = Rig::new().await;
    let _bellows = rig.bellows(&[]).await;
    rig.deploy("web", 2).await;
    rig.metrics.set(Series::external("web"), 5);
    let mut metric = queue("web");
    metric["activationThreshold"] = 5.into();
    let autoscaler = quick("web")
        .metric(metric)
        .spec("scaleToZero", json!({"cooldownSeconds": 1}))
        .spec("fallback", json!({"replicas": 4, "failureThreshold": 1}));
    rig.stage.create(autoscaler).await;

    rig.await_replicas("web", 0).await;
    rig.await_status("web", "state", "ScaledToZero").await;
    rig.want("web", 3);
    rig.await_replicas("web", 3).await;

    rig.metrics.fail("web");
    rig.await_replicas("web", 4).await;
    rig.await_trouble("web", "Fallback", "FallbackActive", "metric web").await;
    rig.metrics.mend("web");
    rig.await_replicas("web", 3).await;

    rig.change_spec("web", json!({"pause": {"direction": "Up"}})).await;
    rig.await_status("web", "observedGeneration", 2).await;
    rig.want("web", 6);
    rig.await_condition("web", LIMITED, "Paused", "6 are wanted").await;
    rig.await_replicas("web", 3).await;
    rig.change_spec("web", json!({"pause": {"direction": null, "replicas": 2}})).await;
    rig.await_replicas("web", 2).await;
    rig.await_condition("web", ACTIVE, "Paused", "holds the count at 2").await;
    rig.change_spec("web", json!({"pause": null})).await;
    rig.await_replicas("web", 6).await;
}

#[tokio::test]
async fn a_schedule_holds_in_its_own_time_zone() {
    let rig = Rig::new().await;
    let _bellows = rig.bellows(&[]).await;
    let hour = Offset::constant(8).to_datetime(Timestamp::now()).hour();
    let daily = |hours_on: i8| format!("0 {} * * *", (hour + hours_on).rem_euclid(24));
    for (name, zone) in [("open", "Asia/Shanghai"), ("closed", "UTC")] {
        let cron = json!({"start": daily(-1), "end": daily(2), "timeZone": zone, "replicas": 4});
        rig.deploy(name, 2).await;
        rig.stage.create(quick(name).metric(json!({"type": "Cron", "cron": cron}))).await;
    }

    rig.await_replicas("open", 4).await;
    rig.await_replicas("closed", 1).await;
}
