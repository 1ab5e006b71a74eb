//! One Autoscaler and its target. A pass makes the calls that the controller makes, in its order.

use std::collections::BTreeMap;

use bellows_api::Condition;
use bellows_api::autoscaler::Status;
use bellows_model::{Forecast, Member, Time};
use bellows_replicas::{
    Answer, Defaults, Neighbours, Outcome, Query, Reason, Rules, Scale, Scaler, Scene, SpecError,
    Write,
};
use serde_json::{Value, json};

use crate::build::{Pod, START, cpu, external, pod, seconds, several};

/// What goes wrong with a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refused,
    LostRequest,
    LostReply,
    CrashBeforeWrite,
    CrashAfterWrite,
}

pub struct World {
    /// When the next pass is.
    pub now: Time,
    pub scale: Scale,
    pub has_target: bool,
    /// They do not follow the count: there is one, until a test gives others.
    pub pods: Vec<Pod>,
    /// The series of each Object, External or Prometheus metric, in thousandths. Others fail.
    pub series: BTreeMap<String, Vec<i64>>,
    pub neighbours: Neighbours,
    /// For the next write.
    pub fault: Option<Fault>,
    /// The status as the API server holds it.
    pub stored: String,
    pub status_writes: usize,
    pub writes: Vec<(Time, Write)>,
    /// Those of the last pass.
    pub events: Vec<Reason>,
    pub queries: Vec<Query>,
    pub forecast: Option<Forecast>,
    spec: Value,
    pub rules: Result<Rules, SpecError>,
    scaler: Scaler,
}

/// A Deployment of 1 to 100 replicas, with no window, that follows the metric `queue`.
pub fn queue(replicas: u32, load: i64) -> World {
    let spec = json!({
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 100,
        "metrics": [external("queue")],
        "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
    });
    let mut world = World {
        now: START,
        scale: Scale { replicas, running: replicas, selector: "app=web".into() },
        has_target: true,
        pods: several(&[(1, pod())]),
        series: BTreeMap::new(),
        neighbours: Neighbours::default(),
        fault: None,
        stored: "null".into(),
        status_writes: 0,
        writes: Vec::new(),
        events: Vec::new(),
        queries: Vec::new(),
        forecast: None,
        rules: compile(&spec),
        spec,
        scaler: Scaler::new(None),
    };
    world.load(load);
    world
}

/// The same, but it follows the CPU of these pods.
pub fn by_cpu(replicas: u32, pods: &[(u32, Pod)]) -> World {
    queue(replicas, 0).with(json!({"metrics": [cpu()]})).with_pods(pods)
}

fn compile(spec: &Value) -> Result<Rules, SpecError> {
    let spec = serde_json::from_value(spec.clone()).expect("a spec");
    Rules::compile(&spec, &Defaults::default())
}

/// A JSON merge patch, but for null, which stays and reads as an absent field.
fn merge(whole: &mut Value, patch: Value) {
    match (whole, patch) {
        (Value::Object(fields), Value::Object(changes)) => {
            for (name, change) in changes {
                merge(fields.entry(name).or_insert(Value::Null), change);
            }
        }
        (whole, patch) => *whole = patch,
    }
}

impl World {
    pub fn with(mut self, patch: Value) -> Self {
        self.edit(patch);
        self
    }

    pub fn with_pods(self, pods: &[(u32, Pod)]) -> Self {
        Self { pods: several(pods), ..self }
    }

    /// Patches the spec.
    pub fn edit(&mut self, patch: Value) -> &mut Self {
        merge(&mut self.spec, patch);
        self.rules = compile(&self.spec);
        self
    }

    pub fn load(&mut self, value: i64) -> &mut Self {
        self.metric("queue", value)
    }

    pub fn metric(&mut self, name: &str, value: i64) -> &mut Self {
        self.series.insert(name.into(), vec![value * 1000]);
        self
    }

    pub fn break_metric(&mut self, name: &str) -> &mut Self {
        self.series.remove(name);
        self
    }

    /// Sets the count as anybody may. The pods are there at once.
    pub fn resize(&mut self, replicas: u32) -> &mut Self {
        (self.scale.replicas, self.scale.running) = (replicas, replicas);
        self
    }

    /// Loses all but the stored status.
    pub fn restart(&mut self) -> &mut Self {
        self.scaler = Scaler::new(serde_json::from_str(&self.stored).expect("a status"));
        self
    }

    /// Lets time go by without a pass.
    pub fn skip(&mut self, length: u32) -> &mut Self {
        self.now = self.now + seconds(length);
        self
    }

    /// Makes the passes of so many seconds, and gives the counts that they wrote.
    pub fn run(&mut self, length: u32) -> Vec<u32> {
        let (end, before) = (self.now + seconds(length), self.writes.len());
        while self.now < end {
            self.pass();
        }
        self.writes[before..].iter().map(|(_, write)| write.to).collect()
    }

    /// Makes one pass, waits for the next, and gives the target's count.
    pub fn pass(&mut self) -> u32 {
        let rules = self.rules.clone();
        self.forecast = None;
        match &rules {
            Err(error) => self.scaler.refuse(error.clone(), self.now),
            Ok(rules) if self.has_target => self.scale_target(rules),
            Ok(rules) => {
                self.scaler.stall(rules, Reason::ScaleUnread("it is gone".into()), self.now);
            }
        }
        self.events = self.scaler.take_events();
        self.store_status();
        self.now = self.now + rules.map_or(seconds(15), |rules| rules.sync_period);
        self.scale.replicas
    }

    fn scale_target(&mut self, rules: &Rules) {
        let scale = self.scale.clone();
        if let Some(write) = self.decide(rules) {
            self.store_status();
            let fault = self.fault.take();
            if matches!(fault, None | Some(Fault::LostReply | Fault::CrashAfterWrite)) {
                self.resize(write.to);
                self.writes.push((self.now, write));
            }
            let outcome = match fault {
                None => Outcome::Done,
                Some(Fault::Refused) => Outcome::Refused("a webhook said no".into()),
                Some(Fault::LostRequest | Fault::LostReply) => Outcome::Doubtful("no reply".into()),
                Some(Fault::CrashBeforeWrite | Fault::CrashAfterWrite) => {
                    self.restart();
                    return;
                }
            };
            self.scaler.written(rules, write, outcome, self.now);
        }
        self.forecast = self.scaler.forecast(rules, "shop", &scale, self.now);
    }

    fn decide(&mut self, rules: &Rules) -> Option<Write> {
        let queries = rules.queries(&self.scale);
        let replies: Vec<_> = queries.iter().map(|it| Some(self.read(it.as_ref()?))).collect();
        self.queries = queries.into_iter().flatten().collect();
        let answers: Vec<_> =
            replies.iter().map(|it| Some(it.as_ref()?.as_ref().map_err(|error| *error))).collect();
        let members = self.pods.iter().map(|pod| &pod.member);
        let pods: Vec<&Member> = members.filter(|pod| rules.counts(pod)).collect();
        let (scale, neighbours) = (&self.scale, &self.neighbours);
        let scene = Scene { scale, pods: &pods, answers: &answers, neighbours, created: START };
        self.scaler.decide(rules, &scene, self.now)
    }

    fn read(&self, query: &Query) -> Result<Answer, &'static str> {
        let pods = self.pods.iter();
        Ok(match query {
            Query::Usage { .. } => {
                Answer::Usage(pods.filter_map(|it| it.usage(self.now)).collect())
            }
            Query::Pods { .. } => Answer::Values(
                pods.filter_map(|pod| Some((pod.member.name.clone(), pod.sample?))).collect(),
            ),
            Query::Object { metric, .. }
            | Query::External { metric, .. }
            | Query::Prometheus { query: metric, .. } => {
                let series = self.series.get(&**metric).ok_or("the source is down")?;
                Answer::Values(series.iter().map(|value| ("".into(), *value)).collect())
            }
        })
    }

    fn store_status(&mut self) {
        let status = serde_json::to_string(&self.scaler.status(Some(1))).expect("JSON");
        self.status_writes += usize::from(status != self.stored);
        self.stored = status;
    }

    pub fn status(&self) -> Status {
        serde_json::from_str(&self.stored).expect("a status")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stored).expect("JSON")
    }

    pub fn whole_condition(&self, of_type: &str) -> Option<Condition> {
        self.status().conditions?.into_iter().find(|it| it.r#type == of_type)
    }

    /// Its status and reason, such as `True ValidMetricFound`, or `absent`.
    pub fn condition(&self, of_type: &str) -> String {
        let condition = self.whole_condition(of_type);
        condition.map_or("absent".into(), |it| format!("{:?} {}", it.status, it.reason))
    }

    pub fn message(&self, of_type: &str) -> String {
        self.whole_condition(of_type).map(|it| it.message).unwrap_or_default()
    }

    pub fn event_names(&self) -> Vec<&'static str> {
        self.events.iter().map(Reason::event_name).collect()
    }
}

/// The counts that a run wrote, if it wrote none.
pub const NOTHING: [u32; 0] = [];
