//! Native HorizontalPodAutoscalers: what they drive, and where their climbs will lead.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_api::autoscaler::Status;
use bellows_ingest::{read_hpa, read_member};
use bellows_model::{Forecast, Key, Member, Name, Selector};
use bellows_replicas::{Driver, DriverKind, Rules, TargetId, forecast_native};
use futures::future::join_all;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::claim::Claim;
use super::{Herald, World, contained};
use crate::api::{ApiError, Complaint, Resource};
use crate::lock;
use crate::shared::Shared;
use crate::watch::Keeper;

/// How long after a failure the selector of an HPA's target is asked for again.
const SELECTOR_RETRY: Duration = Duration::from_secs(60);
/// How long such a selector may take. Silence counts as a failure, so it delays few passes.
const SELECTOR_PATIENCE: Duration = Duration::from_secs(2);

type Climbing = Arc<(Rules, Status)>;

pub struct Natives {
    world: Arc<World>,
    targets: HashMap<Key, TargetId>,
    /// Dropping a sender withdraws its forecast.
    climbs: HashMap<Key, watch::Sender<Climbing>>,
    tasks: JoinSet<()>,
}

fn driver(key: &Key) -> Driver {
    Driver { kind: DriverKind::HorizontalPodAutoscaler, key: key.clone() }
}

impl Natives {
    pub fn new(world: Arc<World>) -> Self {
        Self { world, targets: HashMap::new(), climbs: HashMap::new(), tasks: JoinSet::new() }
    }

    /// An HPA that Bellows could not follow itself gets no look-ahead.
    fn climb_of(&self, json: &str) -> Option<Climbing> {
        let hpa = read_hpa(json).ok()?;
        let status = hpa.status?;
        let rules = Rules::compile(&hpa.spec, &self.world.defaults).ok()?;
        rules.is_climbing_natively(&status, self.world.now()).then(|| Arc::new((rules, status)))
    }

    fn follow_climb(&mut self, key: &Key, json: &str) {
        let Some(climb) = self.climb_of(json) else {
            self.climbs.remove(key);
            return;
        };
        if let Some(known) = self.climbs.get(key) {
            known.send_replace(climb);
        } else {
            let (sender, climbs) = watch::channel(climb);
            self.tasks.spawn(look_ahead(self.world.clone(), driver(key), climbs));
            self.climbs.insert(key.clone(), sender);
        }
    }
}

impl Keeper for Natives {
    const LOSS: &'static str =
        "no machine is ordered ahead of an HPA's climb, and Autoscalers change nothing";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        while self.tasks.try_join_next().is_some() {}
        let claim = Claim::read(json)?;
        let (key, target, desired) = (claim.key(), claim.target(), claim.desired_replicas());
        lock(&self.world.drivers).apply(driver(&key), target.clone(), claim.created(), desired);
        if self.targets.insert(key.clone(), target.clone()).as_ref() != Some(&target) {
            lock(&self.world.native_selectors.unknown).insert(key.clone(), target);
        }
        if self.world.planner.is_some() {
            self.follow_climb(&key, json);
        }
        Ok((key, claim.metadata.resource_version))
    }

    fn remove(&mut self, key: &Key) {
        self.targets.remove(key);
        self.climbs.remove(key);
        lock(&self.world.native_selectors.unknown).remove(key);
        lock(&self.world.drivers).remove(&driver(key));
    }
}

/// Keeps the planner told of one HPA's climb, for as long as its status shows one.
async fn look_ahead(world: Arc<World>, driver: Driver, mut climbs: watch::Receiver<Climbing>) {
    let (mut herald, complaint) = (Herald::default(), Complaint::default());
    let what_failed = format!("cannot look ahead of HPA {}", driver.key);
    loop {
        let climb = climbs.borrow_and_update().clone();
        let forecast = contained(forecast(&world, &driver.key.namespace, &climb)).await;
        let forecast = forecast.unwrap_or_else(|| Err("the forecast crashed".to_owned()));
        // An error quotes the target's name, which must not start a line of its own.
        let forecast = forecast.map_err(|error| error.replace(char::is_control, " "));
        complaint.note(&what_failed, &forecast);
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
            let read = async {
                let scale = timeout(SELECTOR_PATIENCE, self.targets.read(namespace, target)).await;
                scale.ok()?.ok()?.pods().ok()
            };
            let selector =
                reads.get((namespace.clone(), target.clone()), SELECTOR_RETRY, read).await;
            let mut unknown = lock(unknown);
            if selector.is_some() && unknown.get(key) == Some(target) {
                unknown.remove(key);
                lock(&self.drivers).set_selector(&driver(key), selector);
            }
        });
        join_all(learn).await;
    }
}
