//! What a group's new nodes look like: its infrastructure template, overridden by annotations.

use std::collections::BTreeMap;

use bellows_model::{Blueprint, Quantity, Resource, Resources, Taint, TaintEffect, keys};
use serde_json::Value;

use super::objects::{Scalable, items, text};

const CAPACITY: &str = "capacity.cluster-autoscaler.kubernetes.io";
const USUAL_PODS: i64 = 110;
/// Cluster API copies a Machine's labels to its Node if they are in these domains.
const COPIED_DOMAINS: [&str; 2] = ["node-restriction.kubernetes.io", "node.cluster.x-k8s.io"];

/// `status` is the template's.
pub(super) fn of(group: &Scalable, status: &Value) -> Result<Blueprint, String> {
    let (capacity, labels) = (capacity(group, status)?, labels(group, status)?);
    let taints = taints(group)?;
    if capacity.cpu == 0 || capacity.memory == 0 {
        return Ok(Blueprint::default());
    }
    let labels = labels.into_iter().collect();
    Ok(Blueprint { labels, taints, allocatable: capacity.clone(), capacity, price: None })
}

fn annotation<'a>(group: &'a Scalable, name: &str) -> Option<&'a str> {
    group.annotation(&format!("{CAPACITY}/{name}"))
}

fn entries<'a>(group: &'a Scalable, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = annotation(group, name).unwrap_or_default();
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

fn capacity(group: &Scalable, status: &Value) -> Result<Resources, String> {
    let mut capacity = Resources::default().with(Resource::Pods, USUAL_PODS);
    let mut set = |name: &str, amount: &str, place: String| {
        let quantity = amount.parse::<Quantity>().ok().filter(|it| it.millis() >= 0);
        let quantity = quantity
            .ok_or_else(|| format!("{place} is {amount:?}; write a quantity such as 4 or 16Gi"))?;
        let resource = Resource::named(name);
        capacity.set(&resource, resource.amount(quantity));
        Ok::<(), String>(())
    };
    for (name, amount) in status["capacity"].as_object().into_iter().flatten() {
        let amount = amount.as_str().map_or_else(|| amount.to_string(), str::to_owned);
        set(name, &amount, format!("the template's status.capacity.{name}"))?;
    }
    let gpu = annotation(group, "gpu-type").filter(|it| !it.is_empty());
    // GPUs that a DRA driver hands out are no resource of the node.
    let gpu = gpu.or(annotation(group, "dra-driver").is_none().then_some(keys::NVIDIA_GPU));
    let overrides = [
        ("cpu", "cpu"),
        ("memory", "memory"),
        ("ephemeral-disk", "ephemeral-storage"),
        ("maxPods", "pods"),
    ];
    for (key, name) in overrides.into_iter().chain(gpu.map(|name| ("gpu-count", name))) {
        if let Some(amount) = annotation(group, key) {
            set(name, amount, format!("annotation {CAPACITY}/{key}"))?;
        }
    }
    Ok(capacity)
}

fn labels<'a>(
    group: &'a Scalable,
    status: &'a Value,
) -> Result<BTreeMap<&'a str, &'a str>, String> {
    let info = |key: &str, usual| status["nodeInfo"][key].as_str().unwrap_or(usual);
    let mut labels = BTreeMap::from([
        ("kubernetes.io/os", info("operatingSystem", "linux")),
        ("kubernetes.io/arch", info("architecture", "amd64")),
    ]);
    let of_machines = group.machine_labels.as_object().into_iter().flatten();
    let copied = of_machines.filter(|(key, _)| is_copied(key));
    labels.extend(copied.map(|(key, value)| (key.as_str(), text(value))));
    for entry in entries(group, "labels") {
        let (key, value) =
            entry.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or_else(|| {
                format!("annotation {CAPACITY}/labels holds {entry:?}; write KEY=VALUE")
            })?;
        labels.insert(key, value);
    }
    Ok(labels)
}

fn is_copied(key: &str) -> bool {
    let domain = key.split_once('/').map_or(key, |(domain, _)| domain);
    let is_within = |parent: &&str| {
        domain.strip_suffix(*parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    domain == "node-role.kubernetes.io" || COPIED_DOMAINS.iter().any(is_within)
}

fn taints(group: &Scalable) -> Result<Vec<Taint>, String> {
    let lasting = items(&group.machine_taints).iter().filter(|it| it["propagation"] == "Always");
    let read = |it: &Value| taint(text(&it["key"]), text(&it["value"]), text(&it["effect"]));
    let mut taints: Vec<Taint> = lasting.filter_map(read).collect();
    for entry in entries(group, "taints") {
        let parsed = entry.rsplit_once(':').and_then(|(pair, effect)| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            taint(key, value, effect)
        });
        let parsed = parsed.ok_or_else(|| {
            format!("annotation {CAPACITY}/taints holds {entry:?}; write KEY=VALUE:NoSchedule")
        })?;
        taints.retain(|it| it.key != parsed.key || it.effect != parsed.effect);
        taints.push(parsed);
    }
    Ok(taints)
}

fn taint(key: &str, value: &str, effect: &str) -> Option<Taint> {
    let effect = TaintEffect::named(effect)?;
    (!key.is_empty()).then(|| Taint { key: key.into(), value: value.into(), effect })
}
