//! Keeping track of the cloud: polling it, and noticing what is late, failed or gone.

mod boot_time;
mod janitor;
mod lives;
mod ordering;

use std::time::Duration;

use bellows_model::{Blueprint, Listing, Name, Time};
use bellows_nodes::Hold;

use crate::census::Census;
use crate::fleet::{GroupState, Life, Slot};
use crate::notice::News;
use crate::timing::{Alarm, earliest};
use crate::{Counter, Effect, Engine};
pub(crate) use ordering::Ledger;

const DESCRIBE_INTERVAL: Duration = Duration::from_secs(600);
/// While machines are on their way a group is polled faster, so that a stock-out shows at once.
const FASTEST_POLL: Duration = Duration::from_secs(1);
/// A listing without news waits this long for the other groups', so that all share one refresh.
const OTHER_LISTINGS: Duration = Duration::from_millis(100);

/// What plans depend on, to tell whether the passing of time has changed anything.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Situation {
    census: Census,
    /// For each group: what holds its growth, whether it may shrink, and how many shapes it shuns.
    holds: Vec<(Option<std::mem::Discriminant<Hold>>, bool, usize)>,
    inherited_until: Option<Time>,
}

impl Engine {
    pub(crate) fn refresh(&mut self) {
        let mut alarm = Alarm::at(self.now);
        self.poll(&mut alarm);
        self.drop_lapsed_forecasts(&mut alarm);
        if self.sights.is_complete() {
            for index in 0..self.fleet.groups.len() {
                self.follow_machines(index, &mut alarm);
                self.claim_inherited_machines(index);
                self.forget_missing(index, &mut alarm);
                self.expire_orders(index, &mut alarm);
            }
            let census = self.census(&mut alarm);
            self.time_boots(&census);
            self.end_cover(&census, &mut alarm);
            self.send_orders(&mut alarm);
            self.clear_out_machines(&census, &mut alarm);
            self.adopt_marked_nodes(&census, &mut alarm);
            self.take_stock(census, &mut alarm);
        }
        self.save(&mut alarm);
        self.due.refresh = alarm.next;
    }

    /// Stops holding pods back for machines that are no longer on their way.
    fn end_cover(&mut self, census: &Census, alarm: &mut Alarm) {
        let patience = self.settings.upkeep.provision_time;
        self.growth.inherited_until.take_if(|since| alarm.passed(*since + patience));
        let expired = self.fleet.covered_until.take_if(|since| alarm.passed(*since + patience));
        self.ledger.changed |= expired.is_some();
        let is_starting = census.groups.iter().any(|group| group.counts.not_started > 0);
        if is_starting || !self.fleet.groups.iter().all(|group| group.listing.succeeded) {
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

    fn poll(&mut self, alarm: &mut Alarm) {
        for group in &mut self.fleet.groups {
            let interval = poll_interval(group, self.settings.upkeep.scan_interval, alarm);
            if group.listing.start(interval, alarm) {
                self.out.push(Effect::List { group: group.spec.id.clone() });
            }
            if group.describing.start(DESCRIBE_INTERVAL, alarm) {
                self.out.push(Effect::Describe { group: group.spec.id.clone() });
            }
        }
    }

    pub(crate) fn listed(&mut self, id: &Name, result: Result<Listing, String>) {
        let Some(index) = self.fleet.index_of(id) else { return };
        let group = &mut self.fleet.groups[index];
        let mut is_news = !group.listing.is_good() || result.is_err();
        match result {
            Ok(listing) => {
                let delivery = group.take_listing(listing, &mut self.fleet.serials, self.now);
                group.listing.succeed();
                self.ledger.changed |= delivery.changed;
                is_news |= delivery.changed;
                if let Some(word) = delivery.failures.first() {
                    self.not_delivered(index, delivery.failures.len(), "cloudProviderError", word);
                }
            }
            Err(error) => {
                let is_first = group.listing.fail(error.clone(), self.now);
                self.note_unread(id, error, is_first);
            }
        }
        let due = if is_news { self.now } else { self.now + OTHER_LISTINGS };
        self.due.refresh = earliest(self.due.refresh, Some(due));
    }

    pub(crate) fn described(&mut self, id: &Name, result: Result<Blueprint, String>) {
        let Some(index) = self.fleet.index_of(id) else { return };
        let group = &mut self.fleet.groups[index];
        match result {
            Ok(blueprint) => {
                group.describing.succeed();
                if group.blueprint.as_ref() != Some(&blueprint) {
                    // What was learned from the old machines says nothing about the new ones.
                    (group.learned, group.blueprint) = (None, Some(blueprint));
                    group.useless_for.clear();
                    self.growth.pacer.wake_by(self.now);
                }
            }
            Err(error) => {
                let is_first = group.describing.fail(error.clone(), self.now);
                self.note_unread(id, error, is_first);
            }
        }
    }

    fn note_unread(&mut self, group: &Name, error: String, is_first: bool) {
        self.out.count(Counter::Error("cloudProviderError"), 1);
        if is_first {
            self.out.announce(News::NotListed { group: group.clone(), error });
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

/// A quarter of the youngest order's age, so that polling slows down as the wait goes on.
fn poll_interval(group: &GroupState, usual: Duration, alarm: &Alarm) -> Duration {
    let awaited = group.machines.values().filter_map(|machine| match machine.life {
        Life::Awaited(since) if machine.ordered && machine.is_upcoming() => Some(since),
        _ => None,
    });
    let youngest = awaited.chain(group.orders.iter().map(|order| order.placed_at)).max();
    youngest.map_or(usual, |since| (alarm.now.since(since) / 4).max(FASTEST_POLL).min(usual))
}
