//! Removing the nodes that sandboxes run on.

use bellows_engine::Consolidation;
use bellows_model::{Role, SafeToEvict};

use crate::world::*;

const NODE: &str = "workers-1";

/// `box-1` and `box-2` idle on one node. The only other node stays, and has just room for them.
fn idle_pair(sandbox: PodBuilder) -> World {
    let mut world = workers().nodes(1).group("home", cores(2)).sized(1, 1).nodes(1);
    world.settings.scale_down.rules.utilization = 0.6;
    world.warm(NODE, "box", sandbox.clone().cores(1));
    world.warm(NODE, "box", sandbox.cores(1));
    world
}

fn at(call: Call) -> World {
    let mut world = idle_pair(pod()).start();
    world.run_to(call);
    world
}

/// A pod that no drain evicts, and that no rule lets keep its node.
fn fixture() -> PodBuilder {
    pod().role(Role::Daemon).with(|pod| pod.daemon_eviction = Some(true))
}

#[test]
fn idle_sandboxes_are_won_before_they_are_evicted_and_need_their_room_once() {
    use Call::{Commit, Evict, Inspect, Mark, Release, Win};
    let mut world = at(Release);
    let calls = world.effects.iter().map(|(_, effect)| Call::of(effect));
    let steps = [Mark, Inspect, Win, Evict, Inspect, Commit, Release];
    let mut calls: Vec<_> = calls.filter(|call| steps.contains(call)).collect();
    calls.dedup();
    assert_eq!(calls, steps);
    world.run(minutes(2));
    assert_eq!((world.pods_on("home-1").len(), world.bought()), (2, 0));
    world.assert_at_rest();
}

#[test]
fn a_claim_that_its_pod_does_not_show_yet_ends_the_removal_and_costs_no_sandbox() {
    let mut world = at(Call::Win);
    world.claim("box-2", "job-7");
    assert!(world.time_to(Call::Unmark) < seconds(1));
    world.run(seconds(30));
    world.assert_said("ScaleDownFailed", "the claim job-7 holds the sandbox default/box-2");
    assert!(world.is_kept(NODE) && world.evictions().is_empty());
    assert_eq!((world.pods_on(NODE).len(), world.pools.holds.len()), (2, 1));
}

#[test]
fn a_claimed_sandbox_keeps_its_node_once_its_pod_shows_it() {
    let mut world = idle_pair(pod());
    world.claim("box-1", "job");
    world.edit_pod("box-1", |pod| pod.safe_to_evict = SafeToEvict::No);
    let mut world = world.start();
    world.run(minutes(30));
    assert_eq!(world.count(Call::Mark), 0);
}

#[test]
fn sandboxes_that_cannot_be_read_stay_and_the_error_is_told() {
    let mut world = at(Call::Win);
    world.failing.insert(Call::Win);
    world.run_to(Call::Unmark);
    assert_eq!((world.gaps(Call::Win), world.count(Call::Evict)), (vec![1, 2], 0));
    world.assert_said("ScaleDownFailed", "its sandboxes could not be closed to claims: the server");
}

#[test]
fn a_win_whose_answer_is_lost_is_made_again() {
    let mut world = at(Call::Win);
    world.lost_answers.insert(Call::Win);
    world.run_to(Call::Inspect);
    world.lost_answers.clear();
    world.run_to(Call::Release);
    assert_eq!((world.count(Call::Win), world.count(Call::Unmark)), (2, 0));
}

#[test]
fn no_kind_of_pod_or_node_lets_a_claimed_sandbox_go() {
    let unready = |mut world: World| {
        world.set_ready(NODE, false);
        world
    };
    let given_up = pod().with(|pod| pod.deleted = Some(bellows_model::Time::default()));
    for (case, mut world) in [
        ("an unready node", unready(idle_pair(pod()))),
        ("an expendable priority", idle_pair(pod().priority(-100))),
        ("a pod that passes for a DaemonSet's", idle_pair(fixture())),
        ("a pod that nobody waits for", idle_pair(given_up)),
    ] {
        world.claim("box-1", "job");
        let mut world = world.start();
        world.run(minutes(60));
        assert!(world.has_node(NODE) && world.evictions().is_empty(), "{case}");
        world.assert_said("ScaleDownFailed", "the claim job holds");
    }
}

#[test]
fn a_sandbox_that_lands_during_a_removal_is_won_too() {
    for call in [Call::Evict, Call::Commit] {
        let mut world = at(call);
        let late = world.start_sandbox("late", fixture().on(NODE));
        world.claim(&late, "job");
        world.run(minutes(5));
        assert!(world.pod(&late).deleted.is_none() && world.released().is_empty(), "{call:?}");

        world.pools.holds.remove(&late);
        world.run_to(Call::Release);
    }
}

#[test]
fn a_new_leader_finishes_a_committed_removal_only_when_the_claim_has_ended() {
    let mut world = idle_pair(pod());
    world.claim("box-1", "job");
    world.edit_node(NODE, |node| node.committed = true);
    let mut world = world.start();
    world.run(minutes(30));
    assert!(world.evictions().is_empty() && world.released().is_empty());
    world.assert_said("ScaleDownFailed", "the claim job holds");

    world.pools.holds.clear();
    world.run_to(Call::Release);
}

#[test]
fn sandboxes_on_a_node_that_somebody_cordoned_need_no_second_seat() {
    let mut world = idle_pair(pod());
    world.edit_node(NODE, |node| node.cordoned = true);
    let mut world = world.start();
    world.run_to(Call::Release);
    assert_eq!((world.pods_on("home-1").len(), world.bought()), (2, 0));
}

#[test]
fn an_interruption_buys_for_idle_sandboxes_once() {
    let mut world =
        workers().nodes(1).with(|it| it.nodes.interruption_taints = vec!["spot".into()]);
    world.warm(NODE, "box", pod().cores(3));
    let mut world = world.start();
    world.taint(NODE, "spot");
    world.run(minutes(5));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
}

/// Dear nodes with so many sandboxes each, and a group of cheap machines that hold two.
fn wasteful(nodes: u32, each: u32) -> World {
    let mut world = world().group("small", cores(2)).priced(1.0);
    world = world.group("large", cores(each.into())).priced(8.0).nodes(nodes);
    for node in (1..=nodes).flat_map(|node| (0..each).map(move |_| node)) {
        world.warm(&format!("large-{node}"), "box", pod().cores(1));
    }
    let budget = bellows_engine::DisruptionBudget::Nodes(nodes);
    world.with(|it| it.consolidation = Some(Consolidation { budget, ..Consolidation::default() }))
}

#[test]
fn consolidation_moves_idle_sandboxes_and_waits_for_their_replacements() {
    let mut world = wasteful(2, 2);
    world.habits.time_to_ready = seconds(40);
    let mut world = world.start();
    world.run_to(Call::Win);
    assert!(world.time_to(Call::Win) > seconds(30));
    world.run(seconds(20));
    assert_eq!((world.bought(), world.released().len()), (2, 2), "{}", world.story());
    assert_eq!(world.count(Call::Unmark), 0);
    world.run(minutes(15));
    world.assert_at_rest();
}

#[test]
fn a_swap_ends_if_the_new_sandboxes_never_turn_ready() {
    let mut world = wasteful(2, 2);
    world.habits.time_to_ready = minutes(600);
    let mut world = world.start();
    world.run(minutes(60));
    assert!(!world.has_node("large-1") && world.is_kept("large-2"), "{}", world.story());
    world.assert_said("ScaleDownFailed", "moved before are not Ready");
}

#[test]
fn a_pools_only_warm_sandbox_is_not_moved_to_save_money() {
    let mut world = wasteful(1, 1).start();
    world.run(minutes(30));
    assert_eq!((world.bought(), world.count(Call::Mark)), (0, 0));
}
