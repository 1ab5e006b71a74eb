//! The engine's state, and the one door through which events enter.

use std::time::Duration;

use bellows_model::{Cluster, Time};

use crate::fleet::{Fleet, OrderState};
use crate::grow::Growth;
use crate::outbox::Outbox;
use crate::pause::Brakes;
use crate::shrink::Shrink;
use crate::sight::Sights;
use crate::stored::Stored;
use crate::timing::Alarm;
use crate::upkeep::{Ledger, Situation};
use crate::{Effect, Event, NodeEdit, Settings, StateError, Task};

/// A task that has been due for this long goes ahead of more urgent ones.
const STARVING: Duration = Duration::from_secs(2);

/// The autoscaler's whole state.
#[derive(Debug)]
pub struct Engine {
    pub(crate) settings: Settings,
    /// The time of the step in hand.
    pub(crate) now: Time,
    pub(crate) cluster: Cluster,
    pub(crate) sights: Sights,
    pub(crate) brakes: Brakes,
    pub(crate) fleet: Fleet,
    pub(crate) ledger: Ledger,
    pub(crate) situation: Situation,
    pub(crate) growth: Growth,
    pub(crate) shrink: Shrink,
    pub(crate) due: Due,
    pub(crate) out: Outbox,
    pub(crate) stopping: bool,
}

/// When each task is next due. Growing has a pacer of its own.
#[derive(Debug, Default)]
pub(crate) struct Due {
    pub(crate) refresh: Option<Time>,
    pub(crate) shrink: Option<Time>,
    pub(crate) survey: Option<Time>,
}

impl Engine {
    /// Starts with the text of the last [`Effect::Save`], if there was one.
    pub fn new(settings: Settings, stored: Option<&str>, now: Time) -> Result<Self, StateError> {
        let state = stored.map_or(Ok(Stored::default()), Stored::read)?;
        Ok(Self { ledger: Ledger::holding(stored), ..Self::resuming(settings, state, now) })
    }

    pub(crate) fn resuming(settings: Settings, stored: Stored, now: Time) -> Self {
        let fleet = Fleet::new(&settings, stored, now);
        let mut growth = Growth::default();
        growth.inherited_until = fleet.covered_until;
        Self {
            settings,
            now,
            cluster: Cluster::default(),
            sights: Sights::default(),
            brakes: Brakes::default(),
            fleet,
            ledger: Ledger::holding(None),
            situation: Situation::default(),
            growth,
            shrink: Shrink::default(),
            due: Due { refresh: Some(now), ..Due::default() },
            out: Outbox::default(),
            stopping: false,
        }
    }

    /// Takes one event, and says what to do about it.
    pub fn step(&mut self, event: Event, now: Time) -> Vec<Effect> {
        self.now = now;
        if event.bears_on_groups() {
            self.due.refresh = Some(now);
        }
        match event {
            Event::Applied(object) => self.applied(object),
            Event::Deleted(kind, key) => self.deleted(kind, &key),
            Event::Unreadable(kind, key, stand_in) => self.unreadable(kind, &key, stand_in),
            Event::Sight(kind, sight) => self.sighted(kind, sight),
            Event::Priorities(read) => self.rank_groups(read),
            Event::Pauses(pauses) => {
                self.brakes.0 = pauses;
                self.stir_removals();
            }
            Event::Forecast(sender, forecast) => self.forecast(sender, forecast),
            Event::Discovered { result, gpu_label } => self.discovered(result, gpu_label),
            Event::Listed { group, result } => self.listed(&group, result),
            Event::Described { group, result } => self.described(&group, result),
            Event::Saved(result) => self.saved(result),
            Event::Ordered { order, outcome } => self.ordered(order, outcome),
            Event::Released { instances, outcome } => self.released(&instances, &outcome),
            Event::NodeEdited {
                node,
                edit: NodeEdit::Candidate(_) | NodeEdit::NotCandidate,
                result,
            } => {
                self.soft_taint_written(&node, result.is_ok());
            }
            Event::NodeEdited { node, edit, result } => self.node_edited(&node, &edit, result),
            Event::Inspected { node, result } => self.inspected(&node, result),
            Event::Won { node, result } => self.won(&node, result),
            Event::Evicted { uid, result } => self.evicted(&uid, result),
            Event::Hinted { uid, written } => self.hinted(&uid, written),
            Event::Run(task) => self.run(task),
            Event::Shutdown => self.stop(),
        }
        if self.stopping {
            self.wind_down();
        }
        std::mem::take(&mut self.out.effects)
    }

    /// The most urgent task, and from when it should be run through [`Event::Run`].
    pub fn next_task(&self, now: Time) -> Option<(Time, Task)> {
        let planning = [
            (self.growth.pacer.due(), Task::Grow),
            (self.due.shrink, Task::Shrink),
            (self.due.survey, Task::Survey),
        ];
        let planning = planning.into_iter().filter(|_| self.is_running());
        let tasks = planning.chain([(self.due.refresh, Task::Refresh)]).filter(|_| !self.stopping);
        // A task that has waited long goes first, so that a busy one cannot starve it.
        let due = tasks.filter_map(|(due, task)| Some((due?, task)));
        due.min_by_key(|&(due, task)| {
            (if due + STARVING <= now { due } else { due.max(now) }, task)
        })
    }

    /// Whether everything has been read once that a plan needs.
    pub(crate) fn is_running(&self) -> bool {
        self.sights.is_complete() && self.fleet.has_answered && self.growth.priorities.is_some()
    }

    fn run(&mut self, task: Task) {
        if task != Task::Refresh && self.due.refresh.is_some_and(|due| due <= self.now) {
            // Plans rest on machines being matched with the nodes that have come and gone.
            self.refresh();
        }
        if task == Task::Survey && self.growth.plans == 0 {
            // Only a plan puts expected pods and spare room into the picture.
            self.grow();
        }
        match task {
            Task::Refresh => self.refresh(),
            Task::Grow => self.grow(),
            Task::Shrink => self.shrink(),
            Task::Survey => self.survey(),
        }
    }

    pub(crate) fn alarm(&self) -> Alarm {
        Alarm::at(self.now)
    }

    fn stop(&mut self) {
        self.stopping = true;
        self.steer_all();
    }

    /// No task runs after a shutdown, so each answer is followed up at once.
    fn wind_down(&mut self) {
        self.withdraw_orders(|state| !matches!(state, OrderState::Sent | OrderState::Answered));
        if !self.shrink.removals.is_empty() {
            let census = self.census(&mut self.alarm());
            self.advance_removals(&census, &mut self.alarm());
        }
        self.save(&mut self.alarm());
    }
}
