//! The generated clusters.

use std::sync::Arc;

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_model::{
    Claim, CsiNode, CsiVolume, GIB, Key, Labels, Object, PodTerm, Requirement, StorageClass, Volume,
};
use bellows_nodes::fixtures::{Fixture, PodBuilder, cluster, cores, of_app, pod};
use bellows_nodes::{NodeRules, Seat, Template};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const ZONES: [&str; 3] = ["a", "b", "c"];
/// Each kind of machine: its pool, cores and GiB.
const KINDS: [(&str, i64, i64); 4] =
    [("general", 8, 32), ("general", 16, 32), ("general", 32, 128), ("memory", 16, 128)];
/// Nodes come in blocks of this many, which all run the same apps. It is also the pods a node.
const BLOCK: usize = 30;
const DAEMONS: usize = 2;
const WAITING_SHAPES: usize = 200;
const DRIVER: &str = "disk.example.com";

fn group_id(kind: usize, zone: usize) -> String {
    let (pool, size, _) = KINDS[kind];
    format!("{pool}-{size}-{}", ZONES[zone % ZONES.len()])
}

/// A dozen zonal groups, whose nodes have about this share of their CPU and memory requested.
fn filled(nodes: usize, share: f64) -> Fixture {
    let mut dice = StdRng::seed_from_u64(1);
    let mut fixture = cluster();
    for (kind, (pool, size, gib)) in KINDS.into_iter().enumerate() {
        for (number, zone) in ZONES.into_iter().enumerate() {
            let machine = cores(size).gib(gib).zone(zone).label("pool", pool);
            let machine =
                machine.label("kubernetes.io/os", "linux").label("size", &size.to_string());
            let id = group_id(kind, number);
            fixture = fixture.group(&id, machine).sized(&id, 0, 5000);
        }
    }
    fixture.limits.nodes_per_scale_up = u32::MAX;
    for first in (0..nodes).step_by(BLOCK) {
        let kind = first / BLOCK % KINDS.len();
        let mut pods: Vec<PodBuilder> = (0..DAEMONS)
            .map(|it| pod().daemon(&format!("daemon-{it}")).millicores(50).label("agent", "yes"))
            .collect();
        for number in first..first + BLOCK - DAEMONS {
            let app = format!("app-{number}");
            pods.push(resident(&app, number, kind, share * dice.random_range(0.5..1.5)));
            if number % 3 == 0 {
                fixture = fixture.budget(&app, 20);
            }
        }
        for number in first..nodes.min(first + BLOCK) {
            let name = format!("node-{number}");
            fixture = fixture.member(&group_id(kind, number), &name);
            fixture = pods.iter().fold(fixture, |it, pod| it.running(&name, pod.clone()));
        }
    }
    copy_templates_from_members(fixture)
}

fn resident(app: &str, number: usize, kind: usize, share: f64) -> PodBuilder {
    let (pool, size, gib) = KINDS[kind];
    let part = |whole: i64| (whole as f64 * share / BLOCK as f64) as i64;
    let pod = pod().app(app).label("pod-template-hash", &number.to_string()).label("tier", "back");
    let pod = pod.millicores(part(size * 1000)).resource("memory", part(gib * GIB));
    let pod = if pool == "memory" { pod.selecting("pool", pool) } else { pod };
    match number % 10 {
        0..=2 => pod.apart_from(app, HOSTNAME),
        3 => pod.spread(app, ZONE, 1),
        4 => pod.spread(app, ZONE, 2).spread(app, HOSTNAME, 1),
        5 => pod.near(app, ZONE),
        _ => pod,
    }
}

fn copy_templates_from_members(mut fixture: Fixture) -> Fixture {
    let mut members = vec![None; fixture.groups.len()];
    for (id, _) in fixture.cluster.nodes() {
        if let Some(group) = fixture.standings[&id].group {
            members[group].get_or_insert(id);
        }
    }
    for (group, member) in fixture.groups.iter_mut().zip(members) {
        let copy = |id| Template::from_member(&fixture.cluster, id, &NodeRules::default());
        group.template = member.and_then(copy).map(Arc::new);
    }
    fixture
}

/// Nodes with room left for small pods only.
pub fn busy(nodes: usize) -> Fixture {
    filled(nodes, 0.9)
}

/// Nearly every node is a candidate for removal, and about half can go.
pub fn half_empty(nodes: usize) -> Fixture {
    filled(nodes, 0.42)
}

/// Nearly every node is a candidate, and is kept by its smallest pod, which fits on no other.
pub fn fragmented(nodes: usize) -> Fixture {
    (0..nodes).fold(half_empty(nodes), |fixture, number| {
        let mut selector = of_app("");
        selector.labels = [Requirement::equals("tier", "edge")].into_iter().collect();
        let apart = PodTerm { selector, topology_key: HOSTNAME.into() };
        let block = number / BLOCK;
        let edge = pod().app(&format!("edge-{block}")).label("tier", "edge");
        let edge = edge.millicores(10).resource("memory", block as i64 * 1024);
        fixture.running(&format!("node-{number}"), edge.shaped(|it| it.anti_affinity.push(apart)))
    })
}

fn newcomer(app: &str, dice: &mut StdRng) -> PodBuilder {
    let pod = pod().app(app).millicores(dice.random_range(1..=40) * 100);
    pod.resource("memory", dice.random_range(1..=32) * GIB / 4)
}

/// Adds waiting pods of 200 shapes, most of them with affinity, anti-affinity or spread.
pub fn waiting(mut fixture: Fixture, pods: usize) -> Fixture {
    let mut dice = StdRng::seed_from_u64(2);
    for number in 0..WAITING_SHAPES {
        let app = &format!("new-{number}");
        let pod = newcomer(app, &mut dice);
        let pod = match number % 8 {
            0 => pod.apart_from(app, HOSTNAME),
            1 => pod.spread(app, ZONE, 1),
            2 => pod.spread(app, ZONE, 1).apart_from(app, HOSTNAME),
            3 => pod.spread(app, ZONE, 1).spread(app, HOSTNAME, 2),
            4 => pod.near(&format!("new-{}", number - 3), ZONE),
            5 => pod.near(app, ZONE).apart_from(&format!("new-{}", number - 1), HOSTNAME),
            6 => pod.selecting("pool", "memory"),
            _ => pod,
        };
        fixture = fixture.pending_many(pods / WAITING_SHAPES, pod);
    }
    fixture
}

/// Adds one large app whose pods each want their own node, spread evenly over the zones.
pub fn one_spread(fixture: Fixture, pods: usize) -> Fixture {
    let pod = pod().app("wide").cores(6).spread("wide", ZONE, 1).apart_from("wide", HOSTNAME);
    fixture.pending_many(pods, pod)
}

/// Adds StatefulSets whose pods have one claim each: a zonal volume, or one still to be made.
pub fn stateful(mut fixture: Fixture, pods: usize) -> Fixture {
    let names: Vec<_> = fixture.cluster.nodes().map(|(_, node)| node.name.clone()).collect();
    for name in names {
        let limits = vec![(DRIVER.into(), 8)];
        fixture = fixture.object(Object::CsiNode(CsiNode { name, limits }));
    }
    fixture = copy_templates_from_members(fixture).object(Object::StorageClass(StorageClass {
        name: "disk".into(),
        provisioner: Some(DRIVER.into()),
        waits_for_consumer: true,
        allowed_topologies: None,
    }));
    let mut dice = StdRng::seed_from_u64(3);
    for set in 0..WAITING_SHAPES {
        let app = &format!("set-{set}");
        let pod = newcomer(app, &mut dice).owned_by("StatefulSet", app);
        let pod = if set % 4 < 2 { pod.apart_from(app, HOSTNAME) } else { pod };
        for ordinal in 0..pods / WAITING_SHAPES {
            let name = format!("data-{app}-{ordinal}");
            let zone = (set % 2 == 0).then_some(ZONES[ordinal % ZONES.len()]);
            fixture = with_claim(fixture, &name, zone).pending(pod.clone().claim(&name));
        }
    }
    fixture
}

fn with_claim(fixture: Fixture, name: &str, zone: Option<&str>) -> Fixture {
    let (key, class) = (Key::new("default", name), Some("disk".into()));
    let claim = Claim { key: key.clone(), class: class.clone(), size: GIB, ..Claim::default() };
    let Some(zone) = zone else { return fixture.object(Object::Claim(claim)) };
    let volume = Volume {
        name: name.into(),
        labels: Labels::from_iter([(ZONE, zone)]),
        csi: Some(CsiVolume { driver: DRIVER.into(), handle: name.into() }),
        class,
        size: GIB,
        claim: Some(key),
        ..Volume::default()
    };
    let claim = Claim { volume: Some(name.into()), bind_completed: true, ..claim };
    fixture.object(Object::Volume(volume)).object(Object::Claim(claim))
}

/// 1,000 full nodes, and 3,000 pods of 15 apps that need exactly 200 machines.
pub fn anti_affine() -> Fixture {
    let mut fixture = cluster().group("workers", cores(16)).sized("workers", 0, 2000);
    for number in 0..1000 {
        let (name, pod) = (format!("node-{number}"), pod().app("old").millicores(530));
        fixture = fixture.member("workers", &name).running_many(&name, 30, pod);
    }
    (0..15).fold(fixture, |fixture, number| {
        let app = &format!("new-{number}");
        fixture.pending_many(200, pod().app(app).cores(1).apart_from(app, HOSTNAME))
    })
}

/// The same cluster once its plan is on order, with every pod booked.
pub fn booked(mut fixture: Fixture) -> Fixture {
    let plan = fixture.scale_up();
    for group in plan.machines {
        fixture.groups[group].target += 1;
        fixture.upcoming.push(group);
    }
    for (pod, seat) in plan.seats {
        let seat = if let Seat::New(machine) = seat { Seat::Upcoming(machine) } else { seat };
        let wants = fixture.wants.iter_mut().filter(|want| want.pod == pod);
        wants.for_each(|want| want.booking = Some(seat));
    }
    fixture
}
