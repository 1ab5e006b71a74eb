//! Turns a group's instance templates into the node that they would make.

use bellows_model::{
    Blueprint, GIB, Labels, Quantity, Resource, Resources, Taint, TaintEffect, keys,
};

use crate::baidu::GPU_LABEL;
use crate::baidu::replies::{PLATFORM, PODS_PER_NODE, RESERVED_CPU, RESERVED_MEMORY};
use crate::json::Fields;

/// The cards whose label is their type with `nTesla` before it.
const TESLAS: [&str; 5] = ["V100", "V100-16", "V100-32", "P40", "P4"];

/// What a node takes from its cluster.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub region: Option<&'a str>,
    /// 0 if it is unknown.
    pub most_pods: u32,
}

pub(super) fn blueprint(group: Fields<'_>, around: Surroundings<'_>) -> Result<Blueprint, String> {
    let spec = group.object("spec")?;
    let mut templates = spec.objects("instanceTemplates")?.into_iter();
    let first = templates.next().map_or_else(|| spec.object("instanceTemplate"), Ok)?;
    templates.try_fold(node(first, around)?, |sure, other| Ok(common(sure, node(other, around)?)))
}

/// CCE chooses among a group's templates, so only what all of them offer can be counted on.
fn common(mut one: Blueprint, other: Blueprint) -> Blueprint {
    let least = |one: &Resources, other: &Resources| {
        one.iter().fold(Resources::default(), |least, (resource, amount)| {
            let amount = amount.min(other.get(&resource));
            least.with(resource, amount)
        })
    };
    let shared = one.labels.iter().filter(|(key, value)| other.labels.get(key) == Some(value));
    let labels = shared.map(|(key, value)| (&**key, &**value)).collect();
    one.taints.retain(|taint| !other.taints.contains(taint));
    Blueprint {
        labels,
        capacity: least(&one.capacity, &other.capacity),
        allocatable: least(&one.allocatable, &other.allocatable),
        taints: [one.taints, other.taints].concat(),
        price: None,
    }
}

fn node(template: Fields<'_>, around: Surroundings<'_>) -> Result<Blueprint, String> {
    let machine = template.object("instanceResource")?;
    let kubelet = template.object("deployCustomConfig")?;
    let amount = |key| machine.count(key).map(i64::from);
    let disk = match machine.objects("cdsList")?.first() {
        Some(data_disk) => data_disk.count("cdsSize")?.into(),
        None => amount("rootDiskSize")?,
    };
    let pods = [kubelet.count("maxPods")?, around.most_pods].into_iter().find(|pods| *pods > 0);
    let capacity = Resources::default()
        .with(Resource::Cpu, amount("cpu")? * 1000)
        .with(Resource::Memory, amount("mem")? * GIB)
        .with(Resource::Storage, disk * GIB)
        .with(Resource::Pods, pods.map_or(PODS_PER_NODE, i64::from))
        .with(Resource::named(keys::NVIDIA_GPU), amount("gpuCount")?);
    if capacity.cpu == 0 || capacity.memory == 0 {
        return Err("its template states no cpu or no mem".to_owned());
    }
    Ok(Blueprint {
        labels: labels(template, around.region, capacity.gpus() > 0)?,
        taints: template.objects("taints")?.into_iter().map(taint).collect::<Result<_, _>>()?,
        allocatable: allocatable(&capacity, kubelet)?,
        capacity,
        price: None,
    })
}

fn allocatable(capacity: &Resources, kubelet: Fields<'_>) -> Result<Resources, String> {
    let reservations = [kubelet.object("kubeReserved")?, kubelet.object("systemReserved")?];
    let eviction = kubelet.object("evictionHard")?;
    let mut left = capacity.clone();
    // With each, what is held back where no threshold is stated. CPU has none: that is kube-proxy.
    for (name, signal, usual) in [
        ("cpu", "", RESERVED_CPU),
        ("memory", "memory.available", RESERVED_MEMORY),
        ("ephemeral-storage", "nodefs.available", capacity.storage / 10),
    ] {
        let resource = Resource::named(name);
        let whole = capacity.get(&resource);
        let mut held = stated(eviction, signal, &resource, whole)?.unwrap_or(usual);
        for reservation in reservations {
            held = held.saturating_add(stated(reservation, name, &resource, whole)?.unwrap_or(0));
        }
        left.set(&resource, whole.saturating_sub(held).max(0));
    }
    Ok(left)
}

/// A quantity, or a percentage of `whole`.
fn stated(
    amounts: Fields<'_>,
    key: &str,
    resource: &Resource,
    whole: i64,
) -> Result<Option<i64>, String> {
    let text = amounts.text(key)?.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let amount = match text.strip_suffix('%') {
        Some(percent) => percent.parse::<Quantity>().ok().and_then(|percent| {
            (i128::from(whole) * i128::from(percent.millis()) / 100_000).try_into().ok()
        }),
        None => text.parse().ok().map(|quantity| resource.amount(quantity)),
    };
    let amount = amount.filter(|amount| *amount >= 0);
    amount.map(Some).ok_or_else(|| format!("the kubelet's reserve of {key} is not a quantity"))
}

fn labels(template: Fields<'_>, region: Option<&str>, has_gpus: bool) -> Result<Labels, String> {
    let arch = template.object("instanceOS")?.text("osArch")?.to_ascii_lowercase();
    let is_arm = arch.starts_with("aarch64") || arch.starts_with("arm");
    let zone = template.object("vpcConfig")?.text("availableZone")?;
    let card = match template.object("instanceResource")?.text("gpuType")? {
        _ if !has_gpus => String::new(),
        card if TESLAS.contains(&card) => format!("nTesla{card}"),
        card => card.to_owned(),
    };
    let [os, (arch, older_arch, usual_arch)] = PLATFORM;
    let mut implied = vec![(GPU_LABEL, card.as_str())];
    for (name, older, value) in [
        os,
        (arch, older_arch, if is_arm { "arm64" } else { usual_arch }),
        (keys::ZONE, keys::BETA_ZONE, zone),
        (keys::REGION, keys::BETA_REGION, region.unwrap_or_default()),
    ] {
        implied.extend([(name, value), (older, value)]);
    }
    implied.retain(|(_, value)| !value.is_empty());
    Ok(implied.into_iter().chain(template.object("labels")?.texts()?).collect())
}

fn taint(taint: Fields<'_>) -> Result<Taint, String> {
    let effect = TaintEffect::named_or_repelling(taint.text("effect")?);
    Ok(Taint { key: taint.text("key")?.into(), value: taint.text("value")?.into(), effect })
}
