//! Runs sandbox pools.
//!
//! ```text
//! watches --keepers--> Pools (behind a lock) --plan--> jobs --> calls --> API server
//!                         ^                     '--Forecast--> the node planner
//!                         '------------ answers ----------------'
//! ```

mod calls;
mod checks;
mod keepers;
mod watches;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_api::{Identity, osgym};
use bellows_engine::Event;
use bellows_model::{Key, Time};
use bellows_pools::{Job, Kind, Notice, Plan, Pools, Settings, Version};
use tokio::sync::{Notify, Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::calls::perform;
use self::checks::Checks;
use self::watches::{Views, start_watches};
use crate::api::{Api, Resource};
use crate::clock::Clock;
use crate::inbox::Inbox;
use crate::report::{Board, Entry, Involved, Journal, SharedUid};
use crate::watch::await_news;
use crate::window::ClaimRow;
use crate::{Options, guarded, lock};

/// Binds have a lane of their own, so that no other call is ever ahead of one.
const BINDS_AT_ONCE: usize = 32;
const OTHERS_AT_ONCE: usize = 32;
/// A plan that takes longer is followed by a pause as long as itself.
const LONG_PLAN: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

fn identity(kind: Kind) -> Identity {
    let of = |group, kind, plural| Identity { group, version: "v1", kind, plural };
    match kind {
        Kind::Template => osgym::TEMPLATES,
        Kind::Pool => osgym::POOLS,
        Kind::Sandbox => osgym::SANDBOXES,
        Kind::Claim => osgym::CLAIMS,
        Kind::Pod => of("", "Pod", "pods"),
        Kind::Service => of("", "Service", "services"),
        Kind::Vm => of("kubevirt.io", "VirtualMachine", "virtualmachines"),
        Kind::Vmi => of("kubevirt.io", "VirtualMachineInstance", "virtualmachineinstances"),
        Kind::NetworkPolicy => of("networking.k8s.io", "NetworkPolicy", "networkpolicies"),
    }
}

fn resource(kind: Kind) -> Resource {
    Resource::custom(identity(kind))
}

/// What the watches, the planning loop and the calls share.
struct World {
    api: Api,
    pools: Mutex<Pools>,
    clock: Mutex<Clock>,
    stirred: Notify,
    /// Whether there has been an object. Until then, no part or node is watched.
    is_needed: watch::Sender<bool>,
    /// Whether a template has named a resource plan. Until then, those are not watched.
    needs_plans: watch::Sender<bool>,
    binds: Semaphore,
    others: Semaphore,
    checks: Checks,
    journal: Journal,
    board: Arc<Board>,
}

/// Serves pools from the moment that their CRDs exist. Returns only if a part has crashed.
pub async fn serve(api: Api, options: &Options, board: Arc<Board>, engine: Option<Inbox>) {
    if options.settings.dry_run {
        return std::future::pending().await;
    }
    let mut tasks = JoinSet::new();
    let settings = Settings {
        network: options.sandbox_network.clone(),
        seed: options.settings.seed,
        plans: options.apps.clone(),
    };
    let world = Arc::new(World {
        pools: Mutex::new(Pools::new(settings)),
        clock: Mutex::new(Clock::new()),
        stirred: Notify::new(),
        is_needed: watch::Sender::new(false),
        needs_plans: watch::Sender::new(false),
        binds: Semaphore::new(BINDS_AT_ONCE),
        others: Semaphore::new(OTHERS_AT_ONCE),
        checks: Checks::new(),
        journal: Journal::start(Some(&api), board.clone(), &mut tasks),
        board,
        api,
    });
    world.board.lookout.list_from("claims", &world, |it| ClaimRow::list(lock(&it.pools).claims()));
    let views = start_watches(&world, options, &mut tasks);
    let (forecasts, queued) = mpsc::unbounded_channel();
    tasks.spawn(pass_on(queued, engine));
    tasks.spawn(plan(world, views, forecasts));
    tasks.join_next().await;
}

/// Plans after every change and at every deadline, for as long as the watches are current.
async fn plan(world: Arc<World>, views: Views, forecasts: mpsc::UnboundedSender<Event>) {
    let mut sights = views.subscribe();
    let mut calls = JoinSet::new();
    loop {
        let mut rest = LONGEST_SLEEP;
        let began = Instant::now();
        if let Some((plan, due)) = world.plan(&views, world.now()) {
            // Taken after the plan, so it is later than every claim that the plan has seen.
            let planned_at = Instant::now();
            let took = planned_at - began;
            for job in plan.jobs {
                calls.spawn(world.clone().run(job, planned_at));
            }
            for (pool, forecast) in plan.forecasts {
                let sender = Key::new(pool.namespace, format!("pool {}", pool.name));
                let _ = forecasts.send(Event::Forecast(sender, forecast));
            }
            // Back to back, long plans would keep the watches and the answers from the lock.
            if took > LONG_PLAN {
                sleep(took).await;
            }
            rest = due.map_or(rest, |due| due.since(world.now()).min(rest));
        }
        await_news(&world.stirred, &mut sights, rest).await;
        // A job that crashed would never be answered.
        if std::iter::from_fn(|| calls.try_join_next()).any(|ended| ended.is_err()) {
            return;
        }
    }
}

/// Waits for the node planner, which may be busy, so that no bind has to.
async fn pass_on(mut forecasts: mpsc::UnboundedReceiver<Event>, engine: Option<Inbox>) {
    while let Some(forecast) = forecasts.recv().await {
        if let Some(engine) = &engine {
            engine.tell(forecast).await;
        }
    }
}

impl World {
    fn now(&self) -> Time {
        lock(&self.clock).now()
    }

    fn change(&self, change: impl FnOnce(&mut Pools, Time)) {
        change(&mut lock(&self.pools), self.now());
        self.stirred.notify_one();
    }

    /// A plan and when the next is due, unless a watch is not current.
    fn plan(&self, views: &Views, now: Time) -> Option<(Plan, Option<Time>)> {
        // The lock comes first, so that no list can begin to change the objects after the check.
        let mut pools = lock(&self.pools);
        if !views.are_current() {
            return None;
        }
        pools.set_hypervisor(views.hypervisor());
        pools.set_shield_trouble(views.shield_trouble());
        pools.set_plan_sight(views.plan_sight());
        let plan = pools.plan_guarded(now, |namespace, round| {
            guarded(format_args!("serving the pools of namespace {namespace}"), round).is_some()
        });
        self.board.pools().show(pools.gauges());
        Some((plan, pools.due()))
    }

    async fn run(self: Arc<Self>, job: Job, planned_at: Instant) {
        let lane = if job.serves.is_some() { &self.binds } else { &self.others };
        let place = lane.acquire().await;
        let api = if job.serves.is_some() { self.api.clone() } else { self.api.in_background() };
        let failure = perform(&api, &job, &self.checks, planned_at).await.err();
        drop(place);
        self.change(|pools, now| pools.answer(&job, failure.as_ref(), now));
        if let Some((step, failure)) = failure {
            return calls::complain(&self.journal, &job, step, &failure);
        }
        if let Some(served) = &job.serves {
            self.board.pools().record_bind(&job.namespace, served, planned_at.elapsed());
        }
        if let Some(Notice { about, why }) = &job.notice {
            let (reason, message) = (why.name().to_owned().into(), why.to_string());
            let entry = Entry { reason, is_warning: why.is_warning(), message };
            self.journal.deed(&involved(&job, about), entry);
        }
    }
}

fn involved(job: &Job, object: &Version) -> Involved {
    let identity = identity(object.kind);
    Involved {
        api_version: identity.api_version(),
        kind: identity.kind,
        key: Key::new(job.namespace.clone(), object.name.clone()),
        uid: SharedUid::known(&object.uid),
    }
}
