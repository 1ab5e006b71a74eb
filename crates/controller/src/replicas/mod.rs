//! Runs Autoscalers. Each has a task of its own, so a slow one delays no other.
//!
//! ```text
//! Autoscalers --watch--> objects --a task each--> pass: scale, sources --> Scaler --> writes
//! pods, HPAs  --watch--> World ---------------------'                        '--> Forecast
//! HPAs        --watch--> natives ----------------------------------------------> Forecast
//! ```

mod claim;
mod discovery;
mod lanes;
mod natives;
mod objects;
mod pass;
mod prometheus;
mod sources;
mod starts;
mod targets;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_api::autoscaler::IDENTITY;
use bellows_engine::Event;
use bellows_ingest::read_member;
use bellows_model::{Forecast, Key, Roster, Time};
use bellows_replicas::{Defaults, Driver, Drivers};
use futures::FutureExt;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::discovery::Discovery;
use self::natives::{Natives, Selectors};
use self::objects::Objects;
use self::sources::Sources;
use self::starts::Starts;
use self::targets::Targets;
use crate::api::{Api, Resource};
use crate::clock::Clock;
use crate::inbox::Inbox;
use crate::report::{Board, Journal};
use crate::watch::{Keeper, View, follow_objects, follow_once_open};
use crate::{Options, lock};

const AUTOSCALERS: Resource = Resource::custom(IDENTITY);
/// How long a forecast waits for a planner that is busy or has not started. The next pass repeats it.
const PLANNER_PATIENCE: Duration = Duration::from_secs(1);

/// What all Autoscalers share.
struct World {
    api: Api,
    defaults: Defaults,
    is_dry_run: bool,
    clock: Mutex<Clock>,
    starts: Mutex<Starts>,
    autoscalers: View,
    hpas: View,
    pods: View,
    roster: Mutex<Roster>,
    drivers: Mutex<Drivers>,
    native_selectors: Selectors,
    /// Whether there has been an Autoscaler. Until then, nothing is watched for their sake.
    is_needed: watch::Sender<bool>,
    targets: Targets,
    sources: Sources,
    journal: Journal,
    board: Arc<Board>,
    /// The node engine, if it runs and looks ahead.
    planner: Option<Inbox>,
}

/// Serves Autoscalers from the moment that their CRD exists. Returns only if a part has crashed.
pub async fn serve(api: Api, options: &Options, board: Arc<Board>, engine: Option<Inbox>) {
    let mut tasks = JoinSet::new();
    let is_dry_run = options.settings.dry_run;
    let api = api.in_background();
    let discovery = Arc::new(Discovery::new(api.clone()));
    let world = Arc::new(World {
        defaults: options.autoscalers.clone(),
        is_dry_run,
        clock: Mutex::new(Clock::new()),
        starts: Mutex::new(Starts::new()),
        autoscalers: View::new(AUTOSCALERS),
        hpas: View::new(Resource::HPAS),
        pods: View::new(Resource::PODS),
        roster: Mutex::default(),
        drivers: Mutex::default(),
        native_selectors: Selectors::default(),
        is_needed: watch::Sender::new(false),
        targets: Targets::new(api.clone(), discovery.clone()),
        sources: Sources::new(api.clone(), discovery, &options.prometheus_addresses, board.clone()),
        journal: Journal::start((!is_dry_run).then_some(&api), board.clone(), &mut tasks),
        board,
        planner: engine.filter(|_| options.settings.scale_up.look_ahead),
        api,
    });
    let (api, is_needed) = (|| world.api.clone(), || world.is_needed.subscribe());
    tasks.spawn(follow_objects(api(), world.autoscalers.clone(), Objects::new(world.clone())));
    let (hpas, natives) = (world.hpas.clone(), Natives::new(world.clone()));
    if world.planner.is_some() {
        tasks.spawn(follow_objects(api(), hpas, natives));
    } else {
        tasks.spawn(follow_once_open(api(), hpas, natives, is_needed()));
    }
    tasks.spawn(follow_once_open(api(), world.pods.clone(), Members(world.clone()), is_needed()));
    tasks.join_next().await;
}

impl World {
    fn now(&self) -> Time {
        lock(&self.clock).now()
    }

    /// Says which of the watches that a pass rests on is not current, if any.
    async fn check_sight(&self) -> Result<(), String> {
        self.autoscalers.settled().await?;
        self.hpas.settled().await?;
        self.pods.settled().await
    }
}

/// `None` if the work panics, so that one object can end neither its own task nor the program.
async fn contained<T>(work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work).catch_unwind().await.ok()
}

/// One driver's line to the node planner.
#[derive(Default)]
struct Herald {
    has_forecast: bool,
}

impl Herald {
    async fn tell(&mut self, world: &World, driver: &Driver, forecast: Option<Forecast>) {
        let Some(planner) = &world.planner else { return };
        let has_forecast = forecast.is_some();
        if !has_forecast && !self.has_forecast {
            return;
        }
        let sender = Key::new(driver.key.namespace.clone(), driver.to_string());
        let telling = planner.tell(Event::Forecast(sender, forecast));
        if timeout(PLANNER_PATIENCE, telling).await.is_ok() {
            self.has_forecast = has_forecast;
        }
    }
}

/// Keeps the roster. The node engine's pods would not do: they leave out those that have finished.
struct Members(Arc<World>);

impl Keeper for Members {
    const LOSS: &'static str = "Autoscalers change nothing";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        let (key, version, member) = read_member(json).map_err(|error| error.to_string())?;
        lock(&self.0.roster).apply(&key.namespace, member);
        Ok((key, version))
    }

    fn remove(&mut self, key: &Key) {
        lock(&self.0.roster).remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_ends_only_the_work_in_hand() {
        let work = async |fails: bool| assert!(!fails, "a bug");
        assert_eq!(contained(work(true)).await, None);
        assert_eq!(contained(work(false)).await, Some(()));
    }
}
