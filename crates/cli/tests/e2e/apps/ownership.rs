//! Others who write to an app's objects, or have their names.

use bellows_testkit::pod;

use super::*;

const IMAGE: &str = "/spec/template/spec/containers/0/image";

async fn count_after_a_release(cluster: &Cluster, image: &str) -> Value {
    set_image(cluster, "shop", image).await;
    await_field(cluster, Kind::DEPLOYMENT, WEB, IMAGE, json!(image)).await;
    cluster.get(Kind::DEPLOYMENT, WEB).await["spec"]["replicas"].take()
}

#[tokio::test]
async fn drift_is_put_back_an_autoscaler_keeps_its_count_and_a_strangers_object_stays() {
    let stage = stage_with_crds().await;
    let relay = relay(&stage).await;
    let _bellows = serve_apps(&relay).await;
    stage.create(app("shop").web("replicas", 3).process("worker")).await;
    await_phase(&stage, "shop", "Running").await;

    kubectl(&stage, &["set", "image", "deployment/shop--web", "web=other:1"]).await;
    await_field(&stage, Kind::DEPLOYMENT, WEB, IMAGE, json!("r.example/shop:3")).await;
    stage.scale(WEB, 2).await;
    await_field(&stage, Kind::DEPLOYMENT, WEB, "/spec/replicas", json!(3)).await;
    stage.patch(Kind::SERVICE, WEB, json!({"spec": {"selector": {keys::PROCESS: null}}})).await;
    let selector = json!({keys::APP: "shop", keys::PROCESS: "web"});
    await_field(&stage, Kind::SERVICE, WEB, "/spec/selector", selector).await;
    stage.delete(Kind::SERVICE, WEB).await;
    await_field(&stage, Kind::SERVICE, WEB, "/spec/ports/0/targetPort", json!(5000)).await;

    let autoscaled = json!({"name": "web", "autoscaling": {"minReplicas": 1, "maxReplicas": 5}});
    stage.patch(Kind::APP, "shop", json!({"spec": {"processes": [autoscaled]}})).await;
    let threshold = "/spec/metrics/0/resource/target/averageValue";
    await_field(&stage, Kind::AUTOSCALER, WEB, threshold, json!("3400m")).await;
    await_gone(&stage, Kind::DEPLOYMENT, "shop--worker").await;
    await_gone(&stage, Kind::SERVICE, "shop--worker").await;
    assert_eq!(count_after_a_release(&stage, "shop:4").await, 3);
    kubectl(&stage, &["scale", "deployment/shop--web", "--replicas=4"]).await;
    assert_eq!(count_after_a_release(&stage, "shop:5").await, 4);

    let fixed = json!({"name": "web", "replicas": 2});
    stage.patch(Kind::APP, "shop", json!({"spec": {"processes": [fixed]}})).await;
    await_gone(&stage, Kind::AUTOSCALER, WEB).await;
    await_field(&stage, Kind::DEPLOYMENT, WEB, "/spec/replicas", json!(2)).await;

    let foreign = stage.create(pod("blog--web").deployment(1)).await;
    stage.create(app("blog")).await;
    await_complaint(&stage, "blog", "AppProgressing", "blog--web").await;
    let kept = stage.get(Kind::DEPLOYMENT, "blog--web").await;
    assert_eq!(kept["spec"], foreign["spec"]);
    assert!(kept["metadata"]["ownerReferences"].is_null());
    stage.delete(Kind::DEPLOYMENT, "blog--web").await;
    await_phase(&stage, "blog", "Running").await;
}

/// How many statuses, after the first so many writes, blame the Deployment for a failure.
fn complaints(relay: &Relay, since: usize) -> usize {
    let is_complaint = |write: &&Write| {
        let message = text(&condition(&write.body, "AppProgressing")["message"]);
        write.body["status"]["phase"] == "Failed" && message.contains(WEB)
    };
    relay.writes()[since..].iter().filter(is_complaint).count()
}

#[tokio::test]
async fn a_write_outlasts_two_conflicts_and_a_third_fails_the_deploy_until_it_is_tried_again() {
    let stage = stage_with_crds().await;
    let relay = relay(&stage).await;
    let _bellows = serve_apps(&relay).await;

    relay.conflict(Kind::DEPLOYMENT, WEB, 2);
    stage.create(app("shop")).await;
    await_phase(&stage, "shop", "Running").await;
    assert_eq!(relay.replies(Kind::DEPLOYMENT, WEB), [409, 409, 201].map(Some));
    assert_eq!(complaints(&relay, 0), 0);

    let since = relay.writes().len();
    relay.conflict(Kind::DEPLOYMENT, WEB, 3);
    set_image(&stage, "shop", "shop:4").await;
    await_field(&stage, Kind::DEPLOYMENT, WEB, IMAGE, json!("shop:4")).await;
    await_phase(&stage, "shop", "Running").await;
    assert_eq!(relay.replies(Kind::DEPLOYMENT, WEB)[3..], [409, 409, 409, 200].map(Some));
    assert!(complaints(&relay, since) > 0, "{:#?}", &relay.writes()[since..]);
}
