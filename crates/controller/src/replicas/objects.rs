//! Gives each Autoscaler a task, and tells that task of every new spec.

use std::collections::HashMap;
use std::sync::Arc;

use bellows_api::autoscaler::Spec;
use bellows_model::Key;
use bellows_replicas::{Driver, DriverKind, Rules, SpecError};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::World;
use super::claim::Claim;
use super::pass::{Orders, Worker};
use crate::api::INSTALL_CRDS;
use crate::lock;
use crate::watch::Keeper;

pub struct Objects {
    world: Arc<World>,
    running: HashMap<Key, Running>,
    tasks: JoinSet<()>,
}

/// Dropping it ends the task.
struct Running {
    uid: String,
    orders: watch::Sender<Arc<Orders>>,
}

/// The parts of an Autoscaler that are read only when it is new or its spec has changed.
#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    spec: &'a RawValue,
    #[serde(borrow)]
    status: Option<&'a RawValue>,
}

fn driver(key: &Key) -> Driver {
    Driver { kind: DriverKind::Autoscaler, key: key.clone() }
}

impl Objects {
    pub fn new(world: Arc<World>) -> Self {
        Self { world, running: HashMap::new(), tasks: JoinSet::new() }
    }

    /// Reads a new spec, and tells the other Autoscalers what it claims.
    fn take_spec(&self, claim: &Claim, spec: &RawValue) -> Arc<Orders> {
        let (driver, created) = (driver(&claim.key()), claim.created());
        if claim.is_shadow() {
            lock(&self.world.drivers).remove(&driver);
        } else {
            lock(&self.world.drivers).apply(driver, claim.target(), created, None);
        }
        Arc::new(Orders {
            rules: self.compile(spec),
            generation: claim.metadata.generation,
            created,
        })
    }

    fn compile(&self, spec: &RawValue) -> Result<Rules, SpecError> {
        let spec: Spec = serde_json::from_str(spec.get())
            .map_err(|error| SpecError::new("spec", format!("{error}; {INSTALL_CRDS}")))?;
        let rules = Rules::compile(&spec, &self.world.defaults)?;
        Ok(if self.world.is_dry_run { rules.in_shadow() } else { rules })
    }

    fn start(&mut self, claim: &Claim, object: &Body<'_>) {
        self.world.is_needed.send_replace(true);
        let key = &claim.key();
        let orders = self.take_spec(claim, object.spec);
        let status = object.status.and_then(|status| {
            let complain = |error: &_| tracing::warn!("Autoscaler {key} starts afresh: {error}");
            serde_json::from_str(status.get()).inspect_err(complain).ok()
        });
        let uid = claim.metadata.uid.clone();
        let (orders, inbox) = watch::channel(orders);
        let worker = Worker::new(self.world.clone(), driver(key), &uid, inbox, status);
        self.tasks.spawn(worker.run());
        self.running.insert(key.clone(), Running { uid, orders });
    }
}

impl Keeper for Objects {
    const LOSS: &'static str = "Autoscalers are not served";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        while self.tasks.try_join_next().is_some() {}
        let claim = Claim::read(json)?;
        let (key, metadata) = (claim.key(), &claim.metadata);
        let body = || serde_json::from_str::<Body>(json).map_err(|error| error.to_string());
        let running = self.running.get(&key).filter(|running| running.uid == metadata.uid);
        if metadata.deletion_timestamp.is_some() {
            self.remove(&key);
        } else if let Some(Running { orders, .. }) = running {
            let has_new_spec = orders.borrow().generation != metadata.generation;
            if has_new_spec {
                orders.send_replace(self.take_spec(&claim, body()?.spec));
            }
        } else {
            self.start(&claim, &body()?);
        }
        Ok((key, claim.metadata.resource_version))
    }

    fn remove(&mut self, key: &Key) {
        self.running.remove(key);
        lock(&self.world.drivers).remove(&driver(key));
    }
}
