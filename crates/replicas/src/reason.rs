//! Why a pass did what it did. Conditions, events and logs all print these.

use std::fmt;
use std::time::Duration;

use bellows_api::autoscaler::{MetricType, PauseDirection};
use bellows_model::{Human, SelectorError};

use crate::proposal::Failure;
use crate::{Driver, SpecError, Write};

pub(crate) const ABLE: &str = "AbleToScale";
pub(crate) const ACTIVE: &str = "ScalingActive";
pub(crate) const LIMITED: &str = "ScalingLimited";
pub(crate) const ASLEEP: &str = "ScaledToZero";
pub(crate) const FALLBACK: &str = "Fallback";

/// One finding of a pass. Its name is Kubernetes's wherever Kubernetes has one.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum Reason {
    ScaleRead,
    ScaleUnread(String),
    BadSelector(SelectorError),
    SelectorOperator(String),
    Ready,
    HeldDown { wanted: u32, stable: u32, window: Duration },
    HeldUp { wanted: u32, stable: u32, window: Duration },
    Written(Write),
    Unwritten { to: u32, error: String },
    Outranked(Driver),
    Shadowing { wanted: u32, hpa_replicas: Option<u32> },
    Blind(String),

    Measured(String),
    Disabled,
    InvalidSpec(SpecError),
    NoSelector,
    Ambiguous(Driver),
    MetricFailed { of_type: MetricType, label: String, failure: Failure },
    Paused(Option<u32>),

    WithinRange,
    UpLimit { wanted: u32, allowed: u32 },
    DownLimit { wanted: u32, allowed: u32 },
    TooMany { wanted: u32, max: u32 },
    TooFew { wanted: u32, min: u32 },
    PausedOneWay { wanted: u32, direction: PauseDirection },

    Asleep,
    Awake,
    FallingBack(Box<Reason>),
    NoFallback,

    Rescaled { to: u32, cause: Cause },
    NotComputed(Box<Reason>),
    StatusUnwritten(String),
}

/// Why the count is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It was above `maxReplicas`.
    AboveMax,
    /// It was below `minReplicas`.
    BelowMin,
    /// This metric asks for so many.
    Metric(String, u32),
    /// An earlier recommendation is still in the scale-down window.
    Window,
    /// A pause names the count.
    Pause,
    /// A metric rose above its activation threshold.
    Activity,
    /// No metric has been for so long.
    Idleness(Duration),
}

impl Reason {
    /// The reason of its condition.
    pub fn name(&self) -> &'static str {
        match self {
            Self::ScaleRead => "SucceededGetScale",
            Self::ScaleUnread(_) | Self::BadSelector(_) | Self::SelectorOperator(_) => {
                "FailedGetScale"
            }
            Self::Ready => "ReadyForNewScale",
            Self::HeldDown { .. } => "ScaleUpStabilized",
            Self::HeldUp { .. } => "ScaleDownStabilized",
            Self::Written(_) => "SucceededRescale",
            Self::Unwritten { .. } => "FailedUpdateScale",
            Self::Outranked(_) => "TargetAlreadyDriven",
            Self::Shadowing { .. } => "ShadowMode",
            Self::Blind(_) => "FailedWatch",
            Self::Measured(_) => "ValidMetricFound",
            Self::Disabled => "ScalingDisabled",
            Self::InvalidSpec(_) => "InvalidSpec",
            Self::NoSelector => "InvalidSelector",
            Self::Ambiguous(_) => "AmbiguousSelector",
            Self::MetricFailed { of_type, .. } => match of_type {
                MetricType::Resource => "FailedGetResourceMetric",
                MetricType::ContainerResource => "FailedGetContainerResourceMetric",
                MetricType::Pods => "FailedGetPodsMetric",
                MetricType::Object => "FailedGetObjectMetric",
                MetricType::External => "FailedGetExternalMetric",
                MetricType::Prometheus => "FailedGetPrometheusMetric",
                MetricType::Cron => "FailedGetCronMetric",
            },
            Self::Paused(_) | Self::PausedOneWay { .. } => "Paused",
            Self::WithinRange => "DesiredWithinRange",
            Self::UpLimit { .. } => "ScaleUpLimit",
            Self::DownLimit { .. } => "ScaleDownLimit",
            Self::TooMany { .. } => "TooManyReplicas",
            Self::TooFew { .. } => "TooFewReplicas",
            Self::Asleep => "ScaledToZero",
            Self::Awake => "NotScaledToZero",
            Self::FallingBack(_) => "FallbackActive",
            Self::NoFallback => "FallbackUnused",
            Self::Rescaled { .. } => "SuccessfulRescale",
            Self::NotComputed(_) => "FailedComputeMetricsReplicas",
            Self::StatusUnwritten(_) => "FailedUpdateStatus",
        }
    }

    /// The reason of its event.
    pub fn event_name(&self) -> &'static str {
        match self {
            Self::NoSelector => "SelectorRequired",
            Self::Unwritten { .. } => "FailedRescale",
            _ => self.name(),
        }
    }

    /// Whether its event is a warning.
    pub fn is_warning(&self) -> bool {
        !matches!(self, Self::Rescaled { .. } | Self::Shadowing { .. })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScaleRead => write!(f, "the target's scale was read"),
            Self::ScaleUnread(error) => write!(f, "the target's scale cannot be read: {error}"),
            Self::Ready => write!(f, "no window holds the count back"),
            Self::HeldDown { wanted, stable, window } | Self::HeldUp { wanted, stable, window } => {
                let window = Human(*window);
                write!(f, "the metrics ask for {wanted}, but the last {window} argue for {stable}")
            }
            Self::Written(Write { from, to }) => write!(f, "the count went from {from} to {to}"),
            Self::Unwritten { to, error } => write!(f, "the count cannot be set to {to}: {error}"),
            Self::Outranked(rival) => write!(
                f,
                "{rival} scales the same target, so nothing is written; delete one of the two, or \
                 set mode: Shadow to compare them"
            ),
            Self::Shadowing { wanted, hpa_replicas } => {
                write!(f, "nothing is written in Shadow mode; the count would be {wanted}")?;
                hpa_replicas.map_or(Ok(()), |it| write!(f, ", and the HPA has chosen {it}"))
            }
            Self::Blind(trouble) => write!(f, "the count stays, because {trouble}"),
            Self::Measured(metric) => write!(f, "the count follows {metric}"),
            Self::Disabled => write!(
                f,
                "the target has 0 replicas, which stops scaling; give it one, or set scaleToZero"
            ),
            Self::InvalidSpec(error) => write!(f, "{error}"),
            Self::NoSelector => write!(
                f,
                "the target's scale has no selector; its CRD needs a labelSelectorPath, and its \
                 controller must fill that in"
            ),
            Self::BadSelector(error) => write!(f, "the selector of the target's scale: {error}"),
            Self::SelectorOperator(selector) => write!(
                f,
                "the selector of the target's scale is {selector:?}; write it with in or notin, \
                 instead of !=, < or >"
            ),
            Self::Ambiguous(other) => write!(
                f,
                "{other} scales another target by some of the same pods; give the two targets \
                 selectors that do not overlap"
            ),
            Self::MetricFailed { label, failure, .. } => write!(f, "metric {label}: {failure}"),
            Self::Paused(None) => write!(f, "nothing is scaled until spec.pause is removed"),
            Self::Paused(Some(held)) => write!(f, "spec.pause holds the count at {held}"),
            Self::WithinRange => write!(f, "no bound or policy limits the count"),
            Self::UpLimit { wanted, allowed } | Self::DownLimit { wanted, allowed } => {
                write!(f, "{wanted} are wanted, but the rate limit allows {allowed} for now")
            }
            Self::TooMany { wanted, max } => {
                write!(f, "{wanted} are wanted, but maxReplicas is {max}")
            }
            Self::TooFew { wanted, min } => write!(f, "{wanted} would do, but the least is {min}"),
            Self::PausedOneWay { wanted, direction } => {
                write!(f, "{wanted} are wanted, but spec.pause has the direction {direction:?}")
            }
            Self::Asleep => write!(f, "the target has no replicas until they are called for"),
            Self::Awake => write!(f, "the target has replicas"),
            Self::FallingBack(failure) => write!(f, "spec.fallback stands in for {failure}"),
            Self::NoFallback => write!(f, "no metric has failed often enough"),
            Self::Rescaled { to, cause } => write!(f, "New size: {to}; reason: {cause}"),
            Self::NotComputed(cause) => write!(f, "the count stays; {cause}"),
            Self::StatusUnwritten(error) => write!(f, "the status cannot be written: {error}"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AboveMax => write!(f, "the count was above maxReplicas"),
            Self::BelowMin => write!(f, "the count was below minReplicas"),
            Self::Metric(metric, wanted) => write!(f, "{metric} asks for {wanted}"),
            Self::Window => write!(f, "a higher recommendation is still in the scale-down window"),
            Self::Pause => write!(f, "spec.pause names this count"),
            Self::Activity => write!(f, "a metric is above its activationThreshold"),
            Self::Idleness(length) => {
                write!(f, "every metric has been idle for {}", Human(*length))
            }
        }
    }
}
