//! Spare room.

use bellows_engine::{BufferStatus, Effect};
use bellows_model::{Buffer, BufferSource, Key, Kind, Object, PodTemplate, Resources};

use crate::world::*;

/// The PodTemplate `unit`.
pub fn template(cores: i64) -> Object {
    let (key, pod) = (Key::new(NAMESPACE, "unit"), pod().cores(cores).build());
    Object::PodTemplate(PodTemplate { key, generation: 7, pod })
}

/// The buffer `spare`, of so many times [`template`].
pub fn buffer(replicas: u32) -> Buffer {
    Buffer {
        key: Key::new(NAMESPACE, "spare"),
        source: Some(BufferSource::Template("unit".into())),
        replicas: Some(replicas),
        ..Buffer::default()
    }
}

fn holding(mut world: World, buffer: Buffer) -> World {
    world.put(template(3));
    world.put(Object::Buffer(buffer));
    world.start()
}

fn reports(world: &World) -> Vec<&BufferStatus> {
    let reports = world.effects.iter().filter_map(|(_, effect)| match effect {
        Effect::ReportBuffer(_, status) => Some(status),
        _ => None,
    });
    reports.collect()
}

#[test]
fn a_buffer_buys_room_keeps_it_and_reports_once() {
    let mut world = holding(workers(), buffer(2));
    world.run(minutes(5));
    world.assert_at_rest();
    assert_eq!((world.bought(), world.size("workers")), (2, 2));
    let template = Some(("unit".into(), 7));
    assert_eq!(
        reports(&world),
        [&BufferStatus { generation: 0, replicas: 2, template, problem: None }]
    );
}

#[test]
fn room_that_a_real_pod_takes_is_bought_again() {
    let mut world = holding(workers().nodes(1), buffer(1));
    world.deploy("web", 1, pod().cores(3));
    world.run(seconds(1));
    assert_eq!((world.waiting(), world.bought()), (0, 1));
}

#[test]
fn a_buffer_keeps_its_node_from_the_first_survey_on() {
    let world = workers().nodes(1).with(|it| it.scale_down.unneeded_time = seconds(0));
    let mut world = holding(world, buffer(1));
    world.run(minutes(1));
    assert_eq!(world.count(Call::Mark), 0);
}

#[test]
fn a_smaller_or_deleted_buffer_gives_its_room_back() {
    let mut world = holding(workers().nodes(2), buffer(2));
    world.run(minutes(5));
    world.put(Object::Buffer(buffer(1)));
    assert_eq!(world.time_to(Call::Mark).as_secs(), 600);
    world.run(minutes(5));
    world.delete(Kind::CapacityBuffer, &buffer(1).key);
    assert_eq!(world.time_to(Call::Mark).as_secs(), 600);
}

#[test]
fn a_percentage_follows_its_workload() {
    let (group, kind, name) = ("apps".into(), "ReplicaSet".into(), "web".into());
    let source = Some(BufferSource::Workload { group, kind, name });
    let mut world = workers();
    world.deploy("web", 2, pod().cores(3));
    let mut world = holding(world, Buffer { source, percentage: Some(30), ..buffer(0) });
    assert_eq!(world.bought(), 2 + 1);
    world.deploy("web", 4, pod().cores(3));
    world.run(minutes(2));
    assert_eq!(world.bought(), 4 + 2);
}

#[test]
fn limits_cap_a_buffer() {
    let limits = Some(Resources::default().with(bellows_model::Resource::Cpu, 7000));
    assert_eq!(holding(workers(), Buffer { limits, ..buffer(9) }).bought(), 2);
}

#[test]
fn a_buffer_that_cannot_be_read_says_why_and_buys_nothing() {
    let missing = Some(BufferSource::Template("other".into()));
    for (buffer, problem) in [
        (Buffer { source: missing, ..buffer(1) }, "the PodTemplate other cannot be found"),
        (Buffer { source: None, ..buffer(1) }, "set spec.podTemplateRef"),
        (Buffer { replicas: None, ..buffer(1) }, "set spec.replicas"),
        (Buffer { strategy: Some("standby".into()), ..buffer(1) }, "standby is not supported"),
    ] {
        let world = holding(workers(), buffer);
        assert!(reports(&world)[0].problem.as_ref().unwrap().contains(problem), "{problem}");
        assert_eq!(world.bought(), 0);
    }
}

#[test]
fn drains_that_keep_splitting_the_spare_room_stop_until_the_demand_changes() {
    // The small pod would fit beside the large one, but the scheduler prefers the empty node.
    let world = workers().nodes(3).running("workers-1", "large", pod().cores(3));
    let mut world = world.running("workers-2", "small", pod().cores(1));
    world.put(template(4));
    world.put(Object::Buffer(buffer(1)));
    let mut world = world.start();
    world.run(minutes(60));
    world.assert_at_rest();
    assert_eq!((world.bought(), world.said("ScaleDownDidNotHelp").len()), (2, 1));
    world.delete(Kind::CapacityBuffer, &buffer(1).key);
    world.run(minutes(30));
    assert_eq!(world.size("workers"), 1);
}

#[test]
fn a_buffer_of_expendable_priority_keeps_its_room() {
    let mut world = workers().nodes(1);
    let (key, pod) = (Key::new(NAMESPACE, "unit"), pod().cores(1).priority(-100).build());
    world.put(Object::PodTemplate(PodTemplate { key, generation: 1, pod }));
    world.put(Object::Buffer(buffer(1)));
    let mut world = world.start();
    world.run(minutes(60));
    assert_eq!((world.count(Call::Mark), world.bought()), (0, 0));
}

#[test]
fn an_enormous_buffer_gets_only_the_room_that_the_others_leave() {
    let mut world = workers().with(|it| it.scale_up.injection_limit = 5);
    world.put(Object::Buffer(Buffer { key: Key::new(NAMESPACE, "all"), ..buffer(u32::MAX) }));
    let mut world = holding(world, buffer(2));
    world.run(seconds(1));
    assert_eq!(reports(&world).iter().map(|it| it.replicas).collect::<Vec<_>>(), [3, 2]);
}
