//! The chapters about orders. Each has groups of its own, so that a backoff troubles no other.

use std::time::Duration;

use bellows_testkit::objects::items;
use bellows_testkit::{Call, Dialect, Fault, Supply, eventually, eventually_eq, group, json};

use super::story::{Story, pod_for, pool};
use crate::support::*;

pub async fn tell(dialect: Dialect) {
    let dearer = |name, pool| group(name, 4, 32).tag("pool", pool);
    let groups = [
        pool("steady").limits(1, 7).nodes(1),
        pool("zero").limits(0, 5),
        pool("lost"),
        pool("throttled"),
        pool("scarce"),
        dearer("plentiful", "scarce"),
        pool("interrupted"),
        pool("broken"),
        dearer("sound", "broken"),
    ];
    let story = &mut Story::begin(dialect, groups).await;
    groups_are_found_with_their_bounds(story).await;
    a_group_grows(story).await;
    a_group_grows_from_zero(story).await;
    an_order_whose_reply_is_lost_is_not_repeated(story).await;
    a_throttled_order_is_sent_again(story).await;
    a_stock_out_moves_on_to_the_next_group(story).await;
    a_kill_between_an_order_and_its_listing_loses_nothing(story).await;
    a_machine_that_never_registers_is_given_back(story).await;
    story.nothing_more_happens().await;
}

async fn groups_are_found_with_their_bounds(story: &Story) {
    for (group, sizes) in [("steady", [1, 1, 7]), ("zero", [0, 0, 5])] {
        let id = story.stage.cloud.group_id(group);
        eventually_eq(&format!("the sizes of {id}"), Some(json!(sizes)), async || {
            let status = status(&story.stage).await;
            let found = items(&status["nodeGroups"]).iter().find(|it| it["name"] == *id)?;
            Some(json!(
                ["minSize", "cloudProviderTarget", "maxSize"].map(|it| &found["health"][it])
            ))
        })
        .await;
    }
    story.audit();
}

async fn a_group_grows(story: &mut Story) {
    story.stage.create(pod_for("steady").deployment(3)).await;
    story.buys("steady", 2).await;
    story.await_served("steady", 3).await;
    story.audit();
}

async fn a_group_grows_from_zero(story: &mut Story) {
    story.stage.create(pod_for("zero").deployment(2)).await;
    story.buys("zero", 2).await;
    story.await_served("zero", 2).await;
    story.audit();
}

async fn an_order_whose_reply_is_lost_is_not_repeated(story: &mut Story) {
    hide_new_machines(story, "lost");
    story.stage.cloud.fail_once(Call::Order, Fault::LostReply);
    story.stage.create(pod_for("lost")).await;
    story.buys("lost", 1).await;
    story.nothing_more_happens().await;
    deliver(story, "lost").await;
}

async fn a_throttled_order_is_sent_again(story: &mut Story) {
    let before = story.stage.cloud.calls(Call::Order);
    story.stage.cloud.fail_once(Call::Order, Fault::Throttled);
    story.stage.create(pod_for("throttled")).await;
    story.buys("throttled", 1).await;
    story.await_served("throttled", 1).await;
    assert!(story.stage.cloud.calls(Call::Order) >= before + 2, "no order was throttled");
    story.audit();
}

async fn a_stock_out_moves_on_to_the_next_group(story: &mut Story) {
    story.stage.cloud.set_supply("scarce", Supply::OutOfStock);
    story.stage.create(pod_for("scarce")).await;
    falls_back(story, "scarce", "plentiful").await;
    await_event(&story.stage, "ScaleUpFailed", &story.stage.cloud.group_id("scarce")).await;
}

async fn a_kill_between_an_order_and_its_listing_loses_nothing(story: &mut Story) {
    hide_new_machines(story, "interrupted");
    story.stage.cloud.fail_once(Call::Order, Fault::Hang);
    story.stage.create(pod_for("interrupted")).await;
    story.buys("interrupted", 1).await;
    story.kill();
    story.stage.cloud.mend(Call::Order);
    story.start_again("").await;
    story.nothing_more_happens().await;
    deliver(story, "interrupted").await;
}

async fn a_machine_that_never_registers_is_given_back(story: &mut Story) {
    story.kill();
    story.start_again("--max-node-provision-time=8s").await;
    story.stage.cloud.set_supply("broken", Supply::NeverRegisters);
    story.stage.create(pod_for("broken")).await;
    falls_back(story, "broken", "sound").await;
    await_event(&story.stage, "ScaleUpTimedOut", &story.stage.cloud.group_id("broken")).await;
}

/// One machine is tried in the cheaper group and given back, and one of the dearer serves the pod.
async fn falls_back(story: &mut Story, cheaper: &str, dearer: &str) {
    story.await_served(cheaper, 1).await;
    let cloud = &story.stage.cloud;
    eventually("the useless machine is gone", async || cloud.machines(cheaper).is_empty()).await;
    story.bought(cheaper, 1);
    story.bought(dearer, 1);
    story.releases(&format!("{cheaper}-1")).await;
}

/// The group's next machines are neither listed nor booted until [`deliver`].
fn hide_new_machines(story: &Story, group: &str) {
    story.stage.cloud.list_late(Duration::from_secs(3600));
    story.stage.cloud.set_supply(group, Supply::Held);
}

async fn deliver(story: &Story, group: &str) {
    story.stage.cloud.list_now();
    story.stage.cloud.set_supply(group, Supply::Normal);
    story.await_served(group, 1).await;
    story.audit();
}
