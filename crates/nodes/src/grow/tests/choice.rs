//! Choosing between groups.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::{GIB, Time};

use crate::Expander::{LeastNodes, LeastWaste, MostPods, Price, Priority, Random};
use crate::fixtures::{Fixture, NOW, NodeBuilder, cluster, cores, node, pod};
use crate::{Balancing, Expander, Priorities};

fn sizes() -> Fixture {
    cluster().group("small", cores(2)).group("medium", cores(4)).group("large", cores(16))
}

fn by(cluster: Fixture, expanders: &[Expander]) -> Fixture {
    cluster.with(|it| it.grow.expanders = expanders.to_vec())
}

fn ranked(cluster: Fixture, levels: &[(i64, &str)]) -> Fixture {
    let levels = levels.iter().map(|(priority, pattern)| (*priority, vec![pattern.to_string()]));
    cluster.with(|it| it.priorities = Some(Priorities::new(levels).unwrap()))
}

fn failed(cluster: Fixture, group: &str, minutes_ago: u64) -> Fixture {
    cluster.tune(group, |it| it.failed_at = Some(NOW - Duration::from_secs(minutes_ago * 60)))
}

/// Every group that is bought from under one seed or another.
fn ever_chosen(mut cluster: Fixture) -> Vec<String> {
    let mut chosen = BTreeSet::new();
    for seed in 0..40 {
        cluster.seed = seed;
        chosen.extend(cluster.orders().into_iter().map(str::to_owned));
    }
    chosen.into_iter().collect()
}

#[test]
fn the_cheapest_mix_combines_groups() {
    let cluster = sizes().priced("small", 1.0).priced("medium", 3.0).priced("large", 7.0);
    assert_eq!(cluster.pending_many(9, pod().cores(2)).orders(), ["large", "small"]);
}

#[test]
fn the_cheapest_mix_pairs_pods_that_complement_each_other() {
    let cluster = cluster().group("plain", cores(4)).group("lean", cores(3).gib(2));
    let cluster = cluster.pending_many(5, pod().cores(3).gib(2));
    assert_eq!(cluster.pending_many(5, pod().cores(1).gib(14)).orders(), ["plain"; 5]);
}

#[test]
fn all_the_groups_that_are_needed_grow_in_one_pass() {
    for expanders in [&[][..], &[LeastWaste], &[Random]] {
        let cluster = cluster().group("cpu", cores(4)).group("gpu", cores(4).gpus(1).taint("gpu"));
        let cluster = cluster.pending(pod().cores(1)).pending(pod().gpus(1).tolerating("gpu"));
        assert_eq!(by(cluster, expanders).orders(), ["cpu", "gpu"]);
    }
}

#[test]
fn least_waste_takes_the_closest_fit_whatever_it_costs() {
    let cluster = sizes().priced("medium", 99.0).pending(pod().cores(3).gib(12));
    assert_eq!(ever_chosen(by(cluster, &[LeastWaste])), ["medium"]);
}

#[test]
fn least_waste_counts_memory_too() {
    let cluster = cluster().group("lean", cores(4).gib(8)).group("rich", cores(4).gib(64));
    assert_eq!(ever_chosen(by(cluster.pending(pod().cores(4).gib(8)), &[LeastWaste])), ["lean"]);
}

#[test]
fn most_pods_takes_the_group_that_serves_most() {
    let cluster = sizes().pending(pod().cores(1)).pending(pod().cores(9));
    assert_eq!(ever_chosen(by(cluster, &[MostPods])), ["large"]);
}

#[test]
fn least_nodes_takes_the_largest_machines() {
    let cluster = by(sizes().pending_many(5, pod().cores(1)), &[LeastNodes]);
    assert_eq!(ever_chosen(cluster), ["large"]);
}

#[test]
fn random_takes_any_group_that_fits_and_ends_a_chain() {
    let cluster = by(sizes().pending(pod().cores(3)), &[Random, LeastWaste]);
    assert_eq!(ever_chosen(cluster), ["large", "medium"]);
}

#[test]
fn price_takes_the_cheaper_of_equal_machines() {
    let cluster = cluster().group("spot", cores(4)).group("firm", cores(4)).priced("spot", 0.05);
    assert_eq!(ever_chosen(by(cluster.pending(pod().cores(1)), &[Price])), ["spot"]);
}

#[test]
fn price_prefers_larger_machines_in_a_larger_cluster() {
    let among = |nodes: usize| {
        let cluster = sizes().priced("small", 1.0).priced("medium", 1.1).priced("large", 1.2);
        let add = |it: Fixture, number| it.node(node(&format!("n{number}")).taint("full"));
        ever_chosen(by((0..nodes).fold(cluster, add).pending(pod().cores(1)), &[Price]))
    };
    assert_eq!([among(3), among(7), among(61)], [["small"], ["medium"], ["large"]]);
}

#[test]
fn price_keeps_plain_pods_off_gpu_machines() {
    let cluster = cluster().group("cpu", cores(4)).group("gpu", cores(4).gpus(1));
    let cluster = cluster.priced("gpu", 0.05).pending(pod().cores(1));
    assert_eq!(ever_chosen(by(cluster, &[Price])), ["cpu"]);
}

#[test]
fn a_chain_passes_ties_on() {
    let cluster = || ranked(sizes().pending(pod().cores(1)), &[(9, "medium|large"), (1, ".*")]);
    assert_eq!(ever_chosen(by(cluster(), &[Priority])), ["large", "medium"]);
    assert_eq!(ever_chosen(by(cluster(), &[Priority, LeastWaste])), ["medium"]);
    assert_eq!(ever_chosen(by(cluster(), &[LeastWaste, Priority])), ["small"]);
}

#[test]
fn the_priority_expander_passes_all_when_none_matches() {
    let cluster = || by(sizes().pending(pod().cores(1)), &[Priority, LeastWaste]);
    assert_eq!(ever_chosen(cluster()), ["small"]);
    assert_eq!(ever_chosen(ranked(cluster(), &[(9, "gpu")])), ["small"]);
    assert_eq!(ever_chosen(ranked(cluster(), &[(-9, "large")])), ["large"]);
}

#[test]
fn priorities_bind_the_cheapest_mix_and_no_chain_that_leaves_them_out() {
    let cluster = || ranked(sizes().pending(pod().cores(1)), &[(9, "medium|large")]);
    assert_eq!(cluster().orders(), ["medium"]);
    assert_eq!(by(cluster(), &[LeastWaste]).orders(), ["small"]);
}

#[test]
fn what_the_highest_priority_cannot_take_goes_to_the_next() {
    for expanders in [&[][..], &[Priority]] {
        let cluster = sizes().sized("medium", 0, 1).pending_many(3, pod().cores(2));
        let cluster = ranked(by(cluster, expanders), &[(9, "medium"), (5, "large")]);
        assert_eq!(cluster.orders(), ["large", "medium"]);
    }
}

#[test]
fn untried_groups_go_before_failed_ones_and_those_take_turns() {
    for expanders in [&[][..], &[LeastWaste], &[Priority]] {
        let cluster = ranked(by(sizes(), expanders), &[(9, "small")]).pending(pod().cores(1));
        let cluster = failed(failed(cluster, "small", 6), "medium", 12);
        assert_eq!(cluster.orders(), ["large"]);
        assert_eq!(failed(cluster, "large", 1).orders(), ["medium"]);
    }
}

#[test]
fn a_failure_from_before_the_pods_waited_is_forgiven() {
    let created_at = |at: Time| pod().cores(1).with(|pod| pod.created = at);
    assert_eq!(failed(sizes(), "small", 6).pending(created_at(NOW)).orders(), ["small"]);
}

/// Group `a` is the cheaper, and four machines are needed.
fn twins(b: NodeBuilder, balancing: Balancing) -> Fixture {
    let cluster = cluster().group("a", cores(4).zone("a")).group("b", b.zone("b"));
    let cluster = cluster.priced("a", 0.1).pending_many(4, pod().cores(3));
    cluster.with(|it| it.grow.balancing = Some(balancing))
}

fn is_shared(cluster: &Fixture) -> bool {
    cluster.orders() == ["a", "a", "b", "b"]
}

#[test]
fn balancing_gives_each_machine_to_the_smallest_similar_group() {
    for expanders in [&[][..], &[Price]] {
        let cluster = || by(twins(cores(4), Balancing::default()), expanders);
        assert!(is_shared(&cluster()));
        assert_eq!(cluster().tune("a", |it| it.target = 2).orders(), ["a", "b", "b", "b"]);
        assert_eq!(cluster().sized("b", 0, 1).orders(), ["a", "a", "a", "b"]);
        assert_eq!(cluster().with(|it| it.grow.balancing = None).orders(), ["a"; 4]);
    }
}

#[test]
fn similar_groups_differ_a_little_in_memory_and_not_at_all_in_cores() {
    let shares = |b| is_shared(&twins(b, Balancing::default()));
    let memory = |percent: i64| cores(4).resource("memory", 16 * GIB * percent / 100);
    assert!(shares(memory(99)));
    assert!(!shares(memory(98)));
    assert!(!shares(cores(4).resource("cpu", 4001)));
    assert!(shares(cores(4).with(|node| node.allocatable.cpu = 3800)));
    assert!(!shares(cores(4).with(|node| node.allocatable.cpu = 3700)));
}

#[test]
fn labels_tell_groups_apart_unless_they_are_ignored() {
    let labelled = || cores(4).label("pool", "b");
    assert!(!is_shared(&twins(labelled(), Balancing::default())));
    let ignoring = Balancing { ignored_labels: vec!["pool".into()], ..Balancing::default() };
    assert!(is_shared(&twins(labelled(), ignoring)));
}

#[test]
fn balancing_labels_replace_every_other_comparison() {
    let only_team = Balancing { labels: vec!["team".into()], ..Balancing::default() };
    assert!(!is_shared(&twins(cores(4), only_team.clone())));
    let team = |size| cores(size).label("team", "red");
    let cluster = cluster().group("a", team(4)).group("b", team(5)).group("tiny", team(2));
    let cluster = cluster.pending_many(4, pod().cores(3));
    assert!(is_shared(&cluster.with(|it| it.grow.balancing = Some(only_team))));
}

#[test]
fn balancing_skips_groups_that_refuse_the_pods_rank_lower_or_have_failed() {
    let cluster = |b| twins(b, Balancing::default());
    assert_eq!(cluster(cores(4).taint("reserved")).orders(), ["a"; 4]);
    assert_eq!(ranked(cluster(cores(4)), &[(9, "a")]).orders(), ["a"; 4]);
    assert_eq!(failed(cluster(cores(4)), "b", 1).orders(), ["a"; 4]);
}
