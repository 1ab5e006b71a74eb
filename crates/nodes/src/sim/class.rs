//! Pods that every filter treats alike form a class, which is worked out once.

use std::borrow::Cow;
use std::sync::Arc;

use bellows_model::{
    Cluster, Name, Node, NodeSelector, Pod, PodId, PodTerm, Selector, SelectorIndex, Shape,
    Toleration, keys,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{ClaimReader, Whereabouts};
use super::tally::TallyId;
use super::volumes::Mounts;
use super::{Guest, HostId, Sim};
use crate::Misfit;

pub(crate) type ClassId = usize;

#[derive(Debug)]
pub(super) struct Class<'a> {
    pub(super) shape: &'a Shape,
    reach: usize,
    /// Pod affinity: each needs a pod in the host's domain.
    pub(super) near: Vec<TallyId>,
    /// Whether it matches its own affinity, and so may start a group of peers.
    pub(super) may_go_first: bool,
    /// Its own anti-affinity and that of others against it: each needs the domain empty.
    pub(super) apart: Vec<TallyId>,
    pub(super) spread: Vec<SpreadRule>,
    pub(super) mounts: Mounts<'a>,
    most_per_host: u32,
    has_peculiar_claims: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SpreadRule {
    pub(super) tally: TallyId,
    pub(super) counts_itself: bool,
    pub(super) max_skew: u32,
    pub(super) min_domains: u32,
}

/// All that tells two families apart. Labels matter only through the selectors they match.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Signature<'a> {
    shape: *const Shape,
    repelled_by: Vec<usize>,
    matches_own: Vec<bool>,
    /// Where its claims are; or the pod itself, if they are like no other's.
    claims: Result<Vec<Whereabouts<'a>>, PodId>,
}

type ReachKey<'a> = (&'a Selector, Option<&'a NodeSelector>, &'a [Toleration]);

#[derive(Debug)]
pub(super) struct Classes<'a> {
    all: Vec<Class<'a>>,
    families: FxHashMap<Signature<'a>, ClassId>,
    /// Claims differ from pod to pod, so a pod that has any is a class of its own.
    of_mounters: FxHashMap<PodId, ClassId>,
    claims: ClaimReader<'a>,
    terms: Vec<&'a PodTerm>,
    terms_by_selector: SelectorIndex<usize>,
    /// Whether each host's labels and taints admit a shape. Many classes share one such list.
    reaches: Vec<Vec<Option<bool>>>,
    reach_ids: FxHashMap<ReachKey<'a>, usize>,
}

impl<'a> Classes<'a> {
    pub(super) fn new(cluster: &'a Cluster) -> Self {
        let terms: Vec<&PodTerm> = cluster.anti_affinity_terms().collect();
        let mut terms_by_selector = SelectorIndex::default();
        for (number, term) in terms.iter().enumerate() {
            terms_by_selector.insert(&term.selector, number);
        }
        Self {
            all: Vec::new(),
            families: FxHashMap::default(),
            of_mounters: FxHashMap::default(),
            claims: ClaimReader::default(),
            terms,
            terms_by_selector,
            reaches: Vec::new(),
            reach_ids: FxHashMap::default(),
        }
    }

    pub(super) fn get(&self, id: ClassId) -> &Class<'a> {
        &self.all[id]
    }

    /// Whether a host's labels, taints and cordon admit a class.
    pub(super) fn reaches(&mut self, id: ClassId, host: HostId, node: &Node) -> bool {
        let class = &self.all[id];
        let known = &mut self.reaches[class.reach];
        if known.len() <= host {
            known.resize(host + 1, None);
        }
        *known[host].get_or_insert_with(|| Misfit::of_node(class.shape, node).is_none())
    }

    pub(super) fn forget_host(&mut self, last: HostId) {
        self.reaches.iter_mut().for_each(|known| known.truncate(last));
    }

    fn reach(&mut self, shape: &'a Shape) -> usize {
        let key = (&shape.node_selector, shape.node_affinity.as_ref(), &shape.tolerations[..]);
        *self.reach_ids.entry(key).or_insert_with(|| {
            self.reaches.push(Vec::new());
            self.reaches.len() - 1
        })
    }

    fn signature(&self, cluster: &'a Cluster, id: PodId, pod: &Pod) -> Signature<'a> {
        let mut repelled_by = self.terms_by_selector.candidates(pod);
        repelled_by.retain(|&term| cluster.selects(&self.terms[term].selector, pod));
        let affinity = pod.shape.affinity.iter().map(PodTerm::sought);
        let own = affinity.chain(pod.shape.spread.iter().map(|it| Cow::Borrowed(&it.selector)));
        Signature {
            shape: Arc::as_ptr(&pod.shape),
            repelled_by,
            matches_own: own.map(|selector| cluster.selects(&selector, pod)).collect(),
            claims: self.claims.read(cluster, pod).ok_or(id),
        }
    }
}

impl<'a> Sim<'a> {
    /// A pod of the cluster, ready to be checked and placed.
    pub(crate) fn guest(&mut self, id: PodId) -> Option<Guest<'a>> {
        let pod = self.cluster.pod(id)?;
        let signature = self.classes.signature(self.cluster, id, pod);
        let family = self.classes.families.get(&signature).copied();
        let known =
            if pod.claims.is_empty() { family } else { self.classes.of_mounters.get(&id).copied() };
        let class = known.unwrap_or_else(|| {
            let (described, class) = (self.describe(id, pod, &signature), self.classes.all.len());
            self.classes.all.push(described);
            self.classes.families.entry(signature).or_insert(class);
            if !pod.claims.is_empty() {
                self.classes.of_mounters.insert(id, class);
            }
            class
        });
        Some(Guest { id, pod, class, family: family.unwrap_or(class) })
    }

    fn describe(&mut self, id: PodId, pod: &'a Pod, signature: &Signature<'a>) -> Class<'a> {
        let (cluster, layout, tallies) = (self.cluster, &self.layout, &mut self.tallies);
        let shape = &*pod.shape;

        // A peer counts only if it matches every affinity term.
        let peers: Vec<_> = shape.affinity.iter().map(PodTerm::sought).collect();
        let keys = shape.affinity.iter().map(|term| &term.topology_key);
        let near = keys.map(|key| tallies.of_matching(layout, peers.clone(), key)).collect();

        let mut apart = Vec::new();
        for term in &shape.anti_affinity {
            apart.push(tallies.of_matching(layout, vec![term.sought()], &term.topology_key));
        }
        for &term in &signature.repelled_by {
            apart.push(tallies.of_holders(layout, self.classes.terms[term]));
        }

        let spread = shape.spread.iter().map(|spread| SpreadRule {
            tally: tallies.of_spread(layout, shape, spread),
            counts_itself: cluster.selects(&spread.selector, pod),
            max_skew: spread.max_skew,
            min_domains: spread.min_domains,
        });
        Class {
            shape,
            spread: spread.collect(),
            reach: self.classes.reach(shape),
            near,
            may_go_first: peers.iter().all(|selector| cluster.selects(selector, pod)),
            apart,
            mounts: Mounts::of(cluster, id, pod),
            most_per_host: most_per_host(cluster, pod),
            has_peculiar_claims: signature.claims.is_err(),
        }
    }

    /// How many pods of a class one new host can surely hold, room aside.
    pub(crate) fn most_per_host(&self, class: ClassId) -> u32 {
        self.classes.get(class).most_per_host
    }

    /// Whether its claims are shared, or compete for existing volumes.
    pub(super) fn has_peculiar_claims(&self, class: ClassId) -> bool {
        self.classes.get(class).has_peculiar_claims
    }

    /// Whether placing other pods can make a seat for a class.
    pub(crate) fn depends_on_others(&self, class: ClassId) -> bool {
        let class = self.classes.get(class);
        !class.near.is_empty() || !class.spread.is_empty()
    }

    /// Whether a placed pod's affinity would let it in where it is.
    pub(crate) fn has_its_peers(&self, guest: Guest<'a>) -> bool {
        let (class, tallies) = (self.classes.get(guest.class), &self.tallies);
        let (host, itself) = (self.location(guest.id), u32::from(class.may_go_first));
        let around = |tally| Some(tallies.count(tally, tallies.domain(tally, host?)?));
        let is_alone = |&tally: &TallyId| around(tally) == Some(1) && tallies.domains(tally) == 1;
        class.near.iter().all(|&tally| around(tally) > Some(itself))
            || (class.may_go_first && class.near.iter().all(is_alone))
    }

    /// Whether a placed pod's domain holds more than its spread allows.
    pub(crate) fn is_skewed(&self, guest: Guest<'a>) -> bool {
        let (host, tallies) = (self.location(guest.id), &self.tallies);
        self.classes.get(guest.class).spread.iter().any(|rule| {
            let most = tallies.least(rule.tally, rule.min_domains).saturating_add(rule.max_skew);
            let domain = host.and_then(|host| tallies.domain(rule.tally, host));
            domain.is_none_or(|domain| tallies.count(rule.tally, domain) > most)
        })
    }

    /// The tallies that count any of these pods.
    pub(crate) fn tallies_of(&self, pods: impl Iterator<Item = &'a Pod>) -> FxHashSet<TallyId> {
        pods.flat_map(|pod| self.tallies.counting(self.cluster, pod)).collect()
    }

    /// Whether a class's affinity or spread goes by any of these tallies.
    pub(crate) fn depends_on(&self, class: ClassId, tallies: &FxHashSet<TallyId>) -> bool {
        let class = self.classes.get(class);
        let spread = class.spread.iter().map(|rule| &rule.tally);
        class.near.iter().chain(spread).any(|tally| tallies.contains(tally))
    }

    /// The topology keys wider than one host that a class's place depends on.
    pub(crate) fn wide_keys(&self, class: ClassId) -> impl Iterator<Item = &'a Name> {
        let class = self.classes.get(class);
        let spread = class.spread.iter().map(|rule| &rule.tally);
        let tallies = class.near.iter().chain(&class.apart).chain(spread);
        tallies.filter(|&&id| !self.tallies.is_per_host(id)).map(|&id| self.tallies.key(id))
    }

    /// How many pods that a class spreads against are already around a node.
    pub(crate) fn crowding(&self, class: ClassId, node: &Node) -> u32 {
        let rules = self.classes.get(class).spread.iter();
        rules.map(|rule| self.tallies.count_around(rule.tally, node)).sum()
    }
}

fn most_per_host(cluster: &Cluster, pod: &Pod) -> u32 {
    let shape = &pod.shape;
    let shuns_itself = shape.anti_affinity.iter().any(|term| cluster.selects(&term.sought(), pod));
    if shuns_itself || !shape.host_ports.is_empty() {
        return 1;
    }
    let per_host = shape.spread.iter().filter(|spread| {
        *spread.topology_key == *keys::HOSTNAME && cluster.selects(&spread.selector, pod)
    });
    per_host.map(|spread| spread.max_skew).min().unwrap_or(u32::MAX)
}
