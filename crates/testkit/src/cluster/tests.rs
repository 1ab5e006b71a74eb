use std::time::Duration;

use super::*;
use crate::objects::taints;
use crate::{
    Cloud, Kubelets, MetricsApis, autoscaler, config_map, consistently, eventually, eventually_eq,
    group, namespace, pod, priority_class, quota,
};

async fn two_nodes() -> (Cluster, Cloud, Kubelets) {
    let cluster = Cluster::new().await;
    let cloud = Cloud::start(&cluster, [group("g", 4, 16).nodes(2)]).await.unwrap();
    let kubelets = Kubelets::start(&cluster);
    (cluster, cloud, kubelets)
}

#[tokio::test]
async fn workloads_run_where_they_fit_and_go_with_their_owners() {
    let (cluster, _cloud, kubelets) = two_nodes().await;
    cluster.create(pod("web").cpu("3").deployment(3)).await;
    cluster.create(pod("agent").daemon_set()).await;
    cluster.create(pod("db").one_per_node().stateful_set(2)).await;
    cluster.create(pod("batch").host_port(80).empty_dir("scratch").job(1)).await;
    eventually_eq("ready pods", 7, async || kubelets.ready_count()).await;
    eventually_eq("pending pods", 1, async || cluster.pending_pods().await.len()).await;
    eventually("the scheduler says why", async || {
        cluster.events("FailedScheduling").await.iter().any(|it| it.object.starts_with("web-"))
    })
    .await;

    cluster.delete(Kind::DEPLOYMENT, "web").await;
    eventually_eq("pods", 5, async || cluster.list(Kind::POD).await.len()).await;
}

#[tokio::test]
async fn a_held_pod_stays_unready_or_terminating_until_it_is_let_go() {
    let (cluster, _cloud, kubelets) = two_nodes().await;
    let web = pod("web");
    kubelets.hold_unready("web");
    cluster.create(web.pdb(0)).await;
    cluster.create(web).await;
    let phase = async || cluster.get(Kind::POD, "web").await["status"]["phase"].clone();
    eventually_eq("the phase", "Running", phase).await;
    assert!(cluster.ready_pods().await.is_empty());
    kubelets.let_go("web");
    let healthy = async || cluster.get(Kind::PDB, "web").await["status"]["currentHealthy"].clone();
    eventually_eq("the budget's healthy pods", 1, healthy).await;
    assert_eq!(
        cluster.get(Kind::POD, "web").await["status"]["containerStatuses"][0]["ready"],
        true
    );

    kubelets.hold_terminating("web");
    cluster.delete(Kind::POD, "web").await;
    let terminating = async || cluster.terminating_pods().await == ["web"];
    consistently("the pod is terminating", Duration::from_millis(500), terminating).await;
    kubelets.let_go("web");
    eventually("the pod is gone", async || cluster.get(Kind::POD, "web").await.is_null()).await;
}

#[tokio::test]
async fn a_pod_waits_for_its_image_and_then_its_address_is_an_endpoint() {
    let (mut cluster, _cloud, kubelets) = two_nodes().await;
    cluster.start(Component::EndpointSlices).await;
    kubelets.give_address(crate::own_address());
    kubelets.fail_pulls("example.test/app:1");
    let spec = json!({"selector": {"app": "web"}, "ports": [{"port": 80}]});
    cluster.create(json!({"kind": "Service", "metadata": {"name": "web"}, "spec": spec})).await;
    cluster.create(pod("web")).await;
    eventually_eq("the container's reason", "ImagePullBackOff", async || {
        let pod = cluster.get(Kind::POD, "web").await;
        pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"].clone()
    })
    .await;

    kubelets.allow_pulls("example.test/app:1");
    eventually_eq("the endpoint", json!([crate::own_address()]), async || {
        Value::from(cluster.list(Kind::ENDPOINT_SLICE).await)[0]["endpoints"][0]["addresses"]
            .clone()
    })
    .await;
}

#[tokio::test]
async fn a_broken_node_is_tainted_and_its_pods_are_unready_until_it_is_mended() {
    let (cluster, _cloud, kubelets) = two_nodes().await;
    cluster.create(pod("web").on_node("g-1")).await;
    eventually_eq("ready pods", ["web"], async || cluster.ready_pods().await).await;
    kubelets.break_node("g-1", Duration::ZERO).await;
    let node = cluster.get(Kind::NODE, "g-1").await;
    assert!(!is_ready(&node));
    assert_eq!(taints(&node), ["node.kubernetes.io/not-ready"]);
    eventually("the pod is unready", async || cluster.ready_pods().await.is_empty()).await;
    kubelets.mend_node("g-1").await;
    eventually_eq("ready pods", ["web"], async || cluster.ready_pods().await).await;
}

#[tokio::test]
async fn work_goes_on_after_the_api_server_and_the_scheduler_were_stopped() {
    let (mut cluster, _cloud, _kubelets) = two_nodes().await;
    cluster.stop(Component::Scheduler);
    cluster.create(pod("web")).await;
    cluster.stop(Component::ApiServer);
    assert_eq!(cluster.api().list(Kind::POD).await.unwrap_err().status, None);
    cluster.start(Component::ApiServer).await;
    assert_eq!(cluster.pending_pods().await, ["web"]);
    cluster.start(Component::Scheduler).await;
    eventually_eq("ready pods", ["web"], async || cluster.ready_pods().await).await;
}

#[tokio::test]
async fn a_wipe_leaves_only_what_the_api_server_made() {
    let (mut cluster, cloud, kubelets) = two_nodes().await;
    cluster.create(namespace("team")).await;
    cluster.create(pod("batch").namespace("team").job(1)).await;
    cluster.create(pod("web").deployment(2)).await;
    cluster.create(priority_class("low", -10)).await;
    cluster.create(config_map("kube-system", "settings", json!({"a": "b"}))).await;
    eventually_eq("ready pods", 3, async || kubelets.ready_count()).await;
    cluster.create(quota("few", json!({"pods": "9"}))).await;
    let user = cluster.user(&Rights::read_only()).await;
    drop((cloud, kubelets));
    cluster.stop(Component::Scheduler);
    cluster.stop(Component::Controllers);

    wipe::wipe(cluster.api()).await.unwrap();
    for kind in [Kind::NODE, Kind::POD, Kind::JOB, Kind::REPLICA_SET, Kind::RESOURCE_QUOTA] {
        assert_eq!(cluster.list(kind).await, [] as [Value; 0]);
    }
    assert!(cluster.events("Scheduled").await.is_empty());
    assert!(cluster.get(Kind::NAMESPACE, "team").await.is_null());
    assert!(cluster.get(Kind::CONFIG_MAP, "kube-system/settings").await.is_null());
    let classes = cluster.keys(Kind::PRIORITY_CLASS, |_| true).await;
    assert_eq!(classes, ["system-cluster-critical", "system-node-critical"]);
    assert!(!cluster.get(Kind::CLUSTER_ROLE, "system:discovery").await.is_null());
    eventually("the user is shut out", async || user.api.list(Kind::POD).await.is_err()).await;
}

#[tokio::test]
async fn a_wipe_removes_custom_resources_and_metrics_apis_that_no_longer_answer() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    cluster.create(autoscaler("web")).await;
    cluster.create(crate::resource_plan("big", 8, "6Gi")).await;
    cluster.create(autoscaler("web").native()).await;
    drop(MetricsApis::start(&cluster).await.unwrap());

    wipe::wipe(cluster.api()).await.unwrap();
    let services = cluster.keys(Kind::API_SERVICE, |_| true).await;
    assert!(services.iter().all(|name| !name.contains("metrics")), "{services:?}");
    assert!(services.contains(&"v1.apps".to_owned()));
    assert!(cluster.list(Kind::HPA).await.is_empty());
    cluster.install_crds().await;
    assert!(cluster.list(Kind::AUTOSCALER).await.is_empty());
    assert!(cluster.list(Kind::RESOURCE_PLAN).await.is_empty());
}

#[tokio::test]
async fn users_have_only_the_rights_that_they_were_given() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.create(group("g", 4, 16).settled_node("n", "i-1")).await;
    let api = cluster.user(&Rights::cluster_autoscaler()).await.api;
    api.update(Kind::NODE, "n", |node| node["spec"]["unschedulable"] = true.into()).await.unwrap();
    assert_eq!(api.patch(Kind::NODE, "n", &json!({})).await.unwrap_err().status, Some(403));
    assert_eq!(api.list(Kind::DAEMON_SET).await.unwrap_err().status, Some(403));
    for (name, refusal) in [("cluster-autoscaler-status", None), ("other", Some(403))] {
        api.create(&config_map("kube-system", name, json!({}))).await.unwrap();
        let outcome = api.update(Kind::CONFIG_MAP, &format!("kube-system/{name}"), |_| {}).await;
        assert_eq!(outcome.err().and_then(|error| error.status), refusal);
    }

    let reader = cluster.user(&Rights::read_only()).await.api;
    assert_eq!(reader.list(Kind::NODE).await.unwrap().len(), 1);
    assert_eq!(reader.create(&pod("web").into()).await.unwrap_err().status, Some(403));
}
