//! Adds up what happens.

use std::time::Duration;

use crate::{Sample, Waits};

const SAMPLES: u32 = 480;

#[derive(Default)]
pub(crate) struct Tally {
    /// The present figures. Its `seconds` is not used.
    pub level: Sample,
    pub waits: Vec<f64>,
    pub evictions: u64,
    pub timeline: Vec<Sample>,
    stretch: Duration,
    counted_until: Duration,
    core_seconds: f64,
    requested_core_seconds: f64,
}

impl Tally {
    pub fn over(length: Duration) -> Self {
        Self { stretch: (length / SAMPLES).max(Duration::from_secs(1)), ..Self::default() }
    }

    /// Counts the present figures as having held until then.
    pub fn advance(&mut self, until: Duration) {
        let span = until.saturating_sub(self.counted_until);
        if span.is_zero() {
            return;
        }
        self.core_seconds += self.level.cores * span.as_secs_f64();
        self.requested_core_seconds += self.level.requested_cores * span.as_secs_f64();
        let stretch = self.stretch.as_secs_f64();
        let first = (self.counted_until.as_secs_f64() / stretch) as usize;
        for index in first..(until.as_secs_f64() / stretch).ceil() as usize {
            match self.timeline.get_mut(index) {
                Some(sample) => raise(sample, &self.level),
                None => {
                    self.timeline.push(Sample { seconds: index as f64 * stretch, ..self.level })
                }
            }
        }
        self.counted_until = until;
    }

    pub fn cpu_requested(&self) -> f64 {
        if self.core_seconds > 0.0 { self.requested_core_seconds / self.core_seconds } else { 0.0 }
    }

    pub fn pod_waits(&mut self) -> Waits {
        Waits::of(std::mem::take(&mut self.waits))
    }
}

fn raise(sample: &mut Sample, level: &Sample) {
    sample.nodes = sample.nodes.max(level.nodes);
    sample.hourly_cost = sample.hourly_cost.max(level.hourly_cost);
    sample.running_pods = sample.running_pods.max(level.running_pods);
    sample.waiting_pods = sample.waiting_pods.max(level.waiting_pods);
    sample.cores = sample.cores.max(level.cores);
    sample.requested_cores = sample.requested_cores.max(level.requested_cores);
}
