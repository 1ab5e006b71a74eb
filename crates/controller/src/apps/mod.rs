//! Runs BkApps.
//!
//! ```text
//! watches --> Operator (behind a lock) --plan--> jobs --> calls --> API server
//!                ^------------------ answers ---------------'
//! ```

mod calls;
mod watches;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_apps::operator::{Failure, Job, Notice, Operator, Target};
use bellows_model::Time;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::watches::{Views, start_watches};
use crate::api::Api;
use crate::clock::Clock;
use crate::report::{Board, Entry, Involved, Journal, SharedUid};
use crate::watch::await_news;
use crate::window::AppRow;
use crate::{Options, guarded, lock};

const CALLS_AT_ONCE: usize = 16;
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// What the watches, the planning loop and the calls share.
struct World {
    api: Api,
    operator: Mutex<Operator>,
    clock: Mutex<Clock>,
    stirred: Notify,
    /// Whether there has been an app or a service. Until then, no Secret or workload is watched.
    is_needed: watch::Sender<bool>,
    lane: Semaphore,
    journal: Journal,
}

/// Serves apps from the moment that their CRD exists. Returns only if a part has crashed.
pub async fn serve(api: Api, options: &Options, board: Arc<Board>) {
    if options.settings.dry_run {
        return std::future::pending().await;
    }
    let mut tasks = JoinSet::new();
    let world = Arc::new(World {
        operator: Mutex::new(Operator::new(options.apps.clone())),
        clock: Mutex::new(Clock::new()),
        stirred: Notify::new(),
        is_needed: watch::Sender::new(false),
        lane: Semaphore::new(CALLS_AT_ONCE),
        journal: Journal::start(Some(&api), board.clone(), &mut tasks),
        api: api.in_background(),
    });
    board
        .lookout
        .list_from("apps", &world, |it| lock(&it.operator).apps().map(AppRow::new).collect());
    let views = start_watches(&world, &api, &mut tasks);
    tasks.spawn(plan(world, views));
    tasks.join_next().await;
}

/// Plans after every change and at every deadline, for as long as the watches are current.
async fn plan(world: Arc<World>, views: Views) {
    let mut sights = views.subscribe();
    let mut calls = JoinSet::new();
    loop {
        let (began, mut rest) = (Instant::now(), LONGEST_SLEEP);
        if let Some((jobs, due)) = world.plan(&views) {
            for job in jobs {
                calls.spawn(world.clone().run(job));
            }
            // Back to back, plans would keep the watches and the answers from the lock.
            sleep(began.elapsed()).await;
            rest = due.map_or(rest, |due| due.since(world.now()).min(rest));
        }
        await_news(&world.stirred, &mut sights, rest).await;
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

    fn change<T>(&self, change: impl FnOnce(&mut Operator) -> T) -> T {
        let result = change(&mut lock(&self.operator));
        self.stirred.notify_one();
        result
    }

    /// The calls to make and when the next plan is due, unless a watch is not current.
    fn plan(&self, views: &Views) -> Option<(Vec<Job>, Option<Time>)> {
        // The lock comes first, so that no list can begin to change the objects after the check.
        let mut operator = lock(&self.operator);
        if !views.are_current(*self.is_needed.borrow()) {
            return None;
        }
        operator.set_no_autoscalers(views.no_autoscalers());
        let jobs = operator.plan_guarded(self.now(), |app, look| {
            guarded(format_args!("serving BkApp {app}"), look).is_some()
        });
        Some((jobs, operator.due()))
    }

    async fn run(self: Arc<Self>, job: Job) {
        let place = self.lane.acquire().await;
        let outcome = calls::perform(&self.api, &job).await;
        drop(place);
        let now = self.now();
        self.change(|it| it.answer(&job, outcome.as_ref().map(Option::as_deref), now));
        match (outcome, job.notice) {
            (Ok(_), Some(notice)) => self.tell(notice),
            (Err(Failure::Refused(message) | Failure::Doubtful(message)), _) => {
                let Target { kind, key } = job.target;
                let message = message.replace(char::is_control, " ");
                tracing::warn!("cannot write {} {key}: {message}", kind.identity().kind);
            }
            (Ok(_), None) | (Err(Failure::Conflict), _) => {}
        }
    }

    fn tell(&self, Notice { about, uid, reason, message, is_warning }: Notice) {
        let identity = about.kind.identity();
        let involved = Involved {
            api_version: identity.api_version(),
            kind: identity.kind,
            key: about.key,
            uid: SharedUid::known(&uid),
        };
        self.journal.deed(&involved, Entry { reason: reason.into(), is_warning, message });
    }
}
