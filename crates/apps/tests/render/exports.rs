//! Apps as BlueKing writes them.

use bellows_apps::{from_v1alpha1, ignored};

use crate::site::*;

#[test]
fn an_old_app_keeps_the_image_and_limits_of_each_process() {
    let web = json!({"name": "web", "image": "a:1", "cpu": "100m", "memory": "256Mi"});
    let worker = json!({"name": "worker", "image": "b:1", "imagePullPolicy": "Always", "cpu": ""});
    let mut app =
        full_shop().set("spec/processes", json!([worker, web])).set("spec/build", json!({}));
    from_v1alpha1(&mut app);
    let rendered = Site::new().render(&app);

    let [web, worker, hook] = ["web", "worker", "hook"].map(|name| container(&rendered, name));
    assert_eq!([&web["image"], &worker["image"], &hook["image"]], ["a:1", "b:1", "a:1"]);
    assert_eq!(worker["imagePullPolicy"], "Always");
    assert_eq!(web["resources"], resources(["100m", "256Mi"], ["100m", "64Mi"]));
    assert_eq!(worker["resources"]["limits"]["cpu"], "4000m");
}

#[test]
fn an_old_app_with_none_of_the_old_fields_is_read_as_it_is() {
    let mut app = shop();
    from_v1alpha1(&mut app);
    assert_eq!(app, shop().set("apiVersion", json!("paas.bk.tencent.com/v1alpha2")));
}

#[test]
fn an_export_is_accepted_and_what_has_no_effect_is_reported() {
    let time = "2026-01-01T00:00:00Z";
    let status = json!({
        "phase": "",
        "addresses": [{"sourceType": "subdomain", "url": "http://shop.example/"}],
        "addonStatuses": [{"name": "mysql", "state": "provisioned"}],
        "lastUpdate": time,
        "revision": {"revision": 3},
        "hookStatuses": [{"type": "pre-release", "phase": "Healthy", "lastTransitionTime": time}],
        "conditions": [{"type": "AppAvailable", "status": "True", "observedGeneration": 2}],
    });
    let exposed = json!([{"name": "web", "targetPort": 80, "exposedType": {"name": "bk/http"}}]);
    let app = shop()
        .set("status", status)
        .set("metadata/creationTimestamp", Value::Null)
        .set("spec/configuration", json!({}))
        .set("spec/build/dockerfile", json!("Dockerfile"))
        .set("spec/svcDiscovery/bkSaaS", json!([{"bkAppCode": "blog"}]))
        .set("spec/processes/0/services", exposed)
        .annotated("bkapp.paas.bk.tencent.com/region", "default")
        .annotated(keys::CODE, "shop");

    Site::new().render(&app);
    let expected = [
        "spec.build.dockerfile",
        "spec.svcDiscovery",
        "status.addresses",
        "status.addonStatuses",
        "status.lastUpdate",
        "status.revision",
        "spec.processes[0].services[0].exposedType",
        r#"metadata.annotations["bkapp.paas.bk.tencent.com/region"]"#,
    ];
    assert_eq!(ignored(&read(&app)), expected);
}
