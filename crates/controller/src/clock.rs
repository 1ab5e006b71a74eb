//! Wall-clock time that never jumps.

use std::time::{Duration, Instant, SystemTime};

use bellows_model::Time;

/// Follows the system's clock. When that jumps, this one runs slower or faster by half until they
/// meet, so that deadlines neither stand still nor all pass at once.
pub struct Clock {
    since_epoch: Duration,
    read_at: Instant,
}

impl Clock {
    pub fn new() -> Self {
        Self { since_epoch: since_epoch(), read_at: Instant::now() }
    }

    pub fn now(&mut self) -> Time {
        self.advance(since_epoch(), Instant::now())
    }

    fn advance(&mut self, wall: Duration, instant: Instant) -> Time {
        let passed = instant - self.read_at;
        self.since_epoch =
            wall.clamp(self.since_epoch + passed / 2, self.since_epoch + passed * 3 / 2);
        self.read_at = instant;
        Time::default() + self.since_epoch
    }
}

/// The system's time, for timestamps that nothing is measured from.
pub fn wall_time() -> Time {
    Time::default() + since_epoch()
}

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_is_set_back_slows_time_until_it_has_caught_up() {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let mut clock = Clock { since_epoch: seconds(1000), read_at: start };
        let mut read = |wall, passed| clock.advance(seconds(wall), start + seconds(passed));
        assert_eq!(read(1010, 10), Time::from_seconds(1010));
        assert_eq!(read(960, 20), Time::from_seconds(1015));
        assert_eq!(read(1160, 220), Time::from_seconds(1160));
    }

    #[test]
    fn a_leap_ahead_that_is_corrected_expires_nothing() {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let mut clock = Clock { since_epoch: seconds(1000), read_at: start };
        let mut read = |wall, passed| clock.advance(seconds(wall), start + seconds(passed));
        assert_eq!(read(30_000, 10), Time::from_seconds(1015));
        assert_eq!(read(1030, 30), Time::from_seconds(1030));
    }
}
