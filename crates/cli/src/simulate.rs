//! `bellows simulate`: a scenario on a virtual clock, under several settings.
//!
//! ```text
//! files --> document, objects, trace --scenario--> a Scenario for each variant --bellows_sim--+
//!                                  text or JSON, page (with chart) <-- summary <-- Comparison <+
//! ```

mod chart;
mod document;
mod files;
mod objects;
mod page;
mod scenario;
mod summary;
mod trace;
mod work;

use std::path::{Path, PathBuf};
use std::time::Duration;

use bellows_sim::Outcome;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use self::files::Files;
use self::scenario::{Study, Trial};
use crate::command::Output;
use crate::failure::Failure;
use crate::{flags, print};

const PROGRESS_STEPS: u64 = 1000;
const EXAMPLES: &str = "\
Examples:
  bellows simulate --report report.html
  bellows simulate --example mine
  bellows simulate mine --compare '--consolidate' --compare '--expander=least-waste'

Any of the controller's flags may be added, and holds for every variant.";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Simulate {
    /// A file or folder of manifests, one of them a Scenario; a built-in example by default
    scenario: Option<PathBuf>,
    /// Also run with these flags of the controller, side by side; repeatable
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    compare: Vec<String>,
    /// Also write one self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the built-in example into this folder, to start from, and run nothing
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["scenario", "compare", "report"])]
    example: Option<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[arg(long = flags::BORROWED, hide = true)]
    controller_flags: Vec<String>,
}

/// What `-o json` prints.
#[derive(Serialize)]
struct Comparison {
    scenario: String,
    start: jiff::Timestamp,
    /// Never empty. The others are measured against the first.
    variants: Vec<Variant>,
    #[serde(skip)]
    stock_outs: Vec<chart::Band>,
}

#[derive(Serialize)]
struct Variant {
    name: String,
    flags: Vec<String>,
    manifests: Vec<String>,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Simulate {
    pub fn run(&self) -> Result<(), Failure> {
        if let Some(folder) = &self.example {
            files::write_example(folder)?;
            let folder = folder.display();
            let done = format!(
                "The example is in {folder}. Edit it, and run `bellows simulate {folder}`.\n"
            );
            return print::text(&done).map_err(print::unprinted);
        }
        self.report.as_deref().map(check_report).transpose()?;
        let files = self.scenario.clone().map_or(Files::Example, Files::At);
        let study = Study::read(&files, &self.controller_flags, &self.compare)?;
        for note in &study.notes {
            print::remark(&format!("note: {note}"));
        }
        let comparison = Comparison {
            scenario: study.name,
            start: study.start.timestamp(),
            stock_outs: study.stock_outs,
            variants: run_equally_long(study.trials)?,
        };
        match self.output {
            Output::Text => print::text(&summary::text(&comparison)).map_err(print::unprinted)?,
            Output::Json => print::json(&comparison)?,
        }
        let Some(path) = &self.report else { return Ok(()) };
        std::fs::write(path, page::html(&comparison))
            .map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))
    }
}

/// Before the wait, and so that a slip of the hand overwrites no scenario.
fn check_report(path: &Path) -> Result<(), Failure> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let problem = if path.extension().is_some() && extension != "html" && extension != "htm" {
        "the report is a web page; end its name in .html"
    } else if path.is_dir() {
        "it is a folder; name a file in it"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist; create that first"
    } else {
        return Ok(());
    };
    Err(Failure::usage(format!("--report={}: {problem}", path.display())))
}

/// A backlog can prolong one variant. Costs compare only over the same time, so the shorter ones
/// are then run again.
fn run_equally_long(trials: Vec<Trial>) -> Result<Vec<Variant>, Failure> {
    if trials.len() == 1 || trials.iter().all(|trial| trial.scenario.length.is_some()) {
        return run_all(trials);
    }
    let mut variants = run_all(trials.clone())?;
    let longest = variants.iter().map(|it| it.outcome.seconds).fold(0.0, f64::max);
    let shorter = variants.iter_mut().zip(trials).filter(|(it, _)| it.outcome.seconds < longest);
    let (places, mut again): (Vec<_>, Vec<_>) = shorter.unzip();
    for trial in &mut again {
        trial.scenario.length = Some(Duration::from_millis((longest * 1e3).round() as u64));
    }
    for (place, variant) in places.into_iter().zip(run_all(again)?) {
        *place = variant;
    }
    Ok(variants)
}

/// Each on a thread of its own. The bar is drawn only if standard error is a terminal.
fn run_all(trials: Vec<Trial>) -> Result<Vec<Variant>, Failure> {
    let style = ProgressStyle::with_template("Simulating {wide_bar} {percent:>3}%  {elapsed}");
    let bar = ProgressBar::new(PROGRESS_STEPS * trials.len() as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.tick();
    let variants = std::thread::scope(|scope| {
        let start = |trial| scope.spawn(|| run_one(trial, &bar));
        let threads: Vec<_> = trials.into_iter().map(start).collect();
        let outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    bar.finish_and_clear();
    variants
}

fn run_one(Trial { variant, scenario }: Trial, bar: &ProgressBar) -> Result<Variant, Failure> {
    let mut shown = 0;
    let outcome = bellows_sim::simulate(scenario, &mut |share| {
        let steps = ((share * PROGRESS_STEPS as f64) as u64).max(shown);
        bar.inc(steps - std::mem::replace(&mut shown, steps));
    })?;
    let document::Variant { name, flags, manifests } = variant;
    Ok(Variant { name, flags, manifests, outcome })
}
