//! Cluster API's objects with no controller, so that every write of the provider can be seen.

use std::sync::Arc;

use bellows_cloud::{Management, Provider, Setup, connect};
use bellows_testkit::capi::{self, machine, owned, scalable, template};
use bellows_testkit::{Cluster, Kind, Rights, User, eventually_eq, json, pod};

use crate::support::*;

fn provider(user: &User) -> Arc<dyn Provider> {
    let management = Some(Management(user.api.client()));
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
    let user = cluster.user(&capi::rights()).await;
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
