//! The virtual clock, and the objects that everything else acts on.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_engine::{Engine, Event, Sight};
use bellows_model::{Change, Cluster, Error, Key, Kind, Object, Pod, Time};

use crate::autoscalers::Autoscalers;
use crate::budgets::Budgets;
use crate::cloud::Cloud;
use crate::kubelets::Kubelets;
use crate::pools::Sandboxes;
use crate::tally::Tally;
use crate::wire::Tap;
use crate::workloads::Workloads;
use crate::{Outcome, Scenario, limits};

/// How long a call takes, there and back.
pub(crate) const LATENCY: Duration = Duration::from_millis(10);
/// The scheduler spreads the first pods over the first nodes before the engine can steer them.
const HEAD_START: Duration = Duration::from_millis(200);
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
    pub kubelets: Kubelets,
    pub budgets: Budgets,
    pub autoscalers: Autoscalers,
    pub sandboxes: Sandboxes,
    pub tap: Option<Tap>,
    /// When the last of the traces' pods and claims that have begun is done.
    busy_until: Duration,
    /// Why it cannot go on.
    failure: Option<Error>,
    engine: Engine,
    agenda: BTreeMap<(Time, u64), Happening>,
    /// Keeps the happenings of one instant in order.
    appointments: u64,
    serial: u64,
}

/// Runs a scenario to its end. `progress` is told from time to time what share of it is over.
pub fn simulate(scenario: Scenario, progress: &mut dyn FnMut(f64)) -> Result<Outcome, Error> {
    let (planned, is_open_ended) = (limits::length(&scenario)?, scenario.length.is_none());
    let mut world = World::new(scenario, planned, None)?;
    let (mut length, mut steps) = (planned, 0);
    loop {
        let end = world.start + length;
        while world.failure.is_none() && world.advance(end) {
            if steps % STEPS_BETWEEN_REPORTS == 0 {
                progress(world.elapsed().div_duration_f64(length));
            }
            steps += 1;
        }
        world.check()?;
        world.move_to(end);
        match limits::prolonged(planned, length, world.busy_until) {
            Some(longer) if is_open_ended => length = longer,
            _ => return Ok(world.outcome(steps)),
        }
        world.tally.prolong(length);
    }
}

impl World {
    /// Everything is sorted first, so that the order of the input has no bearing.
    pub fn new(scenario: Scenario, length: Duration, tap: Option<Tap>) -> Result<Self, Error> {
        let Scenario { start, mut settings, mut groups, mut objects, mut tasks, .. } = scenario;
        groups.sort_by(|a, b| a.spec.id.cmp(&b.spec.id));
        objects.sort_by_cached_key(Object::identity);
        tasks.sort_by_cached_key(|task| (task.arrives, task.pod.key()));
        let jobs = objects.iter().map(Object::identity).filter(|(kind, _)| *kind == Kind::Job);
        let jobs = jobs.map(|(_, key)| key).chain(tasks.iter().map(|task| task.pod.key()));
        limits::check_unique("Jobs or pods of traces", jobs)?;

        settings.groups = groups.iter().map(|group| group.spec.clone()).collect();
        (settings.dry_run, settings.discovers) = (false, false);
        let mut world = Self {
            now: start,
            start,
            cluster: Cluster::default(),
            cloud: Cloud::new(groups, &settings)?,
            workloads: Workloads::default(),
            tally: Tally::over(length),
            kubelets: Kubelets::new(scenario.pod_start),
            budgets: Budgets::default(),
            autoscalers: Autoscalers::default(),
            sandboxes: Sandboxes::default(),
            tap,
            busy_until: Duration::ZERO,
            failure: None,
            engine: Engine::new(settings, None, start).map_err(Error::failed)?,
            agenda: BTreeMap::new(),
            appointments: 0,
            serial: 0,
        };
        // The engine plans nothing until it has these.
        let priorities = Event::Priorities(scenario.priorities.map(Ok));
        world.after(HEAD_START, |world| world.tell(priorities));
        world.tell(Event::Pauses(Some(Vec::new())));
        Kind::ALL.into_iter().for_each(|kind| world.tell(Event::Sight(kind, Sight::Live)));
        world.install_all(objects);
        world.check()?;
        world.follow_budgets(scenario.budget_specs)?;
        world.start_autoscalers(scenario.autoscalers, &scenario.loads, &scenario.defaults)?;
        world.start_pools(scenario.templates, scenario.pools, scenario.plans)?;
        world.expect_claims(scenario.claims)?;
        world.boot_initial_machines();
        for task in tasks {
            world.after(task.arrives, move |world| world.begin_task(task));
        }
        Ok(world)
    }

    /// Ends the run after the step in hand.
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    pub fn check(&mut self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn elapsed(&self) -> Duration {
        self.now.since(self.start)
    }

    /// A pod or a claim of a trace has begun its work.
    pub fn note_work(&mut self, lasts: Duration) {
        self.busy_until = self.busy_until.max(self.elapsed().saturating_add(lasts));
    }

    /// A number that nothing else has.
    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn after(&mut self, delay: Duration, happening: impl FnOnce(&mut Self) + 'static) {
        self.at(self.now + delay, happening);
    }

    pub fn at(&mut self, time: Time, happening: impl FnOnce(&mut Self) + 'static) {
        self.appointments += 1;
        self.agenda.insert((time, self.appointments), Box::new(happening));
    }

    pub fn step_engine(&mut self, event: Event) {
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
        if self.happen_by(horizon) {
            return true;
        }
        let Some((due, task)) = task else { return false };
        self.move_to(due);
        self.step_engine(Event::Run(task));
        true
    }

    /// Lets the next thing on the agenda happen, unless that lies after `horizon`.
    pub fn happen_by(&mut self, horizon: Time) -> bool {
        let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= horizon) else {
            return false;
        };
        let ((at, _), happening) = next.remove_entry();
        self.move_to(at);
        happening(self);
        true
    }

    pub fn move_to(&mut self, time: Time) {
        self.now = time;
        self.tally.advance(self.elapsed());
    }

    /// Stores an object, and shows it to those who watch.
    pub fn put(&mut self, object: Object) {
        match (self.cluster.apply(object.clone()), &object) {
            (Change::None, _) => return,
            (Change::Pod { before, .. }, Object::Pod(pod)) => {
                self.show_pod(before.as_ref(), Some(pod))
            }
            (Change::Node { name, .. }, _) => self.show_host(&name),
            _ => {}
        }
        self.tell(Event::Applied(object));
    }

    pub fn delete(&mut self, kind: Kind, key: &Key) {
        match self.cluster.remove(kind, key) {
            Change::None => return,
            Change::Pod { before, .. } => self.show_pod(before.as_ref(), None),
            Change::Node { name, .. } => self.show_host(&name),
            Change::Other(_) => {}
        }
        self.tell(Event::Deleted(kind, key.clone()));
    }

    fn show_pod(&mut self, before: Option<&Pod>, after: Option<&Pod>) {
        self.tally.count_pod(before, after, self.now);
        if let Some(pod) = after.or(before) {
            self.stir_budgets(pod);
            self.stir_autoscaler(pod);
            self.show_runner(pod, after.is_none());
        }
    }

    fn outcome(mut self, steps: u64) -> Outcome {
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
            pods_unfinished: self.workloads.unfinished_tasks(),
            unplaced_reason: longest
                .map(|pod| format!("{}/{}: {}", pod.namespace, pod.name, pod.reason)),
            evictions: self.tally.evictions,
            autoscalers: self.autoscalers.outcomes(self.now),
            claims: self.sandboxes.claim_outcome(self.now),
            steps,
            timeline: self.tally.timeline,
        }
    }
}
