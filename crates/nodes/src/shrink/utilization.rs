//! How full a node is.

use bellows_model::{Node, NodeId, Resources, Role};

use crate::{Scene, ShrinkRules};

/// The share of a node's fullest resource that is requested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Utilization {
    /// `cpu`, `memory` or `gpu`.
    pub resource: &'static str,
    /// From 0 to 1.
    pub share: f64,
    /// The share above which the node stays.
    pub threshold: f64,
}

impl Utilization {
    /// A GPU node goes by its GPUs alone.
    pub(crate) fn of(scene: &Scene<'_>, rules: &ShrinkRules, id: NodeId, node: &Node) -> Self {
        let own = scene.standing(id).group.map(|it| scene.groups[it].options).unwrap_or_default();
        let ignores_daemons = own.ignore_daemons.unwrap_or(rules.ignore_daemons);
        let (mut used, mut room) = (Resources::default(), node.allocatable.clone());
        for (_, pod) in scene.cluster.pods_on(id) {
            match pod.role {
                Role::Daemon if ignores_daemons => room -= &pod.shape.requests,
                Role::Mirror if rules.ignore_mirrors => room -= &pod.shape.requests,
                _ if pod.is_long_terminating(scene.now) => {}
                _ if pod.shape.priority < scene.rules.expendable_below => {}
                _ => used += &pod.shape.requests,
            }
        }
        let share = |used: i64, room: i64| used as f64 / room.max(1) as f64;
        if node.allocatable.gpus() > 0 {
            let share = share(used.gpus(), room.gpus());
            let threshold = own.gpu_utilization.unwrap_or(rules.gpu_utilization);
            return Self { resource: "gpu", share, threshold };
        }
        let (cpu, memory) = (share(used.cpu, room.cpu), share(used.memory, room.memory));
        let resource = if cpu >= memory { "cpu" } else { "memory" };
        Self {
            resource,
            share: cpu.max(memory),
            threshold: own.utilization.unwrap_or(rules.utilization),
        }
    }
}
