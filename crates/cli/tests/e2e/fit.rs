//! Constraints beyond resources.

use bellows_model::keys;
use bellows_testkit::{Call, Kind, Stage, Supply, eventually, eventually_eq, group, json, pod};

use crate::support::*;

const DRIVER: &str = "disk.example.test";

#[tokio::test]
async fn anti_affinity_and_zone_spread_are_planned_in_one_pass() {
    let zones = ["east", "north", "west"];
    let stage = stage(zones.map(|zone| group(zone, 4, 16).tag(keys::ZONE, zone).nodes(1))).await;
    let spread = json!([{
        "maxSkew": 1,
        "topologyKey": keys::ZONE,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
    }]);
    let web = pod("web").one_per_node().spec("topologySpreadConstraints", spread);
    stage.create(web.deployment(9)).await;
    await_ready(&stage, 3).await;
    await_refused(&stage, 6).await;
    zones.iter().for_each(|zone| stage.cloud.set_supply(zone, Supply::Held));

    let _bellows = stage.bellows(&[]).await;
    await_ordered(&stage, 6).await;
    zones.iter().for_each(|zone| stage.cloud.set_supply(zone, Supply::Normal));

    await_ready(&stage, 9).await;
    assert_eq!(zones.map(|zone| stage.cloud.ordered_from(zone)), [2, 2, 2]);
    assert_eq!(stage.cloud.orders().len(), 3);
}

async fn create_bound_claim(stage: &Stage, name: &str) {
    let (modes, size) = (["ReadWriteOnce"], json!({"storage": "1Gi"}));
    let csi = json!({"driver": DRIVER, "volumeHandle": name});
    let claim = json!({"namespace": "default", "name": name});
    let volume = json!({"accessModes": modes, "capacity": size, "csi": csi, "claimRef": claim});
    let claim = json!({"accessModes": modes, "resources": {"requests": size}, "volumeName": name});
    for (kind, spec) in [(Kind::PV, volume), (Kind::PVC, claim)] {
        let metadata = json!({"name": name});
        let object =
            json!({"apiVersion": "v1", "kind": kind.name, "metadata": metadata, "spec": spec});
        stage.create(object).await;
    }
}

#[tokio::test]
async fn a_limit_on_attached_volumes_decides_how_many_machines_are_bought() {
    let stage = stage([workers().volume_limit(DRIVER, 2).nodes(1)]).await;
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        create_bound_claim(&stage, name).await;
    }
    eventually("the claims are bound", async || {
        stage.list(Kind::PVC).await.iter().all(|claim| claim["status"]["phase"] == "Bound")
    })
    .await;
    for name in names {
        stage.create(pod(name).claims(name)).await;
    }
    await_ready(&stage, 2).await;
    await_refused(&stage, 4).await;

    let _bellows = stage.bellows(&[]).await;

    await_ready(&stage, 6).await;
    assert_eq!(stage.cloud.orders().iter().map(|it| it.count).collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn a_pod_with_a_device_claim_keeps_its_node_and_gets_no_machine() {
    let stage = stage([workers().nodes(3)]).await;
    let request = json!({"name": "card", "exactly": {"deviceClassName": "cards"}});
    for (kind, name, spec) in [
        (Kind::DEVICE_CLASS, "cards", json!({})),
        (Kind::RESOURCE_CLAIM, "card", json!({"devices": {"requests": [request]}})),
    ] {
        let (version, metadata) = (kind.api_version, json!({"name": name}));
        let object =
            json!({"apiVersion": version, "kind": kind.name, "metadata": metadata, "spec": spec});
        stage.create(object).await;
    }
    let claims = json!([{"name": "card", "resourceClaimName": "card"}]);
    let claiming = |name| pod(name).spec("resourceClaims", claims.clone());
    stage.create(pod("anchor").on_node("workers-1")).await;
    stage.create(claiming("running").safe_to_evict(true).on_node("workers-2")).await;
    stage.create(pod("plain").safe_to_evict(true).on_node("workers-3")).await;
    stage.create(claiming("waiting")).await;

    let _bellows = stage.bellows(&SHRINK).await;

    let event = await_event(&stage, "NotTriggerScaleUp", "dynamic resource allocation").await;
    assert_eq!(event.object, "waiting");
    await_released(&stage, &["workers-3"]).await;
    for_a_while("its node stays", async || is_unmarked(&stage, "workers-2").await).await;
    assert_eq!(stage.cloud.calls(Call::Order), 0);
}

#[tokio::test]
async fn another_schedulers_pod_is_bought_for_only_after_its_verdict_and_never_steered() {
    let stage = stage([workers()]).await;
    let bellows = stage.bellows(&[]).await;
    stage.create(pod("batch").spec("schedulerName", "other")).await;
    await_running(&bellows).await;
    for_a_while("nothing is bought", async || stage.cloud.ordered() == 0).await;

    let verdict = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    stage.set_status(Kind::POD, "batch", json!({"conditions": [verdict]})).await;

    eventually_eq("nodes", ["workers-1"], async || stage.nodes().await).await;
    for_a_while("it is not steered", async || hinted_pods(&stage).await.is_empty()).await;
    assert_eq!(stage.cloud.ordered(), 1);
}
