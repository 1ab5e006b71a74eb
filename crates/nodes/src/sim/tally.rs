//! Running counts of certain pods in each topology domain.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bellows_model::{
    Cluster, Name, Node, Pod, PodSelector, PodTerm, SelectorIndex, Shape, Spread, keys,
};
use rustc_hash::FxHashMap;

use super::topology::{Domain, Scope, ScopeRule, Topology, decrement};
use super::{HostId, Layout};

pub(super) type TallyId = usize;

/// Which pods a tally counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Counted<'a> {
    /// Those that all these selectors pick. There is at least one.
    Matching(Vec<Cow<'a, PodSelector>>),
    /// Those that have this anti-affinity term.
    Holding(&'a PodTerm),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Subject<'a> {
    counted: Counted<'a>,
    topology: usize,
    /// Set for a spread constraint, which skips some hosts and all terminating pods.
    scope: Option<usize>,
}

#[derive(Debug)]
struct Tally<'a> {
    subject: Subject<'a>,
    /// Holds no zeros.
    counts: FxHashMap<Domain, u32>,
    /// How many domains have each count, to find the least. Kept only for spread.
    levels: BTreeMap<u32, u32>,
}

impl Tally<'_> {
    fn add(&mut self, domain: Domain) {
        let count = self.counts.entry(domain).or_default();
        *count += 1;
        let count = *count;
        self.change_level(count - 1, count);
    }

    fn subtract(&mut self, domain: Domain) {
        let before = decrement(&mut self.counts, domain);
        self.change_level(before, before.saturating_sub(1));
    }

    fn change_level(&mut self, from: u32, to: u32) {
        if self.subject.scope.is_none() {
            return;
        }
        match self.levels.get_mut(&from) {
            Some(1) => drop(self.levels.remove(&from)),
            Some(domains) => *domains -= 1,
            None => {}
        }
        if to > 0 {
            *self.levels.entry(to).or_default() += 1;
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Tallies<'a> {
    all: Vec<Tally<'a>>,
    by_subject: FxHashMap<Subject<'a>, TallyId>,
    by_selector: SelectorIndex<TallyId>,
    by_held_term: FxHashMap<&'a PodTerm, TallyId>,
    topologies: Vec<Topology<'a>>,
    scopes: Vec<Scope<'a>>,
    scope_ids: FxHashMap<ScopeRule<'a>, usize>,
}

/// Making tallies.
impl<'a> Tallies<'a> {
    /// Counts the pods that match all the selectors.
    pub(super) fn of_matching(
        &mut self,
        layout: &Layout<'a>,
        selectors: Vec<Cow<'a, PodSelector>>,
        key: &'a Name,
    ) -> TallyId {
        let topology = self.topology(layout, key);
        self.tally(layout, Subject { counted: Counted::Matching(selectors), topology, scope: None })
    }

    /// Counts the pods that have an anti-affinity term.
    pub(super) fn of_holders(&mut self, layout: &Layout<'a>, term: &'a PodTerm) -> TallyId {
        let topology = self.topology(layout, &term.topology_key);
        self.tally(layout, Subject { counted: Counted::Holding(term), topology, scope: None })
    }

    /// Counts what one of a shape's spread constraints counts.
    pub(super) fn of_spread(
        &mut self,
        layout: &Layout<'a>,
        shape: &'a Shape,
        spread: &'a Spread,
    ) -> TallyId {
        let topology = self.topology(layout, &spread.topology_key);
        let scope = Some(self.scope(layout, ScopeRule::new(shape, spread, topology)));
        let counted = Counted::Matching(vec![Cow::Borrowed(&spread.selector)]);
        self.tally(layout, Subject { counted, topology, scope })
    }

    fn topology(&mut self, layout: &Layout<'a>, key: &'a Name) -> usize {
        self.topologies.iter().position(|known| known.key == key).unwrap_or_else(|| {
            let mut topology = Topology::new(key);
            layout.hosts.iter().for_each(|host| topology.push(&host.node));
            self.topologies.push(topology);
            self.topologies.len() - 1
        })
    }

    fn scope(&mut self, layout: &Layout<'a>, rule: ScopeRule<'a>) -> usize {
        *self.scope_ids.entry(rule).or_insert_with_key(|rule| {
            let mut scope = Scope::new(rule.clone());
            for (host, domain) in layout.hosts.iter().zip(&self.topologies[rule.topology].domain_of)
            {
                scope.push(&host.node, *domain);
            }
            self.scopes.push(scope);
            self.scopes.len() - 1
        })
    }

    fn tally(&mut self, layout: &Layout<'a>, subject: Subject<'a>) -> TallyId {
        if let Some(&id) = self.by_subject.get(&subject) {
            return id;
        }
        let (cluster, id) = (layout.cluster, self.all.len());
        let pods: Vec<_> = match &subject.counted {
            Counted::Matching(selectors) => {
                self.by_selector.insert(&selectors[0], id);
                cluster.pods_matching(&selectors[0]).map(|(pod, _)| pod).collect()
            }
            Counted::Holding(term) => {
                self.by_held_term.insert(term, id);
                cluster.pods_holding(term).collect()
            }
        };
        self.by_subject.insert(subject.clone(), id);
        self.all.push(Tally { subject, counts: FxHashMap::default(), levels: BTreeMap::new() });

        let placed =
            pods.iter().filter_map(|&pod| Some((cluster.pod(pod)?, layout.location(pod)?)));
        let expected = layout.hosts_with_residents.iter().flat_map(|&host| {
            layout.hosts[host].residents.iter().map(move |resident| (*resident, host))
        });
        for (pod, host) in placed.chain(expected) {
            if self.counts_pod(cluster, id, pod) {
                self.shift(id, None, Some(host));
            }
        }
        id
    }
}

/// Keeping them current.
impl<'a> Tallies<'a> {
    pub(super) fn add_host(&mut self, layout: &Layout<'a>, id: HostId) {
        let host = &layout.hosts[id];
        self.topologies.iter_mut().for_each(|topology| topology.push(&host.node));
        for scope in &mut self.scopes {
            scope.push(&host.node, self.topologies[scope.rule.topology].domain_of[id]);
        }
        for resident in &host.residents {
            self.relocate(layout.cluster, resident, None, Some(id));
        }
    }

    /// Forgets the last host, which has no guests left.
    pub(super) fn remove_host(&mut self, layout: &Layout<'a>, id: HostId) {
        for resident in &layout.hosts[id].residents {
            self.relocate(layout.cluster, resident, Some(id), None);
        }
        for scope in &mut self.scopes {
            scope.pop(self.topologies[scope.rule.topology].domain_of[id]);
        }
        self.topologies.iter_mut().for_each(|topology| topology.domain_of.truncate(id));
    }

    pub(super) fn relocate(
        &mut self,
        cluster: &Cluster,
        pod: &Pod,
        from: Option<HostId>,
        to: Option<HostId>,
    ) {
        for id in self.counting(cluster, pod) {
            self.shift(id, from, to);
        }
    }

    /// The tallies that count a pod.
    pub(super) fn counting(&self, cluster: &Cluster, pod: &Pod) -> Vec<TallyId> {
        let mut candidates = self.by_selector.candidates(pod);
        for term in &pod.shape.anti_affinity {
            let held = self.by_held_term.get(term).copied();
            candidates.extend(held.filter(|id| !candidates.contains(id)));
        }
        candidates.retain(|&id| self.counts_pod(cluster, id, pod));
        candidates
    }

    fn counts_pod(&self, cluster: &Cluster, id: TallyId, pod: &Pod) -> bool {
        let subject = &self.all[id].subject;
        if subject.scope.is_some() && pod.deleted.is_some() {
            return false;
        }
        match &subject.counted {
            Counted::Matching(selectors) => selectors.iter().all(|it| cluster.selects(it, pod)),
            Counted::Holding(term) => pod.shape.anti_affinity.contains(term),
        }
    }

    fn shift(&mut self, id: TallyId, from: Option<HostId>, to: Option<HostId>) {
        let scope = self.all[id].subject.scope.map(|scope| &self.scopes[scope]);
        let counted_in = |host: Option<HostId>| {
            self.domain(id, host.filter(|&host| scope.is_none_or(|scope| scope.counts(host)))?)
        };
        let (from, to) = (counted_in(from), counted_in(to));
        from.into_iter().for_each(|domain| self.all[id].subtract(domain));
        to.into_iter().for_each(|domain| self.all[id].add(domain));
    }
}

/// Reading them.
impl<'a> Tallies<'a> {
    pub(super) fn key(&self, id: TallyId) -> &'a Name {
        self.topologies[self.all[id].subject.topology].key
    }

    /// Whether each host is a domain of its own.
    pub(super) fn is_per_host(&self, id: TallyId) -> bool {
        **self.key(id) == *keys::HOSTNAME
    }

    pub(super) fn domain(&self, id: TallyId, host: HostId) -> Option<Domain> {
        self.topologies[self.all[id].subject.topology].domain_of[host]
    }

    pub(super) fn count(&self, id: TallyId, domain: Domain) -> u32 {
        self.all[id].counts.get(&domain).copied().unwrap_or(0)
    }

    /// The count in the domain that a node would be in, though it is no host.
    pub(super) fn count_around(&self, id: TallyId, node: &Node) -> u32 {
        let topology = &self.topologies[self.all[id].subject.topology];
        let domain = node.labels.get(topology.key).and_then(|value| topology.by_value.get(value));
        domain.map_or(0, |domain| self.count(id, *domain))
    }

    /// How many domains have any of the pods.
    pub(super) fn domains(&self, id: TallyId) -> usize {
        self.all[id].counts.len()
    }

    pub(super) fn is_empty(&self, id: TallyId) -> bool {
        self.all[id].counts.is_empty()
    }

    /// The least count of any domain of a spread constraint.
    pub(super) fn least(&self, id: TallyId, min_domains: u32) -> u32 {
        let tally = &self.all[id];
        let domains = tally.subject.scope.map_or(0, |scope| self.scopes[scope].domains());
        if domains < min_domains as usize || tally.counts.len() < domains {
            return 0;
        }
        tally.levels.keys().next().copied().unwrap_or(0)
    }
}
