//! Asking the cloud which groups there are, and what they hold.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::{Blueprint, GroupSpec, Listing, Name};

use crate::fleet::{GroupState, Life, Release};
use crate::notice::News;
use crate::timing::{Alarm, earliest};
use crate::{Counter, Effect, Engine};

const DESCRIBE_INTERVAL: Duration = Duration::from_secs(600);
/// While machines are on their way a group is polled faster, so that a stock-out shows at once.
const FASTEST_POLL: Duration = Duration::from_secs(1);
/// A listing without news waits this long for the other groups', so that all share one refresh.
const OTHER_LISTINGS: Duration = Duration::from_millis(100);
/// Groups in which nothing is happening share one listing in this time, however many they are.
const QUIET_PACE: Duration = Duration::from_millis(120);
/// Groups are discovered once in so many scan intervals.
const SCANS_PER_DISCOVERY: u32 = 3;
/// At the start, how long groups that do not answer hold up those that do.
const STRAGGLER_PATIENCE: Duration = Duration::from_secs(3);

impl Engine {
    pub(super) fn poll(&mut self, alarm: &mut Alarm) {
        let usual = self.settings.upkeep.scan_interval;
        let count = u32::try_from(self.fleet.offered().count()).unwrap_or(u32::MAX);
        let quiet = usual.max(QUIET_PACE.saturating_mul(count));
        let discovery_interval = usual.saturating_mul(SCANS_PER_DISCOVERY).max(quiet);
        if self.settings.discovers && self.fleet.discovery.start(discovery_interval, alarm) {
            self.out.push(Effect::Discover);
        }
        for group in self.fleet.groups.iter_mut().filter(|group| !group.is_withdrawn) {
            let interval = if is_quiet(group) { quiet } else { busy_interval(group, usual, alarm) };
            if group.listing.start(interval, alarm) {
                self.out.push(Effect::List { group: group.spec.id.clone() });
            }
            if group.describing.start(DESCRIBE_INTERVAL, alarm) {
                self.out.push(Effect::Describe { group: group.spec.id.clone() });
            }
        }
        self.await_first_answers(alarm);
    }

    /// Planning begins once every group has answered, well or badly, or only stragglers are left.
    /// Machines on their way count as room only once it is known what they look like, so until then
    /// their group is waited for.
    fn await_first_answers(&mut self, alarm: &mut Alarm) {
        let fleet = &self.fleet;
        if fleet.has_answered {
            return;
        }
        let is_silent = |group: &&GroupState| !group.listing.answered || !group.describing.answered;
        let silent: Vec<_> = fleet.offered().map(|(_, group)| group).filter(is_silent).collect();
        let hides_room = |group: &&GroupState| {
            group.blueprint.is_none() && (!group.orders.is_empty() || group.may_have_booting())
        };
        let may_skip = !silent.iter().any(hides_room)
            && fleet.last_first_answer.is_some_and(|at| alarm.passed(at + STRAGGLER_PATIENCE));
        if silent.is_empty() || may_skip {
            self.fleet.has_answered = true;
            self.growth.pacer.wake_by(self.now);
            self.stir_shrinking();
        }
    }

    pub(crate) fn discovered(
        &mut self,
        result: Result<Vec<GroupSpec>, String>,
        gpu_label: Option<Name>,
    ) {
        self.settings.nodes.gpu_label = gpu_label.or(self.settings.nodes.gpu_label.take());
        let specs = match result {
            Ok(specs) => specs,
            Err(error) => {
                self.out.count(Counter::Error("cloudProviderError"), 1);
                if self.fleet.discovery.fail(error.clone(), self.now) {
                    self.out.announce(News::NotDiscovered(error));
                }
                return;
            }
        };
        self.fleet.discovery.succeed();
        let found: BTreeSet<Name> = specs.iter().map(|spec| spec.id.clone()).collect();
        let mut has_changed = false;
        for group in self.fleet.groups.iter_mut().filter(|it| !found.contains(&it.spec.id)) {
            if !std::mem::replace(&mut group.is_withdrawn, true) {
                self.out.announce(News::GroupWithdrawn(group.spec.id.clone()));
                has_changed = true;
            }
        }
        for spec in specs {
            has_changed |= self.offer(spec);
        }
        if has_changed {
            self.growth.pacer.wake_by(self.now);
            self.stir_shrinking();
        }
    }

    /// Says whether the group is new or has changed.
    fn offer(&mut self, spec: GroupSpec) -> bool {
        let news = News::GroupFound { group: spec.id.clone(), min: spec.min, max: spec.max };
        match self.fleet.index_of(&spec.id).map(|index| &mut self.fleet.groups[index]) {
            Some(known) if known.spec == spec && !known.is_withdrawn => return false,
            Some(known) => {
                if std::mem::take(&mut known.is_withdrawn) {
                    known.listing.forget();
                }
                known.spec = spec;
            }
            None => _ = self.fleet.add(spec, &self.settings),
        }
        self.out.announce(news);
        true
    }

    pub(crate) fn listed(&mut self, id: &Name, result: Result<Listing, String>) {
        let Some(index) = self.fleet.index_of(id) else { return };
        let group = &mut self.fleet.groups[index];
        let mut is_news = !group.listing.is_good() || result.is_err();
        match result {
            Ok(mut listing) => {
                let protected = std::mem::take(&mut listing.protected);
                is_news |= group.protected != protected;
                group.protected = protected;
                if !group.listing.answered {
                    self.fleet.last_first_answer = Some(self.now);
                }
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
            Ok(mut blueprint) => {
                group.describing.succeed();
                let price = blueprint.price.take();
                let blueprint = Some(blueprint).filter(|it| it.capacity.cpu > 0);
                if group.blueprint != blueprint || group.stated_price != price {
                    self.growth.pacer.wake_by(self.now);
                }
                group.stated_price = price;
                if group.blueprint != blueprint {
                    // What was learned from the old machines says nothing about the new ones.
                    (group.learned, group.blueprint) = (None, blueprint);
                    group.useless_for.clear();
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
}

/// Whether a group has no order, and every machine has a Node and is staying.
fn is_quiet(group: &GroupState) -> bool {
    group.orders.is_empty()
        && group.machines.values().all(|machine| {
            let has_node = matches!(machine.life, Life::Registered | Life::Started);
            has_node && machine.release == Release::None && machine.missing_since.is_none()
        })
}

/// A quarter of the youngest order's age, so that polling slows down as the wait goes on.
fn busy_interval(group: &GroupState, usual: Duration, alarm: &Alarm) -> Duration {
    let awaited = group.machines.values().filter_map(|machine| match machine.life {
        Life::Awaited(since) if machine.ordered && machine.is_upcoming() => Some(since),
        _ => None,
    });
    let youngest = awaited.chain(group.orders.iter().map(|order| order.placed_at)).max();
    youngest.map_or(usual, |since| (alarm.now.since(since) / 4).max(FASTEST_POLL).min(usual))
}
