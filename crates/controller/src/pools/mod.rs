//! Runs sandbox pools.
//!
//! ```text
//! watches --keepers--> Pools (behind a lock) --plan--> jobs --> calls --> API server
//!                         ^                     '--Forecast--> the node planner
//!                         '------------ answers ----------------'
//! ```

mod calls;
mod keepers;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_api::{Identity, osgym};
use bellows_engine::{Event, Sight};
use bellows_model::Time;
use bellows_pools::{Hypervisor, Job, Kind, Notice, Pools};
use futures::future::select_all;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use self::calls::{Checks, perform};
use self::keepers::{Hosts, Objects};
use crate::api::{Api, Resource};
use crate::clock::Clock;
use crate::inbox::Inbox;
use crate::report::{Board, Entry, Involved, Journal, SharedUid};
use crate::watch::{Keeper, View, follow_objects};
use crate::{Options, lock};

/// Binds have a lane of their own, so that no other call is ever ahead of one.
const BINDS_AT_ONCE: usize = 48;
const OTHERS_AT_ONCE: usize = 32;
/// A forecast that the planner is too busy to take is repeated later.
const PLANNER_PATIENCE: Duration = Duration::from_secs(1);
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
    binds: Semaphore,
    others: Semaphore,
    journal: Journal,
    board: Arc<Board>,
}

/// How well each kind is seen.
#[derive(Default)]
struct Views {
    /// Those without which nothing is done.
    vital: Vec<View>,
    kubevirt: Vec<View>,
}

/// Serves pools from the moment that their CRDs exist. Returns only if a part has crashed.
pub async fn serve(api: Api, options: &Options, board: Arc<Board>, engine: Option<Inbox>) {
    if options.settings.dry_run {
        return std::future::pending().await;
    }
    let mut tasks = JoinSet::new();
    let settings = bellows_pools::Settings {
        network: options.sandbox_network.clone(),
        seed: options.settings.seed,
    };
    let world = Arc::new(World {
        pools: Mutex::new(Pools::new(settings)),
        clock: Mutex::new(Clock::new()),
        stirred: Notify::new(),
        is_needed: watch::Sender::new(false),
        binds: Semaphore::new(BINDS_AT_ONCE),
        others: Semaphore::new(OTHERS_AT_ONCE),
        journal: Journal::start(Some(&api), &mut tasks),
        board,
        api,
    });
    let views = start_watches(&world, options, &mut tasks);
    tasks.spawn(plan(world, views, engine));
    tasks.join_next().await;
}

fn start_watches(world: &Arc<World>, options: &Options, tasks: &mut JoinSet<()>) -> Views {
    let mut views = Views::default();
    let keeper = |kind| Objects { world: world.clone(), kind };
    let pools = View::new(resource(Kind::Pool));
    tasks.spawn(follow_objects(world.api.clone(), pools.clone(), keeper(Kind::Pool)));
    // A cluster without the CRDs is asked about one of them only.
    for kind in [Kind::Template, Kind::Sandbox, Kind::Claim] {
        let (view, mut sight) = (View::new(resource(kind)), pools.subscribe());
        let watch = follow_objects(world.api.clone(), view.clone(), keeper(kind));
        tasks.spawn(async move {
            let _ = sight.wait_for(|sight| *sight == Sight::Live).await;
            watch.await;
        });
        views.vital.push(view);
    }
    views.vital.push(pools);

    let shields = options.sandbox_network.as_ref().map(|_| Kind::NetworkPolicy);
    for kind in [Kind::Pod, Kind::Vm, Kind::Vmi].into_iter().chain(shields) {
        let view = View::new(resource(kind)).with_label(osgym::SANDBOX_LABEL);
        tasks.spawn(world.follow_when_needed(&view, keeper(kind)));
        let is_kubevirts = matches!(kind, Kind::Vm | Kind::Vmi);
        if is_kubevirts { &mut views.kubevirt } else { &mut views.vital }.push(view);
    }
    let nodes = View::new(Resource::NODES);
    let hosts = Hosts { world: world.clone(), rules: options.settings.nodes.clone() };
    tasks.spawn(world.follow_when_needed(&nodes, hosts));
    views.vital.push(nodes);
    views
}

impl Views {
    fn are_current(&self) -> bool {
        self.vital.iter().all(|view| view.sight() == Sight::Live)
    }

    fn hypervisor(&self) -> Hypervisor {
        match self.kubevirt.iter().find_map(|view| view.check().err()) {
            Some(trouble) => Hypervisor::Unseen(trouble),
            None if self.kubevirt.iter().any(|view| view.sight() == Sight::Absent) => {
                Hypervisor::Absent
            }
            None => Hypervisor::Seen,
        }
    }
}

/// Plans after every change and at every deadline, for as long as the watches are current.
async fn plan(world: Arc<World>, views: Views, engine: Option<Inbox>) {
    let mut sights: Vec<_> =
        views.vital.iter().chain(&views.kubevirt).map(View::subscribe).collect();
    let mut calls = JoinSet::new();
    loop {
        let mut rest = LONGEST_SLEEP;
        if views.are_current() {
            let (now, planned_at) = (world.now(), Instant::now());
            let (plan, due) = world.plan(views.hypervisor(), now);
            rest = due.map_or(rest, |due| due.since(now).min(rest));
            for (pool, forecast) in plan.forecasts {
                let Some(engine) = &engine else { break };
                let sender = bellows_model::Key::new(pool.namespace, format!("pool {}", pool.name));
                let _ =
                    timeout(PLANNER_PATIENCE, engine.tell(Event::Forecast(sender, forecast))).await;
            }
            let checks = Arc::new(Checks::default());
            for job in plan.jobs {
                calls.spawn(world.clone().run(job, checks.clone(), planned_at));
            }
        }
        let sighted = select_all(sights.iter_mut().map(|sight| Box::pin(sight.changed())));
        tokio::select! {
            () = world.stirred.notified() => {}
            () = sleep(rest) => {}
            _ = sighted => {}
        }
        // A job that crashed would never be answered.
        if std::iter::from_fn(|| calls.try_join_next()).any(|ended| ended.is_err()) {
            return;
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

    fn follow_when_needed<K: Keeper>(
        &self,
        view: &View,
        keeper: K,
    ) -> impl Future<Output = ()> + use<K> {
        let watch = follow_objects(self.api.clone(), view.clone(), keeper);
        let mut is_needed = self.is_needed.subscribe();
        async move {
            let _ = is_needed.wait_for(|is_needed| *is_needed).await;
            watch.await;
        }
    }

    fn plan(&self, hypervisor: Hypervisor, now: Time) -> (bellows_pools::Plan, Option<Time>) {
        let mut pools = lock(&self.pools);
        pools.set_hypervisor(hypervisor);
        let plan = pools.plan(now);
        self.board.pools().show(pools.gauges());
        (plan, pools.due())
    }

    async fn run(self: Arc<Self>, job: Job, checks: Arc<Checks>, planned_at: Instant) {
        let lane = if job.serves.is_some() { &self.binds } else { &self.others };
        let place = lane.acquire().await;
        let api = if job.serves.is_some() { self.api.clone() } else { self.api.in_background() };
        let failure = perform(&api, &job, &checks).await.err();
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

fn involved(job: &Job, object: &bellows_pools::Version) -> Involved {
    let identity = identity(object.kind);
    Involved {
        api_version: identity.api_version(),
        kind: identity.kind,
        key: bellows_model::Key::new(job.namespace.clone(), object.name.clone()),
        uid: SharedUid::known(&object.uid),
    }
}
