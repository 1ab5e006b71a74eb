//! What a new node is expected to be, and what follows when it is late, sick or no use.

use bellows_engine::Sight;
use bellows_model::{Kind, Object};

use crate::world::*;

/// A pod waits, and its machine comes with a taint that the provider knows nothing of.
fn arriving_with(taint: &str) -> World {
    let mut world = workers();
    world.cloud("workers").delivered = cores(4).taint(taint);
    world.deploy("web", 1, pod().cores(3));
    world
}

/// Full nodes, of which the first few are unready.
fn with_unready(mut world: World, group: &str, nodes: u32, unready: u32) -> World {
    world = world.group(group, cores(4)).nodes(nodes);
    for number in 1..=nodes {
        let name = format!("{group}-{number}");
        world.land(&name, "old", pod().cores(4));
        world.set_ready(&name, number > unready);
    }
    world
}

#[test]
fn a_node_with_a_declared_startup_taint_is_room() {
    let world = arriving_with("warming");
    let mut world = world.with(|it| it.nodes.startup_taints = vec!["warming".into()]).start();
    world.run(minutes(12));
    assert_eq!(world.status().cluster.nodes.not_started, 1);
    world.untaint("workers-1", "warming");
    world.run(minutes(1));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
}

#[test]
fn an_undeclared_taint_on_a_new_node_is_waited_out() {
    let mut world = arriving_with("warming").start();
    world.run(minutes(3));
    world.untaint("workers-1", "warming");
    world.run(minutes(1));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
    assert_eq!(world.said("ScaleUpDidNotHelp"), [""; 0]);
    world.deploy("web", 2, pod().cores(3));
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn a_node_whose_gpus_come_late_is_room() {
    let mut world = world().group("gpu", cores(8).gpus(2));
    world.cloud("gpu").delivered = cores(8);
    world.deploy("train", 2, pod().gpus(1));
    let mut world = world.start();
    world.run(minutes(12));
    world.edit_node("gpu-1", |node| node.allocatable = cores(8).gpus(2).build().allocatable);
    world.run(minutes(1));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
}

#[test]
fn a_purchase_that_did_not_help_is_not_repeated() {
    for delivered in [cores(2), cores(4).taint("dedicated")] {
        let mut world = workers();
        world.cloud("workers").delivered = delivered;
        world.deploy("web", 1, pod().cores(3));
        let mut world = world.start();
        world.run(minutes(170));
        assert_eq!((world.bought(), world.size("workers")), (1, 0), "{}", world.story());
        world.assert_said("ScaleUpDidNotHelp", "workers-1 was bought for this pod");
    }
}

#[test]
fn another_group_is_tried_after_a_purchase_that_did_not_help() {
    let mut world = workers().priced(1.0).group("large", cores(8)).priced(2.0);
    world.cloud("workers").delivered = cores(2);
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(2));
    assert_eq!((world.orders(), world.waiting()), (vec![("workers", 1), ("large", 1)], 0));
}

#[test]
fn a_scheduler_that_keeps_refusing_a_pod_costs_one_machine_for_a_while() {
    let mut world = workers();
    world.habits.refuses_all = true;
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(120));
    assert_eq!((world.bought(), world.size("workers")), (1, 0));
    assert_eq!(world.said("SchedulerDisagrees").len(), 1);
}

#[test]
fn a_disagreement_about_an_old_node_is_told_and_buys_nothing() {
    let mut world = workers().sized(1, 9).nodes(1).start();
    world.habits.refuses_all = true;
    world.create(pod().cores(1));
    world.run(minutes(3));
    world.assert_said("SchedulerDisagrees", "seems to fit workers-1");
    world.assert_at_rest();
    assert_eq!(world.bought(), 0);
}

#[test]
fn a_stale_watch_is_no_disagreement() {
    let mut world = workers();
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.break_watch(Kind::Pod, Sight::Stale("reset".into()));
    world.run(minutes(5));
    world.mend_watch(Kind::Pod);
    world.deploy("web", 2, pod().cores(3));
    world.run(minutes(1));
    assert_eq!((world.said("SchedulerDisagrees"), world.waiting()), (vec![], 0));
}

#[test]
fn an_empty_cluster_grows_unless_that_is_turned_off() {
    for (from_zero, bought) in [(true, 1), (false, 0)] {
        let mut world = workers().with(|it| it.scale_up.from_zero = from_zero);
        world.deploy("web", 1, pod().cores(3));
        assert_eq!(world.start().bought(), bought);
    }
}

#[test]
fn daemons_take_their_room_on_a_template_from_zero() {
    let mut world = workers();
    let agent = pod().cores(1).daemon("agent");
    world.put(Object::Workload(workload(Kind::DaemonSet, "agent", 0, agent)));
    world.deploy("web", 4, pod().cores(2));
    assert_eq!(world.start().orders(), [("workers", 4)]);
}

#[test]
fn a_template_outlives_the_last_member() {
    let mut world = workers();
    world.cloud("workers").delivered = cores(4).label("disk", "ssd");
    let mut world = world.nodes(1).start();
    world.run_until(|world| !world.has_node("workers-1"));
    world.run(minutes(30));
    world.deploy("db", 1, pod().selecting("disk", "ssd"));
    world.run(minutes(1));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
}

#[test]
fn a_taint_on_one_member_is_not_taken_for_the_groups() {
    let mut world = with_unready(world(), "workers", 2, 0);
    world.taint("workers-2", "maintenance");
    world.deploy("web", 1, pod().cores(3));
    assert_eq!(world.start().bought(), 1);
}

#[test]
fn a_node_that_has_turned_unready_is_no_room() {
    let mut world = workers().nodes(1).start();
    world.set_ready("workers-1", false);
    world.create(pod().cores(3));
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn many_unready_nodes_stop_all_scaling_until_they_recover() {
    let mut world = with_unready(world(), "sick", 6, 4).group("idle", cores(1)).nodes(1);
    world.run(minutes(20));
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(60));
    assert_eq!((world.bought(), world.count(Call::Mark)), (0, 0));
    assert!(!world.status().cluster.healthy);
    world.assert_said("ClusterUnhealthy", "4 of 7 nodes");
    world.set_ready("sick-1", true);
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn an_unhealthy_group_is_passed_over() {
    let world = with_unready(world(), "sick", 5, 4).priced(1.0);
    let mut world = with_unready(world, "sound", 8, 0).priced(2.0);
    world.deploy("web", 1, pod().cores(3));
    let world = world.start();
    assert_eq!(world.orders(), [("sound", 1)]);
    assert!(world.status().cluster.healthy && !world.status().groups[0].activity.healthy);
}

#[test]
fn a_node_that_registers_cordoned_is_not_bought_again() {
    let mut world = workers();
    world.cloud("workers").delivered = cores(4).with(|node| node.cordoned = true);
    world.deploy("web", 1, pod().cores(3));
    let mut world = world.start();
    world.run(minutes(170));
    assert_eq!(world.bought(), 1, "{}", world.story());
    world.assert_said("ScaleUpDidNotHelp", "cordoned");
}

#[test]
fn a_group_is_grown_again_once_the_pod_runs_on_the_node_that_seemed_useless() {
    let mut world = arriving_with("warming").start();
    world.run(minutes(5));
    world.assert_said("ScaleUpDidNotHelp", "workers-1 was bought for this pod");
    world.untaint("workers-1", "warming");
    world.run(minutes(1));
    assert_eq!((world.bought(), world.waiting()), (1, 0));
    world.deploy("web", 2, pod().cores(3));
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn a_new_leader_waits_out_an_undeclared_taint_too() {
    // The machine is booting, has registered, or is ready but for the taint.
    for moment in [10, 32, 60] {
        let mut world = arriving_with("warming").start();
        world.run(seconds(moment));
        world.restart();
        world.run(seconds(180 - moment));
        world.untaint("workers-1", "warming");
        world.run(minutes(1));
        assert_eq!((world.bought(), world.waiting()), (1, 0), "{moment}:\n{}", world.story());
        assert_eq!(world.said("ScaleUpDidNotHelp"), [""; 0]);
    }
}
