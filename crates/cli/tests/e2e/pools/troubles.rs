//! What keeps sandboxes from starting, and where that shows.

use bellows_testkit::{namespace, runtime_class};

use super::*;

#[tokio::test]
async fn whatever_is_missing_shows_on_the_sandbox_and_the_pool_until_it_is_mended() {
    let stage = stage_with_crds().await;
    let _bellows = serve_pools(&stage).await;
    stage.kubelets.fail_pulls("typo:1");
    stage.create(template("boxed").runtime("gvisor").set("nodeSelector", json!({}))).await;
    stage.create(template("machine").runtime("kubevirt")).await;
    stage.create(template("unpulled").image("typo:1")).await;
    for name in ["bare", "boxed", "machine", "unpulled"] {
        stage.create(pool(name, 1)).await;
    }

    await_reason(&stage, Kind::POOL, "bare", "TemplateMissing").await;
    for (pool, reason, words) in [
        ("boxed", "RuntimeClassMissing", "RuntimeClass gvisor does not exist"),
        ("machine", "KubeVirtMissing", "KubeVirt is not installed"),
        ("unpulled", "ErrImagePull", "cannot be pulled"),
    ] {
        let message = await_reason(&stage, Kind::POOL, pool, reason).await;
        assert!(message.contains(words), "{message}");
        await_event(&stage, reason, words).await;
        eventually(&format!("the sandbox of {pool} says {reason}"), async || {
            let sandboxes = stage.list(Kind::SANDBOX).await;
            let mut own = sandboxes.iter().filter(|sandbox| name(sandbox).starts_with(pool));
            own.any(|it| it["status"]["reason"] == reason && it["status"]["message"] == message)
        })
        .await;
    }

    stage.create(runtime_class("gvisor")).await;
    // There is no such Secret, which must not stop a public image.
    stage.create(template("bare").set("imagePullSecret", "ecr-credentials")).await;
    for (name, mend) in [
        ("machine", json!({"pod": {"plain": true}})),
        ("unpulled", json!({"containerDiskImage": "image:1"})),
    ] {
        stage.patch(Kind::TEMPLATE, name, json!({"spec": {"vmTemplate": mend}})).await;
    }
    for name in ["bare", "boxed", "machine", "unpulled"] {
        await_counts(&stage, name, [1, 1, 0]).await;
        await_reason(&stage, Kind::POOL, name, "Working").await;
    }
}

#[tokio::test]
async fn a_namespace_with_a_busy_pool_can_be_deleted() {
    let stage = stage_with_crds().await;
    let bellows = serve_pools(&stage).await;
    stage.create(namespace("team")).await;
    stage.create(template("demo").service("server", 8000).namespace("team")).await;
    stage.create(pool("demo", 2).namespace("team")).await;
    stage.create(claim("mine", "demo").namespace("team")).await;
    await_counts(&stage, "team/demo", [2, 1, 1]).await;

    stage.delete(Kind::NAMESPACE, "team").await;

    await_gone(&stage, Kind::NAMESPACE, "team").await;
    eventually_eq("its gauge", None, async || bellows.metric("bellows_pool_target").await).await;
}
