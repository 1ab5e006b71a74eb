//! The DaemonSets that a new node would have to run.

use std::collections::BTreeMap;
use std::sync::Arc;

use bellows_model::{Cluster, Kind, Owner, Pod, Role, Shape, Workload};

use crate::Misfit;

const NODE_CRITICAL_CLASS: &str = "system-node-critical";
const NODE_CRITICAL_PRIORITY: i32 = 2_000_001_000;

/// The pod that a DaemonSet puts on each node it matches.
#[derive(Clone, Debug)]
pub struct Daemon {
    /// The pod, before it has a name or a node.
    pub pod: Pod,
    /// Whether it would preempt other pods to get its room.
    pub critical: bool,
}

impl Daemon {
    /// All DaemonSets, from the objects themselves.
    pub fn declared(cluster: &Cluster) -> Vec<Self> {
        cluster.workloads(Kind::DaemonSet).filter_map(|set| Self::of(cluster, set)).collect()
    }

    fn of(cluster: &Cluster, set: &Workload) -> Option<Self> {
        let pods = || cluster.pods_owned_by(&set.uid).map(|(_, pod)| pod);
        let Some(template) = set.template.as_deref() else {
            // It cannot be read.
            return Self::shown_by(cluster, &pods().collect::<Vec<_>>());
        };
        let mut pod = template.clone();
        // Admission may add containers or requests that the template does not show.
        if let Some(live) = pods().find(|pod| !pod.is_unreadable()) {
            let mut shape = Shape::clone(&pod.shape);
            shape.requests.raise_to(&live.shape.requests);
            pod.shape = Arc::new(shape);
        }
        pod.owner = Some(Arc::new(Owner {
            kind: "DaemonSet".into(),
            name: set.key.name.clone(),
            uid: set.uid.clone(),
            built_in: true,
        }));
        let critical = set.priority_class.as_deref() == Some(NODE_CRITICAL_CLASS);
        Some(Self { critical: critical && !pod.shape.never_preempts, pod })
    }

    /// The DaemonSets as their pods show them, for a role that cannot read the objects.
    pub fn inferred(cluster: &Cluster) -> Vec<Self> {
        let mut by_owner: BTreeMap<&str, Vec<&Pod>> = BTreeMap::new();
        for (_, pod) in cluster.pods().filter(|(_, pod)| pod.role == Role::Daemon) {
            if let Some(owner) = &pod.owner {
                by_owner.entry(&owner.uid).or_default().push(pod);
            }
        }
        by_owner.values().filter_map(|pods| Self::shown_by(cluster, pods)).collect()
    }

    /// One DaemonSet, as the newest of its pods shows it.
    ///
    /// A pod no longer has its DaemonSet's node affinity. One that is missing from most nodes that
    /// its selector and tolerations allow must have had one, and is taken not to match new groups.
    fn shown_by(cluster: &Cluster, pods: &[&Pod]) -> Option<Self> {
        let living = || pods.iter().copied().filter(|pod| pod.deleted.is_none());
        let pod = living().filter(|pod| !pod.is_unreadable()).max_by_key(|pod| pod.created)?;
        let allowed =
            cluster.nodes().filter(|(_, node)| Misfit::of_node(&pod.shape, node).is_none());
        (living().count() * 2 > allowed.count()).then(|| Self {
            critical: pod.shape.priority >= NODE_CRITICAL_PRIORITY && !pod.shape.never_preempts,
            pod: pod.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Key, Object, Resources, Unmodelled};

    use super::*;
    use crate::fixtures::{Fixture, NAMESPACE, NOW, PodBuilder, cluster, node, pod};

    fn daemon_set(template: PodBuilder, priority_class: Option<&str>) -> Object {
        Object::Workload(Workload {
            kind: Kind::DaemonSet,
            key: Key::new(NAMESPACE, "agent"),
            uid: "agent".into(),
            generation: 1,
            owner: None,
            replicas: 0,
            held: false,
            makes_claims: false,
            template: Some(Box::new(template.build())),
            template_limits: Resources::default(),
            priority_class: priority_class.map(Into::into),
        })
    }

    fn three_nodes() -> Fixture {
        cluster().node(node("a").label("gpu", "yes")).node(node("b")).node(node("c"))
    }

    fn agent() -> PodBuilder {
        pod().daemon("agent")
    }

    fn millicores(daemons: &[Daemon]) -> Vec<i64> {
        daemons.iter().map(|daemon| daemon.pod.shape.requests.cpu).collect()
    }

    #[test]
    fn a_declared_daemon_needs_the_more_of_its_template_and_a_live_pod() {
        let declared = || three_nodes().object(daemon_set(pod().millicores(200), None));
        let beside = |live| Daemon::declared(&declared().running("a", live).cluster);
        assert_eq!(millicores(&Daemon::declared(&declared().cluster)), [200]);
        assert_eq!(millicores(&beside(agent().millicores(100))), [200]);
        assert_eq!(millicores(&beside(agent().millicores(300))), [300]);
    }

    #[test]
    fn a_daemon_is_critical_if_it_is_node_critical_and_preempts() {
        let is_critical = |template, class| {
            Daemon::declared(&cluster().object(daemon_set(template, class)).cluster)[0].critical
        };
        let polite = pod().shaped(|shape| shape.never_preempts = true);
        assert!(is_critical(pod(), Some(NODE_CRITICAL_CLASS)));
        assert!(!is_critical(polite, Some(NODE_CRITICAL_CLASS)));
        assert!(!is_critical(pod(), Some("system-cluster-critical")));
    }

    #[test]
    fn an_inferred_daemon_is_its_newest_pod() {
        let newer = agent().millicores(200).priority(NODE_CRITICAL_PRIORITY);
        let cluster = three_nodes().running("a", agent().millicores(100));
        let cluster = cluster.running("b", newer.with(|pod| pod.created = NOW));
        let inferred = Daemon::inferred(&cluster.running("c", pod().cores(1)).cluster);
        assert_eq!(millicores(&inferred), [200]);
        assert!(inferred[0].critical);
    }

    #[test]
    fn a_daemon_on_few_nodes_is_inferred_only_if_its_selector_explains_that() {
        let inferred = |pod| Daemon::inferred(&three_nodes().running("a", pod).cluster).len();
        assert_eq!(inferred(agent()), 0);
        assert_eq!(inferred(agent().selecting("gpu", "yes")), 1);
    }

    #[test]
    fn a_daemon_set_that_cannot_be_read_is_like_a_pod_of_it_that_can() {
        let Object::Workload(set) = daemon_set(pod(), None) else { panic!("not a workload") };
        let odd = agent().shaped(|shape| shape.unmodelled = Some(Unmodelled::Unreadable));
        let cluster = three_nodes()
            .object(Object::Workload(Workload { template: None, ..set }))
            .running("a", agent().millicores(300))
            .running("b", odd.with(|pod| pod.created = NOW));
        assert_eq!(millicores(&Daemon::declared(&cluster.cluster)), [300]);
    }
}
