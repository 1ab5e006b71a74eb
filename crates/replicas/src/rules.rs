//! A spec, checked and with its defaults filled in.

use std::fmt::Display;
use std::time::Duration;

use bellows_api::autoscaler::{
    Fallback, Mode, Pause, PauseDirection, Policy, PolicyType, ScalingRules, SelectPolicy,
    Semantics, Spec,
};

use crate::TargetId;
use crate::amount::tolerance;
use crate::metric::Metric;

/// What holds for every Autoscaler of a cluster, unless it says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Defaults {
    /// The time between two passes.
    pub sync_period: Duration,
    /// How far a metric may be from its target and change nothing.
    pub tolerance: f64,
    /// The scale-down window.
    pub down_window: Duration,
    /// How long after its start a pod's CPU samples are doubted.
    pub cpu_initialization: Duration,
    /// How long after its start a pod's readiness counts as its first.
    pub readiness_delay: Duration,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            sync_period: Duration::from_secs(15),
            tolerance: 0.1,
            down_window: Duration::from_secs(300),
            cpu_initialization: Duration::from_secs(300),
            readiness_delay: Duration::from_secs(30),
        }
    }
}

/// What is wrong with a spec, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct SpecError {
    field: String,
    problem: String,
}

impl SpecError {
    /// A problem with one field, such as `spec.maxReplicas`.
    pub fn new(field: impl Display, problem: impl Display) -> Self {
        Self { field: field.to_string(), problem: problem.to_string() }
    }
}

/// All that a pass needs from a spec.
#[derive(Clone, Debug)]
pub struct Rules {
    /// What is scaled.
    pub target: TargetId,
    /// The time between two passes.
    pub sync_period: Duration,
    pub(crate) is_shadow: bool,
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) metrics: Vec<Metric>,
    /// Without `behavior`, only the tolerances and the down window of the two directions count.
    pub(crate) has_behavior: bool,
    pub(crate) up: Direction,
    pub(crate) down: Direction,
    pub(crate) is_corrected: bool,
    pub(crate) sleep: Option<Sleep>,
    pub(crate) fallback: Option<Fallback>,
    pub(crate) pause: Option<Pause>,
    pub(crate) looks_ahead: bool,
    pub(crate) cpu_initialization: Duration,
    pub(crate) readiness_delay: Duration,
}

/// The rules for growing, or for shrinking.
#[derive(Clone, Debug)]
pub(crate) struct Direction {
    pub window: Duration,
    pub select: SelectPolicy,
    pub policies: Vec<Policy>,
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sleep {
    pub cooldown: Duration,
    pub initial_cooldown: Duration,
}

const FOUR_PODS: Policy = Policy { r#type: PolicyType::Pods, value: 4, period_seconds: 15 };
const ALL_PODS: Policy = Policy { r#type: PolicyType::Percent, value: 100, period_seconds: 15 };
const DEFAULT_COOLDOWN_SECONDS: u32 = 300;
/// Of metrics, and of policies. The CRD says the same, but nothing bounds an HPA.
const MOST_ENTRIES: usize = 32;

fn too_many() -> String {
    format!("has more than {MOST_ENTRIES} entries; remove some")
}

pub(crate) fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

impl Rules {
    /// Checks what the CRD's schema cannot, and what no pass could do without.
    pub fn compile(spec: &Spec, defaults: &Defaults) -> Result<Self, SpecError> {
        let sleep = spec.scale_to_zero.as_ref().map(|zero| Sleep {
            cooldown: seconds(zero.cooldown_seconds.unwrap_or(DEFAULT_COOLDOWN_SECONDS)),
            initial_cooldown: seconds(zero.initial_cooldown_seconds.unwrap_or(0)),
        });
        let min = spec.min_replicas.unwrap_or(1).max(sleep.is_some().into());
        if spec.max_replicas < min.max(1) {
            return Err(SpecError::new("spec.maxReplicas", "must be at least 1 and minReplicas"));
        }
        if spec.sync_period_seconds == Some(0) {
            return Err(SpecError::new("spec.syncPeriodSeconds", "must be at least 1"));
        }
        if spec.metrics.len() > MOST_ENTRIES {
            return Err(SpecError::new("spec.metrics", too_many()));
        }
        let metrics = Metric::compile_all(&spec.metrics)?;
        if (min == 0 || sleep.is_some()) && !metrics.iter().any(Metric::can_wake) {
            let mend = "add an Object, External, Prometheus or Cron metric";
            return Err(SpecError::new(
                "spec.metrics",
                format!("none can wake the target; {mend}"),
            ));
        }
        let behavior = spec.behavior.clone().unwrap_or_default();
        let direction = |window, policies: &[Policy]| Direction {
            window,
            select: SelectPolicy::Max,
            policies: policies.to_vec(),
            tolerance: defaults.tolerance,
        };
        Ok(Self {
            target: TargetId::of(&spec.scale_target_ref),
            sync_period: spec.sync_period_seconds.map_or(defaults.sync_period, seconds),
            is_shadow: spec.mode == Some(Mode::Shadow),
            min,
            max: spec.max_replicas,
            metrics,
            has_behavior: spec.behavior.is_some(),
            up: direction(Duration::ZERO, &[FOUR_PODS, ALL_PODS])
                .overlaid(behavior.scale_up, "scaleUp")?,
            down: direction(defaults.down_window, &[ALL_PODS])
                .overlaid(behavior.scale_down, "scaleDown")?,
            is_corrected: spec.semantics == Some(Semantics::Corrected),
            sleep,
            fallback: spec.fallback.clone(),
            pause: spec.pause.clone(),
            looks_ahead: spec.look_ahead.unwrap_or(true),
            cpu_initialization: defaults.cpu_initialization,
            readiness_delay: defaults.readiness_delay,
        })
    }

    /// The same rules, with the count only reported.
    pub fn in_shadow(self) -> Self {
        Self { is_shadow: true, ..self }
    }

    /// Whether a ratio of reading to target is close enough to change nothing.
    pub(crate) fn tolerates(&self, ratio: f64) -> bool {
        (1.0 - self.down.tolerance..=1.0 + self.up.tolerance).contains(&ratio)
    }

    pub(crate) fn paused(&self) -> Option<PauseDirection> {
        self.pause.as_ref().map(|pause| pause.direction.unwrap_or_default())
    }
}

impl Direction {
    fn overlaid(self, given: Option<ScalingRules>, name: &str) -> Result<Self, SpecError> {
        let given = given.unwrap_or_default();
        let wrong =
            |field, problem| SpecError::new(format!("spec.behavior.{name}.{field}"), problem);
        let tolerance = match given.tolerance.map(|it| tolerance(&it.text())) {
            None => self.tolerance,
            Some(Ok(tolerance)) if tolerance >= 0.0 => tolerance,
            Some(Ok(_)) => return Err(wrong("tolerance", "must not be negative".to_owned())),
            Some(Err(error)) => return Err(wrong("tolerance", error.to_string())),
        };
        if given.policies.as_ref().is_some_and(Vec::is_empty) {
            return Err(wrong("policies", "is empty; add a policy or remove the field".to_owned()));
        }
        if given.policies.as_ref().is_some_and(|policies| policies.len() > MOST_ENTRIES) {
            return Err(wrong("policies", too_many()));
        }
        Ok(Self {
            window: given.stabilization_window_seconds.map_or(self.window, seconds),
            select: given.select_policy.unwrap_or(self.select),
            policies: given.policies.unwrap_or(self.policies),
            tolerance,
        })
    }

    pub(crate) fn longest_period(&self) -> Duration {
        seconds(self.policies.iter().map(|policy| policy.period_seconds).max().unwrap_or(0))
    }
}
