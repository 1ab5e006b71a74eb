//! Small clocks: the next deadline, and the next retry.

use std::time::Duration;

use crate::Time;

/// Answers whether deadlines have passed, and remembers the first that has not.
#[derive(Clone, Copy, Debug)]
pub struct Alarm {
    /// The present.
    pub now: Time,
    /// The first deadline that was asked about and lies ahead.
    pub next: Option<Time>,
}

impl Alarm {
    /// One that knows of no deadline yet.
    pub fn at(now: Time) -> Self {
        Self { now, next: None }
    }

    /// Whether a deadline has come.
    pub fn passed(&mut self, deadline: Time) -> bool {
        if deadline > self.now {
            self.next = earliest(self.next, Some(deadline));
        }
        deadline <= self.now
    }
}

/// The first of two times, either of which may be absent.
pub fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}

/// Pauses between tries that double.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retry {
    /// The failures so far.
    pub failures: u32,
    /// When the next try may be.
    pub not_before: Time,
}

impl Retry {
    /// Counts a failure, and begins the next pause.
    pub fn fail(&mut self, now: Time, first: Duration, longest: Duration) {
        let pause = first.saturating_mul(2_u32.saturating_pow(self.failures));
        self.not_before = now + pause.min(longest);
        self.failures = self.failures.saturating_add(1);
    }
}
