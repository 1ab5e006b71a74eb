//! Which of a cluster's nodes belong to the groups of a file or a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_ingest::groups::GroupEntry;
use bellows_model::{Cluster, KnownGroup, Name, Node, Time};

use super::infer;

/// What a kubelet says of itself on the commonest machines. Many manifests select on it.
const USUAL_LABELS: [(&str, &str); 2] =
    [("kubernetes.io/os", "linux"), ("kubernetes.io/arch", "amd64")];

/// A node this young may have come after the controller last published its groups.
const REPORT_LAG: Duration = Duration::from_mins(5);

/// The reported groups, each with the new nodes that look like its machines.
pub fn with_newcomers(reported: &[KnownGroup], cluster: &Cluster, now: Time) -> Vec<KnownGroup> {
    let known: BTreeSet<&Name> = reported.iter().flat_map(|group| &group.members).collect();
    let is_new = |node: &&Node| {
        !known.contains(&node.name) && now < node.created + REPORT_LAG && infer::is_worker(node)
    };
    let mut groups = reported.to_vec();
    for node in cluster.nodes().map(|(_, node)| node).filter(is_new) {
        let is_like = |group: &&mut KnownGroup| {
            let mut labels = group.blueprint.labels.iter();
            group.blueprint.capacity.cpu == node.capacity.cpu
                && labels.all(|(key, value)| node.labels.get(key) == Some(value))
        };
        if let Some(group) = groups.iter_mut().filter(is_like).max_by_key(|group| group.on_order) {
            group.members.push(node.name.clone());
            group.on_order = group.on_order.saturating_sub(1);
        }
    }
    groups
}

pub fn enlist(
    entries: &[GroupEntry],
    cluster: &Cluster,
    reported: &[KnownGroup],
) -> Result<Vec<KnownGroup>, String> {
    let mut groups = entries.iter().map(memberless).collect::<Result<Vec<_>, _>>()?;
    let reported_in: BTreeMap<&Name, &Name> = (reported.iter())
        .flat_map(|group| group.members.iter().map(|node| (node, &group.spec.id)))
        .collect();
    for (_, node) in cluster.nodes() {
        let known_as = [reported_in.get(&node.name).copied(), infer::pool(&node.labels)];
        let ranked =
            entries.iter().zip(&groups).enumerate().filter_map(|(index, (entry, group))| {
                let has_its_size = group.blueprint.capacity.cpu == node.capacity.cpu;
                let (is_named, labels) = claim(entry, node, &known_as)?;
                Some((is_named, has_its_size, labels, Reverse(index)))
            });
        if let Some((.., Reverse(index))) = ranked.max() {
            groups[index].members.push(node.name.clone());
        }
    }
    match groups.iter().find(|it| it.members.is_empty() && it.blueprint.capacity.cpu == 0) {
        Some(group) => Err(format!(
            "the group {:?} has no node to copy; state its cpu and memory, or a nodeSelector that \
             picks its nodes",
            group.spec.id
        )),
        None => Ok(groups),
    }
}

fn memberless(entry: &GroupEntry) -> Result<KnownGroup, String> {
    let blame = |(field, problem)| format!("{field} of the group {:?}: {problem}", entry.name);
    let mut blueprint = entry.blueprint().map_err(blame)?;
    for (key, value) in USUAL_LABELS.into_iter().filter(|it| !entry.labels.contains_key(it.0)) {
        blueprint.labels = blueprint.labels.with(key, value);
    }
    // A new node must be one that its own group would pick.
    for (key, value) in entry.node_selector.iter().flatten() {
        blueprint.labels = blueprint.labels.with(key, value);
    }
    Ok(KnownGroup { spec: entry.spec().map_err(blame)?, blueprint, ..KnownGroup::default() })
}

/// If the entry picks the node: whether the node goes by its name, and how many labels match.
fn claim(entry: &GroupEntry, node: &Node, known_as: &[Option<&Name>]) -> Option<(bool, usize)> {
    let selector = entry.node_selector.as_ref().unwrap_or(&entry.labels);
    let has =
        |(key, value): (&String, &String)| node.labels.get(key).is_some_and(|it| **it == **value);
    let is_selected = !selector.is_empty() && selector.iter().all(has);
    if entry.node_selector.is_some() {
        return is_selected.then_some((true, selector.len()));
    }
    let is_named = known_as.iter().flatten().any(|name| ***name == *entry.name);
    let is_member = is_named || (is_selected && infer::is_worker(node));
    is_member.then_some((is_named, if is_selected { selector.len() } else { 0 }))
}

#[cfg(test)]
mod tests {
    use bellows_model::{Blueprint, Object};

    use super::*;

    #[test]
    fn only_a_young_node_that_looks_like_the_group_joins_it_and_fills_an_order() {
        let mut cluster = Cluster::default();
        for (name, pool, born) in [("old", "a", 0), ("new", "a", 990), ("odd", "b", 990)] {
            let (labels, created) =
                ([("pool", pool)].into_iter().collect(), Time::from_seconds(born));
            cluster.apply(Object::Node(Node {
                name: name.into(),
                labels,
                created,
                ..Node::default()
            }));
        }
        let blueprint =
            Blueprint { labels: [("pool", "a")].into_iter().collect(), ..Blueprint::default() };
        let reported = [KnownGroup { blueprint, on_order: 2, ..KnownGroup::default() }];
        let groups = with_newcomers(&reported, &cluster, Time::from_seconds(1000));
        assert_eq!((groups[0].members.join(","), groups[0].on_order), ("new".to_owned(), 1));
    }
}
