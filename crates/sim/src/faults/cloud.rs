//! The cloud as a provider shows it: deletions take time, and listings may be late or empty.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Instance, InstanceState, Listing, Name, Time};

use super::record::Deed;
use super::storm::Storm;
use super::weather::Fault;
use crate::Machines;

const LONGEST_DELETION: Duration = Duration::from_secs(30);
const LONGEST_LAG: Duration = Duration::from_secs(60);
const LONGEST_SPELL_OF_LAG: Duration = Duration::from_secs(180);
/// A machine without a Node that is left out for a minute is rightly taken to be gone. A spell of
/// empty listings stays under that even on a clock that runs fast, and none follows on its heels.
const LONGEST_BLANK: Duration = Duration::from_secs(35);
const GAP_BETWEEN_BLANKS: Duration = Duration::from_secs(150);

pub struct Provider {
    pub groups: BTreeMap<Name, Group>,
    deleting: BTreeSet<Name>,
}

pub struct Group {
    pub offer: Machines,
    /// Its machines after each change. The last entry is the truth.
    history: Vec<(Time, Vec<Instance>)>,
    /// The place of the newest entry that was listed. Listings are late, but never go back.
    listed: usize,
    lag: Duration,
    lags_until: Time,
    blank_until: Time,
}

impl Provider {
    pub fn selling(offers: &[Machines]) -> Self {
        let group = |offer: &Machines| Group {
            offer: offer.clone(),
            history: vec![Default::default()],
            listed: 0,
            lag: Duration::ZERO,
            lags_until: Time::default(),
            blank_until: Time::default(),
        };
        let groups = offers.iter().map(|offer| (offer.spec.id.clone(), group(offer))).collect();
        Self { groups, deleting: BTreeSet::new() }
    }

    pub fn is_deleting(&self, machine: &str) -> bool {
        self.deleting.contains(machine)
    }

    fn group(&mut self, id: &str) -> &mut Group {
        self.groups.get_mut(id).expect("a known group")
    }
}

pub fn is_sound(machine: &Instance) -> bool {
    matches!(machine.state, InstanceState::Creating | InstanceState::Running)
}

impl Group {
    pub fn machines(&self) -> &[Instance] {
        self.history.last().map_or(&[], |(_, machines)| machines)
    }

    /// How many of its machines have neither failed nor been given back.
    pub fn size(&self) -> u32 {
        self.machines().iter().filter(|it| is_sound(it)).count() as u32
    }
}

impl Storm {
    pub fn note_machines(&mut self, id: &Name, mut machines: Vec<Instance>) {
        for machine in machines.iter_mut().filter(|it| self.provider.is_deleting(&it.id)) {
            machine.state = InstanceState::Deleting;
        }
        let told: Vec<_> = machines.iter().map(|it| format!("{} {:?}", it.id, it.state)).collect();
        self.log(format_args!("the cloud has in {id}: {}", told.join(", ")));
        self.is_eventful = true;
        let now = self.now();
        let group = self.provider.group(id);
        // What was there before the start has been listed for long.
        group.history.push((if now == self.world.start { Time::default() } else { now }, machines));
    }

    pub fn list(&mut self, id: &Name) -> Listing {
        let now = self.now();
        let group = self.provider.group(id);
        if now < group.blank_until && !group.machines().is_empty() {
            self.suffer(Fault::EmptyListing, id);
            return Listing::default();
        }
        let as_of = if now < group.lags_until { now - group.lag } else { now };
        let known = group.history.partition_point(|(at, _)| *at <= as_of);
        group.listed = group.listed.max(known - 1);
        let listing = group.history[group.listed].1.iter().cloned().collect();
        if group.listed + 1 < group.history.len() {
            self.suffer(Fault::LateListing, id);
        }
        listing
    }

    pub fn upset_listings(&mut self, fault: Fault) {
        let (now, dice) = (self.now(), &mut self.weather.dice);
        let id = dice.pick(&self.settings.groups).id;
        let group = self.provider.group(&id);
        if fault == Fault::LateListing {
            group.lag = dice.up_to(LONGEST_LAG);
            group.lags_until = now + dice.up_to(LONGEST_SPELL_OF_LAG);
        } else if now > group.blank_until + GAP_BETWEEN_BLANKS {
            group.blank_until = now + dice.up_to(LONGEST_BLANK);
        }
    }

    /// `order` is its leader's life, and its number there.
    pub fn order(&mut self, order: (u64, u64), id: &Name, count: u32) {
        if let Some(leader) = &mut self.leader {
            leader.is_about_to_order = false;
        }
        self.count(Deed::Order);
        self.judge_order(order, id, count);
        let elapsed = self.world.elapsed();
        if self.provider.group(id).offer.stock_outs.iter().any(|span| span.contains(&elapsed)) {
            self.suffer(Fault::StockOut, id);
        }
        (0..count).for_each(|_| self.world.order(id));
    }

    pub fn release(&mut self, id: &Name, name: &Name) {
        let machines = self.provider.group(id).machines().to_vec();
        let Some(machine) = machines.iter().find(|it| it.id == *name) else { return };
        if !self.provider.deleting.insert(name.clone()) {
            return;
        }
        if is_sound(machine) {
            self.count(Deed::Release);
            self.judge_release(id, name);
        } else {
            self.count(Deed::ReleaseOfFailedMachine);
        }
        self.note_machines(id, machines);
        self.stop_pods_on(name);
        let (id, name) = (id.clone(), name.clone());
        let time = self.weather.dice.up_to(LONGEST_DELETION);
        self.after(time, move |storm| {
            storm.stop_pods_on(&name);
            storm.world.release(&id, &name);
        });
    }

    /// One by one, so that each is held against what is left of its budget.
    fn stop_pods_on(&mut self, name: &Name) {
        for pod in self.world.inspect(name).map(|it| it.pods).unwrap_or_default() {
            if pod.deleted.is_none() && !pod.is_fixture() {
                self.judge_takedown(&pod, name);
                self.world.remove_pod(&pod.key());
            }
        }
    }
}
