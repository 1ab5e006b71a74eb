//! What the cluster adds up to, and whether its limits allow one node more or one fewer.

use std::fmt;

use bellows_model::{GIB, Name, Node, counted};

use crate::{Bounds, NodeState, Scene};

/// A limit that stands in the way.
#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    /// The group's own maximum.
    GroupMax {
        /// The group.
        group: Name,
        /// Its least size.
        min: u32,
        /// Its greatest size.
        max: u32,
    },
    /// The group's own minimum.
    GroupMin(u32),
    /// `--max-nodes-total`.
    Nodes(u32),
    /// `--max-nodes-per-scaleup`.
    NodesAtOnce(u32),
    /// A bound of `--cores-total`.
    Cores(i64),
    /// A bound of `--memory-total`, in bytes.
    Memory(i64),
    /// A bound of `--gpu-total`, for one type.
    Gpus(Name, i64),
    /// `--max-hourly-cost`.
    HourlyCost(f64),
}

/// Reads on from the name of a group or a node.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GroupMax { group, min, max } => {
                let nodes = counted(max, "node");
                write!(f, "is at its maximum of {nodes}; raise --nodes={min}:{max}:{group}")
            }
            Self::GroupMin(min) => write!(f, "would take its group below its minimum of {min}"),
            Self::Nodes(most) => write!(f, "would pass --max-nodes-total={most}"),
            Self::NodesAtOnce(most) => write!(f, "would pass --max-nodes-per-scaleup={most}"),
            Self::Cores(bound) => write!(f, "would pass the {bound} of --cores-total"),
            Self::Memory(bound) => write!(f, "would pass the {} of --memory-total", bound / GIB),
            Self::Gpus(kind, bound) => write!(f, "would pass the {bound} {kind} of --gpu-total"),
            Self::HourlyCost(most) => write!(f, "would pass --max-hourly-cost={most}"),
        }
    }
}

/// Lets sums of prices such as 0.1 + 0.2 reach a limit of 0.3.
const ROUNDING: f64 = 1e-9;

/// The sums that limits apply to, kept current as a plan adds and removes nodes.
#[derive(Clone, Debug)]
pub(crate) struct Totals<'a> {
    scene: Scene<'a>,
    sizes: Vec<u32>,
    nodes: i64,
    bought: u32,
    millicores: i64,
    memory: i64,
    /// In the order of [`crate::Limits::gpus`].
    gpus: Vec<i64>,
    hourly_cost: f64,
}

impl<'a> Totals<'a> {
    /// Everything that is paid for or on order, for growing.
    pub(crate) fn at_most(scene: &Scene<'a>) -> Self {
        let mut totals = Self::of_nodes(scene);
        for &group in scene.upcoming {
            totals.count_machine(group, 1);
        }
        totals
    }

    /// Only what is there and stays, for shrinking.
    pub(crate) fn at_least(scene: &Scene<'a>) -> Self {
        let mut totals = Self::of_nodes(scene);
        // A machine without a Node may never get one, or be gone before its listing says so.
        totals.sizes.fill(0);
        for (id, node) in scene.cluster.nodes() {
            let standing = scene.standing(id);
            if let Some(group) = standing.group {
                totals.sizes[group] += 1;
            }
            if standing.state == NodeState::Leaving {
                totals.remove(standing.group, node);
            }
        }
        totals
    }

    fn of_nodes(scene: &Scene<'a>) -> Self {
        let mut totals = Self {
            scene: *scene,
            sizes: scene.groups.iter().map(|group| group.target).collect(),
            nodes: 0,
            bought: 0,
            millicores: 0,
            memory: 0,
            gpus: vec![0; scene.limits.gpus.len()],
            hourly_cost: scene.groups.iter().map(|it| it.price * f64::from(it.target)).sum(),
        };
        for (id, node) in scene.cluster.nodes() {
            // A starting node may not show its GPUs yet.
            let standing = scene.standing(id);
            let group = standing.group.filter(|_| standing.state == NodeState::Starting);
            totals.count(group.and_then(|it| scene.template(it)).map_or(node, |it| &it.node), 1);
        }
        totals
    }

    fn count_machine(&mut self, group: usize, sign: i64) {
        match self.scene.template(group) {
            Some(template) => self.count(&template.node, sign),
            None => self.nodes += sign,
        }
    }

    fn count(&mut self, node: &Node, sign: i64) {
        self.nodes += sign;
        self.millicores = self.millicores.saturating_add(sign * node.capacity.cpu);
        self.memory = self.memory.saturating_add(sign * node.capacity.memory);
        if let Some(kind) = self.gpu_kind(node) {
            self.gpus[kind] = self.gpus[kind].saturating_add(sign * node.capacity.gpus());
        }
    }

    fn gpu_kind(&self, node: &Node) -> Option<usize> {
        let kind = node.labels.get(self.scene.rules.gpu_label.as_ref()?)?;
        self.scene.limits.gpus.iter().position(|(limited, _)| limited == kind)
    }

    pub(crate) fn size(&self, group: usize) -> u32 {
        self.sizes[group]
    }

    /// Counts one more machine of a group.
    pub(crate) fn add(&mut self, group: usize) {
        self.sizes[group] += 1;
        self.bought += 1;
        self.hourly_cost += self.scene.groups[group].price;
        self.count_machine(group, 1);
    }

    /// Takes back an [`Self::add`].
    pub(crate) fn cancel(&mut self, group: usize) {
        self.sizes[group] -= 1;
        self.bought -= 1;
        self.hourly_cost -= self.scene.groups[group].price;
        self.count_machine(group, -1);
    }

    /// Counts one node fewer.
    pub(crate) fn remove(&mut self, group: Option<usize>, node: &Node) {
        if let Some(group) = group {
            self.sizes[group] = self.sizes[group].saturating_sub(1);
        }
        self.count(node, -1);
    }

    /// The limit that one more machine of a group would pass.
    pub(crate) fn against_adding(&self, index: usize) -> Option<Limit> {
        let (group, limits) = (&self.scene.groups[index], self.scene.limits);
        if self.sizes[index] >= group.max {
            return Some(Limit::GroupMax {
                group: group.id.clone(),
                min: group.min,
                max: group.max,
            });
        }
        if let Some(most) = limits.nodes.filter(|most| self.nodes >= i64::from(*most)) {
            return Some(Limit::Nodes(most));
        }
        let cost = self.hourly_cost + group.price;
        if let Some(most) = limits.hourly_cost.filter(|most| cost > most + ROUNDING) {
            return Some(Limit::HourlyCost(most));
        }
        let over = |total: i64, more: i64, bounds: Bounds, unit: i64| {
            (total.saturating_add(more) > bounds.max.saturating_mul(unit)).then_some(bounds.max)
        };
        let at_once = limits.nodes_per_scale_up;
        self.scene
            .template(index)
            .and_then(|template| self.against(&template.node, over))
            .or((self.bought >= at_once).then_some(Limit::NodesAtOnce(at_once)))
    }

    /// The limit that removing a node would pass.
    pub(crate) fn against_removing(&self, group: usize, node: &Node) -> Option<Limit> {
        let min = self.scene.groups[group].min;
        if self.sizes[group] <= min {
            return Some(Limit::GroupMin(min));
        }
        self.against(node, |total, less, bounds, unit| {
            (total.saturating_sub(less) < bounds.min.saturating_mul(unit)).then_some(bounds.min)
        })
    }

    /// Asks `passed` about each total, given the node's share and the size of the bounds' unit.
    fn against(
        &self,
        node: &Node,
        passed: impl Fn(i64, i64, Bounds, i64) -> Option<i64>,
    ) -> Option<Limit> {
        let (limits, has) = (self.scene.limits, &node.capacity);
        let cores = passed(self.millicores, has.cpu, limits.cores, 1000).map(Limit::Cores);
        let memory = passed(self.memory, has.memory, limits.memory, 1).map(Limit::Memory);
        cores.or(memory).or_else(|| {
            let kind = self.gpu_kind(node)?;
            let (name, bounds) = &limits.gpus[kind];
            Some(Limit::Gpus(name.clone(), passed(self.gpus[kind], has.gpus(), *bounds, 1)?))
        })
    }
}
