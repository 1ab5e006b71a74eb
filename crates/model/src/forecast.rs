//! How many pods a workload is about to have.

use crate::{Key, Kind, Selector, Time};

/// The climb that an autoscaler will make if its metrics stay as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forecast {
    /// The workload that is scaled.
    pub target: Key,
    /// Its kind, if it is a built-in one.
    pub kind: Option<Kind>,
    /// The labels of its pods.
    pub selector: Selector,
    /// The count that it has been given so far.
    pub replicas: u32,
    /// When each higher count will be written, in order. None is above the recommendation.
    pub steps: Vec<(Time, u32)>,
    /// When it lapses, unless it is given again.
    pub expires: Time,
}

impl Forecast {
    /// The count that will have been written by then.
    pub fn at(&self, time: Time) -> u32 {
        let reached = self.steps.iter().take_while(|(at, _)| *at <= time).last();
        reached.map_or(self.replicas, |(_, replicas)| *replicas)
    }
}
