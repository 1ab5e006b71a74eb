//! Autoscalers: the real `Scaler`, with a pass at every period for as long as anything is going on.
//!
//! One whose pods and loads have stood still for its settling time rests until either changes.
//! It then first makes the last pass that it left out, which fills its windows as all of them would.

mod gauge;
mod setup;

use std::sync::Arc;
use std::time::Duration;

use bellows_engine::Event;
use bellows_model::{
    Key, Kind, Member, Name, Phase, Pod, Readiness, Requests, Time, Workload, earliest,
};
use bellows_replicas::{Answer, Neighbours, Outcome, Rules, Scale, Scaler, Scene, Write};
use rustc_hash::FxHashMap;

use self::gauge::Gauge;
use crate::world::World;
use crate::{AutoscalerOutcome, limits};

#[derive(Default)]
pub(crate) struct Autoscalers {
    pub all: Vec<Driver>,
    /// Places in `all`, by the UID that the target's pods name as their owner's.
    by_owner: FxHashMap<Name, usize>,
}

/// One Autoscaler and its target.
pub(crate) struct Driver {
    pub key: Key,
    pub rules: Rules,
    pub scaler: Scaler,
    pub target: (Kind, Key),
    pods_owner: Name,
    selector: String,
    max_replicas: u32,
    requests: Arc<Requests>,
    /// One for each metric; none for a Cron.
    gauges: Vec<Option<Gauge>>,
    pub last: Reading,
    /// When its pods, its count or what it reads last changed.
    stirred_at: Time,
    /// When a load or a Cron metric next changes.
    next_turn: Option<Time>,
    /// When the next pass is, unless it rests until a pod changes.
    due: Option<Time>,
    has_forecast: bool,
    outcome: AutoscalerOutcome,
    replica_seconds: f64,
}

/// What one pass saw.
#[derive(Default)]
pub(crate) struct Reading {
    at: Time,
    pub scale: Scale,
    pods: Vec<Member>,
    answers: Vec<Option<Answer>>,
    is_over_target: bool,
}

impl Autoscalers {
    pub fn outcomes(self, end: Time) -> Vec<AutoscalerOutcome> {
        let outcome = |mut driver: Driver| {
            driver.count_until(end);
            driver.outcome
        };
        self.all.into_iter().map(outcome).collect()
    }
}

impl Driver {
    pub fn decide(&mut self, created: Time, now: Time) -> Option<Write> {
        let Reading { scale, pods, answers, .. } = &self.last;
        let pods: Vec<&Member> = pods.iter().filter(|pod| self.rules.counts(pod)).collect();
        let answers: Vec<_> = answers.iter().map(|answer| answer.as_ref().map(Ok)).collect();
        let neighbours = &Neighbours::default();
        let scene = Scene { scale, pods: &pods, answers: &answers, neighbours, created };
        self.scaler.decide(&self.rules, &scene, now)
    }

    /// Counts the last reading as having held until then.
    fn count_until(&mut self, time: Time) {
        let seconds = time.since(self.last.at).as_secs_f64();
        self.replica_seconds += seconds * f64::from(self.last.scale.replicas);
        self.outcome.replica_hours = self.replica_seconds / 3600.0;
        if self.last.is_over_target {
            self.outcome.seconds_over_target += seconds;
        }
    }

    /// The first pass after the last that is not before `time`.
    fn pass_from(&self, time: Time) -> Time {
        let period = self.rules.sync_period.as_millis();
        let periods = time.since(self.last.at).as_millis().div_ceil(period).max(1);
        self.last.at + Duration::from_millis(u64::try_from(periods * period).unwrap_or(u64::MAX))
    }
}

impl World {
    /// A pod has come, changed or gone.
    pub fn stir_autoscaler(&mut self, pod: &Pod) {
        let owner = pod.owner.as_ref();
        if let Some(&index) = owner.and_then(|it| self.autoscalers.by_owner.get(&it.uid)) {
            let driver = &mut self.autoscalers.all[index];
            driver.stirred_at = self.now;
            // A pass at this very instant would have come first.
            let due = driver.pass_from(self.now + Duration::from_millis(1));
            self.pass_by(index, due);
        }
    }

    fn pass_by(&mut self, index: usize, due: Time) {
        let runs_bellows = self.runs_bellows();
        let driver = &mut self.autoscalers.all[index];
        if runs_bellows && driver.due.is_none_or(|planned| due < planned) {
            driver.due = Some(due);
            self.at(due, move |world| {
                if world.autoscalers.all[index].due.take_if(|it| *it == due).is_some() {
                    world.pass(index);
                }
            });
        }
    }

    fn pass(&mut self, index: usize) {
        let (start, now) = (self.start, self.now);
        let driver = &self.autoscalers.all[index];
        let Some(target) = self.cluster.workload(driver.target.0, &driver.target.1).cloned() else {
            return;
        };
        let reading = self.read(driver, target.replicas);
        let driver = &mut self.autoscalers.all[index];
        let left_out = now - driver.rules.sync_period;
        if left_out > driver.last.at {
            driver.decide(start, left_out);
        }
        driver.count_until(now);
        driver.last = reading;
        if driver.next_turn.is_some_and(|turn| turn <= now) {
            let turns =
                driver.gauges.iter().flatten().filter_map(|it| it.next_turn(now.since(start)));
            let of_load = turns.min().map(|turn| start + turn);
            driver.next_turn = earliest(of_load, driver.rules.next_cron_turn(now));
            driver.stirred_at = now;
        }

        let write = driver.decide(start, now);
        if let Some(write) = write {
            driver.scaler.written(&driver.rules, write, Outcome::Done, now);
            driver.stirred_at = now;
            driver.outcome.rescales += 1;
        }
        let namespace = driver.key.namespace.clone();
        let forecast = driver.scaler.forecast(&driver.rules, &namespace, &driver.last.scale, now);
        driver.scaler.take_events();
        let replicas = write.map_or(target.replicas, |write| write.to);
        driver.last.scale.replicas = replicas;
        driver.outcome.peak_replicas = driver.outcome.peak_replicas.max(replicas);

        // An absurd climb is refused at its foot.
        let needed = driver.gauges.iter().flatten().map(|it| it.pods_needed(now.since(start)));
        let foreseen = forecast.iter().flat_map(|it| &it.steps).map(|(_, replicas)| *replicas);
        let highest = needed.chain(foreseen).fold(replicas, u32::max).min(driver.max_replicas);
        if let Err(error) = limits::PODS.check(highest as usize, &driver.outcome.target) {
            return self.fail(error);
        }
        let had_forecast = std::mem::replace(&mut driver.has_forecast, forecast.is_some());
        let is_settled =
            forecast.is_none() && now > driver.stirred_at + driver.rules.settling_time();
        let due =
            if is_settled { driver.next_turn } else { Some(now) }.map(|it| driver.pass_from(it));
        if had_forecast || forecast.is_some() {
            let sender = Key::new(namespace, format!("Autoscaler {}", driver.key.name));
            self.tell(Event::Forecast(sender, forecast));
        }
        if write.is_some() {
            self.set_workload(Workload { replicas, ..target });
        }
        due.into_iter().for_each(|due| self.pass_by(index, due));
    }

    pub fn read(&self, driver: &Driver, replicas: u32) -> Reading {
        let pods = self.cluster.pods_owned_by(&driver.pods_owner);
        let pods: Vec<Member> = pods.map(|(_, pod)| self.member(pod, &driver.requests)).collect();
        let is_ready = |pod: &&Member| pod.readiness.is_some_and(|it| it.is_ready == Some(true));
        let ready: Vec<&Name> = pods.iter().filter(is_ready).map(|pod| &pod.name).collect();
        let running = pods.iter().filter(|pod| !pod.is_leaving).count() as u32;
        let (elapsed, gauges) = (self.elapsed(), driver.gauges.iter().map(Option::as_ref));
        let answer = |gauge: Option<&Gauge>| Some(gauge?.answer(elapsed, &ready, self.now));
        Reading {
            at: self.now,
            scale: Scale { replicas, running, selector: driver.selector.clone() },
            answers: gauges.clone().map(answer).collect(),
            // At the very start not even the first pods exist.
            is_over_target: !elapsed.is_zero()
                && gauges.flatten().any(|it| it.is_over_target(elapsed, ready.len())),
            pods,
        }
    }

    fn member(&self, pod: &Pod, requests: &Arc<Requests>) -> Member {
        let started = self.kubelets.bound_at(pod);
        let since = |started| if pod.ready { started + self.kubelets.pod_start } else { started };
        Member {
            name: pod.name.clone(),
            labels: pod.labels.clone(),
            owner: pod.owner.clone(),
            phase: if pod.ready { Phase::Running } else { Phase::Pending },
            is_leaving: pod.deleted.is_some(),
            started,
            readiness: started.map(|it| Readiness { is_ready: Some(pod.ready), since: since(it) }),
            requests: requests.clone(),
        }
    }
}
