//! The writes that no watch has shown yet, and those that keep failing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Alarm, Key, Retry, Time};

use super::{Call, Failure, Job, Target};
use crate::digest::digest;

/// How long a write that was made may take to show. Only a relist can hide one for good.
const ECHO_PATIENCE: Duration = Duration::from_secs(60);
/// The same for one that may not have been made.
const DOUBT_PATIENCE: Duration = Duration::from_secs(5);
/// The same for the change that a write lost to.
const CONFLICT_PATIENCE: Duration = Duration::from_secs(1);
const CONFLICT_TRIES: u32 = 3;
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Flights {
    flights: BTreeMap<Target, Flight>,
    troubles: BTreeMap<Target, Trouble>,
}

struct Flight {
    intent: String,
    /// The version that the plan saw.
    version: Option<String>,
    has_changed: bool,
    /// From the answer on, how long the change is waited for.
    awaited_until: Option<Time>,
    app: Option<Key>,
    /// Other apps that want to write the same object.
    queue: BTreeSet<Key>,
}

/// A run of failures of one write.
#[derive(Default)]
struct Trouble {
    intent: String,
    conflicts: u32,
    retry: Retry,
    refusal: Option<String>,
}

/// What a call is for, apart from the version that it rests on.
fn intent(job: &Job) -> String {
    match &job.call {
        Call::Apply(object)
        | Call::Create(object)
        | Call::Patch(object)
        | Call::Release(object, ..) => digest(&object["metadata"]["annotations"]),
        Call::Delete(uid) => uid.clone(),
        Call::SetStatus(_) => String::new(),
    }
}

impl Flights {
    pub fn len(&self) -> usize {
        self.flights.values().filter(|flight| flight.app.is_some()).count()
    }

    pub fn is_busy(&self, app: &Key) -> bool {
        self.flights.values().any(|flight| flight.app.as_ref() == Some(app))
    }

    pub fn may_start(&self, job: &Job, alarm: &mut Alarm) -> bool {
        !self.flights.contains_key(&job.target)
            && self.trouble(job).is_none_or(|trouble| alarm.passed(trouble.retry.not_before))
    }

    /// Why this very write was refused.
    pub fn refusal(&self, job: &Job) -> Option<&str> {
        self.trouble(job)?.refusal.as_deref()
    }

    fn trouble(&self, job: &Job) -> Option<&Trouble> {
        self.troubles.get(&job.target).filter(|trouble| trouble.intent == intent(job))
    }

    pub fn start(&mut self, job: &Job, app: Option<&Key>) {
        let flight = Flight {
            intent: intent(job),
            version: job.version.clone(),
            has_changed: false,
            awaited_until: None,
            app: app.cloned(),
            queue: BTreeSet::new(),
        };
        self.flights.insert(job.target.clone(), flight);
    }

    /// Has an app looked at again when the write to an object is over.
    pub fn queue(&mut self, target: &Target, app: &Key) {
        if let Some(flight) = self.flights.get_mut(target) {
            flight.queue.insert(app.clone());
        }
    }

    /// Takes note of an object's version in a watch; `None` if it was deleted.
    pub fn observe(&mut self, target: &Target, version: Option<&str>) {
        if let Some(flight) = self.flights.get_mut(target) {
            flight.has_changed |= version.is_none() || flight.version.as_deref() != version;
        }
    }

    pub fn answer(&mut self, target: &Target, outcome: Result<Option<&str>, &Failure>, now: Time) {
        let Some(flight) = self.flights.get_mut(target) else { return };
        let patience = match outcome {
            Ok(Some(version)) if flight.version.as_deref() == Some(version) => Duration::ZERO,
            Ok(_) => ECHO_PATIENCE,
            Err(Failure::Conflict) => CONFLICT_PATIENCE,
            Err(Failure::Doubtful(_)) => DOUBT_PATIENCE,
            Err(Failure::Refused(_)) => Duration::ZERO,
        };
        flight.awaited_until = Some(now + patience);
        let earlier = self.troubles.remove(target).filter(|it| it.intent == flight.intent);
        let mut trouble = Trouble { intent: flight.intent.clone(), ..earlier.unwrap_or_default() };
        match outcome {
            // A write that changed nothing would be asked for again at once, and for ever.
            Ok(_) if patience.is_zero() => trouble.pause(None, now),
            Ok(_) => return,
            Err(Failure::Conflict) => trouble.conflict(target, now),
            Err(Failure::Doubtful(_)) => trouble.retry.fail(now, FIRST_RETRY, LONGEST_RETRY),
            Err(Failure::Refused(reason)) => trouble.pause(Some(reason.clone()), now),
        }
        // A refusal is reported at once, and its pause takes the place of the wait.
        if trouble.refusal.is_some() && outcome == Err(&Failure::Conflict) {
            flight.awaited_until = Some(now);
        }
        self.troubles.insert(target.clone(), trouble);
    }

    /// Ends the writes that have shown or never will, and gives the apps that waited for each.
    pub fn land(&mut self, alarm: &mut Alarm) -> Vec<(Target, BTreeSet<Key>)> {
        let now = alarm.now;
        self.troubles.retain(|_, trouble| now < trouble.retry.not_before + LONGEST_RETRY);
        let is_over = |_: &Target, flight: &mut Flight| {
            flight.awaited_until.is_some_and(|until| flight.has_changed || alarm.passed(until))
        };
        let landed = self.flights.extract_if(.., is_over);
        landed.map(|(target, it)| (target, it.queue.into_iter().chain(it.app).collect())).collect()
    }
}

impl Trouble {
    fn pause(&mut self, refusal: Option<String>, now: Time) {
        self.refusal = refusal;
        self.retry.fail(now, FIRST_RETRY, LONGEST_RETRY);
    }

    fn conflict(&mut self, target: &Target, now: Time) {
        self.conflicts += 1;
        self.retry.not_before = now;
        if self.conflicts >= CONFLICT_TRIES {
            let (kind, name) = (target.kind.identity().kind, &target.key.name);
            let refusal = format!(
                "{kind} {name} met a conflict {CONFLICT_TRIES} times in a row, and will be tried \
                 again; find out what else writes it"
            );
            self.pause(Some(refusal), now);
        }
    }
}
