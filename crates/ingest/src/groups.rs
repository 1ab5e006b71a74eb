//! A group as a person or the controller writes it down: in `--groups`, a snapshot or a scenario.

use std::collections::BTreeMap;

use bellows_api::Quantity;
use bellows_model::{Blueprint, GroupSpec, Resource, Resources, Taint, TaintEffect, keys};
use serde::{Deserialize, Serialize};

const DEFAULT_MAX: u32 = 1000;
const DEFAULT_PODS: i64 = 110;

/// One group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupEntry {
    /// Its id.
    #[serde(alias = "id")]
    pub name: String,
    /// Its least size.
    #[serde(default)]
    pub min: u32,
    /// Its greatest size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u32>,
    /// A machine's hourly price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<f64>,
    /// A machine's cores. With `memory`, it may be left out if the group has a node to copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Quantity>,
    /// A machine's memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    /// Its `nvidia.com/gpu`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpus: Option<u32>,
    /// Any other capacity, such as `pods` or `ephemeral-storage`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, Quantity>,
    /// What of each capacity pods may not use.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reserved: BTreeMap<String, Quantity>,
    /// A new node's labels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Its taints, as `KEY=VALUE:EFFECT`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taints: Vec<String>,
    /// The labels by which its present nodes are known; `labels` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<BTreeMap<String, String>>,
}

/// The field that is wrong, and the mend.
pub type GroupError = (String, String);

impl GroupEntry {
    /// The entry that reads back as this group.
    pub fn of(spec: &GroupSpec, blueprint: &Blueprint) -> Self {
        let show = |resource: &Resource, amount: i64| match resource {
            Resource::Cpu => Quantity::from(format!("{amount}m")),
            _ => Quantity::from(amount.to_string()),
        };
        let table = |amounts: &Resources| -> BTreeMap<String, Quantity> {
            let present = amounts.iter().filter(|(_, amount)| *amount > 0);
            present
                .map(|(resource, amount)| (resource.to_string(), show(&resource, amount)))
                .collect()
        };
        let mut reserved = blueprint.capacity.clone();
        reserved -= &blueprint.allocatable;
        let mut resources = table(&blueprint.capacity);
        Self {
            name: spec.id.to_string(),
            min: spec.min,
            max: Some(spec.max),
            price: blueprint.price,
            cpu: resources.remove("cpu"),
            memory: resources.remove("memory"),
            gpus: None,
            resources,
            reserved: table(&reserved),
            labels: blueprint
                .labels
                .iter()
                .map(|(key, it)| (key.to_string(), it.to_string()))
                .collect(),
            taints: blueprint.taints.iter().map(Taint::to_string).collect(),
            node_selector: None,
        }
    }

    /// Its id and bounds.
    pub fn spec(&self) -> Result<GroupSpec, GroupError> {
        let (min, max) = (self.min, self.max.unwrap_or(DEFAULT_MAX.max(self.min)));
        if self.name.trim().is_empty() {
            return Err(("name".into(), "it is empty; name the group".into()));
        }
        if max < min {
            return Err(("max".into(), format!("{max} is below min; raise it to {min} or more")));
        }
        Ok(GroupSpec { id: self.name.as_str().into(), min, max, ..GroupSpec::default() })
    }

    /// Its machines. Without `cpu` and `memory` it has no capacity.
    pub fn blueprint(&self) -> Result<Blueprint, GroupError> {
        self.price.map(checked_price).transpose().map_err(|mend| ("price".into(), mend))?;
        let mut capacity = Resources::default();
        match (&self.cpu, &self.memory) {
            (None, None) => {}
            (Some(cpu), Some(memory)) => {
                capacity.pods = DEFAULT_PODS;
                set(&mut capacity, "", "cpu", cpu)?;
                set(&mut capacity, "", "memory", memory)?;
            }
            (None, _) => {
                return Err(("cpu".into(), "it is missing; state it beside memory".into()));
            }
            (_, None) => {
                return Err(("memory".into(), "it is missing; state it beside cpu".into()));
            }
        }
        capacity.set(&Resource::named(keys::NVIDIA_GPU), self.gpus.unwrap_or(0).into());
        self.resources
            .iter()
            .try_for_each(|(name, it)| set(&mut capacity, "resources.", name, it))?;
        let mut reserved = Resources::default();
        self.reserved
            .iter()
            .try_for_each(|(name, it)| set(&mut reserved, "reserved.", name, it))?;
        if let Some(resource) = reserved.short_in(&capacity) {
            return Err((
                format!("reserved.{resource}"),
                "it is more than a machine has; lower it".into(),
            ));
        }
        let mut allocatable = capacity.clone();
        allocatable -= &reserved;
        let taint = |(index, text): (usize, &String)| {
            let mend = "write KEY=VALUE:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute";
            taint(text).ok_or_else(|| {
                (format!("taints[{index}]"), format!("{text:?} is no taint; {mend}"))
            })
        };
        Ok(Blueprint {
            labels: self.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect(),
            taints: self.taints.iter().enumerate().map(taint).collect::<Result<_, _>>()?,
            capacity,
            allocatable,
            price: self.price,
        })
    }
}

/// Refuses an hourly price so small or large that sums of it would mean nothing, with the mend.
pub fn checked_price(price: f64) -> Result<f64, String> {
    if price == 0.0 || (1e-6..=1e6).contains(&price) {
        return Ok(price);
    }
    Err("it must be 0, or a number from 0.000001 to 1000000".to_owned())
}

fn set(
    amounts: &mut Resources,
    table: &str,
    name: &str,
    written: &Quantity,
) -> Result<(), GroupError> {
    let problem = |message| (format!("{table}{name}"), message);
    let quantity = written.text().parse::<bellows_model::Quantity>();
    let resource = Resource::named(name);
    let amount = resource.amount(quantity.map_err(|error| problem(error.to_string()))?);
    if written.text().starts_with('-') {
        return Err(problem("it is negative; remove the sign".to_owned()));
    }
    amounts.set(&resource, amount);
    Ok(())
}

fn taint(text: &str) -> Option<Taint> {
    let (pair, effect) = text.rsplit_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let effect = TaintEffect::named(effect)?;
    (!key.is_empty()).then(|| Taint { key: key.into(), value: value.into(), effect })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry(patch: serde_json::Value) -> GroupEntry {
        let mut fields = json!({"name": "gpu", "cpu": 8, "memory": "32Gi"});
        patch.as_object().unwrap().iter().for_each(|(name, value)| fields[name] = value.clone());
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn what_is_written_reads_back_the_same() {
        let first = entry(json!({"gpus": 2, "price": 1.5, "reserved": {"cpu": 0.1},
                                 "labels": {"a": "b"}, "taints": ["gpu:NoSchedule", "a=b:NoExecute"]}));
        let (spec, blueprint) = (first.spec().unwrap(), first.blueprint().unwrap());
        assert_eq!((blueprint.allocatable.cpu, blueprint.capacity.gpus()), (7900, 2));
        let second = GroupEntry::of(&spec, &blueprint);
        assert_eq!((second.spec().unwrap(), second.blueprint().unwrap()), (spec, blueprint));
    }

    #[test]
    fn a_fault_names_its_field() {
        for (patch, field) in [
            (json!({"memory": "32GB"}), "memory"),
            (json!({"cpu": null}), "cpu"),
            (json!({"price": -1}), "price"),
            (json!({"price": 5e-324}), "price"),
            (json!({"price": 1e308}), "price"),
            (json!({"reserved": {"cpu": 9}}), "reserved.cpu"),
            (json!({"taints": ["gpu"]}), "taints[0]"),
        ] {
            assert_eq!(entry(patch).blueprint().unwrap_err().0, field);
        }
    }
}
