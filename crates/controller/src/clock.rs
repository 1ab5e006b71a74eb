//! Wall-clock time that never runs backwards.

use std::time::{Duration, Instant, SystemTime};

use bellows_model::Time;

/// Follows the system's clock. When that is set back, this one runs at half speed until they meet,
/// so that deadlines still pass.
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
        self.since_epoch = wall.max(self.since_epoch + (instant - self.read_at) / 2);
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
}
