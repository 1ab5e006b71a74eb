//! Random pods, in every state that the algorithm tells apart.

use std::time::Duration;

use bellows_testkit::{Dice, Value, json};
use jiff::Timestamp;

use crate::settings::{CPU_INITIALIZATION_SECONDS, READINESS_DELAY_SECONDS};

pub const SAMPLE_WINDOW: Duration = Duration::from_secs(30);
/// A RuntimeClass with an overhead.
pub const HEAVY_RUNTIME: &str = "heavy";

/// The pods of one revision of the target, labelled `app=APP`. All crews exist before the
/// controllers start, so no step has to wait for a controller's watch.
pub struct Crew {
    pub app: String,
    pub pods: Vec<Pod>,
}

pub struct Pod {
    pub name: String,
    pub spec: Value,
    pub status: Value,
    pub terminating: bool,
    pub sampled_at: Timestamp,
}

impl Crew {
    /// With `one_ready`, a Value metric cannot swing for ever between zero and waking.
    pub fn random(dice: &mut Dice, app: String, now: Timestamp, one_ready: bool) -> Self {
        let size = match dice.between(1, 100) {
            1..=3 => 0,
            4..=6 => 25,
            7..=16 => 10,
            _ => dice.between(1, 6),
        };
        let trouble = dice.pick(&[0, 25, 25, 60]);
        let usual_spec = random_spec(dice);
        let pod = |number| {
            let troubled = dice.chance(trouble) && !(one_ready && number == 0);
            let spec = if dice.chance(8) { random_spec(dice) } else { usual_spec.clone() };
            Pod::random(dice, format!("{app}-{number}"), spec, now, troubled)
        };
        Self { pods: (0..size).map(pod).collect(), app }
    }
}

impl Pod {
    fn random(dice: &mut Dice, name: String, spec: Value, now: Timestamp, troubled: bool) -> Self {
        let seconds = |count: u32| Duration::from_secs(count.into());
        let age = if dice.chance(50) { 600 } else { 2 * CPU_INITIALIZATION_SECONDS };
        let started = now - seconds(age);
        let delay = READINESS_DELAY_SECONDS;
        let changed = started + seconds(dice.pick(&[5, delay - 1, delay, 300]));
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": changed});
        let mut pod = Self {
            name,
            spec,
            status: json!({"phase": "Running", "startTime": started, "conditions": [ready]}),
            terminating: false,
            sampled_at: changed + SAMPLE_WINDOW + seconds(dice.pick(&[0, 200])),
        };
        if troubled {
            for _ in 0..dice.pick(&[1, 1, 1, 2]) {
                pod.add_trouble(dice, changed);
            }
        }
        pod
    }

    fn add_trouble(&mut self, dice: &mut Dice, changed: Timestamp) {
        let unready =
            |status| json!([{"type": "Ready", "status": status, "lastTransitionTime": changed}]);
        match dice.between(1, 13) {
            1..=2 => self.status["phase"] = "Pending".into(),
            3 => self.status["phase"] = "Failed".into(),
            4 => self.status["phase"] = "Succeeded".into(),
            5..=7 => self.status["conditions"] = unready("False"),
            8 => self.status["conditions"] = unready("Unknown"),
            9 => self.status[dice.pick(&["conditions", "startTime"])] = Value::Null,
            10..=11 => self.sampled_at = changed + SAMPLE_WINDOW - Duration::from_secs(1),
            _ => self.terminating = true,
        }
    }

    /// Its containers and sidecars.
    pub fn running_containers(&self) -> Vec<&Value> {
        let list = |field: &str| self.spec[field].as_array().into_iter().flatten();
        let sidecars = list("initContainers").filter(|it| it["restartPolicy"] == "Always");
        list("containers").chain(sidecars).collect()
    }
}

fn random_spec(dice: &mut Dice) -> Value {
    let mut containers = vec![container(dice, "main")];
    let mut init_containers = Vec::new();
    match dice.between(1, 10) {
        1..=3 => containers.push(container(dice, "side")),
        4..=6 => {
            let mut sidecar = container(dice, "side");
            sidecar["restartPolicy"] = "Always".into();
            init_containers.push(sidecar);
        }
        _ => {}
    }
    if dice.chance(20) {
        init_containers.push(container(dice, "setup"));
    }
    let mut spec = json!({"containers": containers, "initContainers": init_containers});
    let whole_pod =
        [json!({"cpu": "3", "memory": "3Gi"}), json!({"cpu": "3"}), json!({"memory": "3Gi"})];
    if let Some(requests) = dice.maybe(15, &whole_pod) {
        spec["resources"] = json!({"requests": requests});
    }
    if dice.chance(20) {
        spec["runtimeClassName"] = HEAVY_RUNTIME.into();
    }
    spec
}

fn container(dice: &mut Dice, name: &str) -> Value {
    let mut requests = json!({});
    if let Some(cpu) = dice.maybe(96, &["1", "1", "1", "500m", "500m", "100m", "333m", "7m", "0"]) {
        requests["cpu"] = cpu.into();
    }
    if let Some(memory) = dice.maybe(96, &["1Gi", "256Mi", "100M"]) {
        requests["memory"] = memory.into();
    }
    json!({"name": name, "image": "example.test/app:1", "resources": {"requests": requests}})
}
