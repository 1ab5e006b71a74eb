//! Groups as the labels of their nodes show them.

use std::collections::BTreeMap;

use bellows_model::{
    Blueprint, Cluster, GIB, GroupSpec, KnownGroup, Labels, Name, Node, Taint, keys,
};
use bellows_nodes::NodeRules;

pub const MOST_NODES: u32 = 1000;

/// Karpenter's pools mix instance types by design.
const KARPENTER: [&str; 2] = ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"];
const POOLS: [&str; 12] = [
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    // Baidu's CCE, and Huawei's.
    "instance-group-id",
    "cce.cloud.com/cce-nodepool",
    "kops.k8s.io/instancegroup",
    "cluster.x-k8s.io/deployment-name",
    "cluster.x-k8s.io/pool-name",
    "topology.cluster.x-k8s.io/deployment-name",
    "node.cluster.x-k8s.io/pool",
];
const INSTANCE_TYPES: [&str; 2] =
    ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"];
const CAPACITY_TYPES: [&str; 2] = ["karpenter.sh/capacity-type", "eks.amazonaws.com/capacityType"];
/// The labels of nodes that no group scales, each with the value that says so, if one must.
const NO_WORKERS: [(&str, Option<&str>); 7] = [
    ("node-role.kubernetes.io/control-plane", None),
    ("node-role.kubernetes.io/master", None),
    ("node-role.kubernetes.io/controlplane", None),
    ("kubernetes.io/role", Some("master")),
    ("cluster-role", Some("master")),
    ("eks.amazonaws.com/compute-type", Some("fargate")),
    ("type", Some("virtual-kubelet")),
];
const VIRTUAL_TAINT: &str = "virtual-kubelet.io/provider";

/// Something in which the nodes of one group must agree, in words for its id.
type Facet = fn(&Node, &NodeRules) -> String;

const FACETS: [Facet; 5] = [
    |node, _| instance_type(&node.labels).map(Name::to_string).unwrap_or_default(),
    |node, _| size(node),
    |node, _| first(&node.labels, &CAPACITY_TYPES).map(|it| it.to_lowercase()).unwrap_or_default(),
    |node, _| {
        first(&node.labels, &[keys::ZONE, keys::BETA_ZONE]).map(Name::to_string).unwrap_or_default()
    },
    // In a pool, an odd taint is one that somebody put on a single node.
    |node, rules| match pool(&node.labels) {
        Some(_) => String::new(),
        None => lasting_taints(node, rules).map(|it| &*it.key).collect::<Vec<_>>().join("+"),
    },
];

fn first<'a>(labels: &'a Labels, keys: &[&str]) -> Option<&'a Name> {
    keys.iter().find_map(|key| labels.get(key).filter(|value| !value.is_empty()))
}

pub fn pool(labels: &Labels) -> Option<&Name> {
    first(labels, &KARPENTER).or_else(|| first(labels, &POOLS))
}

pub fn instance_type(labels: &Labels) -> Option<&Name> {
    first(labels, &INSTANCE_TYPES)
}

pub fn is_worker(node: &Node) -> bool {
    let has = |(key, wanted): (&str, Option<&str>)| {
        node.labels.get(key).is_some_and(|value| wanted.is_none_or(|wanted| **value == *wanted))
    };
    !NO_WORKERS.into_iter().any(has) && node.taint(VIRTUAL_TAINT).is_none()
}

/// Machines of one size report memory that differs by a few pages, and is a little under the label.
fn size(node: &Node) -> String {
    let cores = node.capacity.cpu.unsigned_abs().div_ceil(1000);
    let gib = node.capacity.memory.unsigned_abs().div_ceil(GIB.unsigned_abs());
    match node.capacity.gpus() {
        0 => format!("{cores}cpu-{gib}gi"),
        gpus => format!("{cores}cpu-{gib}gi-{gpus}gpu"),
    }
}

fn lasting_taints<'a>(node: &'a Node, rules: &'a NodeRules) -> impl Iterator<Item = &'a Taint> {
    node.taints.iter().filter(|taint| !rules.is_passing(taint))
}

fn family(node: &Node) -> String {
    let labels = &node.labels;
    match (first(labels, &KARPENTER), instance_type(labels)) {
        (Some(pool), Some(machine)) => format!("{pool}/{machine}"),
        (_, machine) => pool(labels).or(machine).map_or_else(|| size(node), Name::to_string),
    }
}

fn sorted_by<'a>(
    nodes: impl IntoIterator<Item = &'a Node>,
    word: impl Fn(&Node) -> String,
) -> BTreeMap<String, Vec<&'a Node>> {
    let mut sorted: BTreeMap<String, Vec<&Node>> = BTreeMap::new();
    nodes.into_iter().for_each(|node| sorted.entry(word(node)).or_default().push(node));
    sorted
}

/// One group for each pool, split wherever its nodes differ, in the order of their ids.
pub fn groups(cluster: &Cluster, rules: &NodeRules) -> Vec<KnownGroup> {
    let nodes = cluster.nodes().map(|(_, node)| node);
    let mut groups = sorted_by(nodes.filter(|it| is_worker(it) && it.capacity.cpu > 0), family);
    for facet in FACETS {
        for (id, nodes) in std::mem::take(&mut groups) {
            let parts = sorted_by(nodes, |node| facet(node, rules));
            let is_split = parts.len() > 1;
            for (word, nodes) in parts {
                let id =
                    if is_split && !word.is_empty() { format!("{id}/{word}") } else { id.clone() };
                groups.entry(id).or_default().extend(nodes);
            }
        }
    }
    groups.into_iter().filter_map(|(id, nodes)| group(&id, &nodes, rules)).collect()
}

fn group(id: &str, nodes: &[&Node], rules: &NodeRules) -> Option<KnownGroup> {
    let oddness = |node: &Node| (!node.ready, lasting_taints(node, rules).count());
    let model = nodes.iter().min_by_key(|node| (oddness(node), &node.name))?;
    let labels = model.labels.iter().filter(|(key, _)| ***key != *keys::HOSTNAME);
    let max = u32::try_from(nodes.len()).unwrap_or(u32::MAX).max(MOST_NODES);
    Some(KnownGroup {
        spec: GroupSpec { id: id.into(), max, ..GroupSpec::default() },
        blueprint: Blueprint {
            labels: labels.map(|(key, value)| (key.clone(), value.clone())).collect(),
            taints: lasting_taints(model, rules).cloned().collect(),
            capacity: model.capacity.clone(),
            allocatable: model.allocatable.clone(),
            price: None,
        },
        members: nodes.iter().map(|node| node.name.clone()).collect(),
        ..KnownGroup::default()
    })
}

#[cfg(test)]
mod tests {
    use bellows_model::{Object, Resource, Resources};

    use super::*;

    /// The ids of the groups of nodes that have these cores and labels, each with its size.
    fn inferred(nodes: &[(i64, &str)]) -> Vec<String> {
        let mut cluster = Cluster::default();
        for (index, (cores, labels)) in nodes.iter().enumerate() {
            let labels = labels.replace("TYPE", INSTANCE_TYPES[0]).replace("ZONE", keys::ZONE);
            let memory = 16 * GIB - 4096 * index as i64;
            let capacity = Resources::default().with(Resource::Cpu, cores * 1000);
            cluster.apply(Object::Node(Node {
                name: index.to_string().into(),
                labels: labels.split(' ').filter_map(|pair| pair.split_once('=')).collect(),
                capacity: capacity.with(Resource::Memory, memory),
                ..Node::default()
            }));
        }
        let groups = groups(&cluster, &NodeRules::default());
        groups.iter().map(|group| format!("{} {}", group.spec.id, group.members.len())).collect()
    }

    #[test]
    fn each_platforms_label_names_the_group() {
        for key in POOLS {
            let labels = format!("{key}=general TYPE=m5 ZONE=a");
            assert_eq!(inferred(&[(4, &labels), (4, &labels)]), ["general 2"], "{key}");
        }
        assert_eq!(inferred(&[(4, "karpenter.sh/nodepool=any TYPE=m5")]), ["any/m5 1"]);
    }

    #[test]
    fn without_a_pool_the_instance_type_decides_and_then_the_size() {
        let found = inferred(&[(4, "TYPE=m5"), (4, ""), (4, ""), (8, "")]);
        assert_eq!(found, ["4cpu-16gi 2", "8cpu-16gi 1", "m5 1"]);
    }

    #[test]
    fn a_pool_is_split_only_where_its_nodes_differ() {
        let found = inferred(&[
            (4, "agentpool=p TYPE=s ZONE=a"),
            (4, "agentpool=p TYPE=s ZONE=b"),
            (8, "agentpool=p TYPE=l ZONE=a"),
            (2, "TYPE=k3s"),
            (4, "TYPE=k3s"),
        ]);
        assert_eq!(found, ["k3s/2cpu-16gi 1", "k3s/4cpu-16gi 1", "p/l 1", "p/s/a 1", "p/s/b 1"]);
    }

    #[test]
    fn control_plane_fargate_and_virtual_nodes_are_in_no_group() {
        let found = inferred(&[
            (4, "node-role.kubernetes.io/control-plane= kops.k8s.io/instancegroup=masters"),
            (4, "eks.amazonaws.com/compute-type=fargate"),
            (4, "type=virtual-kubelet"),
            (4, "type=worker"),
        ]);
        assert_eq!(found, ["4cpu-16gi 1"]);
    }
}
