//! Commands that read a cluster, live or from files, and change nothing.

use bellows_model::Time;
use clap::Subcommand;

use crate::failure::Failure;
use crate::plan::Plan;

#[derive(Debug, Subcommand)]
pub enum Inquiry {
    /// Shows which machines would be added, removed or replaced, why, and the cost
    Plan(Plan),
}

impl Inquiry {
    pub async fn run(self, now: Time) -> Result<(), Failure> {
        match self {
            Self::Plan(plan) => plan.run(now).await,
        }
    }
}
