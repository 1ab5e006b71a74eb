//! What must hold for every cluster, tried on seeded random ones.

mod random;
mod world;

use std::collections::BTreeSet;

use bellows_model::Name;

use crate::fixtures::Fixture;
use crate::{Expander, Plan, Seat, consolidate};
pub(crate) use random::random_cluster;

/// Checks a property on many clusters. `BELLOWS_SEEDS` asks for more than the usual number.
pub(crate) fn for_all(property: impl Fn(u64) -> Result<(), String>) {
    let seeds = std::env::var("BELLOWS_SEEDS").map_or(150, |text| text.parse().unwrap());
    let failed = |seed| Some(format!("seed {seed}: {}", property(seed).err()?));
    let failures: Vec<String> = (0..seeds).filter_map(failed).collect();
    let first = failures[..failures.len().min(8)].join("\n");
    assert!(failures.is_empty(), "{} of {seeds} failed:\n{first}", failures.len());
}

pub(crate) fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

fn orders_nothing(cluster: &Fixture) -> Result<(), String> {
    let orders = cluster.orders();
    ensure(orders.is_empty(), || format!("ordered {orders:?}"))
}

fn seated(plan: &Plan) -> BTreeSet<bellows_model::PodId> {
    plan.seats.iter().map(|(pod, _)| *pod).collect()
}

#[test]
fn the_random_clusters_give_the_planner_every_kind_of_work() {
    let clusters: Vec<Fixture> = (0..100).map(random_cluster).collect();
    let count = |has: fn(&Fixture) -> bool| clusters.iter().filter(|it| has(it)).count();
    assert!(count(|it| it.scale_up().machines.len() > 1) > 30);
    assert!(count(|it| !it.scale_up().refusals.is_empty()) > 20);
    assert!(count(|it| it.scale_down().unneeded.iter().any(|node| !node.empty)) > 10);
    assert!(count(|it| consolidate(&it.scene(), it.consolidating()).best.is_some()) > 20);
}

#[test]
fn no_plan_overfills_a_node_or_passes_a_limit() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        let plan = cluster.scale_up();
        cluster.check_limits(&plan.machines)?;
        cluster.carry_out(&plan.machines, &plan.seats);
        cluster.check_nodes()
    });
}

#[test]
fn every_machine_holds_a_pod_and_every_pod_has_a_seat_or_a_reason() {
    for_all(|seed| {
        let cluster = random_cluster(seed);
        let plan = cluster.scale_up();
        for machine in 0..plan.machines.len() {
            let is_used = plan.seats.iter().any(|(_, seat)| *seat == Seat::New(machine));
            ensure(is_used, || format!("machine {machine} is empty"))?;
        }
        let mut answered: Vec<_> = plan.seats.iter().map(|(pod, _)| *pod).collect();
        answered.extend(plan.refusals.iter().flat_map(|refusal| &refusal.pods));
        answered.sort_unstable();
        let mut wanting: Vec<_> = cluster.wants.iter().map(|want| want.pod).collect();
        wanting.sort_unstable();
        ensure(answered == wanting, || format!("answered {answered:?} of {wanting:?}"))
    });
}

#[test]
fn a_second_pass_orders_nothing_while_the_machines_boot() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        let plan = cluster.scale_up();
        cluster.book(&plan);
        orders_nothing(&cluster)
    });
}

#[test]
fn a_second_pass_orders_nothing_once_the_pods_are_bound() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        let plan = cluster.scale_up();
        cluster.carry_out(&plan.machines, &plan.seats);
        orders_nothing(&cluster)
    });
}

#[test]
fn growing_and_shrinking_never_alternate_on_steady_input() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        let mut evicted = BTreeSet::new();
        for _ in 0..20 {
            let plan = cluster.scale_up();
            let has_seat = seated(&plan);
            ensure(evicted.is_subset(&has_seat), || "an evicted pod has no seat".to_owned())?;
            // A removal may make way for pods that a limit held back, and for no others.
            let bought_for = plan.seats.iter().filter(|(_, seat)| matches!(seat, Seat::New(_)));
            let bought_back = bought_for.filter(|(pod, _)| evicted.contains(pod)).count();
            ensure(bought_back == 0, || format!("bought for {bought_back} evicted pods"))?;
            cluster.carry_out(&plan.machines, &plan.seats);
            let unneeded = cluster.scale_down().unneeded;
            if plan.seats.is_empty() && unneeded.is_empty() {
                return cluster.check_nodes();
            }
            let moves: Vec<_> = unneeded.iter().flat_map(|node| node.moves.clone()).collect();
            evicted = moves.iter().map(|(pod, _)| *pod).collect();
            moves.into_iter().for_each(|(pod, to)| cluster.evict(pod, Seat::Node(to)));
            unneeded.iter().for_each(|it| cluster.remove_node(it.node));
        }
        Err("it never came to rest".to_owned())
    });
}

#[test]
fn the_cheapest_mix_never_costs_more_than_least_waste_for_the_same_pods() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        cluster.grow.expanders = Vec::new();
        let cheapest = cluster.scale_up();
        cluster.grow.expanders = vec![Expander::LeastWaste];
        let least_waste = cluster.scale_up();
        let (ours, theirs) =
            (cluster.price_of(&cheapest.machines), cluster.price_of(&least_waste.machines));
        let is_fair = seated(&cheapest) == seated(&least_waste);
        ensure(!is_fair || ours <= theirs + 1e-6, || format!("{ours} against {theirs}"))
    });
}

#[test]
fn each_consolidation_lowers_the_cost_and_they_come_to_an_end() {
    for_all(|seed| {
        let mut cluster = random_cluster(seed);
        let plan = cluster.scale_up();
        cluster.carry_out(&plan.machines, &plan.seats);
        cluster.wants.clear();
        let running = |cluster: &Fixture| -> BTreeSet<Name> {
            let pods = cluster.cluster.pods().map(|(_, pod)| pod);
            pods.filter(|it| it.node.is_some() && !it.is_fixture())
                .map(|it| it.name.clone())
                .collect()
        };
        for _ in 0..60 {
            let Some(swap) = consolidate(&cluster.scene(), cluster.consolidating()).best else {
                return Ok(());
            };
            let (cost, pods) = (cluster.hourly_cost(), running(&cluster));
            cluster.check_limits(&swap.machines)?;
            cluster.carry_out(&swap.machines, &swap.seats);
            swap.nodes.iter().for_each(|&node| cluster.remove_node(node));
            cluster.check_nodes()?;
            ensure(running(&cluster) == pods, || "a pod was lost".to_owned())?;
            ensure(cluster.hourly_cost() < cost, || format!("{swap:?} saved nothing"))?;
        }
        Err("it never came to rest".to_owned())
    });
}
