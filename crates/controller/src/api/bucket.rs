//! Budgets of so many a second.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{Error, lock};

/// A token bucket.
pub struct Bucket {
    per_second: f64,
    burst: f64,
    tokens: f64,
    filled_at: Instant,
}

impl Bucket {
    pub fn new(per_second: f64, burst: u32) -> Self {
        let burst = f64::from(burst.max(1));
        Self { per_second, burst, tokens: burst, filled_at: Instant::now() }
    }

    /// Takes a token, on credit if need be, and says how long to wait before using it.
    pub fn reserve(&mut self, now: Instant) -> Duration {
        let wait = self.time_to_next(now);
        self.tokens -= 1.0;
        wait
    }

    /// Takes a token if there is one, or says when there may be.
    pub fn try_take(&mut self, now: Instant) -> Result<(), Duration> {
        let wait = self.time_to_next(now);
        if !wait.is_zero() {
            return Err(wait);
        }
        self.tokens -= 1.0;
        Ok(())
    }

    fn time_to_next(&mut self, now: Instant) -> Duration {
        let earned = now.saturating_duration_since(self.filled_at).as_secs_f64() * self.per_second;
        self.tokens = self.burst.min(self.tokens + earned);
        self.filled_at = now;
        let missing = (1.0 - self.tokens).max(0.0);
        Duration::try_from_secs_f64(missing / self.per_second).unwrap_or(Duration::MAX)
    }
}

/// One budget for all calls. Urgent ones book ahead, so they never queue behind the others.
pub struct RateLimit {
    bucket: Mutex<Bucket>,
    background_queue: tokio::sync::Mutex<()>,
}

impl RateLimit {
    pub fn new((per_second, burst): (f32, u32)) -> Result<Self, Error> {
        if !(per_second.is_finite() && per_second > 0.0) {
            return Err(Error::bad_input(
                "--kube-client-qps must be above 0; omit it for no limit",
            ));
        }
        let bucket = Mutex::new(Bucket::new(per_second.into(), burst));
        Ok(Self { bucket, background_queue: tokio::sync::Mutex::new(()) })
    }

    pub async fn wait(&self) {
        let wait = lock(&self.bucket).reserve(Instant::now());
        if !wait.is_zero() {
            sleep(wait).await;
        }
    }

    pub async fn wait_for_spare(&self) {
        let _turn = self.background_queue.lock().await;
        loop {
            let Err(wait) = lock(&self.bucket).try_take(Instant::now()) else { return };
            sleep(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_at_once_and_the_rest_is_paced() {
        let (mut bucket, now) = (Bucket::new(2.0, 2), Instant::now());
        let waits = [(); 4].map(|()| bucket.reserve(now).as_millis());
        assert_eq!(waits, [0, 0, 500, 1000]);
    }

    #[test]
    fn asking_for_a_spare_token_does_not_delay_a_reservation() {
        let (mut bucket, now) = (Bucket::new(1.0, 1), Instant::now());
        assert_eq!(bucket.try_take(now), Ok(()));
        assert_eq!(bucket.try_take(now), Err(Duration::from_secs(1)));
        assert_eq!(bucket.reserve(now), Duration::from_secs(1));
    }

    #[test]
    fn a_rate_that_would_never_allow_a_call_is_bad_input() {
        for rate in [0.0, -1.0, f32::NAN] {
            assert!(RateLimit::new((rate, 10)).is_err_and(|error| error.is_bad_input()));
        }
    }
}
