//! How many sandboxes a pool has, and which of them go.

use crate::world::*;

fn autoscaled(autoscaling: Value) -> World {
    World::with(json!({}), json!({"autoscaling": autoscaling}))
}

#[test]
fn a_static_pool_fills_and_then_rests() {
    let mut world = World::warm(3);
    world.settle();
    world.assert_holds(3);
    assert_eq!((world.counts(), world.reason(Pool, "warm")), ([3, 3, 0], "Working"));
    assert_eq!(world.status(Pool, "warm")["selector"], "osgym.cua.ai/pool=warm");

    let before = world.calls;
    world.restart();
    world.settle();
    assert_eq!(world.calls, before);
}

#[test]
fn replicas_suspend_and_resume_a_pool_and_spare_what_is_claimed() {
    let mut world = World::warm(3);
    let sandbox = world.take_sandbox("a", json!({}));

    world.scale(0);
    world.settle();
    assert_eq!((world.names(Sandbox), world.counts()), (vec![sandbox], [1, 0, 1]));

    world.release("a");
    world.settle();
    world.assert_holds(0);

    world.scale(1);
    world.settle();
    assert_eq!(world.counts(), [1, 1, 0]);
}

#[test]
fn shrinking_takes_those_that_are_not_ready_first() {
    let mut world = World::warm(4);
    let mut ready = world.names(Sandbox);
    let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    world.store.patch(Pod, &ready.remove(2), unready);
    world.scale(6);
    world.run(seconds(2));

    world.scale(3);
    world.settle();

    assert_eq!(world.names(Sandbox), ready);
}

#[test]
fn lagging_watches_make_no_more_sandboxes_than_the_target() {
    let mut world = World::warm(0);
    world.lags.extend([(Sandbox, seconds(40)), (Pod, seconds(20)), (Pool, seconds(3))]);
    world.scale(500);
    world.settle();
    assert_eq!([Sandbox, Pod].map(|kind| world.store.created(kind)), [500; 2]);
    assert_eq!(world.counts(), [500, 500, 0]);
}

#[test]
fn lagging_watches_remove_no_more_sandboxes_than_the_surplus() {
    let mut world = World::warm(50);
    world.lags.insert(Sandbox, seconds(40));
    world.scale(10);
    world.settle();
    assert_eq!((world.count(Sandbox), world.store.created(Sandbox)), (10, 50));
}

#[test]
fn claims_take_a_pool_from_zero_and_it_returns_after_the_cool_down() {
    let mut world = autoscaled(json!({}));
    assert_eq!(world.store.created(Sandbox), 0);

    world.claim_many(3);
    world.run(seconds(10));
    assert_eq!((world.bound(), world.counts()), (3, [3, 0, 3]));
    assert_eq!(world.get(Pool, "warm")["spec"]["replicas"], 3);
    assert_eq!(world.pools.gauges().map(|(_, it)| it.demand).collect::<Vec<_>>(), [3]);

    world.names(Claim).iter().for_each(|claim| world.release(claim));
    world.run(seconds(295));
    assert_eq!(world.counts(), [3, 3, 0]);
    world.run(seconds(10));
    world.assert_holds(0);
    assert_eq!(world.get(Pool, "warm")["spec"]["replicas"], 0);
}

#[test]
fn a_pool_begins_at_its_initial_size_and_falls_to_its_least() {
    let mut world = autoscaled(json!({"initialPoolSize": 4, "minPoolSize": 2}));
    assert_eq!(world.counts(), [4, 4, 0]);
    world.run(minutes(5));
    assert_eq!(world.counts(), [2, 2, 0]);

    world.restart();
    world.settle();
    assert_eq!(world.store.created(Sandbox), 4);
}

#[test]
fn a_pool_stops_at_fifty_unless_it_is_told_otherwise() {
    let mut world = autoscaled(json!({}));
    world.claim_many(52);
    world.run(seconds(30));
    assert_eq!((world.bound(), world.count(Sandbox)), (50, 50));
    assert!(world.message(Claim, "claim-51").contains("raise its autoscaling.maxPoolSize"));
}

#[test]
fn a_new_leader_does_not_cut_a_cool_down_short() {
    let mut world = autoscaled(json!({}));
    world.take_sandbox("a", json!({}));
    world.release("a");
    world.run(minutes(1));

    world.restart();
    world.run(minutes(4));
    assert_eq!(world.counts(), [1, 1, 0]);
    world.run(minutes(2));
    world.assert_holds(0);
}

#[test]
fn a_pools_status_keeps_up_with_a_long_fill() {
    let mut world = World::warm(0);
    world.faults = vec![(Sandbox, Fault::Slow(seconds(1))); 320];
    world.scale(320);
    world.run(seconds(5));
    assert!((64..320).contains(&world.counts()[0]), "{:?}", world.counts());
}

#[test]
fn the_node_planner_hears_of_the_whole_size_until_the_pods_exist() {
    let mut world = World::warm(1);
    world.scale(100);
    world.run_until(|world| world.forecast.is_some());
    assert_eq!((world.forecast.as_ref().map(|it| it.replicas), world.count(Pod)), (Some(100), 1));
    world.settle();
    assert_eq!(world.forecast, None);
}

#[test]
fn a_static_pool_that_turns_automatic_waits_out_a_cooldown() {
    let mut world = World::warm(4);

    world.change_spec(Pool, "warm", json!({"autoscaling": {}}));
    world.run(minutes(4));
    assert_eq!(world.counts(), [4, 4, 0]);

    world.settle();
    world.assert_holds(0);
}
