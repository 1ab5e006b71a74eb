//! A removal at and after its point of no return.

use bellows_engine::Sight;
use bellows_model::{Kind, SafeToEvict};

use crate::draining::at;
use crate::world::*;

const NODE: &str = "workers-1";

#[track_caller]
fn assert_finished(world: &mut World) {
    world.run(minutes(5));
    assert!(!world.has_node(NODE), "{}", world.story());
    assert_eq!((world.count(Call::Restore), world.status().removals), (0, 0));
}

#[test]
fn a_commit_that_meets_a_heartbeat_is_made_again_after_a_new_reading() {
    let mut world = at(Call::Commit);
    world.heartbeat(NODE);
    assert_finished(&mut world);
    assert_eq!((world.count(Call::Commit), world.count(Call::Inspect)), (2, 3));
}

#[test]
fn a_commit_whose_answer_is_lost_is_found_and_finished() {
    let mut world = at(Call::Commit);
    world.lost_answers.insert(Call::Commit);
    assert_finished(&mut world);
    assert_eq!((world.count(Call::Commit), world.count(Call::Unmark)), (1, 0));
}

#[test]
fn a_definite_refusal_takes_the_commitment_back() {
    let mut world = at(Call::Commit);
    world.cloud("workers").release_replies.push_back(Reply::Refused);
    world.run(minutes(1));
    assert!(world.is_kept(NODE));
    world.assert_said("ScaleDownFailed", "the cloud refused to delete it: Quota");
}

#[test]
fn after_a_doubt_no_refusal_takes_the_commitment_back() {
    let mut world = at(Call::Commit);
    let replies = [Reply::Throttled, Reply::Dropped, Reply::Refused];
    world.cloud("workers").release_replies.extend(replies);
    assert_finished(&mut world);
    assert_eq!(world.gaps(Call::Release), [5, 10, 20]);
}

#[test]
fn a_deletion_whose_reply_is_lost_is_not_repeated_once_it_is_listed() {
    let mut world = at(Call::Commit);
    world.cloud("workers").release_replies.push_back(Reply::Lost);
    assert_finished(&mut world);
    assert_eq!((world.released(), world.said("ScaleDown").len()), (vec![NODE], 3));
}

#[test]
fn a_deletion_that_keeps_failing_does_not_hold_up_other_nodes() {
    for reply in [Reply::Dropped, Reply::Throttled] {
        let world = workers().nodes(1).group("others", cores(2)).nodes(1);
        let mut world = world.with(|it| it.scale_down.parallelism = 1);
        world.cloud("workers").release_replies.extend([reply; 100]);
        let mut world = world.start();
        world.run(minutes(15));
        assert!(world.node(NODE).committed && !world.has_node("others-1"), "{reply:?}");
    }
}

#[test]
fn a_new_leader_finishes_a_committed_removal_and_never_takes_it_back() {
    let mut world = at(Call::Release);
    world.cloud("workers").release_replies.push_back(Reply::Refused);
    world.restart();
    assert_finished(&mut world);
    assert_eq!(world.count(Call::Unmark), 0);
}

#[test]
fn a_new_leader_does_not_delete_a_machine_that_is_already_going() {
    let mut world = at(Call::Release);
    world.run(millis(7));
    world.restart();
    assert_finished(&mut world);
    assert_eq!(world.released(), [NODE]);
}

#[test]
fn a_shutdown_sees_a_commit_through() {
    let mut world = at(Call::Commit);
    world.shut_down();
    assert_finished(&mut world);
}

#[test]
fn a_pod_that_lands_while_a_committed_node_waits_is_evicted_first() {
    let mut world = at(Call::Commit);
    world.break_watch(Kind::PodDisruptionBudget, Sight::Stale("reset".into()));
    world.run(minutes(5));
    world.watch_lag = seconds(3);
    world.mend_watch(Kind::PodDisruptionBudget);
    world.run(seconds(1));
    world.land(NODE, "late", pod());
    assert_finished(&mut world);
    assert_eq!(world.evictions().len(), 2);
}

#[test]
fn a_protected_pod_on_a_committed_node_holds_it_until_it_ends() {
    let mut world = at(Call::Commit);
    world.land(NODE, "precious", pod().with(|pod| pod.safe_to_evict = SafeToEvict::No));
    world.run(minutes(30));
    assert!(world.node(NODE).committed && world.ready_pods("precious") == 1);
    assert_eq!(world.said("ScaleDownFailed").len(), 1);
    world.deploy("precious", 0, pod());
    assert_finished(&mut world);
}
