//! The cluster's nodes, each with its pods and their total.

use rustc_hash::FxHashMap;
use slab::Slab;

use super::{Change, Cluster, PodId};
use crate::node::without_scheme;
use crate::{Name, Node, Pod, Resources};

/// A node's place in a [`Cluster`]. It holds only until the cluster next changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// A small number, below [`Cluster::node_id_limit`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Default)]
struct Entry {
    name: Name,
    /// Absent while pods name a node that has not been seen, or is gone.
    node: Option<Node>,
    pods: Vec<PodId>,
    requested: Resources,
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    entries: Slab<Entry>,
    by_name: FxHashMap<Name, NodeId>,
    by_provider_id: FxHashMap<Name, NodeId>,
}

impl Nodes {
    fn find_or_add(&mut self, name: &Name) -> NodeId {
        let entries = &mut self.entries;
        *self.by_name.entry(name.clone()).or_insert_with(|| {
            NodeId(entries.insert(Entry { name: name.clone(), ..Entry::default() }) as u32)
        })
    }

    fn drop_if_unused(&mut self, id: NodeId) {
        let entry = &self.entries[id.index()];
        if entry.node.is_none() && entry.pods.is_empty() {
            self.by_name.remove(&self.entries.remove(id.index()).name);
        }
    }

    fn forget_provider_id(&mut self, id: NodeId, node: &Node) {
        let Some(provider_id) = node.machine_id() else { return };
        if self.by_provider_id.get(provider_id) == Some(&id) {
            self.by_provider_id.remove(provider_id);
            // A machine that registered again under a new name has two Nodes for a while.
            let same_machine =
                |entry: &Entry| entry.node.as_ref().is_some_and(|other| other.runs_on(provider_id));
            if let Some((other, _)) = self.entries.iter().find(|(_, entry)| same_machine(entry)) {
                self.by_provider_id.insert(provider_id.into(), NodeId(other as u32));
            }
        }
    }

    /// Counts a bound pod on its node, and shares the node's name with it.
    pub(super) fn seat(&mut self, id: PodId, pod: &mut Pod) -> Option<NodeId> {
        let name = pod.node.as_mut()?;
        let node = self.find_or_add(name);
        let entry = &mut self.entries[node.index()];
        *name = entry.name.clone();
        entry.pods.push(id);
        entry.requested += &pod.shape.requests;
        Some(node)
    }

    pub(super) fn unseat(&mut self, node: NodeId, id: PodId, pod: &Pod) {
        let entry = &mut self.entries[node.index()];
        entry.pods.retain(|other| *other != id);
        entry.requested -= &pod.shape.requests;
        self.drop_if_unused(node);
    }
}

impl Cluster {
    pub(super) fn apply_node(&mut self, node: Node) -> Change {
        let nodes = &mut self.nodes;
        let id = nodes.find_or_add(&node.name);
        if nodes.entries[id.index()].node.as_ref() == Some(&node) {
            return Change::None;
        }
        let (name, provider_id) = (node.name.clone(), node.provider_id.clone());
        let before = nodes.entries[id.index()].node.replace(node);
        if let Some(before) = before.as_ref().filter(|before| before.provider_id != provider_id) {
            nodes.forget_provider_id(id, before);
        }
        if let Some(provider_id) = provider_id {
            nodes.by_provider_id.insert(without_scheme(&provider_id).into(), id);
        }
        Change::Node { name, before }
    }

    pub(super) fn remove_node(&mut self, name: &Name) -> Change {
        let nodes = &mut self.nodes;
        let Some(&id) = nodes.by_name.get(name) else { return Change::None };
        let Some(before) = nodes.entries[id.index()].node.take() else { return Change::None };
        nodes.forget_provider_id(id, &before);
        nodes.drop_if_unused(id);
        Change::Node { name: name.clone(), before: Some(before) }
    }

    /// All nodes.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let entries = self.nodes.entries.iter();
        entries.filter_map(|(id, entry)| Some((NodeId(id as u32), entry.node.as_ref()?)))
    }

    /// A number above the index of every node id.
    pub fn node_id_limit(&self) -> usize {
        self.nodes.entries.capacity()
    }

    /// The node with this id.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.entries.get(id.index())?.node.as_ref()
    }

    /// The node with this name.
    pub fn node_named(&self, name: &str) -> Option<(NodeId, &Node)> {
        let id = *self.nodes.by_name.get(name)?;
        Some((id, self.node(id)?))
    }

    /// The node of the machine with this provider id.
    pub fn node_of_instance(&self, provider_id: &str) -> Option<(NodeId, &Node)> {
        let id = *self.nodes.by_provider_id.get(without_scheme(provider_id))?;
        Some((id, self.node(id)?))
    }

    /// The pods that are bound to a node.
    pub fn pods_on(&self, id: NodeId) -> impl Iterator<Item = (PodId, &Pod)> {
        let pods = self.nodes.entries.get(id.index()).into_iter().flat_map(|entry| &entry.pods);
        pods.filter_map(|&pod| Some((pod, self.pod(pod)?)))
    }

    /// A node's allocatable resources, less what its pods request.
    pub fn free_on(&self, id: NodeId) -> Resources {
        let mut free = self.node(id).map(|node| node.allocatable.clone()).unwrap_or_default();
        if let Some(entry) = self.nodes.entries.get(id.index()) {
            free -= &entry.requested;
        }
        free
    }
}
