//! Apps that want the same instance.

use bellows_testkit::Component;

use super::*;

const LAST: &str = "bellows-credentials/db-1";

async fn holder(cluster: &Cluster) -> String {
    text(&cluster.get(Kind::SECRET, LAST).await["metadata"]["annotations"][keys::BOUND_TO]).into()
}

/// The namespaces to which the instance's values were ever sent.
fn recipients(relays: [&Relay; 2]) -> Vec<String> {
    let writes = relays.into_iter().flat_map(Relay::writes);
    let copies = writes.filter(|write| name(&write.body) == "shop--addon-mysql");
    let mut namespaces: Vec<_> =
        copies.map(|write| text(&write.body["metadata"]["namespace"]).to_owned()).collect();
    namespaces.dedup();
    namespaces
}

#[tokio::test]
async fn two_processes_never_give_the_last_instance_to_two_apps_and_the_loser_gets_it_later() {
    let mut stage = stage_with_crds().await;
    // The garbage collector would take 30 s to learn of the new kinds.
    stage.stop(Component::Controllers);
    stage.start(Component::Controllers).await;
    for name in [CREDENTIALS_NAMESPACE, "team-a", "team-b"] {
        stage.create(namespace(name)).await;
    }
    stage.create(add_on_service("mysql")).await;
    stage.create(instance("mysql", "db-1", json!({"password": "p"}))).await;

    // The first process chooses the instance for team-b, and its write is overtaken on the way.
    let (slow, quick) = (relay(&stage).await, relay(&stage).await);
    slow.hold(Kind::SECRET, LAST);
    let _first = serve_apps(&slow).await;
    stage.create(app("team-b/shop").addon("mysql")).await;
    eventually("a bind is on its way", async || !slow.replies(Kind::SECRET, LAST).is_empty()).await;
    stage.create(app("team-a/shop").addon("mysql")).await;
    let _second = serve_apps(&quick).await;
    eventually_eq("the holder", "team-a/shop", async || holder(&stage).await).await;
    slow.let_go();

    await_phase(&stage, "team-a/shop", "Running").await;
    let reason = await_complaint(&stage, "team-b/shop", "AddOnsProvisioned", "no free").await;
    assert_eq!(reason, "InsufficientResource");
    await_field(&stage, Kind::ADD_ON_SERVICE, "mysql", "/status/bound", json!(1)).await;
    assert!(!slow.replies(Kind::SECRET, LAST).contains(&Some(200)));

    stage.kubelets.hold_terminating("team-a/");
    stage.delete(Kind::APP, "team-a/shop").await;
    await_gone(&stage, Kind::DEPLOYMENT, "team-a/shop--web").await;
    for_a_while("a pod that is still ending keeps the instance", async || {
        holder(&stage).await == "team-a/shop"
    })
    .await;
    assert_eq!(recipients([&slow, &quick]), ["team-a"]);

    stage.kubelets.let_go("team-a/");
    await_phase(&stage, "team-b/shop", "Running").await;
    assert_eq!(holder(&stage).await, "team-b/shop");
    assert!(stage.get(Kind::SECRET, "team-a/shop--addon-mysql").await.is_null());
}
