//! The filters that look at one node.

use bellows_model::{
    HostPort, NodeSelector, NodeTerm, Operator, Requirement, Resource, Taint, TaintEffect,
    Toleration, keys,
};

use super::{misfit, takers};
use crate::Misfit;
use crate::fixtures::{PodBuilder, cluster, node, pod};

fn requirement(key: &str, operator: Operator, value: &str) -> Requirement {
    Requirement { key: key.into(), operator, values: vec![value.into()] }
}

fn term(requirement: Requirement) -> NodeTerm {
    NodeTerm { labels: [requirement].into_iter().collect(), name: Vec::new() }
}

fn with_affinity(terms: Vec<NodeTerm>) -> PodBuilder {
    pod().shaped(|shape| shape.node_affinity = Some(NodeSelector(terms)))
}

fn taint(effect: TaintEffect) -> Taint {
    Taint { key: "team".into(), value: "red".into(), effect }
}

#[test]
fn a_pod_fits_the_room_that_is_left_and_not_a_millicore_more() {
    let cluster = &mut cluster().node(node("n")).running("n", pod().cores(3));
    assert_eq!(misfit(cluster, pod().cores(1)), None);
    let short = Misfit::Room { resource: Resource::Cpu, needs: 1001, free: 1000 };
    assert_eq!(misfit(cluster, pod().millicores(1001)), Some(short));
}

#[test]
fn a_request_of_zero_fits_an_overfull_node() {
    let cluster = &mut cluster().node(node("n")).running("n", pod().cores(5));
    assert_eq!(misfit(cluster, pod().gib(1)), None);
}

#[test]
fn even_a_pod_without_requests_needs_a_place() {
    let cluster = &mut cluster().node(node("n").resource("pods", 1)).running("n", pod());
    assert_eq!(misfit(cluster, pod()).unwrap().to_string(), "has no pods (needs 1)");
}

#[test]
fn a_resource_that_a_node_does_not_list_is_zero() {
    let cluster = &mut cluster().node(node("cpu")).node(node("gpu").gpus(4));
    assert_eq!(takers(cluster, pod().gpus(4)), ["gpu"]);
    let reason = misfit(cluster, pod().gpus(4)).unwrap();
    assert_eq!(reason.to_string(), "has no nvidia.com/gpu (needs 4)");
}

#[test]
fn a_running_pod_is_not_in_its_own_way() {
    let cluster = &mut cluster().node(node("n"));
    assert_eq!(misfit(cluster, pod().cores(4).port(80).on("n")), None);
}

#[test]
fn a_node_must_match_the_selector_and_any_one_affinity_term() {
    let cluster = &mut cluster()
        .node(node("a").zone("a").label("disk", "ssd"))
        .node(node("b").zone("b"))
        .node(node("c").zone("c").label("disk", "ssd"));
    let in_zone = |zone| term(Requirement::equals(keys::ZONE, zone));
    let either = with_affinity(vec![in_zone("a"), in_zone("b")]);
    assert_eq!(takers(cluster, either.clone()), ["a", "b"]);
    assert_eq!(takers(cluster, either.selecting("disk", "ssd")), ["a"]);
}

#[test]
fn an_empty_affinity_term_matches_no_node() {
    let cluster = &mut cluster().node(node("n"));
    let pod = with_affinity(vec![NodeTerm::default()]);
    assert_eq!(misfit(cluster, pod), Some(Misfit::NodeAffinity));
}

#[test]
fn affinity_can_go_by_absence_by_number_and_by_name() {
    let cluster = &mut cluster().node(node("old").label("generation", "9")).node(node("bare"));
    let by =
        |operator, value| with_affinity(vec![term(requirement("generation", operator, value))]);
    assert_eq!(takers(cluster, by(Operator::NotIn, "9")), ["bare"]);
    assert_eq!(takers(cluster, by(Operator::Lt, "10")), ["old"]);
    let name = vec![Requirement::equals("metadata.name", "bare")];
    let by_name = with_affinity(vec![NodeTerm { name, ..NodeTerm::default() }]);
    assert_eq!(takers(cluster, by_name), ["bare"]);
}

#[test]
fn only_hard_taints_repel() {
    let tainted = |name, effect| node(name).with(|node| node.taints.push(taint(effect)));
    let cluster = &mut cluster()
        .node(tainted("no-schedule", TaintEffect::NoSchedule))
        .node(tainted("no-execute", TaintEffect::NoExecute))
        .node(tainted("soft", TaintEffect::PreferNoSchedule));
    assert_eq!(takers(cluster, pod()), ["soft"]);
    assert_eq!(takers(cluster, pod().tolerating("team")).len(), 3);
}

#[test]
fn a_toleration_must_match_in_all_that_it_states() {
    let hard = taint(TaintEffect::NoSchedule);
    let cluster = &mut cluster().node(node("n").with(|node| node.taints.push(hard.clone())));
    let mut with = |it| misfit(cluster, pod().shaped(|shape| shape.tolerations.push(it)));
    let any = Toleration::default;
    assert_eq!(with(any()), None);
    assert_eq!(with(Toleration { value: Some("red".into()), ..any() }), None);
    let refused = Some(Misfit::Taint(hard.clone()));
    assert_eq!(with(Toleration { value: Some("blue".into()), ..any() }), refused);
    assert_eq!(with(Toleration { effect: Some(TaintEffect::NoExecute), ..any() }), refused);
}

#[test]
fn a_cordon_yields_to_its_toleration() {
    let cluster = &mut cluster().node(node("n").with(|node| node.cordoned = true));
    assert_eq!(misfit(cluster, pod()), Some(Misfit::Cordoned));
    assert_eq!(misfit(cluster, pod().tolerating(keys::UNSCHEDULABLE)), None);
}

#[test]
fn host_ports_clash_on_one_protocol_and_an_overlapping_address() {
    let opening = |ip: Option<&str>, protocol: &str| {
        let port = HostPort { ip: ip.map(Into::into), protocol: protocol.into(), port: 53 };
        pod().shaped(|shape| shape.host_ports.push(port))
    };
    let cluster = &mut cluster().node(node("n")).running("n", opening(Some("10.0.0.1"), "TCP"));
    assert_eq!(misfit(cluster, opening(Some("10.0.0.1"), "TCP")), Some(Misfit::HostPort(53)));
    assert_eq!(misfit(cluster, opening(None, "TCP")), Some(Misfit::HostPort(53)));
    assert_eq!(misfit(cluster, opening(Some("10.0.0.2"), "TCP")), None);
    assert_eq!(misfit(cluster, opening(None, "UDP")), None);
    assert_eq!(misfit(cluster, pod().port(54)), None);
}
