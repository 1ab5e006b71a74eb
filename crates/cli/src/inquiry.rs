//! Commands that read a cluster, live or from files, and change nothing.

use bellows_model::Time;
use clap::Subcommand;

use crate::explain::Explain;
use crate::failure::Failure;
use crate::plan::Plan;
use crate::snapshot::Snapshot;

#[derive(Debug, Subcommand)]
pub enum Inquiry {
    /// Shows which machines would be added, removed or replaced, why, and the cost
    Plan(Plan),
    /// Says why a pod waits, a node stays or a count was chosen, and what would change that
    Explain(Explain),
    /// Saves the cluster and its groups to a file, without secrets
    Snapshot(Snapshot),
}

impl Inquiry {
    pub async fn run(self, now: Time) -> Result<(), Failure> {
        match self {
            Self::Plan(plan) => plan.run(now).await,
            Self::Explain(explain) => explain.run(now).await,
            Self::Snapshot(snapshot) => snapshot.run(now).await,
        }
    }
}
