//! When passes can be left out because they would all come to the same, as on a virtual clock.

use std::time::Duration;

use bellows_model::Time;

use crate::Rules;
use crate::metric::Source;
use crate::tally::DEFAULT_FAILURE_THRESHOLD;

impl Rules {
    /// After so long with the same pods, readings and count, time alone changes no decision.
    pub fn settling_time(&self) -> Duration {
        let failures = self.fallback.as_ref().and_then(|it| it.failure_threshold);
        let passes = failures.unwrap_or(DEFAULT_FAILURE_THRESHOLD).saturating_add(2);
        let spans = [
            self.sync_period.saturating_mul(passes),
            self.cpu_initialization,
            self.up.window.max(self.down.window),
            self.up.longest_period().max(self.down.longest_period()),
            self.sleep.map_or(Duration::ZERO, |it| it.cooldown.max(it.initial_cooldown)),
        ];
        spans.into_iter().fold(Duration::ZERO, Duration::saturating_add)
    }

    /// When one of its Cron metrics next starts or ends.
    pub fn next_cron_turn(&self, now: Time) -> Option<Time> {
        let turns = self.metrics.iter().filter_map(|metric| match &metric.source {
            Source::Cron(schedule) => schedule.next_turn(now),
            _ => None,
        });
        turns.min()
    }
}
