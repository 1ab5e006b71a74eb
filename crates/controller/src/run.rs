//! A replica's life: listen, reach the cluster, win the Lease, lead, and leave cleanly.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bellows_cloud::Provider;
use bellows_engine::Event;
use bellows_model::Key;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::api::{Api, ApiError, Backoff, Complaint, Fence, ServerVersion};
use crate::calls::{Cloud, Dispatcher, Hintable, Hinter, Means, report_buffers};
use crate::inbox::{Inbox, Input};
use crate::lease::Elector;
use crate::pauses::{PAUSE_CONFIG_MAP, PauseReader};
use crate::priorities::{PRIORITY_CONFIG_MAP, PriorityReader};
use crate::report::{Board, ConfigMaps, Notifier, Publisher, listen, write_statuses};
use crate::store::{Store, StoreError};
use crate::watch::{follow_config_map, follow_kinds};
use crate::window::Role;
use crate::{Error, Options, Window, apps, driver, pools, replicas};

/// How long each of the last steps may take. With the engine's 20 s they fit a pod's usual 30 s.
const PARTING_DEADLINE: Duration = Duration::from_secs(3);

/// Ready from the moment that the program is asked to end.
type Stop = Shared<BoxFuture<'static, ()>>;

/// Runs until SIGTERM or SIGINT. Without a provider, no node is scaled.
pub async fn run(
    options: Options,
    provider: Option<Arc<dyn Provider>>,
    window: Window,
) -> Result<(), Error> {
    let board = window.board;
    let stop = stop_signal().map_err(|it| Error::failed(format!("cannot catch signals: {it}")))?;
    let mut listener = JoinSet::new();
    listener.spawn(listen(options.address, board.clone()).await?);
    let api = Api::connect(&options.connection).await?;

    let dry_run = options.settings.dry_run;
    let election = options.election.clone().filter(|_| !dry_run);
    let fence = if dry_run || election.is_some() { Fence::closed() } else { Fence::open() };
    let mut elector = election.map(|it| Elector::new(&api, it, fence.clone())).transpose()?;
    tokio::select! {
        ready = become_leader(&api, elector.as_mut(), &board) => ready?,
        () = stop.clone() => return Ok(()),
    }

    board.lookout.set_role(Role::Leader { scales_nodes: provider.is_some() });
    let (inbox, inputs) = Inbox::new();
    let api = api.behind(fence.clone());
    let leader = Leader { options, api, fence: fence.clone(), board, inbox: inbox.clone(), stop };
    let result = tokio::select! {
        result = leader.lead(provider, inputs) => result,
        lost = hold(elector.as_mut()) => Err(lost),
    };
    fence.close();
    if result.is_err() {
        // Calls may still be in flight, so the Lease is left to expire.
        inbox.send(Input::Abort(Error::failed("the leader has stopped"))).await;
    } else if let Some(elector) = &mut elector {
        let _ = timeout(PARTING_DEADLINE, elector.release()).await;
    }
    result
}

async fn become_leader(
    api: &Api,
    elector: Option<&mut Elector>,
    board: &Board,
) -> Result<(), Error> {
    let version: ServerVersion = persist(board, "the version", || api.get("/version")).await;
    version.check()?;
    tracing::info!("connected to Kubernetes {}", version.name);
    if let Some(elector) = elector {
        let waiting = |leader| match leader {
            Ok(leader) => {
                board.stand_by();
                board.lookout.set_role(Role::Standby { leader });
            }
            Err(trouble) => board.set_trouble(trouble),
        };
        elector.acquire(waiting).await;
    }
    board.lead();
    Ok(())
}

async fn hold(elector: Option<&mut Elector>) -> Error {
    match elector {
        Some(elector) => elector.hold().await,
        None => pending().await,
    }
}

/// Reads something that the start cannot do without, for as long as it takes.
async fn persist<T, F>(board: &Board, what: &str, read: impl Fn() -> F) -> T
where
    F: Future<Output = Result<T, ApiError>>,
{
    let (mut backoff, complaint) = (Backoff::new(), Complaint::default());
    loop {
        match read().await {
            Ok(value) => return value,
            Err(error) => {
                complaint.raise(format_args!("waiting to read {what}: {error}"));
                board.set_trouble(format!("cannot read {what}: {error}"));
            }
        }
        backoff.wait().await;
    }
}

struct Leader {
    options: Options,
    api: Api,
    fence: Fence,
    board: Arc<Board>,
    inbox: Inbox,
    stop: Stop,
}

impl Leader {
    async fn lead(
        &self,
        provider: Option<Arc<dyn Provider>>,
        inputs: mpsc::Receiver<Input>,
    ) -> Result<(), Error> {
        let engine = provider.is_some().then(|| self.inbox.clone());
        let pools =
            pools::serve(self.api.clone(), &self.options, self.board.clone(), engine.clone());
        let apps = apps::serve(self.api.clone(), &self.options, self.board.clone());
        let replicas = replicas::serve(self.api.clone(), &self.options, self.board.clone(), engine);
        let on = self.options.controllers;
        tokio::select! {
            ended = self.scale_nodes(provider, inputs) => ended,
            () = apps, if on.apps => Err(Error::failed("the controller of apps crashed")),
            () = pools, if on.pools => Err(Error::failed("the controller of pools crashed")),
            () = replicas, if on.autoscalers => {
                Err(Error::failed("the controller of Autoscalers crashed"))
            }
        }
    }

    async fn scale_nodes(
        &self,
        provider: Option<Arc<dyn Provider>>,
        inputs: mpsc::Receiver<Input>,
    ) -> Result<(), Error> {
        let Some(provider) = provider else {
            tracing::info!("there is no cloud provider, so no node is scaled");
            self.board.stand_by();
            self.stop.clone().await;
            return Ok(());
        };
        let maps = ConfigMaps::new(&self.options.namespace, &self.options.status_name);
        let store = tokio::select! {
            store = self.open_store(&maps) => store,
            () = self.stop.clone() => return Ok(()),
        };
        let stored = store.as_ref().and_then(Store::state).map(String::from);
        let earlier = store.as_ref().and_then(Store::publication);
        let flags = self.options.public_flags.clone();
        let publisher = Arc::new(Mutex::new(Publisher::new(self.board.clone(), flags, earlier)));
        let store = store.map(|store| Arc::new(Mutex::new(store)));

        let hintable = Hintable::default();
        let mut services = self.start_watches(&maps, &hintable);
        if let Some(store) = store.clone().filter(|_| self.options.write_status) {
            let period = self.options.settings.upkeep.scan_interval;
            services.spawn(write_statuses(
                self.board.clone(),
                publisher.clone(),
                store,
                period,
                self.inbox.clone(),
            ));
        }
        let means = Means {
            api: self.api.clone(),
            cloud: Cloud::new(provider, self.fence.clone()),
            store: store.clone(),
            hinter: Hinter::new(self.api.in_background(), hintable),
            cordons: self.options.settings.removal.cordon,
            inbox: self.inbox.clone(),
        };
        let (dispatcher, writers) = self.start_writers(means, &maps);
        let settings = self.options.settings.clone();
        let ended = driver::start(settings, stored, inputs, dispatcher, self.board.clone())?;

        tokio::select! {
            ended = ended => ended.map_err(|_| Error::failed("the engine crashed"))??,
            _ = services.join_next() => return Err(Error::failed("a watch or the status crashed")),
            never = self.pass_on_stop() => match never {},
        }
        services.shutdown().await;
        // The queues closed with the engine, so each writer ends once its own is empty.
        let _ = timeout(PARTING_DEADLINE, writers.join_all()).await;
        if let Some(store) = store {
            let close = self.close_store(&store, &publisher);
            if let Ok(Err(error)) = timeout(PARTING_DEADLINE, close).await {
                tracing::warn!("{error}");
            }
        }
        Ok(())
    }

    /// Leaves the journal to the next leader. Without one, nothing is left behind.
    async fn close_store(
        &self,
        store: &Mutex<Store>,
        publisher: &Mutex<Publisher>,
    ) -> Result<(), StoreError> {
        let mut store = store.lock().await;
        if self.options.write_status && !self.board.decisions().is_empty() {
            return store.write_report(publisher.lock().await.packed().await.as_deref()).await;
        }
        store.close(self.options.write_status).await
    }

    async fn open_store(&self, maps: &ConfigMaps) -> Option<Store> {
        if self.options.settings.dry_run {
            return None;
        }
        let open = || Store::open(self.api.clone(), maps.status.clone(), maps.status_uid.clone());
        Some(persist(&self.board, &format!("ConfigMap {}", maps.status), open).await)
    }

    fn start_watches(&self, maps: &ConfigMaps, hintable: &Hintable) -> JoinSet<()> {
        let (api, inbox) = (|| self.api.clone(), || self.inbox.clone());
        let key = |name| Key::new(self.options.namespace.as_str(), name);
        let priorities = PriorityReader(maps.priorities_uid.clone());
        let mut watches = JoinSet::new();
        watches.spawn(follow_kinds(
            api(),
            self.options.settings.clone(),
            inbox(),
            hintable.clone(),
        ));
        watches.spawn(follow_config_map(api(), key(PAUSE_CONFIG_MAP), PauseReader, inbox()));
        watches.spawn(follow_config_map(api(), key(PRIORITY_CONFIG_MAP), priorities, inbox()));
        watches
    }

    /// Starts the tasks for writes that get no answer: events, and the status of buffers.
    fn start_writers(&self, means: Means, maps: &ConfigMaps) -> (Dispatcher, JoinSet<()>) {
        let (mut writers, mut notifier) = (JoinSet::new(), Notifier::new(self.board.clone()));
        let mut buffers = None;
        if !self.options.settings.dry_run {
            let api = self.api.in_background();
            let keeps_duplicates = self.options.record_duplicated_events;
            notifier.record_events(&mut writers, &api, maps, keeps_duplicates);
            let (sender, reports) = mpsc::unbounded_channel();
            writers.spawn(report_buffers(api, reports));
            buffers = Some(sender);
        }
        (Dispatcher::new(means, notifier, buffers), writers)
    }

    async fn pass_on_stop(&self) -> std::convert::Infallible {
        self.stop.clone().await;
        tracing::info!("shutting down");
        self.inbox.tell(Event::Shutdown).await;
        pending().await
    }
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<Stop> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let either = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    Ok(either.boxed().shared())
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<Stop> {
    Ok(tokio::signal::ctrl_c().map(drop).boxed().shared())
}
