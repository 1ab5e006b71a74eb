//! A spec and its last status in words, for those who ask why. A native HPA's read alike.

use bellows_api::autoscaler::{MetricStatus, PolicyType, SelectPolicy, Status};
use bellows_api::{Condition, Truth};
use bellows_model::{Human, Resource};

use crate::Rules;
use crate::amount::{self, decimal};
use crate::metric::{Metric, PodGoal, Source, WholeGoal};
use crate::reason::{ABLE, ACTIVE, ASLEEP, FALLBACK, LIMITED};
use crate::rules::{Direction, seconds};

/// How the messages of [`ACTIVE`] begin that name the deciding metric: Bellows's, and the HPA's.
const FOLLOWS: [&str; 2] =
    ["the count follows ", "the HPA was able to successfully calculate a replica count from "];

/// Something that keeps the count from what the metrics ask for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restraint {
    /// Its kind, such as `window` or `bounds`.
    pub label: &'static str,
    /// The condition's message.
    pub message: String,
    /// What would lift it, unless the message says so.
    pub remedy: Option<String>,
}

/// The metric whose proposal won the last pass.
pub fn deciding_metric(status: &Status) -> Option<&str> {
    let message = &crate::report::holding(status, ACTIVE)?.message;
    FOLLOWS.into_iter().find_map(|start| message.strip_prefix(start))
}

impl Rules {
    /// Each metric's name, and its target with the reading in `status`, if there is a status.
    pub fn readings(&self, status: Option<&Status>) -> Vec<(String, String)> {
        let read = status.map(|it| it.current_metrics.as_deref().unwrap_or_default());
        let row = |(index, metric): (usize, &Metric)| {
            let own = read.map(|all| all.get(index).filter(|it| metric.is_read_in(it)));
            (metric.label.clone(), self.reading(metric, own))
        };
        self.metrics.iter().enumerate().map(row).collect()
    }

    fn reading(&self, metric: &Metric, status: Option<Option<&MetricStatus>>) -> String {
        let current = status.flatten().and_then(MetricStatus::reading).map(|it| &it.current);
        let (value, target, unit) = match &metric.source {
            Source::Resource { goal: PodGoal::Utilization(percent), .. } => {
                let used = current.and_then(|it| it.average_utilization);
                (used.map(|it| i64::from(it) * 1000), i64::from(*percent) * 1000, "%")
            }
            Source::Resource { goal: PodGoal::Average(average), .. }
            | Source::Pods { average, .. }
            | Source::Whole { goal: Some(WholeGoal::Average(average)), .. } => (
                current.and_then(|it| amount::reading(it.average_value.as_ref())),
                *average,
                " a pod",
            ),
            Source::Whole { goal: Some(WholeGoal::Value(value)), .. } => {
                (current.and_then(|it| amount::reading(it.value.as_ref())), *value, "")
            }
            Source::Whole { goal: None, .. } => {
                return crate::proposal::Failure::WrongTarget.to_string();
            }
            Source::Cron(schedule) => {
                let now = match current.and_then(|it| amount::reading(it.value.as_ref())) {
                    Some(0) => ", which are not now",
                    Some(_) => ", which are now",
                    None => "",
                };
                return format!("asks for {} in its hours{now}", schedule.replicas);
            }
        };
        let show = |millis: i64| match &metric.source {
            Source::Resource { name, goal: PodGoal::Average(_), .. } if &**name == "memory" => {
                Resource::Memory.show(millis / 1000)
            }
            _ => decimal(millis),
        };
        let goal = format!("{}{unit}", show(target));
        let Some(value) = value else {
            let lack = if status.is_some() { "no reading; its" } else { "no reading yet; its" };
            return format!("has {lack} target is {goal}");
        };
        let side = match value as f64 / target as f64 {
            ratio if self.tolerates(ratio) => "within the tolerance of",
            ratio if ratio > 1.0 => "above",
            _ => "below",
        };
        format!("is at {}{unit}, {side} its target of {goal}", show(value))
    }

    /// What restrained the last pass, the strongest first.
    pub fn restraints(&self, status: &Status) -> Vec<Restraint> {
        let all = status.conditions.as_deref().unwrap_or_default();
        let find =
            |of_type, truth| all.iter().find(|it| it.r#type == of_type && it.status == truth);
        let inactive = find(ACTIVE, Truth::False);
        // A pass that ends early leaves the later conditions as they were.
        let went_on = inactive.is_none();
        let window = find(ABLE, Truth::True).filter(|it| it.reason.ends_with("Stabilized"));
        let later = [find(FALLBACK, Truth::True), find(LIMITED, Truth::True), window];
        let early = [find(ABLE, Truth::False), inactive, find(ASLEEP, Truth::True)];
        let found = early.into_iter().chain(later.into_iter().filter(|_| went_on));
        found.flatten().map(|condition| self.restraint(condition)).collect()
    }

    fn restraint(&self, condition: &Condition) -> Restraint {
        let say = |remedy: &str| Some(remedy.to_owned());
        let window = |name, direction: &Direction| {
            let (field, length) = ("stabilizationWindowSeconds", Human(direction.window));
            Some(format!("wait, or lower spec.behavior.{name}.{field}, which is {length}"))
        };
        let (label, remedy) = match condition.reason.as_str() {
            "TooManyReplicas" => ("bounds", Some(format!("raise maxReplicas above {}", self.max))),
            "TooFewReplicas" if self.min > 1 => {
                ("bounds", Some(format!("lower minReplicas below {}", self.min)))
            }
            "TooFewReplicas" => ("bounds", say("set spec.scaleToZero, to let it sleep")),
            "ScaleUpStabilized" => ("window", window("scaleUp", &self.up)),
            "ScaleDownStabilized" => ("window", window("scaleDown", &self.down)),
            "ScaleUpLimit" => ("policy", say("wait, or widen spec.behavior.scaleUp.policies")),
            "ScaleDownLimit" => ("policy", say("wait, or widen spec.behavior.scaleDown.policies")),
            "Paused" => ("pause", say("remove spec.pause")),
            "ShadowMode" => ("shadow", say("set spec.mode to Live, and delete the target's HPA")),
            "TargetAlreadyDriven" => ("rival", say("delete one of the two")),
            "AmbiguousSelector" => ("rival", say("give the targets selectors that do not overlap")),
            "ScaledToZero" => ("asleep", say("let a metric rise above its activationThreshold")),
            "ScalingDisabled" => ("target", say("give the target a replica")),
            "FailedGetScale" | "FailedUpdateScale" | "InvalidSelector" => {
                ("target", Some(format!("check that {} exists and may be scaled", self.target)))
            }
            "FailedWatch" => ("watch", say("give the controller the rights that it names")),
            "FallbackActive" => ("fallback", say("mend that metric's source")),
            reason if reason.ends_with("Metric") => {
                ("metric", say("mend that metric's source, or remove the metric"))
            }
            _ => ("trouble", None),
        };
        Restraint { label, message: condition.message.clone(), remedy }
    }

    /// The bounds, and how fast the count may move between them.
    pub fn limits(&self) -> Vec<(String, String)> {
        let sleep = self.sleep.map(|it| format!(", or none after {} idle", Human(it.cooldown)));
        let range = format!("{} to {} replicas{}", self.min, self.max, sleep.unwrap_or_default());
        let (up, down) = match self.has_behavior {
            true => (self.up.rate(), self.down.rate()),
            false => ("doubles at each pass at most, or goes to 4".into(), "by any number".into()),
        };
        let rows =
            [("range", range), ("up", up + &self.up.wait()), ("down", down + &self.down.wait())];
        rows.map(|(label, words)| (label.to_owned(), words)).into()
    }
}

impl Metric {
    /// A status may be older than the spec, and list other metrics.
    fn is_read_in(&self, status: &MetricStatus) -> bool {
        let identity = |status: &MetricStatus| {
            let reading = status.reading()?.clone();
            let metric = reading.metric.map(|it| it.name);
            Some((status.r#type.clone(), reading.name, reading.container, metric))
        };
        identity(status) == identity(&self.status(Default::default()))
    }
}

impl Direction {
    fn rate(&self) -> String {
        let policies = self.policies.iter().map(|policy| {
            let unit = if policy.r#type == PolicyType::Percent { "%" } else { "" };
            format!("{}{unit} in {}", policy.value, Human(seconds(policy.period_seconds)))
        });
        let policies = policies.collect::<Vec<_>>().join(" or ");
        match self.select {
            SelectPolicy::Disabled => "never".to_owned(),
            _ if self.policies.len() == 1 => format!("by {policies}"),
            SelectPolicy::Max => format!("by {policies}, whichever is more"),
            SelectPolicy::Min => format!("by {policies}, whichever is less"),
        }
    }

    fn wait(&self) -> String {
        match self.window.is_zero() || self.select == SelectPolicy::Disabled {
            true => String::new(),
            false => format!(", once the metrics have asked for it for {}", Human(self.window)),
        }
    }
}
