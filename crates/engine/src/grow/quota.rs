//! How many more pods may be expected.

use bellows_model::{Cluster, Key, Name, Pod, Quantity, Resource, Resources};
use rustc_hash::FxHashMap;

/// Hands out what the injection limit and quotas have left, so that two workloads are not promised
/// the same.
#[derive(Debug)]
pub(super) struct Budget {
    pods_left: u32,
    /// By quota and entry.
    promised: FxHashMap<(Key, Name), i64>,
}

impl Budget {
    pub(super) fn new(injection_limit: u32) -> Self {
        Self { pods_left: injection_limit, promised: FxHashMap::default() }
    }

    /// Takes enough for up to `wanted` pods like this one, and says for how many there was.
    pub(super) fn take(
        &mut self,
        cluster: &Cluster,
        pod: &Pod,
        limits: &Resources,
        wanted: u32,
    ) -> u32 {
        let wanted = wanted.min(self.pods_left);
        let mut charges = Vec::new();
        for quota in cluster.quotas().filter(|quota| quota.key.namespace == pod.namespace) {
            for (name, hard) in &quota.hard {
                let Some((resource, each)) = charge(name, &pod.shape.requests, limits) else {
                    continue;
                };
                let used = quota.used.iter().find(|(known, _)| known == name).map(|(_, it)| *it);
                let left =
                    resource.amount(*hard) - resource.amount(used.unwrap_or(Quantity::default()));
                let account = (quota.key.clone(), name.clone());
                let left = left - self.promised.get(&account).copied().unwrap_or(0);
                let admitted = match each {
                    // A quota on CPU or memory refuses pods that do not state theirs.
                    0 if matches!(resource, Resource::Cpu | Resource::Memory) => 0,
                    0 => i64::MAX,
                    _ => left.max(0) / each,
                };
                charges.push((account, each, admitted));
            }
        }
        let admitted = charges.iter().map(|charge| charge.2).fold(i64::from(wanted), i64::min);
        for (account, each, _) in charges {
            *self.promised.entry(account).or_default() += each * admitted;
        }
        self.pods_left -= admitted as u32;
        admitted as u32
    }
}

/// What one pod costs of a quota's entry, unless that is not about pods.
fn charge(entry: &str, requests: &Resources, limits: &Resources) -> Option<(Resource, i64)> {
    let (name, amounts) = match entry.split_once('.') {
        _ if entry == "count/pods" => ("pods", requests),
        Some(("requests", "storage")) => return None,
        Some(("requests", name)) => (name, requests),
        Some(("limits", name)) => (name, limits),
        _ => (entry, requests),
    };
    let resource = Resource::named(name);
    let each = amounts.get(&resource);
    Some((resource, each))
}
