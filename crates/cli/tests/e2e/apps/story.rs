//! One app with everything, from its creation to its rest.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;

const HOOK: &str = "pre-rel-shop-1";
const INSTANCE: &str = "bellows-credentials/db-1";
const TLS: &str = "bkapp-addons-certs-mysql";
/// What every secret value begins with. Three whole groups of base64 stay the same in each.
const HUSH: &str = "hush-hush";

fn encoded(plain: &str) -> Value {
    BASE64_STANDARD.encode(plain).into()
}

async fn furnish(stage: &Stage) {
    stage.create(namespace(CREDENTIALS_NAMESPACE)).await;
    stage.create(resource_plan("small", 0.5, "512Mi")).await;
    stage.create(sidecar("logs", "log:1")).await;
    let login = json!({"username": "u", "password": "hush-hush-pull"});
    stage.create(secret("default", "hub", login)).await;
    stage.create(add_on_service("mysql")).await;
    let values = json!({
        "password": "hush-hush-1",
        "ca": "hush-hush-ca",
        "cert": "hush-hush-cert",
        "key": "hush-hush-key",
    });
    stage.create(instance("mysql", "db-1", values)).await;
}

async fn assert_pod_has_its_parts(stage: &Stage) {
    let pod = &pod_template(stage, WEB).await["spec"];
    let (main, logs) = (&pod["containers"][0], &pod["initContainers"][0]);
    let size = json!({
        "limits": {"cpu": "500m", "memory": "512Mi"},
        "requests": {"cpu": "200m", "memory": "128Mi"},
    });
    assert_eq!(main["resources"], size);
    assert_eq!([&logs["image"], &logs["restartPolicy"]], ["log:1", "Always"]);
    assert_eq!(pod["imagePullSecrets"], json!([{"name": "shop--dockerconfigjson"}]));
    let reference = json!({"secretKeyRef": {"name": "shop--addon-mysql", "key": "MYSQL_PASSWORD"}});
    let password = json!({"name": "MYSQL_PASSWORD", "valueFrom": reference});
    assert!(items(&main["env"]).contains(&password), "{main:#}");
    assert_eq!(pod["volumes"][0]["secret"]["secretName"], TLS);
    assert_eq!(main["volumeMounts"][0]["mountPath"], "/opt/blueking/bkapp-addons-certs/mysql");
    assert_eq!(stage.get(Kind::SECRET, TLS).await["data"]["tls.key"], encoded("hush-hush-key"));
}

/// Waits for the writes of the last change to end, and gives their number.
async fn await_rest(relay: &Relay) -> usize {
    let mut count = 0;
    eventually("the writes end", async || {
        count = relay.writes().len();
        tokio::time::sleep(Duration::from_secs(1)).await;
        relay.writes().len() == count
    })
    .await;
    count
}

fn assert_nothing_leaked(relay: &Relay, log: &str) {
    let elsewhere = relay.writes().into_iter().filter(|write| !write.path.contains("/secrets"));
    for told in elsewhere.map(|write| write.body.to_string()).chain([log.to_owned()]) {
        assert!(!told.contains(HUSH) && !told.contains(text(&encoded(HUSH))), "{told}");
    }
}

#[tokio::test]
async fn an_app_with_everything_starts_in_order_follows_edits_and_then_causes_no_write() {
    let stage = stage_with_crds().await;
    furnish(&stage).await;
    let relay = relay(&stage).await;
    let mut bellows = serve_apps(&relay).await;
    let shop = app("shop").web("resQuotaPlan", "small").pulled_with("hub").addon("mysql");
    let shop = shop.hook("migrate").annotation(keys::DEPLOY_ID, "1");
    stage.create(shop.annotation(ADD_ONS_ANNOTATION, "logs")).await;

    await_field(&stage, Kind::POD, HOOK, "/status/phase", json!("Running")).await;
    await_phase(&stage, "shop", "Pending").await;
    assert!(stage.list(Kind::DEPLOYMENT).await.is_empty());
    stage.kubelets.finish(HOOK, 0).await;
    let status = await_phase(&stage, "shop", "Running").await;

    let writes = object_writes(&relay);
    let mut steps: Vec<_> = writes.iter().map(|write| text(&write.body["kind"])).collect();
    steps.dedup();
    assert_eq!(writes[0].path, Kind::SECRET.path(INSTANCE));
    assert!(steps.ends_with(&["Secret", "Pod", "Deployment", "Service"]), "{steps:?}");
    assert_eq!(status["processes"][0]["sizedBy"], "Process");
    assert_eq!(status["instances"][0]["name"], "db-1");
    assert_pod_has_its_parts(&stage).await;

    let larger = json!({"spec": {"limits": {"memory": "1Gi"}}});
    stage.patch(Kind::RESOURCE_PLAN, "small", larger).await;
    let limit = "/spec/template/spec/containers/0/resources/limits/memory";
    await_field(&stage, Kind::DEPLOYMENT, WEB, limit, json!("1Gi")).await;
    await_field(&stage, Kind::RESOURCE_PLAN, "small", "/status/state", json!("Complete")).await;
    await_phase(&stage, "shop", "Running").await;

    let old_pods = stage.ready_pods().await;
    stage.patch(Kind::SECRET, INSTANCE, json!({"stringData": {"password": "hush-hush-2"}})).await;
    eventually(
        "a new pod has replaced the old",
        async || matches!(&stage.ready_pods().await[..], [only] if !old_pods.contains(only)),
    )
    .await;
    let values = stage.get(Kind::SECRET, "shop--addon-mysql").await;
    assert_eq!(values["data"], json!({"MYSQL_PASSWORD": encoded("hush-hush-2")}));
    await_phase(&stage, "shop", "Running").await;

    let count = await_rest(&relay).await;
    assert_nothing_leaked(&relay, &bellows.log());
    bellows.kill();
    let bellows = serve_apps(&relay).await;
    // Once this is answered, the new process has read the cluster.
    stage.create(app("unrelated").web("resQuotaPlan", "absent")).await;
    await_complaint(&stage, "unrelated", "Resolved", "absent").await;
    annotate(&stage, "shop", "example.com/note", "changes nothing").await;
    for_a_while("nothing else is written", async || {
        let later = relay.writes().split_off(count);
        later.iter().all(|write| write.body.to_string().contains("unrelated"))
    })
    .await;
    assert_nothing_leaked(&relay, &bellows.log());
}

#[tokio::test]
async fn a_failed_hook_keeps_the_old_release_and_a_new_deploy_id_runs_it_again() {
    let stage = stage_with_crds().await;
    let relay = relay(&stage).await;
    let _bellows = serve_apps(&relay).await;
    stage.create(app("shop").hook("migrate").annotation(keys::DEPLOY_ID, "1")).await;
    stage.kubelets.finish(HOOK, 0).await;
    await_phase(&stage, "shop", "Running").await;
    let first = pod_template(&stage, WEB).await;

    let metadata = json!({"annotations": {keys::DEPLOY_ID: "2"}});
    let release = json!({"metadata": metadata, "spec": {"build": {"image": "shop:4"}}});
    stage.patch(Kind::APP, "shop", release).await;
    stage.kubelets.finish("pre-rel-shop-2", 1).await;
    await_phase(&stage, "shop", "Failed").await;
    await_complaint(&stage, "shop", "HooksFinished", "pre-rel-shop-2").await;
    assert_eq!(pod_template(&stage, WEB).await, first);

    annotate(&stage, "shop", keys::DEPLOY_ID, "3").await;
    stage.kubelets.finish("pre-rel-shop-3", 0).await;
    assert_eq!(await_phase(&stage, "shop", "Running").await["deployId"], "3");
    assert_eq!(pod_template(&stage, WEB).await["spec"]["containers"][0]["image"], "shop:4");
}
