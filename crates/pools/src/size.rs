//! How many sandboxes a pool should have.

use std::collections::VecDeque;
use std::time::Duration;

use bellows_api::osgym::Pool;
use bellows_model::{Alarm, Time};

const DEFAULT_COOLDOWN_SECONDS: u32 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub target: u32,
    /// `None` for a static pool.
    pub spares: Option<u32>,
}

/// One pool's memory of its demand.
#[derive(Debug, Default)]
pub(crate) struct Sizer {
    /// The size that was wanted at the last look; `None` before the first.
    wanted: Option<u32>,
    /// Greater sizes and until when each was wanted, the oldest and greatest first.
    peaks: VecDeque<(Time, u32)>,
}

/// The most claims that a pool can serve at once, and the field that says so.
pub(crate) fn capacity(pool: &Pool) -> (u32, &'static str) {
    match &pool.spec.autoscaling {
        Some(autoscaling) => (autoscaling.max_pool_size, "autoscaling.maxPoolSize"),
        None => (pool.spec.replicas, "replicas"),
    }
}

impl Sizer {
    /// Takes note of a new claim, and of whether a sandbox was ready for it.
    pub fn claim_arrived(&mut self, _is_warm: bool, _now: Time) {}

    /// Takes note of how long a sandbox took from its creation or reset to being ready.
    pub fn sandbox_started(&mut self, _took: Duration) {}

    /// `demand` is the pool's waiting and bound claims.
    pub fn size(&mut self, pool: &Pool, demand: u32, alarm: &mut Alarm) -> Size {
        let Some(autoscaling) = &pool.spec.autoscaling else {
            *self = Self::default();
            return Size { target: pool.spec.replicas, spares: None };
        };
        let spares = autoscaling.spares.unwrap_or(0);
        let wanted = demand.saturating_add(spares);
        // A new leader holds the size that it finds for a whole cool-down.
        let was_sized = pool.status.spares.is_some();
        let first = if was_sized { pool.spec.replicas } else { autoscaling.initial_pool_size };
        let before = self.wanted.replace(wanted).unwrap_or(first);
        if before > wanted {
            self.peaks.retain(|(_, peak)| *peak > before);
            self.peaks.push_back((alarm.now, before));
        }
        let cooldown = autoscaling.cooldown_seconds.unwrap_or(DEFAULT_COOLDOWN_SECONDS);
        let cooldown = Duration::from_secs(cooldown.into());
        self.peaks.retain(|(until, _)| !alarm.passed(*until + cooldown));
        let held = self.peaks.front().map_or(wanted, |(_, peak)| wanted.max(*peak));
        let target = held.max(autoscaling.min_pool_size).min(autoscaling.max_pool_size);
        Size { target, spares: Some(spares) }
    }
}
