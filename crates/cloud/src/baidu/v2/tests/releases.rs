//! Releases that are repeated, or that meet CCE at work.

use super::*;
use crate::json::Fields;

fn in_phase(serial: u32, phase: &str) -> Value {
    let mut member = running(serial);
    member["status"]["instancePhase"] = phase.into();
    member
}

#[tokio::test]
async fn a_scale_down_is_not_repeated_while_the_first_may_be_at_work() {
    let (both, done) = (listed(&[1, 2]), tasks("Done"));
    let lost = [done, both, target(2, 2), Step::Close];
    let (pending, lowered) = ([tasks("Pending"), both, target(2, 2)], [done, both, target(1, 2)]);
    let script = [&lost[..], &pending, &lowered].concat();
    let (rig, ids) = (Rig::new(&script).await, ["cce://i-2".into()]);
    for _ in 0..3 {
        assert_eq!(outcome(rig.cloud.release("g", &ids).await), "doubtful");
    }
    assert_eq!(rig.changes().len(), 1);

    let restarted = Rig::new(&[pending, lowered].concat()).await;
    for _ in 0..2 {
        assert_eq!(outcome(restarted.cloud.release("g", &ids).await), "not sent");
    }
    assert_eq!(restarted.changes(), []);
}

#[tokio::test]
async fn a_failed_deletion_is_repeated_without_lowering_the_target_again() {
    let members = page(2, &[running(1), in_phase(2, "delete_failed")]);
    let rig = Rig::new(&[tasks("Aborted"), members, target(1, 1), ACCEPTED]).await;
    rig.cloud.release("g", &["cce://i-2".into()]).await.unwrap();
    let options = json!({"moveOut": false, "deleteResource": false, "deleteCDSSnapshot": false});
    let body = json!({
        "replicas": 1, "instanceIDs": ["cce-2"], "deleteInstance": true, "deleteOption": options,
    });
    assert_eq!(rig.changes(), [("replicas".to_owned(), body)]);
}

#[tokio::test]
async fn a_throttled_cancellation_is_sent_again_and_then_checked_by_a_listing() {
    let (one, short, aborted) = (listed(&[1]), target(2, 1), tasks("Aborted"));
    let attempts = [[aborted, one, short, Step::Reply(429, "{}")], [aborted, one, short, ACCEPTED]];
    let rig = Rig::new(&[&[one, short, aborted][..], &attempts.concat(), &[one]].concat()).await;
    let ids = [rig.cloud.list("g").await.unwrap().instances[1].id.clone()];
    assert_eq!(outcome(rig.cloud.release("g", &ids).await), "not sent");
    rig.cloud.release("g", &ids).await.unwrap();
    assert_eq!(rig.changes().len(), 2);
    assert!(rig.server.seen().last().unwrap().line.contains("/instances"));
}

#[test]
fn a_member_that_a_lower_target_may_have_pushed_out_is_named() {
    let displaced = |after: &[Value]| {
        let member = |it: &Value| Member::read(Fields::of(it).unwrap()).unwrap();
        let after: Vec<_> = after.iter().map(member).collect();
        release::displaced(&[member(&running(1))], &after, 1).join(" ")
    };
    assert_eq!(displaced(&[running(1)]), "");
    assert_eq!(displaced(&[running(2)]), "cce-1");
    assert_eq!(displaced(&[running(1), in_phase(2, "deleting")]), "cce-2");
    assert_eq!(displaced(&[running(1), running(2)]), "cce-2");
}

#[tokio::test]
async fn a_listing_names_the_protected_machines() {
    let mut protected = running(2);
    protected["spec"]["scaleDownDisabled"] = true.into();
    let rig = Rig::new(&[page(2, &[running(1), protected]), target(2, 2)]).await;
    let listing = rig.cloud.list("g").await.unwrap();
    assert_eq!(Vec::from_iter(listing.protected), [Name::from("cce://i-2")]);
}
