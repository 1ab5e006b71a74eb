//! What is refused in an app's spec, and in which words.

use crate::site::*;

/// Each row has the path that is set, its value, and how the message begins or what it holds.
#[track_caller]
fn assert_refused<const N: usize>(base: &str, rows: [(&str, Value, &str); N]) {
    for (path, value, words) in rows {
        let app = shop().set(&format!("{base}/{path}"), value);
        Site::new().refuses(&app, InvalidSpec, &[words]);
    }
}

#[test]
fn names_and_images_are_checked() {
    let rows = [
        ("name", json!("Shop"), "metadata.name: \"Shop\" is no name"),
        ("name", json!("1shop"), "must begin with a letter"),
        ("name", json!("s".repeat(59)), "longer than 63"),
    ];
    assert_refused("metadata", rows);
    let rows = [
        ("processes", json!([]), "spec.processes: it is empty"),
        ("processes/0/name", json!("w"), "spec.processes[0].name: \"w\" is no process name"),
        ("processes/0/name", json!("web-"), "is no process name"),
        ("processes/0/name", json!("abcdefghijklm"), "is no process name"),
        ("processes", json!([{"name": "aa"}, {"name": "aa"}]), "[1].name: aa is used twice"),
        ("build/image", json!(""), "spec.build.image: web has no usable image"),
        ("build/image", json!("a b"), "no usable image"),
        ("configuration/env", json!([{"name": "A=B"}]), "env[0].name: \"A=B\" is no variable"),
    ];
    assert_refused("spec", rows);
}

#[test]
fn a_process_is_checked() {
    let bounds = |min: u32, max: u32| json!({"minReplicas": min, "maxReplicas": max});
    let port = |name: &str, target: u32| json!({"name": name, "targetPort": target});
    let both = json!({"exec": {}, "tcpSocket": {}});
    let rows = [
        ("replicas", json!(u32::MAX), "replicas: 4294967295 is above the cap"),
        ("targetPort", json!(65_536), "targetPort: 65536 is no port"),
        ("gracefulShutdownSeconds", json!(0), "gracefulShutdownSeconds: it must be from 1"),
        ("gracefulShutdownSeconds", json!(u32::MAX), "it must be from 1"),
        ("autoscaling", bounds(0, 1), "autoscaling: minReplicas must be at least 1"),
        ("autoscaling", bounds(3, 2), "at least minReplicas, which is 3"),
        ("autoscaling", bounds(1, 2).set("policy", json!("fast")), "no policy \"fast\""),
        ("probes/liveness", json!({}), "probes.liveness: a probe needs exactly one"),
        ("probes/startup", both, "probes.startup: a probe needs exactly one"),
        ("services", json!([port("A", 1)]), "services[0].name: \"A\" is no name"),
        ("services", json!([port("a", 0)]), "services[0].targetPort: 0 is no port"),
        ("services", json!([port("a", 1), port("a", 2)]), "[1].name: a is used twice"),
        ("services", json!([port("a", 1), port("b", 1)]), "[1].targetPort: 1/TCP is used twice"),
        ("services", json!([port("a", 1), port("b", 2).set("port", json!(1))]), "[1].port: 1/TCP"),
    ];
    assert_refused("spec/processes/0", rows);
}

#[test]
fn mounts_and_name_lookups_are_checked() {
    let mount = |path, value| {
        let usual = json!({"name": "a", "mountPath": "/a", "source": {"secret": {"name": "s"}}});
        json!([usual.set(path, value)])
    };
    let rows = [
        ("mounts", mount("name", json!("a_b")), "mounts[0].name: \"a_b\" is no name"),
        ("mounts", mount("mountPath", json!("/")), "mounts[0].mountPath: \"/\" is no place"),
        ("mounts", mount("mountPath", json!("a")), "is no place for a mount"),
        ("mounts", mount("source", json!({})), "mounts[0].source: it needs exactly one"),
        ("mounts", mount("source/configMap/name", json!("c")), "it needs exactly one"),
        ("mounts", mount("subPaths", json!(["../a"])), "subPaths[0]: \"../a\" is no entry"),
        ("domainResolution/nameservers", json!(["::1", "::2", "::3"]), "only 2 fit"),
        ("domainResolution/nameservers", json!(["dns"]), "nameservers[0]: \"dns\" is no IP"),
        ("domainResolution/hostAliases", json!([{"ip": "x", "hostnames": []}]), "[0].ip: \"x\""),
    ];
    assert_refused("spec", rows);
}

#[test]
fn the_overlays_of_other_environments_are_checked_too() {
    let item = |fields: Value| json!([fields.set("envName", json!("qa"))]);
    let bounds = json!({"process": "web", "minReplicas": 2, "maxReplicas": 1});
    let rows = [
        ("replicas", item(json!({"process": "x", "count": 1})), "[0].process: there is no process"),
        ("replicas", item(json!({"process": "web", "count": u32::MAX})), "[0].count: 4294967295"),
        ("resQuotas", item(json!({"process": "x", "plan": "4C2G"})), "choose from web"),
        ("autoscaling", item(bounds), "envOverlay.autoscaling[0]: maxReplicas"),
        ("envVariables", item(json!({"name": ""})), "envVariables[0].name: \"\" is no variable"),
        ("envVariables", json!([{"envName": "", "name": "A"}]), "[0].envName: it is empty"),
        ("mounts", item(json!({"name": "a", "mountPath": "/a", "source": {}})), "mounts[0].source"),
    ];
    assert_refused("spec/envOverlay", rows);
}

#[test]
fn caps_hold_only_where_an_administrator_sets_them() {
    let (mut site, app) = (Site::new(), full_shop().set("spec/processes/0/replicas", json!(500)));
    site.render(&app);
    site.settings.max_replicas = Some(5);
    site.refuses(&app, InvalidSpec, &["500 is above the cap of 5", "--app-max-replicas"]);
    site.settings.max_processes = Some(1);
    site.refuses(&app, InvalidSpec, &["more than 1", "--app-max-processes"]);
}

#[test]
fn an_app_that_would_take_all_memory_to_render_is_refused() {
    let processes =
        |count| (0..count).map(|it| json!({"name": format!("p{it}")})).collect::<Value>();
    assert_refused("spec", [("processes", processes(257), "more than 256; split the app")]);

    let large = json!([{"name": "A", "value": "x".repeat(100_000)}]);
    let repeated = shop().set("spec/processes", processes(30)).set("spec/configuration/env", large);
    Site::new().refuses(&repeated, InvalidSpec, &["over 2 MiB"]);

    let mount = json!({
        "name": "files",
        "mountPath": "/a".repeat(5000),
        "subPaths": (0..5000).map(|it| it.to_string()).collect::<Value>(),
        "source": {"configMap": {"name": "files"}},
    });
    assert_refused("spec", [("mounts", json!([mount]), "over 2 MiB")]);
}
