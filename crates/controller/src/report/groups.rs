//! A group as the controller publishes it and a snapshot keeps it.

use std::time::Duration;

use bellows_ingest::groups::GroupEntry;
use bellows_model::{Blueprint, GroupOptions, KnownGroup, Name, Time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Far more than any cloud has on order, and few enough to hold in memory.
const MOST_ON_ORDER: u32 = 100_000;

/// A [`KnownGroup`], written down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupRecord {
    #[serde(flatten)]
    entry: GroupEntry,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_fallback_price: bool,
    #[serde(default)]
    options: Options,
    #[serde(default)]
    members: Vec<Name>,
    #[serde(default)]
    on_order: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    backoff: Option<Backoff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Backoff {
    cause: String,
    until: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    utilization: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu_utilization: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignore_daemons: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unneeded_millis: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unready_millis: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provision_millis: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    startup_millis: Option<u64>,
}

impl GroupRecord {
    pub(crate) fn id(&self) -> &str {
        &self.entry.name
    }

    /// The record that reads back as this group.
    pub fn of(group: &KnownGroup) -> Self {
        let mut entry = GroupEntry::of(&group.spec, &group.blueprint);
        if entry.blueprint().is_err() {
            // Half a description from the cloud must not make the whole report unreadable.
            let price = group.blueprint.price.filter(|price| price.is_finite() && *price >= 0.0);
            entry = GroupEntry::of(&group.spec, &Blueprint { price, ..Blueprint::default() });
        }
        let mut members = group.members.clone();
        members.sort_unstable();
        let backoff = |(cause, until): (String, Time)| Backoff { cause, until: until.timestamp() };
        Self {
            entry,
            has_fallback_price: group.has_fallback_price,
            options: Options::of(group.spec.options),
            members,
            on_order: group.on_order,
            backoff: group.backoff.clone().map(backoff),
        }
    }

    /// The group, or which of its fields is wrong.
    pub fn known(&self) -> Result<KnownGroup, String> {
        let blame = |(field, mend)| format!("group {:?}, field {field}: {mend}", self.entry.name);
        let mut spec = self.entry.spec().map_err(blame)?;
        spec.options = self.options.known();
        if self.on_order > MOST_ON_ORDER {
            return Err(blame(("onOrder".into(), format!("it must be {MOST_ON_ORDER} at most"))));
        }
        Ok(KnownGroup {
            spec,
            blueprint: self.entry.blueprint().map_err(blame)?,
            has_fallback_price: self.has_fallback_price,
            members: self.members.clone(),
            on_order: self.on_order,
            backoff: self.backoff.clone().map(|it| (it.cause, it.until.into())),
        })
    }
}

impl Options {
    fn of(options: GroupOptions) -> Self {
        let millis = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        Self {
            utilization: options.utilization,
            gpu_utilization: options.gpu_utilization,
            ignore_daemons: options.ignore_daemons,
            unneeded_millis: options.unneeded_time.map(millis),
            unready_millis: options.unready_time.map(millis),
            provision_millis: options.provision_time.map(millis),
            startup_millis: options.startup_time.map(millis),
        }
    }

    fn known(&self) -> GroupOptions {
        GroupOptions {
            utilization: self.utilization,
            gpu_utilization: self.gpu_utilization,
            ignore_daemons: self.ignore_daemons,
            unneeded_time: self.unneeded_millis.map(Duration::from_millis),
            unready_time: self.unready_millis.map(Duration::from_millis),
            provision_time: self.provision_millis.map(Duration::from_millis),
            startup_time: self.startup_millis.map(Duration::from_millis),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn group() -> KnownGroup {
        let record = json!({
            "name": "gpu", "min": 1, "max": 9, "price": 1.5, "cpu": 8, "memory": "32Gi", "gpus": 2,
            "labels": {"a": "b"}, "taints": ["gpu:NoSchedule"], "members": ["a", "b"], "onOrder": 3,
            "hasFallbackPrice": true,
            "options": {"utilization": 0.25, "unneededMillis": 1500, "startupMillis": 7},
            "backoff": {"cause": "OutOfStock", "until": "2030-01-01T00:00:00Z"},
        });
        serde_json::from_value::<GroupRecord>(record).unwrap().known().unwrap()
    }

    #[test]
    fn a_group_reads_back_the_same() {
        assert!(group().has_fallback_price);
        assert_eq!(group().spec.options.unneeded_time, Some(Duration::from_millis(1500)));
        let text = serde_json::to_string(&GroupRecord::of(&group())).unwrap();
        assert_eq!(serde_json::from_str::<GroupRecord>(&text).unwrap().known(), Ok(group()));
    }

    #[test]
    fn a_machine_without_memory_keeps_its_price_and_its_members() {
        let mut group = group();
        group.blueprint.capacity.memory = 0;
        let read = GroupRecord::of(&group).known().unwrap();
        assert_eq!((read.blueprint.price, read.members), (Some(1.5), group.members));
    }
}
