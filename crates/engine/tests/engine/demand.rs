//! Which pods machines are bought for, and from when on.

use bellows_engine::{Event, Settings, Sight};
use bellows_model::{Key, Kind, Object, Verdict};

use crate::world::*;

/// One full node, and a scheduler that has not got to any pod yet.
fn before_any_verdict(settings: impl FnOnce(&mut Settings)) -> World {
    let mut world = workers().nodes(1).running("workers-1", "old", pod().cores(4)).with(settings);
    world.habits.schedules = false;
    world.start()
}

fn of_scheduler(name: &str) -> PodBuilder {
    pod().cores(3).shaped(|shape| shape.scheduler = Some(name.into()))
}

/// How many machines are bought for a pod before the scheduler's verdict, and how many after it.
fn bought_around_verdict(mut world: World, pod: PodBuilder) -> (u32, u32) {
    let name = world.create(pod);
    world.run(seconds(10));
    let before = world.bought();
    world.edit_pod(&name, |pod| pod.verdict = Verdict::Unschedulable);
    world.run(seconds(1));
    (before, world.bought() - before)
}

#[test]
fn an_untried_pod_that_fits_nowhere_is_ordered_for() {
    assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), pod().cores(3)), (1, 0));
}

#[test]
fn a_pod_that_could_preempt_waits_for_the_verdict() {
    let urgent = pod().cores(3).priority(10);
    let meek = urgent.clone().shaped(|shape| shape.never_preempts = true);
    assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), urgent), (0, 1));
    assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), meek), (1, 0));
}

#[test]
fn another_schedulers_pod_waits_for_its_verdict_unless_that_is_bypassed() {
    assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), of_scheduler("batch")), (0, 1));
    let world = before_any_verdict(|it| it.scale_up.bypassed_schedulers = vec!["batch".into()]);
    assert_eq!(bought_around_verdict(world, of_scheduler("batch")), (1, 0));
}

#[test]
fn only_allowed_schedulers_make_demand() {
    let world = || before_any_verdict(|it| it.scale_up.allowed_schedulers = vec!["batch".into()]);
    assert_eq!(bought_around_verdict(world(), pod().cores(3)), (0, 0));
    assert_eq!(bought_around_verdict(world(), of_scheduler("batch")), (0, 1));
}

#[test]
fn a_gated_pod_buys_nothing_until_its_gates_are_lifted() {
    let gated = pod().cores(3).with(|pod| pod.verdict = Verdict::Gated);
    assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), gated), (0, 1));
}

#[test]
fn expendable_daemon_and_terminating_pods_buy_nothing() {
    let terminating = pod().with(|pod| pod.deleted = Some(pod.created));
    for pod in [pod().priority(-11), pod().daemon("agent"), terminating] {
        assert_eq!(bought_around_verdict(before_any_verdict(|_| {}), pod.cores(3)), (0, 0));
    }
}

#[test]
fn a_nominated_pod_buys_nothing_and_holds_its_room() {
    let mut world = before_any_verdict(|_| {});
    world.create(pod().cores(3).with(|pod| pod.nominated_node = Some("workers-1".into())));
    world.run(seconds(5));
    world.deploy("old", 0, pod());
    world.run(seconds(5));
    assert_eq!(world.bought(), 0);
    assert_eq!(bought_around_verdict(world, pod().cores(3)), (1, 0));
}

#[test]
fn a_new_pod_waits_out_the_longer_of_the_flag_and_its_annotation() {
    for (flag, annotation, wait) in [(30, None, 30), (30, Some(5), 30), (0, Some(90), 90)] {
        let mut world = workers().with(|it| it.scale_up.new_pod_delay = seconds(flag)).start();
        world.create(pod().cores(3).with(|pod| pod.scale_up_delay = annotation.map(seconds)));
        let waited = world.time_to(Call::Order);
        assert!((seconds(wait)..seconds(wait + 2)).contains(&waited), "{waited:?}");
    }
}

#[test]
fn a_pod_that_goes_within_its_delay_buys_nothing() {
    let mut world = workers().with(|it| it.scale_up.new_pod_delay = seconds(30)).start();
    let name = world.create(pod().cores(3));
    world.run(seconds(29));
    world.delete(Kind::Pod, &Key::new(NAMESPACE, name));
    world.run(minutes(1));
    assert_eq!(world.bought(), 0);
}

#[test]
fn lifting_the_delay_annotation_counts_at_once() {
    let mut world = workers().start();
    let name = world.create(pod().cores(3).with(|pod| pod.scale_up_delay = Some(minutes(30))));
    world.run(minutes(1));
    world.edit_pod(&name, |pod| pod.scale_up_delay = None);
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn an_interruption_taint_turns_a_nodes_pods_into_demand_once() {
    let world = workers().nodes(1).running("workers-1", "web", pod().cores(3));
    let mut world = world.with(|it| it.nodes.interruption_taints = vec!["spot".into()]).start();
    world.taint("workers-1", "spot");
    assert!(world.time_to(Call::Order) < millis(100));
    world.run(seconds(10));
    world.destroy("workers", "workers-1");
    world.run(minutes(5));
    assert_eq!((world.bought(), world.ready_pods("web")), (1, 1));
}

#[test]
fn an_interrupted_node_buys_nothing_for_pods_that_fit_elsewhere_or_will_not_return() {
    let mut world = workers().nodes(2).running("workers-1", "web", pod().cores(2));
    world.create(pod().cores(2).unowned().on("workers-1"));
    world.land("workers-2", "db", pod().cores(2));
    let mut world = world.with(|it| it.nodes.interruption_taints = vec!["spot".into()]).start();
    world.taint("workers-1", "spot");
    world.run(minutes(2));
    assert_eq!(world.bought(), 0);
}

#[test]
fn nothing_is_bought_while_a_relist_shows_a_new_pod_beside_the_one_it_replaced() {
    let mut world = workers().nodes(1);
    world.habits.schedules = false;
    let old = world.create(pod().cores(3).on("workers-1"));
    let mut world = world.start();
    world.break_watch(Kind::Pod, Sight::Listing);
    world.run(seconds(1));
    world.delete(Kind::Pod, &Key::new(NAMESPACE, old));
    let new = world.create(pod().cores(3));
    world.tell(Event::Applied(Object::Pod(world.pod(&new).clone())));
    world.run(seconds(20));
    world.mend_watch(Kind::Pod);
    world.run(seconds(20));
    assert_eq!(world.bought(), 0);
    world.create(pod().cores(3));
    assert!(world.time_to(Call::Order) < seconds(1));
}

#[test]
fn an_interruption_buys_nothing_for_another_schedulers_pod() {
    let foreign = pod().cores(3).shaped(|shape| shape.scheduler = Some("batch".into()));
    let world = workers().nodes(1).running("workers-1", "web", foreign);
    let mut world = world.with(|it| it.nodes.interruption_taints = vec!["spot".into()]).start();
    world.taint("workers-1", "spot");
    world.run(minutes(1));
    assert_eq!(world.bought(), 0);
}

#[test]
fn a_pod_that_tolerates_a_leaving_node_waits_for_the_schedulers_verdict() {
    for (pod, bought) in [(pod().cores(3), 1), (pod().cores(3).tolerating("spot"), 0)] {
        let mut world = workers().nodes(1);
        world.settings.nodes.interruption_taints = vec!["spot".into()];
        world.habits.schedules = false;
        world.taint("workers-1", "spot");
        world.create(pod);
        assert_eq!(world.start().bought(), bought);
    }
}
