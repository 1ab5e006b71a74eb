//! Removing busy nodes, or replacing them with cheaper ones.

use std::time::Duration;

use bellows_model::{Cluster, Key, Name, NodeId, Pod, PodId};
use rustc_hash::FxHashSet;

use super::{Blocker, Candidate, Clearing, Shrinking, candidate};
use crate::grow::{Policy, Shop};
use crate::sim::Finders;
use crate::{GrowRules, NodeState, Priorities, Scene, Seat, default_price};

/// One search rehearses moving about this many pods, and the next goes on where it stopped.
const PODS_A_SEARCH: usize = 3000;
/// Ruling a set out by its price or its budgets is this much less work than rehearsing it.
const CHECKS_A_REHEARSAL: usize = 30;
/// The most nodes that one swap replaces.
const LARGEST_SWAP: usize = 32;
/// Less than this an hour is a rounding error, not a saving.
const LEAST_SAVING: f64 = 1e-6;

/// What a search for savings goes by.
#[derive(Clone, Copy, Debug)]
pub struct Consolidating<'a> {
    /// The drain rules, and the nodes that rest.
    pub shrinking: Shrinking<'a>,
    /// The priority ConfigMap, if there is a valid one.
    pub priorities: Option<&'a Priorities>,
    /// The share of the old nodes' price that must be saved.
    pub min_saving: f64,
    /// Younger nodes are left alone.
    pub min_node_age: Duration,
    /// Whether a workload's only Ready pod may be evicted.
    pub evict_last_ready: bool,
    /// Whether each drain waits until the pods that were moved before are Ready.
    pub wait_for_ready: bool,
    /// How many nodes may go.
    pub most_nodes: usize,
    /// [`Search::resume_at`] of the last search, or zero.
    pub start_at: usize,
}

/// The result of one search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// The largest saving that was found.
    pub best: Option<Swap>,
    /// Where to go on, unless everything has been tried.
    pub resume_at: Option<usize>,
}

/// Nodes that can go, and the machines that must come first.
#[derive(Clone, Debug, PartialEq)]
pub struct Swap {
    /// The nodes to remove.
    pub nodes: Vec<NodeId>,
    /// The group of each machine to buy; none if the pods fit the other nodes.
    pub machines: Vec<usize>,
    /// Where their pods go.
    pub seats: Vec<(PodId, Seat)>,
    /// The nodes' hourly price.
    pub price_before: f64,
    /// The machines' hourly price.
    pub price_after: f64,
}

impl Swap {
    fn saving(&self) -> f64 {
        self.price_before - self.price_after
    }
}

/// Looks for the swap that saves most, within a fixed amount of work.
pub fn consolidate<'a>(scene: &Scene<'a>, rules: Consolidating<'a>) -> Search {
    let nodes = scene.cluster.nodes().collect();
    let mut clearing = Clearing::new(scene, rules.shrinking.judge, nodes);
    let candidates = candidates(&clearing, rules);
    let sets = sets(&candidates, rules.most_nodes.min(LARGEST_SWAP));
    let (mut search, mut work) = (Search::default(), 0);
    for (number, set) in sets.iter().enumerate().skip(rules.start_at) {
        if work >= PODS_A_SEARCH {
            search.resume_at = Some(number);
            break;
        }
        // Even a node with one pod costs a look at every group.
        let size: usize = set.iter().map(|it| scene.cluster.pods_on(it.id).count() + 30).sum();
        // Of two equal savings, the one that disrupts fewer nodes wins.
        let to_beat = match &search.best {
            Some(best) if set.len() < best.nodes.len() => best.saving() - LEAST_SAVING,
            Some(best) => best.saving() + LEAST_SAVING,
            None => LEAST_SAVING,
        };
        if clearing.price_of(set) > to_beat && clearing.may_go_together(set, rules) {
            search.best = clearing.rehearse_swap(set, rules, to_beat).or(search.best);
            work += size;
        } else {
            work += size / CHECKS_A_REHEARSAL;
        }
    }
    search
}

/// The nodes that may be disrupted, those that waste the largest share of their price first.
fn candidates<'a>(clearing: &Clearing<'a>, rules: Consolidating<'a>) -> Vec<Candidate<'a>> {
    let scene = &clearing.scene;
    // Read from the pods themselves, the wait for moved ones also outlasts a restart.
    let unready = scene.cluster.pods().filter(|(_, pod)| !pod.ready && pod.deleted.is_none());
    let recovering: FxHashSet<Family<'_>> = unready.filter_map(|(_, pod)| family(pod)).collect();
    let must_wait = |pod: &Pod| {
        rules.wait_for_ready
            && pod.ready
            && !pod.is_fixture()
            && family(pod).is_some_and(|family| recovering.contains(&family))
    };
    let may_disrupt = |pod| {
        !must_wait(pod)
            && Blocker::of_disruption(scene.cluster, pod, rules.evict_last_ready).is_none()
    };
    let is_eligible = |it: &Candidate<'a>| {
        scene.standing(it.id).state == NodeState::Ready
            && !it.node.do_not_disrupt
            && it.node.created + rules.min_node_age <= scene.now
            && clearing.check_rules(it).is_ok()
            && scene.cluster.pods_on(it.id).all(|(_, pod)| may_disrupt(pod))
    };
    let nodes = scene.cluster.nodes();
    let all = nodes.filter_map(|(id, node)| candidate(scene, rules.shrinking, id, node)?.ok());
    let mut candidates: Vec<_> = all.filter(is_eligible).collect();
    candidates.sort_by_cached_key(|it| {
        let pods = scene.cluster.pods_on(it.id).filter(|(_, pod)| !pod.is_fixture());
        let used: f64 = pods.map(|(_, pod)| default_price(&pod.shape.requests)).sum();
        (used / scene.groups[it.group].price.max(LEAST_SAVING)).abs().to_bits()
    });
    candidates
}

/// What tells a pod's workload from others.
#[derive(PartialEq, Eq, Hash)]
enum Family<'a> {
    Owner(&'a Name),
    Pool(Key),
}

fn family(pod: &Pod) -> Option<Family<'_>> {
    match pod.idle_in() {
        Some(pool) => Some(Family::Pool(Key::new(pod.namespace.clone(), pool.clone()))),
        None => pod.owner.as_ref().map(|owner| Family::Owner(&owner.uid)),
    }
}

impl Blocker {
    /// Why a pod keeps its node from being consolidated, beyond the drain rules.
    pub fn of_disruption(cluster: &Cluster, pod: &Pod, evict_last_ready: bool) -> Option<Self> {
        if pod.do_not_disrupt && pod.deleted.is_none() {
            return Some(Self::DoNotDisrupt);
        }
        if evict_last_ready || pod.is_fixture() || !pod.is_serving() || cluster.is_stranded(pod) {
            return None;
        }
        let is_peer = |other: &Pod| other.uid != pod.uid && other.is_serving();
        let has_peer = match family(pod) {
            Some(Family::Owner(uid)) => cluster.pods_owned_by(uid).any(|(_, it)| is_peer(it)),
            Some(Family::Pool(pool)) => cluster.idle_sandboxes(&pool).any(is_peer),
            None => false,
        };
        (!has_peer).then_some(Self::OnlyReady)
    }
}

/// The sets of nodes to try: the most wasteful few, of the cluster and of each group, then each
/// node alone.
fn sets<'a>(candidates: &[Candidate<'a>], largest: usize) -> Vec<Vec<Candidate<'a>>> {
    let mut groups: Vec<usize> = candidates.iter().map(|it| it.group).collect();
    groups.sort_unstable();
    groups.dedup();
    let mut lists = vec![candidates.to_vec()];
    if groups.len() > 1 {
        let of_group = |group: usize| candidates.iter().filter(move |it| it.group == group);
        lists.extend(groups.into_iter().map(|group| of_group(group).copied().collect()));
    }
    let mut sets = Vec::new();
    for list in lists {
        let mut size = list.len().min(largest);
        while size > 1 {
            sets.push(list[..size].to_vec());
            size = if size > 4 { size * 2 / 3 } else { size - 1 };
        }
    }
    if largest > 0 {
        sets.extend(candidates.iter().map(|candidate| vec![*candidate]));
    }
    sets
}

impl<'a> Clearing<'a> {
    /// What replacing these nodes would come to, if it saves more than `to_beat`.
    fn rehearse_swap(
        &mut self,
        set: &[Candidate<'a>],
        rules: Consolidating<'a>,
        to_beat: f64,
    ) -> Option<Swap> {
        let price_before = self.price_of(set);
        let nodes: Vec<NodeId> = set.iter().map(|candidate| candidate.id).collect();
        let mark = self.seating.sim.mark();
        let reseated = self.reseat(&nodes, rules);
        self.seating.sim.rollback(mark);

        let (machines, seats) = reseated?;
        let price_after = machines.iter().map(|&group| self.scene.groups[group].price).sum();
        let swap = Swap { nodes, machines, seats, price_before, price_after };
        (swap.saving() > to_beat.max(rules.min_saving * price_before)).then_some(swap)
    }

    fn price_of(&self, set: &[Candidate<'a>]) -> f64 {
        set.iter().map(|candidate| self.scene.groups[candidate.group].price).sum()
    }

    fn may_go_together(&self, set: &[Candidate<'a>], rules: Consolidating<'a>) -> bool {
        let (mut totals, mut budgets) = (self.totals.clone(), self.budgets.clone());
        set.iter().all(|candidate| {
            let pods = || self.scene.cluster.pods_on(candidate.id).map(|(_, pod)| pod);
            let is_allowed = totals.against_removing(candidate.group, candidate.node).is_none()
                && pods().all(|pod| self.judge.blocker(pod, &budgets).is_none());
            totals.remove(Some(candidate.group), candidate.node);
            // Budgets are full again by the time that a drain has waited for the last.
            if !rules.wait_for_ready {
                pods().for_each(|pod| budgets.spend_on(pod));
            }
            is_allowed
        })
    }

    /// Empties the nodes and finds every pod a seat, buying the cheapest machines where it must.
    fn reseat(&mut self, nodes: &[NodeId], rules: Consolidating<'a>) -> Option<Reseated> {
        let guests = self.vacate(nodes);
        let (sim, mut finders) = (&mut self.seating.sim, Finders::default());
        let mut left = guests.clone();
        finders.seat_all(sim, &mut left);

        let cheapest = GrowRules::default();
        let policy = Policy { rules: &cheapest, priorities: rules.priorities, seed: 0 };
        let mut shop = Shop::new(&self.scene, policy);
        shop.buy_for(sim, &mut finders, left);
        if !guests.iter().all(|guest| sim.confirm(*guest)) {
            return None;
        }
        let seats = self.seating.seats();
        let seat = |id: PodId| Some((id, seats[self.seating.sim.location(id)?]));
        Some((shop.machines().to_vec(), guests.iter().filter_map(|it| seat(it.id)).collect()))
    }
}

/// The machines to buy, and each pod's seat.
type Reseated = (Vec<usize>, Vec<(PodId, Seat)>);
