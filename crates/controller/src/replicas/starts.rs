//! When each Autoscaler makes its first pass, and so where in its period all later ones fall.

use std::time::Duration;

use tokio::time::Instant;

use crate::api::Bucket;

/// Objects that appear no faster than this start at once.
const A_SECOND: f64 = 10.0;
const AT_ONCE: u32 = 50;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Multiples of the golden ratio stay evenly spread, however many there turn out to be.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// Spreads a crowd evenly over its period. Passes that bunch would each need a connection.
pub struct Starts {
    prompt: Bucket,
    epoch: Instant,
    /// The last place that was given, as a share of the period.
    place: f64,
}

impl Starts {
    pub fn new() -> Self {
        Self { prompt: Bucket::new(A_SECOND, AT_ONCE), epoch: Instant::now(), place: 0.0 }
    }

    pub fn first_pass(&mut self, period: Duration, now: Instant) -> Instant {
        if self.prompt.try_take(now).is_ok() {
            return now;
        }
        self.place = (self.place + GOLDEN).fract();
        let cycle = period.clamp(Duration::from_millis(1), LONGEST_WAIT);
        let cycles_passed = (now - self.epoch).div_duration_f64(cycle);
        now + cycle.mul_f64((self.place - cycles_passed).rem_euclid(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_is_spread_evenly_over_one_period_however_fast_it_comes() {
        let period = Duration::from_secs(15);
        for gap in [0, 3, 10].map(Duration::from_millis) {
            let (mut starts, mut in_each_second) = (Starts::new(), [0; 15]);
            for number in 0..3000 {
                let now = starts.epoch + gap * number;
                let first = starts.first_pass(period, now);
                assert!(first - now <= period && (number >= AT_ONCE || first == now));
                in_each_second[(first - starts.epoch).as_secs() as usize % 15] += 1;
            }
            assert!(in_each_second.iter().all(|count| *count <= 260), "{in_each_second:?}");
        }
    }
}
