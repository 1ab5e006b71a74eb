//! A container's limits and requests.

use std::fmt;

use bellows_api::apps::{Amounts, PlanSpec};
use bellows_model::{GIB, MIB, Quantity};
use serde_json::{Value, json};

use crate::Settings;

/// The plans that need no object, with their memory limits. Each has four cores.
pub(crate) const BUILT_IN: [(&str, &str); 4] =
    [("default", "1024Mi"), ("4C1G", "1024Mi"), ("4C2G", "2048Mi"), ("4C4G", "4096Mi")];

/// From this memory limit up, half is requested and not a quarter.
const LARGE: i64 = 2 * GIB;

/// Checked limits, and requests that do not exceed them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    cpu_limit: Amount,
    memory_limit: Amount,
    cpu_request: Amount,
    memory_request: Amount,
}

/// Thousandths of a core, or bytes, beside the text that the manifest gets.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Amount {
    value: i64,
    text: String,
}

#[derive(Clone, Copy)]
enum Resource {
    Cpu,
    Memory,
}

/// The field below the plan's spec that is wrong, and why.
pub(crate) type Fault = (String, String);

pub(crate) fn built_in(name: &str) -> Option<PlanSpec> {
    let (_, memory) = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some(PlanSpec { limits: amounts("4000m", memory), ..PlanSpec::default() })
}

fn amounts(cpu: &str, memory: &str) -> Amounts {
    Amounts { cpu: Some(cpu.to_owned().into()), memory: Some(memory.to_owned().into()) }
}

impl Size {
    pub(crate) fn of(plan: &PlanSpec, settings: &Settings) -> Result<Self, Fault> {
        let cpu_limit = Resource::Cpu.limit(plan, settings.max_cpu)?;
        let memory_limit = Resource::Memory.limit(plan, settings.max_memory)?;
        let share = memory_limit.value / if memory_limit.value < LARGE { 4 } else { 2 };
        let memory_request = settings.memory_request.unwrap_or(share);
        Ok(Self {
            cpu_request: Resource::Cpu.request(plan, &cpu_limit, settings.cpu_request)?,
            memory_request: Resource::Memory.request(plan, &memory_limit, memory_request)?,
            cpu_limit,
            memory_limit,
        })
    }

    /// The most that the container may use.
    pub fn limits(&self) -> Amounts {
        amounts(&self.cpu_limit.text, &self.memory_limit.text)
    }

    /// What is reserved for it.
    pub fn requests(&self) -> Amounts {
        amounts(&self.cpu_request.text, &self.memory_request.text)
    }

    /// A container's `resources`.
    pub fn resources(&self) -> Value {
        json!({"limits": self.limits(), "requests": self.requests()})
    }

    /// The CPU limit, in thousandths of a core.
    pub fn cpu_limit(&self) -> i64 {
        self.cpu_limit.value
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [cpu, memory, cpu_request, memory_request] =
            [&self.cpu_limit, &self.memory_limit, &self.cpu_request, &self.memory_request]
                .map(|amount| &amount.text);
        write!(f, "limits {cpu}, {memory}; requests {cpu_request}, {memory_request}")
    }
}

impl Resource {
    fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
        }
    }

    fn limit(self, plan: &PlanSpec, ceiling: i64) -> Result<Amount, Fault> {
        let name = self.name();
        let fault = |message| (format!("limits.{name}"), message);
        match self.read(&plan.limits).map_err(fault)? {
            None => Err(fault("it is missing; state both limits".to_owned())),
            Some(limit) if limit.value == 0 => Err(fault("it must be above 0".to_owned())),
            Some(limit) if limit.value > ceiling => Err(fault(format!(
                "{} is above the ceiling of {}; lower it, or raise --app-max-{name}",
                limit.text,
                self.show(ceiling, true)
            ))),
            Some(limit) => Ok(limit),
        }
    }

    fn request(self, plan: &PlanSpec, limit: &Amount, default: i64) -> Result<Amount, Fault> {
        let fault = |message| (format!("requests.{}", self.name()), message);
        let stated = plan.requests.as_ref().map_or(Ok(None), |requests| self.read(requests));
        match stated.map_err(fault)? {
            Some(request) if request.value > limit.value => Err(fault(format!(
                "{} is above the limit of {}; lower it, or leave it out",
                request.text, limit.text
            ))),
            Some(request) => Ok(request),
            None if default >= limit.value => Ok(limit.clone()),
            None => {
                Ok(Amount { value: default, text: self.show(default, limit.text.ends_with("Gi")) })
            }
        }
    }

    fn read(self, amounts: &Amounts) -> Result<Option<Amount>, String> {
        let written = match self {
            Self::Cpu => &amounts.cpu,
            Self::Memory => &amounts.memory,
        };
        let Some(written) = written else { return Ok(None) };
        let text = written.text().trim().to_owned();
        let quantity = text.parse::<Quantity>().map_err(|error| error.to_string())?;
        if quantity.millis() < 0 {
            return Err(format!("{text} is negative; remove the sign"));
        }
        let value = match self {
            Self::Cpu => quantity.millis(),
            Self::Memory if text.ends_with('m') => {
                return Err(format!("{text} counts thousandths of a byte; write Mi for mebibytes"));
            }
            Self::Memory => quantity.units(),
        };
        Ok(Some(Amount { value, text }))
    }

    fn show(self, value: i64, prefers_gibibytes: bool) -> String {
        match self {
            Self::Cpu => format!("{value}m"),
            Self::Memory if prefers_gibibytes && value % GIB == 0 => format!("{}Gi", value / GIB),
            Self::Memory if value % MIB == 0 => format!("{}Mi", value / MIB),
            Self::Memory => value.to_string(),
        }
    }
}
