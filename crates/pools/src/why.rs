//! Why a pool, sandbox or claim is as it is. Statuses, events and logs all print these.

use std::fmt;
use std::time::Duration;

use bellows_api::{Condition, Timestamp, Truth};
use bellows_model::{Human, Name, Problem, Time, counted};

/// Messages quote what comes from outside, which may be of any length.
const LONGEST_MESSAGE: usize = 1024;

/// A state or a deed, with its cause.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum Why {
    Working,
    Resized { from: u32, to: u32, demand: u32, spares: u32 },
    TemplateMissing(String),
    InvalidTemplate(String),
    PlanNotFound(String),
    InvalidPlan(String),
    PlanUnread(String),
    PlanUnseen { plan: String, trouble: String },
    KubeVirtMissing,
    KubeVirtUnseen(String),
    RuntimeClassMissing(String),
    NotCreated(String),
    Unshielded(String),
    Reported(Problem),
    Drained,

    Bound,
    NoPool(String),
    PoolFull { pool: Name, size: u32, field: &'static str },
    Starting,
    DeadlinePassed(Duration, Box<Why>),
    SandboxLost,
    Expired,
}

impl Why {
    /// The reason, in one word.
    pub fn name(&self) -> &str {
        match self {
            Self::Working => "Working",
            Self::Resized { .. } => "Resized",
            Self::TemplateMissing(_) => "TemplateMissing",
            Self::InvalidTemplate(_) => "InvalidTemplate",
            Self::PlanNotFound(_) => "PlanNotFound",
            Self::InvalidPlan(_) => "InvalidPlan",
            Self::PlanUnread(_) => "PlanUnread",
            Self::KubeVirtMissing => "KubeVirtMissing",
            Self::KubeVirtUnseen(_) | Self::PlanUnseen { .. } => "FailedWatch",
            Self::RuntimeClassMissing(_) => "RuntimeClassMissing",
            Self::NotCreated(_) => "FailedCreate",
            Self::Unshielded(_) => "FailedNetworkPolicy",
            Self::Reported(problem) => &problem.reason,
            Self::Drained => "NodeDraining",
            Self::Bound => "Bound",
            Self::NoPool(_) => "NoPool",
            Self::PoolFull { .. } => "PoolFull",
            Self::Starting => "SandboxStarting",
            Self::DeadlinePassed(..) => "BindDeadlineExceeded",
            Self::SandboxLost => "SandboxLost",
            Self::Expired => "Expired",
        }
    }

    /// Whether its event is a warning.
    pub fn is_warning(&self) -> bool {
        !matches!(self, Self::Working | Self::Resized { .. } | Self::Bound | Self::Expired)
    }

    pub(crate) fn message(&self) -> String {
        self.to_string().chars().take(LONGEST_MESSAGE).collect()
    }

    /// The conditions of an object in this state, given those that it has.
    pub(crate) fn conditions(&self, before: &[Condition], now: Time) -> Vec<Condition> {
        let status = Truth::from(matches!(self, Self::Working | Self::Bound));
        let same = before.iter().find(|condition| condition.status == status);
        let since = Timestamp(now.to_the_second().timestamp());
        vec![Condition {
            r#type: "Ready".to_owned(),
            status,
            last_transition_time: same.and_then(|it| it.last_transition_time).or(Some(since)),
            reason: self.name().to_owned(),
            message: self.message(),
        }]
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Working => write!(f, "nothing keeps the pool from making sandboxes"),
            Self::Resized { from, to, demand, spares } => {
                let (claims, spares) = (counted(demand, "claim"), counted(spares, "spare"));
                write!(f, "from {from} to {to}, with {claims} and {spares}")
            }
            Self::TemplateMissing(name) => {
                write!(
                    f,
                    "the template {name} does not exist; create it, or mend sandboxTemplateRef"
                )
            }
            Self::InvalidTemplate(flaw) => write!(f, "spec.vmTemplate.{flaw}"),
            Self::PlanNotFound(problem) | Self::InvalidPlan(problem) => write!(f, "{problem}"),
            Self::PlanUnread(plan) => write!(f, "the plan {plan} is being read"),
            Self::PlanUnseen { plan, trouble } => {
                write!(f, "the plan {plan} cannot be read: {trouble}")
            }
            Self::KubeVirtMissing => write!(
                f,
                "KubeVirt is not installed; install it, or set runtime: gvisor or pod.plain: true \
                 in the template"
            ),
            Self::KubeVirtUnseen(trouble) => write!(f, "{trouble}"),
            Self::RuntimeClassMissing(name) => write!(
                f,
                "the RuntimeClass {name} does not exist; create it, name another in \
                 runtimeClassName, or set pod.plain: true in the template"
            ),
            Self::NotCreated(error) => write!(f, "{error}"),
            Self::Unshielded(error) => {
                write!(f, "no sandbox starts before its NetworkPolicy exists: {error}")
            }
            Self::Reported(problem) => write!(f, "{}", problem.message),
            Self::Drained => write!(f, "its node is being removed"),
            Self::Bound => write!(f, "the sandbox is this claim's until the claim is deleted"),
            Self::NoPool(template) => write!(
                f,
                "no pool that spec.warmpool allows has the template {template}; create one, or \
                 set warmpool: none"
            ),
            Self::PoolFull { pool, size: 1, field } => write!(
                f,
                "an earlier claim takes the only sandbox of pool {pool}; wait for a release, or \
                 raise its {field}"
            ),
            Self::PoolFull { pool, size, field } => write!(
                f,
                "earlier claims take all {size} sandboxes of pool {pool}; wait for a release, or \
                 raise its {field}"
            ),
            Self::Starting => write!(f, "a sandbox is starting"),
            Self::DeadlinePassed(deadline, cause) => {
                write!(f, "no sandbox came within {}: {cause}", Human(*deadline))
            }
            Self::SandboxLost => {
                write!(f, "its sandbox stopped or was deleted, with all in it; make a new claim")
            }
            Self::Expired => write!(f, "its time has run out, so it is deleted"),
        }
    }
}
