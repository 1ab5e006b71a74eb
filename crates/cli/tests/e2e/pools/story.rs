//! A pool's life from its creation to its deletion, as its user sees it.

use bellows_model::keys;

use super::*;

#[tokio::test]
async fn a_static_pool_serves_claims_takes_its_sandboxes_back_and_leaves_nothing() {
    let stage = stage_with_crds().await;
    let bellows = serve_pools(&stage).await;
    stage.create(pool("demo", 2)).await;
    stage.create(template("demo").service("server", 8000)).await;
    await_counts(&stage, "demo", [2, 2, 0]).await;

    stage.create(claim("kept", "demo")).await;
    stage.create(claim("spent", "demo").policy("Delete")).await;
    let (kept, spent) = (await_sandbox(&stage, "kept").await, await_sandbox(&stage, "spent").await);
    stage.create(claim("next", "demo")).await;
    await_reason(&stage, Kind::CLAIM, "next", "PoolFull").await;
    await_counts(&stage, "demo", [2, 0, 2]).await;
    await_metric(&bellows, r#"osgym_pool_claim_demand{pool="demo"}"#, 3.0).await;
    assert_tables(&stage, &kept).await;
    assert_isolated(&stage, &kept).await;
    let used = stage.get(Kind::POD, &kept).await["metadata"]["uid"].take();

    stage.delete(Kind::CLAIM, "kept").await;
    assert_eq!(await_sandbox(&stage, "next").await, kept);
    assert_ne!(stage.get(Kind::POD, &kept).await["metadata"]["uid"], used);
    await_metric(&bellows, r#"bellows_claim_latency_seconds_count{start="warm"}"#, 2.0).await;
    await_metric(&bellows, r#"bellows_pool_claims_total{start="cold"}"#, 1.0).await;
    await_metric(&bellows, "bellows_pool_warm_hit_ratio", 2.0 / 3.0).await;

    stage.delete(Kind::CLAIM, "spent").await;
    await_gone(&stage, Kind::SANDBOX, &spent).await;
    await_counts(&stage, "demo", [2, 1, 1]).await;

    stage.delete(Kind::POOL, "demo").await;
    eventually_eq("the pods", [kept.as_str()], async || names(&stage, Kind::POD).await).await;
    stage.delete(Kind::CLAIM, "next").await;
    await_nothing_left(&stage).await;
    assert_eq!(bellows.metric("osgym_pool_claim_demand").await, None);
    assert_eq!(stage.events("FailedCall").await, []);
}

async fn assert_tables(stage: &Stage, sandbox: &str) {
    let lines = kubectl(stage, &["get", "osgym"]).await;
    for words in [
        "NAME IMAGE AGE",
        "/demo example.test/sandbox:1 ",
        "NAME REPLICAS READY CLAIMED WAITING STATE AGE",
        "/demo 2 0 2 ",
        "NAME PHASE READY VM CLAIM REASON AGE",
        &format!("/{sandbox} Ready true {sandbox} kept "),
        "NAME TEMPLATE PHASE SANDBOX SHUTDOWNTIME AGE",
        &format!("/kept demo Bound {sandbox} "),
    ] {
        assert!(lines.iter().any(|line| line.contains(words)), "no {words:?} in {lines:#?}");
    }
    assert_eq!(kubectl(stage, &["get", "osbt,oswp,osbx,osbc", "-o=name"]).await.len(), 7);
}

async fn assert_isolated(stage: &Stage, sandbox: &str) {
    eventually_eq("whether a claimed pod may be evicted", "false", async || {
        stage.get(Kind::POD, sandbox).await["metadata"]["annotations"][keys::SAFE_TO_EVICT].take()
    })
    .await;
    let pod = stage.get(Kind::POD, sandbox).await;
    assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
    let service = stage.get(Kind::SERVICE, &format!("{sandbox}-server")).await;
    let port = &service["spec"]["ports"][0];
    assert_eq!([&port["port"], &port["targetPort"]], [80, 8000]);

    let policy = &stage.get(Kind::NETWORK_POLICY, "bellows-sandboxes").await["spec"];
    let label = text(&policy["podSelector"]["matchExpressions"][0]["key"]);
    assert_eq!(pod["metadata"]["labels"][label], sandbox);
    assert_eq!(service["spec"]["selector"][label], sandbox);
    assert_eq!(policy["policyTypes"], json!(["Ingress", "Egress"]));
    let blocked = items(&policy["egress"][1]["to"][0]["ipBlock"]["except"]);
    assert!(blocked.contains(&json!("169.254.0.0/16")), "{policy}");
}

#[tokio::test]
async fn an_edit_replaces_idle_sandboxes_and_a_new_claim_never_gets_the_old_image() {
    let stage = stage_with_crds().await;
    let _bellows = serve_pools(&stage).await;
    stage.create(template("demo").image("image:1")).await;
    stage.create(pool("demo", 4)).await;
    await_counts(&stage, "demo", [4, 4, 0]).await;
    stage.create(claim("early", "demo")).await;
    let early = await_sandbox(&stage, "early").await;
    let image = |pod: &Value| text(&pod["spec"]["containers"][0]["image"]).to_owned();

    let edit = json!({"spec": {"vmTemplate": {"containerDiskImage": "image:2"}}});
    stage.patch(Kind::TEMPLATE, "demo", edit).await;
    stage.create(claim("late", "demo")).await;

    let late = await_sandbox(&stage, "late").await;
    assert_eq!(image(&stage.get(Kind::POD, &late).await), "image:2");
    await_counts(&stage, "demo", [4, 2, 2]).await;
    eventually_eq("the pods with the old image", [early.as_str()], async || {
        let pods = stage.list(Kind::POD).await;
        let old = pods.iter().filter(|pod| image(pod) == "image:1");
        old.map(|pod| name(pod).to_owned()).collect::<Vec<_>>()
    })
    .await;
}
