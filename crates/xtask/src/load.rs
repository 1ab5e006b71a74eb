//! Workloads that follow a load, for the demo and the benchmarks.

use bellows_testkit::{
    AutoscalerBuilder, MetricsApis, Series, Value, autoscaler, json, metric, target,
};

/// The load that one replica is meant to carry.
pub const PER_POD: u32 = 100;

/// Scales the Deployment `name` by the External metric of the same name.
pub fn follower(name: &str) -> AutoscalerBuilder {
    autoscaler(name).metric(metric::external(name, target::average(PER_POD)))
}

/// Gives a follower the load that so many replicas can carry.
pub fn set(metrics: &MetricsApis, name: &str, replicas: u32) {
    metrics.set(Series::external(name), replicas * PER_POD);
}

/// Scaling rules under which the count can double once in so many seconds.
pub fn doubling_every(seconds: u32) -> Value {
    json!({"policies": [{"type": "Percent", "value": 100, "periodSeconds": seconds}]})
}
