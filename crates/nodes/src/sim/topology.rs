//! Which domain each host is in, and which hosts count for a spread constraint.

use bellows_model::{Name, Node, NodeSelector, Selector, Shape, Spread, Toleration};
use rustc_hash::FxHashMap;

use super::HostId;

/// One value of a topology key.
pub(super) type Domain = u32;

/// The domains of one topology key.
#[derive(Debug)]
pub(super) struct Topology<'a> {
    pub(super) key: &'a Name,
    pub(super) domain_of: Vec<Option<Domain>>,
    pub(super) by_value: FxHashMap<Name, Domain>,
}

impl<'a> Topology<'a> {
    pub(super) fn new(key: &'a Name) -> Self {
        Self { key, domain_of: Vec::new(), by_value: FxHashMap::default() }
    }

    pub(super) fn push(&mut self, node: &Node) {
        let next = self.by_value.len() as Domain;
        let value = node.labels.get(self.key);
        self.domain_of.push(value.map(|it| *self.by_value.entry(it.clone()).or_insert(next)));
    }
}

/// What a node must be for a spread constraint to count it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ScopeRule<'a> {
    pub(super) topology: usize,
    all_keys: Vec<&'a Name>,
    affinity: Option<(&'a Selector, Option<&'a NodeSelector>)>,
    tolerations: Option<&'a [Toleration]>,
}

impl<'a> ScopeRule<'a> {
    pub(super) fn new(shape: &'a Shape, spread: &Spread, topology: usize) -> Self {
        let affinity = (&shape.node_selector, shape.node_affinity.as_ref());
        Self {
            topology,
            all_keys: shape.spread.iter().map(|spread| &spread.topology_key).collect(),
            affinity: spread.honors_node_affinity.then_some(affinity),
            tolerations: spread.honors_taints.then_some(&shape.tolerations),
        }
    }

    fn admits(&self, node: &Node) -> bool {
        self.all_keys.iter().all(|key| node.labels.get(key).is_some())
            && self.affinity.is_none_or(|(selector, affinity)| {
                selector.matches(&node.labels) && affinity.is_none_or(|terms| terms.matches(node))
            })
            && self.tolerations.is_none_or(|all| !node.taints.iter().any(|taint| taint.repels(all)))
    }
}

/// The hosts that a spread constraint counts, and the domains they make.
#[derive(Debug)]
pub(super) struct Scope<'a> {
    pub(super) rule: ScopeRule<'a>,
    counted: Vec<bool>,
    hosts_in: FxHashMap<Domain, u32>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(rule: ScopeRule<'a>) -> Self {
        Self { rule, counted: Vec::new(), hosts_in: FxHashMap::default() }
    }

    pub(super) fn push(&mut self, node: &Node, domain: Option<Domain>) {
        let domain = domain.filter(|_| self.rule.admits(node));
        self.counted.push(domain.is_some());
        if let Some(domain) = domain {
            *self.hosts_in.entry(domain).or_default() += 1;
        }
    }

    pub(super) fn pop(&mut self, domain: Option<Domain>) {
        if let (Some(true), Some(domain)) = (self.counted.pop(), domain) {
            decrement(&mut self.hosts_in, domain);
        }
    }

    pub(super) fn counts(&self, host: HostId) -> bool {
        self.counted[host]
    }

    pub(super) fn domains(&self) -> usize {
        self.hosts_in.len()
    }
}

/// Lowers a count, leaves no zero behind, and returns what it was.
pub(super) fn decrement(counts: &mut FxHashMap<Domain, u32>, domain: Domain) -> u32 {
    let before = counts.remove(&domain).unwrap_or(0);
    if before > 1 {
        counts.insert(domain, before - 1);
    }
    before
}
