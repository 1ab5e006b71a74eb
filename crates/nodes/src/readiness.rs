//! Whether a node can take pods, and which of its taints are only passing.

use bellows_model::{Node, Taint, keys};

use crate::NodeRules;

const STARTUP_PREFIXES: [&str; 2] = [
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
];
/// Cilium and several CSI drivers name their startup taints this way.
const STARTUP_SUFFIX: &str = "/agent-not-ready";
const STATUS_PREFIX: &str = "status-taint.cluster-autoscaler.kubernetes.io/";

const UNREADY_TAINTS: [&str; 4] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/uninitialized",
];
const OTHER_PASSING_TAINTS: [&str; 8] = [
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/out-of-service",
    "node.cloudprovider.kubernetes.io/shutdown",
    keys::UNSCHEDULABLE,
    keys::TO_BE_DELETED,
    keys::DELETION_CANDIDATE,
];

/// What keeps a node from being ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// A condition, or the taint that stands for one.
    Health,
    /// A startup taint is still on it.
    Startup,
    /// It should have GPUs, and offers none.
    Gpus,
}

impl NodeRules {
    /// What keeps a node from being ready, if anything does.
    pub fn lack(&self, node: &Node, group_has_gpus: bool) -> Option<Lack> {
        let unready = |taint: &Taint| UNREADY_TAINTS.contains(&&*taint.key);
        let labelled = self.gpu_label.as_ref().is_some_and(|key| node.labels.get(key).is_some());
        if !node.ready || node.impaired || node.taints.iter().any(unready) {
            Some(Lack::Health)
        } else if node.taints.iter().any(|taint| self.is_startup(taint)) {
            Some(Lack::Startup)
        } else if (labelled || group_has_gpus) && !offers_gpus(node) {
            Some(Lack::Gpus)
        } else {
            None
        }
    }

    /// Whether a taint says how one node is doing, and not what its group's nodes are.
    pub fn is_passing(&self, taint: &Taint) -> bool {
        self.is_startup(taint)
            || UNREADY_TAINTS.contains(&&*taint.key)
            || OTHER_PASSING_TAINTS.contains(&&*taint.key)
            || taint.key.starts_with(STATUS_PREFIX)
            || self.status_taints.contains(&taint.key)
            || self.interruption_taints.contains(&taint.key)
    }

    /// Whether the cloud has announced that it takes the machine away.
    pub fn is_interrupted(&self, node: &Node) -> bool {
        node.taints.iter().any(|taint| self.interruption_taints.contains(&taint.key))
    }

    fn is_startup(&self, taint: &Taint) -> bool {
        let given = self.startup_taint_prefixes.iter().map(|prefix| &**prefix);
        self.startup_taints.contains(&taint.key)
            || taint.key.ends_with(STARTUP_SUFFIX)
            || given.chain(STARTUP_PREFIXES).any(|prefix| taint.key.starts_with(prefix))
    }
}

/// GPUs that are sliced or shared go by other names, such as `nvidia.com/mig-1g.5gb`.
fn offers_gpus(node: &Node) -> bool {
    node.allocatable.iter().any(|(resource, _)| {
        let name = resource.to_string();
        name.contains("gpu") || name.starts_with("nvidia.com/")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{NodeBuilder, node};

    fn rules() -> NodeRules {
        NodeRules {
            startup_taints: vec!["warming".into()],
            startup_taint_prefixes: vec!["boot.example.com/".into()],
            status_taints: vec!["noisy".into()],
            interruption_taints: vec!["reclaimed".into()],
            gpu_label: Some("model".into()),
            ..NodeRules::default()
        }
    }

    fn lack(node: NodeBuilder) -> Option<Lack> {
        rules().lack(&node.build(), false)
    }

    #[test]
    fn a_bad_condition_or_its_taint_is_a_lack_of_health() {
        assert_eq!(lack(node("n").taint("dedicated")), None);
        assert_eq!(lack(node("n").unready()), Some(Lack::Health));
        assert_eq!(lack(node("n").with(|node| node.impaired = true)), Some(Lack::Health));
        assert_eq!(lack(node("n").taint("node.kubernetes.io/not-ready")), Some(Lack::Health));
    }

    #[test]
    fn a_startup_taint_is_passing_and_keeps_a_node_unready() {
        for key in [
            "warming",
            "boot.example.com/disk",
            "startup-taint.cluster-autoscaler.kubernetes.io/x",
            "ignore-taint.cluster-autoscaler.kubernetes.io/x",
            "node.cilium.io/agent-not-ready",
        ] {
            assert_eq!(lack(node("n").taint(key)), Some(Lack::Startup), "{key}");
            assert!(rules().is_passing(&Taint::no_schedule(key)), "{key}");
        }
    }

    #[test]
    fn a_status_taint_is_passing_and_leaves_a_node_ready() {
        for key in ["noisy", "reclaimed", "status-taint.cluster-autoscaler.kubernetes.io/x"] {
            assert_eq!(lack(node("n").taint(key)), None, "{key}");
            assert!(rules().is_passing(&Taint::no_schedule(key)), "{key}");
        }
        assert!(!rules().is_passing(&Taint::no_schedule("dedicated")));
    }

    #[test]
    fn a_gpu_node_is_ready_once_it_offers_gpus_whole_or_sliced() {
        let labelled = || node("n").label("model", "a100");
        assert_eq!(lack(labelled()), Some(Lack::Gpus));
        assert_eq!(rules().lack(&node("n").build(), true), Some(Lack::Gpus));
        assert_eq!(lack(labelled().gpus(1)), None);
        assert_eq!(lack(labelled().resource("nvidia.com/mig-1g.5gb", 7)), None);
    }

    #[test]
    fn only_the_given_taints_announce_an_interruption() {
        assert!(rules().is_interrupted(&node("n").taint("reclaimed").build()));
        assert!(!rules().is_interrupted(&node("n").taint("noisy").build()));
    }
}
