//! What the engine says about itself.

use bellows_engine::{Counter, Event, GpuKind, NodeCounts, Sight};
use bellows_model::Kind;
use bellows_nodes::Priorities;

use crate::scale_down::lightly_used;
use crate::world::*;

#[test]
fn nothing_runs_until_pods_and_nodes_have_been_listed() {
    let mut world = workers();
    world.deploy("web", 1, pod().cores(3));
    world.break_watch(Kind::Node, Sight::Stale("connection refused".into()));
    let mut world = world.start();
    world.run(minutes(1));
    assert_eq!((world.status().running, world.bought()), (false, 0));
    assert_eq!(world.status().trouble.unwrap(), "Nodes cannot be watched: connection refused");
    world.mend_watch(Kind::Node);
    assert!(world.time_to(Call::Order) < seconds(1) && world.status().running);
}

#[test]
fn a_machine_is_counted_once_at_each_stage_of_its_life() {
    let mut world = workers().priced(0.5);
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    let stage = |world: &World| {
        let status = world.status();
        assert_eq!(status.cluster, status.groups[0].activity);
        (status.cluster.nodes, status.cluster.scaling_up, status.unschedulable_pods)
    };
    let none = NodeCounts::default();
    assert_eq!(stage(&world), (NodeCounts { unregistered: 1, ..none }, true, 1));
    world.run(seconds(31));
    assert_eq!(stage(&world), (NodeCounts { not_started: 1, ..none }, true, 1));
    world.run(minutes(2));
    assert_eq!(stage(&world), (NodeCounts { ready: 1, ..none }, false, 0));
    let status = world.status();
    assert_eq!((status.cores, status.hourly_cost, status.in_cooldown), (4, 0.5, true));
    assert_eq!(status.unremovable, [("NotUnderutilized", 1)].into());
    world.deploy("web", 0, pod());
    world.run(seconds(2));
    assert_eq!(world.status().cluster.candidates, 1);
    world.run_to(Call::Inspect);
    assert_eq!(stage(&world), (NodeCounts { being_deleted: 1, ..none }, false, 0));
    assert_eq!(world.status().removals, 1);
}

#[test]
fn orders_and_their_failures_are_counted_by_kind_of_gpu() {
    let mut world = world().group("gpu", cores(8).gpus(1).label("model", "a10"));
    world.cloud("gpu").order_replies.push_back(Reply::Refused);
    world.deploy("train", 2, pod().gpus(1));
    let mut world = world.with(|it| it.nodes.gpu_label = Some("model".into())).start();
    assert_eq!(world.status().groups[0].backoff, Some(("Quota".into(), "no".into())));
    world.run(minutes(6));
    let a10 = GpuKind { resource: "nvidia.com/gpu".into(), name: "a10".into() };
    assert_eq!(world.counter(&Counter::FailedScaleUp("cloudProviderError", a10.clone())), 1);
    assert_eq!(world.counter(&Counter::ScaledUp(a10)), 2);
    assert_eq!(world.status().groups[0].backoff, None);
}

#[test]
fn removals_are_counted_once_by_their_reason() {
    let mut world = lightly_used(1).nodes(2);
    world.cloud("workers").deletion = Deletion::IsIgnored;
    let mut world = world.start();
    world.run(minutes(40));
    let removed = |reason| world.counter(&Counter::ScaledDown(reason, GpuKind::default()));
    assert_eq!((removed("empty"), removed("underutilized")), (2, 1));
    assert_eq!(world.counter(&Counter::Evicted("succeeded")), 1);
}

#[test]
fn the_node_limit_is_announced_once() {
    let mut world = workers().with(|it| it.limits.nodes = Some(1));
    world.deploy("web", 3, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(5));
    assert_eq!(world.said("MaxNodesTotalReached"), ["Max total nodes in cluster reached: 1"]);
}

#[test]
fn priorities_are_followed_and_their_faults_are_told() {
    let mut world = workers().priced(1.0).group("reserved", cores(4)).priced(2.0).start();
    world.tell(Event::Priorities(Some(Err("line 2 is no list".into()))));
    world.assert_said("PriorityConfigMapInvalid", "line 2 is no list");
    let priorities = Priorities::new([(10, vec!["reserved".to_owned()])]).unwrap();
    world.tell(Event::Priorities(Some(Ok(priorities))));
    world.assert_said("PriorityConfigMapNotMatchedGroup", "workers");
    world.create(pod().cores(3));
    world.run(seconds(1));
    assert_eq!(world.orders(), [("reserved", 1)]);
}
