//! Commands that need no cluster.

use clap::Subcommand;

use crate::completions::Completions;
use crate::failure::Failure;
use crate::migrate::Migrate;
use crate::print::{self, ObjectFormat};
use crate::render::Render;
use crate::simulate::Simulate;

#[derive(Debug, Subcommand)]
pub enum Offline {
    /// Prints the CustomResourceDefinitions, for `kubectl apply -f -`
    Crds {
        /// How to print them
        #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
        output: ObjectFormat,
    },
    /// Converts HorizontalPodAutoscalers and KEDA ScaledObjects to Autoscalers
    Migrate(Migrate),
    /// Prints applications' final manifests, with plans, add-on templates and credentials applied
    Render(Render),
    /// Replays traces in virtual time, and compares the cost and the waits under several settings
    Simulate(Simulate),
    /// Prints a script that completes commands and flags in a shell
    Completions(Completions),
}

impl Offline {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Crds { output } => print::objects(&bellows_api::crds(), output),
            Self::Migrate(migrate) => migrate.run(),
            Self::Render(render) => render.run(),
            Self::Simulate(simulate) => simulate.run(),
            Self::Completions(completions) => completions.run(),
        }
    }
}
