//! Developer commands, run as `cargo xtask COMMAND`.
//!
//! ```text
//! test --> rustfmt --> ruff --> actionlint --> clippy --> Kubernetes programs --> cargo test
//! demo --> cargo build --> bellows on testkit's stage --> events and nodes --> the terminal
//! bench --> cargo build --release --> scenarios on testkit --> figures beside their goals
//! generate --> the resource types and the chart --> CRDs and plain manifests in deploy/
//! soak --> cargo build --release --> two replicas under work and faults --> violations
//! fuzz --> instrumented unit tests --> libFuzzer on each parser --> counts, or a failing input
//! dist --> cargo build --release --> programs, image, chart and Terraform mirror in target/dist
//! ```

mod bench;
mod checks;
mod demo;
mod dist;
mod fuzz;
mod generate;
mod load;
mod narrator;
mod soak;

use std::process::ExitCode;

use bellows_testkit::cargo;
use clap::Parser;

/// Developer commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run rustfmt, ruff, actionlint, clippy and the tests. CI adds --real-pods.
    Test {
        /// Also run clippy on testkit's downloader, whose dependencies are slow to build.
        #[arg(long)]
        lint_downloader: bool,
        /// Also run the tests with real containers. Needs root, and installs Debian packages.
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
    /// Write the CRDs and the plain manifests in deploy/.
    Generate,
    /// Measure speed, memory and cost against their goals. Only a wrong outcome fails.
    Bench(Box<bench::Options>),
    /// Keep two replicas busy under faults on a real control plane, and check the safety rules.
    Soak(soak::Options),
    /// Run the parsers' tests under libFuzzer. Needs a C++ compiler.
    Fuzz(fuzz::Options),
    /// Build the programs, the image, the chart and a Terraform mirror, under target/dist.
    Dist(dist::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { lint_downloader, real_pods } => checks::run(lint_downloader, real_pods),
        Task::Demo { once } => demo::run(once),
        Task::Generate => generate::run(),
        Task::Bench(options) => bench::run(*options),
        Task::Soak(options) => soak::run(options),
        Task::Fuzz(options) => fuzz::run(options),
        Task::Dist(options) => dist::run(options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
