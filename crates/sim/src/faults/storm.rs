//! One run: the world, a leader, and what is on its way between them.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use bellows_engine::{Event, Settings};
use bellows_model::Time;

use super::autoscalers::Statuses;
use super::cloud::Provider;
use super::effects::Store;
use super::judge::Judge;
use super::leader::Leader;
use super::record::{Failure, Invariant, Record};
use super::story::Story;
use super::watches::Mirror;
use super::weather::{Fault, Weather};
use crate::wire::{Message, Tap};
use crate::world::World;

/// More steps than this at one instant are a busy loop.
const MOST_STEPS_AT_ONCE: u32 = 5000;

type Happening = Box<dyn FnOnce(&mut Storm)>;

pub struct Storm {
    pub world: World,
    pub settings: Settings,
    pub weather: Weather,
    /// `None` between a crash and the next start.
    pub leader: Option<Leader>,
    /// Counts crashes. What an earlier leader was to hear is dropped.
    pub life: u64,
    /// The lives whose calls died with them.
    pub cut_off: BTreeSet<u64>,
    pub mirror: Mirror,
    pub store: Store,
    pub statuses: Statuses,
    pub provider: Provider,
    pub judge: Judge,
    pub record: Record,
    /// Whether the step in hand has changed an object, or sent, made or answered a write. A crash
    /// after any other step leaves the same behind as one before it.
    pub is_eventful: bool,
    pub eventful_steps: u64,
    /// How long work arrives and faults strike.
    length: Duration,
    agenda: BTreeMap<(Time, u64), Happening>,
    appointments: u64,
}

impl Storm {
    pub fn new(Story { scenario, script, length }: Story, weather: Weather) -> Self {
        let groups = scenario.groups.iter().map(|group| group.spec.clone()).collect();
        let mut storm = Self {
            settings: Settings { groups, ..scenario.settings.clone() },
            provider: Provider::selling(&scenario.groups),
            statuses: Statuses::of(&scenario),
            world: World::new(scenario, length, Some(Tap::new())).expect("a valid scenario"),
            weather,
            leader: None,
            life: 0,
            cut_off: BTreeSet::new(),
            mirror: Mirror::default(),
            store: Store::default(),
            judge: Judge::default(),
            record: Record::default(),
            is_eventful: false,
            eventful_steps: 0,
            length,
            agenda: BTreeMap::new(),
            appointments: 0,
        };
        storm.empty_tap();
        for (at, act) in script {
            storm.after(at, move |storm| storm.act(act));
        }
        storm.start_leader();
        storm
    }

    pub fn run(&mut self) -> Result<(), Failure> {
        let run = AssertUnwindSafe(|| {
            self.blow();
            self.pass(self.length);
            self.clear_up();
            self.await_rest(Self::unserved_work);
            self.end_work();
            self.await_rest(Self::leftover);
        });
        if catch_unwind(run).is_err() {
            self.fail(Invariant::Settles, "something panicked".into());
        }
        self.record.failure.take().map_or(Ok(()), Err)
    }

    /// Lets time pass, unless an invariant breaks.
    pub fn pass(&mut self, duration: Duration) {
        let (end, mut at_once) = (self.now() + duration, 0);
        while self.record.failure.is_none() {
            let before = self.now();
            if !self.advance(end) {
                return self.world.move_to(end);
            }
            self.end_step();
            at_once = if self.now() == before { at_once + 1 } else { 0 };
            if at_once > MOST_STEPS_AT_ONCE {
                self.fail(Invariant::Settles, "Bellows is in a busy loop".into());
            }
        }
    }

    /// Takes the next step, unless that lies after `end`. Of those at one instant, the world's come
    /// first, and the leader works only once it has heard everything.
    fn advance(&mut self, end: Time) -> bool {
        let work = self.leader.as_ref().and_then(|leader| leader.next_work(self.now()));
        let happening = self.agenda.first_key_value().map(|((at, _), _)| *at);
        let next = [work, happening].into_iter().flatten().fold(end, Time::min);
        if self.world.happen_by(next) {
            return true;
        }
        self.world.move_to(next);
        if let Some(first) = self.agenda.first_entry().filter(|first| first.key().0 == next) {
            first.remove()(self);
        } else if work == Some(next) {
            self.work();
        } else {
            return false;
        }
        true
    }

    fn end_step(&mut self) {
        self.empty_tap();
        self.world.check().expect("the world can go on");
        if !std::mem::take(&mut self.is_eventful) {
            return;
        }
        self.eventful_steps += 1;
        let risk = if self.is_in_a_narrow_gap() { 0.03 } else { 0.003 };
        if let Some(crash) = self.weather.planned_crash.take_if(|it| it.step == self.eventful_steps)
        {
            self.crash(crash.calls_land, Duration::from_secs(1));
        } else if self.weather.strikes(Fault::Crash, risk) {
            self.crash_at_random();
        }
    }

    /// Takes in what has changed in the world.
    pub fn empty_tap(&mut self) {
        let messages = self.world.tap.replace(Tap::new()).unwrap_or_default();
        for message in messages {
            match message {
                Message::Engine(Event::Listed { group, result: Ok(listing) }) => {
                    self.note_machines(&group, listing.instances);
                }
                change => {
                    self.witness(&change);
                    self.broadcast(change);
                }
            }
        }
        if self.is_eventful {
            self.judge_tenancies();
        }
    }

    pub fn after(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        self.appointments += 1;
        self.agenda.insert((self.now() + delay, self.appointments), Box::new(happening));
    }

    /// For what ends with the leader.
    pub fn in_this_life(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        let life = self.life;
        self.after(delay, move |storm| {
            if storm.life == life {
                happening(storm);
            }
        });
    }
}
