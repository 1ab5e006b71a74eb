//! What a group's next node will look like.

use bellows_model::{Blueprint, Cluster, Key, Name, Node, NodeId, Pod, Resources};

use crate::{Daemon, Misfit, NodeRules};

/// A node that does not exist yet, with the pods that every such node runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub(crate) node: Node,
    pub(crate) residents: Vec<Pod>,
    pub(crate) free: Resources,
    pub(crate) csi_limits: Vec<(Name, u32)>,
}

impl Template {
    /// A copy of a live node, without its passing taints and with only its own pods.
    pub fn from_member(cluster: &Cluster, id: NodeId, rules: &NodeRules) -> Option<Self> {
        let member = cluster.node(id)?;
        let node = Node {
            labels: member.labels.clone(),
            taints: member.taints.iter().filter(|it| !rules.is_passing(it)).cloned().collect(),
            capacity: member.capacity.clone(),
            allocatable: member.allocatable.clone(),
            ..Node::default()
        };
        let mut template = Self::empty(node);
        if let Some(csi) = cluster.csi_node(&Key::global(member.name.clone())) {
            template.csi_limits.clone_from(&csi.limits);
        }
        for (_, pod) in cluster.pods_on(id) {
            if pod.is_fixture() && pod.deleted.is_none() {
                template.add_resident(pod);
            }
        }
        Some(template)
    }

    /// A node as the provider describes it, with no pods yet.
    pub fn from_blueprint(blueprint: &Blueprint) -> Self {
        Self::empty(Node {
            labels: blueprint.labels.clone(),
            taints: blueprint.taints.clone(),
            capacity: blueprint.capacity.clone(),
            allocatable: blueprint.allocatable.clone(),
            ..Node::default()
        })
    }

    fn empty(node: Node) -> Self {
        let free = node.allocatable.clone();
        let node = Node { ready: true, ..node }.renamed("(template)");
        Self { node, residents: Vec::new(), free, csi_limits: Vec::new() }
    }

    /// Sets room aside for each of the daemons that would run here and is missing.
    pub fn with_daemons<'a>(mut self, daemons: impl IntoIterator<Item = &'a Daemon>) -> Self {
        for Daemon { pod, .. } in daemons {
            let present = self.residents.iter().any(|resident| same_fixture(resident, pod));
            if !present && Misfit::of_node(&pod.shape, &self.node).is_none() {
                self.add_resident(pod);
            }
        }
        self
    }

    fn add_resident(&mut self, pod: &Pod) {
        self.free -= &pod.shape.requests;
        self.residents.push(pod.clone());
    }

    /// The node, before any pod runs on it.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// A node of this name that is made from it, with the pods that come with it.
    pub fn make(&self, name: &str) -> (Node, Vec<Pod>) {
        let resident = |(index, pod): (usize, &Pod)| {
            let own: Name = format!("{name}-resident-{index}").into();
            Pod { name: own.clone(), uid: own, node: Some(name.into()), ready: true, ..pod.clone() }
        };
        let node = Node { uid: name.into(), ..self.node.clone().renamed(name) };
        (node, self.residents.iter().enumerate().map(resident).collect())
    }

    /// The room that is left for ordinary pods.
    pub fn free(&self) -> &Resources {
        &self.free
    }
}

/// Whether two pods do the same job, each on its own node.
pub(crate) fn same_fixture(a: &Pod, b: &Pod) -> bool {
    // A mirror pod's owner is its node, and its name ends with that node's.
    let stem = |pod: &Pod| pod.name.strip_suffix(pod.node.as_deref()?).map(str::to_owned);
    let same_owner = a.owner.as_ref().zip(b.owner.as_ref()).is_some_and(|(a, b)| a.uid == b.uid);
    same_owner || (a.namespace == b.namespace && stem(a).is_some() && stem(a) == stem(b))
}

#[cfg(test)]
mod tests {
    use bellows_model::keys;
    use bellows_model::{Role, Taint};

    use super::*;
    use crate::fixtures::{Fixture, NOW, PodBuilder, cluster, cores, node, pod};

    fn of_member(cluster: &Fixture) -> Template {
        Template::from_member(&cluster.cluster, cluster.node_id("n"), &cluster.rules).unwrap()
    }

    fn daemon(pod: PodBuilder) -> Daemon {
        Daemon { pod: pod.build(), critical: false }
    }

    #[test]
    fn a_copy_keeps_the_groups_traits_and_loses_the_nodes_own() {
        let member = node("n").zone("a").gpus(2).taint("dedicated").taint(keys::TO_BE_DELETED);
        let member = member.taint("node.kubernetes.io/memory-pressure").unready();
        let template = of_member(&cluster().node(member.with(|node| node.cordoned = true)));
        let node = template.node();
        assert_eq!(node.taints, [Taint::no_schedule("dedicated")]);
        assert!(node.ready && !node.cordoned);
        assert_eq!(node.labels.get(keys::ZONE), Some(&"a".into()));
        assert_ne!(node.labels.get(keys::HOSTNAME), Some(&"n".into()));
        assert_eq!(template.free().gpus(), 2);
    }

    #[test]
    fn a_copy_keeps_living_daemons_and_mirrors_and_no_other_pod() {
        let cluster = cluster()
            .node(node("n"))
            .running("n", pod().daemon("agent").millicores(100))
            .running("n", pod().role(Role::Mirror).millicores(20))
            .running("n", pod().daemon("old").cores(1).with(|pod| pod.deleted = Some(NOW)))
            .running("n", pod().cores(2));
        let template = of_member(&cluster);
        assert_eq!((template.free().cpu, template.free().pods), (3880, 108));
    }

    #[test]
    fn only_daemons_that_match_and_are_missing_are_added() {
        let agent = || pod().daemon("agent").millicores(100);
        let cluster = cluster().node(node("n").taint("dedicated")).running("n", agent());
        let daemons = [
            daemon(agent().tolerating("dedicated")),
            daemon(pod().daemon("logs").millicores(20).tolerating("dedicated")),
            daemon(pod().daemon("repelled").cores(1)),
            daemon(pod().daemon("gpu").cores(1).tolerating("dedicated").selecting("gpu", "yes")),
        ];
        assert_eq!(of_member(&cluster).with_daemons(&daemons).free().cpu, 3880);
    }

    #[test]
    fn a_blueprint_offers_what_is_allocatable() {
        let machine = cores(4).with(|node| node.allocatable.cpu = 3900);
        let template = Template::from_blueprint(&machine.blueprint());
        assert_eq!((template.node().capacity.cpu, template.free().cpu), (4000, 3900));
    }

    #[test]
    fn mirrors_of_one_static_pod_are_the_same_on_every_node() {
        let mirror = |name: &str, node: &str| {
            pod().named(&format!("{name}-{node}")).owned_by("Node", node).on(node).build()
        };
        assert!(same_fixture(&mirror("proxy", "n"), &mirror("proxy", "m")));
        assert!(!same_fixture(&mirror("proxy", "n"), &mirror("etcd", "m")));
    }
}
