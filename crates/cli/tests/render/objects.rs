//! What is printed for good input.

use serde_json::{Value, json};

use super::*;

const BOUND_TO: &str = "bellows.dev/bound-to";

fn pod(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]
}

fn resources(answer: &Answer) -> Value {
    pod(&answer.object("Deployment", "shop--web"))["containers"][0]["resources"].clone()
}

fn holder(answer: &Answer, instance: &str) -> Value {
    answer.object("Secret", instance)["metadata"]["annotations"][BOUND_TO].clone()
}

#[test]
fn an_app_becomes_its_objects_in_an_order_that_can_be_applied() {
    let others = "---\n{apiVersion: x.example/v1, kind: Aardvark, metadata: {name: a}}\n\
                  ---\n{apiVersion: v1, kind: Namespace, metadata: {name: team}}\n";
    let answer = render(&format!("{SHOP}{others}"), "");
    let mut kinds: Vec<Value> = answer.objects().iter().map(|it| it["kind"].clone()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["Namespace", "Secret", "Service", "Pod", "Deployment", "Aardvark"]);
    assert_eq!(pod(&answer.object("Deployment", "shop--web"))["initContainers"][0]["name"], "logs");

    let list: Value =
        serde_json::from_str(render(&format!("{SHOP}{others}"), "-o json").text()).unwrap();
    assert_eq!(list, json!({"apiVersion": "v1", "kind": "List", "items": answer.objects()}));
}

#[test]
fn flags_choose_the_environment_the_namespace_and_the_settings() {
    assert_eq!(resources(&render(SHOP, ""))["limits"]["memory"], "2048Mi");
    let answer = render(SHOP, "--env prod --app-cpu-request 1");
    assert_eq!(resources(&answer)["requests"], json!({"cpu": "1000m", "memory": "3Gi"}));

    let homeless = edited(SHOP, "  namespace: team\n", "");
    assert_eq!(render(&homeless, "-n team").text(), render(SHOP, "-n other").text());
    render(SHOP, "--app-max-cpu lots").is_refused_at("--app-max-cpu=lots", "such as 2 or 500m");
}

#[test]
fn apps_take_instances_by_name_and_keep_those_that_the_source_binds() {
    let both = format!("{SHOP}---\n{}", edited(SHOP, "name: shop", "name: blog"));
    let answer = render(&both, "");
    assert_eq!(holder(&answer, "db-1"), "team/blog/stag");
    assert_eq!(holder(&answer, "db-2"), "team/shop/stag");
    assert_eq!(answer.errors.matches("newly bound").count(), 2);
    for (name, app) in
        [("bkapp-addons-certs-mysql", "blog"), ("shop--bkapp-addons-certs-mysql", "shop")]
    {
        let labels = &answer.object("Secret", name)["metadata"]["labels"];
        assert_eq!(labels["bkapp.paas.bk.tencent.com/name"], app);
    }

    let binding = format!("  annotations: {{{BOUND_TO}: team/shop/stag}}\nstringData");
    let answer = render_with(&edited(PLATFORM, "  annotations:\nstringData", &binding), SHOP, "");
    assert_eq!((holder(&answer, "db-1"), answer.errors.as_str()), (Value::Null, ""));
}

#[test]
fn an_old_app_keeps_its_processs_image_and_limits() {
    let old = edited(SHOP, "v1alpha2", "v1alpha1");
    let old = edited(&old, "resQuotaPlan: 4C2G", "image: old:1\n    cpu: 1\n    memory: 512Mi");
    assert_eq!(resources(&render(&old, ""))["limits"], json!({"cpu": "1", "memory": "512Mi"}));
    let deployment = render(&old, "").object("Deployment", "shop--web");
    assert_eq!(pod(&deployment)["containers"][0]["image"], "old:1");
}

#[test]
fn annotated_workloads_are_extended_once_and_other_kinds_only_warned_of() {
    let annotations = "bellows.dev/plan: big, bellows.dev/add-ons: logs";
    for (version, kind) in
        [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("batch/v1", "Job")]
    {
        let answer = render(&workload(version, kind, annotations), "");
        let object = answer.object(kind, "plain");
        assert_eq!(pod(&object)["containers"][0]["resources"]["limits"]["memory"], "6Gi");
        assert_eq!(pod(&object)["initContainers"][0]["name"], "logs");
        assert_eq!(render(answer.text(), "").text(), answer.text());
    }
    for (version, kind, annotations, remark) in [
        ("apps/v1", "DaemonSet", annotations, "bellows.dev/plan has no effect"),
        ("apps/v1", "Deployment", "bellows.dev/addons: logs", "did you mean bellows.dev/add-ons?"),
        ("osgym.cua.ai/v1alpha1", "OSGymSandboxTemplate", "bellows.dev/plan: big", ""),
    ] {
        let input = workload(version, kind, annotations);
        let answer = render(&input, "");
        assert_eq!([answer.object(kind, "plain")], documents(&input)[..]);
        assert_eq!(answer.errors.is_empty(), remark.is_empty(), "{}", answer.errors);
        assert!(answer.errors.contains(remark), "{}", answer.errors);
    }
}

#[test]
fn blue_kings_own_fields_are_noted_and_change_nothing() {
    let answer = render(&format!("{SHOP}  svcDiscovery: {{bkSaaS: []}}\n"), "");
    assert_eq!(answer.text(), render(SHOP, "").text());
    assert!(answer.errors.contains("platform: spec.svcDiscovery\n"), "{}", answer.errors);
}

#[test]
fn the_explanation_names_each_source_and_no_credential() {
    let answer = render(SHOP, "--env prod --explain -o json");
    let explanation: Value = serde_json::from_str(answer.text()).unwrap();
    let web = &explanation["objects"][0];
    assert_eq!([&web["object"], &web["source"]], ["Deployment shop--web", "app:1"]);
    let row = |what| web["values"].as_array().unwrap().iter().find(|it| it["what"] == what);
    assert_eq!(row("resources").unwrap()["definedAt"], "platform:1");
    assert_eq!(row("sidecar logs").unwrap()["definedAt"], "platform:10");
    for text in [answer.text(), render(SHOP, "--explain").text()] {
        assert!(text.contains("MYSQL_PASSWORD") && !text.contains(PASSWORD), "{text}");
    }
}
