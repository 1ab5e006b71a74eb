//! Every group, node and waiting pod at a glance.

use bellows_model::{Name, Node, NodeId, Resources, Time};
use bellows_nodes::NodeState;
use serde::Serialize;

use crate::Engine;
use crate::census::Census;
use crate::timing::Alarm;

/// Beyond this, waiting pods are only counted.
const MOST_WAITING: usize = 2000;

/// The cluster as the last decisions left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Overview {
    pub groups: Vec<GroupView>,
    /// By name.
    pub nodes: Vec<NodeView>,
    /// Those that are refused a machine come first, and then those that have waited longest.
    pub waiting: Vec<WaitingPod>,
    pub waiting_count: usize,
    pub hourly_cost: f64,
}

/// One group.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct GroupView {
    pub id: Name,
    pub min: u32,
    pub max: u32,
    /// With machines on order.
    pub size: u32,
    pub on_order: u32,
    /// One machine's hourly price.
    pub price: f64,
    /// What keeps it from growing, as it reads on from its name.
    pub hold: Option<String>,
}

/// One node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct NodeView {
    pub name: Name,
    pub group: Option<Name>,
    /// `starting`, `ready`, `unneeded`, `unready` or `leaving`.
    pub state: &'static str,
    pub pods: usize,
    /// In thousandths of a core.
    pub cpu: Fill,
    /// In bytes.
    pub memory: Fill,
    pub gpus: Fill,
    /// Why it is there, as it reads on from its name.
    pub reason: String,
}

/// What pods request of a resource, and what they could.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Fill {
    pub requested: i64,
    pub allocatable: i64,
}

/// A pod that has no node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct WaitingPod {
    pub namespace: Name,
    pub name: Name,
    pub waited_seconds: u64,
    /// Whether no machine can be bought for it.
    pub is_refused: bool,
    pub reason: String,
}

impl Engine {
    /// Its cost grows with the nodes and the waiting pods. It plans nothing anew.
    pub fn overview(&self, now: Time) -> Overview {
        let mut alarm = Alarm::at(now);
        let census = self.census(&mut alarm);
        let groups = self.fleet.offered().map(|(index, group)| GroupView {
            id: group.spec.id.clone(),
            min: group.spec.min,
            max: group.spec.max,
            size: census.groups[index].target,
            on_order: census.groups[index].upcoming,
            price: group.price(),
            hold: self.hold(&census, index, &mut alarm).map(|hold| hold.to_string()),
        });
        let mut nodes: Vec<_> =
            self.cluster.nodes().map(|(id, it)| self.view(&census, id, it, now)).collect();
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let mut pods: Vec<_> = self.waiting_pods().collect();
        pods.sort_by_key(|pod| {
            (!self.growth.refusals.contains_key(&pod.uid), pod.created, &pod.namespace, &pod.name)
        });
        let waiting = pods.iter().take(MOST_WAITING).map(|pod| WaitingPod {
            namespace: pod.namespace.clone(),
            name: pod.name.clone(),
            waited_seconds: now.since(pod.created).as_secs(),
            is_refused: self.growth.refusals.contains_key(&pod.uid),
            reason: self.why_waiting(&census, pod),
        });
        Overview {
            groups: groups.collect(),
            nodes,
            waiting: waiting.collect(),
            waiting_count: pods.len(),
            hourly_cost: self.hourly_cost(),
        }
    }

    fn view(&self, census: &Census, id: NodeId, node: &Node, now: Time) -> NodeView {
        let free = self.cluster.free_on(id);
        let fill = |amount: fn(&Resources) -> i64| {
            let allocatable = amount(&node.allocatable);
            Fill { requested: allocatable.saturating_sub(amount(&free)), allocatable }
        };
        NodeView {
            name: node.name.clone(),
            group: census.group_of(id).map(|index| self.fleet.groups[index].spec.id.clone()),
            state: match census.state(id).unwrap_or_default() {
                NodeState::Starting => "starting",
                NodeState::Ready if self.shrink.unneeded.contains_key(&node.name) => "unneeded",
                NodeState::Ready => "ready",
                NodeState::Unready => "unready",
                NodeState::Leaving => "leaving",
            },
            pods: self.cluster.pods_on(id).count(),
            cpu: fill(|it| it.cpu),
            memory: fill(|it| it.memory),
            gpus: fill(Resources::gpus),
            reason: self.standing(census, id, node, now).words,
        }
    }
}
