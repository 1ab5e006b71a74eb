//! Where a round hands in its jobs.

use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::osgym::Claim;
use bellows_model::{Alarm, Name};
use serde::Serialize;

use crate::ledger::{Intent, Ledger, Subject, Touch};
use crate::lifetime::aged;
use crate::space::Memory;
use crate::{Job, Kind, Notice, Plan, Served, Step, Version, Why};

/// The jobs in flight for one namespace, beyond which only binds are added. More would only grow
/// stale in a queue, and hold up other namespaces.
const JOBS_AT_ONCE: usize = 32;
/// Chores wait for this long a pause between binds, but no longer than the second.
const LULL: Duration = Duration::from_millis(100);
const LONGEST_HOLD: Duration = Duration::from_secs(3);
const SHORT_WAIT: Duration = Duration::from_secs(1);

pub(super) struct Desk<'a> {
    pub namespace: &'a Name,
    pub ledger: &'a mut Ledger,
    pub counter: &'a mut u64,
    pub plan: &'a mut Plan,
    pub alarm: Alarm,
    /// Whether writes that nobody waits for may be made in this round.
    pub allows_chores: bool,
}

/// A job in the making.
#[derive(Default)]
pub(super) struct Draft {
    steps: Vec<Step>,
    touches: Vec<Touch>,
    notice: Option<Notice>,
    serves: Option<Served>,
}

impl Draft {
    /// Adds a step whose effect is not waited for.
    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Adds a step, whose object is then left alone until the watch shows it changed.
    pub fn write(
        mut self,
        step: Step,
        subject: Subject,
        seen: Option<&str>,
        intent: Intent,
    ) -> Self {
        let version = seen.map(String::from);
        self.touches.push(Touch { subject, version, intent, step: self.steps.len() });
        self.then(step)
    }

    /// Adds a compare-and-swap on an object as it was seen.
    pub fn swap(
        self,
        kind: Kind,
        seen: &Metadata,
        intent: Intent,
        step: impl FnOnce(Version) -> Step,
    ) -> Self {
        let subject = (kind, seen.name.as_str().into());
        self.write(step(Version::of(kind, seen)), subject, Some(&seen.resource_version), intent)
    }

    pub fn set_status(self, kind: Kind, seen: &Metadata, status: &impl Serialize) -> Self {
        self.swap(kind, seen, Intent::Change, |at| status_step(at, status))
    }

    pub fn telling(self, kind: Kind, about: &Metadata, why: Why) -> Self {
        Self { notice: Some(Notice { about: Version::of(kind, about), why }), ..self }
    }

    pub fn serving(self, served: Served) -> Self {
        Self { serves: Some(served), ..self }
    }
}

pub(super) fn subject_of(claim: &Claim) -> Subject {
    (Kind::Claim, claim.metadata.name.as_str().into())
}

pub(super) fn status_step(at: Version, status: &impl Serialize) -> Step {
    Step::SetStatus(at, serde_json::to_value(status).unwrap_or_default())
}

impl Desk<'_> {
    pub fn is_free(&mut self, subject: &Subject) -> bool {
        self.ledger.is_free(subject, &mut self.alarm)
    }

    /// Whether a job on this object would be taken now. The answer to any other brings a new round.
    pub fn takes(&mut self, subject: &Subject) -> bool {
        self.ledger.jobs_open() < JOBS_AT_ONCE && self.is_free(subject)
    }

    pub fn takes_chore(&mut self, subject: &Subject) -> bool {
        self.allows_chores && self.takes(subject)
    }

    /// Whether an object is so new that what it waits for is not worth a write yet. Most waits are
    /// over by then, and the write would only hold up the next.
    pub fn is_new(&mut self, metadata: &Metadata) -> bool {
        !self.alarm.passed(aged(metadata, SHORT_WAIT))
    }

    pub fn next_number(&mut self) -> u64 {
        *self.counter += 1;
        *self.counter
    }

    pub fn hand_in(&mut self, Draft { steps, touches, notice, serves }: Draft) {
        let id = self.next_number();
        self.ledger.open(id, touches);
        self.plan.jobs.push(Job { id, namespace: self.namespace.clone(), steps, serves, notice });
    }

    /// Keeps chores out of the way of a burst of binds.
    pub fn pace_chores(&mut self, memory: &mut Memory) {
        if memory.last_bind.is_none_or(|at| self.alarm.passed(at + LULL)) {
            (memory.chores_held_since, self.allows_chores) = (None, true);
            return;
        }
        let since = *memory.chores_held_since.get_or_insert(self.alarm.now);
        self.allows_chores = self.alarm.passed(since + LONGEST_HOLD);
        // Under binds that never pause, chores get a spell of their own after each hold.
        if self.alarm.now >= since + LONGEST_HOLD + LONGEST_HOLD / 3 {
            memory.chores_held_since = Some(self.alarm.now);
        }
    }
}
