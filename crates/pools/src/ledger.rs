//! The writes that the watches have not shown yet, and those that keep failing.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{Alarm, Name, Retry, Time};

use crate::{Failure, Kind};

/// How long a write that was made may take to show. Only a relist can hide one for good.
const ECHO_PATIENCE: Duration = Duration::from_secs(60);
/// The same for one that may not have been made, or that lost to a change that is on its way.
const DOUBT_PATIENCE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

pub(crate) type Subject = (Kind, Name);

/// What a write means to do, where counts depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Change,
    /// Creates a sandbox of this pool.
    Supply(Name),
    Destroy,
    /// Gives a sandbox to the claim with this UID.
    Promise(Name),
}

/// One object that a job writes.
#[derive(Debug)]
pub(crate) struct Touch {
    pub subject: Subject,
    /// The version that the plan saw; `None` if it saw no object.
    pub version: Option<String>,
    pub intent: Intent,
    /// The step that writes it.
    pub step: usize,
}

#[derive(Debug)]
struct Flight {
    version: Option<String>,
    intent: Intent,
    has_changed: bool,
    /// From the answer on, how long the change is waited for.
    awaited_until: Option<Time>,
}

/// A run of failures.
#[derive(Debug, Default)]
struct Trouble {
    retry: Retry,
    refusal: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    flights: BTreeMap<Subject, Flight>,
    troubles: BTreeMap<Subject, Trouble>,
    /// The subjects of each job that has no answer yet, with their steps.
    jobs: BTreeMap<u64, Vec<(Subject, usize)>>,
}

/// What the failures to create a pool's sandboxes are filed under. No real name has a space.
pub(crate) fn supply_of(pool: &str) -> Subject {
    (Kind::Sandbox, format!("{pool} supply").into())
}

impl Ledger {
    pub fn open(&mut self, job: u64, touches: Vec<Touch>) {
        for Touch { subject, version, intent, step } in touches {
            self.jobs.entry(job).or_default().push((subject.clone(), step));
            self.flights.insert(
                subject,
                Flight { version, intent, has_changed: false, awaited_until: None },
            );
        }
    }

    /// Takes the answer to a job: nothing, or the step that failed and how.
    pub fn close(&mut self, job: u64, failure: Option<&(usize, Failure)>, now: Time) {
        // A step that writes no subject of its own fails on behalf of the next that does.
        let mut is_blame_placed = false;
        for (subject, step) in self.jobs.remove(&job).unwrap_or_default() {
            let Some(flight) = self.flights.get_mut(&subject) else { continue };
            let account = match &flight.intent {
                Intent::Supply(pool) => supply_of(pool),
                _ => subject,
            };
            let Some((failed, failure)) = failure.filter(|(failed, _)| *failed <= step) else {
                self.troubles.remove(&account);
                flight.awaited_until = Some(now + ECHO_PATIENCE);
                continue;
            };
            let was_sent = *failed == step;
            let may_change = was_sent && !matches!(failure, Failure::Refused(_));
            flight.awaited_until = Some(if may_change { now + DOUBT_PATIENCE } else { now });
            // Losing a swap is no trouble: the change that won is on its way.
            let lost_swap = was_sent && *failure == Failure::Conflict;
            if !is_blame_placed && !lost_swap {
                self.troubles.entry(account).or_default().note(failure, now);
            }
            is_blame_placed = true;
        }
    }

    /// Takes note of an object's version in a watch; `None` if it was deleted.
    pub fn observe(&mut self, subject: &Subject, version: Option<&str>) {
        if let Some(flight) = self.flights.get_mut(subject) {
            flight.has_changed |= flight.version.as_deref() != version;
        }
    }

    /// Forgets the writes that have shown or never will, and the failures that have not recurred.
    pub fn settle(&mut self, alarm: &mut Alarm) {
        self.flights.retain(|_, flight| {
            flight.awaited_until.is_none_or(|until| !flight.has_changed && !alarm.passed(until))
        });
        let is_over = |trouble: &Trouble, alarm: &mut Alarm| {
            alarm.passed(trouble.retry.not_before + LONGEST_RETRY)
        };
        self.troubles
            .retain(|subject, it| self.flights.contains_key(subject) || !is_over(it, alarm));
    }

    /// Whether an object may be written now.
    pub fn is_free(&self, subject: &Subject, alarm: &mut Alarm) -> bool {
        !self.flights.contains_key(subject)
            && self.troubles.get(subject).is_none_or(|it| alarm.passed(it.retry.not_before))
    }

    pub fn intent(&self, subject: &Subject) -> Option<&Intent> {
        self.flights.get(subject).map(|flight| &flight.intent)
    }

    /// The sandboxes that are being created for a pool and have not shown yet.
    pub fn supplying(&self, pool: &str) -> usize {
        let is_for_it =
            |flight: &Flight| matches!(&flight.intent, Intent::Supply(it) if **it == *pool);
        self.flights.values().filter(|flight| is_for_it(flight) && !flight.has_changed).count()
    }

    /// Why the last write of an object was refused.
    pub fn refusal(&self, subject: &Subject) -> Option<&str> {
        self.troubles.get(subject)?.refusal.as_deref()
    }

    pub fn jobs_open(&self) -> usize {
        self.jobs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.flights.is_empty() && self.troubles.is_empty()
    }
}

impl Trouble {
    fn note(&mut self, failure: &Failure, now: Time) {
        // Calls that failed together count once.
        if self.retry.not_before <= now {
            self.retry.fail(now, FIRST_RETRY, LONGEST_RETRY);
        }
        if let Failure::Refused(reason) = failure {
            self.refusal = Some(reason.clone());
        }
    }
}
