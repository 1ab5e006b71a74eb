//! How long a pool's sandboxes take to be ready.

use std::time::Duration;

/// In seconds, as all times here.
const ASSUMED: f64 = 30.0;
/// Creation times are whole seconds, so nothing shorter can be measured.
const SHORTEST: f64 = 1.0;
const LONGEST: f64 = 1800.0;
/// The mean is that of about so many starts.
const REMEMBERED: f64 = 16.0;
/// A start counts as at most so many times the mean: it may have sat out an outage.
const OUTLIER: f64 = 4.0;
/// The status is rewritten when it is off by more than this share, and by more than a second.
const TOLERANCE: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StartTime {
    mean: Option<f64>,
    samples: f64,
}

impl StartTime {
    pub fn record(&mut self, took: Duration) {
        let mean = self.mean.unwrap_or(LONGEST);
        let took = took.as_secs_f64().clamp(SHORTEST, LONGEST).min(mean * OUTLIER);
        self.samples = (self.samples + 1.0).min(REMEMBERED);
        self.mean = Some(mean + (took - mean) / self.samples);
    }

    /// Takes what an earlier leader measured, unless there is something newer.
    pub fn recall(&mut self, shown: Option<u32>) {
        if let (None, Some(seconds)) = (self.mean, shown) {
            self.record(Duration::from_secs(seconds.into()));
        }
    }

    pub fn mean(&self) -> Duration {
        Duration::from_secs_f64(self.mean.unwrap_or(ASSUMED))
    }

    /// The seconds for a status that has `shown` now.
    pub fn to_show(self, shown: Option<u32>) -> Option<u32> {
        let mean = self.mean?;
        let is_close = |it: &u32| (f64::from(*it) - mean).abs() <= (mean * TOLERANCE).max(SHORTEST);
        Some(shown.filter(is_close).unwrap_or(mean.round() as u32))
    }
}
