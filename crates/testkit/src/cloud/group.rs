//! A group of like machines: what the cloud says about them, and what their Nodes really have.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::node::{not_ready_taint, ready_condition};

const DISK_GIB: u32 = 100;
const GPU: &str = "nvidia.com/gpu";
/// How long machines that were there before the test have been Ready.
const OLD_AGE: Duration = Duration::from_secs(3600);

/// A group with no machines, limits of 0 and 100, and a boot time of 300 ms.
pub fn group(id: &str, cores: u32, memory_gib: u32) -> Group {
    Group {
        id: id.to_owned(),
        cores,
        memory_gib,
        max: 100,
        boot_time: Duration::from_millis(300),
        ..Group::default()
    }
}

/// A machine group of the emulated cloud, made by [`group`].
#[derive(Clone, Default)]
#[must_use]
pub struct Group {
    pub(super) id: String,
    pub(super) min: u32,
    pub(super) max: u32,
    pub(super) initial: u32,
    pub(super) boot_time: Duration,
    pub(super) not_ready_for: Option<Duration>,
    pub(super) startup_taint: Option<(String, Duration)>,
    pub(super) gpus_after: Option<Duration>,
    pub(super) named_by_id: bool,
    cores: u32,
    memory_gib: u32,
    gpus: u32,
    tags: BTreeMap<String, String>,
    labels: BTreeMap<String, String>,
    taints: Vec<Value>,
    reserved_millicores: u64,
    reserved_mib: u64,
    volume_limit: Option<(String, u32)>,
}

impl Group {
    /// The limits given to `--nodes`. The cloud does not enforce them.
    pub fn limits(self, min: u32, max: u32) -> Self {
        Self { min, max, ..self }
    }

    /// Starts with so many nodes, Ready for an hour. Their creation time cannot be backdated.
    pub fn nodes(self, initial: u32) -> Self {
        Self { initial, ..self }
    }

    /// GPUs per machine. Their nodes get the label `baidu/nvidia_name`, which is not a tag.
    pub fn gpus(self, gpus: u32) -> Self {
        Self { gpus, ..self }.label("baidu/nvidia_name", "nTeslaV100")
    }

    /// A node label that the cloud reports as a tag.
    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.tags.insert(key.to_owned(), value.to_owned());
        self
    }

    /// A node label that the cloud does not report.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.labels.insert(key.to_owned(), value.to_owned());
        self
    }

    /// A node taint, which the cloud does not report.
    pub fn taint(mut self, key: &str, value: &str, effect: &str) -> Self {
        self.taints.push(json!({"key": key, "value": value, "effect": effect}));
        self
    }

    /// Capacity that is not allocatable, which the cloud does not report.
    pub fn reserved(self, millicores: u64, mib: u64) -> Self {
        Self { reserved_millicores: millicores, reserved_mib: mib, ..self }
    }

    /// Gives each node a CSINode that allows so many of this driver's volumes.
    pub fn volume_limit(self, driver: &str, volumes: u32) -> Self {
        Self { volume_limit: Some((driver.to_owned(), volumes)), ..self }
    }

    /// The time from an order until its nodes register.
    pub fn boot_time(self, boot_time: Duration) -> Self {
        Self { boot_time, ..self }
    }

    /// New nodes stay not ready, and tainted so, for this long after they register.
    pub fn not_ready_for(self, time: Duration) -> Self {
        Self { not_ready_for: Some(time), ..self }
    }

    /// New nodes carry this NoSchedule taint for so long after they register.
    pub fn startup_taint(self, key: &str, time: Duration) -> Self {
        Self { startup_taint: Some((key.to_owned(), time)), ..self }
    }

    /// New nodes show their GPUs only this long after they register.
    pub fn gpus_after(self, time: Duration) -> Self {
        Self { gpus_after: Some(time), ..self }
    }

    /// Names each node after its instance id, instead of `GROUP-1`, `GROUP-2` and so on.
    pub fn named_by_id(self) -> Self {
        Self { named_by_id: true, ..self }
    }

    /// The cloud's answer when asked about the group.
    pub(super) fn description(&self) -> Value {
        let tags = self.tags.iter().map(|(key, value)| json!({"key": key, "value": value}));
        json!({
            "instanceType": 10,
            "cpu": self.cores,
            "memory": self.memory_gib,
            "gpuCount": self.gpus,
            "gpuCard": if self.gpus > 0 { "nTeslaV100" } else { "" },
            "diskSize": DISK_GIB,
            "ephemeralStorage": DISK_GIB,
            "tags": tags.collect::<Value>(),
        })
    }

    /// The Node of a machine that has been up for long.
    pub fn settled_node(&self, name: &str, instance: &str) -> Value {
        let mut labels = json!({
            "kubernetes.io/hostname": name,
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": "amd64",
        });
        for (key, value) in self.tags.iter().chain(&self.labels) {
            labels[key] = value.as_str().into();
        }
        let mut status = self.resources(true);
        status["conditions"] = json!([ready_condition(true, OLD_AGE)]);
        json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"providerID": format!("cce://{instance}"), "taints": self.taints},
            "status": status,
        })
    }

    /// The Node of a machine that has just booted.
    pub(super) fn fresh_node(&self, name: &str, instance: &str) -> Value {
        let ready = self.not_ready_for.is_none();
        let mut taints = self.taints.clone();
        taints.extend((!ready).then(not_ready_taint));
        let startup = self.startup_taint.iter();
        taints.extend(startup.map(|(key, _)| json!({"key": key, "effect": "NoSchedule"})));

        let mut node = self.settled_node(name, instance);
        node["spec"]["taints"] = taints.into();
        node["status"] = self.resources(self.gpus_after.is_none());
        node["status"]["conditions"] = json!([ready_condition(ready, Duration::ZERO)]);
        node
    }

    pub(super) fn csi_node(&self, name: &str, instance: &str) -> Option<Value> {
        let (driver, count) = self.volume_limit.as_ref()?;
        let driver = json!({"name": driver, "nodeID": instance, "allocatable": {"count": count}});
        Some(json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "CSINode",
            "metadata": {"name": name},
            "spec": {"drivers": [driver]},
        }))
    }

    /// The capacity and allocatable of a Node's status.
    pub(super) fn resources(&self, with_gpus: bool) -> Value {
        let less = |millicores: u64, mib: u64| {
            let mut amounts = json!({
                "cpu": format!("{}m", (u64::from(self.cores) * 1000).saturating_sub(millicores)),
                "memory": format!("{}Mi", (u64::from(self.memory_gib) * 1024).saturating_sub(mib)),
                "ephemeral-storage": format!("{DISK_GIB}Gi"),
                "pods": "110",
            });
            if with_gpus && self.gpus > 0 {
                amounts[GPU] = self.gpus.to_string().into();
            }
            amounts
        };
        let allocatable = less(self.reserved_millicores, self.reserved_mib);
        json!({"capacity": less(0, 0), "allocatable": allocatable})
    }
}
