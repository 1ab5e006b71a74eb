//! One random cluster, and the pods that probe it.

use bellows_testkit::{Cluster, Dice, Kind};
use futures::future::join_all;
use serde_json::json;

use crate::draft::Draft;
use crate::neighbours::{self, NAMESPACES};
use crate::nodes::{self, NODES};
use crate::{containers, storage};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub struct World {
    /// What must exist before any pod is admitted.
    groundwork: Vec<Draft>,
    furniture: Vec<Draft>,
    pub probes: Vec<Draft>,
}

/// What a probe asks for. It has only a few of these, so that one refusal seldom hides another.
#[derive(Clone, Copy)]
enum Need {
    Room,
    Selector,
    NodeAffinity,
    Ports,
    Affinity,
    AntiAffinity,
    Spread,
    Volumes,
}

impl World {
    pub fn random(seed: u64, probes: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let mut groundwork = vec![containers::runtime_class()];
        groundwork.extend(NAMESPACES[1..].iter().map(|name| neighbours::namespace(dice, name)));

        let mut furniture = storage::stock(dice);
        for node in &NODES[..dice.between(3, NODES.len() as u32) as usize] {
            furniture.push(nodes::node(dice, node));
            if dice.chance(75) {
                furniture.push(storage::attachment_limits(dice, node));
            }
            for number in 0..dice.between(1, 5) {
                furniture.push(resident(dice, &format!("on-{node}-{number}"), node));
            }
        }
        furniture.push(resident(dice, "orphan", "absent"));
        let mut holder = resident(dice, "holder", NODES[0]);
        holder.manifest["metadata"]["namespace"] = NAMESPACES[0].into();
        storage::mount_exclusive(&mut holder);
        furniture.push(holder);

        let probes = (0..probes).map(|number| probe(dice, &format!("probe-{number}"))).collect();
        Self { groundwork, furniture, probes }
    }

    pub async fn create(&self, cluster: &Cluster) {
        for drafts in [&self.groundwork, &self.furniture, &self.probes] {
            join_all(drafts.iter().map(|draft| draft.create(cluster))).await;
        }
    }
}

fn bare_pod(dice: &mut Dice, name: &str) -> Draft {
    let namespace = dice.maybe(22, &NAMESPACES[1..]).unwrap_or(NAMESPACES[0]);
    let metadata = json!({"namespace": namespace, "labels": neighbours::pod_labels(dice)});
    let manifest = json!({"metadata": metadata, "spec": containers::bare_spec(dice)});
    let later_labels = dice.chance(20).then(|| neighbours::relabelling(dice));
    Draft { later_labels, ..Draft::new(Kind::POD, name, manifest) }
}

/// A pod that is on a node already, whether or not it fits there.
fn resident(dice: &mut Dice, name: &str, node: &str) -> Draft {
    let mut pod = bare_pod(dice, name);
    pod.manifest["spec"]["nodeName"] = node.into();
    match dice.between(1, 10) {
        1..=4 => containers::add_requests(dice, &mut pod.manifest["spec"], 2),
        5 | 6 => pod.status = Some(containers::resizing(dice, &mut pod.manifest["spec"])),
        _ => {}
    }
    let needs =
        [(Need::Ports, 45), (Need::Volumes, 40), (Need::AntiAffinity, 5), (Need::Affinity, 5)];
    for (need, percent) in needs {
        if dice.chance(percent) {
            add(dice, &mut pod, need);
        }
    }
    match dice.between(1, 20) {
        1 => pod.status = Some(json!({"phase": dice.pick(&["Succeeded", "Failed"])})),
        2..=5 => pod.deleted = true,
        _ => {}
    }
    pod
}

fn probe(dice: &mut Dice, name: &str) -> Draft {
    use Need::{Affinity, AntiAffinity, NodeAffinity, Ports, Room, Selector, Spread, Volumes};
    const MIXES: [&[Need]; 26] = [
        &[Room],
        &[Room],
        &[Room],
        &[Room],
        &[Selector],
        &[NodeAffinity],
        &[Selector, NodeAffinity],
        &[Ports],
        &[Ports],
        &[Affinity],
        &[Affinity],
        &[AntiAffinity],
        &[AntiAffinity],
        &[Affinity, AntiAffinity],
        &[Spread],
        &[Spread],
        &[Spread],
        &[Spread],
        &[Spread, Selector],
        &[Spread, Selector],
        &[Spread, NodeAffinity],
        &[Volumes],
        &[Volumes],
        &[Volumes],
        &[Volumes],
        &[Volumes],
    ];
    let mut pod = bare_pod(dice, name);
    pod.manifest["spec"]["tolerations"] = match dice.between(1, 10) {
        1..=5 => json!([{"operator": "Exists"}]),
        6..=9 => dice.several(3, nodes::toleration).into(),
        _ => json!([]),
    };
    for &need in dice.pick(&MIXES) {
        add(dice, &mut pod, need);
    }
    if let Some(need) = dice.maybe(10, &[Selector, NodeAffinity, Affinity, AntiAffinity, Spread]) {
        add(dice, &mut pod, need);
    }
    pod
}

fn add(dice: &mut Dice, pod: &mut Draft, need: Need) {
    let labels = pod.manifest["metadata"]["labels"].clone();
    let terms = |dice: &mut Dice| dice.several(2, |dice| neighbours::term(dice, &labels)).into();
    let spec = &mut pod.manifest["spec"];
    match need {
        Need::Room => containers::add_requests(dice, spec, 3),
        Need::Selector => spec["nodeSelector"] = nodes::selector(dice),
        Need::NodeAffinity => spec["affinity"]["nodeAffinity"][REQUIRED] = nodes::terms(dice),
        Need::Ports => containers::add_ports(dice, spec),
        Need::Affinity => spec["affinity"]["podAffinity"][REQUIRED] = terms(dice),
        Need::AntiAffinity => spec["affinity"]["podAntiAffinity"][REQUIRED] = terms(dice),
        Need::Spread => spec["topologySpreadConstraints"] = neighbours::spread(dice, &labels),
        Need::Volumes => {
            pod.manifest["metadata"]["namespace"] = NAMESPACES[0].into();
            storage::mount(dice, pod);
        }
    }
}
