//! Every form of a sandbox's parts, before an API server that refuses unknown fields.

use bellows_pools::manifests::{runner, services};
use bellows_testkit::objects::items;
use bellows_testkit::{
    ApiError, Cluster, Kind, KubeVirt, Method, TemplateBuilder, Value, eventually, json, pool,
    runtime_class, template,
};

use super::{await_warm, sandbox, start};
use crate::support::*;

/// The object as it would be stored.
async fn admit(cluster: &Cluster, kind: Kind, object: &Value) -> Result<Value, ApiError> {
    let path = format!("{}?dryRun=All&fieldValidation=Strict", kind.collection(Some("default")));
    cluster.api().call(Method::POST, &path, Some(object)).await
}

async fn pod_spec(cluster: &Cluster, template: TemplateBuilder) -> Value {
    admit(cluster, Kind::POD, &runner(&sandbox(template))).await.unwrap()["spec"].take()
}

fn probes() -> Value {
    let headers = json!([{"name": "Accept", "value": "*/*"}]);
    json!({
        "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 2, "failureThreshold": 9},
        "livenessProbe": {"httpGet": {"port": 8000, "path": "/status", "httpHeaders": headers}},
    })
}

#[tokio::test]
async fn each_runtime_has_its_class_nodes_and_tolerations_unless_others_are_given() {
    let cluster = Cluster::with(&[]).await.unwrap();
    for class in ["gvisor", "cua-macos-native", "kata"] {
        cluster.create(runtime_class(class)).await;
    }
    let under = |runtime| template("box").runtime(runtime);
    let own = under("macos").set("runtimeClassName", "kata").set("nodeSelector", json!({"a": "b"}));
    let gvisor_nodes = json!({"cua.ai/gvisor": "enabled"});
    for (template, expected) in [
        (under("gvisor"), json!(["gvisor", gvisor_nodes, []])),
        (under("macos"), json!(["cua-macos-native", {"cua.ai/macos": "true"}, ["cua.ai/macos"]])),
        (own.set("tolerations", json!([{"key": "c"}])), json!(["kata", {"a": "b"}, ["c"]])),
        (under("gvisor").set("nodeSelector", json!({})), json!(["gvisor", null, []])),
        (under("gvisor").pod("gpus", 1), json!(["gvisor", gvisor_nodes, ["nvidia.com/gpu"]])),
        (under("gvisor").set("runtimeClassName", ""), json!([null, null, []])),
        (under("macos").pod("plain", true), json!([null, null, []])),
        (template("box"), json!([null, null, []])),
    ] {
        let spec = pod_spec(&cluster, template).await;
        // Admission adds those that have a time limit.
        let own = items(&spec["tolerations"]).iter().filter(|it| it["tolerationSeconds"].is_null());
        let taints: Vec<_> = own.map(|toleration| &toleration["key"]).collect();
        assert_eq!(json!([spec["runtimeClassName"], spec["nodeSelector"], taints]), expected);
        assert_eq!(spec["automountServiceAccountToken"], false);
    }
}

#[tokio::test]
async fn a_pod_gets_all_that_its_template_asks_for_and_can_write_only_to_scratch_space() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let (named, key) = (json!({"name": "shared"}), json!({"name": "shared", "key": "k"}));
    let env = json!([
        {"name": "A", "value": "$(B) costs $$5"},
        {"name": "B", "secretKeyRef": key},
        {"name": "C", "configMapKeyRef": key},
    ]);
    let volumes = json!([
        {"mountPath": "/disk", "scratch": {}},
        {"mountPath": "/dev/shm", "scratch": {"inMemory": true, "sizeLimit": "1Gi"}},
        {"mountPath": "/map", "configMap": named},
        {"mountPath": "/secret", "secret": named},
        {"mountPath": "/data", "persistentVolumeClaim": named},
        {"mountPath": "/models", "hostPath": "/srv/models"},
    ]);
    let full = template("box").pod("env", env).pod("volumes", volumes).pod("gpus", 2);
    let full = full.set("probes", probes()).set("command", json!(["serve", "--all"]));
    let full = full.set("imagePullSecret", "absent").set("imagePullPolicy", "Always");

    let spec = pod_spec(&cluster, full).await;

    let container = &spec["containers"][0];
    let amounts = json!({"cpu": "1", "memory": "64Mi", "nvidia.com/gpu": "2"});
    assert_eq!(container["resources"], json!({"requests": amounts, "limits": amounts}));
    let env = json!([
        {"name": "A", "value": "$$(B) costs $$$$5"},
        {"name": "B", "valueFrom": {"secretKeyRef": key}},
        {"name": "C", "valueFrom": {"configMapKeyRef": key}},
    ]);
    assert_eq!([&container["env"], &container["command"]], [&env, &json!(["serve", "--all"])]);
    let writable = items(&container["volumeMounts"]).iter().filter(|it| it["readOnly"] != true);
    assert_eq!(writable.map(|it| &it["mountPath"]).collect::<Vec<_>>(), ["/disk", "/dev/shm"]);
    assert_eq!(spec["volumes"][1]["emptyDir"], json!({"medium": "Memory", "sizeLimit": "1Gi"}));
    assert_eq!(items(&spec["volumes"]).len(), 6);
    assert_eq!(container["readinessProbe"]["tcpSocket"]["port"], 8000);
    assert_eq!(container["livenessProbe"]["httpGet"]["path"], "/status");
    assert_eq!(spec["imagePullSecrets"], json!([{"name": "absent"}]));
    assert_eq!(container["imagePullPolicy"], "Always");
}

#[tokio::test]
async fn each_service_leads_from_port_80_to_the_pod_or_the_vm() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let declared = json!([
        {"name": "server", "targetPort": 8000},
        {"name": "video", "targetPort": 65535, "protocol": "UDP"},
    ]);
    for (runtime, labels) in
        [("gvisor", "/metadata/labels"), ("kubevirt", "/spec/template/metadata/labels")]
    {
        let sandbox = sandbox(template("box").runtime(runtime).set("services", declared.clone()));
        let (runner, mut ports) = (runner(&sandbox), Vec::new());
        for service in services(&sandbox) {
            let stored = admit(&cluster, Kind::SERVICE, &service).await.unwrap();
            let (selector, labels) = (&stored["spec"]["selector"], runner.pointer(labels).unwrap());
            assert_eq!(*selector, json!({"bellows.dev/sandbox": labels["bellows.dev/sandbox"]}));
            ports.push(json!([stored["metadata"]["name"], stored["spec"]["ports"]]));
        }
        let port = |to, protocol| json!([{"port": 80, "targetPort": to, "protocol": protocol}]);
        assert_eq!(
            json!(ports),
            json!([["box-server", port(8000, "TCP")], ["box-video", port(65535, "UDP")]])
        );
    }
}

/// Every combination of the options that a VM has.
fn vms() -> Vec<Value> {
    let oidc = json!({"credentialsSecret": "client", "tokenUrl": "https://example.test/token"});
    let options = [
        ("firmware", json!("efi")),
        ("nestedVirtualization", json!(true)),
        ("imagePullSecret", json!("ecr-credentials")),
        ("probes", probes()),
        ("oidc", oidc),
    ];
    let mut templates = vec![template("box").runtime("kubevirt")];
    for (field, value) in options {
        templates.extend(templates.clone().into_iter().map(|it| it.set(field, value.clone())));
    }
    let mut planned = sandbox(template("box").runtime("kubevirt"));
    let size = json!({"limits": {"cpu": "1", "memory": "1Gi"}, "requests": {"cpu": "200m"}});
    planned.spec.size = serde_json::from_value(size).unwrap();
    std::iter::once(planned)
        .chain(templates.into_iter().map(sandbox))
        .map(|it| runner(&it))
        .collect()
}

#[tokio::test]
async fn every_vm_fits_kubevirts_schema() {
    let cluster = Cluster::with(&[]).await.unwrap();
    KubeVirt::install_crds(&cluster).await;
    let mut last = Value::Null;
    for vm in vms() {
        last = admit(&cluster, Kind::VM, &vm).await.unwrap();
        assert_eq!(last["spec"], vm["spec"]);
    }
    let spec = &mut last["spec"]["template"]["spec"];
    let names = |list: &Value| items(list).iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    assert_eq!(names(&spec["domain"]["devices"]["disks"]), names(&spec["volumes"]));
    assert_eq!(spec["volumes"][0]["containerDisk"]["imagePullSecret"], "ecr-credentials");
    assert_eq!(spec["domain"]["firmware"]["bootloader"]["efi"]["secureBoot"], false);
    assert_eq!(spec["domain"]["cpu"], json!({"cores": 1, "model": "host-passthrough"}));
    assert_eq!(spec["readinessProbe"], probes()["readinessProbe"]);

    spec["domain"]["cpu"]["colour"] = "red".into();
    let refusal = admit(&cluster, Kind::VM, &last).await.unwrap_err().to_string();
    assert!(refusal.contains("unknown field"), "{refusal}");
}

#[tokio::test]
async fn the_network_policy_follows_the_flags_and_the_public_addresses_of_nodes() {
    let stage = stage([workers().nodes(1)]).await;
    stage.install_crds().await;
    stage.create(template("box")).await;
    stage.create(pool("box", 1)).await;
    let unshielded = start(&stage, &["--sandbox-network-policy=false"]).await;
    await_warm(&stage, "box", 1).await;
    assert!(stage.list(Kind::NETWORK_POLICY).await.is_empty());
    drop(unshielded);

    let flags = "--sandbox-blocked-cidr=198.51.100.9/24 --sandbox-caller-cidr=2001:db8:c::1/64";
    let _bellows = start(&stage, &[flags]).await;
    let policy = async || stage.get(Kind::NETWORK_POLICY, "bellows-sandboxes").await["spec"].take();
    eventually("there is a policy", async || policy().await.is_object()).await;
    let addresses =
        ["203.0.113.7", "2001:db8::7"].map(|it| json!({"type": "ExternalIP", "address": it}));
    let status = json!({"status": {"addresses": addresses}});
    let path = format!("{}/status", Kind::NODE.path("workers-1"));
    stage.api().call(Method::PATCH, &path, Some(&status)).await.unwrap();

    let excepts = |policy: &Value, all: &str, range: &str| {
        let mut blocks = items(&policy["egress"]).iter().map(|rule| &rule["to"][0]["ipBlock"]);
        blocks.any(|it| it["cidr"] == all && items(&it["except"]).contains(&json!(range)))
    };
    eventually("the node is blocked", async || excepts(&policy().await, "::/0", "2001:db8::7/128"))
        .await;
    let policy = policy().await;
    for range in ["203.0.113.7/32", "198.51.100.0/24", "10.0.0.0/8", "169.254.0.0/16"] {
        assert!(excepts(&policy, "0.0.0.0/0", range), "{range}: {policy}");
    }
    assert!(excepts(&policy, "::/0", "fc00::/7"));
    assert_eq!(policy["ingress"][0]["from"][2], json!({"ipBlock": {"cidr": "2001:db8:c::/64"}}));
    assert_eq!(policy["policyTypes"], json!(["Ingress", "Egress"]));
}
