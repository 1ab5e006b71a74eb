//! The main loop. It has a thread to itself, since one step of the engine can take a second.

use std::sync::Arc;
use std::time::Duration;

use bellows_engine::{Engine, Event, Settings, Task};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::Error;
use crate::calls::Dispatcher;
use crate::clock::Clock;
use crate::inbox::Input;
use crate::report::Board;
use crate::window::Pace;

/// The most inputs that are taken before a task that is due gets its turn.
const BATCH: usize = 2048;
/// How long after a change the status is taken. It keeps that work out of an order's way.
const STATUS_DELAY: Duration = Duration::from_millis(300);
/// The longest time between two statuses, which are also the health check's sign of life.
const STATUS_PERIOD: Duration = Duration::from_secs(10);
const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(20);

/// Starts the engine's thread. The receiver yields when it has ended.
pub fn start(
    settings: Settings,
    stored: Option<String>,
    inputs: mpsc::Receiver<Input>,
    dispatcher: Dispatcher,
    board: Arc<Board>,
) -> Result<oneshot::Receiver<Result<(), Error>>, Error> {
    let cannot_start = |error| Error::failed(format!("cannot start the engine's thread: {error}"));
    let (done, ended) = oneshot::channel();
    let drive = move || {
        let timers = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let status_period = settings.upkeep.scan_interval.clamp(STATUS_DELAY, STATUS_PERIOD);
        let mut clock = Clock::new();
        let engine =
            Engine::new(settings, stored.as_deref(), clock.now()).map_err(Error::failed)?;
        let driver = Driver {
            engine,
            clock,
            inputs,
            dispatcher,
            board,
            status_period,
            status_due: Instant::now(),
            overviews: Pace::default(),
            is_running: false,
            is_stopping: false,
        };
        timers.map_err(cannot_start)?.block_on(driver.run())
    };
    let thread = std::thread::Builder::new().name("engine".into()).stack_size(8 << 20);
    thread.spawn(move || _ = done.send(drive())).map_err(cannot_start)?;
    Ok(ended)
}

struct Driver {
    engine: Engine,
    clock: Clock,
    inputs: mpsc::Receiver<Input>,
    dispatcher: Dispatcher,
    board: Arc<Board>,
    status_period: Duration,
    status_due: Instant,
    overviews: Pace,
    is_running: bool,
    is_stopping: bool,
}

impl Driver {
    async fn run(mut self) -> Result<(), Error> {
        loop {
            self.take_queued()?;
            if self.is_stopping {
                return self.finish().await;
            }
            if Instant::now() >= self.status_due {
                self.publish_status();
            }
            let now = self.clock.now();
            match self.engine.next_task(now) {
                Some((due, task)) if due <= now => self.run_task(task),
                next => {
                    let wait = next.map_or(STATUS_PERIOD, |(due, _)| due.since(now));
                    let wake = self.status_due.min(Instant::now() + wait.min(STATUS_PERIOD));
                    self.idle(wake, wait).await?;
                }
            }
        }
    }

    /// Waits for input. Only now, with no task due for `free_for`, is the dashboard served.
    async fn idle(&mut self, until: Instant, free_for: Duration) -> Result<(), Error> {
        let board = self.board.clone();
        if self.inputs.is_empty() {
            self.overviews.offer(&board.lookout, &self.engine, self.clock.now(), free_for);
        }
        tokio::select! {
            taken = self.wait_for_input(until) => taken,
            () = board.lookout.asked() => Ok(()),
        }
    }

    /// Sees the calls of a shutdown through, and those that their answers lead to.
    async fn finish(mut self) -> Result<(), Error> {
        let deadline = Instant::now() + SHUTDOWN_DEADLINE;
        while self.dispatcher.unanswered() > 0 {
            if Instant::now() >= deadline {
                let calls = self.dispatcher.unanswered();
                tracing::warn!("leaving {calls} unanswered calls for the next leader to settle");
                break;
            }
            self.wait_for_input(deadline).await?;
        }
        self.publish_status();
        Ok(())
    }

    fn take_queued(&mut self) -> Result<(), Error> {
        for _ in 0..BATCH {
            let Ok(input) = self.inputs.try_recv() else { break };
            self.take(input)?;
        }
        Ok(())
    }

    async fn wait_for_input(&mut self, until: Instant) -> Result<(), Error> {
        match timeout_at(until, self.inputs.recv()).await {
            Ok(Some(input)) => self.take(input),
            Ok(None) => Err(Error::failed("the engine's queue was closed")),
            Err(_) => Ok(()),
        }
    }

    fn take(&mut self, input: Input) -> Result<(), Error> {
        match input {
            Input::Seen(event) => self.step(event),
            Input::Together(events) => events.into_iter().for_each(|event| self.step(event)),
            Input::Answer(event) => {
                self.dispatcher.note_answer();
                self.step(event);
            }
            Input::Abort(error) => return Err(error),
        }
        Ok(())
    }

    fn run_task(&mut self, task: Task) {
        let began = Instant::now();
        self.step(Event::Run(task));
        self.board.record_task(task, began.elapsed(), self.clock.now());
    }

    fn step(&mut self, event: Event) {
        self.is_stopping |= matches!(event, Event::Shutdown);
        let is_routine = matches!(
            event,
            Event::Applied(_) | Event::Deleted(..) | Event::Unreadable(..) | Event::Run(_)
        );
        let effects = self.engine.step(event, self.clock.now());
        if !is_routine || !effects.is_empty() || !self.is_running {
            self.status_due = self.status_due.min(Instant::now() + STATUS_DELAY);
        }
        for effect in effects {
            self.dispatcher.dispatch(effect);
        }
    }

    fn publish_status(&mut self) {
        let status = self.engine.status(self.clock.now());
        self.is_running = status.running;
        self.status_due = Instant::now() + self.status_period;
        if status.running {
            self.board.publish_groups(self.engine.known_groups(self.clock.now()));
        }
        self.board.publish(status);
    }
}
