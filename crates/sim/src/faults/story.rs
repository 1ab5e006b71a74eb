//! The clusters that storms rage over, and what their users do.

use std::time::Duration;

use bellows_engine::{Consolidation, DisruptionBudget, Settings};
use bellows_model::{Blueprint, GroupSpec, Key, Kind, Object, Pod, SafeToEvict, Time, Workload};
use bellows_nodes::fixtures::{NAMESPACE, cores, pod, workload};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::storm::Storm;
use super::weather::Dice;
use crate::{Claim, Load, Machines, Scenario};

/// A Deployment and a group. Each pod of the one fills a machine of the other.
pub const SOLO: &str = "solo";
/// The Deployment that an Autoscaler scales, and the count that its last load asks for.
pub const WEB: &str = "web";
pub const FINAL_WEB_REPLICAS: u32 = 2;
const LOAD_PER_POD: u32 = 10;
const POOL: &str = "warm";

pub struct Story {
    pub scenario: Scenario,
    pub script: Vec<(Duration, Act)>,
    /// How long work arrives and faults strike.
    pub length: Duration,
}

/// What a user does.
pub enum Act {
    Deploy(Box<Workload>),
    Create(Box<Pod>),
    Delete(Key),
    ResizePool(u32),
}

const fn seconds(count: u32) -> Duration {
    Duration::from_secs(count as u64)
}

impl Storm {
    pub fn act(&mut self, act: Act) {
        match act {
            Act::Deploy(workload) => {
                self.log(format_args!("a user scales {} to {}", workload.key, workload.replicas));
                self.world.set_workload(*workload);
            }
            Act::Create(pod) => {
                self.log(format_args!("a user creates {}", pod.key()));
                self.world.create_pod(*pod);
            }
            Act::Delete(pod) => {
                self.log(format_args!("a user deletes {pod}"));
                self.world.end_pod(&pod);
            }
            Act::ResizePool(size) => {
                self.log(format_args!("a user resizes the pool to {size}"));
                let (pool, patch) =
                    (Key::new(NAMESPACE, POOL), json!({"spec": {"replicas": size}}));
                self.world
                    .patch(bellows_pools::Kind::Pool, &pool, &patch)
                    .expect("the pool exists");
            }
        }
    }
}

impl Story {
    /// Machines are bought, a sandbox is bound and reset, and a node is drained under a budget.
    pub fn short() -> Self {
        let groups = vec![group("small", 4, (1, 2), 1), group(SOLO, 4, (0, 3), 0)];
        let mut story = Self::of(groups, seconds(70));
        story.deploy(seconds(0), "local", 1);
        story.deploy(seconds(5), SOLO, 1);
        story.deploy(seconds(5), "guarded", 3);
        story.deploy(seconds(60), "guarded", 1);
        story.guard(json!({"maxUnavailable": 1}));
        story.add_pool("gvisor", json!({"replicas": 1}));
        story.claim(seconds(20), seconds(20));
        story
    }

    pub fn random(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let length = seconds(dice.within(600..1200));
        let mut groups = Vec::new();
        for (id, size, most) in [("small", 4, 6), ("large", 8, 3), (SOLO, 4, 7)] {
            let min = dice.pick(&[0, 0, 1, 2]).min(most - 2);
            let max = dice.within(min + 1..most + 1);
            let initial = dice.within(min..max.min(min + 2) + 1);
            let from = dice.up_to(length);
            let stock_out = from..length.min(from + dice.up_to(seconds(400)));
            groups.push(Machines {
                boot_time: seconds(dice.within(10..90)),
                stock_outs: dice.chance(0.5).then_some(stock_out).into_iter().collect(),
                ..group(id, size, (min, max), initial)
            });
        }
        let mut story = Self::of(groups, length);
        story.scenario.pod_start = seconds(dice.pick(&[1, 5, 20]));
        vary(&mut story.scenario.settings, dice);
        story.add_workloads(dice);
        if dice.chance(0.6) {
            story.add_autoscaler(dice);
        }
        if dice.chance(0.7) {
            story.add_claims(dice);
        }
        story
    }

    /// Most timers are short, so that much happens in few minutes.
    fn of(groups: Vec<Machines>, length: Duration) -> Self {
        let mut settings = Settings::default();
        let (upkeep, down) = (&mut settings.upkeep, &mut settings.scale_down);
        upkeep.scan_interval = seconds(20);
        (upkeep.initial_backoff, upkeep.max_backoff) = (seconds(60), seconds(240));
        (down.unneeded_time, down.delay_after_add) = (seconds(20), seconds(20));
        (down.delay_after_failure, down.recheck_timeout) = (seconds(30), seconds(30));
        down.rules.drain.system_pod_timeout = None;
        let start = Time::from_seconds(1_800_000_000);
        let scenario =
            Scenario { start, settings, groups, pod_start: seconds(2), ..<_>::default() };
        Self { scenario, script: Vec::new(), length }
    }

    fn add_workloads(&mut self, dice: &mut Dice) {
        if dice.chance(0.3) {
            let daemons =
                workload(Kind::DaemonSet, "agent", 1, pod().millicores(100).daemon("agent"));
            self.scenario.objects.push(Object::Workload(daemons));
        }
        let budgets = [
            json!({"maxUnavailable": 1}),
            json!({"minAvailable": 1}),
            json!({"minAvailable": "60%"}),
        ];
        self.guard(dice.pick(&budgets));
        for _ in 0..dice.within(10..30) {
            let app = dice.pick(&["tiny", "wide", "wide", "shy", "guarded", "guarded", SOLO, SOLO]);
            self.deploy(dice.up_to(self.length), app, dice.within(0..6));
        }
        for number in 0..dice.within(0..8) {
            let from = dice.up_to(self.length);
            let until = self.length.min(from + dice.up_to(seconds(400)));
            match dice.pick(&["pinned", "local", "system", "bare"]) {
                "bare" => {
                    let bare =
                        pod().named(&format!("bare-{number}")).unowned().millicores(500).build();
                    self.script.push((from, Act::Create(bare.clone().into())));
                    self.script.push((until, Act::Delete(bare.key())));
                }
                app => {
                    self.deploy(from, app, dice.within(1..3));
                    self.deploy(until, app, dice.within(0..2));
                }
            }
        }
    }

    fn deploy(&mut self, at: Duration, app: &str, replicas: u32) {
        let small = pod().millicores(500);
        let pod = match app {
            SOLO => pod().cores(3).selecting("group", SOLO).tolerating(SOLO),
            "wide" => pod().cores(3),
            "guarded" => pod().cores(1),
            "shy" => small.apart_from(app, "kubernetes.io/hostname"),
            "pinned" => small.with(|pod| pod.safe_to_evict = SafeToEvict::No),
            "local" => small.with(|pod| pod.local_volume = Some("data".into())),
            "system" => small.namespace("kube-system"),
            _ => small,
        };
        self.script.push((at, Act::Deploy(workload(Kind::Deployment, app, replicas, pod).into())));
    }

    /// Gives the Deployment `guarded` a budget.
    fn guard(&mut self, mut spec: Value) {
        spec["selector"] = json!({"matchLabels": {"app": "guarded"}});
        self.scenario.budget_specs.push((Key::new(NAMESPACE, "guarded"), spec));
    }

    fn add_autoscaler(&mut self, dice: &mut Dice) {
        let target = json!({"type": "AverageValue", "averageValue": LOAD_PER_POD.to_string()});
        let pace = json!({"type": "Pods", "value": dice.within(1..4), "periodSeconds": 30});
        let spec = json!({
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": WEB},
            "maxReplicas": 8,
            "metrics": [{"type": "External", "external": {"metric": {"name": "queue"}, "target": target}}],
            "behavior": {"scaleUp": {"policies": [pace]}, "scaleDown": {"stabilizationWindowSeconds": 45}},
        });
        let turns = (0..5).map(|turn| (self.length * turn / 5, dice.within(0..10)));
        let turns = turns.chain([(self.length, FINAL_WEB_REPLICAS)]);
        let points = turns.map(|(at, pods)| (at, f64::from(pods * LOAD_PER_POD))).collect();
        let scenario = &mut self.scenario;
        scenario.objects.push(Object::Workload(workload(Kind::Deployment, WEB, 1, pod().cores(1))));
        scenario.autoscalers.push(resource(WEB, spec));
        scenario.loads.push(Load { autoscaler: Key::new(NAMESPACE, WEB), metric: None, points });
    }

    fn add_claims(&mut self, dice: &mut Dice) {
        let runtime = dice.pick(&["gvisor", "gvisor", "kubevirt"]);
        if dice.chance(0.5) {
            let (spares, most) = (dice.within(0..3), dice.within(2..6));
            let rules = json!({"spares": spares, "maxPoolSize": most, "cooldownSeconds": 30});
            self.add_pool(runtime, json!({"replicas": 0, "autoscaling": rules}));
        } else {
            self.add_pool(runtime, json!({"replicas": dice.within(1..4)}));
            for _ in 0..dice.within(0..4) {
                self.script.push((dice.up_to(self.length), Act::ResizePool(dice.within(1..5))));
            }
        }
        for _ in 0..dice.within(2..7) {
            let burst = dice.up_to(self.length - seconds(10));
            for _ in 0..dice.within(1..4) {
                self.claim(burst + dice.delay(seconds(10)), dice.delay(seconds(180)));
            }
        }
    }

    fn add_pool(&mut self, runtime: &str, mut spec: Value) {
        let machine = json!({"containerDiskImage": "image:1", "runtime": runtime, "cpuCores": 1, "memory": "1Gi"});
        self.scenario.templates.push(resource("small", json!({"vmTemplate": machine})));
        spec["sandboxTemplateRef"] = json!({"name": "small"});
        self.scenario.pools.push(resource(POOL, spec));
    }

    fn claim(&mut self, arrives: Duration, held_for: Duration) {
        self.scenario.claims.push(Claim { arrives, held_for, pool: Key::new(NAMESPACE, POOL) });
    }
}

fn vary(settings: &mut Settings, dice: &mut Dice) {
    settings.upkeep.scan_interval = seconds(dice.pick(&[10, 20]));
    let (up, down) = (&mut settings.scale_up, &mut settings.scale_down);
    (up.steer, up.proactive, up.enforce_min_size) =
        (dice.chance(0.7), dice.chance(0.3), dice.chance(0.3));
    (down.unneeded_time, down.delay_after_add) =
        (seconds(dice.within(0..60)), seconds(dice.within(0..60)));
    (down.drain_parallelism, down.rules.utilization) = (dice.within(1..4), dice.pick(&[0.5, 0.8]));
    settings.removal.cordon = dice.chance(0.5);
    settings.consolidation = dice.chance(0.5).then(|| Consolidation {
        min_node_age: seconds(60),
        budget: DisruptionBudget::Nodes(dice.within(1..3)),
        ..Consolidation::default()
    });
}

/// A core is cheaper in a larger machine, so that there is something to consolidate.
fn group(id: &str, size: i64, (min, max): (u32, u32), initial: u32) -> Machines {
    let machine = cores(size).label("group", id).label("cua.ai/gvisor", "enabled");
    let machine = if id == SOLO { machine.taint(SOLO) } else { machine };
    Machines {
        spec: GroupSpec { id: id.into(), min, max, ..GroupSpec::default() },
        blueprint: Blueprint { price: Some(0.4 + 0.15 * size as f64), ..machine.blueprint() },
        initial,
        boot_time: seconds(20),
        stock_outs: Vec::new(),
    }
}

fn resource<T: DeserializeOwned>(name: &str, spec: Value) -> T {
    serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).expect("a resource")
}
