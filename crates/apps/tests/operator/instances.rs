//! Binding and releasing instances.

use bellows_apps::keys;
use bellows_apps::operator::{Failure, Kind};
use serde_json::{Value, json};

use crate::objects::*;
use crate::world::{Fault, SECOND, World};

const DB: &str = "bellows-credentials/db";

fn pool_of(instance: Value) -> World {
    let mut world = World::new();
    world.put(Kind::AddOnService, mysql());
    world.put(Kind::Secret, instance);
    world
}

fn add(world: &mut World, name: &str) {
    world.put(Kind::App, with(app(name), needs_mysql()));
}

fn holder(world: &World) -> &Value {
    &world.get(Kind::Secret, DB)["metadata"]["annotations"][keys::BOUND_TO]
}

#[test]
fn the_loser_of_a_race_gets_the_instance_only_when_the_winners_objects_are_gone() {
    let mut world = pool_of(instance("db"));
    world.faults.insert(Kind::Secret, [Fault::LostReply].into());
    ["first", "second"].iter().for_each(|name| add(&mut world, name));
    world.run(60 * SECOND);
    assert_eq!(world.standing("first"), "Running Deployed");
    assert_eq!(world.standing("second"), "Failed InsufficientResource");

    world.delete(Kind::App, "first/first");
    world.run(3600 * SECOND);
    assert_eq!(holder(&world), "first/first");
    world.collect_garbage();
    world.settle();
    assert_eq!(world.standing("second"), "Running Deployed");
}

#[test]
fn an_instance_that_is_not_recyclable_is_retired() {
    let mut world = pool_of(with(instance("db"), annotated(keys::RECYCLABLE, "false")));
    add(&mut world, "shop");
    world.settle();
    world.put(Kind::App, app("shop"));
    add(&mut world, "next");
    world.settle();
    assert_eq!(world.standing("next"), "Failed InsufficientResource");
    let counts = json!({"free": 0, "bound": 0, "retired": 1, "observedGeneration": 1});
    assert_eq!(world.get(Kind::AddOnService, "mysql")["status"], counts);
}

#[test]
fn an_instance_waits_ten_minutes_for_a_holder_that_was_never_seen() {
    let mut world = pool_of(with(instance("db"), annotated(keys::BOUND_TO, "shop/shop")));
    world.run(599 * SECOND);
    assert_eq!(holder(&world), "shop/shop");
    world.run(2 * SECOND);
    assert_eq!(*holder(&world), Value::Null);
}

#[test]
fn a_replaced_secret_goes_back_to_the_app_that_runs_with_it_and_rolls_its_pods() {
    let mut world = pool_of(instance("db"));
    add(&mut world, "shop");
    world.settle();
    add(&mut world, "another");
    world.settle();
    world.calls.clear();
    world.faults.insert(Kind::Secret, [Fault::Answer(Failure::Doubtful("slow".into()))].into());
    world.put(Kind::Secret, with(instance("db"), json!({"stringData": {"password": "new"}})));
    world.run(60 * SECOND);
    let expected = [
        "bind Secret db",
        "bind Secret db",
        "apply Secret shop--addon-mysql",
        "apply Deployment shop--web",
    ];
    assert_eq!(world.take_calls(), expected);
    assert_eq!(holder(&world), "shop/shop");
}

#[test]
fn an_app_whose_instance_is_deleted_gets_no_other() {
    let mut world = pool_of(instance("db"));
    add(&mut world, "shop");
    world.settle();
    world.calls.clear();
    world.put(Kind::Secret, instance("spare"));
    world.delete(Kind::Secret, DB);
    world.settle();
    assert_eq!(
        (world.standing("shop").as_str(), world.take_calls().len()),
        ("Failed InvalidInstance", 0)
    );
}

#[test]
fn two_apps_of_one_namespace_keep_separate_tls_secrets() {
    let mut world = pool_of(instance("db"));
    world.put(Kind::Secret, instance("spare"));
    for name in ["one", "two"] {
        let beside = json!({"metadata": {"namespace": "one"}});
        world.put(Kind::App, with(with(app(name), needs_mysql()), beside));
    }
    world.settle();
    let volume = |world: &World, name: &str| {
        let pod = &world.get(Kind::Deployment, &format!("one/{name}--web"))["spec"]["template"];
        pod["spec"]["volumes"][0]["secret"]["secretName"].clone()
    };
    assert_eq!(volume(&world, "one"), "bkapp-addons-certs-mysql");
    world.delete(Kind::App, "one/one");
    world.collect_garbage();
    world.restart();
    world.settle();
    assert_eq!(volume(&world, "two"), "two--bkapp-addons-certs-mysql");
}
