//! `bellows plan`: what the controller would buy, remove and replace, and the cost.

mod text;
mod usage;

use std::path::PathBuf;

use bellows_engine::Proposal;
use bellows_model::{Kind, Time};
use clap::Args;
use serde::Serialize;
use serde_json::Value;

use self::usage::Usage;
use crate::command::Output;
use crate::failure::Failure;
use crate::live::{self, Extras, Reach};
use crate::manifests::OptionalInputs;
use crate::picture::{Picture, stream_objects};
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

#[derive(Debug, Args)]
#[command(after_help = AFTER_HELP)]
pub struct Plan {
    #[command(flatten)]
    inputs: OptionalInputs,
    /// Lay the files over the current cluster; with no file, that cluster is read anyway
    #[arg(long)]
    live: bool,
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
        let Study { engine, mut notes, groups } =
            study::engine(picture, &report, self.groups.as_deref(), &self.controller_flags, now)?;
        if groups.is_empty() {
            return Err(groups::none_found());
        }
        let groups = engine.known_groups(now).into_iter().map(|group| GroupLine {
            name: group.spec.id.to_string(),
            nodes: group.members.len(),
            min: group.spec.min,
            max: group.spec.max,
            price: rounded(group.blueprint.price.unwrap_or_default()),
        });
        let groups = groups.collect();
        let proposal = with_rounded_prices(engine.rehearse());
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
        match self.live {
            true => stream_objects(&self.inputs, &mut |json| picture.take(&as_applied(json)))?,
            false => picture.add_files(&self.inputs)?,
        }
        let now = picture.taken_at().filter(|_| !is_live).unwrap_or(clock);
        Ok((picture, now))
    }
}

/// Over a live cluster, a workload that was saved with `kubectl get` and edited is a manifest.
fn as_applied(json: &str) -> String {
    let Ok(mut object) = serde_json::from_str::<Value>(json) else { return json.to_owned() };
    let is_workload = object["kind"].as_str().and_then(Kind::workload).is_some();
    if !is_workload || !object["metadata"]["ownerReferences"].is_null() {
        return json.to_owned();
    }
    for (parent, field) in [("", "status"), ("/metadata", "uid")] {
        if let Some(Value::Object(fields)) = object.pointer_mut(parent) {
            fields.remove(field);
        }
    }
    object.to_string()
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
