//! `bellows plan`: what the controller would buy, remove and replace, and the cost.

mod text;
mod usage;

use std::path::PathBuf;

use bellows_engine::Proposal;
use bellows_model::Time;
use clap::Args;
use serde::Serialize;

use self::usage::Usage;
use crate::command::Output;
use crate::failure::Failure;
use crate::flags::read;
use crate::live::{self, Extras, Reach};
use crate::manifests::OptionalInputs;
use crate::picture::{Applying, Picture};
use crate::print::{self, Style};
use crate::study::{self, Study};
use crate::{flags, groups, report};

const AFTER_HELP: &str = "\
It also takes the controller's flags, such as --consolidate, --expander, --prices and
--nodes=MIN:MAX:ID; `bellows run --help` lists them. It changes nothing.

Examples:
  bellows plan
  bellows plan --consolidate --prices prices.yaml
  bellows plan --live -f deployment.yaml
  bellows plan -f snapshot.json -o json
  bellows plan -f manifests/ --groups groups.yaml";

const HALTED: &str = "Scaling has stopped, since too many nodes are unready: nothing is added or \
    removed. Mend or delete those nodes, or raise --max-total-unready-percentage.";

#[derive(Debug, Args)]
#[command(after_help = AFTER_HELP)]
pub struct Plan {
    #[command(flatten)]
    inputs: OptionalInputs,
    /// Lay the files over the current cluster; with no file, that cluster is read anyway
    #[arg(long)]
    live: bool,
    /// The namespace of manifests that name none; otherwise default, or with --live the context's
    #[arg(short, long, value_parser = read::namespace)]
    namespace: Option<String>,
    /// The node groups; otherwise the controller's, or those that node labels show
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// How to print the plan
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    reach: Reach,
    #[arg(long = flags::BORROWED, hide = true)]
    controller_flags: Vec<String>,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    proposal: Proposal,
    groups: Vec<GroupLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    notes: Vec<String>,
}

/// A group as it was before the plan.
#[derive(Serialize)]
struct GroupLine {
    name: String,
    nodes: usize,
    min: u32,
    max: u32,
    price: f64,
}

impl Plan {
    pub async fn run(self, clock: Time) -> Result<(), Failure> {
        // A mistyped flag is told before a large cluster is read.
        flags::settings(&self.controller_flags)?;
        let (picture, now) = self.picture(clock).await?;
        let (report, usage) = (report::of(&picture)?, Usage::of(&picture));
        let warnings = picture.warnings.clone();
        let study =
            study::engine(picture, &report, self.groups.as_deref(), &self.controller_flags, now);
        let study = match study {
            Ok(study) if study.groups.is_empty() => Err(groups::none_found()),
            outcome => outcome,
        };
        if study.is_err() {
            // With no plan to carry them, they may be what explains the refusal.
            warnings.iter().for_each(|it| print::remark(&format!("warning: {it}")));
        }
        let Study { engine, mut notes, .. } = study?;

        let groups = engine.known_groups(now).into_iter().map(|group| GroupLine {
            name: group.spec.id.to_string(),
            nodes: group.members.len(),
            min: group.spec.min,
            max: group.spec.max,
            price: rounded(group.blueprint.price.unwrap_or_default()),
        });
        let groups = groups.collect();
        let proposal = with_rounded_prices(engine.rehearse());
        if proposal.is_halted {
            notes.insert(0, HALTED.to_owned());
        }
        if proposal.is_cut_short {
            notes.push("The search for savings was cut short, so there may be more.".to_owned());
        }
        let answer = Answer { proposal, groups, usage, notes };
        match self.output {
            Output::Json => print::json(&answer),
            Output::Text => {
                print::text(&text::of(&answer, Style::of_output())).map_err(print::unprinted)
            }
        }
    }

    /// What was read, and its own time, so that a file gives the same plan on any day.
    async fn picture(&self, clock: Time) -> Result<(Picture, Time), Failure> {
        let is_live = self.live || self.inputs.is_empty();
        let mut picture = match is_live {
            true => live::read(&self.reach, Extras { metrics: true, custom: true }).await?,
            false => Picture::default(),
        };
        if !is_live && (self.reach.context.is_some() || self.reach.kubeconfig.is_some()) {
            picture
                .warnings
                .push("The cluster was not read; add --live to lay the files over it.".into());
        }
        let namespace = match &self.namespace {
            None if self.live => {
                let client = bellows_controller::client(&self.reach.connection()).await?;
                Some(client.default_namespace().to_owned())
            }
            given => given.clone(),
        };
        let applying = Applying { namespace: namespace.as_deref(), is_over_live: self.live };
        picture.add_files(&self.inputs, applying)?;
        let now = picture.taken_at().filter(|_| !is_live).unwrap_or(clock);
        Ok((picture, now))
    }
}

/// To a millionth, which hides the noise of sums. Adding zero turns an empty sum's -0 into 0.
fn rounded(price: f64) -> f64 {
    (price * 1e6).round() / 1e6 + 0.0
}

fn with_rounded_prices(mut proposal: Proposal) -> Proposal {
    let Proposal { add, remove, replace, cost, .. } = &mut proposal;
    (add.iter_mut().map(|it| &mut it.hourly_cost))
        .chain(remove.iter_mut().map(|it| &mut it.hourly_cost))
        .chain(replace.iter_mut().map(|it| &mut it.hourly_saving))
        .chain([&mut cost.before, &mut cost.after])
        .chain(&mut cost.if_consolidated)
        .for_each(|price| *price = rounded(*price));
    proposal
}
