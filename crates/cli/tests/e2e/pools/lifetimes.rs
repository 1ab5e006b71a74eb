//! The ways in which claims and pools end.

use super::*;

const FAR: &str = "2999-01-01T00:00:00.123456Z";
const PAST: &str = "2020-01-01T00:00:00Z";

#[tokio::test]
async fn claims_and_pools_end_by_deadline_expiry_loss_and_ttl() {
    let stage = stage_with_crds().await;
    let _bellows = serve_pools(&stage).await;
    stage.create(template("demo")).await;
    stage.create(pool("demo", 2)).await;
    let set_end = async |claim: &str, end: &str| {
        stage
            .patch(Kind::CLAIM, claim, json!({"spec": {"lifecycle": {"shutdownTime": end}}}))
            .await;
    };
    let lifecycle = async |claim| stage.get(Kind::CLAIM, claim).await["spec"]["lifecycle"].take();

    stage.create(claim("brief", "demo").spec("ttlSecondsAfterCreated", 3600)).await;
    let renewing = claim("renewing", "demo").lifecycle("autoRenew", true);
    stage.create(renewing.lifecycle("shutdownTime", PAST)).await;
    let brief = await_sandbox(&stage, "brief").await;
    let renewing = await_sandbox(&stage, "renewing").await;
    eventually("it is renewed", async || lifecycle("renewing").await["shutdownTime"] != PAST).await;

    stage.create(claim("hasty", "demo").spec("bindDeadline", 1)).await;
    await_reason(&stage, Kind::CLAIM, "hasty", "BindDeadlineExceeded").await;
    assert_eq!(stage.get(Kind::CLAIM, "hasty").await["status"]["phase"], "Failed");

    eventually("the TTL is spelled out", async || lifecycle("brief").await.is_object()).await;
    set_end("brief", FAR).await;
    assert_eq!(lifecycle("brief").await["shutdownPolicy"], "Delete");
    set_end("brief", PAST).await;
    await_event(&stage, "Expired", "its time has run out").await;
    await_gone(&stage, Kind::CLAIM, "brief").await;
    await_gone(&stage, Kind::SANDBOX, &brief).await;

    stage.delete(Kind::POD, &renewing).await;
    await_reason(&stage, Kind::CLAIM, "renewing", "SandboxLost").await;
    await_counts(&stage, "demo", [2, 2, 0]).await;

    stage.create(claim("alone", "demo").spec("warmpool", "none")).await;
    let alone = await_sandbox(&stage, "alone").await;
    stage.patch(Kind::POOL, "demo", json!({"spec": {"ttlSecondsAfterCreated": 1}})).await;
    await_gone(&stage, Kind::POOL, "demo").await;
    await_gone(&stage, Kind::TEMPLATE, "demo").await;
    eventually_eq("sandboxes", [alone.as_str()], async || names(&stage, Kind::SANDBOX).await).await;

    stage.patch(Kind::CLAIM, "alone", json!({"spec": {"ttlSecondsAfterCreated": 1}})).await;
    await_nothing_left(&stage).await;
}
