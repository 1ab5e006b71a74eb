//! The pods of an autoscaler's target, which may be of a kind that is not watched.

use bellows_model::{
    Cluster, Key, Kind, Owner, Pod, PodSelector, Resources, Selector, Verdict, Workload, keys,
};
use bellows_nodes::NodeRules;

use super::forecasts::Target;

/// A target's pods, and what is known of the next ones.
pub(super) struct Brood<'a> {
    /// A workload's terminating pods count, since some controllers wait for them to go.
    pub(super) pods: Vec<&'a Pod>,
    /// The newest live pod.
    sibling: Option<&'a Pod>,
    /// The target itself if it is watched, else the workload that makes pods for it.
    maker: Option<&'a Workload>,
}

impl<'a> Brood<'a> {
    pub(super) fn of(cluster: &'a Cluster, target: &Target, selector: &Selector) -> Self {
        let within = PodSelector::within(target.key.namespace.clone(), selector.clone());
        let picked = cluster.pods_matching(&within).map(|(_, pod)| pod);
        let (own, mut others): (Vec<_>, Vec<_>) =
            picked.filter(|pod| !pod.is_virtual()).partition(|pod| target.owns(cluster, pod));
        if selector.is_empty() {
            others.clear();
        }
        let own_sibling = newest(&own);
        let sibling = own_sibling.or_else(|| newest(&others));
        let itself = target.kind.and_then(|kind| cluster.workload(kind, &target.key));
        let maker = itself.or_else(|| match own_sibling {
            Some(pod) => workload_of(cluster, pod),
            None => cluster
                .workloads(Kind::ReplicaSet)
                .find(|set| set.template.is_some() && target.is_or_owns(set)),
        });
        // A custom kind may own its pods through objects that are not seen.
        let pods = if own.is_empty() && target.kind.is_none() { others } else { own };
        Self { pods, sibling, maker }
    }

    /// A pool waits neither for the pods that are ending nor for idle ones on a node that is.
    pub(super) fn of_pool(cluster: &'a Cluster, pool: &Key, rules: &NodeRules) -> Self {
        let is_live = |pod: &&Pod| {
            pod.namespace == pool.namespace && !pod.is_virtual() && pod.deleted.is_none()
        };
        let mut pods: Vec<_> =
            cluster.pods_labelled(keys::POOL, &pool.name).filter(is_live).collect();
        let sibling = newest(&pods);
        pods.retain(|pod| {
            let node = pod.node.as_ref().and_then(|name| cluster.node_named(name));
            let is_closing =
                node.is_some_and(|(_, it)| it.is_closing() || rules.is_interrupted(it));
            !(is_closing && pod.idle_in().is_some())
        });
        Self { pods, sibling, maker: None }
    }

    /// What the next pods will be like, unless that is unknown or they will not come at once.
    pub(super) fn next_pod(&self) -> Option<&'a Pod> {
        let is_held = self.maker.is_some_and(|maker| maker.held || maker.makes_claims)
            || self.pods.iter().any(|pod| pod.verdict == Verdict::Gated);
        // Without a sibling, a priority class could hide that the pods are expendable.
        let template = self.maker.filter(|maker| maker.priority_class.is_none());
        let template = template.and_then(|maker| maker.template.as_deref());
        let template = template.filter(|pod| pod.node.is_none() && pod.verdict != Verdict::Gated);
        self.sibling.or(template).filter(|_| !is_held)
    }

    /// The limits of a pod, which quotas count. They are never below its requests.
    pub(super) fn limits(&self, pod: &'a Pod) -> &'a Resources {
        self.maker.map_or(&pod.shape.requests, |maker| &maker.template_limits)
    }
}

impl Target {
    /// Whether a workload's pods are this target's.
    pub(super) fn is_or_owns(&self, workload: &Workload) -> bool {
        let is_it = self.kind == Some(workload.kind) && self.key.name == workload.key.name;
        self.key.namespace == workload.key.namespace
            && (is_it || workload.owner.as_ref().is_some_and(|owner| self.is(owner)))
    }

    fn is(&self, owner: &Owner) -> bool {
        owner.name == self.key.name && Kind::of_owner(owner) == self.kind
    }

    fn owns(&self, cluster: &Cluster, pod: &Pod) -> bool {
        let Some(owner) = pod.owner.as_deref() else { return false };
        // A pod can be seen before its ReplicaSet is, and must not be expected a second time.
        let may_be_its_set = Kind::of_owner(owner) == Some(Kind::ReplicaSet)
            && matches!(self.kind, None | Some(Kind::Deployment));
        self.is(owner) || workload_of(cluster, pod).map_or(may_be_its_set, |it| self.is_or_owns(it))
    }
}

fn workload_of<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Workload> {
    let owner = pod.owner.as_deref()?;
    cluster.workload(Kind::of_owner(owner)?, &Key::new(pod.namespace.clone(), owner.name.clone()))
}

fn newest<'a>(pods: &[&'a Pod]) -> Option<&'a Pod> {
    let live = pods.iter().copied().filter(|pod| pod.deleted.is_none() && !pod.is_unreadable());
    live.max_by_key(|pod| (pod.created, &pod.name))
}
