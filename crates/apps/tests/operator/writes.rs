//! What is written, in which order, and what is left alone.

use base64::prelude::*;
use bellows_apps::operator::{Failure, Kind};
use serde_json::json;

use crate::objects::*;
use crate::world::{Fault, SECOND, World};

fn running_shop() -> World {
    let mut world = World::new();
    world.put(Kind::App, app("shop"));
    world.settle();
    assert_eq!(world.standing("shop"), "Running Deployed");
    world.calls.clear();
    world
}

fn scale_by_another(world: &mut World, replicas: u32) {
    let mut deployment = world.deployment("shop").clone();
    deployment["spec"]["replicas"] = replicas.into();
    let owned = &mut deployment["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"];
    owned.as_object_mut().unwrap().remove("f:replicas");
    world.put(Kind::Deployment, deployment);
}

#[test]
fn nothing_is_written_at_rest_or_after_a_restart() {
    let mut world = running_shop();
    world.run(3600 * SECOND);
    world.restart();
    world.run(3600 * SECOND);
    assert_eq!(world.calls, [""; 0]);
}

#[test]
fn a_third_attempt_succeeds_and_three_conflicts_fail_the_deploy() {
    for (conflicts, standing) in [(2, "Running Deployed"), (3, "Failed WriteFailed")] {
        let mut world = running_shop();
        let faults = (0..conflicts).map(|_| Fault::Answer(Failure::Conflict));
        world.faults.insert(Kind::Deployment, faults.collect());
        world.patch(Kind::App, "shop/shop", json!({"spec": {"build": {"image": "shop:2"}}}));
        world.run(2 * SECOND);
        assert_eq!(world.standing("shop"), standing);
        assert_eq!(world.take_calls(), ["apply Deployment shop--web"; 3]);
        world.run(60 * SECOND);
        assert_eq!(world.standing("shop"), "Running Deployed");
    }
}

#[test]
fn a_refusal_is_shown_and_tried_again_ever_more_slowly() {
    let mut world = World::new();
    let refusals = (0..100).map(|_| Fault::Answer(Failure::Refused("over quota".into())));
    world.faults.insert(Kind::Service, refusals.collect());
    world.put(Kind::App, app("shop"));
    world.run(300 * SECOND);
    assert_eq!(world.summary("shop")["message"], "over quota");
    assert!(world.calls.len() < 20, "{:?}", world.calls);
}

#[test]
fn what_is_missing_is_named_and_the_workloads_stay() {
    let unknown_plan = json!({"spec": {"processes": [{"name": "web", "resQuotaPlan": "big"}]}});
    for (change, reason, named) in [
        (unknown_plan, "PlanNotFound", "big"),
        (annotated("bellows.dev/add-ons", "logs"), "TemplateNotFound", "logs"),
        (
            json!({"spec": {"build": {"imageCredentialsName": "hub"}}}),
            "InvalidImageCredentials",
            "hub",
        ),
        (annotated(bellows_apps::keys::OVERRIDE, "{web"), "InvalidAnnotation", "proc-res-override"),
        (needs_mysql(), "ServiceNotFound", "mysql"),
    ] {
        let mut world = running_shop();
        world.patch(
            Kind::App,
            "shop/shop",
            with(change, json!({"spec": {"build": {"image": "shop:2"}}})),
        );
        world.run(600 * SECOND);
        assert_eq!(world.standing("shop"), format!("Failed {reason}"));
        assert!(world.summary("shop")["message"].as_str().unwrap().contains(named));
        assert_eq!(world.take_calls(), [""; 0]);
    }
}

#[test]
fn replicas_are_put_back_unless_an_autoscaler_has_them() {
    let mut world = running_shop();
    scale_by_another(&mut world, 7);
    world.settle();
    assert_eq!(world.deployment("shop")["spec"]["replicas"], 2);

    let bounds = json!({"minReplicas": 1, "maxReplicas": 9});
    let autoscaled = json!({"spec": {"processes": [{"name": "web", "autoscaling": bounds}]}});
    world.patch(Kind::App, "shop/shop", autoscaled);
    world.settle();
    assert_eq!(world.deployment("shop")["spec"]["replicas"], 2);
    scale_by_another(&mut world, 7);
    world.patch(Kind::App, "shop/shop", json!({"spec": {"build": {"image": "shop:2"}}}));
    world.settle();
    assert_eq!(world.deployment("shop")["spec"]["replicas"], 7);

    world.calls.clear();
    world.put(Kind::App, app("shop"));
    world.settle();
    assert_eq!(world.take_calls(), ["delete Autoscaler shop--web", "apply Deployment shop--web"]);
}

#[test]
fn a_removed_process_goes_after_its_successor_is_written() {
    let mut world = running_shop();
    world.patch(Kind::App, "shop/shop", json!({"spec": {"processes": [{"name": "api"}]}}));
    world.settle();
    let expected = [
        "apply Deployment shop--api",
        "apply Service shop--api",
        "delete Service shop--web",
        "delete Deployment shop--web",
    ];
    assert_eq!(world.take_calls(), expected);
}

#[test]
fn an_app_that_is_made_anew_waits_for_the_old_ones_objects_to_go() {
    let mut world = running_shop();
    world.delete(Kind::App, "shop/shop");
    world.put(Kind::App, app("shop"));
    world.settle();
    assert_eq!(
        (world.standing("shop").as_str(), world.take_calls().len()),
        ("Failed NameTaken", 0)
    );
    world.collect_garbage();
    world.settle();
    assert_eq!(world.standing("shop"), "Running Deployed");
}

#[test]
fn only_a_stuck_pod_of_the_new_revision_fails_the_app() {
    let mut world = running_shop();
    let stuck = json!([{"name": "web", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]);
    let add_pod = |world: &mut World, name: &str| {
        let own = json!({"metadata": {"name": name, "namespace": "shop"},
                         "status": {"phase": "Pending", "containerStatuses": stuck}});
        let pod = with(world.deployment("shop")["spec"]["template"].clone(), own);
        world.put(Kind::Pod, pod);
    };
    add_pod(&mut world, "old");
    world.is_held = true;
    world.patch(Kind::App, "shop/shop", json!({"spec": {"build": {"image": "shop:2"}}}));
    world.settle();
    assert_eq!(world.standing("shop"), "Pending RollingOut");
    add_pod(&mut world, "new");
    world.settle();
    assert_eq!(world.standing("shop"), "Failed ReplicaFailure");
}

#[test]
fn autoscaling_starts_from_its_minimum_even_for_a_process_that_was_stopped() {
    let mut world = running_shop();
    world.patch(
        Kind::App,
        "shop/shop",
        json!({"spec": {"processes": [{"name": "web", "replicas": 0}]}}),
    );
    world.settle();
    let process = json!({"name": "web", "autoscaling": {"minReplicas": 3, "maxReplicas": 9}});
    for name in ["shop", "new"] {
        world.put(Kind::App, with(app(name), json!({"spec": {"processes": [process]}})));
        world.settle();
        assert_eq!(world.deployment(name)["spec"]["replicas"], 3);
    }
}

#[test]
fn old_pods_can_pull_until_they_are_replaced_but_no_other_registry_gets_the_password() {
    for (image, kept) in [("r.example/next:1", true), ("other.example/next:1", false)] {
        let mut world = World::new();
        let login = json!({"username": "u", "password": "p"});
        world.put(
            Kind::Secret,
            json!({"metadata": {"name": "hub", "namespace": "shop"}, "stringData": login}),
        );
        let build = json!({"image": "r.example/shop:1", "imageCredentialsName": "hub"});
        world.put(Kind::App, with(app("shop"), json!({"spec": {"build": build}})));
        world.settle();
        world.patch(
            Kind::App,
            "shop/shop",
            with(hook(), json!({"spec": {"build": {"image": image}}})),
        );
        world.settle();
        let config =
            &world.get(Kind::Secret, "shop/shop--dockerconfigjson")["data"][".dockerconfigjson"];
        let config = BASE64_STANDARD.decode(config.as_str().unwrap()).unwrap();
        assert_eq!(String::from_utf8(config).unwrap().contains("r.example/shop\""), kept);
    }
}

#[test]
fn an_app_whose_look_crashes_is_tried_again_and_holds_up_no_other() {
    let mut operator = bellows_apps::operator::Operator::new(Default::default());
    for name in ["bad", "good"] {
        operator.apply(Kind::App, &app(name)).unwrap();
    }
    let names = |jobs: Vec<bellows_apps::operator::Job>| {
        jobs.iter().map(|job| job.target.key.name.to_string()).collect::<Vec<_>>()
    };

    let jobs = operator
        .plan_guarded(Default::default(), |key, look| (&*key.name != "bad").then(look).is_some());

    assert_eq!(names(jobs), ["good"]);
    assert_eq!(names(operator.plan(operator.due().unwrap())), ["bad"]);
}
