//! A node in a simulation: real, starting, or made from a template.

use std::borrow::Cow;

use bellows_model::{Cluster, Key, Name, Node, NodeId, Pod, PodId, Resources};

use crate::template::same_fixture;
use crate::{NodeRules, Template};

/// A host's place in its simulation.
pub(crate) type HostId = usize;

#[derive(Debug)]
pub(crate) struct Host<'a> {
    pub(crate) node: Cow<'a, Node>,
    pub(crate) node_id: Option<NodeId>,
    pub(crate) free: Resources,
    pub(crate) closed: bool,
    /// Daemons that it does not run yet, but will.
    pub(super) residents: Vec<&'a Pod>,
    /// Pods that the simulation has put here.
    pub(super) guests: Vec<(PodId, &'a Pod)>,
    pub(super) csi_limits: &'a [(Name, u32)],
}

impl<'a> Host<'a> {
    pub(crate) fn existing(cluster: &'a Cluster, id: NodeId, node: &'a Node) -> Self {
        let csi = cluster.csi_node(&Key::global(node.name.clone()));
        Self {
            node: Cow::Borrowed(node),
            node_id: Some(id),
            free: cluster.free_on(id),
            closed: false,
            residents: Vec::new(),
            guests: Vec::new(),
            csi_limits: csi.map_or(&[], |csi| &csi.limits),
        }
    }

    /// A node that has registered, as it will be once it is ready.
    pub(crate) fn starting(
        cluster: &'a Cluster,
        id: NodeId,
        node: &'a Node,
        template: &'a Template,
        rules: &NodeRules,
    ) -> Self {
        let mut host = Self::existing(cluster, id, node);
        let promised = &template.node;
        let mut ready = Node { cordoned: false, ..node.clone() };
        ready.taints.retain(|taint| !rules.is_passing(taint) && promised.taints.contains(taint));
        // Device plugins and cloud controllers add resources and labels after registration.
        for (resource, amount) in promised.allocatable.iter() {
            if node.allocatable.get(&resource) == 0 {
                ready.allocatable.set(&resource, amount);
                host.free.set(&resource, host.free.get(&resource).saturating_add(amount));
            }
        }
        let labels = promised.clone().renamed(&node.name).labels;
        let labels = labels.iter().chain(node.labels.iter());
        ready.labels = labels.map(|(key, value)| (key.clone(), value.clone())).collect();
        for resident in &template.residents {
            if !cluster.pods_on(id).any(|(_, pod)| same_fixture(pod, resident)) {
                host.free -= &resident.shape.requests;
                host.residents.push(resident);
            }
        }
        if host.csi_limits.is_empty() {
            host.csi_limits = &template.csi_limits;
        }
        Self { node: Cow::Owned(ready), ..host }
    }

    /// A machine that has no Node. No real name has brackets, so `number` keeps it unique.
    pub(crate) fn planned(template: &'a Template, number: usize) -> Self {
        Self {
            node: Cow::Owned(template.node.clone().renamed(&format!("(new {number})"))),
            node_id: None,
            free: template.free.clone(),
            closed: false,
            residents: template.residents.iter().collect(),
            guests: Vec::new(),
            csi_limits: &template.csi_limits,
        }
    }

    pub(crate) fn has_guests(&self) -> bool {
        !self.guests.is_empty()
    }
}
