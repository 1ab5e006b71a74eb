//! One Autoscaler's task: a pass at every period, and at once after a change of its spec.

use std::sync::Arc;
use std::time::Duration;

use bellows_api::autoscaler::{IDENTITY, Status};
use bellows_model::{Forecast, Member, Time};
use bellows_replicas::{Driver, Outcome, Reason, Rules, Scale, Scaler, Scene, SpecError, Write};
use futures::future::join_all;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::sources::Reply;
use super::{Herald, World, contained};
use crate::lock;
use crate::report::{Entry, Involved, SharedUid};

/// How long what has been read may wait for a list that has begun meanwhile.
const RELIST_PATIENCE: Duration = Duration::from_secs(5);

/// One generation of a spec.
pub struct Orders {
    pub rules: Result<Rules, SpecError>,
    pub generation: Option<i64>,
    pub created: Time,
}

impl Orders {
    pub fn period(&self, world: &World) -> Duration {
        self.rules.as_ref().map_or(world.defaults.sync_period, |rules| rules.sync_period)
    }
}

pub struct Worker {
    world: Arc<World>,
    driver: Driver,
    uid: String,
    orders: watch::Receiver<Arc<Orders>>,
    scaler: Scaler,
    /// The status that the API server holds.
    stored: Option<Status>,
    herald: Herald,
    /// When the next pass is.
    due: Instant,
}

/// The spec has changed or the object has gone, so the pass in hand no longer counts.
struct Superseded;

impl Worker {
    pub fn new(
        world: Arc<World>,
        driver: Driver,
        uid: &str,
        orders: watch::Receiver<Arc<Orders>>,
        stored: Option<Status>,
    ) -> Self {
        let (scaler, herald) = (Scaler::new(stored.clone()), Herald::default());
        Self { world, driver, uid: uid.into(), orders, scaler, stored, herald, due: Instant::now() }
    }

    /// Runs until the object is deleted.
    pub async fn run(mut self) {
        // All that were listed together wait for the same lists, and only then spread out.
        let _ = self.world.check_sight().await;
        let period = self.orders.borrow().period(&self.world);
        self.due = lock(&self.world.starts).first_pass(period, Instant::now());
        loop {
            tokio::select! {
                biased;
                changed = self.orders.changed() => match changed {
                    Ok(()) => self.due = Instant::now(),
                    Err(_) => break,
                },
                () = sleep_until(self.due) => {}
            }
            // Boxed, so that a task at rest holds none of a pass's memory.
            if Box::pin(contained(self.take_turn())).await.is_none() {
                let message = "a pass crashed, and is tried again; please report the log".into();
                let entry = Entry { reason: "PassCrashed".into(), is_warning: true, message };
                self.world.journal.finding(&self.involved(), entry);
            }
        }
        self.world.board.autoscalers().forget(&self.driver.key);
        self.herald.tell(&self.world, &self.driver, None).await;
    }

    async fn take_turn(&mut self) {
        let orders = self.orders.borrow_and_update().clone();
        let (was_due, period) = (self.due, orders.period(&self.world));
        self.due += period;
        let forecast = match &orders.rules {
            Ok(rules) => match self.pass(rules, &orders).await {
                Ok(forecast) => forecast,
                Err(Superseded) => return,
            },
            Err(error) => {
                self.scaler.refuse(error.clone(), self.world.now());
                None
            }
        };
        self.herald.tell(&self.world, &self.driver, forecast).await;
        for reason in self.scaler.take_events() {
            self.record(&reason);
        }
        let _ = self.store_status(&orders).await;
        self.world.board.autoscalers().record_pass(was_due.elapsed());
        self.due = self.due.max(Instant::now());
    }

    async fn pass(
        &mut self,
        rules: &Rules,
        orders: &Orders,
    ) -> Result<Option<Forecast>, Superseded> {
        let (world, namespace) = (self.world.clone(), self.driver.key.namespace.clone());
        // A new spec, such as a pause, does not wait for a source that hangs.
        let mut later_orders = self.orders.clone();
        let read = tokio::select! {
            read = self.read(rules) => read,
            _ = later_orders.changed() => return Err(Superseded),
        };
        let (scale, replies) = match read {
            Ok(read) => read,
            Err(reason) => {
                self.scaler.stall(rules, reason, world.now());
                return Ok(None);
            }
        };
        self.check_orders()?;
        if let Some(write) = self.decide(rules, orders, &scale, &replies) {
            self.store_intent(orders).await?;
            self.check_orders()?;
            let outcome = world.targets.write(&namespace, &rules.target, write.to).await;
            if outcome == Outcome::Done {
                world.board.autoscalers().record_rescale();
            }
            self.scaler.written(rules, write, outcome, world.now());
            // A policy whose period is the sync period must have run out by the next pass.
            self.due = Instant::now() + rules.sync_period;
        }
        Ok(self.scaler.forecast(rules, &namespace, &scale, world.now()))
    }

    async fn read(&self, rules: &Rules) -> Result<(Scale, Vec<Option<Reply>>), Reason> {
        let (world, namespace) = (&self.world, &self.driver.key.namespace);
        // A long list is waited for first, so that no count is chosen from old readings.
        world.check_sight().await.map_err(Reason::Blind)?;
        let scale = world.targets.read(namespace, &rules.target).await;
        let scale = scale.map_err(Reason::ScaleUnread)?;
        if let Some(selector) = rules.selector_in_use(&scale) {
            lock(&world.drivers).set_selector(&self.driver, Some(selector));
        }

        let (queries, max_age) = (rules.queries(&scale), rules.sync_period / 3);
        let reads = queries.iter().map(|query| async move {
            Some(world.sources.read(namespace, query.as_ref()?, max_age).await)
        });
        let replies = join_all(reads).await;
        world.learn_native_selectors(namespace).await;
        let sight = timeout(RELIST_PATIENCE, world.check_sight()).await;
        let sight = sight.unwrap_or_else(|_| Err("the cluster is being listed again".to_owned()));
        sight.map_err(Reason::Blind)?;
        Ok((scale, replies))
    }

    fn decide(
        &mut self,
        rules: &Rules,
        orders: &Orders,
        scale: &Scale,
        replies: &[Option<Reply>],
    ) -> Option<Write> {
        let (world, namespace) = (&self.world, &self.driver.key.namespace);
        let selected = scale.pods().map(|pods| lock(&world.roster).select(namespace, &pods));
        let pods = selected.iter().flatten().map(Arc::as_ref);
        let pods: Vec<&Member> = pods.filter(|pod| rules.counts(pod)).collect();
        let neighbours = lock(&world.drivers).around(&self.driver, &rules.target, &pods);
        let answers: Vec<_> = replies
            .iter()
            .map(|reply| reply.as_deref().map(|result| result.as_ref().map_err(String::as_str)))
            .collect();
        let created = orders.created;
        let scene =
            Scene { scale, pods: &pods, answers: &answers, neighbours: &neighbours, created };
        self.scaler.decide(rules, &scene, world.now())
    }

    fn check_orders(&self) -> Result<(), Superseded> {
        if self.orders.has_changed().unwrap_or(true) { Err(Superseded) } else { Ok(()) }
    }

    /// Stores the history alone, so that a crash cannot hide the coming write from the rate limits
    /// and no condition tells of a pass that has not ended.
    async fn store_intent(&mut self, orders: &Orders) -> Result<(), Superseded> {
        let status = self.scaler.status(orders.generation);
        let shown = self.stored.clone().unwrap_or_else(|| status.clone());
        self.store(Status { history: status.history, ..shown }).await
    }

    async fn store_status(&mut self, orders: &Orders) -> Result<(), Superseded> {
        let status = self.scaler.status(orders.generation);
        self.world.board.autoscalers().show(&self.driver.key, &status);
        self.store(status).await
    }

    /// A status that cannot be written stops no scaling, unless that is because the object is gone.
    async fn store(&mut self, status: Status) -> Result<(), Superseded> {
        let key = &self.driver.key;
        if self.world.is_dry_run || self.stored.as_ref() == Some(&status) {
            return Ok(());
        }
        self.stored = None;
        match self.world.targets.write_status(key, &self.uid, &status).await {
            Ok(()) => self.stored = Some(status),
            Err(error) if error.is_not_found() => return Err(Superseded),
            Err(error) => self.record(&Reason::StatusUnwritten(error.to_string())),
        }
        Ok(())
    }

    fn involved(&self) -> Involved {
        Involved {
            api_version: IDENTITY.api_version(),
            kind: IDENTITY.kind,
            key: self.driver.key.clone(),
            uid: SharedUid::known(&self.uid),
        }
    }

    fn record(&self, reason: &Reason) {
        let about = self.involved();
        let (is_warning, message) = (reason.is_warning(), reason.to_string());
        let entry = Entry { reason: reason.event_name().into(), is_warning, message };
        match reason {
            Reason::Rescaled { .. } => self.world.journal.deed(&about, entry),
            _ => self.world.journal.finding(&about, entry),
        }
    }
}
