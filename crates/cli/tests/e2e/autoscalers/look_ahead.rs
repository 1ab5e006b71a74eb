//! Machines for the end of a climb, before its pods exist.

use std::time::Duration;

use bellows_testkit::Supply;

use super::*;
use crate::support::{await_ordered, await_ready, await_running, for_a_while};

/// Two pods that fill a node each, and load for eight. No ordered machine arrives.
async fn before_a_climb(rig: &Rig) -> Bellows {
    rig.stage.cloud.set_supply("workers", Supply::Held);
    rig.stage.create(pod("web").cpu("3").deployment(2)).await;
    await_ready(&rig.stage, 2).await;
    rig.want("web", 8);
    let user = rig.stage.user(&Rights::nodes().and(Rights::autoscaler())).await;
    let bellows = rig.stage.bellows_as(&user, &["--boot-time=10m"]).await;
    await_running(&bellows).await;
    bellows
}

/// It goes to 4 at once, and to 6 and 8 within the boot time.
fn climber() -> AutoscalerBuilder {
    let behavior = json!({"scaleUp": {"policies": [pods_per(2, 240)]}});
    autoscaler("web").metric(queue("web")).spec("behavior", behavior)
}

async fn assert_bought_ahead(rig: &Rig) {
    await_ordered(&rig.stage, 6).await;
    for_a_while("nothing is bought twice", async || rig.stage.cloud.ordered() == 6).await;
    assert_eq!(rig.scales.writes("web"), [4]);
    assert_eq!(rig.stage.list(Kind::POD).await.len(), 4);
}

#[tokio::test]
async fn machines_are_ordered_ahead_of_an_autoscaler_unless_it_declines() {
    let rig = Rig::new().await;
    let _bellows = before_a_climb(&rig).await;

    rig.stage.create(climber().spec("syncPeriodSeconds", 1).spec("lookAhead", false)).await;
    await_ordered(&rig.stage, 2).await;
    rig.assert_writes("web", &[4]).await;
    assert_eq!(rig.stage.cloud.ordered(), 2);

    rig.change_spec("web", json!({"lookAhead": null})).await;
    assert_bought_ahead(&rig).await;
    rig.await_status("web", "climbingTo", 8).await;
    rig.want("web", 4);
    rig.await_status("web", "climbingTo", Value::Null).await;
}

#[tokio::test]
async fn machines_are_ordered_ahead_of_a_native_hpa_with_no_crd_installed() {
    let mut rig = Rig::without_crds().await;
    rig.stage.start_hpa(Duration::from_secs(1), 1, &[]).await;
    let _bellows = before_a_climb(&rig).await;

    rig.stage.create(climber().native()).await;

    assert_bought_ahead(&rig).await;
}
