//! The status that a PodDisruptionBudget's manifest would be given.

use bellows_model::{Budget, Cluster};
use serde_json::Value;

use super::workloads::is_planned;

/// Pods that a manifest adds count as healthy, since a plan is played through to its end.
pub fn allowed(cluster: &Cluster, budget: &Budget, spec: &Value) -> Result<u32, String> {
    let pods = cluster.pods_matching(&budget.selector).map(|(_, pod)| pod);
    let pods: Vec<_> = pods.filter(|pod| pod.deleted.is_none()).collect();
    let healthy = pods.iter().filter(|pod| pod.ready || is_planned(pod)).count() as u64;
    let expected = pods.len() as u64;
    let amount = |field: &str| match &spec[field] {
        Value::Null => Ok(None),
        stated => share_of(stated, expected).map(Some).ok_or(format!(
            "PodDisruptionBudget {}: spec.{field} must be a whole number, or a share such as 25%",
            budget.key
        )),
    };
    let needed = match (amount("minAvailable")?, amount("maxUnavailable")?) {
        (_, Some(spare)) => expected.saturating_sub(spare),
        (needed, None) => needed.unwrap_or(0),
    };
    Ok(u32::try_from(healthy.saturating_sub(needed)).unwrap_or(u32::MAX))
}

/// Kubernetes rounds both kinds of percentage up.
fn share_of(stated: &Value, all: u64) -> Option<u64> {
    stated.as_u64().or_else(|| {
        let percent: u8 = stated.as_str()?.strip_suffix('%')?.parse().ok()?;
        Some((all * u64::from(percent)).div_ceil(100))
    })
}
