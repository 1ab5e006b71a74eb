//! Apps that name what is not there, and objects that the API server refuses.

use super::*;

#[tokio::test]
async fn what_is_missing_or_malformed_is_named_and_nothing_is_written() {
    let stage = stage_with_crds().await;
    let relay = relay(&stage).await;
    let _bellows = serve_apps(&relay).await;
    stage.create(namespace(CREDENTIALS_NAMESPACE)).await;
    stage.create(add_on_service("mysql")).await;
    stage.create(instance("mysql", "db-1", json!({"password": "p"}))).await;
    let mut hub = secret(CREDENTIALS_NAMESPACE, "hub", json!({"username": "u", "password": "p"}));
    hub["metadata"]["annotations"] = json!({keys::OFFERED_TO: "team-*"});
    stage.create(hub).await;
    stage.create(app("shop")).await;
    await_phase(&stage, "shop", "Running").await;
    let written = object_writes(&relay);

    let annotated = |key: &str, value: &str| json!({"metadata": {"annotations": {key: value}}});
    let faults = [
        (
            "PlanNotFound",
            "big",
            json!({"spec": {"processes": [{"name": "web", "resQuotaPlan": "big"}]}}),
        ),
        ("TemplateNotFound", "logs", annotated(ADD_ONS_ANNOTATION, "logs")),
        (
            "InvalidImageCredentials",
            "hub",
            json!({"spec": {"build": {"imageCredentialsName": "hub"}}}),
        ),
        ("InvalidAnnotation", keys::OVERRIDE, annotated(keys::OVERRIDE, r#"{"web": "#)),
    ];
    for (reason, words, fault) in faults {
        stage.patch(Kind::APP, "shop", fault).await;
        set_image(&stage, "shop", "must-not-run:1").await;
        assert_eq!(await_complaint(&stage, "shop", "Resolved", words).await, reason);
        await_phase(&stage, "shop", "Failed").await;
        let restore = |stored: &mut Value| {
            stored["spec"] = Value::from(app("shop"))["spec"].take();
            stored["metadata"]["annotations"] = Value::Null;
        };
        stage.api().update(Kind::APP, "shop", restore).await.unwrap();
        await_phase(&stage, "shop", "Running").await;
    }
    stage.create(app("fresh").pulled_with("hub").addon("mysql").hook("migrate")).await;
    await_complaint(&stage, "fresh", "Resolved", "missing credentials hub").await;
    assert_eq!(object_writes(&relay), written);

    let offer = annotated(keys::OFFERED_TO, "default");
    stage.patch(Kind::SECRET, "bellows-credentials/hub", offer).await;
    stage.kubelets.finish("pre-rel-fresh-0", 0).await;
    await_phase(&stage, "fresh", "Running").await;
}

#[tokio::test]
async fn the_schemas_refuse_a_plan_without_a_limit_and_a_change_of_type() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    let mut plan = resource_plan("big", 8, "6Gi");
    plan["spec"]["limits"] = json!({"cpu": 8});
    let refusal = cluster.api().create(&plan).await.unwrap_err().to_string();
    assert!(refusal.contains("spec.limits.memory: Required"), "{refusal}");

    cluster.create(sidecar("logs", "log:1")).await;
    let retyped = json!({"spec": {"type": "Volume"}});
    let refusal = cluster.api().patch(Kind::ADD_ON_TEMPLATE, "logs", &retyped).await.unwrap_err();
    assert!(refusal.to_string().contains("make another template"), "{refusal}");
}
