//! The delays that keep scale-down from following at once on other changes.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::Time;

use crate::ScaleDown;
use crate::timing::Alarm;

/// Until when each group is held; `None` stands for the whole cluster.
#[derive(Debug, Default)]
pub(crate) struct Cooldowns(BTreeMap<Option<usize>, Time>);

impl Cooldowns {
    pub(crate) fn after_add(&mut self, group: usize, rules: &ScaleDown, now: Time) {
        self.start(group, rules, now, rules.delay_after_add);
    }

    pub(super) fn after_delete(&mut self, group: usize, rules: &ScaleDown, now: Time) {
        self.start(group, rules, now, rules.delay_after_delete);
    }

    pub(super) fn after_failure(&mut self, group: usize, rules: &ScaleDown, now: Time) {
        self.start(group, rules, now, rules.delay_after_failure);
    }

    fn start(&mut self, group: usize, rules: &ScaleDown, now: Time, delay: Duration) {
        let until = self.0.entry(rules.delays_per_group.then_some(group)).or_insert(now);
        *until = (now + delay).max(*until);
    }

    pub(crate) fn until(&self, group: usize) -> Option<Time> {
        self.0.get(&None).or(self.0.get(&Some(group))).copied()
    }

    pub(super) fn hold(&self, group: usize, alarm: &mut Alarm) -> bool {
        self.until(group).is_some_and(|until| !alarm.passed(until))
    }

    pub(crate) fn any_running(&self, now: Time) -> bool {
        self.0.values().any(|until| *until > now)
    }
}
