//! Counts what the cases covered, so that agreement cannot come from asking nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use bellows_model::{Cluster, Object, Pod, Resource, Toleration, keys};
use bellows_nodes::{ClaimTrouble, Misfit, verdicts};

/// Every refusal but [`Misfit::Closed`], which is Bellows's own.
const REFUSALS: [&str; 17] = [
    "cordon",
    "taint",
    "selector",
    "node affinity",
    "room",
    "pod count",
    "host port",
    "no topology",
    "affinity",
    "anti-affinity",
    "spread",
    "claim unusable",
    "claim unbound",
    "claim in use",
    "volume out of reach",
    "no volume",
    "attachments",
];

#[derive(Debug, Default)]
pub struct Score {
    pods: Sides,
    pairs_of_pod_and_node: Sides,
    /// How often each refusal was all that kept a pod off a node.
    decisive: BTreeMap<&'static str, u32>,
}

#[derive(Debug, Default)]
struct Sides {
    fit: u32,
    refused: u32,
}

impl Sides {
    fn count(&mut self, fits: bool) {
        *if fits { &mut self.fit } else { &mut self.refused } += 1;
    }

    fn are_balanced(&self) -> bool {
        4 * self.fit.min(self.refused) >= self.fit + self.refused
    }
}

impl Score {
    pub fn count(&mut self, cluster: &mut Cluster, pod: &Pod) {
        let found = verdicts_for(cluster, pod.clone());
        self.pods.count(found.iter().any(Option::is_none));
        for (node, misfit) in found.iter().enumerate() {
            self.pairs_of_pod_and_node.count(misfit.is_none());
            if let Some(misfit) = misfit
                && verdicts_for(cluster, relieved(pod, misfit))[node].is_none()
            {
                *self.decisive.entry(name(misfit)).or_default() += 1;
            }
        }
        cluster.apply(Object::Pod(pod.clone()));
    }

    pub fn assert_is_thorough(&self) {
        let is_balanced = self.pods.are_balanced() && self.pairs_of_pod_and_node.are_balanced();
        assert!(is_balanced, "less than a quarter of the cases fell on one side");
        for refusal in REFUSALS {
            let times = self.decisive.get(refusal).copied().unwrap_or(0);
            assert!(times >= 5, "`{refusal}` was decisive only {times} times; run more cases");
        }
    }
}

fn verdicts_for(cluster: &mut Cluster, pod: Pod) -> Vec<Option<Misfit>> {
    let key = pod.key();
    cluster.apply(Object::Pod(pod));
    let (id, _) = cluster.pod_named(&key).expect("the pod was just added");
    verdicts(cluster, id).into_iter().map(|(_, misfit)| misfit).collect()
}

/// The same pod without the need that was refused.
fn relieved(pod: &Pod, misfit: &Misfit) -> Pod {
    let mut pod = pod.clone();
    let shape = Arc::make_mut(&mut pod.shape);
    let tolerating = |key: &str| Toleration { key: Some(key.into()), ..Toleration::default() };
    match misfit {
        Misfit::Closed => {}
        Misfit::Cordoned => shape.tolerations.push(tolerating(keys::UNSCHEDULABLE)),
        Misfit::Taint(taint) => shape.tolerations.push(tolerating(&taint.key)),
        Misfit::Selector(_) => shape.node_selector = Default::default(),
        Misfit::NodeAffinity => shape.node_affinity = None,
        Misfit::Room { resource, .. } => shape.requests.set(resource, 0),
        Misfit::HostPort(port) => shape.host_ports.retain(|it| it.port != *port),
        Misfit::NoTopology(key) => {
            shape.affinity.retain(|it| it.topology_key != *key);
            shape.spread.retain(|it| it.topology_key != *key);
        }
        Misfit::Affinity(_) => shape.affinity.clear(),
        Misfit::AntiAffinity(_) => shape.anti_affinity.clear(),
        Misfit::Spread(_) => shape.spread.clear(),
        Misfit::Claim(claim, _) => {
            pod.claims = pod.claims.iter().filter(|it| it.name != *claim).cloned().collect();
        }
        Misfit::Attachments { .. } => pod.claims = Box::default(),
    }
    pod
}

fn name(misfit: &Misfit) -> &'static str {
    match misfit {
        Misfit::Closed => "closed",
        Misfit::Cordoned => "cordon",
        Misfit::Taint(_) => "taint",
        Misfit::Selector(_) => "selector",
        Misfit::NodeAffinity => "node affinity",
        Misfit::Room { resource: Resource::Pods, .. } => "pod count",
        Misfit::Room { .. } => "room",
        Misfit::HostPort(_) => "host port",
        Misfit::NoTopology(_) => "no topology",
        Misfit::Affinity(_) => "affinity",
        Misfit::AntiAffinity(_) => "anti-affinity",
        Misfit::Spread(_) => "spread",
        Misfit::Claim(_, ClaimTrouble::Unusable) => "claim unusable",
        Misfit::Claim(_, ClaimTrouble::Unbound) => "claim unbound",
        Misfit::Claim(_, ClaimTrouble::InUse) => "claim in use",
        Misfit::Claim(_, ClaimTrouble::OutOfReach) => "volume out of reach",
        Misfit::Claim(_, ClaimTrouble::NoVolume) => "no volume",
        Misfit::Attachments { .. } => "attachments",
    }
}
