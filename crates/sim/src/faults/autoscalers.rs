//! The leader's Autoscalers: read, store the intent, write the count, store the status.

use std::time::Duration;

use bellows_api::autoscaler::Status;
use bellows_engine::Event;
use bellows_model::{Key, Workload};
use bellows_replicas::{Outcome, Scaler, Write};

use super::calls::{Sort, Trouble};
use super::record::Deed;
use super::storm::Storm;
use crate::Scenario;

/// What the API server holds of each Autoscaler.
pub struct Statuses {
    all: Vec<Option<Status>>,
    pub are_deleted: bool,
}

impl Statuses {
    pub fn of(scenario: &Scenario) -> Self {
        Self { all: vec![None; scenario.autoscalers.len()], are_deleted: false }
    }
}

impl Storm {
    pub fn start_autoscalers(&mut self) {
        for index in 0..self.statuses.all.len() {
            *self.scaler(index) = Scaler::new(self.statuses.all[index].clone());
            self.in_this_life(Duration::from_secs(1), move |storm| storm.begin_pass(index));
        }
    }

    fn scaler(&mut self, index: usize) -> &mut Scaler {
        &mut self.world.autoscalers.all[index].scaler
    }

    fn target(&self, index: usize) -> &Workload {
        let (kind, key) = &self.world.autoscalers.all[index].target;
        self.world.cluster.workload(*kind, key).expect("no target is deleted")
    }

    fn begin_pass(&mut self, index: usize) {
        if self.statuses.are_deleted {
            let sender = self.world.autoscalers.all[index].key.clone();
            return self.tell(Event::Forecast(sender, None));
        }
        let (created, now) = (self.world.start, self.leaders_time());
        let reading =
            self.world.read(&self.world.autoscalers.all[index], self.target(index).replicas);
        let driver = &mut self.world.autoscalers.all[index];
        driver.last = reading;
        match driver.decide(created, now) {
            Some(write) => self.store_status(index, move |storm| storm.rescale(index, write)),
            None => self.end_pass(index),
        }
    }

    fn rescale(&mut self, index: usize, write: Write) {
        let act = move |storm: &mut Self, _| {
            // The end of the work stands for the deletion of the target too.
            if !storm.statuses.are_deleted {
                storm.count(Deed::Rescale);
                let target = storm.target(index).clone();
                storm.world.set_workload(Workload { replicas: write.to, ..target });
            }
        };
        let name = format!("scale {} to {}", self.target(index).key, write.to);
        self.call(Sort::Other, name, act, move |storm, answer| {
            let outcome = match answer {
                Ok(()) => Outcome::Done,
                Err(trouble @ Trouble::TimedOut) => Outcome::Doubtful(trouble.text()),
                Err(trouble) => Outcome::Refused(trouble.text()),
            };
            let now = storm.leaders_time();
            let driver = &mut storm.world.autoscalers.all[index];
            driver.scaler.written(&driver.rules, write, outcome, now);
            storm.end_pass(index);
        });
    }

    fn end_pass(&mut self, index: usize) {
        let now = self.leaders_time();
        let driver = &mut self.world.autoscalers.all[index];
        let (sender, period): (Key, _) = (driver.key.clone(), driver.rules.sync_period);
        let forecast =
            driver.scaler.forecast(&driver.rules, &sender.namespace, &driver.last.scale, now);
        driver.scaler.take_events();
        self.count_if(forecast.is_some(), Deed::Forecast);
        self.tell(Event::Forecast(sender, forecast));
        self.store_status(index, move |storm| {
            storm.in_this_life(period, move |storm| storm.begin_pass(index));
        });
    }

    /// A status that cannot be written stops no scaling.
    fn store_status(&mut self, index: usize, then: impl FnOnce(&mut Self) + 'static) {
        let status = Some(self.scaler(index).status(Some(1)));
        if status == self.statuses.all[index] {
            return then(self);
        }
        let name = format!("store the status of {}", self.world.autoscalers.all[index].key);
        let act = move |storm: &mut Self, _| storm.statuses.all[index].clone_from(&status);
        self.call(Sort::Other, name, act, |storm, _| then(storm));
    }
}
