//! The groups, flags and journal, published under Cluster Autoscaler's role.

use super::*;

fn tells_of_removing(header: &Value, node: &str) -> bool {
    let tells =
        |it: &Value| it["nodes"] == json!([node]) && text(&it["message"]).contains("removed");
    items(&header["journal"]).iter().any(tells)
}

async fn await_header(stage: &Stage, what: &str, holds: impl Fn(&Value) -> bool) {
    eventually(what, async || holds(&header(stage).await)).await;
}

#[tokio::test]
async fn the_journal_outlasts_a_kill_and_a_clean_exit_and_goes_with_the_cleanup() {
    let stage = stage([workers().limits(0, 100).nodes(3)]).await;
    stage.create(pod("anchor").on_node("workers-1")).await;
    stage.create(pod("brief").on_node("workers-2")).await;
    let mut first = stage.bellows(&SHRINK).await;
    await_header(&stage, "the removal is told", |it| tells_of_removing(it, "workers-3")).await;
    first.kill();

    let flags = [&SHRINK[..], &["--expander=most-pods --prometheus-address=http://127.0.0.1:9"]];
    let mut second = stage.bellows(&flags.concat()).await;
    stage.delete(Kind::POD, "brief").await;
    await_event(&stage, "ScaleDownEmpty", "workers-2").await;
    await_header(&stage, "one member is left", |it| {
        it["groups"][0]["members"] == json!(["workers-1"])
    })
    .await;
    assert_eq!(second.terminate().await.code(), Some(0));

    let kept = header(&stage).await;
    assert!(["workers-2", "workers-3"].iter().all(|it| tells_of_removing(&kept, it)), "{kept:#}");
    let group = &kept["groups"][0];
    assert_eq!([&group["name"], &group["cpu"]], ["workers", "4000m"]);
    assert!(group["max"] == 100 && group["price"].as_f64() > Some(0.0), "{group}");
    assert!(items(&kept["flags"]).contains(&json!("--expander=most-pods")));
    assert!(!kept["flags"].to_string().contains('/'), "{}", kept["flags"]);

    let said = stage.run(&["cleanup"]).await.stdout;
    assert!(String::from_utf8_lossy(&said).contains("removed the groups and the journal"));
    assert_eq!(stage.get(Kind::CONFIG_MAP, STATUS).await["binaryData"], Value::Null);
}

#[tokio::test]
async fn a_damaged_report_stops_neither_a_reader_nor_the_controller() {
    let stage = stage([workers().nodes(1)]).await;
    let metadata = json!({"namespace": "kube-system", "name": "cluster-autoscaler-status"});
    let data = json!({bellows_controller::REPORT_KEY: "AAAA"});
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": data});
    stage.create(map).await;
    let (_, said) = take_as(&stage, stage.admin(), &[]).await;
    assert!(said.contains("is damaged"), "{said}");

    let bellows = stage.bellows(&[]).await;

    await_log(&bellows, "the journal of decisions starts anew").await;
    await_header(&stage, "the group is published", |it| it["groups"][0]["name"] == "workers").await;
}
