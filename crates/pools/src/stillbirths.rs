//! Sandboxes that end before they are ready, and the pauses between their replacements.

use std::time::Duration;

use bellows_model::{Alarm, Problem, Retry, Time};

use crate::Why;

const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_mins(2);

/// A run of them. It says nothing about another spec, so a mended template is tried at once.
#[derive(Debug, Default)]
pub(crate) struct Stillbirths {
    digest: String,
    retry: Retry,
    last: Option<Problem>,
}

impl Stillbirths {
    pub fn record(&mut self, digest: &str, problem: Option<Problem>, now: Time) {
        if self.digest != digest {
            *self = Self { digest: digest.to_owned(), ..Self::default() };
        }
        // Those that end together count once.
        if self.retry.not_before <= now {
            self.retry.fail(now, FIRST_REST, LONGEST_REST);
        }
        self.last = problem;
    }

    /// Whether another sandbox of this spec may be made now.
    pub fn allow(&self, digest: &str, alarm: &mut Alarm) -> bool {
        self.digest != digest || alarm.passed(self.retry.not_before)
    }

    /// Why the last sandbox of this spec ended.
    pub fn cause(&self, digest: &str) -> Option<Why> {
        self.last.clone().filter(|_| self.digest == digest).map(Why::Reported)
    }
}
