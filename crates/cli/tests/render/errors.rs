//! What is said of bad input.

use serde_json::json;

use super::*;

#[test]
fn an_apps_error_names_the_line_of_its_field() {
    let id = "bkapp.paas.bk.tencent.com/bkpaas-deploy-id: 7";
    let broken = "bkapp.paas.bk.tencent.com/proc-res-override: '{'";
    for (from, to, line, words) in [
        ("4C2G", "huge", 16, "there is no ResourcePlan \"huge\""),
        ("add-ons: logs", "add-ons: log", 7, "there is no AddOnTemplate \"log\""),
        ("bellows.dev/add-ons: logs", id, 7, "put it in quotes"),
        ("bellows.dev/add-ons: logs", broken, 7, "JSON is malformed"),
        ("Name: hub", "Name: nope", 12, "missing credentials nope"),
        ("grüß dich", "1", 20, "put it in quotes"),
        ("replicas:", "replica:", 15, "did you mean replicas?"),
        ("annotations:", "anotations:", 6, "did you mean annotations?"),
        ("    image: r.example/shop:3\n", "", 10, "spec.build.image"),
        ("v1alpha2", "v1", 1, "write paas.bk.tencent.com/v1alpha2"),
        ("BkApp", "ＢｋＡｐｐ", 2, "no such kind"),
        ("name: shop", "name: \"a\\nb\"", 4, "is no name"),
        ("BkApp", "Bkapp", 2, "did you mean BkApp?"),
    ] {
        render(&edited(SHOP, from, to), "").is_refused_at(&format!("app:{line}: "), words);
    }
}

#[test]
fn the_line_is_found_in_json_and_in_lists() {
    let app = documents(&edited(SHOP, "4C2G", "huge")).remove(0);
    let other = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"spec": "😀"}});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [other, app]});
    for text in [
        format!("{list:#}"),
        format!("{list:#}").replace("  ", "\t"),
        format!("{other:#}\n{app:#}\n{other}"),
        format!("{:#}", list["items"]),
        format!("# a comment\n---\n{}", serde_saphyr::to_string(&list).unwrap()),
    ] {
        let line = text.lines().position(|line| line.contains("huge")).unwrap() + 1;
        render(&text, "").is_refused_at(&format!("app:{line}: BkApp team/shop: "), "huge");
    }
}

#[test]
fn an_old_apps_error_names_its_old_field() {
    let old = edited(SHOP, "v1alpha2", "v1alpha1");
    for field in ["cpu: 100", "memory: [1]", "imagePullPolicy: Often"] {
        let place = format!("spec.processes[0].{}:", field.split(':').next().unwrap());
        render(&edited(&old, "resQuotaPlan: 4C2G", field), "").is_refused_at("app:16: ", &place);
    }
}

#[test]
fn a_broken_definition_is_reported_once_where_it_stands_used_or_not() {
    for (from, to, line, words) in [
        ("6Gi", "600Gi", 8, "above the ceiling"),
        ("Sidecar", "sidecar", 15, "`Sidecar`"),
        ("    resources:", "    env: [{name: A, value: 1}]\n    resources:", 19, "in quotes"),
        ("offeredTo", "offerTo", 28, "did you mean offeredTo?"),
    ] {
        for app in [SHOP, ""] {
            let answer = render_with(&edited(PLATFORM, from, to), app, "--env prod");
            answer.is_refused_at(&format!("platform:{line}: "), words);
        }
    }
}

#[test]
fn a_workloads_and_a_sandbox_templates_errors_name_their_line() {
    let deployment = workload("apps/v1", "Deployment", "bellows.dev/plan: big");
    render(&edited(&deployment, "'1'", "1"), "").is_refused_at("app:12: ", "in quotes");
    render(&edited(&deployment, "big", "huge"), "").is_refused_at("app:6: ", "huge");
    let template = workload("osgym.cua.ai/v1alpha1", "OSGymSandboxTemplate", "bellows.dev/plan: x");
    render(&template, "").is_refused_at("app:6: ", "there is no ResourcePlan");
}

#[test]
fn an_unreadable_secret_matters_only_to_an_app_that_would_get_it() {
    let readable = "stringData:\n  password: hunter2-one";
    for (unreadable, words) in [
        ("data:\n  password: hunter2!", "not base64"),
        ("sops: {version: '3'}\nstringData:\n  password: ENC[hunter2]", "encrypted"),
    ] {
        let platform = edited(PLATFORM, readable, unreadable);
        assert_eq!(
            render_with(&platform, "", "").object("Secret", "db-1"),
            documents(&platform)[4]
        );
        render_with(&platform, SHOP, "").is_refused_at("platform:", words);
    }
}

#[test]
fn two_objects_of_one_name_are_an_error_that_names_both_places() {
    let plan = "{apiVersion: bellows.dev/v1alpha1, kind: ResourcePlan, metadata: {name: BIG}, \
                spec: {limits: {cpu: 1, memory: 1Gi}}}";
    render(plan, "").is_refused_at("platform:4: ", "also given at app:1");
    let service = "{apiVersion: v1, kind: Service, metadata: {name: shop--web, namespace: team}}";
    render(&format!("{SHOP}---\n{service}"), "").is_refused_at("app:32: ", "from app:1: BkApp");
}

#[test]
fn twenty_errors_are_shown_and_the_rest_counted() {
    let broken = edited(SHOP, "4C2G", "huge");
    let app = |index| format!("---\n{}", edited(&broken, "shop", &format!("shop-{index}")));
    let answer = render(&(0..25).map(app).collect::<String>(), "");
    assert_eq!(answer.refusal()[20..], ["error: and 5 more"]);
}
