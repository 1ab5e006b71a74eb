//! Hundreds of groups, of which some hang or fail.

use bellows_testkit::objects::items;
use bellows_testkit::{Call, Fault, eventually, eventually_eq, group, pod};

use crate::support::*;

const GROUPS: usize = 500;
/// As the manual promises.
const MOST_READS_AT_ONCE: usize = 128;

fn name(number: usize) -> String {
    format!("group-{number:03}")
}

#[tokio::test]
async fn among_500_groups_those_that_hang_or_fail_stall_no_other_and_calls_are_bounded() {
    let names = (0..GROUPS).map(name);
    let stage = stage(names.map(|name| group(&name, 4, 16).tag("pool", &name))).await;
    // The bad ones are asked first, and are enough to fill the lane of healthy groups.
    for call in [Call::List, Call::Describe] {
        (0..20).for_each(|number| stage.cloud.fail_group(&name(number), call, Fault::Hang));
        (20..70).for_each(|number| stage.cloud.fail_group(&name(number), call, Fault::ServerError));
    }
    let healthy = name(GROUPS - 1);
    stage.create(pod("web").selects("pool", &healthy)).await;

    let mut bellows = stage.bellows(&[]).await;

    await_ready(&stage, 1).await;
    assert_eq!((stage.cloud.ordered_from(&healthy), stage.cloud.ordered()), (1, 1));
    eventually_eq("groups in the status", GROUPS, async || {
        items(&status(&stage).await["nodeGroups"]).len()
    })
    .await;
    assert!(bellows.is_healthy().await);

    // After a restart every listing is due at once, and now none is answered.
    bellows.kill();
    [Call::List, Call::Describe].into_iter().for_each(|call| stage.cloud.mend(call));
    stage.cloud.fail(Call::List, Fault::Hang);
    let before = stage.cloud.calls(Call::List);
    let _bellows = stage.bellows(&[]).await;
    eventually("listings hang", async || stage.cloud.calls(Call::List) > before).await;
    for_a_while("the calls in flight are bounded", async || {
        stage.cloud.most_hanging_calls() <= MOST_READS_AT_ONCE
    })
    .await;
}
