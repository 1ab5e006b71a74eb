//! Builders that let a test read like its description.
//!
//! ```text
//! let cluster = cluster().group("workers", cores(4)).booting("workers", 1).pending(pod().cores(3));
//! assert!(cluster.scale_up().machines.is_empty());
//! ```
//!
//! [`pod`] and [`node`] also stand alone: `build` gives the plain value. A name that the fixture
//! does not know is a mistake in the test, and panics.

mod nodes;
mod pods;
mod workloads;

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{
    Budget, Cluster, Key, Kind, Name, Node, NodeId, Object, Pod, PodId, PodSelector, Requirement,
    Time,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Consolidating, Entitlement, Group, GrowRules, Judge, Limits, NodeRules, NodeState, Plan,
    Policy, Priorities, Scene, ShrinkRules, Shrinking, Standing, Survey, Template, Want,
    default_price,
};
pub use nodes::{NodeBuilder, cores, node};
pub use pods::{PodBuilder, pod};
pub use workloads::workload;

/// The present of every fixture. Pods and nodes date from a day earlier.
pub const NOW: Time = Time::from_seconds(86_400);
/// The namespace of pods, unless they are given another.
pub const NAMESPACE: &str = "default";

/// Picks the pods of an app in the default namespace.
pub fn of_app(app: &str) -> PodSelector {
    PodSelector::within(NAMESPACE.into(), [Requirement::equals("app", app)].into_iter().collect())
}

/// An empty cluster with default settings.
pub fn cluster() -> Fixture {
    Fixture { now: NOW, ..Fixture::default() }
}

/// Owns everything that a [`Scene`] borrows, and the settings that plans follow.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "each field is what the planner's inputs call by that name")]
pub struct Fixture {
    pub cluster: Cluster,
    pub groups: Vec<Group>,
    pub standings: FxHashMap<NodeId, Standing>,
    pub upcoming: Vec<usize>,
    pub wants: Vec<Want>,
    pub rules: NodeRules,
    pub limits: Limits,
    pub now: Time,
    pub grow: GrowRules,
    pub priorities: Option<Priorities>,
    pub seed: u64,
    pub shrink: ShrinkRules,
    pub visible_kinds: Vec<Kind>,
    pub unneeded_since: FxHashMap<NodeId, Time>,
    pub resting: FxHashSet<NodeId>,
    names_given: usize,
}

/// Building.
impl Fixture {
    /// Changes anything else.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Adds an empty group of up to 1,000 machines at the default price.
    pub fn group(mut self, id: &str, machine: NodeBuilder) -> Self {
        let blueprint = machine.blueprint();
        self.groups.push(Group {
            id: id.into(),
            max: 1000,
            price: default_price(&blueprint.capacity),
            template: Some(Arc::new(Template::from_blueprint(&blueprint))),
            ..Group::default()
        });
        self
    }

    /// Changes a group.
    pub fn tune(mut self, group: &str, change: impl FnOnce(&mut Group)) -> Self {
        let index = self.group_index(group);
        change(&mut self.groups[index]);
        self
    }

    /// Sets the hourly price of a group's machines.
    pub fn priced(self, group: &str, price: f64) -> Self {
        self.tune(group, |group| group.price = price)
    }

    /// Sets a group's least and greatest size.
    pub fn sized(self, group: &str, min: u32, max: u32) -> Self {
        self.tune(group, |group| (group.min, group.max) = (min, max))
    }

    /// Adds machines that are on order and have no Node yet.
    pub fn booting(mut self, group: &str, count: u32) -> Self {
        let index = self.group_index(group);
        self.groups[index].target += count;
        self.upcoming.extend((0..count).map(|_| index));
        self
    }

    /// Adds a ready node that looks like its group's template.
    pub fn member(self, group: &str, name: &str) -> Self {
        let template = self.groups[self.group_index(group)].template.as_ref();
        let machine = template.expect("the group has a template").node().clone();
        self.joined(group, NodeBuilder::from(machine).named(name))
    }

    /// Adds any node to a group.
    pub fn joined(mut self, group: &str, node: impl Into<Node>) -> Self {
        let (node, index) = (node.into(), self.group_index(group));
        let name = node.name.clone();
        self.cluster.apply(Object::Node(node));
        self.groups[index].target += 1;
        let standing = Standing { group: Some(index), state: NodeState::Ready };
        self.standings.insert(self.node_id(&name), standing);
        self
    }

    /// Adds a node of no group.
    pub fn node(self, node: impl Into<Node>) -> Self {
        self.object(Object::Node(node.into()))
    }

    /// Sets where a node is in its life.
    pub fn state(mut self, node: &str, state: NodeState) -> Self {
        self.standings.entry(self.node_id(node)).or_default().state = state;
        self
    }

    /// Adds a pod that runs on a node.
    pub fn running(mut self, node: &str, pod: PodBuilder) -> Self {
        self.add_pod(pod.on(node));
        self
    }

    /// Adds several such pods.
    pub fn running_many(self, node: &str, count: usize, pod: PodBuilder) -> Self {
        (0..count).fold(self, |fixture, _| fixture.running(node, pod.clone()))
    }

    /// Adds a pod for which a machine may be bought.
    pub fn pending(mut self, pod: PodBuilder) -> Self {
        let pod = self.add_pod(pod);
        self.wants.push(Want { pod, booking: None, claim: Entitlement::Purchase });
        self
    }

    /// Adds several such pods.
    pub fn pending_many(self, count: usize, pod: PodBuilder) -> Self {
        (0..count).fold(self, |fixture, _| fixture.pending(pod.clone()))
    }

    /// Adds a PodDisruptionBudget over an app, named after it.
    pub fn budget(self, app: &str, allowed: u32) -> Self {
        let key = Key::new(NAMESPACE, app);
        self.object(Object::Budget(Budget { key, selector: of_app(app), allowed }))
    }

    /// Adds any object.
    pub fn object(mut self, object: Object) -> Self {
        self.cluster.apply(object);
        self
    }

    /// Adds a pod, under a fresh name if it has none.
    pub fn add_pod(&mut self, pod: PodBuilder) -> PodId {
        let mut pod = pod.build();
        if pod.name.is_empty() {
            self.names_given += 1;
            pod.name = format!("pod-{}", self.names_given).into();
            pod.uid = pod.name.clone();
        }
        let key = pod.key();
        self.cluster.apply(Object::Pod(pod));
        self.cluster.pod_named(&key).expect("the pod was just added").0
    }
}

/// Looking things up.
impl Fixture {
    /// The index of a group.
    pub fn group_index(&self, id: &str) -> usize {
        self.groups.iter().position(|group| *group.id == *id).expect("the group was added")
    }

    /// The ids of groups that are given by index.
    pub fn group_ids(&self, groups: &[usize]) -> Vec<&str> {
        groups.iter().map(|&group| &*self.groups[group].id).collect()
    }

    /// The id of a node.
    pub fn node_id(&self, name: &str) -> NodeId {
        self.cluster.node_named(name).expect("the node was added").0
    }

    /// The name of a node.
    pub fn node_name(&self, id: NodeId) -> &Name {
        &self.cluster.node(id).expect("the node was added").name
    }

    /// The pod with this name, in any namespace.
    pub fn pod_named(&self, name: &str) -> (PodId, &Pod) {
        self.cluster.pods().find(|(_, pod)| *pod.name == *name).expect("the pod was added")
    }
}

/// Planning.
impl Fixture {
    /// What a plan starts from.
    pub fn scene(&self) -> Scene<'_> {
        Scene {
            cluster: &self.cluster,
            groups: &self.groups,
            standings: &self.standings,
            upcoming: &self.upcoming,
            wants: &self.wants,
            rules: &self.rules,
            limits: &self.limits,
            now: self.now,
        }
    }

    /// Runs [`crate::scale_up`].
    pub fn scale_up(&self) -> Plan {
        let priorities = self.priorities.as_ref();
        crate::scale_up(&self.scene(), Policy { rules: &self.grow, priorities, seed: self.seed })
    }

    /// The group of each machine that [`Self::scale_up`] buys, sorted.
    pub fn orders(&self) -> Vec<&str> {
        let mut orders = self.group_ids(&self.scale_up().machines);
        orders.sort_unstable();
        orders
    }

    /// Runs [`crate::scale_down`].
    pub fn scale_down(&self) -> Survey {
        crate::scale_down(&self.scene(), self.shrinking())
    }

    /// The name of each node that [`Self::scale_down`] finds unneeded, sorted.
    pub fn unneeded(&self) -> Vec<&str> {
        let unneeded = self.scale_down().unneeded;
        let mut names: Vec<&str> = unneeded.iter().map(|it| &**self.node_name(it.node)).collect();
        names.sort_unstable();
        names
    }

    /// The drain rules.
    pub fn judge(&self) -> Judge<'_> {
        Judge {
            cluster: &self.cluster,
            rules: &self.shrink.drain,
            expendable_below: self.rules.expendable_below,
            visible_kinds: &self.visible_kinds,
            now: self.now,
        }
    }

    /// What a search for unneeded nodes goes by.
    pub fn shrinking(&self) -> Shrinking<'_> {
        Shrinking {
            rules: &self.shrink,
            judge: self.judge(),
            unneeded_since: &self.unneeded_since,
            resting: &self.resting,
        }
    }

    /// Settings for [`crate::consolidate`] that take any saving, at any cost in disruption.
    pub fn consolidating(&self) -> Consolidating<'_> {
        Consolidating {
            shrinking: self.shrinking(),
            priorities: self.priorities.as_ref(),
            min_saving: 0.0,
            min_node_age: Duration::ZERO,
            evict_last_ready: true,
            wait_for_ready: false,
            most_nodes: usize::MAX,
            start_at: 0,
        }
    }
}
