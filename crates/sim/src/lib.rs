//! A virtual clock, cloud and scheduler around the real decisions.
//!
//! ```text
//! Scenario --> World: an agenda of happenings --events--> Engine --effects--> cloud, API server
//!                '-- traces, workloads, scheduler, kubelets <--------------------'
//!                '-- loads --> Autoscalers; claims --> pools: pods, and forecasts for the engine
//!                '--> tally --> Outcome
//! ```
//!
//! Time jumps from one happening to the next, so an idle week costs nothing. The same scenario
//! always gives the same outcome.

mod api;
mod autoscalers;
mod budgets;
mod cloud;
#[cfg(test)]
mod faults;
mod kubelets;
mod limits;
mod outcome;
mod pools;
mod scenario;
mod tally;
mod wire;
mod workloads;
mod world;

pub use outcome::{AutoscalerOutcome, ClaimOutcome, GroupOutcome, Outcome, Sample, Waits};
pub use scenario::{Claim, Load, Machines, Scenario, Task};
pub use world::simulate;
