//! Add-on templates: links, pins, order and clashes.

use bellows_apps::latest;

use crate::site::*;

fn linking(names: &str) -> Value {
    full_shop().annotated(ADD_ONS, names)
}

fn images(site: &Site, app: &Value) -> String {
    each(&pod(&site.render(app), "web")["initContainers"], "image").join(" ")
}

fn digest(site: &Site, name: &str) -> String {
    let mut copies = latest(&read(&linking(name)), &site.catalog).expect("the template exists");
    copies.pop().expect("templates come last").digest
}

fn probe(name: &str) -> Value {
    template(name, "ReadinessProbe", json!({"tcpSocket": {"port": 5000}}))
}

fn volume(name: &str) -> Value {
    template(name, "Volume", json!({"name": "tmp", "emptyDir": {}}))
}

fn mount(name: &str) -> Value {
    template(name, "VolumeMount", json!({"name": "tmp", "mountPath": "/tmp"}))
}

#[test]
fn a_pinned_app_keeps_its_content_until_it_is_synced() {
    let site = Site::new().template(sidecar("log", "log:1"));
    let pinned = linking(&format!("log@{}", &digest(&site, "log")[..12]));
    let copies = latest(&read(&pinned), &site.catalog).unwrap();
    let running = pinned.clone().set("status/sources", json!(copies));

    let site = site.template(sidecar("log", "log:2"));
    assert_eq!(images(&site, &running), "log:1");
    assert_eq!(images(&site, &linking("log")), "log:2");
    let new = digest(&site, "log");
    site.refuses(&pinned, DigestNotFound, &["AddOnTemplate log", &new[..12]]);
    let synced = running.clone().annotated(ADD_ONS, format!("log@sha256:{new}"));
    assert_eq!(images(&site, &synced), "log:2");

    let earlier = json!([{"name": "log", "image": "log:1"}]);
    let site = site.template(sidecar("log", "log:2").set("spec/earlierContents", earlier));
    assert_eq!(images(&site, &pinned), "log:1");
    let site = site.template(sidecar("log", "log:2").set("spec/enabled", json!(false)));
    assert_eq!([images(&site, &running), images(&site, &linking("log"))], ["", ""]);
}

#[test]
fn a_digest_does_not_depend_on_how_the_content_was_written() {
    let of = |content: &str| {
        let content = serde_saphyr::from_str(content).unwrap();
        digest(&Site::new().template(template("a", "Sidecar", content)), "a")
    };
    let clean = of("{name: a, image: b, resources: {limits: {cpu: '1'}}}");
    assert_eq!(of("{resources: {limits: {cpu: 1.0}}, args: null, image: b, name: a}"), clean);
    assert_ne!(of("{name: a, image: b, resources: {limits: {cpu: 2}}}"), clean);
}

#[test]
fn every_pod_gets_native_sidecars_volumes_and_mounts_and_only_web_the_probe() {
    let all = [probe("a"), volume("c"), mount("b"), sidecar("log", "log:1")];
    let site = all.into_iter().fold(Site::new(), Site::template);
    let rendered = site.render(&linking("a, b, c, log"));
    for name in ["web", "worker", "hook"] {
        let (pod, main) = (pod(&rendered, name), container(&rendered, name));
        let log = json!({"name": "log", "image": "log:1", "restartPolicy": "Always"});
        assert_eq!(pod["initContainers"], json!([log]));
        assert_eq!(each(&pod["volumes"], "name"), ["tmp"]);
        assert_eq!(each(&main["volumeMounts"], "mountPath"), ["/tmp"]);
        assert_eq!(main["readinessProbe"]["periodSeconds"] == 10, name == "web");
    }

    let own = json!({"httpGet": {"port": 80}});
    let app = linking("a").set("spec/processes/0/probes/readiness", own.clone());
    assert_eq!(container(&site.render(&app), "web")["readinessProbe"], own);
}

#[test]
fn the_order_is_that_of_the_names_however_they_were_linked() {
    let picked = sidecar("b", "b").set("spec/selector", json!({}));
    let site = Site::new().template(sidecar("c", "c")).template(picked).template(sidecar("a", "a"));
    for names in ["c,a", "a, b, c", " c , a , c ,"] {
        assert_eq!(images(&site, &linking(names)), "a b c");
    }
}

#[test]
fn a_selector_picks_apps_by_label_unless_they_opt_out() {
    let not_bare = json!({"key": "bare", "operator": "DoesNotExist"});
    let selector = json!({"matchLabels": {"tier": "front"}, "matchExpressions": [not_bare]});
    let site = Site::new().template(sidecar("log", "log:1").set("spec/selector", selector));
    let front = shop().set("metadata/labels/tier", json!("front"));

    assert_eq!(images(&site, &front), "log:1");
    let bare = front.clone().set("metadata/labels/bare", json!(""));
    for app in [shop(), bare, front.annotated(ADD_ONS, "-log, -unknown")] {
        assert_eq!(images(&site, &app), "");
    }
}

#[test]
fn a_clash_or_a_mount_without_a_volume_names_both_sides() {
    let twin = sidecar("twin", "x").set("spec/content/name", json!("log"));
    let reader = sidecar("reader", "x")
        .set("spec/content/volumeMounts", json!([{"name": "tmp", "mountPath": "/t"}]));
    let sidecars =
        [sidecar("log", "x"), sidecar("worker", "x"), sidecar("hook", "x"), twin, reader];
    let others = [probe("p1"), probe("p2"), volume("v1"), volume("v2"), mount("m1"), mount("m2")];
    let site = sidecars.into_iter().chain(others).fold(Site::new(), Site::template);
    for (names, reason, words) in [
        ("log, twin", NameClash, ["AddOnTemplate log", "AddOnTemplate twin"]),
        ("worker", NameClash, ["spec.processes[1]", "AddOnTemplate worker"]),
        ("hook", NameClash, ["spec.hooks.preRelease", "AddOnTemplate hook"]),
        ("p1, p2", NameClash, ["AddOnTemplate p1", "AddOnTemplate p2"]),
        ("v1, v2", NameClash, ["AddOnTemplate v1", "AddOnTemplate v2"]),
        ("v1, m1, m2", NameClash, ["AddOnTemplate m1", "AddOnTemplate m2"]),
        ("m1", MountWithoutVolume, ["AddOnTemplate m1", "Deployment shop--web"]),
        ("reader", MountWithoutVolume, ["AddOnTemplate reader", "the volume tmp"]),
    ] {
        site.refuses(&linking(names), reason, &words);
    }
    let own = json!([{"name": "tmp", "mountPath": "/tmp/", "source": {"secret": {"name": "s"}}}]);
    for name in ["v1", "m1"] {
        let app = linking(name).set("spec/mounts", own.clone());
        site.refuses(&app, NameClash, &["spec.mounts[0]", &format!("AddOnTemplate {name}")]);
    }
}

#[test]
fn a_flawed_link_or_content_is_named() {
    let site = Site::new().template(sidecar("log", "log:1"));
    site.refuses(&linking("logs"), TemplateNotFound, &[ADD_ONS, "\"logs\"", "defined: log"]);
    for (names, words) in
        [("log@12", "is no digest"), ("[log]", "is no name"), ("log, -log", "named twice")]
    {
        site.refuses(&linking(names), InvalidAnnotation, &[ADD_ONS, words]);
    }
    for (flawed, path, value, words) in [
        (sidecar("a", "x"), "image", Value::Null, "spec.content.image: it is missing"),
        (sidecar("a", "x"), "name", json!("A"), "spec.content.name: \"A\" is no name"),
        (sidecar("a", "x"), "restartPolicy", json!("Never"), "always restarted"),
        (sidecar("a", "x"), "volumeMounts", json!({}), "volumeMounts: it must be a list"),
        (probe("a"), "exec", json!({}), "exactly one"),
        (volume("a"), "emptyDir", Value::Null, "one source"),
        (mount("a"), "mountPath", json!("tmp"), "mountPath: \"tmp\" is no place"),
    ] {
        let site = Site::new().template(flawed.set(&format!("spec/content/{path}"), value));
        site.refuses(&linking("a"), InvalidTemplate, &["AddOnTemplate a: ", words]);
    }
}
