//! Templates that name a resource plan.

use bellows_pools::PlanSight;

use crate::world::*;

fn define(world: &mut World, name: &str, cpu: &str, memory: &str) {
    let spec = json!({"limits": {"cpu": cpu, "memory": memory}});
    let plan = json!({"metadata": {"name": name}, "spec": spec});
    world.pools.set_plan(serde_json::from_value(plan).expect("the plan fits its type"));
}

fn name_plan(world: &mut World, plan: &str) {
    let metadata = json!({"annotations": {"bellows.dev/plan": plan}});
    world.store.patch(Template, "small", json!({"metadata": metadata}));
}

/// A pool at rest whose template names `plan`. The plan `mid` has 1500m and 1Gi.
fn planned(plan: &str, runtime: &str, replicas: u32) -> World {
    let mut world = World::new();
    world.pools.set_plan_sight(PlanSight::Seen);
    define(&mut world, "mid", "1500m", "1Gi");
    world.add_template("small", json!({"runtime": runtime}));
    name_plan(&mut world, plan);
    world.add_pool("warm", json!({"replicas": replicas}));
    world.settle();
    world
}

fn resources<'a>(world: &'a World, pod: &str) -> &'a Value {
    &world.get(Pod, pod)["spec"]["containers"][0]["resources"]
}

fn ready_with(world: &World, memory: &str) -> usize {
    let mut names = world.names(Sandbox);
    names.retain(|it| world.status(Sandbox, it)["ready"] == true);
    names.iter().filter(|it| resources(world, it)["limits"]["memory"] == memory).count()
}

#[test]
fn a_pod_has_the_limits_and_requests_of_its_plan_and_keeps_its_gpus() {
    let mut world = planned("mid", "gvisor", 1);
    world.change_spec(Template, "small", json!({"vmTemplate": {"pod": {"gpus": 1}}}));
    let own = world.take_sandbox("a", json!({"warmpool": "none"}));

    let expected = json!({
        "limits": {"cpu": "1500m", "memory": "1Gi", "nvidia.com/gpu": "1"},
        "requests": {"cpu": "200m", "memory": "256Mi", "nvidia.com/gpu": "1"},
    });
    assert_eq!(resources(&world, &own), &expected);
}

#[test]
fn a_guest_has_the_limits_in_whole_cores() {
    let world = planned("mid", "kubevirt", 1);
    let domain = &world.get(Vm, &world.names(Vm)[0])["spec"]["template"]["spec"]["domain"];
    assert_eq!(domain["cpu"]["cores"], 2);
    assert_eq!(domain["memory"]["guest"], "1Gi");
    let expected = json!({
        "limits": {"cpu": "1500m", "memory": "1Gi"},
        "requests": {"cpu": "200m", "memory": "256Mi"},
    });
    assert_eq!(domain["resources"], expected);
}

#[test]
fn an_edit_replaces_idle_sandboxes_a_quarter_at_a_time_and_leaves_claimed_ones() {
    let mut world = planned("mid", "gvisor", 8);
    let claimed = world.take_sandbox("a", json!({}));

    define(&mut world, "mid", "1500m", "2Gi");
    world.run_until(|world| {
        assert!(ready_with(world, "1Gi") + ready_with(world, "2Gi") >= 6, "{}", world.store);
        ready_with(world, "2Gi") == 7
    });
    assert_eq!(resources(&world, &claimed)["limits"]["memory"], "1Gi");

    world.release("a");
    world.settle();
    assert_eq!(ready_with(&world, "2Gi"), 8);
    world.assert_holds(8);
}

#[test]
fn what_does_not_change_the_size_replaces_nothing() {
    let mut world = planned("default", "gvisor", 2);
    name_plan(&mut world, "4c1g");
    define(&mut world, "mid", "3", "3Gi");
    world.change_spec(Template, "small", json!({"vmTemplate": {"cpuCores": 9}}));
    world.settle();
    assert_eq!((world.counts(), world.store.created(Sandbox)), ([2, 2, 0], 2));
}

#[test]
fn a_missing_or_invalid_plan_is_named_and_starts_and_removes_nothing() {
    for reason in ["PlanNotFound", "InvalidPlan"] {
        let mut world = planned("mid", "gvisor", 2);
        let before = world.names(Sandbox);
        match reason {
            "PlanNotFound" => world.pools.remove_plan("mid"),
            _ => define(&mut world, "mid", "much", "1Gi"),
        }
        world.scale(4);
        world.claim("pooled");
        world.claim_with("alone", json!({"warmpool": "none"}));
        world.run(minutes(5));

        assert_eq!(world.names(Sandbox), before);
        for (kind, name) in [(Pool, "warm"), (Claim, "pooled"), (Claim, "alone")] {
            assert_eq!(world.reason(kind, name), reason);
            assert!(world.message(kind, name).contains("mid"), "{}", world.message(kind, name));
        }
        define(&mut world, "mid", "1500m", "1Gi");
        world.settle();
        assert_eq!((world.bound(), world.store.created(Sandbox)), (2, 5));
    }
}

#[test]
fn a_watch_that_is_not_current_changes_no_size_and_claims_are_still_served() {
    for sight in [PlanSight::Listing, PlanSight::Stale("no answer".into())] {
        let mut world = planned("mid", "gvisor", 2);
        world.pools.set_plan_sight(sight);
        define(&mut world, "mid", "1500m", "2Gi");
        world.take_sandbox("a", json!({}));
        world.settle();
        assert_eq!((ready_with(&world, "1Gi"), world.store.created(Sandbox)), (2, 2));

        world.pools.set_plan_sight(PlanSight::Seen);
        world.settle();
        assert_eq!(ready_with(&world, "2Gi"), 1);
    }
}

#[test]
fn a_new_leader_does_not_take_a_redefined_plan_for_the_built_in_one() {
    let mut world = planned("4C2G", "gvisor", 2);
    define(&mut world, "4c2g", "1", "3Gi");
    world.settle();
    let (before, calls) = (world.names(Sandbox), world.calls);

    world.restart();
    world.run(minutes(1));
    assert_eq!(world.calls, calls);
    world.pools.set_plan_sight(PlanSight::Stale("no answer".into()));
    world.run(minutes(1));
    assert_eq!(world.reason(Pool, "warm"), "FailedWatch");

    define(&mut world, "4c2g", "1", "3Gi");
    world.pools.set_plan_sight(PlanSight::Seen);
    world.settle();
    assert_eq!((world.names(Sandbox), world.reason(Pool, "warm")), (before, "Working"));
}

#[test]
fn without_the_right_a_built_in_plan_works_and_another_names_the_rule() {
    let mut world = World::warm(1);
    world.pools.set_plan_sight(PlanSight::Forbidden("add the rule".into()));
    name_plan(&mut world, "4C4G");
    world.settle();
    assert_eq!(ready_with(&world, "4096Mi"), 1);

    name_plan(&mut world, "big");
    world.settle();
    assert_eq!(world.message(Pool, "warm"), "the plan big cannot be read: add the rule");
}

#[test]
fn a_forecast_waits_for_a_pod_that_has_the_requests_of_the_plan() {
    let mut world = planned("4C2G", "gvisor", 0);
    world.scale(100);
    world.run_until(|world| world.forecast.is_some());

    assert_eq!(world.forecast.as_ref().unwrap().replicas, 100);
    let requests = &resources(&world, &world.names(Pod)[0])["requests"];
    assert_eq!(requests, &json!({"cpu": "200m", "memory": "1024Mi"}));
}
