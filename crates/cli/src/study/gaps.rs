//! What a dump leaves out, and what is assumed in its place.

use std::collections::BTreeSet;

use bellows_model::{Cluster, Key, Kind, Name, Namespace, Object, Pod, Verdict, counted, some_of};

pub const FULL_DUMP: &str = "For a full picture use `bellows snapshot`, or `kubectl get \
    nodes,pods,namespaces,deploy,rs,rc,sts,ds,jobs,pdb,pvc,pv,sc,csinodes,priorityclasses,limits,runtimeclasses,hpa -A -o json`.";

/// Makes a partial cluster consistent, and says how. Owners of missing kinds join `unseen`.
pub fn fill(cluster: &mut Cluster, unseen: &mut Vec<Kind>, brings_budgets: bool) -> Vec<String> {
    let mut notes = Vec::new();
    let has_none = |cluster: &Cluster, kind| cluster.keys(kind).is_empty();
    let bound = || cluster.pods().map(|(_, pod)| pod).filter(|pod| pod.node.is_some());
    let owners = cluster.pods().filter_map(|(_, pod)| Kind::of_owner(pod.owner.as_ref()?));
    let mut missing: BTreeSet<Kind> = owners.collect();
    missing.retain(|kind| has_none(cluster, *kind) && !unseen.contains(kind));
    if !missing.is_empty() {
        let kinds = some_of(missing.iter().map(|kind| format!("{kind:?}s")));
        notes.push(format!("The input has pods without their {kinds}, which are taken to exist."));
    }
    // Whoever left out the namespaces has not asked for every kind.
    let is_partial = !missing.is_empty() || has_none(cluster, Kind::Namespace);
    unseen.extend(missing);
    let lacks_budgets = !brings_budgets && has_none(cluster, Kind::PodDisruptionBudget);
    if is_partial && lacks_budgets && bound().next().is_some() {
        notes.push("The input has no PodDisruptionBudget, so none is taken to keep a node.".into());
    }
    let lacks_volumes =
        has_none(cluster, Kind::PersistentVolumeClaim) || has_none(cluster, Kind::PersistentVolume);
    if is_partial && lacks_volumes && bound().any(|pod| !pod.claims.is_empty()) {
        notes.push(
            "The input lacks the volumes of some pods, so those pods cannot be moved.".into(),
        );
    }
    notes.extend(unbind_from_missing_nodes(cluster));
    notes
}

fn unbind_from_missing_nodes(cluster: &mut Cluster) -> Option<String> {
    let is_homeless =
        |pod: &&Pod| pod.node.as_ref().is_some_and(|it| cluster.node_named(it).is_none());
    let homeless: Vec<Pod> =
        cluster.pods().map(|(_, pod)| pod).filter(is_homeless).cloned().collect();
    let count = counted(homeless.len(), "pod");
    if homeless.is_empty() {
        return None;
    }
    if cluster.nodes().next().is_some() {
        return Some(format!(
            "The input lacks the nodes of {count}, which are left where they are."
        ));
    }
    for pod in homeless {
        if pod.is_fixture() {
            cluster.remove(Kind::Pod, &pod.key());
        } else {
            let waiting = Pod { node: None, ready: false, verdict: Verdict::Unschedulable, ..pod };
            cluster.apply(Object::Pod(waiting));
        }
    }
    Some(format!("The input has no nodes, so machines are planned for its {count} from nothing."))
}

/// The engine tells pods apart by their UIDs, which a file written by hand may lack.
pub fn identify_pods(cluster: &mut Cluster) {
    let nameless = cluster.pods().map(|(_, pod)| pod).filter(|pod| pod.uid.is_empty());
    for pod in nameless.cloned().collect::<Vec<_>>() {
        cluster.apply(Object::Pod(Pod { uid: pod.key().to_string().into(), ..pod }));
    }
}

/// Every pod is in a namespace, which a selector may pick by its name.
pub fn add_namespaces(cluster: &mut Cluster) {
    let known: BTreeSet<Key> = cluster.keys(Kind::Namespace).into_iter().collect();
    let used: BTreeSet<Name> = cluster.pods().map(|(_, pod)| pod.namespace.clone()).collect();
    for name in used.into_iter().filter(|name| !known.contains(&Key::global(name.clone()))) {
        let labels = [("kubernetes.io/metadata.name", name.clone())].into_iter().collect();
        cluster.apply(Object::Namespace(Namespace { name, labels }));
    }
}
