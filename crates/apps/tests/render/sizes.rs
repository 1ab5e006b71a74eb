//! Plans, and the layers that size a process.

use bellows_api::apps::Layer;
use bellows_model::Quantity;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::site::*;

fn limits(cpu: &str, memory: &str) -> Value {
    json!({"limits": {"cpu": cpu, "memory": memory}})
}

fn with_plan(plan: &str) -> Value {
    shop().set("spec/processes/0/resQuotaPlan", json!(plan))
}

fn size(site: &Site, app: &Value) -> (Layer, Value) {
    let rendered = site.render(app);
    (rendered.processes[0].sized_by, container(&rendered, "web")["resources"].clone())
}

#[test]
fn each_layer_beats_those_below_it_and_is_taken_whole() {
    let site = Site::new();
    assert_eq!(size(&site, &shop()).0, Layer::Default);
    let overlay = |plan| json!({"envName": "prod", "process": "web", "plan": plan});
    let app = with_plan("4C2G")
        .set("spec/envOverlay/resQuotas", json!([overlay("4C4G"), overlay("4C1G")]));
    let own = (Layer::Process, resources(["4000m", "2048Mi"], ["200m", "1024Mi"]));
    assert_eq!(size(&site, &app), own);
    assert_eq!(size(&site, &app.clone().annotated(keys::ENVIRONMENT, "stag")), own);

    let app = app.annotated(keys::ENVIRONMENT, "prod");
    let expected = resources(["4000m", "4096Mi"], ["200m", "2048Mi"]);
    assert_eq!(size(&site, &app), (Layer::Overlay, expected));

    let app = app.annotated(keys::LEGACY_SIZES, json!({"web": {"cpu": "2", "memory": "512Mi"}}));
    assert_eq!(size(&site, &app), (Layer::Legacy, resources(["2", "512Mi"], ["200m", "128Mi"])));

    let app = app.annotated(keys::OVERRIDE, json!({"web": limits("1", "1536Mi")}));
    assert_eq!(size(&site, &app), (Layer::Override, resources(["1", "1536Mi"], ["200m", "384Mi"])));
}

#[test]
fn a_plan_is_sought_in_the_annotation_then_among_objects_then_among_built_ins() {
    let site = Site::new().plan("big", limits("8", "6Gi")).plan("4c2g", limits("1", "1Gi"));
    assert_eq!(size(&site, &with_plan("big")).1, resources(["8", "6Gi"], ["200m", "3Gi"]));
    assert_eq!(size(&site, &with_plan("4C2G")).1, resources(["1", "1Gi"], ["200m", "256Mi"]));
    let own = with_plan("big").annotated(keys::OWN_PLANS, json!({"big": limits("2", "2Gi")}));
    assert_eq!(size(&site, &own).1, resources(["2", "2Gi"], ["200m", "1Gi"]));
}

#[test]
fn an_undefined_plan_is_refused_even_under_an_override() {
    let overridden = with_plan("big").annotated(keys::OVERRIDE, json!({"web": limits("1", "1Gi")}));
    for app in [with_plan("big"), overridden] {
        Site::new().refuses(&app, PlanNotFound, &["processes[0].resQuotaPlan", "\"big\"", "4C2G"]);
    }
}

#[test]
fn a_flawed_plan_is_named_with_its_field() {
    for (spec, words) in [
        (json!({"limits": {"cpu": 1}}), "spec.limits.memory: it is missing"),
        (limits("0", "1Gi"), "spec.limits.cpu: it must be above 0"),
        (limits("-1", "1Gi"), "spec.limits.cpu: -1 is negative"),
        (limits("49", "1Gi"), "ceiling of 48000m"),
        (limits("1", "65Gi"), "ceiling of 64Gi"),
        (limits("1", "512m"), "write Mi"),
        (limits("1", "1 GB"), "spec.limits.memory"),
        (limits("1", "1Gi").set("requests/cpu", json!(1.5)), "1.5 is above the limit of 1"),
    ] {
        let site = Site::new().plan("big", spec);
        site.refuses(&with_plan("big"), InvalidPlan, &["ResourcePlan big: ", words]);
        assert_eq!(site.catalog.problems(&site.settings).len(), 1);
        site.render(&shop());
    }
}

#[test]
fn a_flawed_annotation_is_named() {
    let misspelt = |path| json!({"web": limits("1", "1Gi").set(path, json!("1"))}).to_string();
    for (key, value, words) in [
        (keys::OVERRIDE, "{web".to_owned(), "malformed"),
        (keys::LEGACY_SIZES, "[]".to_owned(), "malformed"),
        (keys::LEGACY_IMAGES, "x".to_owned(), "malformed"),
        (keys::OWN_PLANS, "{".to_owned(), "malformed"),
        (keys::OVERRIDE, misspelt("request/cpu"), "unknown field `request`"),
        (keys::OVERRIDE, misspelt("requests/cpus"), "unknown field `cpus`"),
        (keys::OVERRIDE, json!({"wob": limits("1", "1Gi")}).to_string(), "no process \"wob\""),
        (keys::LEGACY_SIZES, json!({"web": {"cpu": 1}}).to_string(), "web.memory: it is missing"),
        (keys::DEPLOY_ID, "a..b".to_owned(), "the hook's name"),
    ] {
        Site::new().refuses(&full_shop().annotated(key, value), InvalidAnnotation, &[key, words]);
    }
}

#[test]
fn derived_requests_are_never_above_limits() {
    for seed in 0..1000 {
        let mut dice = StdRng::seed_from_u64(seed);
        let cpu = format!("{}m", 1 + dice.random_range(0..48_000) / dice.random_range(1..500));
        let unit = ["", "k", "Ki", "M", "Mi"][dice.random_range(0..5)];
        let memory =
            format!("{}{unit}", 1 + dice.random_range(0..60_000) / dice.random_range(1..99));
        let mut site = Site::new().plan("any", limits(&cpu, &memory));
        site.settings.cpu_request = dice.random_range(0..2000);
        site.settings.memory_request = dice.random_bool(0.5).then(|| dice.random_range(0..1 << 32));

        let size = site.catalog.size("any", "", &site.settings).unwrap().resources();
        for resource in ["cpu", "memory"] {
            let [request, limit] = ["requests", "limits"]
                .map(|side| Quantity::billionths(size[side][resource].as_str().unwrap()).unwrap());
            assert!((0..=limit).contains(&request), "seed {seed}: {size}");
        }
    }
}
