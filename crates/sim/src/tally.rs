//! Adds up what happens.

use std::time::Duration;

use bellows_model::{Pod, Time, Verdict};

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
    requested_millicores: i128,
    core_seconds: f64,
    requested_core_seconds: f64,
}

impl Tally {
    pub fn over(length: Duration) -> Self {
        Self {
            stretch: Duration::from_secs((length / SAMPLES).as_secs_f64().ceil().max(1.0) as u64),
            ..Self::default()
        }
    }

    /// Joins samples in pairs, until there is room for this length.
    pub fn prolong(&mut self, length: Duration) {
        while self.stretch * SAMPLES < length {
            self.stretch *= 2;
            let join = |pair: &[Sample]| {
                let mut joined = *pair.first()?;
                pair.iter().for_each(|sample| raise(&mut joined, sample));
                Some(joined)
            };
            self.timeline = self.timeline.chunks(2).filter_map(join).collect();
        }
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

    /// A pod has come, changed or gone.
    pub fn count_pod(&mut self, before: Option<&Pod>, after: Option<&Pod>, now: Time) {
        let level = &mut self.level;
        for (pod, sign) in [(before, -1), (after, 1)] {
            let Some(pod) = pod else { continue };
            if pod.node.is_some() {
                self.requested_millicores += sign as i128 * i128::from(pod.shape.requests.cpu);
            }
            let count = match pod.node {
                Some(_) => &mut level.running_pods,
                None if pod.verdict == Verdict::Unschedulable => &mut level.waiting_pods,
                // Every pod spends a moment in the scheduler.
                None => continue,
            };
            *count = count.saturating_add_signed(if pod.is_fixture() { 0 } else { sign });
        }
        level.requested_cores = self.requested_millicores as f64 / 1000.0;
        // A pod that is deleted while it waits has waited too.
        let has_stopped_waiting = after.is_none_or(|it| it.node.is_some());
        if let Some(waited) = before.filter(|it| it.node.is_none() && has_stopped_waiting) {
            self.waits.push(now.since(waited.created).as_secs_f64());
        }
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
