//! The virtual clock, and the objects that everything else acts on.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_engine::{Engine, Event, Sight};
use bellows_model::{Change, Cluster, Error, Key, Kind, Object, Pod, Time};

use crate::cloud::Cloud;
use crate::tally::Tally;
use crate::workloads::Workloads;
use crate::{Outcome, Scenario};

/// How long a call takes, there and back.
pub(crate) const LATENCY: Duration = Duration::from_millis(10);
/// How long a scenario of no stated length goes on after its traces.
const AFTERMATH: Duration = Duration::from_hours(1);
/// The cloud here tells of each change itself, so polling would only cost time.
const NO_POLLING: Duration = Duration::from_hours(24);
const STEPS_BETWEEN_REPORTS: u64 = 4096;

type Happening = Box<dyn FnOnce(&mut World)>;

pub(crate) struct World {
    pub now: Time,
    pub start: Time,
    /// What the API server holds.
    pub cluster: Cluster,
    pub cloud: Cloud,
    pub workloads: Workloads,
    pub tally: Tally,
    pub pod_start: Duration,
    /// Whether the scheduler is about to run.
    pub is_scheduling: bool,
    engine: Engine,
    agenda: BTreeMap<(Time, u64), Happening>,
    serial: u64,
}

/// Runs a scenario to its end. `progress` is told from time to time what share of it is over.
pub fn simulate(scenario: Scenario, progress: &mut dyn FnMut(f64)) -> Result<Outcome, Error> {
    let length = scenario.length.unwrap_or_else(|| last_work(&scenario).saturating_add(AFTERMATH));
    let mut world = World::new(scenario, length)?;
    let end = world.start + length;
    for step in 0_u64.. {
        if !world.advance(end) {
            break;
        }
        if step % STEPS_BETWEEN_REPORTS == 0 {
            progress(world.elapsed().div_duration_f64(length));
        }
    }
    world.move_to(end);
    Ok(world.outcome())
}

fn last_work(scenario: &Scenario) -> Duration {
    let tasks = scenario.tasks.iter().map(|it| it.arrives.saturating_add(it.runs_for));
    let claims = scenario.claims.iter().map(|it| it.arrives.saturating_add(it.held_for));
    let loads = scenario.loads.iter().flat_map(|it| &it.points).map(|(at, _)| *at);
    tasks.chain(claims).chain(loads).max().unwrap_or_default()
}

impl World {
    fn new(scenario: Scenario, length: Duration) -> Result<Self, Error> {
        let Scenario { start, mut settings, groups, pod_start, objects, tasks, .. } = scenario;
        settings.groups = groups.iter().map(|group| group.spec.clone()).collect();
        (settings.dry_run, settings.discovers) = (false, false);
        settings.upkeep.scan_interval = NO_POLLING;
        let mut world = Self {
            now: start,
            start,
            cluster: Cluster::default(),
            cloud: Cloud::new(groups, &settings),
            workloads: Workloads::default(),
            tally: Tally::over(length),
            pod_start,
            is_scheduling: false,
            engine: Engine::new(settings, None, start).map_err(Error::failed)?,
            agenda: BTreeMap::new(),
            serial: 0,
        };
        world.tell(Event::Priorities(None));
        world.tell(Event::Pauses(Some(Vec::new())));
        Kind::ALL.into_iter().for_each(|kind| world.tell(Event::Sight(kind, Sight::Live)));
        objects.into_iter().for_each(|object| world.install(object));
        world.boot_initial_machines();
        for task in tasks {
            world.after(task.arrives, move |world| world.begin_task(task));
        }
        Ok(world)
    }

    pub fn elapsed(&self) -> Duration {
        self.now.since(self.start)
    }

    /// A number that nothing else has.
    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn after(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        let place = (self.now + delay, self.next_serial());
        self.agenda.insert(place, Box::new(happening));
    }

    pub fn tell(&mut self, event: Event) {
        for effect in self.engine.step(event, self.now) {
            self.dispatch(effect);
        }
    }

    /// Takes the next step, unless that lies after `end`. Like the controller, it hands over all
    /// events that have come before it runs a task.
    fn advance(&mut self, end: Time) -> bool {
        let task = self.engine.next_task(self.now).map(|(due, task)| (due.max(self.now), task));
        let task = task.filter(|(due, _)| *due <= end);
        let horizon = task.map_or(end, |(due, _)| due);
        if let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= horizon) {
            let ((at, _), happening) = next.remove_entry();
            self.move_to(at);
            happening(self);
        } else if let Some((due, task)) = task {
            self.move_to(due);
            self.tell(Event::Run(task));
        } else {
            return false;
        }
        true
    }

    fn move_to(&mut self, time: Time) {
        self.now = time;
        self.tally.advance(self.elapsed());
    }

    /// Stores an object, and shows it to those who watch.
    pub fn put(&mut self, object: Object) {
        let change = self.cluster.apply(object.clone());
        if change == Change::None {
            return;
        }
        if let (Change::Pod { before, .. }, Object::Pod(pod)) = (&change, &object) {
            self.count_pod(before.as_ref(), Some(pod));
        }
        self.tell(Event::Applied(object));
    }

    pub fn delete(&mut self, kind: Kind, key: &Key) {
        match self.cluster.remove(kind, key) {
            Change::None => return,
            Change::Pod { before, .. } => self.count_pod(before.as_ref(), None),
            _ => {}
        }
        self.tell(Event::Deleted(kind, key.clone()));
    }

    fn count_pod(&mut self, before: Option<&Pod>, after: Option<&Pod>) {
        let level = &mut self.tally.level;
        for (pod, sign) in [(before, -1), (after, 1)] {
            let Some(pod) = pod else { continue };
            if pod.node.is_some() {
                level.requested_cores += sign as f64 * pod.shape.requests.cpu as f64 / 1000.0;
            }
            let count =
                if pod.node.is_some() { &mut level.running_pods } else { &mut level.waiting_pods };
            *count = count.saturating_add_signed(if pod.is_fixture() { 0 } else { sign });
        }
        // A pod that is deleted while it waits has waited too.
        if let Some(waited) =
            before.filter(|it| it.node.is_none() && after.is_none_or(|it| it.node.is_some()))
        {
            self.tally.waits.push(self.now.since(waited.created).as_secs_f64());
        }
    }

    fn outcome(mut self) -> Outcome {
        let waiting = self.cluster.unbound_pods().map(|(_, pod)| self.now.since(pod.created));
        self.tally.waits.extend(waiting.map(|waited| waited.as_secs_f64()));
        let (groups, overview) = (self.cloud.outcomes(self.now), self.engine.overview(self.now));
        let longest = overview.waiting.first();
        Outcome {
            seconds: self.elapsed().as_secs_f64(),
            cost: groups.iter().fold(0.0, |total, group| total + group.cost),
            peak_nodes: self.tally.timeline.iter().map(|sample| sample.nodes).max().unwrap_or(0),
            cpu_requested: self.tally.cpu_requested(),
            groups,
            pod_waits: self.tally.pod_waits(),
            pods_unplaced: overview.waiting_count,
            unplaced_reason: longest
                .map(|pod| format!("{}/{}: {}", pod.namespace, pod.name, pod.reason)),
            evictions: self.tally.evictions,
            claims: None,
            timeline: self.tally.timeline,
        }
    }
}
