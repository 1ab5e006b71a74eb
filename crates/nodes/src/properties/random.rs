//! Small random clusters that use every kind of constraint.

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_model::{Claim, CsiVolume, GIB, Key, Labels, Object, StorageClass, Volume};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::fixtures::{Fixture, NAMESPACE, PodBuilder, cluster, cores, pod};
use crate::{Balancing, Daemon, Expander, Template, verdicts};

const ZONES: [&str; 3] = ["a", "b", "c"];
const DRIVER: &str = "disks";
const EXPANDERS: [Expander; 5] = [
    Expander::LeastWaste,
    Expander::MostPods,
    Expander::LeastNodes,
    Expander::Price,
    Expander::Random,
];

struct Maker {
    dice: StdRng,
    claims: usize,
}

/// Groups, nodes with pods that the filters allow there, waiting pods, and sometimes limits.
pub(crate) fn random_cluster(seed: u64) -> Fixture {
    let mut maker = Maker { dice: StdRng::seed_from_u64(seed), claims: 0 };
    let mut fixture = cluster().object(Object::StorageClass(StorageClass {
        name: "standard".into(),
        provisioner: Some(DRIVER.into()),
        waits_for_consumer: true,
        allowed_topologies: None,
    }));
    // Some clusters are too small for their pods, and some too large.
    let (most_members, bound_share) = maker.pick(&[(1, 0.3), (2, 0.3), (4, 0.9)]);
    for number in 0..maker.dice.random_range(1..=5) {
        fixture = maker.add_group(fixture, &format!("group-{number}"), most_members);
    }
    let apps = maker.dice.random_range(1..=6);
    for number in 0..apps {
        fixture = maker.add_app(fixture, number, apps, bound_share);
    }
    maker.choose_settings(&mut fixture);
    fixture.seed = seed;
    fixture
}

impl Maker {
    fn one_in(&mut self, times: u32) -> bool {
        self.dice.random_range(0..times) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.random_range(0..choices.len())]
    }

    fn add_group(&mut self, fixture: Fixture, id: &str, most_members: u32) -> Fixture {
        let size = self.pick(&[2, 4, 4, 8, 16]);
        let machine = cores(size).gib(size * self.pick(&[2, 4, 8])).zone(self.pick(&ZONES));
        let machine = machine.label("pool", self.pick(&["x", "y"]));
        let machine = if self.one_in(6) { machine.taint("special") } else { machine };
        let agent = Daemon { pod: pod().daemon("agent").millicores(100).build(), critical: false };
        let mut template = Template::from_blueprint(&machine.blueprint()).with_daemons([&agent]);
        if self.one_in(2) {
            template.csi_limits = vec![(DRIVER.into(), self.dice.random_range(1..4))];
        }
        let members = self.dice.random_range(0..=most_members);
        let mut fixture = fixture.group(id, cores(size)).tune(id, |group| {
            group.template = Some(template.into());
            group.price *= self.dice.random_range(0.7..1.4);
            group.min = self.pick(&[0, 0, 0, 1]);
            group.max = members + self.pick(&[0, 2, 5, 100, 100, 100]);
        });
        for _ in 0..members {
            fixture.register(fixture.group_index(id));
        }
        fixture
    }

    fn shape(&mut self, app: &str, apps: usize) -> PodBuilder {
        let mut pod = pod().app(app).millicores(self.pick(&[100, 300, 500, 900, 1500, 3000]));
        pod = pod.gib(self.pick(&[0, 1, 2, 6])).priority(self.pick(&[0, 0, 0, 10]));
        for _ in 0..self.dice.random_range(0..=3) {
            let other = &format!("app-{}", self.dice.random_range(0..apps));
            let (key, skew) = (self.pick(&[HOSTNAME, ZONE]), self.pick(&[1, 1, 2]));
            let is_spread =
                pod.clone().build().shape.spread.iter().any(|it| *it.topology_key == *key);
            pod = match self.dice.random_range(0..12) {
                0 => pod.selecting("pool", self.pick(&["x", "y"])),
                1 => pod.selecting(ZONE, self.pick(&ZONES)),
                2 => pod.tolerating("special"),
                3 => pod.port(self.pick(&[80, 443])),
                4 | 5 => pod.apart_from(app, HOSTNAME),
                6 => pod.apart_from(other, key),
                7 => pod.near(other, key),
                8 if !is_spread => pod.spread(other, key, skew),
                _ if !is_spread => pod.spread(app, key, skew),
                _ => pod,
            };
        }
        pod
    }

    fn add_app(
        &mut self,
        mut fixture: Fixture,
        number: usize,
        apps: usize,
        bound_share: f64,
    ) -> Fixture {
        let app = format!("app-{number}");
        let (shape, has_claims) = (self.shape(&app, apps), self.one_in(4));
        for _ in 0..self.dice.random_range(1..=10) {
            let pod = if has_claims { self.mount(&mut fixture, &shape) } else { shape.clone() };
            fixture = fixture.pending(pod);
            let id = fixture.wants[fixture.wants.len() - 1].pod;
            let mut fitting = verdicts(&fixture.cluster, id);
            fitting.retain(|(_, misfit)| misfit.is_none());
            if !fitting.is_empty() && self.dice.random_bool(bound_share) {
                fixture.bind(id, &fitting[self.dice.random_range(0..fitting.len())].0);
            }
        }
        if self.one_in(5) { fixture.budget(&app, self.pick(&[0, 1, 3])) } else { fixture }
    }

    /// Gives a pod a claim of its own, which is bound to a zonal volume or waits for its node.
    fn mount(&mut self, fixture: &mut Fixture, pod: &PodBuilder) -> PodBuilder {
        self.claims += 1;
        let name = format!("claim-{}", self.claims);
        let (key, class) = (Key::new(NAMESPACE, &*name), Some("standard".into()));
        let mut claim = Claim { key: key.clone(), class, ..Claim::default() };
        if self.one_in(2) {
            (claim.volume, claim.bind_completed) = (Some(key.name.clone()), true);
            fixture.cluster.apply(Object::Volume(Volume {
                name: key.name.clone(),
                labels: Labels::from_iter([(ZONE, self.pick(&ZONES))]),
                csi: Some(CsiVolume { driver: DRIVER.into(), handle: key.name.clone() }),
                claim: Some(key),
                ..Volume::default()
            }));
        }
        fixture.cluster.apply(Object::Claim(claim));
        pod.clone().claim(&name)
    }

    fn choose_settings(&mut self, fixture: &mut Fixture) {
        match self.dice.random_range(0..10) {
            0 => fixture.limits.nodes = Some(self.dice.random_range(2..12)),
            1 => fixture.limits.cores.max = self.dice.random_range(10..80),
            2 => fixture.limits.memory.max = self.dice.random_range(40..300) * GIB,
            3 => fixture.limits.hourly_cost = Some(self.dice.random_range(0.5..4.0)),
            _ => {}
        }
        if self.one_in(2) {
            fixture.grow.expanders = vec![self.pick(&EXPANDERS)];
        }
        fixture.grow.balancing = self.one_in(3).then(Balancing::default);
    }
}
