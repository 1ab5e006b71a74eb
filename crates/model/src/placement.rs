//! The hard constraints that a pod can put on its node and its neighbours.

use std::borrow::Cow;

use crate::{Labels, Name, Node, Requirement, Selector};

/// One alternative of a node affinity. With no requirement at all it matches nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    /// Requirements on the node's labels.
    pub labels: Selector,
    /// Requirements on the node's name (`matchFields`).
    pub name: Vec<Requirement>,
}

/// Alternatives, of which a node must match one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeSelector(pub Vec<NodeTerm>);

impl NodeSelector {
    /// Whether any term matches the node.
    pub fn matches(&self, node: &Node) -> bool {
        self.0.iter().any(|term| {
            !(term.labels.is_empty() && term.name.is_empty())
                && term.labels.matches(&node.labels)
                && term.name.iter().all(|requirement| requirement.accepts(Some(&node.name)))
        })
    }
}

/// Picks pods by namespace and labels. The default picks none, as a null selector does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSelector {
    /// Namespaces by name. A term that names none and has no namespace selector lists its pod's own.
    pub namespaces: Vec<Name>,
    /// Further namespaces, by their labels.
    pub namespace_selector: Option<Selector>,
    /// Requirements on the pod's labels, with `matchLabelKeys` already worked in.
    pub labels: Selector,
}

impl PodSelector {
    /// Picks pods by their labels within one namespace.
    pub fn within(namespace: Name, labels: Selector) -> Self {
        Self { namespaces: vec![namespace], namespace_selector: None, labels }
    }

    pub(crate) fn covers<'a>(&self, namespace: &Name, labels: impl Fn() -> &'a Labels) -> bool {
        self.namespaces.contains(namespace)
            || self.namespace_selector.as_ref().is_some_and(|selector| selector.matches(labels()))
    }
}

/// A required pod affinity or anti-affinity term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    /// The pods to be near to, or away from.
    pub selector: PodSelector,
    /// The node label whose value says what "near" means.
    pub topology_key: Name,
}

impl PodTerm {
    /// The pods that the scheduler looks for while it places the pod that has this term.
    ///
    /// Kubernetes 1.34 then also tries the namespace selector on an empty set of labels, so one
    /// that only excludes takes in every namespace. Once the pod is placed, `selector` is exact.
    pub fn sought(&self) -> Cow<'_, PodSelector> {
        let only_excludes = |namespaces: &Selector| {
            !namespaces.is_empty() && namespaces.requirements().iter().all(|it| it.accepts(None))
        };
        let mut sought = Cow::Borrowed(&self.selector);
        if self.selector.namespace_selector.as_ref().is_some_and(only_excludes) {
            sought.to_mut().namespace_selector = Some(Selector::default());
        }
        sought
    }
}

/// A topology spread constraint with `whenUnsatisfiable: DoNotSchedule`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    /// The pods that are counted. An empty label selector counts none, so it becomes the default.
    pub selector: PodSelector,
    /// The node label whose values are the domains.
    pub topology_key: Name,
    /// How far a domain's count may exceed the least.
    pub max_skew: u32,
    /// With fewer domains than this, the least count is taken as zero.
    pub min_domains: u32,
    /// Whether only nodes that pass the pod's node selector and affinity count.
    pub honors_node_affinity: bool,
    /// Whether only nodes whose taints the pod tolerates count.
    pub honors_taints: bool,
}

/// A port that a pod opens on its node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    /// The address; `None` for all of them (`0.0.0.0`).
    pub ip: Option<Name>,
    /// `TCP`, `UDP` or `SCTP`.
    pub protocol: Name,
    /// The port.
    pub port: u16,
}

impl HostPort {
    /// Whether two pods on one node cannot hold both.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.port == other.port
            && self.protocol == other.protocol
            && (self.ip.is_none() || other.ip.is_none() || self.ip == other.ip)
    }
}
