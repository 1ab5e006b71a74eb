//! Joining each Autoscaler to its target and its loads.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_api::autoscaler::{Autoscaler, Mode, Spec};
use bellows_model::{Amounts, Error, Key, Kind, Name, Requests, Requirement, Resources, Selector};
use bellows_replicas::{Defaults, Rules, Scale, Scaler};

use super::gauge::Gauge;
use super::{Driver, Reading};
use crate::scenario::key_of;
use crate::workloads::pods_owner;
use crate::world::World;
use crate::{AutoscalerOutcome, Load, limits};

const SCALABLE: [Kind; 4] =
    [Kind::Deployment, Kind::StatefulSet, Kind::ReplicaSet, Kind::ReplicationController];
const SHORTEST_PERIOD: Duration = Duration::from_secs(1);
/// Leaves room for thousandths.
const HIGHEST_LOAD: f64 = 1e15;

impl World {
    pub fn start_autoscalers(
        &mut self,
        mut autoscalers: Vec<Autoscaler>,
        loads: &[Load],
        defaults: &Defaults,
    ) -> Result<(), Error> {
        autoscalers.sort_by_key(|it| key_of(&it.metadata));
        let keys: Vec<Key> = autoscalers.iter().map(|it| key_of(&it.metadata)).collect();
        limits::check_unique("Autoscalers", &keys)?;
        if let Some(Load { autoscaler, .. }) =
            loads.iter().find(|it| !keys.contains(&it.autoscaler))
        {
            return Err(Error::bad_input(format!(
                "a load is for the Autoscaler {autoscaler}, which no manifest has; \
                 add it, or check the name and the namespace"
            )));
        }
        for (Autoscaler { spec, .. }, key) in autoscalers.iter().zip(keys) {
            let wrong = |problem| Error::bad_input(format!("Autoscaler {key}: {problem}"));
            let driver = self.driver(&key, spec, loads, defaults).map_err(wrong)?;
            if spec.mode == Some(Mode::Shadow) {
                // It writes nothing, and so is no rival of the one that it shadows.
                continue;
            }
            let index = self.autoscalers.all.len();
            if let Some(rival) = self.autoscalers.by_owner.insert(driver.pods_owner.clone(), index)
            {
                let (rival, target) = (&self.autoscalers.all[rival].key, &driver.outcome.target);
                return Err(wrong(format!("{rival} scales {target} too; leave one out")));
            }
            self.autoscalers.all.push(driver);
            self.pass_by(index, self.start);
        }
        Ok(())
    }

    fn driver(
        &self,
        key: &Key,
        spec: &Spec,
        loads: &[Load],
        defaults: &Defaults,
    ) -> Result<Driver, String> {
        let rules = Rules::compile(spec, defaults).map_err(|error| error.to_string())?;
        if rules.sync_period < SHORTEST_PERIOD {
            return Err("the sync period is under a second; give a longer one".into());
        }
        let target_key = Key::new(key.namespace.clone(), rules.target.name.clone());
        let named = format!("{} {target_key}", rules.target.kind);
        let kind = Kind::workload(&rules.target.kind).filter(|kind| SCALABLE.contains(kind));
        let kind = kind.ok_or_else(|| format!("{named} is not simulated; target a Deployment"))?;
        let target = self.cluster.workload(kind, &target_key);
        let target =
            target.ok_or_else(|| format!("no manifest has its target, {named}; add it"))?;
        let pod = target.template.as_deref();
        let pod =
            pod.ok_or_else(|| format!("{named} makes no pod; give it a template and a replica"))?;

        let labels =
            pod.labels.iter().map(|(key, it)| Requirement::equals(key.clone(), it.clone()));
        let selector = labels.collect::<Selector>().to_string();
        let scale = Scale { replicas: target.replicas, running: 0, selector: selector.clone() };
        if scale.pods().is_err() {
            return Err(format!(
                "the pods of {named} have no valid labels; give its template some"
            ));
        }
        let mut gauges = fed_gauges(spec, loads.iter().filter(|it| it.autoscaler == *key))?;
        for gauge in gauges.iter_mut().flatten() {
            gauge.calibrate(&pod.shape.requests, defaults.tolerance)?;
        }
        Ok(Driver {
            key: key.clone(),
            rules,
            scaler: Scaler::new(None),
            target: (kind, target_key),
            pods_owner: pods_owner(target),
            selector,
            max_replicas: spec.max_replicas,
            requests: requests(&gauges, &pod.shape.requests).into(),
            gauges,
            last: Reading { at: self.start, scale, ..Reading::default() },
            stirred_at: self.start,
            next_turn: Some(self.start),
            due: None,
            has_forecast: false,
            outcome: AutoscalerOutcome { name: key.to_string(), target: named, ..<_>::default() },
            replica_seconds: 0.0,
        })
    }
}

/// A gauge for each metric, with its load.
fn fed_gauges<'a>(
    spec: &Spec,
    loads: impl Iterator<Item = &'a Load>,
) -> Result<Vec<Option<Gauge>>, String> {
    let mut gauges: Vec<_> = spec.metrics.iter().map(Gauge::of).collect();
    if gauges.is_empty() {
        gauges.push(Some(Gauge::of_default_cpu()));
    }
    let names: Vec<Name> = gauges.iter().flatten().map(|gauge| gauge.name.clone()).collect();
    for load in loads {
        let first = names.first().ok_or("it has only Cron metrics, which take no load")?;
        let name = load.metric.as_deref().unwrap_or(first);
        let points = points_of(load).map_err(|problem| format!("the load of {name} {problem}"))?;
        let mut called = gauges.iter_mut().flatten().filter(|it| it.is_called(name)).peekable();
        if called.peek().is_none() {
            return Err(format!(
                "a load is for the metric {name}, but it reads {}",
                names.join(", ")
            ));
        }
        for gauge in called.take(if load.metric.is_some() { usize::MAX } else { 1 }) {
            if !std::mem::replace(&mut gauge.points, points.clone()).is_empty() {
                return Err(format!("its metric {name} has two loads; leave one out"));
            }
        }
    }
    if gauges.iter().all(|gauge| gauge.as_ref().is_some_and(|it| it.points.is_empty())) {
        return Err(format!(
            "it has no load; give one for {}, or leave it out",
            names.join(" or ")
        ));
    }
    Ok(gauges)
}

fn points_of(load: &Load) -> Result<Vec<(Duration, i64)>, String> {
    let mut points = BTreeMap::new();
    for &(at, value) in &load.points {
        let seconds = at.as_secs_f64();
        if !(0.0..=HIGHEST_LOAD).contains(&value) {
            return Err(format!(
                "is {value:e} at {seconds}s; give a number from 0 to {HIGHEST_LOAD:e}"
            ));
        }
        let millis = (value * 1000.0).round() as i64;
        if points.insert(at, millis).is_some_and(|other| other != millis) {
            return Err(format!("has two values at {seconds}s; keep one"));
        }
    }
    if points.is_empty() {
        return Err("has no value; give at least one".into());
    }
    Ok(points.into_iter().collect())
}

/// The model knows only a whole pod's requests, so each container is taken to make them all.
fn requests(gauges: &[Option<Gauge>], of_pod: &Resources) -> Requests {
    let each = gauges.iter().flatten().filter_map(|it| Some((&it.name, it.request(of_pod)?)));
    let (containers, amounts): (BTreeSet<_>, Vec<_>) =
        each.map(|(name, (container, amount))| (container, (name.clone(), amount))).unzip();
    let amounts = Amounts(amounts);
    let containers = containers.into_iter().map(|name| (name, amounts.clone())).collect();
    Requests { containers, whole: Some(amounts) }
}
