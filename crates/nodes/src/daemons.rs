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
    pub(crate) pod: Pod,
    /// Whether it would preempt other pods to get its room.
    pub critical: bool,
}

impl Daemon {
    /// All DaemonSets, from the objects themselves.
    pub fn declared(cluster: &Cluster) -> Vec<Self> {
        cluster.workloads(Kind::DaemonSet).filter_map(|set| Self::of(cluster, set)).collect()
    }

    fn of(cluster: &Cluster, set: &Workload) -> Option<Self> {
        let mut pod = Pod::clone(set.template.as_deref()?);
        // Admission may add containers or requests that the template does not show.
        if let Some((_, live)) = cluster.pods_owned_by(&set.uid).next() {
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
    ///
    /// A pod no longer has its DaemonSet's node affinity. One that is missing from most nodes that
    /// its selector and tolerations allow must have had one, and is taken not to match new groups.
    pub fn inferred(cluster: &Cluster) -> Vec<Self> {
        let mut by_owner: BTreeMap<&str, (&Pod, usize)> = BTreeMap::new();
        for (_, pod) in cluster.pods().filter(|(_, pod)| pod.role == Role::Daemon) {
            let Some(owner) = pod.owner.as_ref().filter(|_| pod.deleted.is_none()) else {
                continue;
            };
            let (newest, count) = by_owner.entry(&owner.uid).or_insert((pod, 0));
            *count += 1;
            if pod.created > newest.created {
                *newest = pod;
            }
        }
        let allowed = |pod: &Pod| {
            cluster.nodes().filter(|(_, node)| Misfit::of_node(&pod.shape, node).is_none()).count()
        };
        let widespread = by_owner.into_values().filter(|(pod, count)| count * 2 > allowed(pod));
        widespread
            .map(|(pod, _)| Self {
                critical: pod.shape.priority >= NODE_CRITICAL_PRIORITY && !pod.shape.never_preempts,
                pod: pod.clone(),
            })
            .collect()
    }
}
