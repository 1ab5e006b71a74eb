//! How many sandboxes a pool should have.

mod start;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use bellows_api::osgym::{Autoscaling, Pool};
use bellows_model::{Alarm, Time};

use self::start::StartTime;
use crate::spares::{Fate, Spares, Terms};

const DEFAULT_COOLDOWN: Duration = Duration::from_secs(300);
/// Automatic spares begin with those in the status, and keep them for so many start times.
const STARTS_TO_LEARN: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub target: u32,
    /// `None` for a static pool.
    pub spares: Option<u32>,
    /// `None` unless the spares are automatic and a start has been measured.
    pub start_seconds: Option<u32>,
}

/// One pool's memory of its demand.
#[derive(Debug, Default)]
pub(crate) struct Sizer {
    /// When autoscaling first looked at the pool, and the size that it found.
    found: Option<(Time, u32)>,
    /// The size that was wanted at the last look.
    wanted: u32,
    /// Greater sizes and until when each was wanted, the oldest and greatest first.
    peaks: VecDeque<(Time, u32)>,
    /// The last moment at which it wanted its maximum or more, and whether it still does.
    capped_until: Option<Time>,
    is_capped: bool,
    start: StartTime,
    automatic: Option<Automatic>,
}

#[derive(Debug)]
struct Automatic {
    spares: Spares,
    /// The spares that the pool had before, and until when they are kept.
    inherited: (u32, Time),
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
    pub fn claim_arrived(&mut self, is_warm: bool, now: Time) {
        let Some(automatic) = &mut self.automatic else { return };
        // A sandbox that the maximum held back is missed one start time later.
        let was_capped = self.capped_until.is_some_and(|until| now < until + self.start.mean());
        let fate = match is_warm {
            _ if self.is_capped || was_capped => Fate::Capped,
            true => Fate::Warm,
            false => Fate::Cold,
        };
        automatic.spares.claim_arrived(fate, now);
    }

    /// Takes note of how long a sandbox took from its creation or reset to being ready.
    pub fn sandbox_started(&mut self, took: Duration) {
        self.start.record(took);
    }

    /// `demand` is the pool's waiting and bound claims.
    pub fn size(&mut self, pool: &Pool, demand: u32, alarm: &mut Alarm) -> Size {
        let Some(autoscaling) = &pool.spec.autoscaling else {
            *self = Self { start: self.start, ..Self::default() };
            return Size { target: pool.spec.replicas, spares: None, start_seconds: None };
        };
        let automatic = self.automatic_spares(pool, autoscaling, alarm);
        let spares = automatic.max(autoscaling.spares).unwrap_or(0);
        let wanted = demand.saturating_add(spares);
        if std::mem::replace(&mut self.is_capped, wanted >= autoscaling.max_pool_size) {
            self.capped_until = Some(alarm.now);
        }

        let chosen = autoscaling.cooldown_seconds.map(|it| Duration::from_secs(it.into()));
        let found = self.found_size(pool, autoscaling, chosen.unwrap_or(DEFAULT_COOLDOWN), alarm);
        // Automatic spares fade by themselves, and a cool-down would keep more than they need.
        let usual = if automatic.is_some() { Duration::ZERO } else { DEFAULT_COOLDOWN };
        let held = self.peak(wanted, chosen.unwrap_or(usual), alarm).max(found);
        Size {
            target: held.max(autoscaling.min_pool_size).min(autoscaling.max_pool_size),
            spares: Some(spares),
            start_seconds: automatic.and(self.start.to_show(pool.status.start_seconds)),
        }
    }

    fn automatic_spares(
        &mut self,
        pool: &Pool,
        autoscaling: &Autoscaling,
        alarm: &mut Alarm,
    ) -> Option<u32> {
        let Some(percent) = autoscaling.warm_hit_percent else {
            self.automatic = None;
            return None;
        };
        self.start.recall(pool.status.start_seconds);
        let (start, most) = (self.start.mean(), autoscaling.max_pool_size);
        let terms = Terms { cold_share: 1.0 - percent.clamp(1.0, 99.99) / 100.0, start, most };
        let automatic = self.automatic.get_or_insert_with(|| {
            let learnt = alarm.now + DEFAULT_COOLDOWN.max(start * STARTS_TO_LEARN);
            let inherited = (pool.status.spares.unwrap_or(0), learnt);
            Automatic { spares: Spares::new(terms), inherited }
        });
        let (count, (inherited, until)) =
            (automatic.spares.count(terms, alarm), automatic.inherited);
        Some(if inherited > count && !alarm.passed(until) { inherited } else { count })
    }

    /// A new pool holds its initial size for a cool-down, and a new leader the size that it finds.
    fn found_size(
        &mut self,
        pool: &Pool,
        autoscaling: &Autoscaling,
        cooldown: Duration,
        alarm: &mut Alarm,
    ) -> u32 {
        let was_sized = pool.status.spares.is_some();
        // One that was static until now has sandboxes already.
        let initial = autoscaling.initial_pool_size.max(pool.status.replicas);
        let first = if was_sized { pool.spec.replicas } else { initial };
        let (at, size) = self.found.get_or_insert((alarm.now, first));
        if *size > 0 && alarm.passed(*at + cooldown) {
            *size = 0;
        }
        *size
    }

    /// The most that was wanted within the cool-down.
    fn peak(&mut self, wanted: u32, cooldown: Duration, alarm: &mut Alarm) -> u32 {
        let before = std::mem::replace(&mut self.wanted, wanted);
        if before > wanted {
            self.peaks.retain(|(_, peak)| *peak > before);
            self.peaks.push_back((alarm.now, before));
        }
        self.peaks.retain(|(until, _)| !alarm.passed(*until + cooldown));
        self.peaks.front().map_or(wanted, |(_, peak)| wanted.max(*peak))
    }
}
