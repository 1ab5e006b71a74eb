use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use super::*;
use crate::bellows::http_client;
use crate::objects::{is_ready, items, taints, text};
use crate::{Kind, eventually, eventually_eq, pod};

const MOMENT: Duration = Duration::from_millis(100);

async fn start(group: Group) -> (Cluster, Cloud) {
    let cluster = Cluster::with(&[]).await.unwrap();
    let cloud = Cloud::start(&cluster, [group.boot_time(MOMENT)]).await.unwrap();
    (cluster, cloud)
}

async fn send(cloud: &Cloud, keys: &Keys, method: Method, call: &str, body: Value) -> (u16, Value) {
    let config: Value = serde_json::from_slice(&std::fs::read(cloud.config()).unwrap()).unwrap();
    let address = config["Endpoint"].as_str().unwrap();
    let url = format!("http://{address}/internal-api/v1/cluster{call}");
    let head = http::Request::builder().method(&method).uri(&url);
    let head = head.header("host", address).body(()).unwrap().into_parts().0;
    let request = http_client().unwrap().request(method, url).body(body.to_string());
    let request = request.header("authorization", signature::authorization(&head, keys));
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), serde_json::from_str(&reply.text().await.unwrap()).unwrap())
}

async fn order(cloud: &Cloud, count: u32) -> u16 {
    let call = format!("/group/scaling_up?clusterUuid={CLUSTER_ID}&groupId=g&num={count}");
    send(cloud, &KEYS, Method::POST, &call, Value::Null).await.0
}

async fn release(cloud: &Cloud, id: &str) -> u16 {
    let body = json!({"clusterUuid": CLUSTER_ID, "nodeInfo": [{"instanceId": id}]});
    send(cloud, &KEYS, Method::POST, "?clientToken=t&scalingDown=", body).await.0
}

async fn listed(cloud: &Cloud) -> Vec<String> {
    let call = format!("/group/instances?clusterUuid={CLUSTER_ID}&groupId=g");
    let (status, reply) = send(cloud, &KEYS, Method::GET, &call, Value::Null).await;
    assert_eq!(status, 200);
    items(&reply["instanceList"]).iter().map(|it| text(&it["status"]).to_owned()).collect()
}

#[tokio::test]
async fn a_badly_signed_order_is_refused_and_counted() {
    let (_cluster, cloud) = start(group("g", 4, 16)).await;
    let call = format!("/group/scaling_up?clusterUuid={CLUSTER_ID}&groupId=g&num=1");
    let keys = Keys { secret: "wrong", ..KEYS };
    let (status, reply) = send(&cloud, &keys, Method::POST, &call, Value::Null).await;
    assert_eq!((status, text(&reply["code"])), (403, "SignatureDoesNotMatch"));
    assert_eq!((cloud.bad_signatures(), cloud.ordered()), (1, 0));
}

#[tokio::test]
async fn a_node_has_more_to_it_than_the_cloud_describes() {
    let gpus = group("g", 4, 16).gpus(2).tag("pool", "ml").taint("ml", "yes", "NoSchedule");
    let (cluster, cloud) =
        start(gpus.reserved(500, 1024).volume_limit("disk.test", 3).nodes(1)).await;
    let call = format!("/group?clusterUuid={CLUSTER_ID}&groupId=g");
    let (_, described) = send(&cloud, &KEYS, Method::GET, &call, Value::Null).await;
    assert_eq!((&described["cpu"], &described["gpuCount"]), (&json!(4), &json!(2)));
    assert_eq!(described["tags"], json!([{"key": "pool", "value": "ml"}]));

    let node = cluster.get(Kind::NODE, "g-1").await;
    assert_eq!(node["spec"]["providerID"], "cce://i-000001");
    assert_eq!(node["status"]["allocatable"]["cpu"], "3500m");
    assert_eq!(node["metadata"]["labels"]["baidu/nvidia_name"], "nTeslaV100");
    assert_eq!(taints(&node), ["ml"]);
    let csi = cluster.get(Kind::CSI_NODE, "g-1").await;
    assert_eq!(csi["spec"]["drivers"][0]["allocatable"]["count"], 3);
}

#[tokio::test]
async fn a_new_node_gets_over_its_teething_troubles() {
    let slow = group("g", 4, 16).gpus(1).gpus_after(MOMENT).not_ready_for(MOMENT);
    let slow = slow.startup_taint("starting", MOMENT);
    let fresh = slow.fresh_node("g-1", "i-1");
    assert_eq!(taints(&fresh), ["node.kubernetes.io/not-ready", "starting"]);
    assert!(!is_ready(&fresh) && fresh["status"]["allocatable"]["nvidia.com/gpu"].is_null());

    let (cluster, cloud) = start(slow).await;
    assert_eq!(order(&cloud, 1).await, 200);
    eventually("the node is ready, untainted and has its GPU", async || {
        let node = cluster.get(Kind::NODE, "g-1").await;
        let gpus = &node["status"]["allocatable"]["nvidia.com/gpu"];
        is_ready(&node) && taints(&node).is_empty() && gpus == "1"
    })
    .await;
}

#[tokio::test]
async fn of_the_failed_orders_only_one_with_a_lost_reply_buys_machines() {
    let (_cluster, cloud) = start(group("g", 4, 16)).await;
    for (fault, status, ordered) in [
        (Fault::ServerError, 500, 0),
        (Fault::Refused, 400, 0),
        (Fault::Throttled, 429, 0),
        (Fault::LostReply, 500, 2),
    ] {
        cloud.fail_once(Call::Order, fault);
        assert_eq!((order(&cloud, 2).await, cloud.ordered()), (status, ordered), "{fault:?}");
    }
    cloud.set_down(true);
    assert_eq!((order(&cloud, 2).await, cloud.ordered()), (503, 2));
    assert_eq!(cloud.calls(Call::Order), 5);
}

#[tokio::test]
async fn a_hanging_order_is_carried_out_before_it_is_answered() {
    let (cluster, cloud) = start(group("g", 4, 16)).await;
    cloud.fail_once(Call::Order, Fault::Hang);
    let mut ordering = Box::pin(order(&cloud, 1));
    tokio::select! {
        status = &mut ordering => panic!("it was answered with {status}"),
        () = eventually_eq("nodes", ["g-1"], async || cluster.nodes().await) => {}
    }
    cloud.mend(Call::Order);
    assert_eq!(ordering.await, 200);
}

#[tokio::test]
async fn machines_can_be_listed_late_fail_or_never_register() {
    let (cluster, cloud) = start(group("g", 4, 16)).await;
    cloud.set_supply("g", Supply::Held);
    cloud.list_late(Duration::MAX);
    order(&cloud, 1).await;
    assert!(listed(&cloud).await.is_empty());
    cloud.list_now();
    assert_eq!(listed(&cloud).await, ["CREATING"]);

    cloud.set_supply("g", Supply::OutOfStock);
    eventually_eq("the listing", ["CREATE_FAILED"], async || listed(&cloud).await).await;
    cloud.set_supply("g", Supply::NeverRegisters);
    order(&cloud, 1).await;
    eventually_eq("the listing", ["CREATE_FAILED", "RUNNING"], async || listed(&cloud).await).await;
    assert!(cluster.nodes().await.is_empty());

    cloud.fail_group("g", Call::List, Fault::EmptyList);
    assert!(listed(&cloud).await.is_empty());
}

#[tokio::test]
async fn a_release_records_the_pods_that_it_kills_and_removes_the_node() {
    let (cluster, cloud) = start(group("g", 4, 16).nodes(1)).await;
    cluster.create(pod("busy").on_node("g-1")).await;
    cluster.create(pod("leaving").on_node("g-1")).await;
    cluster.delete(Kind::POD, "leaving").await;
    assert_eq!(release(&cloud, "g-1").await, 400, "a node's name is not an instance id");

    cloud.set_deletions_stuck(true);
    assert_eq!(release(&cloud, "i-000001").await, 200);
    eventually_eq("killed pods", ["busy"], async || cloud.killed_pods()).await;
    assert_eq!(cloud.releases()[0].cut_short, ["leaving"]);
    assert_eq!(listed(&cloud).await, ["DELETING"]);
    assert_eq!(cluster.nodes().await, ["g-1"]);

    cloud.set_deletions_stuck(false);
    eventually("the machine is gone", async || listed(&cloud).await.is_empty()).await;
    assert!(cluster.nodes().await.is_empty() && cluster.list(Kind::POD).await.is_empty());
}
