//! Templates that name a resource plan.

use super::*;

async fn await_resources(cluster: &Cluster, limits: [&str; 2], requests: [&str; 2]) {
    let amounts = |[cpu, memory]: [&str; 2]| json!({"cpu": cpu, "memory": memory});
    let expected = json!([{"limits": amounts(limits), "requests": amounts(requests)}]);
    eventually_eq("the sizes of the pods", expected, async || {
        let pods = cluster.list(Kind::POD).await;
        pods.iter().map(|pod| pod["spec"]["containers"][0]["resources"].clone()).collect::<Value>()
    })
    .await;
}

#[tokio::test]
async fn a_pool_waits_for_its_plan_takes_its_size_and_follows_a_new_one() {
    let stage = stage_with_crds().await;
    let _bellows = serve_pools(&stage).await;
    let mut planned = Value::from(template("sized"));
    planned["metadata"]["annotations"] = json!({"bellows.dev/plan": "mid"});
    stage.create(planned).await;
    stage.create(pool("sized", 1)).await;
    let message = await_reason(&stage, Kind::POOL, "sized", "PlanNotFound").await;
    assert!(message.contains(r#"no ResourcePlan "mid""#), "{message}");

    let file = stage.folder().join("plan.json");
    let plan = json!({
        "apiVersion": "bellows.dev/v1alpha1",
        "kind": "ResourcePlan",
        "metadata": {"name": "mid"},
        "spec": {"limits": {"cpu": 1.5, "memory": "1Gi"}},
    });
    std::fs::write(&file, plan.to_string()).unwrap();
    kubectl(&stage, &["create", "-f", file.to_str().unwrap()]).await;
    await_resources(&stage, ["1500m", "1Gi"], ["200m", "256Mi"]).await;
    await_counts(&stage, "sized", [1, 1, 0]).await;

    let edit = r#"{"spec": {"limits": {"memory": "4Gi"}}}"#;
    kubectl(&stage, &["patch", "resourceplan/mid", "--type=merge", "-p", edit]).await;
    await_resources(&stage, ["1500m", "4Gi"], ["200m", "2Gi"]).await;
    stage.create(claim("mine", "sized")).await;
    await_sandbox(&stage, "mine").await;
    kubectl(&stage, &["delete", "resourceplan/mid"]).await;
}
