use std::sync::Arc;

use super::*;
use crate::{Requirement, Resource, Resources, Selector, SelectorIndex, Shape};

fn pod(name: &str, app: &str, node: Option<&str>) -> Pod {
    let requests = Resources::default().with(Resource::Cpu, 500);
    Pod {
        namespace: "default".into(),
        name: name.into(),
        labels: Labels::from_iter([("app", app)]),
        shape: Arc::new(Shape { requests, ..Shape::default() }),
        node: node.map(Name::from),
        ..Pod::default()
    }
}

fn node(name: &str, provider_id: &str) -> Object {
    Object::Node(Node {
        name: name.into(),
        provider_id: Some(provider_id.into()),
        allocatable: Resources::default().with(Resource::Cpu, 2000),
        ..Node::default()
    })
}

fn app(name: &str) -> PodSelector {
    PodSelector::within("default".into(), Selector::from_iter([Requirement::equals("app", name)]))
}

#[test]
fn a_pod_seen_before_its_node_still_takes_room() {
    let mut cluster = Cluster::default();
    cluster.apply(Object::Pod(pod("a", "web", Some("n1"))));
    assert_eq!(cluster.nodes().count(), 0);
    cluster.apply(node("n1", "i-1"));
    let (id, _) = cluster.node_named("n1").unwrap();
    assert_eq!(cluster.free_on(id).cpu, 1500);
    cluster.remove(Kind::Pod, &Key::new("default", "a"));
    assert_eq!(cluster.free_on(id).cpu, 2000);
}

#[test]
fn an_update_that_changes_nothing_says_so() {
    let mut cluster = Cluster::default();
    for object in [node("n1", "i-1"), Object::Pod(pod("a", "web", None))] {
        assert_ne!(cluster.apply(object.clone()), Change::None);
        assert_eq!(cluster.apply(object), Change::None);
    }
}

#[test]
fn a_changed_pod_keeps_its_id_and_is_found_under_its_new_labels() {
    let mut cluster = Cluster::default();
    for name in ["a", "b", "c"] {
        cluster.apply(Object::Pod(pod(name, "web", None)));
    }
    cluster.remove(Kind::Pod, &Key::new("default", "a"));
    let (id, _) = cluster.pod_named(&Key::new("default", "b")).unwrap();
    cluster.apply(Object::Pod(pod("b", "db", Some("n1"))));
    assert_eq!(cluster.pods_matching(&app("db")).map(|(id, _)| id).collect::<Vec<_>>(), [id]);
    assert_eq!(cluster.pods_matching(&app("web")).count(), 1);
    assert_eq!(cluster.unbound_pods().count(), 1);
}

#[test]
fn pods_with_the_same_needs_share_one_shape() {
    let mut cluster = Cluster::default();
    cluster.apply(Object::Pod(pod("a", "web", None)));
    cluster.apply(Object::Pod(pod("b", "db", None)));
    let shapes: Vec<_> = cluster.pods().map(|(_, pod)| &pod.shape).collect();
    assert!(Arc::ptr_eq(shapes[0], shapes[1]));
}

#[test]
fn a_machine_that_registered_twice_is_found_while_either_node_exists() {
    let mut cluster = Cluster::default();
    cluster.apply(node("old", "i-1"));
    cluster.apply(node("new", "i-1"));
    cluster.remove(Kind::Node, &Key::global("new"));
    assert_eq!(&*cluster.node_of_instance("i-1").unwrap().1.name, "old");
}

#[test]
fn the_selector_index_misses_no_matching_selector() {
    let everywhere = PodSelector { namespace_selector: Some(Selector::default()), ..app("web") };
    let whole_namespace = PodSelector::within("default".into(), Selector::default());
    let mut index = SelectorIndex::default();
    for (number, selector) in
        [app("web"), app("db"), everywhere, whole_namespace].iter().enumerate()
    {
        index.insert(selector, number);
    }
    assert_eq!(index.candidates(&pod("a", "web", None)), [0, 2, 3]);
}

#[test]
fn a_volume_is_found_under_the_claim_it_names_now() {
    let claim = Some(Key::new("default", "data"));
    let volume = |claim| Object::Volume(Volume { name: "disk".into(), claim, ..Volume::default() });
    let found =
        |cluster: &Cluster| [None, claim.clone()].map(|it| cluster.volumes_naming(it).count());
    let mut cluster = Cluster::default();
    cluster.apply(volume(None));
    assert_eq!(found(&cluster), [1, 0]);
    cluster.apply(volume(claim.clone()));
    assert_eq!(found(&cluster), [0, 1]);
}
