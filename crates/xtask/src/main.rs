//! Developer commands, run as `cargo xtask COMMAND`.
//!
//! ```text
//! test --> rustfmt --> ruff --> clippy --> Kubernetes programs --> cargo test
//! demo --> cargo build --> bellows on testkit's stage --> events and nodes --> the terminal
//! bench --> cargo build --release --> scenarios on testkit --> figures beside their goals
//! dist --> cargo build --release --> the Terraform provider's mirror in target/dist
//! ```

mod bench;
mod checks;
mod demo;
mod dist;
mod load;
mod narrator;

use std::path::PathBuf;
use std::process::ExitCode;

use bellows_testkit::cargo;
use clap::Parser;

/// Developer commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run rustfmt, ruff, clippy and the tests. CI adds --real-pods.
    Test {
        /// Also run clippy on testkit's downloader, whose dependencies are slow to build.
        #[arg(long)]
        lint_downloader: bool,
        /// Also run sandboxes as real containers. Needs root, and installs Debian packages.
        #[arg(long)]
        real_pods: bool,
    },
    /// Watch bellows grow and shrink a real local cluster, then play with it until Ctrl-C.
    Demo {
        /// End after the tour, and fail unless nodes, replicas and a pool rose and fell, and a claim
        /// was served warm.
        #[arg(long)]
        once: bool,
    },
    /// Measure speed, memory and cost against their goals. Only a wrong outcome fails.
    Bench(Box<bench::Options>),
    /// Build the Terraform provider, and lay it out as a filesystem mirror under target/dist.
    Dist {
        /// Take this terraform-provider-fleets, built for this platform, instead of building one.
        #[arg(long, value_name = "PROGRAM")]
        provider: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { lint_downloader, real_pods } => checks::run(lint_downloader, real_pods),
        Task::Demo { once } => demo::run(once),
        Task::Bench(options) => bench::run(*options),
        Task::Dist { provider } => dist::run(provider),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
