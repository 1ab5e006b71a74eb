//! An edit to a template on its way through the apps.

use super::*;

const APPS: [&str; 4] = ["app-a", "app-b", "app-c", "pinned"];

async fn images(cluster: &Cluster) -> Vec<Value> {
    let mut deployments = cluster.list(Kind::DEPLOYMENT).await;
    let image =
        |it: &mut Value| it["spec"]["template"]["spec"]["initContainers"][0]["image"].take();
    deployments.iter_mut().map(image).collect()
}

async fn edit(cluster: &Cluster, image: &str) {
    let edit = json!({"spec": {"content": {"image": image}}});
    cluster.patch(Kind::ADD_ON_TEMPLATE, "logs", edit).await;
}

/// Waits for the last edit's rollout to be in this state, and gives the template's status.
async fn await_state(cluster: &Cluster, state: &str) -> Value {
    let mut status = Value::Null;
    eventually_eq("the rollout's state", Some(json!(state)), async || {
        let mut template = cluster.get(Kind::ADD_ON_TEMPLATE, "logs").await;
        status = template["status"].take();
        let is_current = status["observedGeneration"] == template["metadata"]["generation"];
        is_current.then(|| status["state"].clone())
    })
    .await;
    status
}

#[tokio::test]
async fn a_bad_edit_stops_at_the_first_app_that_fails_a_mend_goes_through_and_a_pin_stays() {
    let stage = stage_with_crds().await;
    let relay = relay(&stage).await;
    let mut bellows = serve_apps(&relay).await;
    let mut logs = sidecar("logs", "log:1");
    logs["spec"]["rollout"] = json!({"maxConcurrentApps": 1, "minRunningSeconds": 1});
    stage.create(logs).await;
    let pin = |status: Value| format!("logs@{}", text(&status["digest"]));
    let first = pin(await_state(&stage, "Complete").await);
    for (name, link) in APPS.into_iter().zip(["logs", "logs", "logs", &first]) {
        stage.create(app(name).annotation(ADD_ONS_ANNOTATION, link)).await;
    }
    for name in APPS {
        await_phase(&stage, name, "Running").await;
    }

    stage.kubelets.fail_pulls("log:typo");
    edit(&stage, "log:typo").await;
    let halted = await_state(&stage, "Halted").await;
    assert!(text(&halted["message"]).contains("app-a"), "{halted}");
    await_phase(&stage, "app-a", "Failed").await;
    bellows.kill();
    let _bellows = serve_apps(&relay).await;
    for_a_while("no other app takes it, even after a restart", async || {
        images(&stage).await == ["log:typo", "log:1", "log:1", "log:1"]
    })
    .await;
    assert_eq!(stage.ready_pods().await.len(), APPS.len());

    // Both are held, since a Running app would go before a Pending one.
    let held = ["app-b", "app-c"];
    for name in held {
        stage.kubelets.hold_unready(name);
        await_phase(&stage, name, "Pending").await;
    }
    edit(&stage, "log:2").await;
    let halfway = ["log:2", "log:2", "log:1", "log:1"];
    eventually_eq("the sidecars", halfway, async || images(&stage).await).await;
    await_state(&stage, "Progressing").await;
    for_a_while("the third waits for the second", async || images(&stage).await == halfway).await;
    for name in held {
        stage.kubelets.let_go(name);
    }
    let complete = await_state(&stage, "Complete").await;
    assert_eq!([&complete["apps"], &complete["updatedApps"]], [4, 4]);
    assert_eq!(images(&stage).await, ["log:2", "log:2", "log:2", "log:1"]);

    annotate(&stage, "pinned", ADD_ONS_ANNOTATION, pin(complete)).await;
    eventually_eq("the sidecars", ["log:2"; 4], async || images(&stage).await).await;
}
