//! Required affinities and hard topology spread. Preferences never keep a pod off a node.

use bellows_model::{Name, NodeSelector, Operator, PodSelector, PodTerm, Requirement, Spread};

use crate::selector::{LabelSelector, WireNodeSelector};
use crate::wire::{Count, List, Nullable, Strings, Text, wire_structs};

wire_structs! {
    pub(super) struct Affinity<'a> {
        node_affinity: Nullable<NodeAffinity<'a>>,
        pub pod_affinity: Nullable<PodAffinity<'a>>,
        pub pod_anti_affinity: Nullable<PodAffinity<'a>>,
    }

    struct NodeAffinity<'a> {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Option<WireNodeSelector<'a>>,
    }

    pub(super) struct PodAffinity<'a> {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: List<WirePodTerm<'a>>,
    }

    pub(super) struct WirePodTerm<'a> {
        label_selector: Option<LabelSelector<'a>>,
        namespaces: List<Text<'a>>,
        namespace_selector: Option<LabelSelector<'a>>,
        topology_key: Text<'a>,
        match_label_keys: List<Text<'a>>,
        mismatch_label_keys: List<Text<'a>>,
    }

    pub(super) struct WireSpread<'a> {
        label_selector: Option<LabelSelector<'a>>,
        match_label_keys: List<Text<'a>>,
        topology_key: Text<'a>,
        when_unsatisfiable: Text<'a>,
        max_skew: Count,
        min_domains: Count,
        node_affinity_policy: Text<'a>,
        node_taints_policy: Text<'a>,
    }
}

/// The pod whose constraints are being read.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub namespace: &'a Name,
    pub labels: &'a Strings<'a>,
    /// Whether the API server has taken it in, which it has not for a manifest or a template.
    pub is_stored: bool,
}

impl Subject<'_> {
    /// Compares other pods with this one under each of the keys that it has.
    fn compare(self, keys: &[Text<'_>], operator: Operator) -> Vec<Requirement> {
        let requirement = |key: &Text<'_>| {
            let values = vec![self.labels.get(key)?.name()];
            Some(Requirement { key: key.name(), operator, values })
        };
        keys.iter().filter_map(requirement).collect()
    }
}

/// Takes out the pin by which a DaemonSet's pod is sent to one node.
pub(super) fn unpinned(mut affinity: NodeSelector) -> Option<NodeSelector> {
    for term in &mut affinity.0 {
        let was_pinned = !term.name.is_empty();
        term.name.retain(|on_name| on_name.operator != Operator::In);
        // An emptied term would match no node, where it should match any.
        if was_pinned && term.name.is_empty() && term.labels.is_empty() {
            return None;
        }
    }
    Some(affinity)
}

impl<'a> Affinity<'a> {
    pub fn pod_terms(&self) -> impl Iterator<Item = &WirePodTerm<'a>> {
        self.pod_affinity.required.iter().chain(self.pod_anti_affinity.required.iter())
    }

    pub fn comparisons(&self) -> usize {
        let of_nodes = self.node_affinity.required.iter().map(WireNodeSelector::comparisons);
        of_nodes.chain(self.pod_terms().map(WirePodTerm::comparisons)).sum()
    }

    pub fn nodes(&self) -> Option<NodeSelector> {
        self.node_affinity.required.as_ref().map(WireNodeSelector::selector)
    }

    pub fn is_understood(&self) -> bool {
        let terms = self.pod_terms();
        let mut selectors =
            terms.flat_map(|term| term.label_selector.iter().chain(&term.namespace_selector));
        self.node_affinity.required.iter().all(WireNodeSelector::is_understood)
            && selectors.all(LabelSelector::is_understood)
    }
}

impl PodAffinity<'_> {
    pub fn terms(&self, subject: Subject<'_>) -> Vec<PodTerm> {
        let term = |term: &WirePodTerm<'_>| PodTerm {
            selector: term.selector(subject).unwrap_or_default(),
            topology_key: term.topology_key.name(),
        };
        self.required.iter().map(term).collect()
    }
}

impl WirePodTerm<'_> {
    fn comparisons(&self) -> usize {
        let selectors = self.label_selector.iter().chain(&self.namespace_selector);
        let lists = [&self.namespaces, &self.match_label_keys, &self.mismatch_label_keys];
        selectors.map(LabelSelector::comparisons).chain(lists.map(|list| list.len())).sum()
    }

    fn selector(&self, subject: Subject<'_>) -> Option<PodSelector> {
        let mut labels = self.label_selector.as_ref()?.requirements();
        // The API server works these keys in once, at creation, and that outlasts a relabelling.
        if !subject.is_stored {
            labels.extend(subject.compare(&self.match_label_keys, Operator::In));
            labels.extend(subject.compare(&self.mismatch_label_keys, Operator::NotIn));
        }

        let mut namespaces: Vec<Name> = self.namespaces.iter().map(Text::name).collect();
        if namespaces.is_empty() && self.namespace_selector.is_none() {
            namespaces.push(subject.namespace.clone());
        }
        let namespace_selector =
            self.namespace_selector.as_ref().map(|it| it.requirements().into_iter().collect());
        Some(PodSelector { namespaces, namespace_selector, labels: labels.into_iter().collect() })
    }
}

impl WireSpread<'_> {
    pub fn comparisons(&self) -> usize {
        let of_selector = self.label_selector.as_ref().map_or(0, LabelSelector::comparisons);
        of_selector + self.match_label_keys.len()
    }

    fn is_soft(&self) -> bool {
        self.when_unsatisfiable.as_str() == "ScheduleAnyway"
    }

    pub fn is_understood(&self) -> bool {
        let is_policy = |policy: &str| matches!(policy, "" | "Honor" | "Ignore");
        self.is_soft()
            || matches!(self.when_unsatisfiable.as_str(), "" | "DoNotSchedule")
                && is_policy(&self.node_affinity_policy)
                && is_policy(&self.node_taints_policy)
                && self.label_selector.iter().all(LabelSelector::is_understood)
    }

    pub fn if_hard(&self, subject: Subject<'_>) -> Option<Spread> {
        (!self.is_soft()).then(|| Spread {
            selector: self.selector(subject).unwrap_or_default(),
            topology_key: self.topology_key.name(),
            max_skew: self.max_skew.0.max(1),
            min_domains: self.min_domains.0.max(1),
            honors_node_affinity: self.node_affinity_policy.as_str() != "Ignore",
            honors_taints: self.node_taints_policy.as_str() == "Honor",
        })
    }

    fn selector(&self, subject: Subject<'_>) -> Option<PodSelector> {
        let mut labels = self.label_selector.as_ref()?.requirements();
        labels.extend(subject.compare(&self.match_label_keys, Operator::In));
        (!labels.is_empty())
            .then(|| PodSelector::within(subject.namespace.clone(), labels.into_iter().collect()))
    }
}
