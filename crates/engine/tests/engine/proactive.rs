//! Buying for pods that a workload has asked for and that do not exist yet.

use bellows_engine::Sight;
use bellows_model::{Key, Kind, Object, Owner, Quota, Verdict, Workload};

use crate::world::*;

fn proactive() -> World {
    workers().with(|it| it.scale_up.proactive = true)
}

/// Asks for three pods that need a machine each.
fn web(kind: Kind) -> Workload {
    workload(kind, "web", 3, pod().cores(3))
}

fn bought_for(world: World, workload: Workload) -> u32 {
    let mut world = world.start();
    world.put(Object::Workload(workload));
    world.run(seconds(1));
    world.bought()
}

#[test]
fn a_deployment_a_stateful_set_and_a_job_are_bought_for_on_request() {
    for kind in [Kind::Deployment, Kind::StatefulSet, Kind::Job] {
        assert_eq!((bought_for(proactive(), web(kind)), bought_for(workers(), web(kind))), (3, 0));
    }
}

#[test]
fn a_paused_rollout_or_an_ordered_stateful_set_buys_nothing() {
    for kind in [Kind::Deployment, Kind::StatefulSet] {
        assert_eq!(bought_for(proactive(), Workload { held: true, ..web(kind) }), 0);
    }
}

#[test]
fn gated_pods_buy_nothing_whether_the_template_or_a_webhook_gates_them() {
    let mut gated = web(Kind::Job);
    gated.template.as_mut().unwrap().verdict = Verdict::Gated;
    assert_eq!(bought_for(proactive(), gated), 0);
    let mut world = proactive();
    world.create(pod().cores(3).owned_by("Job", "web").with(|pod| pod.verdict = Verdict::Gated));
    assert_eq!(bought_for(world, web(Kind::Job)), 0);
}

#[test]
fn only_the_pods_that_a_quota_admits_are_bought_for() {
    let mut world = proactive();
    let cpu = |amount: &str| vec![("requests.cpu".into(), amount.parse().unwrap())];
    let quota = Quota { key: Key::new(NAMESPACE, "team"), hard: cpu("10"), used: cpu("3") };
    world.put(Object::Quota(quota));
    assert_eq!(bought_for(world, web(Kind::Deployment)), 2);
}

#[test]
fn nothing_is_expected_while_quotas_cannot_be_seen() {
    let mut world = proactive();
    world.break_watch(Kind::ResourceQuota, Sight::Forbidden);
    assert_eq!(bought_for(world, web(Kind::Deployment)), 0);
}

#[test]
fn the_injection_limit_caps_expected_pods() {
    assert_eq!(
        bought_for(proactive().with(|it| it.scale_up.injection_limit = 2), web(Kind::Job)),
        2
    );
}

#[test]
fn the_new_pod_delay_holds_for_expected_pods() {
    let mut world = proactive().with(|it| it.scale_up.new_pod_delay = seconds(30)).start();
    world.put(Object::Workload(web(Kind::Deployment)));
    assert_eq!(world.time_to(Call::Order).as_secs(), 30);
}

#[test]
fn expected_pods_take_the_shape_of_a_live_sibling() {
    let mut world = proactive().nodes(1);
    world.create(pod().cores(3).owned_by("Job", "web").on("workers-1"));
    assert_eq!(bought_for(world, workload(Kind::Job, "web", 3, pod().cores(1))), 2);
}

#[test]
fn demand_is_counted_once_as_the_real_pods_appear() {
    for is_set_seen_first in [true, false] {
        let mut world = proactive().start();
        world.put(Object::Workload(web(Kind::Deployment)));
        let owner = Owner {
            kind: "Deployment".into(),
            name: "web".into(),
            uid: "web".into(),
            built_in: true,
        };
        let key = Key::new(NAMESPACE, "web-set");
        let set =
            Workload { key, uid: "web-set".into(), owner: Some(owner), ..web(Kind::ReplicaSet) };
        for _ in 0..3 {
            if is_set_seen_first {
                world.put(Object::Workload(set.clone()));
            }
            world.run(seconds(2));
            world.create(pod().cores(3).label("app", "web").owned_by("ReplicaSet", "web-set"));
        }
        world.put(Object::Workload(set));
        world.run(minutes(5));
        assert_eq!((world.orders(), world.waiting()), (vec![("workers", 3)], 0));
        world.assert_at_rest();
    }
}

#[test]
fn pods_that_never_come_expire_and_their_machines_go() {
    let mut world = proactive().start();
    world.put(Object::Workload(web(Kind::Deployment)));
    world.run(minutes(15));
    assert_eq!((world.bought(), world.size("workers")), (3, 0), "{}", world.story());
    world.assert_at_rest();
}

#[test]
fn a_sibling_from_before_the_template_changed_does_not_give_the_shape() {
    let mut world = proactive().nodes(1);
    world.create(pod().cores(3).owned_by("StatefulSet", "web").on("workers-1"));
    world.put(Object::Workload(workload(Kind::StatefulSet, "web", 1, pod().cores(3))));
    let mut world = world.start();
    world.run(seconds(5));
    world.put(Object::Workload(workload(Kind::StatefulSet, "web", 6, pod().millicores(100))));
    world.run(seconds(5));
    assert_eq!(world.bought(), 0);
}

#[test]
fn an_enormous_workload_leaves_the_others_their_expected_pods() {
    let mut world = proactive().with(|it| it.scale_up.injection_limit = 5).start();
    world.put(Object::Workload(workload(Kind::Job, "all", u32::MAX, pod().cores(99))));
    world.put(Object::Workload(web(Kind::Job)));
    world.run(seconds(1));
    assert_eq!(world.bought(), 3);
}
