//! A cluster and a cloud in memory, around the real engine, on a virtual clock.
//!
//! ```text
//! test --> World --agenda--> Engine::step --effects--> watchdog --> api, cloud --answers--> agenda
//!            '-- workloads: controllers, scheduler and kubelets --watch events--> agenda
//! ```

mod api;
mod cloud;
mod pools;
mod record;
mod watchdog;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_engine::{Effect, Engine, Event, Pause, Settings, Sight, Task};
use bellows_model::{Change, Cluster, Key, Kind, Name, Object, Time};
use bellows_nodes::fixtures::NOW;

pub use bellows_nodes::fixtures::{NAMESPACE, PodBuilder, cores, pod};
pub use cloud::{Deletion, Fate, Listings, Reply};
pub use record::Call;
pub use workloads::workload;

/// How long a call takes on its way there, and again on its way back.
const LATENCY: Duration = millis(5);
/// More steps than this at one instant are a busy loop.
const MOST_TASKS_AT_ONCE: usize = 200;

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// An empty world with default settings. The engine runs from [`World::start`] on.
pub fn world() -> World {
    World { now: NOW, pauses: Some(Vec::new()), ..World::default() }
}

/// A world with the group `workers`, of up to 20 machines with 4 cores.
pub fn workers() -> World {
    world().group("workers", cores(4))
}

type Happening = Box<dyn FnOnce(&mut World)>;

#[derive(Default)]
pub struct World {
    pub now: Time,
    pub settings: Settings,
    /// What the API server holds.
    pub cluster: Cluster,
    pub stored: Option<String>,
    /// Every effect, and every task that was run.
    pub effects: Vec<(Time, Effect)>,
    pub tasks: Vec<(Time, Task)>,
    /// How much later than usual the answers to these calls come.
    pub delays: BTreeMap<Call, Duration>,
    /// Calls to the API server that fail without being carried out.
    pub failing: BTreeSet<Call>,
    /// Calls to the API server that are carried out, and seem to have failed.
    pub lost_answers: BTreeSet<Call>,
    pub watch_lag: Duration,
    pub habits: workloads::Habits,
    pub pools: pools::Pools,
    engine: Option<Engine>,
    /// Counts crashes. What an earlier engine asked for or was to be told is dropped.
    life: u32,
    agenda: BTreeMap<(Time, u64), Happening>,
    serial: u64,
    objects: BTreeMap<(Kind, Key), (Object, u64)>,
    broken_watches: BTreeMap<Kind, Sight>,
    watch_busy_until: Time,
    pauses: Option<Vec<Pause>>,
    groups: BTreeMap<Name, cloud::Group>,
    apps: workloads::Apps,
    watchdog: watchdog::Watchdog,
}

/// The engine's life.
impl World {
    pub fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Starts the engine, and lets it take its first look.
    pub fn start(mut self) -> Self {
        self.restart();
        self.run(seconds(1));
        self
    }

    /// Ends the engine without warning, if one runs, and starts another from the stored state.
    pub fn restart(&mut self) {
        self.life += 1;
        self.watchdog.forget_engine();
        let engine = Engine::new(self.settings.clone(), self.stored.as_deref(), self.now);
        self.engine = Some(engine.expect("the stored state is readable"));
        self.tell(Event::Priorities(None));
        self.tell(Event::Pauses(self.pauses.clone()));
        for kind in Kind::ALL {
            match self.broken_watches.get(&kind) {
                Some(sight) => self.tell(Event::Sight(kind, sight.clone())),
                None => self.listing_of(kind).into_iter().for_each(|event| self.tell(event)),
            }
        }
    }

    pub fn copy_of_cluster(&self) -> Cluster {
        let mut copy = Cluster::default();
        self.objects.values().for_each(|(object, _)| drop(copy.apply(object.clone())));
        copy
    }

    pub fn engine(&self) -> &Engine {
        self.engine.as_ref().expect("the engine was started")
    }

    /// Asks the engine to end, and sees its last calls through.
    pub fn shut_down(&mut self) {
        self.tell(Event::Shutdown);
        self.run(seconds(20));
    }

    pub fn tell(&mut self, event: Event) {
        self.watchdog.note(&event);
        let Some(engine) = &mut self.engine else { return };
        for effect in engine.step(event, self.now) {
            self.check(&effect);
            self.effects.push((self.now, effect.clone()));
            self.in_this_life(LATENCY, move |world| world.carry_out(effect));
        }
    }

    pub fn set_pauses(&mut self, pauses: Option<Vec<Pause>>) {
        self.pauses.clone_from(&pauses);
        self.tell(Event::Pauses(pauses));
    }

    pub fn pause(&mut self, pause: Pause) {
        self.set_pauses(Some(vec![pause]));
    }

    pub fn resume(&mut self) {
        self.set_pauses(Some(Vec::new()));
    }
}

/// Time.
impl World {
    pub fn run(&mut self, duration: Duration) {
        let end = self.now + duration;
        while self.advance(end) {}
        self.now = end;
    }

    /// Stops at the very step that makes something true, which must come within an hour.
    #[track_caller]
    pub fn run_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        let end = self.now + minutes(60);
        while !is_reached(self) {
            assert!(self.advance(end), "it did not happen within an hour:\n{}", self.story());
        }
    }

    /// Stops when the engine next asks for such a call, before that is carried out.
    #[track_caller]
    pub fn run_to(&mut self, call: Call) {
        let before = self.count(call);
        self.run_until(|world| world.count(call) > before);
    }

    /// The effects of the next step, or `None` once the time has come to `end`.
    pub fn step_before(&mut self, end: Time) -> Option<Vec<Effect>> {
        let known = self.effects.len();
        if !self.advance(end) {
            self.now = end;
            return None;
        }
        Some(self.effects[known..].iter().map(|(_, effect)| effect.clone()).collect())
    }

    /// Takes the next step, unless that lies after `end`. Like the controller, it hands over all
    /// events that have come before it runs a task.
    fn advance(&mut self, end: Time) -> bool {
        let task = self.engine.as_ref().and_then(|engine| engine.next_task(self.now));
        let task = task.map(|(due, task)| (due.max(self.now), task)).filter(|(due, _)| *due <= end);
        let horizon = task.map_or(end, |(due, _)| due);
        if let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= horizon) {
            self.now = next.key().0;
            next.remove()(self);
        } else if let Some((due, _)) = task.filter(|(due, _)| *due > self.now) {
            self.now = due;
        } else if let Some((_, task)) = task {
            let at_once = self.tasks.iter().rev().take_while(|(at, _)| *at == self.now).count();
            assert!(at_once < MOST_TASKS_AT_ONCE, "{task:?} stays due:\n{}", self.story());
            self.tasks.push((self.now, task));
            self.tell(Event::Run(task));
        } else {
            return false;
        }
        true
    }

    fn after(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        self.serial += 1;
        self.agenda.insert((self.now + delay, self.serial), Box::new(happening));
    }

    fn in_this_life(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        let life = self.life;
        self.after(delay, move |world| {
            if world.life == life {
                happening(world);
            }
        });
    }
}

/// Objects and watches.
impl World {
    pub fn put(&mut self, object: Object) {
        if self.cluster.apply(object.clone()) != Change::None {
            let (kind, key) = object.identity();
            self.serial += 1;
            self.objects.insert((kind, key), (object.clone(), self.serial));
            self.changed(kind, Event::Applied(object));
        }
    }

    pub fn delete(&mut self, kind: Kind, key: &Key) {
        if self.objects.remove(&(kind, key.clone())).is_some() {
            self.cluster.remove(kind, key);
            self.changed(kind, Event::Deleted(kind, key.clone()));
        }
    }

    /// From now on, the engine hears nothing of this kind but the given sight.
    pub fn break_watch(&mut self, kind: Kind, sight: Sight) {
        self.broken_watches.insert(kind, sight.clone());
        self.through_watch(Event::Sight(kind, sight));
    }

    pub fn mend_watch(&mut self, kind: Kind) {
        self.broken_watches.remove(&kind);
        self.listing_of(kind).into_iter().for_each(|event| self.through_watch(event));
    }

    fn listing_of(&self, kind: Kind) -> Vec<Event> {
        let objects = self.objects.iter().filter(|((of, _), _)| *of == kind);
        let mut events = vec![Event::Sight(kind, Sight::Listing)];
        events.extend(objects.map(|(_, (object, _))| Event::Applied(object.clone())));
        events.push(Event::Sight(kind, Sight::Live));
        events
    }

    fn changed(&mut self, kind: Kind, event: Event) {
        if !self.broken_watches.contains_key(&kind) {
            self.through_watch(event);
        }
        self.wake_controllers();
    }

    /// Watches may lag, but keep their order.
    fn through_watch(&mut self, event: Event) {
        self.watch_busy_until = self.watch_busy_until.max(self.now + self.watch_lag);
        self.in_this_life(self.watch_busy_until.since(self.now), |world| world.tell(event));
    }
}
