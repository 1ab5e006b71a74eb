//! Shadow mode, and others that scale the same target or pods.

use bellows_model::{Key, Time};
use bellows_replicas::DriverKind::{Autoscaler, HorizontalPodAutoscaler};
use bellows_replicas::{Driver, DriverKind, Drivers, Neighbours, TargetId};
use serde_json::json;

use crate::build::{limited, pod};
use crate::world::{NOTHING, queue};

fn driver(kind: DriverKind, name: &str) -> Driver {
    Driver { kind, key: Key::new("shop", name) }
}

fn deployment(name: &str) -> TargetId {
    TargetId { group: "apps".into(), kind: "Deployment".into(), name: name.into() }
}

fn around(drivers: &Drivers, own: &Driver) -> Neighbours {
    drivers.around(own, &deployment("web"), &[&pod().member])
}

#[test]
fn an_hpa_outranks_every_autoscaler_and_the_oldest_of_those_the_rest() {
    let (old, new) = (driver(Autoscaler, "z"), driver(Autoscaler, "a"));
    let hpa = driver(HorizontalPodAutoscaler, "hpa");
    let mut drivers = Drivers::default();
    drivers.apply(new.clone(), deployment("web"), Time::from_seconds(2), None);
    drivers.apply(old.clone(), deployment("web"), Time::from_seconds(1), Some(3));
    assert_eq!(around(&drivers, &old), Neighbours::default());
    assert_eq!(around(&drivers, &new), Neighbours { rival: Some(old.clone()), ..<_>::default() });

    drivers.apply(hpa.clone(), deployment("web"), Time::from_seconds(3), Some(7));
    let outranked = Neighbours { rival: Some(hpa.clone()), hpa_replicas: Some(7), overlap: None };
    assert_eq!(around(&drivers, &old), outranked);

    drivers.apply(hpa, deployment("other"), Time::from_seconds(3), Some(7));
    drivers.remove(&old);
    assert_eq!(around(&drivers, &new), Neighbours::default());
}

#[test]
fn an_overlap_needs_the_same_namespace_the_same_pods_and_another_target() {
    for (namespace, target, selector, overlaps) in [
        ("shop", "canary", "app=web", true),
        ("shop", "canary", "app=api", false),
        ("shop", "web", "app=web", false),
        ("bank", "canary", "app=web", false),
    ] {
        let other = Driver { kind: HorizontalPodAutoscaler, key: Key::new(namespace, "other") };
        let mut drivers = Drivers::default();
        drivers.apply(other.clone(), deployment(target), Time::default(), None);
        drivers.set_selector(&other, selector.parse().ok());
        // A new status of the other does not lose its selector.
        drivers.apply(other.clone(), deployment(target), Time::default(), Some(2));
        let overlap = around(&drivers, &driver(Autoscaler, "own")).overlap;
        assert_eq!(overlap, overlaps.then_some(other), "{namespace} {target} {selector}");
    }
}

#[test]
fn nothing_is_written_while_a_rival_drives_the_target() {
    for spec in [json!({}), json!({"maxReplicas": 2}), json!({"pause": {"replicas": 9}})] {
        let mut world = queue(4, 80).with(spec);
        world.neighbours.rival = Some(driver(HorizontalPodAutoscaler, "old"));
        assert_eq!(world.run(60), NOTHING);
        assert_eq!(world.condition("AbleToScale"), "False TargetAlreadyDriven");
        assert!(world.message("AbleToScale").starts_with("HorizontalPodAutoscaler old "));
        assert_eq!(world.event_names(), ["TargetAlreadyDriven"]);

        world.neighbours.rival = None;
        assert_ne!(world.pass(), 4);
    }
}

#[test]
fn the_writes_of_a_rival_use_up_the_policies_of_its_successor() {
    let mut world = queue(10, 10).with(limited("scaleDown", "Pods", 2));
    world.neighbours.rival = Some(driver(HorizontalPodAutoscaler, "old"));
    world.pass();
    world.resize(8).neighbours.rival = None;
    assert_eq!((world.run(585), world.pass()), (vec![], 6));
}

#[test]
fn an_overlap_stops_scaling_unless_owners_tell_the_pods_apart() {
    let custom = json!({"apiVersion": "example.com/v1", "kind": "Rollout"});
    for (spec, expected, active) in [
        (json!({}), 4, "False AmbiguousSelector"),
        (json!({"semantics": "Corrected"}), 8, "True ValidMetricFound"),
        (json!({"semantics": "Corrected", "scaleTargetRef": custom}), 4, "False AmbiguousSelector"),
    ] {
        let mut world = queue(4, 80).with(spec);
        world.neighbours.overlap = Some(driver(Autoscaler, "canary"));
        assert_eq!((world.pass(), world.condition("ScalingActive")), (expected, active.into()));
    }
}

#[test]
fn a_shadow_reports_its_count_beside_that_of_the_hpa() {
    let mut world = queue(4, 60).with(json!({"mode": "Shadow"}));
    world.neighbours.rival = Some(driver(HorizontalPodAutoscaler, "old"));
    world.neighbours.hpa_replicas = Some(5);
    assert_eq!(world.run(60), NOTHING);
    assert_eq!((world.status().desired_replicas, world.status().hpa_replicas), (Some(6), Some(5)));
    assert_eq!(world.condition("AbleToScale"), "False ShadowMode");
    assert_eq!(world.event_names(), ["ShadowMode"]);

    world.neighbours.hpa_replicas = Some(6);
    world.pass();
    assert_eq!(world.events, []);
}

#[test]
fn a_shadow_neither_puts_its_target_to_sleep_nor_wakes_it() {
    let spec = json!({"mode": "Shadow", "scaleToZero": {"cooldownSeconds": 0}});
    for (replicas, load, wanted) in [(3, 0, 0), (0, 50, 1)] {
        let mut world = queue(replicas, load).with(spec.clone());
        assert_eq!(world.run(60), NOTHING);
        assert_eq!(world.status().desired_replicas, Some(wanted));
    }
}
