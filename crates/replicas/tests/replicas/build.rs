//! Parts of specs, and pods.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Amounts, Member, Name, Owner, Phase, Readiness, Requests, Time, Usage};
use serde_json::{Value, json};

/// When every test begins: a Monday, at 00:00 UTC.
pub const START: Time = Time::from_seconds(1_772_409_600);

pub fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

/// An External metric that asks for one replica for every 10.
pub fn external(name: &str) -> Value {
    let target = json!({"type": "AverageValue", "averageValue": 10});
    json!({"type": "External", "external": {"metric": {"name": name}, "target": target}})
}

/// An External metric whose whole value is held at a target.
pub fn external_value(name: &str, value: u32) -> Value {
    let target = json!({"type": "Value", "value": value});
    json!({"type": "External", "external": {"metric": {"name": name}, "target": target}})
}

/// CPU, held at half of what is requested.
pub fn cpu() -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": 50});
    json!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
}

/// The same for one container.
pub fn cpu_of(container: &str) -> Value {
    let mut source = cpu()["resource"].take();
    source["container"] = container.into();
    json!({"type": "ContainerResource", "containerResource": source})
}

pub fn cron(start: &str, end: &str, replicas: u32) -> Value {
    json!({"type": "Cron", "cron": {"start": start, "end": end, "replicas": replicas}})
}

pub fn policy(of_type: &str, value: u32, period: u32) -> Value {
    json!({"type": of_type, "value": value, "periodSeconds": period})
}

/// The part of a spec that gives one direction a single policy of 600 s.
pub fn limited(direction: &str, of_type: &str, value: u32) -> Value {
    json!({"behavior": {direction: {"policies": [policy(of_type, value, 600)]}}})
}

/// A pod, and its sample if it has one.
#[derive(Clone)]
pub struct Pod {
    pub member: Member,
    /// In thousandths, of CPU and of every Pods metric.
    pub sample: Option<i64>,
    pub container: Name,
}

fn cpu_by(container: &Name, millicores: i64) -> Vec<(Name, Amounts)> {
    vec![(container.clone(), Amounts(vec![("cpu".into(), millicores)]))]
}

/// A pod of the Deployment `web` that requests a core, has long been ready, and has no sample.
pub fn pod() -> Pod {
    let member = Member {
        labels: [("app", "web"), ("pod-template-hash", "abc")].into_iter().collect(),
        phase: Phase::Running,
        ..Member::default()
    };
    let pod = Pod { member, sample: None, container: "app".into() };
    pod.owned_by("ReplicaSet", "web-abc").requesting(1000).started(3600).ready(true, 3590)
}

impl Pod {
    pub fn using(self, millis: i64) -> Self {
        Self { sample: Some(millis), ..self }
    }

    pub fn phase(mut self, phase: Phase) -> Self {
        self.member.phase = phase;
        self
    }

    pub fn pending(mut self) -> Self {
        (self.member.readiness, self.member.started) = (None, None);
        self.phase(Phase::Pending)
    }

    pub fn started(mut self, seconds_ago: u32) -> Self {
        self.member.started = Some(START - seconds(seconds_ago));
        self
    }

    pub fn ready(mut self, is_ready: bool, seconds_ago: u32) -> Self {
        let since = START - seconds(seconds_ago);
        self.member.readiness = Some(Readiness { is_ready: Some(is_ready), since });
        self
    }

    pub fn requesting(mut self, millicores: i64) -> Self {
        let containers = cpu_by(&self.container, millicores);
        self.member.requests = Arc::new(Requests { containers, whole: None });
        self
    }

    pub fn requesting_nothing(mut self) -> Self {
        let containers = vec![(self.container.clone(), Amounts::default())];
        self.member.requests = Arc::new(Requests { containers, whole: None });
        self
    }

    pub fn owned_by(mut self, kind: &str, name: &str) -> Self {
        let owner = Owner { kind: kind.into(), name: name.into(), uid: "1".into(), built_in: true };
        self.member.owner = Some(Arc::new(owner));
        self
    }

    pub fn usage(&self, now: Time) -> Option<Usage> {
        let containers = cpu_by(&self.container, self.sample?);
        Some(Usage { pod: self.member.name.clone(), at: now, window: seconds(30), containers })
    }
}

/// So many of each pod, each with a name of its own.
pub fn several(groups: &[(u32, Pod)]) -> Vec<Pod> {
    let all = groups.iter().flat_map(|(count, pod)| (0..*count).map(move |_| pod.clone()));
    let named = |(index, mut pod): (usize, Pod)| {
        pod.member.name = format!("web-{index}").into();
        pod
    };
    all.enumerate().map(named).collect()
}
