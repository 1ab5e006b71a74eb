//! Random containers: their resources, resizes and ports.
//!
//! Amounts come in coarse steps, so that a pod often needs exactly what is free, or one step more.

use bellows_testkit::Dice;
use bellows_testkit::Kind;
use bellows_testkit::objects::items;
use serde_json::{Value, json};

use crate::draft::{Draft, push};

const RUNTIME: &str = "sandbox";
const LISTS: [&str; 2] = ["containers", "initContainers"];

#[derive(Clone, Copy, PartialEq)]
enum Resource {
    Cpu,
    Memory,
    Storage,
    Gpu,
    HugePages,
}
use Resource::{Cpu, Gpu, HugePages, Memory, Storage};

impl Resource {
    fn name(self) -> &'static str {
        match self {
            Cpu => "cpu",
            Memory => "memory",
            Storage => "ephemeral-storage",
            Gpu => "example.com/gpu",
            HugePages => "hugepages-2Mi",
        }
    }

    fn amount(self, steps: u32) -> Value {
        match self {
            Cpu => format!("{}m", steps * 250),
            // No whole number of bytes, so it matters when sums are rounded.
            Memory => format!("{}.{}Gi", steps / 10, steps % 10),
            Storage => format!("{steps}G"),
            Gpu => steps.to_string(),
            HugePages => format!("{}Mi", steps * 2),
        }
        .into()
    }

    fn may_be_overcommitted(self) -> bool {
        !matches!(self, Gpu | HugePages)
    }
}

pub fn allocatable(dice: &mut Dice) -> Value {
    let mut all = json!({"pods": dice.maybe(25, &[4, 5, 6]).unwrap_or(110)});
    for (resource, percent) in
        [(Cpu, 100), (Memory, 100), (Storage, 90), (Gpu, 70), (HugePages, 70)]
    {
        if dice.chance(percent) {
            all[resource.name()] = resource.amount(dice.between(5, 15));
        }
    }
    all
}

pub fn runtime_class() -> Draft {
    let overhead = json!({"podFixed": {"cpu": Cpu.amount(1), "memory": Memory.amount(2)}});
    Draft::new(Kind::RUNTIME_CLASS, RUNTIME, json!({"handler": RUNTIME, "overhead": overhead}))
}

/// A pod spec whose containers, init containers and sidecars ask for nothing yet.
pub fn bare_spec(dice: &mut Dice) -> Value {
    let mut spec = json!({"containers": [], "initContainers": []});
    for number in 0..dice.between(1, 2) {
        push(&mut spec["containers"], json!({"name": format!("main-{number}"), "image": "none"}));
    }
    for number in 0..dice.between(0, 3) {
        let container = json!({"name": format!("init-{number}"), "image": "none",
                               "restartPolicy": dice.maybe(50, &["Always"])});
        push(&mut spec["initContainers"], container);
    }
    spec
}

/// Each container asks for at most `most` steps of a few resources.
pub fn add_requests(dice: &mut Dice, spec: &mut Value, most: u32) {
    let mut resources = dice.some(2, &[Cpu, Memory, Storage, Gpu, HugePages]);
    if !resources.contains(&Cpu) && (resources.contains(&HugePages) || dice.chance(40)) {
        resources.push(Cpu);
    }
    // The API server wants CPU or memory beside huge pages.
    let percent = if resources.contains(&HugePages) { 100 } else { 80 };
    let has_pod_level = dice.chance(30);
    for resource in resources {
        let mut sum = 0;
        for list in LISTS {
            for container in spec[list].as_array_mut().into_iter().flatten() {
                if dice.chance(percent) {
                    let steps = dice.between(0, most);
                    sum += ask(dice, &mut container["resources"], resource, steps);
                }
            }
        }
        if has_pod_level && matches!(resource, Cpu | Memory | HugePages) {
            let steps = sum + dice.between(0, 3);
            ask(dice, &mut spec["resources"], resource, steps);
        }
    }
    spec["runtimeClassName"] = dice.maybe(25, &[RUNTIME]).into();
}

/// States a request, a limit or both, and gives the larger.
fn ask(dice: &mut Dice, requirements: &mut Value, resource: Resource, steps: u32) -> u32 {
    let (request, limit) = match dice.between(0, 3) {
        0 => (None, Some(steps)),
        _ if !resource.may_be_overcommitted() => (Some(steps), Some(steps)),
        1 => (Some(steps), Some(steps + 1)),
        _ => (Some(steps), None),
    };
    for (field, steps) in [("requests", request), ("limits", limit)] {
        if let Some(steps) = steps {
            requirements[field][resource.name()] = resource.amount(steps);
        }
    }
    limit.unwrap_or(steps)
}

/// Gives a pod requests, and returns a status in which it has, or was granted, other amounts.
pub fn resizing(dice: &mut Dice, spec: &mut Value) -> Value {
    let amounts = |dice: &mut Dice, most| -> Value {
        let resources = [Cpu, Memory].into_iter();
        resources.map(|it| (it.name(), it.amount(dice.between(0, most)))).collect()
    };
    let mut status = json!({"phase": "Running"});
    for (list, reports) in LISTS.into_iter().zip(["containerStatuses", "initContainerStatuses"]) {
        for container in spec[list].as_array_mut().into_iter().flatten() {
            container["resources"] = json!({"requests": amounts(dice, 3)});
            let mut report = json!({"name": container["name"]});
            if dice.chance(75) {
                report["resources"] = json!({"requests": amounts(dice, 1)});
            }
            if dice.chance(75) {
                report["allocatedResources"] = amounts(dice, 2);
            }
            push(&mut status[reports], report);
        }
    }
    if let Some(reason) = dice.maybe(70, &["Infeasible", "Infeasible", "Deferred"]) {
        status["conditions"] =
            json!([{"type": "PodResizePending", "status": "True", "reason": reason}]);
    }
    status
}

pub fn add_ports(dice: &mut Dice, spec: &mut Value) {
    let host_network = dice.chance(30);
    spec["hostNetwork"] = host_network.into();
    for number in dice.some(2, &[80, 443]) {
        let port = json!({
            "containerPort": if host_network { number } else { dice.pick(&[80, 8080]) },
            "hostPort": dice.maybe(if host_network { 40 } else { 85 }, &[number]),
            "hostIP": dice.maybe(60, &["0.0.0.0", "10.0.0.1", "10.0.0.2", "::"]),
            "protocol": dice.maybe(50, &["TCP", "TCP", "UDP", "SCTP"]),
        });
        let list = dice.pick(&LISTS);
        let list = if items(&spec[list]).is_empty() { LISTS[0] } else { list };
        push(&mut spec[list][0]["ports"], port);
    }
}
