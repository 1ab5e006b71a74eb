//! Consolidation.

use std::time::Duration;

use bellows_model::keys::HOSTNAME;

use crate::fixtures::{Fixture, NOW, PodBuilder, cluster, cores, node, pod};
use crate::{Consolidating, Hold, NodeState, Priorities, Seat, consolidate};

/// The best swap, as the nodes that go and the groups that grow.
fn best_with(cluster: &Fixture, change: impl FnOnce(&mut Consolidating<'_>)) -> Option<String> {
    let mut rules = cluster.consolidating();
    change(&mut rules);
    let swap = consolidate(&cluster.scene(), rules).best?;
    let mut nodes: Vec<&str> = swap.nodes.iter().map(|&it| &**cluster.node_name(it)).collect();
    nodes.sort_unstable();
    Some(format!("{} for [{}]", nodes.join(" "), cluster.group_ids(&swap.machines).join(" ")))
}

fn best(cluster: &Fixture) -> Option<String> {
    best_with(cluster, |_| ())
}

fn groups() -> Fixture {
    cluster()
        .group("small", cores(2))
        .priced("small", 1.0)
        .group("large", cores(16))
        .priced("large", 4.0)
}

/// One small pod keeps a large node alive.
fn oversized(pod: PodBuilder) -> Fixture {
    groups().member("large", "n").running("n", pod.cores(1))
}

/// Full small nodes, which cost more together than one large one.
fn scattered(count: usize, pod: PodBuilder) -> Fixture {
    (0..count).fold(groups(), |cluster, number| {
        let name = format!("n{number}");
        cluster.member("small", &name).running(&name, pod.clone().cores(2))
    })
}

#[test]
fn a_large_node_with_one_small_pod_is_replaced_from_a_group_at_zero() {
    let cluster = oversized(pod().named("p"));
    assert_eq!(cluster.unneeded().len(), 0);
    assert_eq!(best(&cluster).unwrap(), "n for [small]");
    let swap = consolidate(&cluster.scene(), cluster.consolidating()).best.unwrap();
    assert_eq!((swap.price_before, swap.price_after), (4.0, 1.0));
    assert_eq!(swap.seats, [(cluster.pod_named("p").0, Seat::New(0))]);
}

#[test]
fn a_busy_node_whose_pods_fit_elsewhere_is_removed() {
    assert_eq!(best(&scattered(1, pod()).node(node("other"))).unwrap(), "n0 for []");
}

#[test]
fn several_nodes_are_replaced_by_one() {
    assert_eq!(best(&scattered(5, pod())).unwrap(), "n0 n1 n2 n3 n4 for [large]");
}

#[test]
fn of_two_equal_savings_the_one_with_fewer_nodes_wins() {
    // Replacing the full node with its like as well would save no more.
    let cluster = oversized(pod()).member("small", "full").running("full", pod().cores(2));
    assert_eq!(best(&cluster).unwrap(), "n for [small]");
}

#[test]
fn a_swap_that_saves_nothing_is_none() {
    assert_eq!(best(&scattered(4, pod())), None);
    assert_eq!(best(&scattered(5, pod().app("web").apart_from("web", HOSTNAME))), None);
}

#[test]
fn the_saving_must_pass_the_threshold() {
    assert!(best_with(&oversized(pod()), |it| it.min_saving = 0.74).is_some());
    assert_eq!(best_with(&oversized(pod()), |it| it.min_saving = 0.75), None);
}

#[test]
fn young_nodes_are_left_alone() {
    let age = NOW.since(Default::default());
    assert!(best_with(&oversized(pod()), |it| it.min_node_age = age).is_some());
    let more = age + Duration::from_secs(1);
    assert_eq!(best_with(&oversized(pod()), |it| it.min_node_age = more), None);
}

#[test]
fn do_not_disrupt_holds_on_a_pod_and_on_a_node() {
    assert_eq!(best(&oversized(pod().with(|it| it.do_not_disrupt = true))), None);
    assert_eq!(
        best(&groups().joined("large", node("n").with(|it| it.do_not_disrupt = true))),
        None
    );
}

#[test]
fn a_workloads_only_ready_pod_stays() {
    let careful = |cluster: &Fixture| best_with(cluster, |it| it.evict_last_ready = false);
    let web = || pod().app("web");
    let cluster = oversized(web()).node(node("other").taint("reserved")).pending(web().gpus(1));
    assert_eq!(careful(&cluster), None);
    assert_eq!(careful(&cluster.running("other", web())).unwrap(), "n for [small]");
}

#[test]
fn the_drain_rules_and_minimum_sizes_hold() {
    assert_eq!(best(&oversized(pod().unowned())), None);
    assert_eq!(best(&oversized(pod()).sized("large", 1, 9)), None);
    assert_eq!(best(&oversized(pod()).state("n", NodeState::Unready)), None);
    assert_eq!(best(&scattered(5, pod()).sized("small", 1, 9)), None);
}

#[test]
fn the_nodes_of_a_swap_share_their_budgets() {
    let allowing = |allowed| best(&scattered(5, pod().app("web")).budget("web", allowed));
    assert_eq!((allowing(4).is_some(), allowing(5).is_some()), (false, true));
}

#[test]
fn no_more_nodes_go_than_the_disruption_budget_allows() {
    assert_eq!(best_with(&scattered(5, pod()), |it| it.most_nodes = 4), None);
    assert_eq!(best_with(&oversized(pod()), |it| it.most_nodes = 0), None);
}

#[test]
fn the_replacement_must_fit_the_limits_while_the_old_node_still_runs() {
    assert_eq!(best(&oversized(pod()).with(|it| it.limits.nodes = Some(1))), None);
    assert_eq!(best(&oversized(pod()).tune("small", |it| it.hold = Some(Hold::Unhealthy))), None);
}

#[test]
fn a_saving_does_not_override_priorities() {
    let priorities = Priorities::new([(9, vec!["large".to_owned()])]).ok();
    assert_eq!(best(&oversized(pod()).with(|it| it.priorities = priorities)), None);
}

#[test]
fn searches_go_on_where_the_last_one_stopped_until_all_is_tried() {
    // Only the least wasteful node, which is tried last, can go.
    let pinned = (0..200).fold(groups(), |cluster, number| {
        let name = format!("n{number}");
        cluster.member("large", &name).running(&name, pod().selecting(HOSTNAME, &name))
    });
    let cluster = pinned.member("small", "last").running("last", pod().cores(2));
    let (mut start_at, mut found) = (Some(0), Vec::new());
    while let Some(at) = start_at {
        let rules = Consolidating { start_at: at, ..cluster.consolidating() };
        let search = consolidate(&cluster.scene(), rules);
        assert!(search.resume_at.is_none_or(|next| next > at));
        start_at = search.resume_at;
        found.push(search.best.map(|swap| swap.nodes));
    }
    assert_eq!(found.first(), Some(&None));
    assert_eq!(found.last(), Some(&Some(vec![cluster.node_id("last")])));
}
