//! A group's rest after a failed order.

use std::time::Duration;

use bellows_model::Time;

use crate::Upkeep;
use crate::timing::{Alarm, Retry};

#[derive(Debug, Default)]
pub(crate) struct Backoff {
    retry: Retry,
    pub(crate) failed_at: Option<Time>,
    pub(crate) code: String,
    pub(crate) message: String,
}

impl Backoff {
    /// Takes note of a failure, and says how long the group now rests.
    pub(crate) fn fail(
        &mut self,
        code: &str,
        message: &str,
        rules: &Upkeep,
        now: Time,
    ) -> Duration {
        if self.failed_at.is_some_and(|at| at + rules.backoff_reset <= now) {
            self.retry = Retry::default();
        }
        // The failures of one order often come in several listings, and count as one.
        if self.retry.not_before <= now {
            self.retry.fail(now, rules.initial_backoff, rules.max_backoff);
        }
        self.failed_at = Some(now);
        (self.code, self.message) = (code.to_owned(), message.to_owned());
        self.retry.not_before.since(now)
    }

    /// A rest that was begun elsewhere.
    pub(crate) fn until(code: String, not_before: Time) -> Self {
        Self { retry: Retry { failures: 1, not_before }, code, ..Self::default() }
    }

    /// How much longer the group rests, if it does.
    pub(crate) fn left(&self, alarm: &mut Alarm) -> Option<Duration> {
        (!alarm.passed(self.retry.not_before)).then(|| self.retry.not_before.since(alarm.now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rests(failures_at_minutes: &[i64]) -> Vec<u64> {
        let mut backoff = Backoff::default();
        let times = failures_at_minutes.iter().map(|minute| Time::from_seconds(minute * 60));
        times.map(|now| backoff.fail("", "", &Upkeep::default(), now).as_secs() / 60).collect()
    }

    #[test]
    fn it_doubles_up_to_the_maximum() {
        assert_eq!(rests(&[0, 5, 15, 35, 65]), [5, 10, 20, 30, 30]);
    }

    #[test]
    fn failures_during_a_rest_do_not_lengthen_it() {
        assert_eq!(rests(&[0, 1, 2, 5]), [5, 4, 3, 10]);
    }

    #[test]
    fn it_is_forgotten_after_three_quiet_hours() {
        assert_eq!(rests(&[0, 5, 185]), [5, 10, 5]);
    }
}
