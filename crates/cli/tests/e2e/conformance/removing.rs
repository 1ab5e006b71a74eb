//! The chapters about removals.

use bellows_testkit::objects::text;
use bellows_testkit::{Call, Dialect, Fault, eventually, pod};

use super::story::{Story, pool};
use crate::support::*;

pub async fn tell(dialect: Dialect) {
    let groups = [pool("chosen").nodes(3), pool("doubted").nodes(5), pool("interrupted").nodes(5)];
    let story = &mut Story::begin(dialect, groups).await;
    exactly_the_chosen_node_is_drained_and_deleted(story).await;
    // A truncated listing still shows the node that could go.
    a_doubtful_listing_keeps_an_empty_node(story, Fault::Truncated, "doubted-1").await;
    a_doubtful_listing_keeps_an_empty_node(story, Fault::EmptyList, "doubted-2").await;
    a_doubtful_listing_keeps_an_empty_node(story, Fault::Throttled, "doubted-3").await;
    a_release_whose_reply_is_lost_takes_no_second_machine(story).await;
    a_kill_after_a_release_takes_no_second_machine(story).await;
    a_kill_before_a_release_leaves_it_to_the_next_leader(story).await;
    story.nothing_more_happens().await;
}

/// It is neither the oldest nor the newest, which a cloud would pick by itself.
async fn exactly_the_chosen_node_is_drained_and_deleted(story: &mut Story) {
    let web = pod("for-chosen").selects("pool", "chosen").prefers_node("chosen-2");
    story.stage.create(web.deployment(1)).await;
    story.await_served("chosen", 1).await;
    assert_eq!(story.stage.pods_on("chosen-2").await.len(), 2);
    story.vacate("chosen-2").await;
    story.releases("chosen-2").await;
    await_gone(story, "chosen-2").await;
    story.await_served("chosen", 1).await;
}

async fn a_doubtful_listing_keeps_an_empty_node(story: &mut Story, fault: Fault, node: &str) {
    let complaint = format!("group {} ", story.stage.cloud.group_id("doubted"));
    eventually("the group is not in doubt", async || {
        !text(&status(&story.stage).await["message"]).contains(&complaint)
    })
    .await;
    story.stage.cloud.fail_group("doubted", Call::List, fault);
    await_status_message(&story.stage, &complaint).await;
    story.vacate(node).await;
    story.nothing_more_happens().await;
    assert!(!is_being_removed(&story.stage, node).await, "{fault:?} let {node} be tainted");

    story.stage.cloud.mend(Call::List);
    story.releases(node).await;
    await_gone(story, node).await;
}

async fn a_release_whose_reply_is_lost_takes_no_second_machine(story: &mut Story) {
    story.stage.cloud.fail_once(Call::Release, Fault::LostReply);
    story.vacate("interrupted-2").await;
    story.releases("interrupted-2").await;
    await_gone(story, "interrupted-2").await;
}

async fn a_kill_after_a_release_takes_no_second_machine(story: &mut Story) {
    story.stage.cloud.set_deletions_stuck(true);
    story.stage.cloud.fail_once(Call::Release, Fault::Hang);
    story.vacate("interrupted-3").await;
    story.releases("interrupted-3").await;
    story.kill();
    story.stage.cloud.mend(Call::Release);
    story.start_again("").await;
    story.nothing_more_happens().await;
    assert!(is_being_removed(&story.stage, "interrupted-3").await);
    story.stage.cloud.set_deletions_stuck(false);
    await_gone(story, "interrupted-3").await;
}

async fn a_kill_before_a_release_leaves_it_to_the_next_leader(story: &mut Story) {
    let cloud = &story.stage.cloud;
    let before = cloud.calls(Call::Release);
    cloud.fail(Call::Release, Fault::ServerError);
    story.vacate("interrupted-4").await;
    eventually("a release fails", async || cloud.calls(Call::Release) > before).await;
    story.kill();
    story.audit();
    story.stage.cloud.mend(Call::Release);
    story.start_again("").await;
    story.releases("interrupted-4").await;
    await_gone(story, "interrupted-4").await;
}

async fn await_gone(story: &Story, node: &str) {
    eventually(&format!("{node} is gone"), async || {
        !story.stage.nodes().await.iter().any(|it| it == node)
    })
    .await;
    story.audit();
}
