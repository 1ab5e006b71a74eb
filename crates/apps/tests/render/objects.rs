//! What an app becomes.

use crate::site::*;

#[test]
fn a_bare_process_gets_a_deployment_a_service_and_the_default_plan() {
    let rendered = Site::new().render(&shop());

    assert_eq!(each(&json!(rendered.workloads), "kind"), ["Deployment", "Service"]);
    let port = json!({"name": "http", "port": 80, "targetPort": 5000, "protocol": "TCP"});
    let selector = json!({keys::APP: "shop", keys::PROCESS: "web"});
    let service = json!({"selector": selector, "ports": [port]});
    assert_eq!(object(&rendered, "Service", "shop--web")["spec"], service);
    let deployment = &object(&rendered, "Deployment", "shop--web")["spec"];
    assert_eq!(deployment["selector"]["matchLabels"], selector);
    assert_eq!(deployment["revisionHistoryLimit"], 0);
    assert_eq!(pod(&rendered, "web")["automountServiceAccountToken"], false);
    let expected = resources(["4000m", "1024Mi"], ["200m", "256Mi"]);
    assert_eq!(container(&rendered, "web")["resources"], expected);
}

#[test]
fn once_a_process_lists_services_the_others_have_none() {
    let api = json!([{"name": "api", "targetPort": 8080}]);
    let rendered = Site::new().render(&full_shop().set("spec/processes/0/services", api));

    assert_eq!(each(&json!(rendered.workloads), "kind"), ["Deployment", "Deployment", "Service"]);
    let port = json!({"name": "api", "port": 8080, "targetPort": 8080, "protocol": "TCP"});
    assert_eq!(object(&rendered, "Service", "shop--web")["spec"]["ports"], json!([port]));
    let listed_only = shop().annotated(keys::LISTED_SERVICES_ONLY, true);
    assert_eq!(Site::new().render(&listed_only).workloads.len(), 1);
}

#[test]
fn variables_are_overlaid_sorted_and_referred_to() {
    let own = json!([{"name": "B", "value": "1"}, {"name": "A", "value": "2"}]);
    let overlay = |environment, name| json!({"envName": environment, "name": name, "value": "3"});
    let app = shop()
        .set("spec/configuration/env", own)
        .set("spec/envOverlay/envVariables", json!([overlay("qa", "B"), overlay("prod", "C")]))
        .set("spec/processes/0/args", json!(["-n=${B}"]));
    let rendered = Site::new().render(&app.annotated(keys::ENVIRONMENT, "qa"));

    let web = container(&rendered, "web");
    assert_eq!(web["env"], json!([{"name": "A", "value": "2"}, {"name": "B", "value": "3"}]));
    assert_eq!(web["args"], json!(["-n=$(B)"]));
    let origin = rendered.origins.iter().find(|it| it.what == "variable B").unwrap();
    assert_eq!(origin.from, "spec.envOverlay.envVariables[0]");
}

#[test]
fn an_autoscaler_holds_85_percent_of_the_limit_and_owns_the_replicas() {
    let bounds = json!({"minReplicas": 2, "maxReplicas": 9, "policy": "default"});
    let app = shop().set("spec/processes/0/autoscaling", bounds);
    let site = Site::new().template(sidecar("log", "log:1"));
    let metric = |app: &Value| {
        let rendered = site.render(app);
        assert!(object(&rendered, "Deployment", "shop--web")["spec"].get("replicas").is_none());
        object(&rendered, "Autoscaler", "shop--web")["spec"]["metrics"][0].clone()
    };

    let target = json!({"type": "AverageValue", "averageValue": "3400m"});
    assert_eq!(metric(&app)["resource"]["target"], target);
    let beside_sidecar = json!({"name": "cpu", "container": "web", "target": target});
    assert_eq!(metric(&app.annotated(ADD_ONS, "log"))["containerResource"], beside_sidecar);
}

#[test]
fn the_hook_runs_once_at_4c2g_under_the_name_of_its_release() {
    let rendered = Site::new().render(&full_shop().annotated(keys::DEPLOY_ID, "7"));
    assert_eq!(object(&rendered, "Pod", "pre-rel-shop-7")["spec"]["restartPolicy"], "Never");
    assert_eq!(pod(&rendered, "hook")["activeDeadlineSeconds"], 900);
    let expected = resources(["4000m", "2048Mi"], ["200m", "1024Mi"]);
    assert_eq!(container(&rendered, "hook")["resources"], expected);
}

#[test]
fn mounts_counts_and_shutdown_follow_the_spec_and_its_overlay() {
    let mount = |source| json!({"name": "etc", "mountPath": "/etc/shop/", "source": source});
    let overlaid = mount(json!({"secret": {"name": "real"}}))
        .set("envName", json!("prod"))
        .set("subPaths", json!(["a", "b"]));
    let count = json!({"envName": "prod", "process": "web", "count": 40});
    let app = shop()
        .set("spec/mounts", json!([mount(json!({"configMap": {"name": "toy"}}))]))
        .set("spec/envOverlay", json!({"mounts": [overlaid], "replicas": [count]}))
        .set("spec/processes/0/gracefulShutdownSeconds", json!(5));
    let rendered = Site::new().render(&app.annotated(keys::ENVIRONMENT, "prod"));

    let (pod, web) = (pod(&rendered, "web"), container(&rendered, "web"));
    assert_eq!(pod["volumes"], json!([{"name": "etc", "secret": {"secretName": "real"}}]));
    assert_eq!(each(&web["volumeMounts"], "mountPath"), ["/etc/shop/a", "/etc/shop/b"]);
    assert_eq!(web["lifecycle"]["preStop"]["exec"]["command"], json!(["sleep", "5"]));
    assert_eq!(pod["terminationGracePeriodSeconds"], 7);
    assert_eq!(object(&rendered, "Deployment", "shop--web")["spec"]["replicas"], 40);
}
