//! What the leader starts, and the order in which it ends.

use std::future::pending;
use std::sync::Arc;

use bellows_cloud::Provider;
use bellows_engine::Event;
use bellows_model::Key;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::signals::Stop;
use super::{PARTING_DEADLINE, persist};
use crate::api::{Api, Fence};
use crate::calls::{Cloud, Dispatcher, Hintable, Hinter, Means, report_buffers};
use crate::inbox::{Inbox, Input};
use crate::pauses::{PAUSE_CONFIG_MAP, PauseReader};
use crate::priorities::{PRIORITY_CONFIG_MAP, PriorityReader};
use crate::report::{Board, ConfigMaps, Notifier, Publisher, write_statuses};
use crate::store::{Store, StoreError};
use crate::watch::{follow_config_map, follow_kinds};
use crate::{Error, Options, apps, driver, pools, replicas};

pub struct Leader {
    pub options: Options,
    pub api: Api,
    pub fence: Fence,
    pub board: Arc<Board>,
    pub inbox: Inbox,
    pub stop: Stop,
}

impl Leader {
    pub async fn lead(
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
