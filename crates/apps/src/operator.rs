//! Keeps every app's objects as they are rendered.
//!
//! ```text
//! watches --apply--> Operator --plan--> Jobs, one call each --> the caller's writes
//!                       ^   rollout: who takes an edit   deploy: an app's next call   |
//!                       '------------------------ answer -----------------------------'
//! ```
//!
//! Objects come from watches alone. An app has one call in flight, and is looked at again once a
//! watch has shown its effect. All that must outlast a crash is in statuses and annotations.

mod child;
mod deploy;
mod flights;
mod health;
mod hook;
mod intake;
mod job;
mod ownership;
mod pools;
mod report;
mod rollout;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_api::apps::{BkApp, Source};
use bellows_model::{Alarm, Key, Time, earliest};

use self::child::Children;
use self::deploy::Deploy;
use self::flights::Flights;
pub use self::job::{Call, FIELD_MANAGER, Failure, Job, Kind, Notice, Target};
use self::pools::Pools;
use self::rollout::{Holdings, Rollouts};
use crate::{Catalog, Problem, Settings, Vault};

/// The most calls in flight for apps.
const CALLS_AT_ONCE: usize = 16;
const AFTER_CRASH: Duration = Duration::from_secs(30);

/// The state of all apps. [`Self::plan`] may be called only while all watches are current.
pub struct Operator {
    seen: Seen,
    flights: Flights,
    rollouts: Rollouts,
    pools: Pools,
    /// The apps to look at.
    stirred: BTreeSet<Key>,
    deadlines: BTreeMap<Key, Time>,
    /// Whether anything has changed that rollouts, pools or the catalog's statuses depend on.
    needs_survey: bool,
    survey_due: Option<Time>,
    due: Option<Time>,
}

/// What the watches have shown.
struct Seen {
    settings: Settings,
    catalog: Catalog,
    vault: Vault,
    apps: BTreeMap<Key, App>,
    children: Children,
    /// Why Autoscalers cannot be written.
    no_autoscalers: Option<String>,
}

struct App {
    object: BkApp,
    /// Its copies, beside the edits that it has yet to take.
    holdings: Result<Holdings, Problem>,
    /// The copies in a status that was written and has not shown yet.
    unechoed: Option<Vec<Source>>,
}

impl Operator {
    /// Starts with no objects.
    pub fn new(settings: Settings) -> Self {
        let seen = Seen {
            vault: Vault::new(&settings),
            settings,
            catalog: Catalog::default(),
            apps: BTreeMap::new(),
            children: Children::default(),
            no_autoscalers: None,
        };
        Self {
            seen,
            flights: Flights::default(),
            rollouts: Rollouts::default(),
            pools: Pools::default(),
            stirred: BTreeSet::new(),
            deadlines: BTreeMap::new(),
            needs_survey: false,
            survey_due: None,
            due: None,
        }
    }

    /// Takes the answer to a job. A success carries the object's version, if it still has one.
    pub fn answer(&mut self, job: &Job, outcome: Result<Option<&str>, &Failure>, now: Time) {
        self.flights.answer(&job.target, outcome, now);
    }

    /// The calls to make now.
    pub fn plan(&mut self, now: Time) -> Vec<Job> {
        self.plan_guarded(now, |_, look| {
            look();
            true
        })
    }

    /// Like [`Self::plan`]. `guard` runs the look at each app, and says whether that came to its
    /// end. One that did not is tried again later, and the others go on.
    pub fn plan_guarded(
        &mut self,
        now: Time,
        guard: impl Fn(&Key, &mut dyn FnMut()) -> bool,
    ) -> Vec<Job> {
        let (mut alarm, mut jobs) = (Alarm::at(now), Vec::new());
        for (target, apps) in self.flights.land(&mut alarm) {
            self.needs_survey |= !target.kind.is_workload();
            if let Some(app) =
                self.seen.apps.get_mut(&target.key).filter(|_| target.kind == Kind::App)
            {
                app.unechoed = None;
            }
            self.stirred.extend(apps);
        }
        let expired = self.deadlines.extract_if(.., |_, deadline| alarm.passed(*deadline));
        self.stirred.extend(expired.map(|(key, _)| key));
        if std::mem::take(&mut self.needs_survey) || self.survey_due.is_some_and(|due| due <= now) {
            self.survey(&mut jobs, now);
        }
        while self.flights.len() < CALLS_AT_ONCE
            && let Some(key) = self.stirred.pop_first()
        {
            if !guard(&key, &mut || jobs.extend(self.look_at(&key, now))) {
                self.deadlines.insert(key, now + AFTER_CRASH);
            }
        }
        let deadlines = self.deadlines.values().copied().chain(self.survey_due);
        self.due = earliest(alarm.next, deadlines.min());
        jobs
    }

    /// When the next plan is due, unless something changes before.
    pub fn due(&self) -> Option<Time> {
        self.due
    }

    /// Every app as it was last seen.
    pub fn apps(&self) -> impl Iterator<Item = (&Key, &BkApp)> {
        self.seen.apps.iter().map(|(key, app)| (key, &app.object))
    }

    /// Decides what concerns several apps: who takes an edit, and which instances are let go.
    fn survey(&mut self, jobs: &mut Vec<Job>, now: Time) {
        let mut alarm = Alarm::at(now);
        self.rollouts = Rollouts::survey(&self.seen);
        self.stirred.extend(self.rollouts.admitted().cloned());
        let mut wishes = self.pools.survey(&self.seen, &mut alarm);
        wishes.extend(self.rollouts.statuses(&self.seen.catalog));
        for job in wishes {
            if self.flights.may_start(&job, &mut alarm) {
                self.flights.start(&job, None);
                jobs.push(job);
            }
        }
        self.survey_due = alarm.next;
    }

    fn look_at(&mut self, key: &Key, now: Time) -> Option<Job> {
        let app = self.seen.apps.get(key)?;
        if self.flights.is_busy(key) || app.object.metadata.deletion_timestamp.is_some() {
            return None;
        }
        let mut alarm = Alarm::at(now);
        let sources = app.holdings.as_ref().map(|it| it.after(&self.rollouts.edits_for(key), app));
        let deploy = Deploy { seen: &self.seen, app: &app.object, flights: &self.flights };
        let (status, next) = deploy.decide(sources.map_err(Clone::clone), &mut alarm);
        // The status comes first: it records the copies and instances that the calls rest on.
        let is_news = status != app.object.status;
        let job = if is_news { Some(report::job(&app.object, &status)) } else { next };
        let may_start = job.as_ref().is_some_and(|job| self.flights.may_start(job, &mut alarm));
        self.deadlines.extend(alarm.next.map(|deadline| (key.clone(), deadline)));
        let job = job?;
        if !may_start {
            self.flights.queue(&job.target, key);
            return None;
        }
        self.flights.start(&job, Some(key));
        if is_news {
            self.seen.apps.get_mut(key)?.unechoed = Some(status.sources);
        }
        Some(job)
    }
}
