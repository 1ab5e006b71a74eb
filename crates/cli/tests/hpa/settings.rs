//! The flags that both controllers are given.

use std::time::Duration;

pub const SYNC_PERIOD: Duration = Duration::from_secs(1);
pub const CPU_INITIALIZATION_SECONDS: u32 = 3600;
pub const READINESS_DELAY_SECONDS: u32 = 40;

#[derive(Clone, Copy)]
pub struct Settings {
    /// In thousandths.
    pub tolerance: u32,
    down_window_seconds: u32,
}

impl Settings {
    /// Even seeds share one set of flags, and odd seeds the other.
    pub fn of(seed: u64) -> Self {
        if seed.is_multiple_of(2) {
            Self { tolerance: 100, down_window_seconds: 3600 }
        } else {
            Self { tolerance: 50, down_window_seconds: 0 }
        }
    }

    pub fn flags(self) -> [String; 5] {
        [
            format!("sync-period={}s", SYNC_PERIOD.as_secs()),
            format!("tolerance={}", f64::from(self.tolerance) / 1000.0),
            format!("downscale-stabilization={}s", self.down_window_seconds),
            format!("cpu-initialization-period={CPU_INITIALIZATION_SECONDS}s"),
            format!("initial-readiness-delay={READINESS_DELAY_SECONDS}s"),
        ]
        .map(|flag| format!("--horizontal-pod-autoscaler-{flag}"))
    }
}
