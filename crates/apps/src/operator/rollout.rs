//! Which apps take an edit to a plan or a template now.
//!
//! An app that takes an edit is on trial, in its own status, until it is Running again. So a new
//! leader finds a rollout where the last one left it.

mod holdings;

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::Metadata;
use bellows_api::apps::{
    AppPhase, Rollout, RolloutState, RolloutStatus, Source, SourceKind, Trial,
};
use bellows_model::Key;

pub(super) use self::holdings::Holdings;
use self::holdings::{Holding, trial_for};
use super::{App, Job, Kind, Notice, Seen, report};
use crate::Catalog;
use crate::catalog::check;

type SourceId = (SourceKind, String);

fn id(source: &Source) -> SourceId {
    (source.kind, source.name.clone())
}

#[derive(Default)]
pub(super) struct Rollouts(BTreeMap<SourceId, Tally>);

#[derive(Default)]
struct Tally {
    apps: u32,
    updated: u32,
    on_trial: u32,
    /// The first app that failed with the latest edit, and how.
    failure: Option<String>,
    /// What is wrong with the latest content.
    fault: Option<String>,
    /// While surveying, all that have yet to take the edit; afterwards, those that may.
    next: Vec<(Turn, Key)>,
}

/// The order in which apps take an edit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// It has an earlier edit that it is not done with, and that this one may mend.
    Unsettled,
    Running,
    Pending,
    /// Its outcome will say nothing.
    Failing,
}

impl Rollouts {
    pub fn survey(seen: &Seen) -> Self {
        let mut tallies: BTreeMap<SourceId, Tally> = BTreeMap::new();
        let present =
            seen.apps.iter().filter(|(_, it)| it.object.metadata.deletion_timestamp.is_none());
        for (key, app) in present {
            match &app.holdings {
                Ok(Holdings(holdings)) => holdings.iter().for_each(|(id, holding)| {
                    tallies.entry(id.clone()).or_default().count(key, app, id, holding);
                }),
                // It cannot be rendered for a reason of its own, and so holds no rollout up.
                Err(_) => app.object.status.sources.iter().for_each(|source| {
                    tallies.entry(id(source)).or_default().apps += 1;
                }),
            }
        }
        for defined in defined(&seen.catalog) {
            let tally = tallies.entry(id(defined.copy)).or_default();
            tally.fault = check(defined.copy, &seen.settings).err().map(|it| it.to_string());
            tally.admit(defined.rollout);
        }
        let is_defined = |(kind, name): &SourceId| match kind {
            SourceKind::ResourcePlan => seen.catalog.plans.contains_key(name),
            SourceKind::AddOnTemplate => seen.catalog.templates.contains_key(name),
        };
        // A deletion is an edit too, if a built-in plan applies again or a selector is gone.
        let deleted = tallies.iter_mut().filter(|(id, _)| !is_defined(id));
        deleted.for_each(|(_, tally)| tally.admit(Rollout::default()));
        Self(tallies)
    }

    pub fn admitted(&self) -> impl Iterator<Item = &Key> {
        self.0.values().flat_map(|tally| &tally.next).map(|(_, key)| key)
    }

    pub fn edits_for(&self, app: &Key) -> BTreeSet<&SourceId> {
        let admits = |tally: &Tally| tally.next.iter().any(|(_, key)| key == app);
        self.0.iter().filter(|(_, tally)| admits(tally)).map(|(id, _)| id).collect()
    }

    /// The writes that bring the statuses of plans and templates up to date.
    pub fn statuses(&self, catalog: &Catalog) -> Vec<Job> {
        let job = |defined: Defined| {
            let status = self.0.get(&id(defined.copy))?.status(&defined);
            let Defined { kind, metadata, status: stored, .. } = defined;
            let is_news = status.state != stored.state && stored.state.is_some();
            let notice = status.state.filter(|_| is_news).map(|state| Notice {
                is_warning: matches!(state, RolloutState::Halted | RolloutState::Invalid),
                ..Notice::new(kind, metadata, &format!("Rollout{state:?}"), status.message.clone())
            });
            (status != *stored).then(|| Job::set_status(kind, metadata, &status).telling(notice))
        };
        defined(catalog).filter_map(job).collect()
    }
}

impl Tally {
    fn count(&mut self, key: &Key, app: &App, source: &SourceId, holding: &Holding) {
        self.apps += 1;
        let (status, phase) = (&app.object.status, app.object.status.phase);
        let copy = holding.copy.as_ref();
        let trial = copy.and_then(|copy| copy.trial);
        let is_taking = |edit: &Source| {
            let mut written = app.unechoed.iter().flatten().filter(|it| id(it) == *source);
            written.any(|it| it.digest == edit.digest && it.active == edit.active)
        };
        match (&holding.edit, trial) {
            (Some(edit), _) if is_taking(edit) => self.on_trial += 1,
            (None, Some(Trial::Failed)) => {
                let why = report::summary(status).filter(|_| phase == Some(AppPhase::Failed));
                let why = why.map_or("it has not run steadily since", |it| &it.message);
                self.failure.get_or_insert_with(|| format!("the app {key} failed with it: {why}"));
            }
            // It would take the edit on paper, and then run it unchecked once it is mended.
            (Some(_), _) | (_, Some(_)) if report::is_blocked(status) => {}
            (Some(_), Some(Trial::Decisive | Trial::Failed)) => {
                self.next.push((Turn::Unsettled, key.clone()))
            }
            (Some(_), _) => {
                let turn = match (trial_for(app, copy), phase) {
                    (Trial::AlreadyFailing, _) => Turn::Failing,
                    (_, Some(AppPhase::Running)) => Turn::Running,
                    _ => Turn::Pending,
                };
                self.next.push((turn, key.clone()));
            }
            (None, Some(_)) => self.on_trial += 1,
            (None, None) => self.updated += 1,
        }
    }

    fn admit(&mut self, rollout: Rollout) {
        let is_stopped = self.failure.is_some() || self.fault.is_some();
        let room =
            if is_stopped { 0 } else { rollout.max_concurrent_apps.saturating_sub(self.on_trial) };
        self.next.sort();
        self.next.truncate(room as usize);
    }

    fn status(&self, defined: &Defined) -> RolloutStatus {
        let (apps, updated) = (self.apps, self.updated);
        let (state, message) = match (&self.fault, &self.failure) {
            (Some(fault), _) => (RolloutState::Invalid, fault.clone()),
            (None, Some(failure)) => (
                RolloutState::Halted,
                format!("{failure}; edit this again, or mend that app, to go on"),
            ),
            (None, None) if updated == apps => {
                (RolloutState::Complete, "every app has the last edit".to_owned())
            }
            (None, None) => (
                RolloutState::Progressing,
                format!(
                    "{updated} of {apps} apps are done; at most {} take an edit at once",
                    defined.rollout.max_concurrent_apps
                ),
            ),
        };
        RolloutStatus {
            observed_generation: defined.metadata.generation,
            digest: defined.copy.digest.clone(),
            apps,
            updated_apps: updated,
            state: Some(state),
            message,
        }
    }
}

/// A plan or a template that has an object.
struct Defined<'a> {
    kind: Kind,
    metadata: &'a Metadata,
    status: &'a RolloutStatus,
    copy: &'a Source,
    rollout: Rollout,
}

fn defined(catalog: &Catalog) -> impl Iterator<Item = Defined<'_>> {
    let plans = catalog.plans.values().map(|it| {
        (Kind::Plan, &it.object.metadata, &it.object.status, &it.copy, it.object.spec.rollout)
    });
    let templates = catalog.templates.values().map(|it| {
        (Kind::Template, &it.object.metadata, &it.object.status, &it.copy, it.object.spec.rollout)
    });
    plans.chain(templates).map(|(kind, metadata, status, copy, rollout)| Defined {
        kind,
        metadata,
        status,
        copy,
        rollout: rollout.unwrap_or_default(),
    })
}
