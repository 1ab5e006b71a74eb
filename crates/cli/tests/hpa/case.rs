//! One random case: a target with its pods, an autoscaler, and what then happens to them.

use std::fmt;

use bellows_testkit::{AutoscalerBuilder, Dice, Kind, Value, autoscaler, json, pod};
use jiff::Timestamp;

use crate::behavior::Behavior;
use crate::metrics::{Load, Metric, Scene};
use crate::pods::Crew;
use crate::settings::Settings;

/// The name of the target and of its autoscaler.
pub const WEB: &str = "web";
/// The name of a second pair, which may select the same pods.
pub const RIVAL: &str = "rival";

pub struct Case {
    pub namespace: String,
    pub kind: Kind,
    pub target: Value,
    pub crews: Vec<Crew>,
    pub load: Load,
    pub steps: Vec<Step>,
    /// See [`Behavior::expires`].
    pub expires: bool,
}

/// A change that no pass can see half of.
pub enum Step {
    Create(AutoscalerBuilder),
    PatchTarget(Value),
    Load(Load),
    Fail(String),
    Mend(String),
    /// A Widget and its autoscaler.
    AddRival(Value, AutoscalerBuilder),
    PatchRival(Value),
    // Nothing shows when a controller's watch has delivered one of these, so none follows them.
    RemoveRival,
    PatchSpec(Value),
}

struct Author {
    dice: Dice,
    case: Case,
    metrics: Vec<Metric>,
    failing: Vec<String>,
    tolerances: Vec<u32>,
    min: u32,
    max: u32,
    observed: u32,
}

impl Case {
    /// The same seed and time give the same case, whatever the namespace.
    pub fn random(seed: u64, namespace: String, now: Timestamp) -> Self {
        let mut dice = Dice::new(seed);
        let Behavior { manifest: behavior, mut tolerances, expires } = Behavior::random(&mut dice);
        tolerances.push(Settings::of(seed).tolerance);
        // A period that ends is waited out, so such a case is short and stays within its bounds.
        let (min, max) = match expires {
            true => (dice.between(1, 2), 10),
            false => (dice.pick(&[0, 0, 1, 1, 1, 1, 2, 3]), dice.pick(&[3, 8, 20, 60, 60, 100])),
        };
        let kind = if dice.chance(20) { Kind::DEPLOYMENT } else { Kind::WIDGET };
        let crews = if kind == Kind::WIDGET { dice.between(1, 3) } else { 1 };
        let crews = (0..crews)
            .map(|number| Crew::random(&mut dice, format!("crew-{number}"), now, min == 0))
            .collect();
        let (target, load, steps) = Default::default();
        let case = Self { namespace, kind, target, crews, load, steps, expires };
        let (metrics, failing) = Default::default();
        let mut author = Author { dice, case, metrics, failing, tolerances, min, max, observed: 0 };
        author.add_target();
        author.add_autoscaler(behavior);
        author.add_steps();
        author.case
    }
}

impl Author {
    fn add_target(&mut self) {
        let size = self.case.crews[0].pods.len() as u32;
        let mut replicas = if self.dice.chance(55) { size } else { self.any_count() };
        if self.case.expires {
            replicas = replicas.clamp(self.min, self.max);
        }
        self.observed = if self.dice.chance(70) { replicas } else { self.any_count() };
        self.case.target = if self.case.kind == Kind::WIDGET {
            self.widget(WEB, replicas, "app=crew-0")
        } else {
            let pods = pod(WEB).namespace(&self.case.namespace).label("app", "crew-0");
            let mut deployment = pods.deployment(replicas);
            deployment["status"] = json!({"replicas": self.observed});
            deployment
        };
    }

    fn add_autoscaler(&mut self, behavior: Value) {
        let mut builder = self.autoscaler(self.case.kind, WEB).bounds(self.min, self.max);
        if !behavior.is_null() {
            builder = builder.spec("behavior", behavior);
        }
        if self.min > 0 && self.dice.chance(5) {
            self.metrics.push(Metric::implied());
        } else {
            for number in 0..self.dice.pick(&[1, 1, 1, 2, 2, 3]) {
                let metric = Metric::random(&mut self.dice, number, self.min == 0 && number == 0);
                builder = builder.metric(metric.manifest.clone());
                self.metrics.push(metric);
            }
        }
        self.case.load = (0..self.metrics.len()).flat_map(|index| self.load(index)).collect();
        self.case.steps.push(Step::Create(builder));
    }

    fn add_steps(&mut self) {
        if self.case.expires {
            let step = self.metric_step().unwrap_or_else(|| self.rollout());
            return self.case.steps.push(step);
        }
        for _ in 0..self.dice.between(3, 5) {
            let step = match self.dice.between(1, 10) {
                1..=5 => self.metric_step().unwrap_or_else(|| self.rollout()),
                6..=8 => self.rollout(),
                _ => Step::PatchTarget(json!({"spec": {"replicas": self.any_count()}})),
            };
            self.case.steps.push(step);
        }
        match self.dice.between(1, 10) {
            1..=2 => self.add_rival(),
            3..=4 => {
                let min = self.dice.between(1, 6);
                let max = min + self.dice.pick(&[0, 3, 50]);
                let bounds = json!({"minReplicas": min, "maxReplicas": max});
                self.case.steps.push(Step::PatchSpec(bounds));
            }
            _ => {}
        }
    }

    /// None for metrics that share an answer: a pass could read it once before and once after.
    fn metric_step(&mut self) -> Option<Step> {
        let index = self.dice.between(1, self.metrics.len() as u32) as usize - 1;
        let name = self.metrics[index].name();
        if self.metrics.iter().filter(|other| other.name() == name).count() > 1 {
            return None;
        }
        let key = format!("{}/{name}", self.case.namespace);
        Some(if self.failing.contains(&key) {
            self.failing.retain(|other| *other != key);
            Step::Mend(key)
        } else if self.dice.chance(15) {
            self.failing.push(key.clone());
            Step::Fail(key)
        } else {
            Step::Load(self.load(index))
        })
    }

    /// Changes the target's status: how many pods it counts and, for a Widget, which it selects.
    fn rollout(&mut self) -> Step {
        let number = self.dice.between(1, self.case.crews.len() as u32) as usize - 1;
        let Crew { app, pods } = &self.case.crews[number];
        let (app, size) = (app.clone(), pods.len() as u32);
        self.observed = if self.dice.chance(60) { size } else { self.any_count() };
        let mut patch = json!({"status": {"replicas": self.observed}});
        if self.case.kind == Kind::WIDGET {
            let selector = match self.dice.between(1, 20) {
                1 => String::new(),
                2 => self.dice.pick(&["app in (", "app!=other"]).into(),
                3..=6 => format!("app in ({app},other),!absent"),
                _ => format!("app={app}"),
            };
            patch["status"]["selector"] = selector.into();
            if !self.case.expires && self.dice.chance(30) {
                patch["spec"] = json!({"replicas": size});
            }
        }
        Step::PatchTarget(patch)
    }

    fn add_rival(&mut self) {
        let selector = self.dice.pick(&["app=crew-0", "app notin (other)", "app", "app=other"]);
        let replicas = self.dice.pick(&[2, 2, 2, 0, 200]);
        let rival = self.autoscaler(Kind::WIDGET, RIVAL);
        self.case.steps.push(Step::AddRival(self.widget(RIVAL, replicas, selector), rival));
        let patches = [
            json!({"spec": {"replicas": 0}}),
            json!({"status": {"selector": ""}}),
            json!({"status": {"selector": "app=other"}}),
        ];
        let change = self.dice.maybe(50, &patches).map(Step::PatchRival);
        let change = change.or_else(|| self.metric_step());
        self.case.steps.extend(change);
        self.case.steps.push(Step::RemoveRival);
    }

    /// 10 and 50 are where a Percent policy meets a rounding error.
    fn any_count(&mut self) -> u32 {
        let small = self.dice.between(1, 12);
        self.dice.pick(&[small, small, small, small, 0, 10, 10, 50])
    }

    fn load(&mut self, metric: usize) -> Load {
        let Case { namespace, crews, .. } = &self.case;
        let is_idle = self.min == 0 && self.dice.chance(45);
        let (observed, tolerances) = (self.observed, &self.tolerances);
        let scene = Scene { namespace, crews, observed, tolerances, is_idle };
        self.metrics[metric].load(&mut self.dice, &scene)
    }

    fn autoscaler(&self, kind: Kind, name: &str) -> AutoscalerBuilder {
        autoscaler(name).namespace(&self.case.namespace).scales(kind, name)
    }

    fn widget(&self, name: &str, replicas: u32, selector: &str) -> Value {
        json!({
            "apiVersion": Kind::WIDGET.api_version,
            "kind": Kind::WIDGET.name,
            "metadata": {"name": name, "namespace": self.case.namespace},
            "spec": {"replicas": replicas},
            "status": {"replicas": self.observed, "selector": selector},
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, target, .. } = self;
        let (replicas, status) = (&target["spec"]["replicas"], &target["status"]);
        writeln!(out, "{} with {replicas} replicas and status {status}", kind.name)?;
        for pod in self.crews.iter().flat_map(|crew| &crew.pods) {
            let terminating = if pod.terminating { ", terminating" } else { "" };
            writeln!(out, "{}{terminating}: {} {}", pod.name, pod.status, pod.spec)?;
        }
        write_load(out, &self.load)?;
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(number, step)| write!(out, "\nstep {number}: {step}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Create(builder) => write!(out, "create {}", builder.clone().native()["spec"]),
            Self::PatchTarget(patch) => write!(out, "patch the target with {patch}"),
            Self::Load(load) => write_load(out, load),
            Self::Fail(metric) => write!(out, "fail {metric}"),
            Self::Mend(metric) => write!(out, "mend {metric}"),
            Self::AddRival(widget, _) => {
                write!(out, "add a rival that scales {widget}")
            }
            Self::PatchRival(patch) => write!(out, "patch the rival's target with {patch}"),
            Self::RemoveRival => write!(out, "remove the rival"),
            Self::PatchSpec(patch) => write!(out, "patch the spec with {patch}"),
        }
    }
}

fn write_load(out: &mut fmt::Formatter, load: &Load) -> fmt::Result {
    write!(out, "the load is")?;
    load.iter().try_for_each(|(series, quantity)| {
        write!(out, "\n  {series}: {}", quantity.as_deref().unwrap_or("absent"))
    })
}
