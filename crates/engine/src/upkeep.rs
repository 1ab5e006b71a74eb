//! Keeping track of the cloud: polling it, and noticing what is late, failed or gone.

mod boot_time;
mod janitor;
mod lives;
mod ordering;
mod polling;

use std::time::Duration;

use bellows_model::{Name, Time};
use bellows_nodes::Hold;

use crate::census::Census;
use crate::fleet::{Life, Slot};
use crate::notice::News;
use crate::timing::Alarm;
use crate::{Counter, Engine};
pub(crate) use ordering::Ledger;

/// What plans depend on, to tell whether the passing of time has changed anything.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Situation {
    census: Census,
    /// For each group: what holds its growth, whether it may shrink, and how many shapes it shuns.
    holds: Vec<(Option<std::mem::Discriminant<Hold>>, bool, usize)>,
    protected: Vec<Name>,
    inherited_until: Option<Time>,
}

impl Engine {
    pub(crate) fn refresh(&mut self) {
        let mut alarm = Alarm::at(self.now);
        self.poll(&mut alarm);
        self.drop_lapsed_forecasts(&mut alarm);
        if self.sights.is_complete() {
            let offered: Vec<usize> = self.fleet.offered().map(|(index, _)| index).collect();
            for index in offered {
                self.follow_machines(index, &mut alarm);
                self.claim_inherited_machines(index);
                self.forget_missing(index);
                self.expire_orders(index, &mut alarm);
            }
            self.fleet.presume(&self.cluster);
            let census = self.census(&mut alarm);
            self.time_boots(&census);
            self.end_cover(&census, &mut alarm);
            self.send_orders(&mut alarm);
            self.clear_out_machines(&census, &mut alarm);
            self.adopt_marked_nodes(&census, &mut alarm);
            self.take_stock(census, &mut alarm);
            self.save(&mut alarm);
        }
        self.due.refresh = alarm.next;
    }

    /// Stops holding pods back for machines that are no longer on their way.
    fn end_cover(&mut self, census: &Census, alarm: &mut Alarm) {
        let rules = &self.settings.upkeep;
        let times = self.fleet.offered().map(|(_, group)| group.provision_time(rules));
        let patience = times.max().unwrap_or(rules.provision_time);
        self.growth.inherited_until.take_if(|since| alarm.passed(*since + patience));
        let expired = self.fleet.covered_until.take_if(|since| alarm.passed(*since + patience));
        self.ledger.changed |= expired.is_some();
        let is_starting = census.groups.iter().any(|group| group.counts.not_started > 0);
        if is_starting || !self.fleet.offered().all(|(_, group)| group.listing.succeeded) {
            return;
        }
        let is_own = |slot: &Slot| self.fleet.first_ordered.is_some_and(|first| first <= *slot);
        if census.upcoming_slots.iter().all(is_own) {
            self.growth.inherited_until = None;
        }
        if census.upcoming.is_empty() {
            self.ledger.changed |= self.fleet.covered_until.take().is_some();
        }
    }

    /// Machines that are still starting under an earlier leader's cover came from its orders.
    fn claim_inherited_machines(&mut self, index: usize) {
        if self.growth.inherited_until.is_some() {
            for machine in self.fleet.groups[index].machines.values_mut() {
                machine.ordered |= machine.is_upcoming() || machine.life == Life::Registered;
            }
        }
    }

    /// Rests a group after a failed order, and says for how long.
    fn back_off(
        &mut self,
        index: usize,
        kind: &'static str,
        code: &str,
        message: &str,
    ) -> Duration {
        let group = &mut self.fleet.groups[index];
        let gpus = group.gpu_kind(self.settings.nodes.gpu_label.as_ref());
        self.out.count(Counter::FailedScaleUp(kind, gpus), 1);
        self.growth.inherited_until = None;
        self.growth.pacer.wake_by(self.now);
        group.backoff.fail(code, message, &self.settings.upkeep, self.now)
    }

    /// Wakes the planners if anything has changed that they read.
    fn take_stock(&mut self, census: Census, alarm: &mut Alarm) {
        let holds = self.fleet.groups.iter().enumerate().map(|(index, group)| {
            let hold = self.hold(&census, index, alarm);
            let may_shrink = group.is_sure() && !self.brakes.hold_shrinking(&group.spec.id, alarm);
            (hold.as_ref().map(std::mem::discriminant), may_shrink, group.useless_for.len())
        });
        let situation = Situation {
            holds: holds.collect(),
            census,
            protected: self.fleet.groups.iter().flat_map(|it| it.protected.clone()).collect(),
            inherited_until: self.growth.inherited_until,
        };
        if situation == self.situation {
            return;
        }
        let (rules, counts) = (&self.settings.upkeep, situation.census.counts);
        if !counts.is_healthy(rules) && self.situation.census.counts.is_healthy(rules) {
            self.out
                .announce(News::Unhealthy { unready: counts.unready, nodes: counts.registered() });
        }
        self.situation = situation;
        self.growth.pacer.stir(self.now);
        self.stir_shrinking();
        self.steer_all();
    }
}
