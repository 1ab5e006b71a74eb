//! Deployments, StatefulSets and Jobs that name plans and templates.

use crate::site::*;

pub fn templates() -> [Value; 4] {
    [
        sidecar("log", "log:1"),
        template("ready", "ReadinessProbe", json!({"tcpSocket": {"port": 80}})),
        template("tmp", "Volume", json!({"name": "tmp", "emptyDir": {"sizeLimit": "1Gi"}})),
        template("at-tmp", "VolumeMount", json!({"name": "tmp", "mountPath": "/tmp"})),
    ]
}

pub fn workload(kind: &str) -> Value {
    let resources = json!({"limits": {"cpu": 9, "nvidia.com/gpu": 1}, "claims": [{"name": "c"}]});
    let containers = json!([{"name": "main", "resources": resources}, {"name": "other"}]);
    json!({"kind": kind, "metadata": {"name": "shop"}})
        .set(
            "spec/template/spec",
            json!({"containers": containers, "initContainers": [{"name": "first"}]}),
        )
        .annotated("bellows.dev/plan", "4C2G")
        .annotated(ADD_ONS, "log, ready, tmp, at-tmp")
}

fn site() -> Site {
    templates().into_iter().fold(Site::new(), Site::template)
}

#[test]
fn a_workload_is_sized_and_extended_once_and_keeps_its_gpus() {
    for kind in ["Deployment", "StatefulSet", "Job"] {
        let extended = site().extend(&workload(kind)).unwrap();

        let pod = &extended["spec"]["template"]["spec"];
        let mut expected = resources(["4000m", "2048Mi"], ["200m", "1024Mi"]);
        expected["limits"]["nvidia.com/gpu"] = 1.into();
        assert_eq!(
            pod["containers"][0]["resources"],
            expected.set("claims", json!([{"name": "c"}]))
        );
        assert_eq!(pod["containers"][0]["readinessProbe"].is_null(), kind == "Job");
        assert_eq!(pod["containers"][1], json!({"name": "other"}));
        assert_eq!(each(&pod["initContainers"], "name"), ["first", "log"]);
        assert_eq!(site().extend(&extended).unwrap(), extended);
    }
}

#[test]
fn the_default_container_is_the_main_one() {
    let annotations = json!({"kubectl.kubernetes.io/default-container": "other"});
    let given = workload("Job").set("spec/template/metadata/annotations", annotations);
    let extended = site().extend(&given).unwrap();
    let [before, after] =
        [&given, &extended].map(|it| &it["spec"]["template"]["spec"]["containers"]);
    assert_eq!(after[0], before[0]);
    assert_eq!(after[1]["resources"]["limits"]["memory"], "2048Mi");
}

#[test]
fn a_clash_or_a_malformed_workload_is_refused_with_its_place() {
    for (path, value, words) in [
        ("containers/1/name", json!("log"), "containers[1] of Job shop and AddOnTemplate log"),
        ("volumes", json!([{"name": "tmp"}]), "volumes[0] of Job shop and AddOnTemplate tmp"),
        ("containers", json!([]), "containers: there is no container"),
        ("containers", json!(["main"]), "containers: there is no container"),
        ("volumes", json!({"name": "data"}), "spec.volumes: it must be a list"),
        ("containers/0/volumeMounts", json!("x"), "[0].volumeMounts: it must be a list"),
    ] {
        let given = workload("Job").set(&format!("spec/template/spec/{path}"), value);
        let problem = site().extend(&given).unwrap_err().to_string();
        assert!(problem.contains(words), "{problem}");
    }
}
