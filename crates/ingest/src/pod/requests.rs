//! What the scheduler sets aside for a pod, and the limits that quotas count.
//!
//! Sums are kept in thousandths of every resource and rounded once at the end, as the scheduler
//! does: `1.1Gi` is not a whole number of bytes.

use bellows_model::{Resource, Resources};

use super::{Container, Spec, Status};
use crate::wire::{Amount, Amounts, Text, wire_structs};

wire_structs! {
    pub(super) struct Requirements<'a> {
        pub requests: Amounts<'a>,
        pub limits: Amounts<'a>,
    }

    pub(super) struct ContainerStatus<'a> {
        name: Text<'a>,
        resources: Option<Requirements<'a>>,
        allocated_resources: Amounts<'a>,
    }
}

pub(super) fn of_pod(spec: &Spec<'_>, status: &Status<'_>) -> Resources {
    rounded(&thousandths_of_pod(spec, status)).with(Resource::Pods, 1)
}

pub(super) fn thousandths_of_pod(spec: &Spec<'_>, status: &Status<'_>) -> Resources {
    let mut total = peak(spec, |container| held_by(container, status));
    // The API server turns a pod-level limit into a request only where no container has a say.
    // Huge pages cannot be overcommitted, so for them the limit always stands.
    let limits = spec.resources.limits.iter();
    let implied = limits.filter(|(name, _)| is_huge_pages(name) || !any_container_asks(spec, name));
    let pod_level = implied.chain(spec.resources.requests.iter());
    overwrite(&mut total, pod_level.filter(|(name, _)| may_be_pod_level(name)));
    total += &thousandths(spec.overhead.iter());
    total
}

pub(super) fn limits(spec: &Spec<'_>) -> Resources {
    let mut total = peak(spec, |container| thousandths(container.resources.limits.iter()));
    overwrite(&mut total, spec.resources.limits.iter().filter(|(name, _)| may_be_pod_level(name)));
    // What has no limit gains none from the overhead.
    let limited = spec.overhead.iter().filter(|(name, _)| total.get(&Resource::named(name)) > 0);
    let overhead = thousandths(limited);
    total += &overhead;
    rounded(&total)
}

/// The most that the containers need at any one time. Init containers run one by one, each
/// beside the sidecars that started before it.
fn peak(spec: &Spec<'_>, need: impl Fn(&Container<'_>) -> Resources) -> Resources {
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    for container in spec.init_containers.iter() {
        let mut together = need(container);
        together += &running;
        peak.raise_to(&together);
        if container.is_sidecar() {
            running = together;
        }
    }
    for container in spec.containers.iter() {
        running += &need(container);
    }
    peak.raise_to(&running);
    peak
}

/// During a resize, a container holds the most of what it asks, was granted and really has.
fn held_by(container: &Container<'_>, status: &Status<'_>) -> Resources {
    let Requirements { requests, limits } = &*container.resources;
    // A request that is not stated is the limit.
    let asked = thousandths(limits.iter().chain(requests.iter()));
    let resizable = status.init_container_statuses.iter().filter(|_| container.is_sidecar());
    let mut reports = status.container_statuses.iter().chain(resizable);
    let report = reports.find(|report| report.name.as_str() == container.name.as_str());
    let Some(ContainerStatus { resources: Some(actual), allocated_resources, .. }) = report else {
        return asked;
    };
    let mut held = thousandths(actual.requests.iter());
    held.raise_to(&thousandths(allocated_resources.iter()));
    if !resize_is_infeasible(status) {
        held.raise_to(&asked);
    }
    held
}

fn resize_is_infeasible(status: &Status<'_>) -> bool {
    let pending = status.conditions.find("PodResizePending");
    pending.map_or(&status.resize, |condition| &condition.reason).as_str() == "Infeasible"
}

fn any_container_asks(spec: &Spec<'_>, name: &str) -> bool {
    let mut containers = spec.containers.iter().chain(spec.init_containers.iter());
    containers.any(|it| it.resources.requests.has(name) || it.resources.limits.has(name))
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

pub(super) fn may_be_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

/// Of two amounts of one resource, the later wins.
fn overwrite<'a>(total: &mut Resources, amounts: impl Iterator<Item = (&'a str, &'a Amount)>) {
    for (name, amount) in amounts {
        total.set(&Resource::named(name), amount.0.millis().max(0));
    }
}

fn thousandths<'a>(amounts: impl Iterator<Item = (&'a str, &'a Amount)>) -> Resources {
    let mut total = Resources::default();
    overwrite(&mut total, amounts);
    total
}

/// From thousandths to the model's units, within the range whose sums stay exact.
fn rounded(thousandths: &Resources) -> Resources {
    const LARGEST: i64 = i64::MAX / 1000;
    thousandths.iter().fold(Resources::default(), |all, (resource, amount)| {
        let amount = match resource {
            Resource::Cpu => amount.min(LARGEST),
            _ => amount.saturating_add(999) / 1000,
        };
        all.with(resource, amount)
    })
}

#[cfg(test)]
mod tests {
    use bellows_model::{GIB, MIB, Resources};
    use serde_json::{Value, json};

    use crate::testing::read_one;

    fn requests(spec: Value) -> Resources {
        read_one!(Pod, Pod, { "spec": spec }).shape.requests.clone()
    }

    fn cores(cores: u32) -> Value {
        json!({"name": "c", "resources": {"requests": {"cpu": cores}}})
    }

    fn sidecar(count: u32) -> Value {
        let mut container = cores(count);
        container["restartPolicy"] = "Always".into();
        container
    }

    #[test]
    fn an_init_container_runs_beside_earlier_sidecars_only() {
        let cpu = |init| requests(json!({"initContainers": init, "containers": [cores(1)]})).cpu;
        assert_eq!(cpu([sidecar(2), cores(5)]), 7000);
        assert_eq!(cpu([cores(5), sidecar(2)]), 5000);
        assert_eq!(cpu([cores(1), sidecar(2)]), 3000);
    }

    #[test]
    fn only_a_missing_request_becomes_the_limit() {
        let found = requests(json!({"containers": [{"resources": {
            "requests": {"cpu": 0}, "limits": {"cpu": 2, "memory": "1Gi", "nvidia.com/gpu": 1},
        }}]}));
        assert_eq!((found.cpu, found.memory, found.gpus(), found.pods), (0, GIB, 1, 1));
    }

    #[test]
    fn pod_level_requests_replace_the_sum_and_overhead_is_added() {
        let found = requests(json!({
            "containers": [cores(1)],
            "resources": {"requests": {"cpu": 2.5, "ephemeral-storage": "1Gi"}},
            "overhead": {"cpu": "100m", "memory": "64Mi"},
        }));
        assert_eq!((found.cpu, found.memory, found.storage), (2600, 64 * MIB, 0));
    }

    #[test]
    fn a_pod_level_limit_stands_in_where_no_container_asks() {
        let limits = json!({"limits": {"cpu": 4, "memory": "2Gi"}});
        let found = requests(json!({"containers": [cores(1)], "resources": limits}));
        assert_eq!((found.cpu, found.memory), (1000, 2 * GIB));
    }

    #[test]
    fn fractions_of_bytes_are_rounded_after_summing() {
        let container = json!({"resources": {"requests": {"memory": "1.1Gi"}}});
        assert_eq!(requests(json!({"containers": [container, container]})).memory, 2_362_232_013);
    }

    #[test]
    fn absurd_amounts_stay_absurd_without_overflowing() {
        let container = json!({"resources": {"requests": {"cpu": 1e300, "memory": "99Ei"}}});
        let found = requests(json!({"containers": [container, container]}));
        assert_eq!((found.cpu, found.memory), (i64::MAX / 1000, i64::MAX / 1000));
    }

    #[test]
    fn a_resize_holds_the_largest_amount_unless_it_is_infeasible() {
        let cpu = |asked: u32, allocated: u32, actual: u32, reason: &str| {
            let pod = read_one!(Pod, Pod, {"spec": {"containers": [cores(asked)]}, "status": {
                "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
                "containerStatuses": [{"name": "c", "allocatedResources": {"cpu": allocated},
                                       "resources": {"requests": {"cpu": actual}}}],
            }});
            pod.shape.requests.cpu
        };
        assert_eq!(cpu(9, 2, 1, "Deferred"), 9000);
        assert_eq!(cpu(1, 2, 3, "Deferred"), 3000);
        assert_eq!(cpu(9, 2, 1, "Infeasible"), 2000);
    }
}
