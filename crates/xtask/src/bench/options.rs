//! The command line of `cargo xtask bench`.

use std::path::{self, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};

use super::spares::Traffic;
use super::trace::Trace;

const MOST_SECONDS: f64 = 86_400.0;

#[derive(Args)]
pub struct Options {
    /// What to measure [default: everything; with --program, what any node autoscaler can do].
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<Scenario>,
    /// Measure this program, which takes Cluster Autoscaler's flags, and do not build bellows.
    #[arg(long, value_name = "PATH", value_parser = existing_file)]
    pub program: Option<PathBuf>,
    /// How to print the figures.
    #[arg(short, long, default_value = "text")]
    pub output: Format,
    /// Decides the pauses of `react`, the pods and machines of `pack`, and the claims of `spares`.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Give up on anything that the program has not done after so long.
    #[arg(long, value_name = "SECONDS", default_value = "400", value_parser = seconds)]
    pub patience: Duration,
    /// Further flags for the program.
    #[arg(last = true)]
    pub flags: Vec<String>,

    /// How many pods to time.
    #[arg(long, help_heading = "react", default_value_t = 10)]
    #[arg(value_parser = value_parser!(u32).range(1..=1000))]
    pub trials: u32,
    /// The longest pause before a trial. Keep it at the program's scan interval or above.
    #[arg(long, help_heading = "react", value_name = "SECONDS", default_value = "10")]
    #[arg(value_parser = seconds)]
    pub gap: Duration,

    /// The cluster's size. Each node has 30 pods, and the burst needs a fifth as many again.
    #[arg(long, help_heading = "scale", default_value_t = 1000)]
    #[arg(value_parser = value_parser!(u32).range(10..=5000))]
    pub nodes: u32,
    /// How long to measure CPU at rest, after a warm-up that is as long; for `groups`, the calls.
    #[arg(long, help_heading = "scale", value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub rest: u32,

    /// How many pods to place.
    #[arg(long, help_heading = "pack", default_value_t = 1000)]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000))]
    pub pods: u32,
    /// Create the pods over so long. With 0 they all wait before the program starts.
    #[arg(long, help_heading = "pack", value_name = "SECONDS", default_value = "0")]
    #[arg(value_parser = seconds)]
    pub arrive: Duration,
    /// How long a new node is registered but not ready.
    #[arg(long, help_heading = "pack", value_name = "SECONDS", default_value = "0")]
    #[arg(value_parser = seconds)]
    pub not_ready: Duration,
    /// Draw the pods from a CSV file with the columns cpu_milli, memory_mib and num_gpu.
    /// `simulate` replays it, by its creation_time and deletion_time.
    #[arg(long, help_heading = "pack", value_name = "FILE", value_parser = trace)]
    pub trace: Option<Trace>,

    /// How many groups the cloud has.
    #[arg(long, help_heading = "groups", value_name = "COUNT", default_value_t = 500)]
    #[arg(value_parser = value_parser!(u32).range(30..=5000))]
    pub groups: u32,

    /// How many objects each controller gets.
    #[arg(long, help_heading = "autoscalers", value_name = "COUNT", default_value_t = 2000)]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000))]
    pub autoscalers: u32,
    /// How long each controller is measured.
    #[arg(long, help_heading = "autoscalers", value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(35..))]
    pub span: u32,

    /// How long a machine takes from its order to a ready node.
    #[arg(long, help_heading = "look-ahead", value_name = "SECONDS", default_value = "60")]
    #[arg(value_parser = seconds)]
    pub boot: Duration,

    /// How many claims to time one by one, and how many to send in the burst.
    #[arg(long, help_heading = "claims", value_name = "COUNT", default_value_t = 300)]
    #[arg(value_parser = value_parser!(u32).range(1..=5000))]
    pub binds: u32,

    /// Replay a CSV file with two columns: a claim's arrival time, and the seconds that it is held.
    #[arg(long, help_heading = "spares", value_name = "FILE", value_parser = traffic)]
    pub claims: Option<Traffic>,
    /// How long a sandbox takes to be ready.
    #[arg(long, help_heading = "spares", value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = value_parser!(u32).range(1..600))]
    pub start: u32,
    /// The pool's warmHitPercent.
    #[arg(long, help_heading = "spares", value_name = "PERCENT", default_value_t = 98.0)]
    #[arg(value_parser = percent)]
    pub share: f64,

    /// The cluster's size. Two fifths as many pods wait.
    #[arg(long, help_heading = "dashboard", value_name = "NODES", default_value_t = 5000)]
    #[arg(value_parser = value_parser!(u32).range(5..=5000))]
    pub dashboard_nodes: u32,

    /// The size of the file in each format.
    #[arg(long, help_heading = "dump", value_name = "MB", default_value_t = 500)]
    #[arg(value_parser = value_parser!(u32).range(1..=4000))]
    pub megabytes: u32,
}

impl Options {
    pub(super) fn scenarios(&self) -> Vec<Scenario> {
        if !self.scenarios.is_empty() {
            return self.scenarios.clone();
        }
        // Another program has no Autoscalers or pools, and the rest would pass for its figures.
        let only_bellows = [
            Scenario::Groups,
            Scenario::Autoscalers,
            Scenario::LookAhead,
            Scenario::Claims,
            Scenario::Spares,
            Scenario::Render,
            Scenario::Dump,
            Scenario::Snapshot,
            Scenario::Dashboard,
            Scenario::Simulate,
            Scenario::Plan,
            Scenario::Planner,
        ];
        let applies = |it: &Scenario| !only_bellows.contains(it) || self.program.is_none();
        Scenario::value_variants().iter().copied().filter(applies).collect()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scenario {
    /// From the creation of a pod that fits nowhere to the order.
    React,
    /// Memory and CPU on a large cluster, at rest and in a burst of pods with anti-affinity.
    Scale,
    /// The same without anti-affinity.
    ScalePlain,
    /// The price of the machines over the price of what mixed pods request.
    Pack,
    /// `pack --arrive 20 --not-ready 3`.
    PackTrickle,
    /// For each provider, the calls at rest with many groups, and the wait while some hang.
    Groups,
    /// Whether many Autoscalers with a slow source stay on time, and then as many native HPAs.
    Autoscalers,
    /// The time and the machines that a tenfold load takes, with look-ahead and without.
    LookAhead,
    /// The time and the rate at which warm claims are bound, beside bare API writes.
    Claims,
    /// The warm share and the idle time of automatic spares and of fixed ones, with no cluster.
    Spares,
    /// `bellows render` on 1,000 and on 10,000 apps, with no cluster.
    Render,
    /// The time and memory of `bellows plan` on a large dump, as YAML and as JSON.
    Dump,
    /// The time and memory of `bellows snapshot` and a live `bellows plan`, with --nodes nodes.
    Snapshot,
    /// `bellows simulate` on its example, and on the whole of --trace, with no cluster.
    Simulate,
    /// The dashboard on a large cluster, in Chromium.
    Dashboard,
    /// `bellows plan` on 30,000 pods, as manifests and as a dump, with no cluster.
    Plan,
    /// Bellows's planner alone, with no cluster.
    Planner,
}

impl Scenario {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MOST_SECONDS).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("give a number of seconds from 0 to {MOST_SECONDS}, such as 2.5"))
}

fn existing_file(text: &str) -> Result<PathBuf, String> {
    let file = path::absolute(text).ok().filter(|path| path.is_file());
    file.ok_or_else(|| "there is no such file".to_owned())
}

fn trace(path: &str) -> Result<Trace, String> {
    Trace::open(path).map_err(|error| format!("{error:#}"))
}

fn traffic(path: &str) -> Result<Traffic, String> {
    Traffic::open(path).map_err(|error| format!("{error:#}"))
}

fn percent(text: &str) -> Result<f64, String> {
    let percent = text.parse().ok().filter(|percent| (1.0..=99.99).contains(percent));
    percent.ok_or_else(|| "give a number from 1 to 99.99, such as 98".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_may_be_fractions_but_not_negative_or_endless() {
        assert_eq!(seconds("2.5"), Ok(Duration::from_millis(2500)));
        for bad in ["-1", "NaN", "inf", "1e30", "3s", ""] {
            assert!(seconds(bad).is_err(), "{bad}");
        }
    }
}
