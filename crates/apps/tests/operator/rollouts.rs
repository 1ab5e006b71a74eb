//! How an edit to a plan or a template spreads.

use bellows_apps::operator::Kind;
use serde_json::{Value, json};

use crate::objects::*;
use crate::world::{SECOND, World};

const APPS: [&str; 5] = ["a", "b", "c", "d", "e"];
const ADD_ONS: &str = "bellows.dev/add-ons";

fn five_apps() -> World {
    let mut world = World::new();
    world.put(Kind::Template, sidecar("log:1"));
    APPS.iter().for_each(|name| world.put(Kind::App, app(name)));
    world.settle();
    world
}

/// The tag of each app's sidecar, or a dash.
fn tags(world: &World) -> String {
    let image = |name| {
        world.deployment(name)["spec"]["template"]["spec"]["initContainers"][0]["image"].as_str()
    };
    APPS.map(|name| image(name).map_or("-", |image| image.trim_start_matches("log:"))).join(" ")
}

fn rollout(world: &World) -> &Value {
    &world.get(Kind::Template, "logs")["status"]
}

fn edit(world: &mut World, template: Value) {
    world.put(Kind::Template, template);
    world.run(60 * SECOND);
}

#[test]
fn every_kind_of_edit_reaches_two_apps_at_a_time_even_across_a_restart() {
    let changed = |spec| with(sidecar("log:1"), json!({"spec": spec}));
    for (template, midway, end) in [
        (sidecar("log:2"), "2 2 1 1 1", "2 2 2 2 2"),
        (changed(json!({"enabled": false})), "- - 1 1 1", "- - - - -"),
        (changed(json!({"selector": null})), "- - 1 1 1", "- - - - -"),
    ] {
        let mut world = five_apps();
        world.is_held = true;
        edit(&mut world, template);
        world.restart();
        world.settle();
        assert_eq!(
            (tags(&world).as_str(), &rollout(&world)["state"]),
            (midway, &json!("Progressing"))
        );
        world.is_held = false;
        world.run(60 * SECOND);
        assert_eq!((tags(&world).as_str(), &rollout(&world)["state"]), (end, &json!("Complete")));
    }
}

#[test]
fn a_new_template_with_a_selector_spreads_like_an_edit() {
    let mut world = five_apps();
    world.delete(Kind::Template, "logs");
    world.run(60 * SECOND);
    assert_eq!(tags(&world), "- - - - -");
    edit(&mut world, sidecar("log:broken"));
    assert_eq!(tags(&world), "broken broken - - -");
}

#[test]
fn a_bad_edit_stops_and_its_mend_goes_first_to_the_apps_that_it_broke() {
    let mut world = five_apps();
    edit(&mut world, sidecar("log:broken"));
    assert_eq!(tags(&world), "broken broken 1 1 1");
    assert_eq!(rollout(&world)["state"], "Halted");
    assert!(rollout(&world)["message"].as_str().unwrap().starts_with("the app a/a failed"));

    // An app's own change does not bring the halted edit with it.
    world.patch(Kind::App, "e/e", json!({"spec": {"build": {"image": "shop:2"}}}));
    edit(&mut world, sidecar("log:broken2"));
    assert_eq!(tags(&world), "broken2 broken2 1 1 1");
    edit(&mut world, sidecar("log:3"));
    assert_eq!(tags(&world), "3 3 3 3 3");
}

#[test]
fn an_edit_that_cannot_be_used_or_merged_changes_no_workload() {
    for (content, state) in
        [(json!({"image": null}), "Invalid"), (json!({"name": "web"}), "Halted")]
    {
        let mut world = five_apps();
        world.calls.clear();
        edit(&mut world, with(sidecar("log:2"), json!({"spec": {"content": content}})));
        assert_eq!((world.take_calls().len(), &rollout(&world)["state"]), (0, &json!(state)));
        assert_eq!(world.standing("c"), "Running Deployed");
        edit(&mut world, sidecar("log:3"));
        assert_eq!(tags(&world), "3 3 3 3 3");
    }
}

#[test]
fn an_app_that_was_failing_already_stops_nothing() {
    let mut world = five_apps();
    world.patch(Kind::App, "a/a", json!({"spec": {"build": {"image": "broken"}}}));
    world.settle();
    edit(&mut world, sidecar("log:2"));
    assert_eq!(
        (tags(&world).as_str(), &rollout(&world)["state"]),
        ("2 2 2 2 2", &json!("Complete"))
    );
}

#[test]
fn a_pin_keeps_its_content_until_it_is_synced_even_through_a_disabling() {
    let mut world = five_apps();
    let pin = |world: &mut World| {
        let pin = format!("logs@{}", rollout(world)["digest"].as_str().unwrap());
        world.patch(Kind::App, "c/c", annotated(ADD_ONS, &pin));
        world.settle();
    };
    pin(&mut world);
    edit(&mut world, with(sidecar("log:2"), json!({"spec": {"enabled": false}})));
    assert_eq!(tags(&world), "- - - - -");
    edit(&mut world, sidecar("log:2"));
    assert_eq!(tags(&world), "2 2 1 2 2");
    pin(&mut world);
    world.patch(Kind::App, "d/d", annotated(ADD_ONS, "-logs"));
    world.settle();
    assert_eq!(tags(&world), "2 2 2 - 2");
}

#[test]
fn redefining_a_built_in_plan_is_an_edit_and_so_is_undoing_that() {
    let mut world = five_apps();
    let memory = |world: &World| {
        APPS.map(|name| world.status(name)["processes"][0]["limits"]["memory"].as_str().unwrap())
            .join(" ")
    };
    world.is_held = true;
    world.put(Kind::Plan, plan("default", "3Gi"));
    world.settle();
    assert_eq!(memory(&world), "3Gi 3Gi 3Gi 1024Mi 1024Mi");
    world.is_held = false;
    world.delete(Kind::Plan, "default");
    world.run(60 * SECOND);
    assert_eq!(memory(&world), ["1024Mi"; 5].join(" "));
}

#[test]
fn an_edit_that_crashes_soon_after_its_start_stays_halted_between_the_restarts() {
    let mut world = five_apps();
    world.put(Kind::Template, sidecar("log:2"));
    world.run(5 * SECOND);
    let short_of_a_pod = json!({"status": {"availableReplicas": 1}});
    let stuck = json!([{"name": "web", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]);
    let own = json!({"metadata": {"name": "pod", "namespace": "a"},
                     "status": {"phase": "Running", "containerStatuses": stuck}});
    world.is_held = true;
    world.patch(Kind::Deployment, "a/a--web", short_of_a_pod);
    world.put(Kind::Pod, with(world.deployment("a")["spec"]["template"].clone(), own));
    world.settle();
    world.patch(Kind::Pod, "a/pod", json!({"status": {"containerStatuses": []}}));
    world.run(600 * SECOND);
    assert_eq!(world.standing("a"), "Pending PodsNotReady");
    assert_eq!((tags(&world).as_str(), &rollout(&world)["state"]), ("2 2 1 1 1", &json!("Halted")));
}

#[test]
fn apps_that_lack_a_credential_take_an_edit_only_afterwards_and_in_turn() {
    let mut world = five_apps();
    for (credential, expected) in [("hub", "1 1 1 1 1"), ("", "broken broken 1 1 1")] {
        for name in APPS {
            let patch = json!({"spec": {"build": {"imageCredentialsName": credential}}});
            world.patch(Kind::App, &format!("{name}/{name}"), patch);
        }
        edit(&mut world, sidecar("log:broken"));
        assert_eq!(tags(&world), expected);
    }
}
