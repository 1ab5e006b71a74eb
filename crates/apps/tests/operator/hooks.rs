//! The pre-release hook.

use bellows_apps::keys;
use bellows_apps::operator::Kind;
use serde_json::json;

use crate::objects::*;
use crate::world::{SECOND, World};

const FIRST: &str = "shop/pre-rel-shop-0";

fn hooked() -> World {
    let mut world = World::new();
    world.put(Kind::App, with(app("shop"), hook()));
    world.settle();
    assert_eq!(world.take_calls(), ["create Pod pre-rel-shop-0"]);
    world
}

fn set_phase(world: &mut World, pod: &str, phase: &str) {
    world.patch(Kind::Pod, pod, json!({"status": {"phase": phase}}));
    world.settle();
}

fn change(world: &mut World, patch: serde_json::Value) -> Vec<String> {
    world.calls.clear();
    world.patch(Kind::App, "shop/shop", patch);
    world.settle();
    world.take_calls()
}

#[test]
fn credentials_come_before_the_hook_and_workloads_after_it() {
    let mut world = World::new();
    world.put(Kind::AddOnService, mysql());
    world.put(Kind::Secret, instance("db"));
    world.put(Kind::App, with(with(app("shop"), hook()), needs_mysql()));
    world.settle();
    let expected = [
        "bind Secret db",
        "apply Secret shop--addon-mysql",
        "apply Secret bkapp-addons-certs-mysql",
        "create Pod pre-rel-shop-0",
    ];
    assert_eq!(world.take_calls(), expected);
    set_phase(&mut world, FIRST, "Succeeded");
    assert_eq!(world.take_calls(), ["apply Deployment shop--web", "apply Service shop--web"]);
}

#[test]
fn a_hook_that_succeeded_is_not_repeated_when_its_pod_is_gone() {
    let mut world = hooked();
    set_phase(&mut world, FIRST, "Succeeded");
    world.delete(Kind::Pod, FIRST);
    world.restart();
    let variable = json!({"spec": {"configuration": {"env": [{"name": "A", "value": "1"}]}}});
    assert_eq!(change(&mut world, variable), ["apply Deployment shop--web"]);
}

#[test]
fn without_a_deploy_id_a_new_image_is_a_new_release() {
    let mut world = hooked();
    set_phase(&mut world, FIRST, "Succeeded");
    let calls = change(&mut world, json!({"spec": {"build": {"image": "shop:2"}}}));
    assert_eq!(calls, ["delete Pod pre-rel-shop-0", "create Pod pre-rel-shop-0"]);
}

#[test]
fn a_failed_hook_runs_again_only_once_it_would_differ() {
    let mut world = hooked();
    set_phase(&mut world, FIRST, "Failed");
    world.delete(Kind::Pod, FIRST);
    world.run(3600 * SECOND);
    assert_eq!(
        (world.standing("shop").as_str(), world.take_calls().len()),
        ("Failed HookFailed", 0)
    );
    let variable = json!({"spec": {"configuration": {"env": [{"name": "A", "value": "1"}]}}});
    assert_eq!(change(&mut world, variable), ["create Pod pre-rel-shop-0"]);
}

#[test]
fn a_hook_that_is_never_placed_fails_after_fifteen_minutes() {
    let mut world = hooked();
    world.run(899 * SECOND);
    assert_eq!(world.standing("shop"), "Pending RunningHook");
    world.run(3600 * SECOND);
    assert_eq!(world.standing("shop"), "Failed HookFailed");
    assert_eq!(world.take_calls(), ["delete Pod pre-rel-shop-0"]);
}

#[test]
fn a_running_hook_finishes_before_the_next_and_three_old_pods_are_kept() {
    let mut world = hooked();
    set_phase(&mut world, FIRST, "Running");
    assert_eq!(change(&mut world, annotated(keys::DEPLOY_ID, "1")), [""; 0]);
    set_phase(&mut world, FIRST, "Succeeded");
    for id in 1..=5 {
        world.run(SECOND);
        change(&mut world, annotated(keys::DEPLOY_ID, &id.to_string()));
        set_phase(&mut world, &format!("shop/pre-rel-shop-{id}"), "Succeeded");
    }
    let names: Vec<_> =
        world.all(Kind::Pod).iter().map(|it| it["metadata"]["name"].clone()).collect();
    assert_eq!(names, (2..=5).map(|id| format!("pre-rel-shop-{id}")).collect::<Vec<_>>());
}

#[test]
fn a_hook_that_blueking_ran_counts_for_its_own_deploy_id_only() {
    for (id, expected) in [("7", "apply Deployment shop--web"), ("8", "create Pod pre-rel-shop-8")]
    {
        let mut world = World::new();
        let ran =
            json!({"deployId": "7", "hookStatuses": [{"type": "pre-release", "phase": "Healthy"}]});
        let adopted = with(with(app("shop"), hook()), json!({"status": ran}));
        world.put(Kind::App, with(with(adopted, needs_mysql()), annotated(keys::DEPLOY_ID, id)));
        world.put(Kind::AddOnService, mysql());
        world.put(Kind::Secret, instance("db"));
        world.settle();
        assert_eq!(world.take_calls()[3], expected);
    }
}
