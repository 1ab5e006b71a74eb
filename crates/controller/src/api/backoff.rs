//! Waits between tries.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// Growing waits between the tries of something that is never given up.
pub struct Backoff(backon::ExponentialBackoff);

impl Backoff {
    const LONGEST: Duration = Duration::from_secs(5);

    pub fn new() -> Self {
        let waits = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(200))
            .with_max_delay(Self::LONGEST)
            .with_jitter()
            .without_max_times();
        Self(waits.build())
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.0.next().unwrap_or(Self::LONGEST)).await;
    }
}
