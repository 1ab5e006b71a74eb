//! The metrics of Autoscalers.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_api::autoscaler::Status;
use bellows_model::Key;

use super::exposition::{Histogram, Page};
use crate::window::AutoscalerRow;

#[derive(Default)]
pub struct AutoscalerMetrics {
    objects: BTreeMap<Key, AutoscalerRow>,
    passes: u64,
    rescales: u64,
    lateness: Histogram,
    /// By source: how long reads took, and how many failed.
    reads: BTreeMap<&'static str, (Histogram, u64)>,
}

impl AutoscalerMetrics {
    /// Counts a pass that ended so long after it was due.
    pub fn record_pass(&mut self, lateness: Duration) {
        self.passes += 1;
        self.lateness.observe(lateness.as_secs_f64());
    }

    pub fn record_rescale(&mut self) {
        self.rescales += 1;
    }

    pub fn record_read(&mut self, source: &'static str, took: Duration, has_failed: bool) {
        let (durations, failures) = self.reads.entry(source).or_default();
        durations.observe(took.as_secs_f64());
        *failures += u64::from(has_failed);
    }

    pub fn show(&mut self, key: &Key, status: &Status) {
        self.objects.insert(key.clone(), AutoscalerRow::new(key, status));
    }

    pub fn rows(&self) -> Vec<AutoscalerRow> {
        self.objects.values().cloned().collect()
    }

    pub fn forget(&mut self, key: &Key) {
        self.objects.remove(key);
    }

    pub fn add_to(&self, page: &mut Page) {
        if self.passes == 0 {
            return;
        }
        let name = |name| format!("bellows_autoscaler_{name}");
        page.family(name("passes_total"), "counter", "Passes made.").add(&[], self.passes);
        page.family(name("rescales_total"), "counter", "Counts written.").add(&[], self.rescales);
        page.family(name("lateness_seconds"), "histogram", "From a pass being due to its end.")
            .add_histogram(&[], &self.lateness);
        for (source, (durations, failures)) in &self.reads {
            page.family(name("read_seconds"), "histogram", "Time taken by reads of metrics.")
                .add_histogram(&[("source", source)], durations);
            page.family(name("failed_reads_total"), "counter", "Reads of metrics that failed.")
                .add(&[("source", source)], failures);
        }
        for (key, AutoscalerRow { current, desired, state, .. }) in &self.objects {
            let (namespace, object) = (("namespace", &*key.namespace), ("name", &*key.name));
            page.family(name("current_replicas"), "gauge", "The target's count at the last pass.")
                .add(&[namespace, object], current);
            page.family(name("desired_replicas"), "gauge", "The count that the last pass chose.")
                .add(&[namespace, object], desired);
            page.family(name("state"), "gauge", "1 for the state that each Autoscaler is in.")
                .add(&[namespace, object, ("state", state)], 1);
        }
    }
}
