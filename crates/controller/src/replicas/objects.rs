//! Gives each Autoscaler a task, and tells that task of every new spec.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::autoscaler::{Mode, Spec};
use bellows_model::{Key, Time};
use bellows_replicas::{Driver, DriverKind, Rules, SpecError, TargetId};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::World;
use super::pass::{Orders, Worker};
use crate::api::Bucket;
use crate::lock;
use crate::watch::Keeper;

/// Objects that appear together are started at this rate, and so stay spread over their period.
const STARTS_A_SECOND: f64 = 100.0;
const STARTS_AT_ONCE: u32 = 50;

pub struct Objects {
    world: Arc<World>,
    running: HashMap<Key, Running>,
    tasks: JoinSet<()>,
    starts: Bucket,
}

/// Dropping it ends the task.
struct Running {
    uid: String,
    orders: watch::Sender<Arc<Orders>>,
}

/// An Autoscaler whose spec is read only if it has changed.
#[derive(Deserialize)]
struct Envelope<'a> {
    metadata: Metadata,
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
        let starts = Bucket::new(STARTS_A_SECOND, STARTS_AT_ONCE);
        Self { world, running: HashMap::new(), tasks: JoinSet::new(), starts }
    }

    /// Reads a new spec, and tells the other Autoscalers what it claims.
    fn take_spec(&self, key: &Key, object: &Envelope<'_>) -> Arc<Orders> {
        let created = object.metadata.creation_timestamp.map_or(Time::default(), |at| at.0.into());
        let spec = serde_json::from_str::<Spec>(object.spec.get()).map_err(|error| {
            SpecError::new("spec", format!("{error}; install the CRDs that `bellows crds` prints"))
        });
        // A spec with a mistake keeps its claim, so that a typo hands the target to nobody else.
        match spec.as_ref().ok().filter(|spec| spec.mode != Some(Mode::Shadow)) {
            Some(spec) => {
                let target = TargetId::of(&spec.scale_target_ref);
                lock(&self.world.drivers).apply(driver(key), target, created, None);
            }
            None => lock(&self.world.drivers).remove(&driver(key)),
        }
        let rules = spec.and_then(|spec| Rules::compile(&spec, &self.world.defaults));
        let rules =
            rules.map(|rules| if self.world.is_dry_run { rules.in_shadow() } else { rules });
        Arc::new(Orders { rules, generation: object.metadata.generation, created })
    }

    fn start(&mut self, key: &Key, object: &Envelope<'_>) {
        self.world.is_needed.send_replace(true);
        let orders = self.take_spec(key, object);
        let period = orders.period(&self.world).as_millis().max(1);
        let delay = self.starts.reserve(Instant::now()).as_millis() % period;
        let delay = Duration::from_millis(u64::try_from(delay).unwrap_or(0));
        let status = object.status.and_then(|status| {
            let complain = |error: &_| tracing::warn!("Autoscaler {key} starts afresh: {error}");
            serde_json::from_str(status.get()).inspect_err(complain).ok()
        });
        let (uid, (orders, inbox)) = (object.metadata.uid.clone(), watch::channel(orders));
        let worker = Worker::new(self.world.clone(), driver(key), &uid, inbox, status);
        self.tasks.spawn(worker.run(delay));
        self.running.insert(key.clone(), Running { uid, orders });
    }
}

impl Keeper for Objects {
    const LOSS: &'static str = "Autoscalers are not served";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        while self.tasks.try_join_next().is_some() {}
        let object: Envelope = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let Metadata { namespace, name, uid, generation, .. } = &object.metadata;
        let key = Key::new(namespace.as_str(), name.as_str());
        match self.running.get(&key).filter(|running| running.uid == *uid) {
            _ if object.metadata.deletion_timestamp.is_some() => self.remove(&key),
            Some(running) if running.orders.borrow().generation == *generation => {}
            Some(running) => drop(running.orders.send_replace(self.take_spec(&key, &object))),
            None => self.start(&key, &object),
        }
        Ok((key, object.metadata.resource_version))
    }

    fn remove(&mut self, key: &Key) {
        self.running.remove(key);
        lock(&self.world.drivers).remove(&driver(key));
    }
}
