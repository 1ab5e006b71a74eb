//! The groups, and seeded work that keeps every controller busy without piling up.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use bellows_testkit::objects::is_ready;
use bellows_testkit::{
    Cloud, Dice, Group, Kind, MetricsApis, PodBuilder, Value, app, claim, group, json, pod, pool,
    template,
};
use futures::FutureExt;
use futures::future::select_all;
use tokio::time::sleep;

use super::record::Wave;
use super::user::User;
use crate::load;

/// A group, and the value of its label [`USE`].
pub struct Bounds {
    pub id: &'static str,
    pub min: usize,
    pub max: usize,
    cores: u32,
    used_for: &'static str,
}

const USE: &str = "use";
const GENERAL: &str = "general";
/// The only one that runs out of stock, which could take a group below a minimum.
pub const SPOT: Bounds = Bounds { id: "spot", min: 0, max: 3, cores: 2, used_for: "spot" };
pub const GROUPS: [Bounds; 5] = [
    Bounds { id: "small", min: 2, max: 5, cores: 4, used_for: GENERAL },
    Bounds { id: "large", min: 0, max: 2, cores: 8, used_for: GENERAL },
    SPOT,
    // These two have room to spare, so that no maximum hides a second purchase.
    Bounds { id: "odd", min: 0, max: 12, cores: 2, used_for: "odd" },
    Bounds { id: "even", min: 0, max: 12, cores: 2, used_for: "even" },
];

/// How the names of pods begin that nothing may evict: annotated ones, and those with no owner.
pub const PROTECTED: [&str; 2] = ["vault", "wave"];
/// How the names of Deployments begin that have a PodDisruptionBudget.
pub const QUORUM: &str = "quorum";
pub const QUORUM_PODS: usize = 4;
pub const QUORUM_KEEPS: usize = 3;
const POOLS: [&str; 2] = ["steady", "elastic"];

pub fn groups() -> impl Iterator<Item = Group> {
    GROUPS.iter().map(|it| {
        let group = group(it.id, it.cores, it.cores * 4).limits(it.min as u32, it.max as u32);
        group.nodes(it.min as u32).tag(USE, it.used_for).boot_time(Duration::from_secs(3))
    })
}

pub async fn churn(
    user: &User,
    cloud: &Cloud,
    metrics: &MetricsApis,
    mut dice: Dice,
) -> Infallible {
    let mut worker = || Worker { user, dice: Dice::new(dice.between(0, u32::MAX).into()) };
    let workers = [
        worker().resize("web", general("web").cpu("1500m"), 14).boxed_local(),
        worker().resize("batch", pod("batch").cpu("1500m").selects(USE, SPOT.id), 5).boxed_local(),
        worker().send_waves("odd", cloud).boxed_local(),
        worker().send_waves("even", cloud).boxed_local(),
        worker().move_guarded_pods().boxed_local(),
        worker().vary_load("shop", metrics).boxed_local(),
        worker().vary_load("mail", metrics).boxed_local(),
        worker().claim_sandboxes().boxed_local(),
        worker().release_apps().boxed_local(),
    ];
    select_all(workers).await.0
}

fn general(name: &str) -> PodBuilder {
    pod(name).selects(USE, GENERAL)
}

struct Worker<'a> {
    user: &'a User,
    dice: Dice,
}

impl Worker<'_> {
    /// Swings between few pods and up to more than the groups can hold.
    async fn resize(mut self, name: &str, pods: PodBuilder, most: u32) -> Infallible {
        self.user.create(pods.deployment(0)).await;
        loop {
            for (least, most) in [(most / 2, most), (0, most / 4)] {
                let replicas = self.dice.between(least, most);
                self.user.set_spec(Kind::DEPLOYMENT, name, json!({"replicas": replicas})).await;
                self.pause(12, 25).await;
            }
        }
    }

    /// Demand that is known exactly, so that a machine too many shows.
    async fn send_waves(mut self, group: &'static str, cloud: &Cloud) -> Infallible {
        let recorder = &self.user.recorder;
        loop {
            let (pods, at) = (self.dice.between(1, 4) as usize, recorder.now());
            let number = recorder.write().waves.len();
            recorder.write().waves.push(Wave { group, pods, at, served: false });
            let names: Vec<_> = (0..pods).map(|index| format!("wave-{number}-{index}")).collect();
            for name in &names {
                self.user.create(pod(name).cpu("1500m").selects(USE, group)).await;
            }
            for name in &names {
                while !is_ready(&self.user.peek(Kind::POD, name).await) {
                    self.pause(1, 1).await;
                }
            }
            recorder.write().waves[number].served = true;
            self.pause(2, 8).await;
            for name in &names {
                self.user.delete(Kind::POD, name).await;
            }
            while !cloud.machines(group).is_empty() {
                self.pause(1, 1).await;
            }
        }
    }

    /// New ones land on new nodes, which are then wanted back.
    async fn move_guarded_pods(mut self) -> Infallible {
        let mut number = 0;
        loop {
            number += 1;
            let (vault, quorum) = (format!("vault{number}"), format!("{QUORUM}{number}"));
            let members = general(&quorum).cpu("300m");
            self.user.create(members.pdb(QUORUM_KEEPS as u32)).await;
            self.user.create(members.deployment(QUORUM_PODS as u32)).await;
            self.user.create(general(&vault).safe_to_evict(false).deployment(1)).await;
            self.pause(40, 70).await;

            let recorder = &self.user.recorder;
            recorder.write().budgets.entry(quorum.clone()).or_default().given_up =
                Some(recorder.now());
            self.user.delete(Kind::DEPLOYMENT, &vault).await;
            self.user.delete(Kind::DEPLOYMENT, &quorum).await;
            self.user.delete(Kind::PDB, &quorum).await;
        }
    }

    async fn vary_load(mut self, name: &str, metrics: &MetricsApis) -> Infallible {
        let behavior = json!({
            "scaleUp": load::doubling_every(3),
            "scaleDown": {"stabilizationWindowSeconds": 4},
        });
        let autoscaler = load::follower(name).bounds(1, 6).spec("syncPeriodSeconds", 2);
        self.user.create(general(name).cpu("500m").deployment(1)).await;
        self.user.create(autoscaler.spec("behavior", behavior)).await;
        loop {
            load::set(metrics, name, self.dice.between(1, 8));
            self.pause(8, 20).await;
        }
    }

    async fn claim_sandboxes(mut self) -> Infallible {
        for name in POOLS {
            let template = template(name).set("nodeSelector", json!({USE: GENERAL}));
            self.user.create(template.service("server", 8000)).await;
        }
        let [steady, elastic] = POOLS;
        self.user.create(pool(steady, 3)).await;
        let elastic = pool(elastic, 0).bounds(0, 6).autoscaling("spares", 1);
        self.user.create(elastic.autoscaling("cooldownSeconds", 5)).await;

        let (mut held, mut number) = (VecDeque::new(), 0);
        loop {
            number += 1;
            let name = format!("claim-{number}");
            let policy = self.dice.pick(&["Retain", "Delete"]);
            self.user.create(claim(&name, self.dice.pick(&POOLS)).policy(policy)).await;
            held.push_back(name);
            self.pause(1, 3).await;
            let kept = self.dice.between(3, 8) as usize;
            for name in held.drain(..held.len().saturating_sub(kept)) {
                let recorder = &self.user.recorder;
                recorder.write().claims.entry(name.clone()).or_default().given_up =
                    Some(recorder.now());
                self.user.delete(Kind::CLAIM, &name).await;
            }
        }
    }

    async fn release_apps(mut self) -> Infallible {
        let (mut apps, mut number) = (VecDeque::new(), 0);
        loop {
            number += 1;
            let name = format!("app{number}");
            let mut app = Value::from(app(&name));
            app["spec"]["schedule"] = json!({"nodeSelector": {USE: GENERAL}});
            self.user.create(app).await;
            apps.push_back(name);
            for edit in 0..3 {
                self.pause(3, 7).await;
                let spec = json!({
                    "build": {"image": format!("r.example/shop:{number}.{edit}")},
                    "processes": [{"name": "web", "replicas": self.dice.between(1, 3)}],
                });
                let name = self.dice.pick(apps.make_contiguous());
                self.user.set_spec(Kind::APP, &name, spec).await;
            }
            for name in apps.drain(..apps.len().saturating_sub(2)) {
                self.user.delete(Kind::APP, &name).await;
            }
        }
    }

    async fn pause(&mut self, least_seconds: u32, most_seconds: u32) {
        let millis = self.dice.between(least_seconds * 1000, most_seconds * 1000);
        sleep(Duration::from_millis(millis.into())).await;
    }
}
