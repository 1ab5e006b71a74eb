//! What is particular to CCE's v2 API.

use std::collections::HashMap;

use bellows_cloud::Setup;
use bellows_model::InstanceState;
use bellows_testkit::{
    Call, Cloud, Cluster, Dialect, Fault, Kind, Python, Stage, Supply, eventually, group, pod,
};

use crate::support::*;

const REQUIREMENTS: &str = include_str!("../clients/baidu.txt");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/use_baidu_sdk.py");

#[tokio::test]
async fn empty_groups_grow_by_their_templates_and_a_stock_out_is_told_in_baidus_words() {
    let tainted = group("tainted", 4, 8).taint("team", "ml", "NoSchedule");
    let reserved = group("reserved", 4, 12).reserved(1500, 0);
    let groups = [tainted, reserved, group("empty", 4, 16), group("dear", 4, 32)];
    let stage = Stage::speaking(Dialect::CceV2, env!("CARGO_BIN_EXE_bellows"), groups).await;
    let stage = stage.unwrap();
    stage.cloud.set_supply("empty", Supply::OutOfStock);
    stage.create(pod("web").cpu("3")).await;

    let bellows = stage.bellows(&SHRINK).await;

    await_event(&stage, "ScaleUpFailed", "NoStock: the flavor is sold out in this zone").await;
    await_ready(&stage, 1).await;
    assert_eq!(["tainted", "reserved", "dear"].map(|it| stage.cloud.ordered_from(it)), [0, 0, 1]);
    await_log(&bellows, "CCE's own autoscaler").await;

    stage.delete(Kind::POD, "default/web").await;
    eventually("no machine is left", async || {
        stage.cloud.machines("dear").is_empty() && stage.cloud.machines("empty").is_empty()
    })
    .await;
    assert!(!bellows.log().contains("session+token"));
}

#[tokio::test]
async fn baidus_python_sdk_signs_every_request_as_we_do() {
    let (python, cluster) = (Python::with(REQUIREMENTS).await, Cluster::with(&[]).await.unwrap());
    let cloud = Cloud::speaking(Dialect::CceV2, &cluster, [workers()]).await.unwrap();
    cloud.set_supply("workers", Supply::OutOfStock);
    make_every_call(&cloud).await;
    let (ours, config) = (cloud.sample_requests(), cloud.config().to_string_lossy());

    let theirs = python.run_with(SCRIPT, &[&config, &ours.to_string()], &[]).await;

    let theirs: HashMap<String, String> = serde_json::from_str(&theirs).unwrap();
    assert_eq!((theirs.len(), cloud.bad_signatures()), (9, 0));
    for (call, signature) in theirs {
        assert_eq!(ours[&call]["headers"]["authorization"], signature, "{call}");
    }
}

#[allow(clippy::unwrap_used, reason = "it is part of a test")]
async fn make_every_call(cloud: &Cloud) {
    let setup = Setup {
        provider: "baiducloud".to_owned(),
        config: Some(cloud.config().to_owned()),
        discovery: vec!["baiducloud".to_owned()],
        ..Setup::default()
    };
    let provider = bellows_cloud::connect(&setup).unwrap();
    let listed = async || provider.list("workers").await.unwrap().instances;
    provider.groups().await.unwrap();
    provider.describe("workers").await.unwrap();
    provider.grow("workers", 2).await.unwrap();
    eventually("both machines fail", async || {
        listed().await.iter().all(|it| matches!(it.state, InstanceState::Failed(_)))
    })
    .await;
    provider.release("workers", &[listed().await[0].id.clone()]).await.unwrap();
    // Unlisted, the other one can only be cancelled by lowering the target.
    cloud.fail(Call::List, Fault::EmptyList);
    provider.release("workers", &[listed().await[0].id.clone()]).await.unwrap();
}
