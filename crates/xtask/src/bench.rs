//! `cargo xtask bench`: the figures that Bellows is judged by, each beside its goal.
//!
//! ```text
//! options --> a scenario --> rig: the program on a new control plane --+
//!        |--> spares --> the decisions of pools, on a virtual clock ---+
//!        |--> render, dump, simulate --> the program, with no cluster -+
//!        \--> planner --> cargo bench ---------------------------------+--> report
//! ```

mod autoscalers;
mod claims;
mod dashboard;
mod dump;
mod gaps;
mod groups;
mod look_ahead;
mod options;
mod pack;
mod plan;
mod planner;
mod react;
mod render;
mod report;
mod rig;
mod scale;
mod simulate;
mod snapshot;
mod spares;
mod trace;
mod workload;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bellows_testkit::{Cluster, binaries};

pub use self::options::Options;
use self::options::{Format, Scenario};
use self::pack::Pace;
use self::report::{Hardware, Outcome, Report};
use self::scale::Burst;
use crate::cargo;

const TRICKLE: Pace = Pace { arrive: Duration::from_secs(20), not_ready: Duration::from_secs(3) };

pub fn run(mut options: Options) -> Result<()> {
    let scenarios = options.scenarios();
    let any_but = |these: &[Scenario]| scenarios.iter().any(|scenario| !these.contains(scenario));
    let portable = [Scenario::Planner, Scenario::Spares, Scenario::Render, Scenario::Simulate];
    if any_but(&portable) {
        ensure!(
            cfg!(target_os = "linux"),
            "only `planner`, `spares`, `render` and `simulate` run without Linux's /proc"
        );
    }
    if any_but(&[&portable[..], &[Scenario::Dump, Scenario::Plan]].concat()) {
        binaries::locate()?;
    }
    if any_but(&[Scenario::Planner, Scenario::Spares]) && options.program.is_none() {
        options.program = Some(cargo::build("bellows", "--release")?);
    }

    let runtime = tokio::runtime::Runtime::new()?;
    let mut outcomes = Vec::new();
    for scenario in scenarios {
        let mut outcome = Outcome::new(scenario.name());
        if let Err(error) = runtime.block_on(measure(scenario, &options, &mut outcome)) {
            eprintln!("{}: {error:#}", outcome.scenario);
            outcome.error = Some(format!("{error:#}"));
        }
        // A used API server is slower, and would compete with the next scenario for the CPU.
        Cluster::discard_idle();
        outcomes.push(outcome);
    }

    let report = Report {
        hardware: Hardware::detect(),
        program: options.program.map(|path| path.display().to_string()),
        flags: options.flags,
        scenarios: outcomes,
    };
    match options.output {
        Format::Text => print!("{report}"),
        Format::Json => println!("{}", serde_json::to_string_pretty(&report)?),
    }
    match report.failed().as_slice() {
        [] => Ok(()),
        failed => bail!("failed: {}", failed.join(", ")),
    }
}

/// Figures go into `outcome` as they are taken, so that a failure keeps the earlier ones.
async fn measure(scenario: Scenario, options: &Options, outcome: &mut Outcome) -> Result<()> {
    match scenario {
        Scenario::React => react::measure(options, outcome).await,
        Scenario::Scale => scale::measure(Burst::AntiAffine, options, outcome).await,
        Scenario::ScalePlain => scale::measure(Burst::Plain, options, outcome).await,
        Scenario::Pack => {
            let pace = Pace { arrive: options.arrive, not_ready: options.not_ready };
            pack::measure(pace, options, outcome).await
        }
        Scenario::PackTrickle => pack::measure(TRICKLE, options, outcome).await,
        Scenario::Groups => groups::measure(options, outcome).await,
        Scenario::Autoscalers => autoscalers::measure(options, outcome).await,
        Scenario::LookAhead => look_ahead::measure(options, outcome).await,
        Scenario::Claims => claims::measure(options, outcome).await,
        Scenario::Spares => spares::measure(options, outcome),
        Scenario::Render => render::measure(options, outcome),
        Scenario::Snapshot => snapshot::measure(options, outcome).await,
        Scenario::Dump => dump::measure(options, outcome),
        Scenario::Simulate => simulate::measure(options, outcome),
        Scenario::Dashboard => dashboard::measure(options, outcome).await,
        Scenario::Plan => plan::measure(options, outcome),
        Scenario::Planner => planner::measure(outcome),
    }
}
