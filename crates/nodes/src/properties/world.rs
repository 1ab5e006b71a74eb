//! Carries plans out on a fixture, and checks the result without the planner's own filters.

use bellows_model::{CsiNode, Key, Kind, Name, Node, NodeId, Object, Pod, PodId, Resources, keys};

use super::ensure;
use crate::fixtures::{Fixture, NodeBuilder};
use crate::{Entitlement, Plan, Seat, Standing, Want};

/// Changing it.
impl Fixture {
    /// Adds a ready node of a group, with its daemons.
    pub(crate) fn register(&mut self, group: usize) -> Name {
        let template = self.groups[group].template.clone().unwrap();
        let names = (0..).map(|number| format!("node-{number}"));
        let name = names.into_iter().find(|it| self.cluster.node_named(it).is_none()).unwrap();
        let node = NodeBuilder::from(template.node.clone()).named(&name).build();
        self.cluster.apply(Object::Node(node));
        let limits = template.csi_limits.clone();
        self.cluster.apply(Object::CsiNode(CsiNode { name: name.as_str().into(), limits }));
        let standing = Standing { group: Some(group), ..Standing::default() };
        self.standings.insert(self.node_id(&name), standing);
        self.groups[group].target += 1;
        for (number, daemon) in template.residents.iter().enumerate() {
            let (node, name) = (Some(name.as_str().into()), format!("daemon-{number}-{name}"));
            self.cluster.apply(Object::Pod(Pod { name: name.into(), node, ..daemon.clone() }));
        }
        name.into()
    }

    pub(crate) fn bind(&mut self, id: PodId, node: &Name) {
        let pod = self.cluster.pod(id).unwrap().clone();
        self.cluster.apply(Object::Pod(Pod { node: Some(node.clone()), ready: true, ..pod }));
        self.wants.retain(|want| want.pod != id);
    }

    /// Makes a running pod a waiting one, with a seat in mind.
    pub(crate) fn evict(&mut self, id: PodId, booking: Seat) {
        let pod = self.cluster.pod(id).unwrap().clone();
        self.cluster.apply(Object::Pod(Pod { node: None, ready: false, ..pod }));
        self.wants.push(Want { pod: id, booking: Some(booking), claim: Entitlement::Purchase });
    }

    /// Removes a node, and the pods that are still on it.
    pub(crate) fn remove_node(&mut self, id: NodeId) {
        let name = Key::global(self.node_name(id).clone());
        let pods: Vec<Key> = self.cluster.pods_on(id).map(|(_, pod)| pod.key()).collect();
        for pod in pods {
            self.cluster.remove(Kind::Pod, &pod);
        }
        self.cluster.remove(Kind::Node, &name);
        self.groups[self.standings.remove(&id).unwrap().group.unwrap()].target -= 1;
    }

    /// Puts a plan's machines on order, and books its seats.
    pub(crate) fn book(&mut self, plan: &Plan) {
        let first = self.upcoming.len();
        for &group in &plan.machines {
            self.groups[group].target += 1;
            self.upcoming.push(group);
        }
        for want in &mut self.wants {
            let seat = plan.seats.iter().find(|(pod, _)| *pod == want.pod);
            want.booking = seat.map(|(_, seat)| match *seat {
                Seat::New(machine) => Seat::Upcoming(first + machine),
                other => other,
            });
        }
    }

    /// Registers machines, and binds pods to their seats.
    pub(crate) fn carry_out(&mut self, machines: &[usize], seats: &[(PodId, Seat)]) {
        let names: Vec<Name> = machines.iter().map(|&group| self.register(group)).collect();
        for &(pod, seat) in seats {
            let node = match seat {
                Seat::Node(node) => self.node_name(node).clone(),
                Seat::New(machine) => names[machine].clone(),
                Seat::Upcoming(_) => panic!("no machine is on order"),
            };
            self.bind(pod, &node);
        }
    }
}

/// Checking it.
impl Fixture {
    pub(crate) fn price_of(&self, machines: &[usize]) -> f64 {
        machines.iter().map(|&group| self.groups[group].price).sum()
    }

    pub(crate) fn hourly_cost(&self) -> f64 {
        self.groups.iter().map(|group| group.price * f64::from(group.target)).sum()
    }

    /// Whether buying these machines keeps within every limit.
    pub(crate) fn check_limits(&self, machines: &[usize]) -> Result<(), String> {
        if machines.is_empty() {
            return Ok(());
        }
        for (index, group) in self.groups.iter().enumerate() {
            let bought = machines.iter().filter(|it| **it == index).count() as u32;
            ensure(group.target + bought <= group.max, || format!("{} is too large", group.id))?;
        }
        let new = machines.iter().map(|&it| self.groups[it].template.as_ref().unwrap().node());
        let nodes: Vec<&Node> = self.cluster.nodes().map(|(_, node)| node).chain(new).collect();
        let mut total = Resources::default();
        nodes.iter().for_each(|node| total += &node.capacity);
        let (limits, cost) = (&self.limits, self.hourly_cost() + self.price_of(machines));
        let holds = limits.nodes.is_none_or(|most| nodes.len() <= most as usize)
            && total.cpu <= limits.cores.max * 1000
            && total.memory <= limits.memory.max
            && limits.hourly_cost.is_none_or(|most| cost <= most + 1e-6);
        ensure(holds, || format!("{machines:?} pass {limits:?}"))
    }

    /// Whether every bound pod keeps the rules that do not depend on the order of binding.
    pub(crate) fn check_nodes(&self) -> Result<(), String> {
        let mut placed: Vec<(&Pod, &Node)> = Vec::new();
        for (id, node) in self.cluster.nodes() {
            let is_overfull = self.cluster.free_on(id).iter().any(|(_, free)| free < 0);
            let pods = || self.cluster.pods_on(id).map(|(_, pod)| pod);
            let volumes = pods().map(|pod| pod.claims.len() as u32).sum::<u32>();
            let limits = &self.cluster.csi_node(&Key::global(node.name.clone())).unwrap().limits;
            let has_room = !is_overfull && limits.iter().all(|(_, limit)| volumes <= *limit);
            ensure(has_room, || format!("{} is overfull", node.name))?;
            placed.extend(pods().map(|pod| (pod, node)));
        }
        for (number, &(pod, node)) in placed.iter().enumerate() {
            ensure(self.admits(node, pod), || format!("{} is on {}", pod.name, node.name))?;
            for &other in &placed[..number] {
                let clash = self.repels((pod, node), other) || self.repels(other, (pod, node));
                ensure(!clash, || format!("{} is too near {}", pod.name, other.0.name))?;
            }
        }
        Ok(())
    }

    fn admits(&self, node: &Node, pod: &Pod) -> bool {
        let volumes = pod.claims.iter().map(|claim| Key::global(claim.name.clone()));
        let mut volumes = volumes.filter_map(|key| self.cluster.volume(&key));
        pod.shape.node_selector.matches(&node.labels)
            && !node.taints.iter().any(|taint| taint.repels(&pod.shape.tolerations))
            && volumes.all(|it| it.labels.get(keys::ZONE) == node.labels.get(keys::ZONE))
    }

    fn repels(&self, (pod, here): (&Pod, &Node), (other, there): (&Pod, &Node)) -> bool {
        let shares = |key: &str| here.labels.get(key) == there.labels.get(key);
        let (mut ports, mut terms) = (pod.shape.host_ports.iter(), pod.shape.anti_affinity.iter());
        ports.any(|port| shares(keys::HOSTNAME) && other.shape.host_ports.contains(port))
            || terms.any(|it| shares(&it.topology_key) && self.cluster.selects(&it.selector, other))
    }
}
