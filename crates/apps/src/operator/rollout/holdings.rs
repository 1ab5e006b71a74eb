//! An app's copies of plans and templates, and the edits that it has yet to take.
//!
//! What the app itself asks for applies at once. What changes under it is an edit.

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::apps::{AppPhase, BkApp, Link, Source, Trial};

use super::{SourceId, id};
use crate::links::{Wish, wishes};
use crate::operator::App;
use crate::{Catalog, Problem, latest};

pub(in crate::operator) struct Holdings(pub(super) BTreeMap<SourceId, Holding>);

pub(super) struct Holding {
    pub copy: Option<Source>,
    /// What it becomes when the rollout reaches the app.
    pub edit: Option<Source>,
}

impl Holdings {
    pub fn of(app: &BkApp, catalog: &Catalog) -> Result<Self, Problem> {
        let mut held: BTreeMap<_, _> = app.status.sources.iter().map(|it| (id(it), it)).collect();
        let is_new = app.status.processes.is_empty();
        let mut holdings = BTreeMap::new();
        for wanted in latest(app, catalog)? {
            holdings.insert(id(&wanted), Holding::of(held.remove(&id(&wanted)), wanted, is_new));
        }
        let wishes = wishes(&app.metadata)?;
        for (id, copy) in held {
            let is_refused = wishes.get(copy.name.as_str()) == Some(&Wish::Refuse);
            if copy.link == Link::Selector && !is_refused && (copy.active || copy.trial.is_some()) {
                let edit = copy.active.then(|| Source { active: false, ..copy.clone() });
                holdings.insert(id, Holding { copy: Some(copy.clone()), edit });
            }
        }
        Ok(Self(holdings))
    }

    /// The copies, once the app has taken the edits to which it is admitted.
    pub fn after(&self, admitted: &BTreeSet<&SourceId>, app: &App) -> Vec<Source> {
        let copy = |(id, Holding { copy, edit }): (&SourceId, &Holding)| match edit {
            Some(edit) if admitted.contains(id) => {
                let trial = Some(trial_for(app, copy.as_ref()));
                Some(Source { trial, ..edit.clone() })
            }
            _ => copy.clone(),
        };
        self.0.iter().filter_map(copy).collect()
    }
}

/// An app that was well before this rollout, or before the one that it mends, judges the edit.
pub(super) fn trial_for(app: &App, copy: Option<&Source>) -> Trial {
    let was_judging =
        copy.is_some_and(|copy| matches!(copy.trial, Some(Trial::Decisive | Trial::Failed)));
    let has_failed = app.object.status.phase == Some(AppPhase::Failed);
    if has_failed && !was_judging { Trial::AlreadyFailing } else { Trial::Decisive }
}

impl Holding {
    fn of(held: Option<&Source>, wanted: Source, is_new: bool) -> Self {
        let Some(held) = held else {
            return match wanted.link {
                Link::Selector if !is_new => Self { copy: None, edit: Some(wanted) },
                _ => Self { copy: Some(wanted), edit: None },
            };
        };
        let is_apps_choice = held.link == Link::Pin || wanted.link == Link::Pin;
        let content =
            if is_apps_choice || !(held.active || wanted.active) { &wanted } else { held };
        // A pin takes an app out of a rollout, and so is the way round one that it has stopped.
        let is_newly_pinned = wanted.link == Link::Pin && held.link != Link::Pin;
        let copy = Source {
            link: wanted.link,
            active: held.active,
            trial: held.trial.filter(|_| !is_newly_pinned),
            latest_digest: (content.digest != wanted.digest)
                .then(|| wanted.digest.clone())
                .or_else(|| wanted.latest_digest.clone()),
            ..content.clone()
        };
        let is_edited = copy.active != wanted.active || copy.digest != wanted.digest;
        Self { copy: Some(copy), edit: is_edited.then_some(wanted) }
    }
}
