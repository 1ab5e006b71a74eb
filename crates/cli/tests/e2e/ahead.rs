//! Buying before the scheduler has spoken, or before there are pods at all.

use bellows_testkit::{
    Component, Kind, Method, Value, eventually, eventually_eq, json, namespace, pod, quota,
};

use crate::support::*;

pub const BUFFER_GROUP: &str = "autoscaling.x-k8s.io";
pub const BUFFER: Kind = Kind {
    api_version: "autoscaling.x-k8s.io/v1beta1",
    name: "CapacityBuffer",
    plural: "capacitybuffers",
    namespaced: true,
};

#[tokio::test]
async fn a_pod_that_fits_nowhere_is_bought_for_before_the_schedulers_verdict() {
    let mut stage = stage([workers().nodes(1)]).await;
    stage.stop(Component::Scheduler);
    let bellows = stage.bellows(&[]).await;
    await_running(&bellows).await;

    stage.create(pod("gated").cpu("3").spec("schedulingGates", json!([{"name": "wait"}]))).await;
    stage.create(pod("web").cpu("3").deployment(3)).await;
    await_ordered(&stage, 2).await;
    stage.start(Component::Scheduler).await;

    await_ready(&stage, 3).await;
    assert_eq!(stage.cloud.ordered(), 2);
}

#[tokio::test]
async fn a_deployment_is_bought_for_before_its_pods_exist_unless_it_cannot_make_them() {
    let mut stage = stage([workers()]).await;
    stage.create(namespace("free")).await;
    stage.create(quota("none", json!({"pods": "0"}))).await;
    eventually("the quota is in force", async || {
        stage.get(Kind::RESOURCE_QUOTA, "none").await["status"]["hard"].is_object()
    })
    .await;
    stage.stop(Component::Controllers);
    let bellows = stage.bellows(&["--enable-proactive-scaleup"]).await;
    await_running(&bellows).await;

    let mut paused = pod("paused").namespace("free").cpu("3").deployment(5);
    paused["spec"]["paused"] = true.into();
    stage.create(paused).await;
    stage.create(pod("over-quota").cpu("3").deployment(5)).await;
    stage.create(pod("web").namespace("free").cpu("3").deployment(2)).await;
    await_ordered(&stage, 2).await;
    assert!(stage.list(Kind::POD).await.is_empty());
    stage.start(Component::Controllers).await;

    await_ready(&stage, 2).await;
    for_a_while("the real pods are not bought for again", async || stage.cloud.ordered() == 2)
        .await;
}

pub fn buffer_definition() -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": Kind::CRD.api_version,
        "kind": Kind::CRD.name,
        "metadata": {
            "name": format!("{}.{BUFFER_GROUP}", BUFFER.plural),
        },
        "spec": {
            "group": BUFFER_GROUP,
            "scope": "Namespaced",
            "names": {"kind": BUFFER.name, "plural": BUFFER.plural},
            "versions": [{
                "name": "v1beta1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}},
            }],
        },
    })
}

#[tokio::test]
async fn a_capacity_buffer_holds_room_once_its_definition_is_installed() {
    let stage = stage([workers()]).await;
    let bellows = stage.bellows(&SHRINK).await;
    await_running(&bellows).await;

    stage.create(buffer_definition()).await;
    let template = &pod("spare").cpu("3").deployment(1)["spec"]["template"];
    let metadata = json!({"name": "spare"});
    let template = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata, "template": template});
    stage.create(template).await;
    let buffer = json!({
        "apiVersion": BUFFER.api_version,
        "kind": BUFFER.name,
        "metadata": metadata,
        "spec": {"podTemplateRef": {"name": "spare"}, "replicas": 2},
    });
    let path = BUFFER.collection(Some("default"));
    eventually("the API server takes buffers", async || {
        stage.api().call(Method::POST, &path, Some(&buffer)).await.is_ok()
    })
    .await;

    eventually_eq("nodes", 2, async || stage.nodes().await.len()).await;
    eventually_eq("the buffer's status", json!([2, "True"]), async || {
        let status = &stage.get(BUFFER, "spare").await["status"];
        json!([status["replicas"], status["conditions"][0]["status"]])
    })
    .await;
    for_a_while("the empty nodes stay", async || stage.cloud.size("workers") == 2).await;

    stage.patch(BUFFER, "spare", json!({"spec": {"replicas": 1}})).await;
    eventually_eq("nodes", 1, async || stage.nodes().await.len()).await;
    assert_eq!(stage.cloud.ordered(), 2);
}
