//! From what was read to an engine that has looked at it.
//!
//! ```text
//! Picture --gaps--> what a dump lacks --apply--> manifests as pods --+
//! --groups, the report or node labels --> groups --------------------+--> Engine::offline
//! the report's flags, under the given ones --> settings -------------+
//! ```

mod admission;
mod apply;
mod budgets;
mod claims;
mod families;
mod gaps;
mod pinned;
mod policies;
mod pools;
mod wishes;
mod workloads;

use std::path::Path;

use bellows_engine::{Engine, Event, Settings};
use bellows_model::{GroupSpec, KnownGroup, Time, some_of};

pub use self::families::family_of;
use crate::failure::Failure;
use crate::picture::Picture;
use crate::report::Report;
use crate::{flags, groups, prices};

/// The controller's flags whose outcome its report holds, or that name its own files.
const REPORTED_OTHERWISE: [&str; 2] = ["--nodes", "--prices"];

pub struct Study {
    pub engine: Engine,
    /// What was assumed, inferred or left out, each as a sentence.
    pub notes: Vec<String>,
    pub groups: Vec<KnownGroup>,
}

pub fn engine(
    mut picture: Picture,
    report: &Report,
    groups_file: Option<&Path>,
    controller_flags: &[String],
    now: Time,
) -> Result<Study, Failure> {
    let mut notes = std::mem::take(&mut picture.warnings);
    let run = flags::settings(&flags_in_force(&report.flags, controller_flags, &mut notes)?)?;
    notes.extend(report.warnings.iter().cloned());
    notes.extend(flags::settings(controller_flags)?.warnings);
    let mut settings: Settings = run.options.settings;

    let unseen = apply::all(&mut picture, now, &mut notes).map_err(Failure::usage)?;
    let cluster = picture.cluster;
    if let Some(path) = &run.prices {
        let reported = report.groups.iter().map(|group| group.spec.clone());
        settings.prices = prices::load(path, &reported.collect::<Vec<GroupSpec>>())?;
    }
    let groups = groups::find(&cluster, groups_file, &report.groups, &settings, now, &mut notes)?;

    let unready = cluster.nodes().filter(|(_, node)| !node.ready).map(|(_, node)| &node.name);
    let unready = some_of(unready);
    if !unready.is_empty() {
        notes.push(format!("Not Ready, and so no room for pods: {unready}."));
    }

    let mut engine = Engine::offline(settings, cluster, &groups, &unseen, now);
    if report.priorities.is_some() || !report.pauses.is_empty() {
        engine.step(Event::Priorities(report.priorities.clone().map(Ok)), now);
        engine.step(Event::Pauses(Some(report.pauses.clone())), now);
        engine.look();
    }
    if report.pauses.iter().any(|pause| pause.until.is_none_or(|until| until > now)) {
        notes
            .push("A pause is in force, and is heeded here; `bellows resume` lifts it.".to_owned());
    }
    Ok(Study { engine, notes, groups })
}

/// The flags that the controller runs with, apart from those that are given anew.
pub fn flags_in_force(
    reported: &[String],
    given: &[String],
    notes: &mut Vec<String>,
) -> Result<Vec<String>, Failure> {
    let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
    let given = flags::respell(given)?;
    let replaced: Vec<String> =
        given.iter().map(|flag| name(flag)).chain(REPORTED_OTHERWISE.map(String::from)).collect();
    let mut kept = Vec::new();
    for flag in reported {
        match flags::respell(std::slice::from_ref(flag)) {
            Ok(flag) => kept.extend(flag.into_iter().filter(|it| !replaced.contains(&name(it)))),
            Err(_) => notes.push(format!(
                "The controller runs with {}, which this version does not know.",
                name(flag)
            )),
        }
    }
    if !kept.is_empty() {
        notes.push(format!("The controller's own flags apply: {}", kept.join(" ")));
    }
    Ok([kept, given].concat())
}
