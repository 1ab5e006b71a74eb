//! The metrics of sandbox pools.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{Key, Name};
use bellows_pools::{Gauges, Served};

use super::exposition::{Histogram, Page};
use crate::window::PoolRow;

#[derive(Default)]
pub struct PoolMetrics {
    pools: BTreeMap<Key, Counts>,
    /// From a claim's arrival to its being Bound: for cold ones, and for warm ones.
    latencies: [Histogram; 2],
}

#[derive(Default)]
struct Counts {
    gauges: Gauges,
    cold: u64,
    warm: u64,
    is_listed: bool,
}

fn start(is_warm: bool) -> (&'static str, &'static str) {
    ("start", if is_warm { "warm" } else { "cold" })
}

impl PoolMetrics {
    /// Takes the counts of all pools that exist.
    pub fn show(&mut self, pools: impl Iterator<Item = (Key, Gauges)>) {
        for (key, gauges) in pools {
            let counts = self.pools.entry(key).or_default();
            (counts.gauges, counts.is_listed) = (gauges, true);
        }
        self.pools.retain(|_, counts| std::mem::take(&mut counts.is_listed));
    }

    /// Counts a bind whose calls took so long.
    pub fn record_bind(&mut self, namespace: &Name, served: &Served, took: Duration) {
        self.latencies[usize::from(served.is_warm)].observe((served.waited + took).as_secs_f64());
        let key = served.pool.clone().map(|pool| Key::new(namespace.clone(), pool));
        if let Some(counts) = key.and_then(|key| self.pools.get_mut(&key)) {
            *if served.is_warm { &mut counts.warm } else { &mut counts.cold } += 1;
        }
    }

    pub fn rows(&self) -> Vec<PoolRow> {
        let row = |(key, counts): (&Key, &Counts)| PoolRow {
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            target: counts.gauges.target,
            starting: counts.gauges.starting,
            ready: counts.gauges.ready,
            claimed: counts.gauges.claimed,
            warm_binds: counts.warm,
            cold_binds: counts.cold,
        };
        self.pools.iter().map(row).collect()
    }

    pub fn add_to(&self, page: &mut Page) {
        for (is_warm, latency) in [false, true].into_iter().zip(&self.latencies) {
            if !latency.is_empty() {
                let help = "From a claim's arrival to its being Bound.";
                page.family("bellows_claim_latency_seconds".into(), "histogram", help)
                    .add_histogram(&[start(is_warm)], latency);
            }
        }
        for (key, Counts { gauges, cold, warm, .. }) in &self.pools {
            let (namespace, pool) = (("namespace", &*key.namespace), ("pool", &*key.name));
            page.family("osgym_pool_claim_demand".into(), "gauge", "Waiting and bound claims.")
                .add(&[namespace, pool], gauges.demand);
            page.family("bellows_pool_target".into(), "gauge", "The size that a pool aims at.")
                .add(&[namespace, pool], gauges.target);
            page.family("bellows_pool_sandboxes".into(), "gauge", "Sandboxes, by state.")
                .add(&[namespace, pool, ("state", "starting")], gauges.starting)
                .add(&[namespace, pool, ("state", "ready")], gauges.ready)
                .add(&[namespace, pool, ("state", "claimed")], gauges.claimed);
            page.family("bellows_pool_claims_total".into(), "counter", "Claims that were bound.")
                .add(&[namespace, pool, start(true)], warm)
                .add(&[namespace, pool, start(false)], cold);
            if warm + cold > 0 {
                let help = "The share of bound claims that found a sandbox ready.";
                page.family("bellows_pool_warm_hit_ratio".into(), "gauge", help)
                    .add(&[namespace, pool], *warm as f64 / (warm + cold) as f64);
            }
        }
    }
}
