//! A cloud, an API server or a role that lets Bellows down.

use std::time::Duration;

use bellows_model::keys;
use bellows_testkit::{
    Bellows, Call, Component, Kind, QUICK_SCALE_DOWN, Rights, consistently, eventually,
    eventually_eq, pod, rule,
};

use crate::support::*;

const IMPATIENT: &str = "--max-failing-time=1s";

async fn await_failing(bellows: &Bellows, words: &str) {
    eventually(&format!("the health check fails and says {words:?}"), async || {
        let answer = bellows.get("/health-check").await;
        answer.is_ok_and(|(code, text)| code == 500 && text.contains(words))
    })
    .await;
}

async fn await_recovery(bellows: &Bellows) {
    eventually_eq("the health check", Some((200, "OK".to_owned())), async || {
        bellows.get("/health-check").await.ok()
    })
    .await;
}

#[tokio::test]
async fn nothing_is_removed_while_the_cloud_is_down() {
    let stage = stage([workers().nodes(1)]).await;
    stage.create(pod("anchor").on_node("workers-1")).await;
    let bellows = stage.bellows(&[&SHRINK[..], &[IMPATIENT]].concat()).await;
    await_running(&bellows).await;

    stage.cloud.set_down(true);
    await_failing(&bellows, "the cloud cannot be read").await;
    stage.delete(Kind::POD, "anchor").await;
    await_status_message(&stage, "group workers cannot be read").await;
    for_a_while("the empty node stays", async || !is_being_removed(&stage, "workers-1").await)
        .await;

    stage.cloud.set_down(false);
    await_recovery(&bellows).await;
    await_released(&stage, &["workers-1"]).await;
}

#[tokio::test]
async fn nothing_is_removed_while_the_api_server_is_down() {
    let mut stage = stage([workers().nodes(1)]).await;
    let flags = [QUICK_SCALE_DOWN, IMPATIENT, "--node-delete-delay-after-taint=5s"];
    let bellows = stage.bellows(&flags).await;
    eventually("the node is a candidate", async || {
        has_taint(&stage, "workers-1", keys::DELETION_CANDIDATE).await
    })
    .await;

    stage.stop(Component::ApiServer);
    await_failing(&bellows, "cannot reach the API server").await;
    let past_both_delays = Duration::from_secs(7);
    consistently("the node stays", past_both_delays, async || {
        stage.cloud.calls(Call::Release) == 0
    })
    .await;

    stage.start(Component::ApiServer).await;
    await_recovery(&bellows).await;
    await_released(&stage, &["workers-1"]).await;
    stage.create(pod("web")).await;
    await_ordered(&stage, 1).await;
}

#[tokio::test]
async fn a_forbidden_watch_names_its_rule_and_stops_only_what_needs_it() {
    let stage = stage([workers().nodes(1)]).await;
    let user = stage.user(&Rights::nodes().without("poddisruptionbudgets")).await;
    let bellows = stage.bellows_as(&user, &SHRINK).await;

    await_log(&bellows, "resources: [poddisruptionbudgets], verbs: [list, watch]").await;
    await_status_message(&stage, "no node is removed").await;
    for_a_while("the empty node stays", async || !is_being_removed(&stage, "workers-1").await)
        .await;

    stage.create(pod("web").cpu("3").deployment(2)).await;
    await_ready(&stage, 2).await;
}

#[tokio::test]
async fn a_forbidden_write_names_its_rule() {
    let stage = stage([workers().nodes(1)]).await;
    let rights = Rights::nodes().without("nodes").with(rule("", "nodes", "get list watch"));
    let bellows = stage.bellows_as(&stage.user(&rights).await, &SHRINK_ONCE).await;

    await_log(&bellows, "resources: [nodes], verbs: [update]").await;

    stage.create(pod("web").cpu("3").deployment(2)).await;
    await_ready(&stage, 2).await;
    assert_eq!(stage.cloud.calls(Call::Release), 0);
}
