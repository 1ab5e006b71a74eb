//! Buying for the pods that an autoscaler is about to ask for.

use std::time::Duration;

use bellows_engine::{Consolidation, Event, Task};
use bellows_model::{Forecast, Key, Kind, Object, Owner, Quota, Requirement, Verdict, Workload};

use crate::world::*;

/// How long the world's machines take until their nodes are ready.
const BOOT_TIME: Duration = seconds(35);

/// Each needs a machine to itself.
fn replica() -> PodBuilder {
    pod().cores(3)
}

/// Two machines with a replica of `web` each.
fn serving() -> World {
    let world = workers().with(|it| it.scale_up.boot_time = BOOT_TIME).nodes(2);
    world.running("workers-1", "web", replica()).running("workers-2", "web", replica())
}

/// A forecast for `web` that stands for a day. Each step is so many seconds from now, and a count.
fn climb(world: &World, replicas: u32, steps: &[(u64, u32)]) -> Forecast {
    Forecast {
        target: Key::new(NAMESPACE, "web"),
        kind: Some(Kind::ReplicaSet),
        selector: [Requirement::equals("app", "web")].into_iter().collect(),
        replicas,
        steps: steps.iter().map(|&(after, count)| (world.now + seconds(after), count)).collect(),
        expires: world.now + minutes(24 * 60),
    }
}

fn send(world: &mut World, sender: &str, forecast: Option<Forecast>) {
    world.tell(Event::Forecast(Key::new(NAMESPACE, sender), forecast));
}

fn announce(world: &mut World, replicas: u32, steps: &[(u64, u32)]) {
    let forecast = climb(world, replicas, steps);
    send(world, "scaler", Some(forecast));
}

/// How many machines are bought at once for a step to six replicas.
fn bought_ahead(world: World, change: impl FnOnce(&mut Forecast)) -> u32 {
    let mut world = world.start();
    let mut forecast = climb(&world, 2, &[(15, 6)]);
    change(&mut forecast);
    send(&mut world, "scaler", Some(forecast));
    world.run(seconds(1));
    world.bought()
}

fn unchanged(_: &mut Forecast) {}

fn plans(world: &World) -> usize {
    world.tasks.iter().filter(|(_, task)| *task == Task::Grow).count()
}

/// Doubles `web` from 2 to 16 as an autoscaler would, and says how long its last pods wait.
fn wait_after_last_step(world: &mut World, period: u64) -> Duration {
    let counts = [4, 8, 16];
    let mut forecast = climb(world, 2, &[(0, 4), (period, 8), (2 * period, 16)]);
    for count in counts {
        let (at, _) = forecast.steps.remove(0);
        world.run(at.since(world.now));
        world.deploy("web", count, replica());
        forecast.replicas = count;
        send(world, "scaler", Some(forecast.clone()).filter(|it| !it.steps.is_empty()));
    }
    let last_step = world.now;
    world.run_until(|world| world.ready_pods("web") == 16);
    world.now.since(last_step)
}

#[test]
fn the_last_pods_of_a_climb_find_their_machines_and_none_is_bought_twice() {
    for (proactive, period) in [(false, 20), (false, 90), (true, 20), (true, 90)] {
        let mut world = serving().with(|it| it.scale_up.proactive = proactive).start();
        let wait = wait_after_last_step(&mut world, period);
        world.run(minutes(2));
        assert_eq!((wait < seconds(3), world.bought()), (true, 14), "{}", world.story());
        world.run(minutes(15));
        world.assert_at_rest();
    }
}

#[test]
fn without_look_ahead_the_last_pods_wait_for_a_boot() {
    let mut world = serving().with(|it| it.scale_up.look_ahead = false).start();
    assert!(wait_after_last_step(&mut world, 20) >= BOOT_TIME);
    assert_eq!(world.bought(), 14);
}

#[test]
fn a_step_is_bought_for_when_it_is_one_boot_time_away() {
    let mut world = serving().start();
    announce(&mut world, 2, &[(100, 5), (400, 9)]);
    assert_eq!(world.time_to(Call::Order).as_secs(), 65);
    assert_eq!(world.orders(), [("workers", 3)]);
}

#[test]
fn the_measured_boot_time_replaces_the_assumed_one() {
    for assumed in [seconds(1), minutes(5)] {
        let mut world = serving().with(|it| it.scale_up.boot_time = assumed).start();
        world.deploy("web", 3, replica());
        world.run(minutes(2));
        announce(&mut world, 3, &[(100, 5)]);
        assert_eq!(world.time_to(Call::Order).as_secs(), 64, "{}", world.story());
    }
}

#[test]
fn the_boot_time_is_that_of_the_group_that_runs_the_pods() {
    let on = |group| replica().selecting("group", group);
    for (group, boot_time) in [("quick", 35), ("slow", 205)] {
        let mut world = world().group("quick", cores(4)).group("slow", cores(4));
        world.cloud("slow").boot = seconds(200);
        world.create(on("quick"));
        world.create(on("slow"));
        world.deploy("web", 1, on(group));
        let mut world = world.start();
        world.run(minutes(5));
        announce(&mut world, 1, &[(300, 2)]);
        assert_eq!(world.time_to(Call::Order).as_secs(), 299 - boot_time, "{}", world.story());
    }
}

#[test]
fn the_order_names_the_climb() {
    let mut world = serving().start();
    world.deploy("web", 3, replica());
    world.run(seconds(1));
    announce(&mut world, 3, &[(15, 7)]);
    world.run(seconds(1));
    let said = world.said("ScaledUpGroup");
    assert!(said[0].ends_with("for 1 pod"), "{said:?}");
    assert!(said[1].ends_with(&format!(") for 4 pods ahead of the climb of {NAMESPACE}/web")));
}

#[test]
fn two_senders_for_one_target_are_counted_once() {
    let mut world = serving().start();
    for (sender, count) in [("autoscaler", 6), ("hpa", 5)] {
        let forecast = climb(&world, 2, &[(15, count)]);
        send(&mut world, sender, Some(forecast));
    }
    world.run(minutes(1));
    assert_eq!(world.bought(), 4);
    send(&mut world, "autoscaler", None);
    world.run(minutes(30));
    assert_eq!(world.size("workers"), 5, "{}", world.story());
}

#[test]
fn pods_that_proactive_scale_up_expects_are_not_expected_again() {
    let mut world = workers().with(|it| it.scale_up.proactive = true);
    world.put(Object::Workload(workload(Kind::Deployment, "web", 2, replica())));
    assert_eq!(bought_ahead(world, |it| it.kind = Some(Kind::Deployment)), 6);
}

#[test]
fn a_renewal_causes_no_plan_and_puts_off_the_lapse() {
    let mut world = serving().start();
    let mut forecast = climb(&world, 2, &[(15, 4)]);
    let mut renew_for = |world: &mut World, rounds| {
        for _ in 0..rounds {
            forecast.expires = world.now + seconds(45);
            send(world, "scaler", Some(forecast.clone()));
            send(world, "another", None);
            world.run(seconds(15));
        }
    };
    renew_for(&mut world, 20);
    let before = plans(&world);
    renew_for(&mut world, 200);
    assert_eq!((plans(&world), world.size("workers")), (before, 4), "{}", world.story());

    world.run(minutes(12));
    assert_eq!(world.size("workers"), 2, "{}", world.story());
    world.assert_at_rest();
}

#[test]
fn machines_stay_while_the_climb_stands_and_are_unneeded_once_it_is_withdrawn() {
    let mut world = serving().with(|it| {
        // The measured boot time is far shorter, which puts the step beyond the horizon again.
        it.scale_up.boot_time = minutes(60);
        it.consolidation = Some(Consolidation::default());
    });
    world = world.start();
    announce(&mut world, 2, &[(3000, 6)]);
    world.run(minutes(45));
    assert_eq!((world.bought(), world.count(Call::Candidate)), (4, 0), "{}", world.story());
    assert_eq!((world.count(Call::Mark), world.said("ScaleUpDidNotHelp").len()), (0, 0));

    send(&mut world, "scaler", None);
    assert_eq!(world.time_to(Call::Release).as_secs() / 60, 10);
    world.run(minutes(5));
    assert_eq!((world.size("workers"), world.evictions().len()), (2, 0));
    world.assert_at_rest();
}

#[test]
fn a_lower_recommendation_gives_up_only_what_is_above_it() {
    let mut world = serving().start();
    announce(&mut world, 2, &[(15, 8)]);
    world.run(seconds(5));
    announce(&mut world, 2, &[(10, 5)]);
    world.run(minutes(30));
    assert_eq!((world.bought(), world.size("workers")), (6, 5), "{}", world.story());
}

#[test]
fn a_target_that_stops_creating_pods_loses_its_machines_until_it_goes_on() {
    let mut world = serving().start();
    for given in 3..20 {
        announce(&mut world, given, &[(15, 20)]);
        world.run(minutes(1));
    }
    assert_eq!((world.bought(), world.size("workers")), (18, 2), "{}", world.story());

    world.deploy("web", 3, replica());
    world.run(seconds(5));
    assert_eq!(world.size("workers"), 20, "{}", world.story());
}

#[test]
fn a_restart_buys_nothing_twice() {
    let mut world = serving().start();
    for _ in 0..4 {
        announce(&mut world, 2, &[(15, 6)]);
        world.run(seconds(15));
        world.restart();
    }
    assert_eq!(world.orders(), [("workers", 4)]);
}

#[test]
fn the_injection_limit_and_quotas_cap_the_pods_ahead() {
    let limited = serving().with(|it| it.scale_up.injection_limit = 3);
    assert_eq!(bought_ahead(limited, |it| it.steps[0].1 = u32::MAX), 3);

    let mut world = serving();
    let cpu = |amount: &str| vec![("requests.cpu".into(), amount.parse().unwrap())];
    let quota = Quota { key: Key::new(NAMESPACE, "team"), hard: cpu("13"), used: cpu("6") };
    world.put(Object::Quota(quota));
    assert_eq!(bought_ahead(world, unchanged), 2);
}

#[test]
fn the_shape_is_that_of_the_newest_own_pod_and_other_pods_are_not_counted() {
    let mut world = workers().nodes(1).running("workers-1", "web", pod().cores(1));
    world.run(seconds(5));
    world.land("workers-1", "web", pod().cores(2));
    world.run(seconds(5));
    world.create(pod().cores(1).label("app", "web").owned_by("Job", "probe").on("workers-1"));
    assert_eq!(bought_ahead(world, unchanged), 2);
}

#[test]
fn a_deployment_that_is_not_watched_is_known_by_its_replica_set() {
    let with_set = |change: fn(&mut Workload)| {
        let (name, uid) = ("web".into(), "web".into());
        let owner = Some(Owner { kind: "Deployment".into(), name, uid, built_in: true });
        let mut set = Workload { owner, ..workload(Kind::ReplicaSet, "web-set", 2, replica()) };
        change(&mut set);
        let mut world = workers();
        world.put(Object::Workload(set));
        bought_ahead(world, |it| it.kind = Some(Kind::Deployment))
    };
    assert_eq!(with_set(|_| {}), 6);
    assert_eq!(with_set(|set| set.held = true), 0);
    assert_eq!(with_set(|set| set.makes_claims = true), 0);
    assert_eq!(with_set(|set| set.priority_class = Some("low".into())), 0);
    assert_eq!(with_set(|set| set.owner = None), 0);
}

#[test]
fn gated_pods_buy_nothing_ahead() {
    let mut world = workers();
    world.create(replica().app("web").with(|pod| pod.verdict = Verdict::Gated));
    assert_eq!(bought_ahead(world, unchanged), 0);
}

#[test]
fn a_custom_target_with_no_steps_is_bought_the_pods_that_it_lacks() {
    let pool = |forecast: &mut Forecast| {
        (forecast.kind, forecast.replicas, forecast.steps) = (None, 4, Vec::new());
    };
    let mut world = workers().nodes(1);
    world.create(replica().label("app", "web").owned_by("Sandbox", "first").on("workers-1"));
    assert_eq!(bought_ahead(world, pool), 3);
    assert_eq!(bought_ahead(workers(), pool), 0, "nothing says what its pods are like");
}
