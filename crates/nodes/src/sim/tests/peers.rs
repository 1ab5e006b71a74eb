//! Pod affinity, anti-affinity and topology spread.

use bellows_model::keys::{HOSTNAME, ZONE};
use bellows_model::{Labels, Namespace, Object, Requirement, Selector, Spread};

use super::{misfit, takers};
use crate::Misfit;
use crate::fixtures::{Fixture, NOW, PodBuilder, cluster, node, pod};

const NOWHERE: [&str; 0] = [];

fn zones() -> Fixture {
    let cluster = cluster().node(node("a1").zone("a")).node(node("a2").zone("a"));
    cluster.node(node("b1").zone("b")).node(node("zoneless"))
}

fn web() -> PodBuilder {
    pod().app("web")
}

fn spread(change: impl FnOnce(&mut Spread)) -> PodBuilder {
    web().spread("web", ZONE, 1).shaped(|shape| change(&mut shape.spread[0]))
}

#[test]
fn affinity_needs_a_peer_in_the_domain() {
    let cluster = &mut zones().running("a1", pod().app("db"));
    assert_eq!(takers(cluster, web().near("db", ZONE)), ["a1", "a2"]);
    assert_eq!(takers(cluster, web().near("db", HOSTNAME)), ["a1"]);
    assert_eq!(misfit(cluster, web().near("cache", ZONE)), Some(Misfit::Affinity(ZONE.into())));
}

#[test]
fn a_peer_must_match_every_affinity_term() {
    let cluster = &mut zones().running("a1", pod().app("db")).running("a1", pod().app("cache"));
    assert_eq!(takers(cluster, web().near("db", ZONE).near("cache", ZONE)), NOWHERE);
}

#[test]
fn the_first_of_its_kind_may_go_wherever_the_key_is() {
    assert_eq!(takers(&mut zones(), web().near("web", ZONE)), ["a1", "a2", "b1"]);
    assert_eq!(takers(&mut zones().running("b1", web()), web().near("web", ZONE)), ["b1"]);
}

#[test]
fn a_term_sees_other_namespaces_only_if_it_names_or_selects_them() {
    let labels = Labels::from_iter([("team", "data")]);
    let cluster = &mut zones()
        .object(Object::Namespace(Namespace { name: "data".into(), labels }))
        .running("b1", pod().app("db").namespace("data"));
    let near = || web().near("db", ZONE);
    let selecting = |selector: Selector| {
        near().shaped(|shape| shape.affinity[0].selector.namespace_selector = Some(selector))
    };
    let team = |name| [Requirement::equals("team", name)].into_iter().collect();
    let naming = near().shaped(|shape| shape.affinity[0].selector.namespaces.push("data".into()));
    assert_eq!(takers(cluster, near()), NOWHERE);
    assert_eq!(takers(cluster, naming), ["b1"]);
    assert_eq!(takers(cluster, selecting(Selector::default())), ["b1"]);
    assert_eq!(takers(cluster, selecting(team("data"))), ["b1"]);
    assert_eq!(takers(cluster, selecting(team("sales"))), NOWHERE);
}

#[test]
fn any_anti_affinity_term_refuses_and_a_node_without_the_key_passes() {
    let cluster = &mut zones().running("a1", pod().app("db")).running("b1", pod().app("cache"));
    assert_eq!(takers(cluster, web().apart_from("db", ZONE)), ["b1", "zoneless"]);
    let both = web().apart_from("db", ZONE).apart_from("cache", HOSTNAME);
    assert_eq!(takers(cluster, both), ["zoneless"]);
}

#[test]
fn a_running_pods_anti_affinity_repels_newcomers() {
    let cluster = &mut zones().running("a1", pod().app("db").apart_from("web", ZONE));
    assert_eq!(takers(cluster, web()), ["b1", "zoneless"]);
    assert_eq!(takers(cluster, pod().app("other")).len(), 4);
}

#[test]
fn spread_allows_the_skew_and_refuses_a_node_without_the_key() {
    let cluster = &mut zones().running("a1", web());
    assert_eq!(takers(cluster, web().spread("web", ZONE, 1)), ["b1"]);
    assert_eq!(takers(cluster, web().spread("web", ZONE, 2)), ["a1", "a2", "b1"]);
}

#[test]
fn a_pod_that_its_own_spread_does_not_select_adds_no_skew() {
    let cluster = &mut zones().running("a1", web());
    assert_eq!(takers(cluster, pod().spread("web", ZONE, 1)), ["a1", "a2", "b1"]);
}

#[test]
fn with_too_few_domains_the_least_count_is_zero() {
    let cluster = &mut zones().running("a1", web()).running("b1", web());
    assert_eq!(takers(cluster, spread(|it| it.min_domains = 2)).len(), 3);
    assert_eq!(takers(cluster, spread(|it| it.min_domains = 3)), NOWHERE);
}

#[test]
fn spread_counts_neither_terminating_pods_nor_other_namespaces() {
    let terminating = web().with(|pod| pod.deleted = Some(NOW));
    let cluster = &mut zones().running("a1", terminating).running("a1", web().namespace("other"));
    assert_eq!(takers(cluster, spread(|_| ())), ["a1", "a2", "b1"]);
}

#[test]
fn zones_outside_the_node_selector_count_only_if_the_policy_ignores_it() {
    let cluster = &mut zones().running("a1", web());
    let pinned = |honors| spread(|it| it.honors_node_affinity = honors).selecting(ZONE, "a");
    assert_eq!(takers(cluster, pinned(true)), ["a1", "a2"]);
    assert_eq!(takers(cluster, pinned(false)), NOWHERE);
}

#[test]
fn tainted_nodes_count_unless_the_policy_honors_taints() {
    let cluster = cluster().node(node("a").zone("a")).node(node("b").zone("b").taint("reserved"));
    let cluster = &mut cluster.running("a", web());
    assert_eq!(takers(cluster, spread(|it| it.honors_taints = false)), NOWHERE);
    assert_eq!(takers(cluster, spread(|it| it.honors_taints = true)), ["a"]);
}

#[test]
fn only_nodes_with_every_spread_key_count() {
    let cluster = &mut zones().running("a1", web()).running("a2", web()).running("b1", web());
    let by_host = web().spread("web", HOSTNAME, 1);
    assert_eq!(takers(cluster, by_host.clone()), ["zoneless"]);
    assert_eq!(takers(cluster, by_host.spread("web", ZONE, 5)), ["a1", "a2", "b1"]);
}
