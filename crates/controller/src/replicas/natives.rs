//! Native HorizontalPodAutoscalers: what they drive, and where their climbs will lead.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_api::autoscaler::{Autoscaler, Status};
use bellows_ingest::read_member;
use bellows_model::{Forecast, Key, Member, Name, Selector, Time};
use bellows_replicas::{Driver, DriverKind, Rules, TargetId, forecast_native};
use futures::future::join_all;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::shared::Shared;
use super::{Herald, World};
use crate::api::{ApiError, Complaint, Resource};
use crate::lock;
use crate::watch::Keeper;

/// How long after a failure the selector of an HPA's target is asked for again.
const SELECTOR_RETRY: Duration = Duration::from_secs(60);
/// How long a pass waits for those selectors.
const SELECTOR_PATIENCE: Duration = Duration::from_secs(2);

type Climbing = Arc<(Rules, Status)>;

pub struct Natives {
    world: Arc<World>,
    targets: HashMap<Key, TargetId>,
    /// Dropping a sender withdraws its forecast.
    climbs: HashMap<Key, watch::Sender<Climbing>>,
    tasks: JoinSet<()>,
    complaint: Arc<Complaint>,
}

fn driver(key: &Key) -> Driver {
    Driver { kind: DriverKind::HorizontalPodAutoscaler, key: key.clone() }
}

impl Natives {
    pub fn new(world: Arc<World>) -> Self {
        let (targets, climbs, tasks, complaint) = Default::default();
        Self { world, targets, climbs, tasks, complaint }
    }

    fn climb_of(&self, hpa: Autoscaler) -> Option<Climbing> {
        let status = hpa.status.filter(|_| self.world.planner.is_some())?;
        let rules = Rules::compile(&hpa.spec, &self.world.defaults).ok()?;
        rules.is_climbing_natively(&status, self.world.now()).then(|| Arc::new((rules, status)))
    }
}

impl Keeper for Natives {
    const LOSS: &'static str =
        "no machine is ordered ahead of an HPA's climb, and Autoscalers change nothing";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        while self.tasks.try_join_next().is_some() {}
        let hpa = bellows_ingest::read_hpa(json).map_err(|error| error.to_string())?;
        let key = Key::new(hpa.metadata.namespace.as_str(), hpa.metadata.name.as_str());
        let (target, version) =
            (TargetId::of(&hpa.spec.scale_target_ref), hpa.metadata.resource_version.clone());
        let created = hpa.metadata.creation_timestamp.map_or(Time::default(), |at| at.0.into());
        let desired = hpa.status.as_ref().and_then(|status| status.desired_replicas);
        lock(&self.world.drivers).apply(driver(&key), target.clone(), created, desired);
        if self.targets.insert(key.clone(), target.clone()).as_ref() != Some(&target) {
            lock(&self.world.native_selectors.unknown).insert(key.clone(), target);
        }
        match (self.climb_of(hpa), self.climbs.get(&key)) {
            (None, _) => drop(self.climbs.remove(&key)),
            (Some(climb), Some(known)) => drop(known.send_replace(climb)),
            (Some(climb), None) => {
                let (sender, climbs) = watch::channel(climb);
                let (world, complaint) = (self.world.clone(), self.complaint.clone());
                self.tasks.spawn(look_ahead(world, driver(&key), climbs, complaint));
                self.climbs.insert(key.clone(), sender);
            }
        }
        Ok((key, version))
    }

    fn remove(&mut self, key: &Key) {
        self.targets.remove(key);
        self.climbs.remove(key);
        lock(&self.world.native_selectors.unknown).remove(key);
        lock(&self.world.drivers).remove(&driver(key));
    }
}

/// Keeps the planner told of one HPA's climb, for as long as its status shows one.
async fn look_ahead(
    world: Arc<World>,
    driver: Driver,
    mut climbs: watch::Receiver<Climbing>,
    complaint: Arc<Complaint>,
) {
    let mut herald = Herald::default();
    loop {
        let climb = climbs.borrow_and_update().clone();
        let forecast = forecast(&world, &driver.key.namespace, &climb).await;
        complaint.note("cannot look ahead of an HPA", &forecast);
        herald.tell(&world, &driver, forecast.ok().flatten()).await;
        if let Ok(Err(_)) = timeout(climb.0.sync_period, climbs.changed()).await {
            return herald.tell(&world, &driver, None).await;
        }
    }
}

/// Climbs are rare, so the pods are listed for each and need no watch.
async fn forecast(
    world: &World,
    namespace: &str,
    climb: &Climbing,
) -> Result<Option<Forecast>, String> {
    let (rules, status) = &**climb;
    if !rules.is_climbing_natively(status, world.now()) {
        return Ok(None);
    }
    let scale = world.targets.read(namespace, &rules.target).await?;
    let Ok(selector) = scale.pods() else { return Ok(None) };
    let mut pods = Vec::new();
    let query = Resource::PODS.select(namespace, "").labelled(&selector);
    let listed = world.api.for_each(&query, |json| {
        pods.push(read_member(json).map_err(ApiError::malformed)?.2);
        Ok(())
    });
    listed.await.map_err(|error| error.to_string())?;
    let pods: Vec<&Member> = pods.iter().collect();
    Ok(forecast_native(rules, status, namespace, &scale, &pods, world.now()))
}

/// The selectors of HPAs' targets, which are read only where an Autoscaler could overlap them.
pub struct Selectors {
    unknown: Mutex<BTreeMap<Key, TargetId>>,
    reads: Shared<(Name, TargetId), Option<Selector>>,
}

impl Default for Selectors {
    fn default() -> Self {
        Self { unknown: Mutex::default(), reads: Shared::new(SELECTOR_RETRY) }
    }
}

impl World {
    pub(super) async fn learn_native_selectors(&self, namespace: &Name) {
        let Selectors { unknown, reads } = &self.native_selectors;
        let wanted: Vec<(Key, TargetId)> = lock(unknown)
            .range(Key::new(namespace.clone(), "")..)
            .take_while(|(key, _)| key.namespace == *namespace)
            .map(|(key, target)| (key.clone(), target.clone()))
            .collect();
        let learn = wanted.iter().map(|(key, target)| async move {
            let read = async { self.targets.read(namespace, target).await.ok()?.pods().ok() };
            let selector =
                reads.get((namespace.clone(), target.clone()), SELECTOR_RETRY, read).await;
            let mut unknown = lock(unknown);
            if selector.is_some() && unknown.get(key) == Some(target) {
                unknown.remove(key);
                lock(&self.drivers).set_selector(&driver(key), selector);
            }
        });
        let _ = timeout(SELECTOR_PATIENCE, join_all(learn)).await;
    }
}
