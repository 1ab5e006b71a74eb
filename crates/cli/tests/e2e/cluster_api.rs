//! Cluster API's objects with no controller, so that every write of the provider can be seen.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bellows_cloud::{ClusterClient, Provider, Setup, connect};
use bellows_testkit::capi::{self, machine, owned, scalable, template};
use bellows_testkit::{Bellows, Cluster, Kind, Rights, User, eventually_eq, json, pod, rule};
use serde_json::Value;

use crate::support::*;

pub fn provider(user: &User) -> Arc<dyn Provider> {
    let management = Some(ClusterClient(user.api.client()));
    let setup = Setup { provider: "clusterapi".into(), management, ..Setup::default() };
    connect(&setup).expect("a valid setup")
}

#[tokio::test]
async fn only_a_chosen_machine_is_ever_given_up_and_only_once() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let complaint = async |user: &User| provider(user).groups().await.unwrap_err().to_string();
    assert!(complaint(cluster.admin()).await.contains("install its CRDs"));
    capi::install(&cluster, &["v1beta2"]).await;
    let set = cluster.create(scalable(Kind::MACHINE_SET, "set", 3, (0, 9))).await;
    let pool = cluster.create(scalable(Kind::MACHINE_POOL, "pool", 1, (0, 9))).await;
    let rolling = cluster.create(scalable(Kind::MACHINE_DEPLOYMENT, "rolling", 1, (0, 9))).await;
    let old = cluster.create(owned(scalable(Kind::MACHINE_SET, "old", 1, (0, 9)), &rolling)).await;
    cluster.create(owned(scalable(Kind::MACHINE_SET, "new", 1, (0, 9)), &rolling)).await;
    cluster.create(scalable(Kind::MACHINE_SET, "inverted", 0, (5, 2))).await;
    for (name, owner) in [("a", &set), ("b", &set), ("c", &set), ("p", &pool), ("r", &old)] {
        cluster.create(machine(name, owner)).await;
    }
    assert!(complaint(&cluster.user(&Rights::read_only()).await).await.contains("/scale]"));
    let user = cluster.user(&capi::rights().with(rule("", "nodes", "get"))).await;
    assert_eq!(provider(&user).groups().await.unwrap().len(), 3);

    // Each call is a new provider's, as after a crash.
    let release = async |group: &str, name: &str| {
        let ids = [format!("cce://{name}").into()];
        provider(&user).release(group, &ids).await.map_err(|error| error.to_string())
    };
    let mark = "cluster.x-k8s.io/delete-machine";
    let marking = |value: Option<&str>| json!({"metadata": {"annotations": {mark: value}}});
    cluster.patch(Kind::MACHINE, "a", marking(Some("yes"))).await;
    for (group, name, reason) in [
        ("MachineSet/default/set", "b", "might go instead"),
        ("MachinePool/default/pool", "p", "not known to delete"),
        ("MachineDeployment/default/rolling", "r", "rollout"),
    ] {
        let error = release(group, name).await.unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
    cluster.patch(Kind::MACHINE, "a", marking(None)).await;
    for _ in 0..2 {
        release("MachineSet/default/set", "b").await.unwrap();
        assert_eq!(cluster.get(Kind::MACHINE_SET, "set").await["spec"]["replicas"], 2);
        assert!(cluster.get(Kind::MACHINE, "b").await["metadata"]["annotations"][mark].is_string());
    }
    let listing = provider(&user).list("MachinePool/default/pool").await.unwrap();
    assert_eq!(listing.protected, ["cce://p".into()]);

    // A pool that obeys, where a crash left a mark, and a Node spells its id in its own way.
    let obeys = json!({"bellows.dev/honours-delete-machine": "true"});
    let patch = json!({"metadata": {"annotations": obeys}, "spec": {"replicas": 2}});
    cluster.patch(Kind::MACHINE_POOL, "pool", patch).await;
    cluster.patch(Kind::MACHINE, "p", marking(Some("bellows 2020-01-01T00:00:00Z"))).await;
    let mut busy = machine("q", &pool);
    busy["status"]["nodeRef"] = json!({"name": "busy"});
    cluster.create(busy).await;
    cluster.create(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "busy"}})).await;
    let error = release("MachinePool/default/pool", "q").await.unwrap_err();
    assert!(error.contains("runs Node busy"), "{error}");
    let committed = json!({"metadata": {"annotations": {"bellows.dev/removal-committed": "1"}}});
    cluster.patch(Kind::NODE, "busy", committed).await;
    release("MachinePool/default/pool", "q").await.unwrap();
    assert_eq!(cluster.get(Kind::MACHINE_POOL, "pool").await["spec"]["replicas"], 1);
    for (name, is_marked) in [("p", false), ("q", true)] {
        let machine = cluster.get(Kind::MACHINE, name).await;
        assert_eq!(machine["metadata"]["annotations"][mark].is_string(), is_marked);
    }

    // A cancellation that was refused can be asked for again.
    cluster.create(scalable(Kind::MACHINE_POOL, "short", 1, (0, 9))).await;
    let (provider, short) = (provider(&user), "MachinePool/default/short");
    let missing = provider.list(short).await.unwrap().protected;
    provider.release(short, &missing).await.unwrap_err();
    cluster.patch(Kind::MACHINE_POOL, "short", json!({"metadata": {"annotations": obeys}})).await;
    provider.release(short, &missing).await.unwrap();
    assert_eq!(cluster.get(Kind::MACHINE_POOL, "short").await["spec"]["replicas"], 0);
}

#[test]
fn the_example_role_grants_what_the_tests_run_with() {
    let role = include_str!("../../../../examples/clusterapi/role.yaml");
    let role: Value = serde_saphyr::from_str(role).unwrap();
    assert_eq!(role["rules"], json!(capi::rights().everywhere));
}

#[tokio::test]
async fn a_wrong_management_cluster_or_choice_of_groups_ends_the_start() {
    let cluster = Cluster::with(&[]).await.unwrap();
    capi::install(&cluster, &["v1beta2", "v1beta1"]).await;
    for name in ["blog", "shop"] {
        let mut group = scalable(Kind::MACHINE_SET, name, 0, (0, 9));
        group["spec"]["clusterName"] = name.into();
        cluster.create(group).await;
    }
    let good = &cluster.admin().kubeconfig;
    let spoilt = |name: &str, pointer: &str, value: Value| {
        let mut config: Value = serde_json::from_slice(&fs::read(good).unwrap()).unwrap();
        *config.pointer_mut(pointer).unwrap() = value;
        let path = cluster.folder().join(name);
        fs::write(&path, config.to_string()).unwrap();
        path.display().to_string()
    };
    let authority = cluster.folder().join("stranger.pem");
    let stranger = rcgen::generate_simple_self_signed(["stranger".to_owned()]).unwrap();
    let body = BASE64_STANDARD.encode(stranger.cert.der());
    let pem = format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
    fs::write(&authority, pem).unwrap();
    let untrusting = spoilt("ca", "/clusters/0/cluster/certificate-authority", json!(authority));
    let unknown = spoilt("token", "/users/0/user/token", json!("wrong"));
    let (several, unknown_user) = ("(default/blog, default/shop)", format!("KUBECONFIG={unknown}"));
    for (variable, flag, words) in [
        ("CAPI_VERSION=v1beta1", "--cloud-config=", several),
        ("CAPI_VERSION=v9", "--cloud-config=", "does not serve"),
        ("CAPI_GROUP=other.example", "--cloud-config=", "other.example"),
        ("CAPI_GROUP=", "--nodes=0:1:MachineSet/default/typo", "has no group"),
        ("CAPI_GROUP=", &format!("--cloud-config={untrusting}"), "BadCertificate"),
        ("CAPI_GROUP=", &format!("--cloud-config={unknown}"), "rejects the credentials"),
        (&unknown_user, "--clusterapi-cloud-config-authoritative", "rejects the credentials"),
        (&unknown_user, "--clusterapi-cloud-config-authoritative=false", several),
    ] {
        let kubeconfig = format!("--kubeconfig={}", good.display());
        let program = env!("CARGO_BIN_EXE_bellows");
        let line = [variable, program, "--cloud-provider=clusterapi", &kubeconfig, flag];
        let mut bellows = Bellows::spawn(Path::new("env"), &line.map(str::to_owned)).unwrap();
        assert_eq!(bellows.exit().await.code(), Some(2), "{variable} {flag}");
        // Errors are wrapped to the terminal's width.
        let log: String = bellows.log().replace('│', " ").split_whitespace().collect();
        assert!(log.contains(&words.replace(' ', "")), "{variable} {flag}: {}", bellows.log());
    }
}

#[tokio::test]
async fn a_group_in_a_separate_management_cluster_grows_from_zero() {
    let stage = stage([]).await;
    let management = Cluster::with(&[]).await.unwrap();
    capi::install(&management, &["v1beta2"]).await;
    management.create(template("far", json!({"capacity": {"cpu": "4", "memory": "16Gi"}}))).await;
    management.create(scalable(Kind::MACHINE_DEPLOYMENT, "far", 0, (0, 9))).await;
    let user = management.user(&capi::rights()).await;
    let config = format!("--cloud-config={}", user.kubeconfig.display());
    let _bellows = stage.bellows(&["--cloud-provider=clusterapi", &config]).await;

    stage.create(pod("web").cpu("3").deployment(2)).await;

    eventually_eq("replicas", json!(2), async || {
        management.get(Kind::MACHINE_DEPLOYMENT, "far").await["spec"]["replicas"].clone()
    })
    .await;
}
