//! Buying machines exactly once: intent is stored, then sent, and never blindly sent again.

use std::time::Duration;

use crate::fleet::{Order, OrderState, Slot};
use crate::notice::{News, Purpose, Resize};
use crate::timing::{Alarm, Retry};
use crate::{Counter, Effect, Engine, Outcome};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// How often an order that certainly did not reach the cloud is sent again.
const RESENDS: u32 = 4;

/// What is known of the stored state.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Whether the orders or the machines have changed since it was last written.
    pub(crate) changed: bool,
    pub(crate) error: Option<String>,
    /// What is stored, or `None` after a write of unknown outcome.
    written: Option<Option<String>>,
    in_flight: Option<Option<String>>,
    pub(crate) retry: Retry,
}

impl Ledger {
    pub(crate) fn holding(stored: Option<&str>) -> Self {
        Self { written: Some(stored.map(str::to_owned)), changed: true, ..Self::default() }
    }
}

impl Engine {
    /// Decides on an order. It counts as room from now on, and is sent once it is stored.
    pub(crate) fn order(
        &mut self,
        index: usize,
        count: usize,
        purpose: Purpose,
    ) -> (Resize, Vec<Slot>) {
        let resize = self.resize(index, count);
        self.fleet.note_elders(index, &self.cluster);
        if matches!(purpose, Purpose::Pods(_) | Purpose::Forecast { present: 1.., .. }) {
            self.note_purchase_for_pods();
        }
        let (id, slots) = (self.fleet.serials.next(), self.fleet.serials.slots(count));
        let order = Order::new(id, slots.clone(), self.now, (resize.clone(), purpose));
        self.fleet.groups[index].orders.push(order);
        self.fleet.covered_until = Some(self.now);
        self.fleet.first_ordered = self.fleet.first_ordered.or(slots.first().copied());
        self.ledger.changed = true;
        self.due.refresh = Some(self.now);
        (resize, slots)
    }

    pub(crate) fn resize(&self, index: usize, more: usize) -> Resize {
        let group = &self.fleet.groups[index];
        let from = group.target();
        Resize { group: group.spec.id.clone(), from, to: from + more as u32, max: group.spec.max }
    }

    /// Writes the stored state, if it has changed and no write is under way.
    pub(crate) fn save(&mut self, alarm: &mut Alarm) {
        let ledger = &self.ledger;
        let is_due = ledger.changed && ledger.in_flight.is_none() && !self.settings.dry_run;
        if !is_due || !(self.stopping || alarm.passed(ledger.retry.not_before)) {
            return;
        }
        let text = self.fleet.stored().write();
        let has_intents = self.advance_orders(OrderState::Intended, OrderState::Saving);
        self.ledger.changed = false;
        if has_intents || self.ledger.written.as_ref() != Some(&text) {
            self.ledger.in_flight = Some(text.clone());
            self.out.push(Effect::Save(text));
        }
    }

    pub(crate) fn saved(&mut self, result: Result<(), String>) {
        self.ledger.written = self.ledger.in_flight.take().filter(|_| result.is_ok());
        match result {
            Ok(()) => {
                (self.ledger.error, self.ledger.retry) = (None, Retry::default());
                self.advance_orders(OrderState::Saving, OrderState::Unsent);
                self.send_orders(&mut Alarm::at(self.now));
            }
            Err(error) => {
                self.out.count(Counter::Error("apiCallError"), 1);
                self.withdraw_orders(|state| {
                    matches!(state, OrderState::Intended | OrderState::Saving)
                });
                self.ledger.changed = !self.stopping;
                self.ledger.retry.fail(self.now, FIRST_RETRY, LONGEST_RETRY);
                if self.ledger.error.replace(error.clone()).is_none() {
                    self.out.announce(News::NotSaved(error));
                }
                self.growth.pacer.wake_by(self.ledger.retry.not_before);
            }
        }
    }

    fn advance_orders(&mut self, from: OrderState, to: OrderState) -> bool {
        let orders = self.fleet.groups.iter_mut().flat_map(|group| &mut group.orders);
        orders.filter(|order| order.state == from).map(|order| order.state = to).count() > 0
    }

    /// Drops orders that the cloud certainly does not have.
    pub(crate) fn withdraw_orders(&mut self, which: impl Fn(OrderState) -> bool) {
        for group in &mut self.fleet.groups {
            self.ledger.changed |= group.orders.extract_if(.., |it| which(it.state)).count() > 0;
        }
    }

    pub(super) fn send_orders(&mut self, alarm: &mut Alarm) {
        for group in &mut self.fleet.groups {
            if self.stopping || group.is_withdrawn || self.brakes.hold_growth(&group.spec.id, alarm)
            {
                let unsent = group.orders.extract_if(.., |order| order.state == OrderState::Unsent);
                self.ledger.changed |= unsent.count() > 0;
            }
            for order in &mut group.orders {
                if order.state == OrderState::Unsent && alarm.passed(order.retry.not_before) {
                    order.state = OrderState::Sent;
                    let (group, count) = (group.spec.id.clone(), order.unlisted.len() as u32);
                    self.out.push(Effect::Order { order: order.id, group, count });
                }
            }
        }
    }

    pub(crate) fn ordered(&mut self, id: u64, outcome: Outcome) {
        let found = self.fleet.groups.iter().enumerate().find_map(|(index, group)| {
            Some((index, group.orders.iter().position(|order| order.id == id)?))
        });
        let Some((index, position)) = found else { return };
        let group = &mut self.fleet.groups[index];
        let order = &mut group.orders[position];
        match outcome {
            Outcome::Done => self.await_order(index, position, None),
            Outcome::Doubtful(error) => self.await_order(index, position, Some(error)),
            Outcome::NotSent(_) if order.retry.failures < RESENDS => {
                order.state = OrderState::Unsent;
                order.retry.fail(self.now, FIRST_RETRY, LONGEST_RETRY);
            }
            // An outage holds the group only for as long as it lasts.
            Outcome::NotSent(_) if !group.listing.is_good() => drop(group.orders.remove(position)),
            Outcome::NotSent(error) => self.give_up_order(index, position, "NotSent", &error),
            Outcome::Refused { code, message } => {
                self.give_up_order(index, position, &code, &message)
            }
        }
        self.fleet.groups[index].orders.retain(|order| !order.is_over());
        self.ledger.changed = true;
    }

    fn await_order(&mut self, index: usize, position: usize, doubt: Option<String>) {
        let group = &mut self.fleet.groups[index];
        group.listing.hurry();
        group.orders[position].state = OrderState::Answered;
        let Some((resize, purpose)) = group.orders[position].account.take() else { return };
        let count = resize.to - resize.from;
        self.out.count(
            Counter::ScaledUp(group.gpu_kind(self.settings.nodes.gpu_label.as_ref())),
            count,
        );
        if purpose != Purpose::Replacement {
            self.shrink.cooldowns.after_add(index, &self.settings.scale_down, self.now);
        }
        let patience = self.fleet.groups[index].provision_time(&self.settings.upkeep);
        self.out.announce(match doubt {
            None => News::Ordered { resize, purpose },
            Some(error) => News::OrderDoubtful { group: resize.group, count, error, patience },
        });
    }

    fn give_up_order(&mut self, index: usize, position: usize, code: &str, message: &str) {
        self.fleet.groups[index].orders.remove(position);
        let pause = self.back_off(index, "cloudProviderError", code, message);
        let group = self.fleet.groups[index].spec.id.clone();
        self.out.announce(News::OrderRefused { group, error: format!("{code}: {message}"), pause });
    }
}
