//! A leader's clock, which reads as the controller's does.

use bellows_model::Time;

/// Starts at its machine's wall clock. When that jumps, it runs slower or faster by half until they
/// meet. Skews are in milliseconds, and against the true time, which the API server keeps.
#[derive(Clone, Copy)]
pub struct Clock {
    since: Time,
    skew_then: i64,
    wall_skew: i64,
}

impl Clock {
    pub fn new(wall_skew: i64, now: Time) -> Self {
        Self { since: now, skew_then: wall_skew, wall_skew }
    }

    pub fn read(&self, now: Time) -> Time {
        let most = (now.millis() - self.since.millis()) / 2;
        let slew = (self.wall_skew - self.skew_then).clamp(-most, most);
        Time::from_millis(now.millis() + self.skew_then + slew)
    }

    pub fn set_wall(&mut self, wall_skew: i64, now: Time) {
        *self = Self { since: now, skew_then: self.read(now).millis() - now.millis(), wall_skew };
    }
}
