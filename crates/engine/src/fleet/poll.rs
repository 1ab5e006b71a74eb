//! One question that is put to the cloud again and again.

use std::time::Duration;

use bellows_model::Time;

use crate::timing::{Alarm, Retry};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// However many events ask for a fresh answer, the cloud is asked no more often than this.
const SHORTEST_GAP: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(crate) struct Poll {
    pub(crate) answered: bool,
    pub(crate) succeeded: bool,
    pub(crate) error: Option<String>,
    /// When the question was put that got the last good answer.
    pub(crate) as_of: Time,
    asked_at: Option<Time>,
    in_flight: bool,
    hurried: bool,
    retry: Retry,
}

impl Poll {
    /// Whether to ask now. If so, the question counts as asked.
    pub(crate) fn start(&mut self, interval: Duration, alarm: &mut Alarm) -> bool {
        let due = match self.asked_at {
            None => alarm.now,
            Some(_) if self.error.is_some() => self.retry.not_before,
            Some(at) if self.hurried => at + SHORTEST_GAP.min(interval),
            Some(at) => at + interval,
        };
        if self.in_flight || !alarm.passed(due) {
            return false;
        }
        (self.asked_at, self.in_flight, self.hurried) = (Some(alarm.now), true, false);
        true
    }

    /// Asks for an answer that is newer than now.
    pub(crate) fn hurry(&mut self) {
        self.hurried = true;
    }

    /// Stops believing the last answer, and asks again.
    pub(crate) fn forget(&mut self) {
        (self.succeeded, self.hurried) = (false, true);
    }

    pub(crate) fn succeed(&mut self) {
        (self.answered, self.succeeded, self.in_flight) = (true, true, false);
        (self.error, self.retry) = (None, Retry::default());
        self.as_of = self.asked_at.unwrap_or_default();
    }

    /// Says whether this is the first failure in a row.
    pub(crate) fn fail(&mut self, error: String, now: Time) -> bool {
        (self.answered, self.in_flight) = (true, false);
        self.retry.fail(now, FIRST_RETRY, LONGEST_RETRY);
        self.error.replace(error).is_none()
    }

    pub(crate) fn is_good(&self) -> bool {
        self.succeeded && self.error.is_none()
    }

    /// Whether the last good answer is too doubtful to buy by. One failure is only a hiccup.
    pub(crate) fn is_lost(&self) -> bool {
        !self.succeeded || self.retry.failures > 1
    }
}
