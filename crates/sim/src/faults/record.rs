//! What happened in a run, and what went wrong.

use std::collections::BTreeMap;
use std::fmt;

use bellows_model::Time;

use super::storm::Storm;
use super::weather::Fault;

const STEPS_TOLD: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    Bounds,
    BoughtOnce,
    ProtectedPods,
    Budgets,
    Sandboxes,
    Settles,
}

pub struct Failure {
    invariant: Invariant,
    detail: String,
    pub last_steps: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is broken: {}", self.invariant, self.detail)
    }
}

/// Something that must occur for the invariants to mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Order,
    OrderOfKnownNeed,
    OrderUpToMaximum,
    Release,
    ReleaseDownToMinimum,
    ReleaseOfFailedMachine,
    Hint,
    Eviction,
    EvictionUnderBudget,
    EvictionRefused,
    DrainUndone,
    CommitmentTakenBack,
    Consolidation,
    SandboxesWon,
    Bind,
    BindOfResetSandbox,
    SwapLost,
    Rescale,
    Forecast,
    CrashBetweenSaveAndOrder,
    CrashInDrain,
    CrashBetweenCommitAndRelease,
    CrashInBind,
    CallLandedAfterCrash,
}

impl Deed {
    pub const CRASHES: [Self; 5] = [
        Self::CrashBetweenSaveAndOrder,
        Self::CrashInDrain,
        Self::CrashBetweenCommitAndRelease,
        Self::CrashInBind,
        Self::CallLandedAfterCrash,
    ];

    pub const ALL: [Self; 24] = [
        Self::Order,
        Self::OrderOfKnownNeed,
        Self::OrderUpToMaximum,
        Self::Release,
        Self::ReleaseDownToMinimum,
        Self::ReleaseOfFailedMachine,
        Self::Hint,
        Self::Eviction,
        Self::EvictionUnderBudget,
        Self::EvictionRefused,
        Self::DrainUndone,
        Self::CommitmentTakenBack,
        Self::Consolidation,
        Self::SandboxesWon,
        Self::Bind,
        Self::BindOfResetSandbox,
        Self::SwapLost,
        Self::Rescale,
        Self::Forecast,
        Self::CrashBetweenSaveAndOrder,
        Self::CrashInDrain,
        Self::CrashBetweenCommitAndRelease,
        Self::CrashInBind,
        Self::CallLandedAfterCrash,
    ];
}

#[derive(Default)]
pub struct Counts {
    pub faults: BTreeMap<Fault, u64>,
    pub deeds: BTreeMap<Deed, u64>,
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        other.faults.iter().for_each(|(it, count)| *self.faults.entry(*it).or_default() += count);
        other.deeds.iter().for_each(|(it, count)| *self.deeds.entry(*it).or_default() += count);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.faults.iter().try_for_each(|(fault, count)| writeln!(f, "{count:>9} {fault:?}"))?;
        self.deeds.iter().try_for_each(|(deed, count)| writeln!(f, "{count:>9} {deed:?}"))
    }
}

#[derive(Default)]
pub struct Record {
    pub counts: Counts,
    pub steps: Vec<String>,
    /// The first one, which ends the run.
    pub failure: Option<Failure>,
}

impl Storm {
    pub fn now(&self) -> Time {
        self.world.now
    }

    pub fn log(&mut self, step: impl fmt::Display) {
        self.record.steps.push(format!("{:9.3} {step}", self.world.elapsed().as_secs_f64()));
    }

    pub fn count(&mut self, deed: Deed) {
        self.count_if(true, deed);
    }

    pub fn count_if(&mut self, has_occurred: bool, deed: Deed) {
        if has_occurred {
            *self.record.counts.deeds.entry(deed).or_default() += 1;
        }
    }

    pub fn suffer(&mut self, fault: Fault, detail: impl fmt::Display) {
        *self.record.counts.faults.entry(fault).or_default() += 1;
        self.log(format_args!("FAULT {fault:?} {detail}"));
    }

    pub fn fail(&mut self, invariant: Invariant, detail: String) {
        let asked = std::env::var("BELLOWS_FAULT_STEPS").ok().and_then(|it| it.parse().ok());
        let steps = &self.record.steps;
        let last_steps =
            steps[steps.len().saturating_sub(asked.unwrap_or(STEPS_TOLD))..].join("\n");
        self.record.failure.get_or_insert(Failure { invariant, detail, last_steps });
    }
}
