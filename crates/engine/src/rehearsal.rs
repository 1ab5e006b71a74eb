//! What would be done, played through to its end on the engine's own copy of the cluster.

mod proposal;

use std::collections::BTreeMap;

use bellows_model::{Key, Kind, Name, Node, NodeId, Object, Pod, PodId, counted};
use bellows_nodes::{Policy, Seat, Swap, Unneeded, scale_up, top_up};

pub use self::proposal::{Addition, Cost, Proposal, Removal, Replacement, Unplaceable};
use crate::census::SETTLING;
use crate::grow::Audience;
use crate::outlook::Outlook;
use crate::{Consolidation, Engine};

/// Budgets recover between two rounds of removals, so a round may make way for another.
const MOST_SURVEYS: usize = 20;
const MOST_SEARCHES: usize = 100;
/// As many nodes as Kubernetes supports in one cluster.
const MOST_TOP_UPS: usize = 5000;

/// What is bought of one group.
#[derive(Default)]
struct Purchase {
    machines: usize,
    pods: usize,
}

impl Engine {
    /// Buys, removes and replaces as an [offline](Self::offline) engine would, with no waiting.
    pub fn rehearse(mut self) -> Proposal {
        let mut proposal = Proposal::default();
        proposal.cost.before = self.hourly_cost();
        proposal.is_halted =
            !self.census(&mut self.alarm()).counts.is_healthy(&self.settings.upkeep);
        self.rehearse_growth(&mut proposal);
        if self.settings.scale_up.enforce_min_size && !proposal.is_halted {
            proposal.add.extend(self.rehearse_top_ups());
        }
        let may_shrink =
            !proposal.is_halted && self.settings.scale_down.enabled && self.sights.is_sure();
        for _ in (0..MOST_SURVEYS).take_while(|_| may_shrink) {
            let removals = self.rehearse_removals();
            if removals.is_empty() {
                break;
            }
            proposal.remove.extend(removals);
        }
        proposal.cost.after = self.hourly_cost();
        if may_shrink {
            let asked = self.settings.consolidation.clone();
            let (swaps, is_done) = self.rehearse_swaps(&asked.clone().unwrap_or_default());
            proposal.is_cut_short = !is_done;
            match asked {
                Some(_) => (proposal.replace, proposal.cost.after) = (swaps, self.hourly_cost()),
                None if swaps.is_empty() => {}
                None => proposal.cost.if_consolidated = Some(self.hourly_cost()),
            }
        }
        proposal
    }

    fn rehearse_growth(&mut self, proposal: &mut Proposal) {
        let mut bought = BTreeMap::new();
        let (mut has_more, pods_with_room) = self.buy_once(&mut bought);
        proposal.pods_with_room = pods_with_room;
        while has_more {
            (has_more, _) = self.buy_once(&mut bought);
        }
        proposal.unplaceable = self.unplaceable();
        let mut alarm = self.alarm();
        let outlook = self.outlook(&mut alarm);
        for (group, Purchase { machines, pods }) in bought {
            let reason = format!("for {} that no other node has room for", counted(pods, "pod"));
            proposal.add.push(addition(&outlook, group, machines, reason));
        }
    }

    /// Brings groups to their minimums, in as many scale-ups as that takes.
    fn rehearse_top_ups(&mut self) -> Vec<Addition> {
        let (mut bought, mut left) = (BTreeMap::<usize, usize>::new(), MOST_TOP_UPS);
        loop {
            let outlook = self.outlook(&mut self.alarm());
            let wanted = top_up(&self.scene(&outlook, &[]));
            let can_boot = |group: &usize| outlook.groups[*group].template.is_some();
            let machines: Vec<usize> = wanted.iter().copied().filter(can_boot).take(left).collect();
            if machines.is_empty() {
                let reason = |group: usize| match left == 0 && wanted.contains(&group) {
                    true => format!("towards the group's minimum; a plan stops at {MOST_TOP_UPS}"),
                    false => "to reach the group's minimum".to_owned(),
                };
                let add = |(group, count)| addition(&outlook, group, count, reason(group));
                return bought.into_iter().map(add).collect();
            }
            left -= machines.len();
            machines.iter().for_each(|group| *bought.entry(*group).or_default() += 1);
            self.settle(&outlook, &[], &machines, &[]);
        }
    }

    /// One scale-up. Says whether another may help, and how many pods needed no new machine.
    fn buy_once(&mut self, bought: &mut BTreeMap<usize, Purchase>) -> (bool, usize) {
        let mut alarm = self.alarm();
        let outlook = self.outlook(&mut alarm);
        let wants = self.wants(&outlook.census, Audience::Buyer, &mut alarm);
        let (rules, seed) = (&self.settings.scale_up.rules, self.settings.seed);
        let scene = self.scene(&outlook, &wants);
        let mut plan = scale_up(&scene, Policy { rules, priorities: self.priorities(), seed });
        if !outlook.census.counts.is_healthy(&self.settings.upkeep) {
            plan.machines.clear();
            plan.seats.retain(|(_, seat)| !matches!(seat, Seat::New(_)));
        }
        plan.machines.iter().for_each(|group| bought.entry(*group).or_default().machines += 1);
        let mut pods_with_room = 0;
        for (_, seat) in &plan.seats {
            match seat {
                Seat::New(machine) => bought.entry(plan.machines[*machine]).or_default().pods += 1,
                Seat::Node(_) | Seat::Upcoming(_) => pods_with_room += 1,
            }
        }
        let waiting = self.waiting_pods().count();
        self.fleet.groups.iter_mut().for_each(|group| group.orders.clear());
        self.settle(&outlook, &outlook.census.upcoming, &plan.machines, &plan.seats);
        self.explain_refusals(plan.refusals);
        self.growth.bookings.clear();
        // One scale-up has a limit, and a pod may have waited for another that has a seat now.
        let has_more = (1..waiting).contains(&self.waiting_pods().count());
        (has_more, pods_with_room)
    }

    fn unplaceable(&self) -> Vec<Unplaceable> {
        let census = self.census(&mut self.alarm());
        let mut pods: Vec<Unplaceable> = (self.waiting_pods())
            .map(|pod| Unplaceable {
                namespace: pod.namespace.clone(),
                name: pod.name.clone(),
                reason: self.why_waiting(&census, pod),
            })
            .collect();
        pods.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        pods
    }

    fn rehearse_removals(&mut self) -> Vec<Removal> {
        let mut alarm = self.alarm();
        let outlook = self.outlook(&mut alarm);
        let mut removals = Vec::new();
        for Unneeded { node, utilization, empty, moves } in
            self.find_unneeded(&outlook, &mut alarm).unneeded
        {
            let (share, resource) = (utilization.share * 100.0, utilization.resource);
            let reason = match moves.len() {
                _ if empty => "it runs no pod that needs another node".to_owned(),
                pods => format!(
                    "{share:.0}% of its {resource} is requested, and other nodes have room for its {}",
                    counted(pods, "pod")
                ),
            };
            let seats: Vec<_> = moves.into_iter().map(|(pod, to)| (pod, Seat::Node(to))).collect();
            self.settle(&outlook, &[], &[], &seats);
            let Some(group) = outlook.census.group_of(node).map(|it| &outlook.groups[it]) else {
                continue;
            };
            let removal =
                |node| Removal { node, group: group.id.clone(), hourly_cost: group.price, reason };
            removals.extend(self.take_away(node).map(removal));
        }
        removals
    }

    /// The swaps, and whether there are no more.
    fn rehearse_swaps(&mut self, rules: &Consolidation) -> (Vec<Replacement>, bool) {
        let mut swaps = Vec::new();
        self.shrink.consolidation.resume_at = 0;
        for _ in 0..MOST_SEARCHES {
            let mut alarm = self.alarm();
            let mut outlook = self.outlook(&mut alarm);
            let search = self.search(rules, &mut outlook, &[], &mut alarm);
            self.shrink.consolidation.resume_at =
                search.resume_at.filter(|_| search.best.is_none()).unwrap_or(0);
            let Some(Swap { nodes, machines, seats, price_before, price_after }) = search.best
            else {
                match search.resume_at {
                    Some(_) => continue,
                    None => return (swaps, true),
                }
            };
            self.settle(&outlook, &[], &machines, &seats);
            let room = if machines.is_empty() { "the other nodes" } else { "cheaper machines" };
            swaps.push(Replacement {
                nodes: nodes.into_iter().filter_map(|node| self.take_away(node)).collect(),
                with: machines.iter().map(|group| outlook.groups[*group].id.clone()).collect(),
                hourly_saving: price_before - price_after,
                reason: format!("their pods fit {room}"),
            });
        }
        (swaps, false)
    }

    /// Gives machines their nodes, and binds pods to their seats.
    fn settle(
        &mut self,
        outlook: &Outlook,
        upcoming: &[usize],
        new: &[usize],
        seats: &[(PodId, Seat)],
    ) {
        let upcoming: Vec<_> = upcoming.iter().map(|group| self.boot(outlook, *group)).collect();
        let new: Vec<_> = new.iter().map(|group| self.boot(outlook, *group)).collect();
        for (pod, seat) in seats {
            let node = match *seat {
                Seat::Node(id) => self.cluster.node(id).map(|node| node.name.clone()),
                Seat::Upcoming(machine) => upcoming.get(machine).cloned().flatten(),
                Seat::New(machine) => new.get(machine).cloned().flatten(),
            };
            // Spare room stays a wish, which every later step makes room for anew.
            if let Some(pod) =
                self.cluster.pod(*pod).filter(|it| !it.is_virtual() && node.is_some())
            {
                let ready = pod.ready || pod.node.is_none();
                let bound = Pod { node, nominated_node: None, ready, ..pod.clone() };
                self.cluster.apply(Object::Pod(bound));
            }
        }
    }

    fn boot(&mut self, outlook: &Outlook, group: usize) -> Option<Name> {
        let name = format!("(new {} {})", outlook.groups[group].id, self.fleet.serials.next());
        let (node, residents) = outlook.groups[group].template.as_ref()?.make(&name);
        // What this plan buys, it does not give back.
        let born = self.now - SETTLING;
        self.enlist(
            group,
            Node { created: born, ready_changed: born, scale_down_disabled: true, ..node },
        );
        residents.into_iter().for_each(|pod| drop(self.cluster.apply(Object::Pod(pod))));
        Some(name.into())
    }

    fn take_away(&mut self, id: NodeId) -> Option<Name> {
        let node = self.cluster.node(id)?.clone();
        let left: Vec<Key> = self.cluster.pods_on(id).map(|(_, pod)| pod.key()).collect();
        left.iter().for_each(|pod| drop(self.cluster.remove(Kind::Pod, pod)));
        self.cluster.remove(Kind::Node, &Key::global(node.name.clone()));
        let instance = node.provider_id?;
        self.fleet.groups.iter_mut().for_each(|group| drop(group.machines.remove(&instance)));
        Some(node.name)
    }
}

fn addition(outlook: &Outlook, group: usize, count: usize, reason: String) -> Addition {
    let group = &outlook.groups[group];
    Addition { group: group.id.clone(), count, hourly_cost: group.price * count as f64, reason }
}
