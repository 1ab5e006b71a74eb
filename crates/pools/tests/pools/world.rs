//! A leader, its watches and calls, and the cluster that they reach.
//!
//! ```text
//! test --> Store --changes--> Watchdog, kubelets and the garbage collector
//!            ^       '--each kind after its own lag--> Pools
//!            '--one step at a time, with faults--jobs--'
//! ```

mod cluster;
mod rules;
mod store;
mod user;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Forecast, Host, Key, Time};
pub use bellows_pools::Kind::{self, *};
use bellows_pools::manifests::Network;
use bellows_pools::{Failure, Hypervisor, Job, Pools, Seen, Served, Settings, Step};
pub use serde_json::{Value, json};

use self::cluster::Happening;
pub use self::cluster::{MISSING_IMAGE, REJECTED_IMAGE};
use self::rules::Watchdog;
pub use self::store::{Change, Store, text};

pub const NAMESPACE: &str = "team";
pub const NODES: [&str; 3] = ["node-1", "node-2", "node-3"];
const CALL_TIME: Duration = Duration::from_millis(2);

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub const fn minutes(count: u64) -> Duration {
    Duration::from_mins(count)
}

/// What goes wrong with one call.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// It is made, and no answer comes.
    LostReply,
    /// It is not made, and no answer comes.
    LostCall,
    /// It is given up, and made after so long all the same.
    Late(Duration),
    /// It takes so long to arrive. If its leader has died by then, it is still made.
    Slow(Duration),
}

enum Event {
    Show(Change),
    Call(Job, usize, Option<Fault>),
    Answer(Job, Option<(usize, Failure)>),
    /// A call that nobody waits for any more.
    Stray(Step),
    Cluster(Happening),
}

pub struct World {
    pub store: Store,
    pub pools: Pools,
    /// How far each kind's watch is behind.
    pub lags: BTreeMap<Kind, Duration>,
    /// Each strikes the next write to its kind.
    pub faults: Vec<(Kind, Fault)>,
    pub start_time: Duration,
    pub stop_time: Duration,
    pub hypervisor: Hypervisor,
    /// How many calls all leaders have made.
    pub calls: usize,
    pub served: Vec<Served>,
    /// The reasons of all events, with the names of their objects.
    pub events: Vec<String>,
    pub forecast: Option<Forecast>,
    closed_nodes: BTreeSet<String>,
    /// Nodes take turns by this.
    boots: usize,
    is_collection_due: bool,
    agenda: BTreeMap<(Time, u64), Event>,
    shown_until: BTreeMap<Kind, Time>,
    watchdog: Watchdog,
    counter: u64,
}

impl World {
    pub fn new() -> Self {
        let mut world = Self {
            store: Store::at(Time::from_seconds(1_800_000_000)),
            pools: Pools::default(),
            lags: BTreeMap::new(),
            faults: Vec::new(),
            start_time: seconds(5),
            stop_time: seconds(1),
            hypervisor: Hypervisor::Seen,
            calls: 0,
            served: Vec::new(),
            events: Vec::new(),
            forecast: None,
            closed_nodes: BTreeSet::new(),
            boots: 0,
            is_collection_due: false,
            agenda: BTreeMap::new(),
            shown_until: BTreeMap::new(),
            watchdog: Watchdog::default(),
            counter: 0,
        };
        world.restart();
        world
    }

    /// Kills the leader. The calls that it has sent still arrive.
    pub fn restart(&mut self) {
        self.spread_changes();
        for (at, event) in std::mem::take(&mut self.agenda) {
            let left = match event {
                Event::Show(_) | Event::Answer(..) => continue,
                Event::Call(job, step, _) => Event::Stray(job.steps[step].clone()),
                other => other,
            };
            self.agenda.insert(at, left);
        }
        self.shown_until.clear();
        self.counter += 1;
        let (network, seed) = (Some(Network::default()), self.counter);
        self.pools = Pools::new(Settings { network, seed, ..Settings::default() });
        for node in NODES {
            self.show_node(node);
        }
        for ((kind, name), object) in self.store.objects.clone() {
            self.show(kind, &name, Some(&object));
        }
    }

    pub fn run(&mut self, period: Duration) {
        let end = self.store.now + period;
        while self.advance(end) {}
        self.store.now = end;
    }

    /// Runs until something holds, which it must within an hour.
    #[track_caller]
    pub fn run_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let end = self.store.now + minutes(60);
        while !holds(self) {
            assert!(self.advance(end) || holds(self), "it never held:\n{}", self.store);
        }
    }

    /// Runs until nothing is under way and no deadline is left, not even in the ledger.
    #[track_caller]
    pub fn settle(&mut self) {
        let end = self.store.now + minutes(60);
        while self.advance(end) {}
        assert!(self.agenda.is_empty() && self.pools.due().is_none(), "restless:\n{}", self.store);
    }

    /// Plans, and then takes all events of the next instant, unless that is after `end`.
    fn advance(&mut self, end: Time) -> bool {
        self.spread_changes();
        self.plan();
        let next_event = self.agenda.keys().next().map(|(at, _)| *at);
        let next = bellows_model::earliest(next_event, self.pools.due());
        let Some(next) = next.filter(|next| *next <= end) else { return false };
        self.store.now = next;
        while let Some(entry) = self.agenda.first_entry().filter(|it| it.key().0 <= next) {
            let event = entry.remove();
            self.take(event);
            self.spread_changes();
        }
        true
    }

    fn plan(&mut self) {
        self.pools.set_hypervisor(self.hypervisor.clone());
        let plan = self.pools.plan(self.store.now);
        assert!(self.pools.due().is_none_or(|due| due > self.store.now), "a plan is due for ever");
        for (_, forecast) in plan.forecasts {
            self.forecast = forecast;
        }
        for job in plan.jobs {
            self.send(job, 0);
        }
    }

    fn send(&mut self, job: Job, step: usize) {
        let written = match &job.steps[step] {
            Step::Create(kind, _) | Step::Sweep(kind, _) => Some(*kind),
            Step::SetStatus(at, _) | Step::Patch(at, _) | Step::Delete(at) => Some(at.kind),
            Step::CheckGone(_) | Step::CheckCurrent(_) => None,
        };
        let struck = self.faults.iter().position(|(kind, _)| written == Some(*kind));
        let fault = struck.map(|index| self.faults.remove(index).1);
        let delay = if let Some(Fault::Slow(delay)) = fault { delay } else { CALL_TIME };
        self.calls += 1;
        self.after(delay, Event::Call(job, step, fault));
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Show(change) => self.show(change.kind, &change.name, change.after.as_ref()),
            Event::Call(job, step, fault) => match self.call(&job.steps[step], fault) {
                Ok(()) if step + 1 < job.steps.len() => self.send(job, step + 1),
                outcome => {
                    let failure = outcome.err().map(|failure| (step, failure));
                    self.after(CALL_TIME, Event::Answer(job, failure));
                }
            },
            Event::Answer(job, failure) => {
                self.pools.answer(&job, failure.as_ref(), self.store.now);
                if failure.is_none() {
                    self.served.extend(job.serves);
                    let told = job.notice.map(|it| format!("{} {}", it.why.name(), it.about.name));
                    self.events.extend(told);
                }
            }
            Event::Stray(step) => drop(self.call(&step, None)),
            Event::Cluster(happening) => self.happen(happening),
        }
    }

    /// Makes one call as the leader.
    pub fn call(&mut self, step: &Step, fault: Option<Fault>) -> Result<(), Failure> {
        match fault {
            None | Some(Fault::Slow(_)) => {
                self.spread_changes();
                let outcome = self.store.execute(step);
                for change in &self.store.changes {
                    self.watchdog.judge(change, &self.store);
                }
                return outcome;
            }
            Some(Fault::LostReply) => drop(self.call(step, None)),
            Some(Fault::LostCall) => {}
            Some(Fault::Late(delay)) => self.after(delay, Event::Stray(step.clone())),
        }
        Err(Failure::Doubtful("no answer came".into()))
    }

    fn spread_changes(&mut self) {
        for change in std::mem::take(&mut self.store.changes) {
            self.watchdog.remember(&change);
            self.react(&change);
            // A watch never reorders, even when its lag shrinks.
            let lag = self.lags.get(&change.kind).copied().unwrap_or(millis(1));
            let until = self.shown_until.entry(change.kind).or_default();
            *until = (self.store.now + lag).max(*until);
            let delay = until.since(self.store.now);
            self.after(delay, Event::Show(change));
        }
    }

    /// Tells the leader of an object or of its deletion, as a watch does.
    pub fn show(&mut self, kind: Kind, name: &str, object: Option<&Value>) {
        fn read<T: serde::de::DeserializeOwned>(object: &Value) -> T {
            T::deserialize(object).expect("a stored object fits its type")
        }
        let seen = match (kind, object) {
            (Service, _) => return,
            (_, None) => return self.pools.remove(kind, &Key::new(NAMESPACE, name)),
            (Template, Some(object)) => Seen::Template(read(object)),
            (Pool, Some(object)) => Seen::Pool(read(object)),
            (Sandbox, Some(object)) => Seen::Sandbox(read(object)),
            (Claim, Some(object)) => Seen::Claim(read(object)),
            (_, Some(object)) => {
                let part = bellows_ingest::read_part(&object.to_string());
                Seen::Part(kind, part.expect("a stored part can be read").1)
            }
        };
        self.pools.apply(&NAMESPACE.into(), seen, self.store.now);
    }

    pub fn show_node(&mut self, node: &str) {
        let is_closing = self.closed_nodes.contains(node);
        self.pools.set_host(&node.into(), Some(Host { is_closing, addresses: Vec::new() }));
    }

    fn after(&mut self, delay: Duration, event: Event) {
        self.counter += 1;
        self.agenda.insert((self.store.now + delay, self.counter), event);
    }
}
