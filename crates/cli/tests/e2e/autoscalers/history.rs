//! What outlasts a leader.

use super::*;
use crate::support::ELECT;

#[tokio::test]
async fn rate_limits_and_windows_survive_a_fail_over_and_a_kill() {
    let rig = Rig::new().await;
    let limited = json!({"stabilizationWindowSeconds": 0, "policies": [pods_per(2, 1800)]});
    let windowed = json!({"stabilizationWindowSeconds": 3600});
    for (name, replicas, wanted, rules) in
        [("limited", 10, 1, limited), ("windowed", 2, 4, windowed)]
    {
        rig.deploy(name, replicas).await;
        rig.want(name, wanted);
        rig.stage.create(queued(name).spec("behavior", json!({"scaleDown": rules}))).await;
    }
    let rights = Rights::autoscaler();
    let elect: Vec<_> = ELECT.split_whitespace().collect();
    let mut leader = rig.bellows_with(&rights, &elect).await;
    rig.await_replicas("limited", 8).await;
    rig.await_replicas("windowed", 4).await;
    let mut standby = rig.bellows_with(&rights, &elect).await;
    rig.want("windowed", 1);
    rig.await_condition("windowed", ABLE, "ScaleDownStabilized", "ask for 1").await;
    assert_eq!(standby.metric("bellows_autoscaler_passes_total").await, None);

    // With no memory of the 4, a leader would hold the 7 for the whole window.
    leader.kill();
    rig.stage.scale("windowed", 7).await;
    rig.await_replicas("windowed", 4).await;
    rig.assert_writes("limited", &[8]).await;

    standby.kill();
    rig.stage.scale("windowed", 7).await;
    let _restarted = rig.bellows(&[]).await;
    rig.await_replicas("windowed", 4).await;
    rig.assert_writes("limited", &[8]).await;
    rig.await_condition("limited", LIMITED, "ScaleDownLimit", "allows 8").await;
}
