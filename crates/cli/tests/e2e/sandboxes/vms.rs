//! Pools of virtual machines, under an emulated KubeVirt.

use bellows_model::keys;
use bellows_testkit::objects::{is_ready, is_terminating, text};
use bellows_testkit::{
    Kind, KubeVirt, Stage, Value, eventually, eventually_eq, json, pod, pool, template,
};

use super::{await_warm, bind, start};
use crate::support::*;

const IMAGE: &str = "example.test/disk:1";

async fn create_pool(stage: &Stage) {
    stage.install_crds().await;
    stage.create(template("box").runtime("kubevirt").image(IMAGE).service("server", 8000)).await;
    stage.create(pool("box", 1)).await;
}

#[track_caller]
fn await_reason(stage: &Stage, reason: &str) -> impl Future<Output = ()> {
    eventually_eq("the pool's reason", reason, async || {
        stage.get(Kind::POOL, "box").await["status"]["conditions"][0]["reason"].clone()
    })
}

#[tokio::test]
async fn a_pool_waits_for_kubevirt_and_a_used_vm_returns_only_as_another_instance() {
    let stage = stage([workers().nodes(1)]).await;
    create_pool(&stage).await;
    let _bellows = start(&stage, &[]).await;
    await_reason(&stage, "KubeVirtMissing").await;
    stage.kubelets.fail_pulls(IMAGE);
    let _kubevirt = KubeVirt::start(&stage).await;
    await_reason(&stage, "ErrImagePull").await;
    stage.kubelets.allow_pulls(IMAGE);

    let name = bind(&stage, "first").await;
    let status = async || stage.get(Kind::SANDBOX, &name).await["status"].clone();
    let uid = async |kind| -> Value { stage.get(kind, &name).await["metadata"]["uid"].clone() };
    let (vm, used) = (uid(Kind::VM).await, uid(Kind::VMI).await);
    let launcher = &stage.ready_pods().await[0];
    eventually_eq("the launcher's annotation", "false", async || {
        stage.get(Kind::POD, launcher).await["metadata"]["annotations"][keys::SAFE_TO_EVICT].clone()
    })
    .await;

    // The used instance stays Ready for as long as it is held.
    let hold =
        |finalizers| stage.patch(Kind::VMI, &name, json!({"metadata": {"finalizers": finalizers}}));
    hold(json!(["example.test/hold"])).await;
    stage.delete(Kind::CLAIM, "first").await;
    eventually("the instance is deleted", async || {
        is_terminating(&stage.get(Kind::VMI, &name).await)
    })
    .await;
    for_a_while("the reset goes on", async || status().await["phase"] == "Resetting").await;
    assert!(is_ready(&stage.get(Kind::VMI, &name).await));
    assert_eq!(status().await["resetVmiUid"], used);
    hold(json!([])).await;

    assert_eq!(bind(&stage, "second").await, name);
    assert_eq!(uid(Kind::VM).await, vm);
    assert_ne!(uid(Kind::VMI).await, used);
    let status = status().await;
    assert!(status["resetVmiUid"].is_null() && status["resetIssuedAt"].is_null(), "{status}");
}

#[tokio::test]
async fn an_idle_vm_is_replaced_when_its_node_is_drained() {
    let stage = stage([workers().nodes(2)]).await;
    let _kubevirt = KubeVirt::start(&stage).await;
    stage.create(pod("anchor").on_node("workers-2")).await;
    stage.patch(Kind::NODE, "workers-2", json!({"spec": {"unschedulable": true}})).await;
    create_pool(&stage).await;
    let bellows = start(&stage, &[]).await;
    await_warm(&stage, "box", 1).await;
    let first = stage.list(Kind::VM).await.remove(0);
    stage.patch(Kind::NODE, "workers-2", json!({"spec": {"unschedulable": null}})).await;
    drop(bellows);

    let _bellows = start(&stage, &SHRINK).await;

    await_released(&stage, &["workers-1"]).await;
    assert_ne!(bind(&stage, "job").await, text(&first["metadata"]["name"]));
    eventually_eq("VMs", 1, async || stage.list(Kind::VM).await.len()).await;
    assert_eq!((stage.cloud.killed_pods(), stage.cloud.ordered()), (vec![], 0));
}
