//! A what-if layer over the cluster: pods move and hosts appear, and an undo log takes it back.
//!
//! Nothing here costs more than the pods it touches. Counts for affinity and spread are built the
//! first time a pod asks for them, and kept current from then on.

mod attachments;
mod class;
mod family;
mod filters;
mod finder;
mod host;
mod room;
mod tally;
#[cfg(test)]
mod tests;
mod topology;
mod volumes;

use bellows_model::{Cluster, Key, Name, NodeId, Pod, PodId};
use rustc_hash::FxHashMap;

use crate::Misfit;
pub(crate) use class::ClassId;
use class::Classes;
pub(crate) use finder::Finders;
pub(crate) use host::{Host, HostId};
use room::RoomTree;
use tally::Tallies;

/// A pod of the cluster, with the class that stands for its needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guest<'a> {
    pub(crate) id: PodId,
    pub(crate) pod: &'a Pod,
    pub(crate) class: ClassId,
    /// The first class that fits exactly the same hosts. Only claims make it another.
    pub(crate) family: ClassId,
}

/// A point in the undo log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark(usize);

#[derive(Debug)]
enum Step<'a> {
    Moved { id: PodId, pod: &'a Pod, from: Option<HostId> },
    TookVolume(&'a str),
    Added,
    Closed(HostId),
}

#[derive(Debug)]
pub(crate) struct Sim<'a> {
    cluster: &'a Cluster,
    layout: Layout<'a>,
    room: RoomTree,
    tallies: Tallies<'a>,
    classes: Classes<'a>,
    /// Free PersistentVolumes that placed pods would bind, each with the claim it would go to.
    taken_volumes: FxHashMap<&'a str, &'a Key>,
    log: Vec<Step<'a>>,
}

/// The hosts, and which pod is on which.
#[derive(Debug)]
struct Layout<'a> {
    cluster: &'a Cluster,
    hosts: Vec<Host<'a>>,
    host_of_node: Vec<Option<HostId>>,
    hosts_with_residents: Vec<HostId>,
    /// Pods that are not where the cluster has them.
    moved: FxHashMap<PodId, Option<HostId>>,
}

impl<'a> Layout<'a> {
    fn home(&self, pod: PodId) -> Option<HostId> {
        *self.host_of_node.get(self.cluster.node_of_pod(pod)?.index())?
    }

    fn location(&self, pod: PodId) -> Option<HostId> {
        self.moved.get(&pod).copied().unwrap_or_else(|| self.home(pod))
    }

    /// The cluster's pods that are on a host now.
    fn pods_on(&self, host: HostId) -> impl Iterator<Item = (PodId, &'a Pod)> {
        let (cluster, host) = (self.cluster, &self.hosts[host]);
        let bound = host.node_id.into_iter().flat_map(move |node| cluster.pods_on(node));
        bound.filter(|(id, _)| !self.moved.contains_key(id)).chain(host.guests.iter().copied())
    }

    /// Those, and the daemons that the host is expected to get.
    fn occupants(&self, host: HostId) -> impl Iterator<Item = &'a Pod> {
        self.pods_on(host).map(|(_, pod)| pod).chain(self.hosts[host].residents.iter().copied())
    }
}

impl<'a> Sim<'a> {
    /// Starts with these hosts, which seats are looked for on in this order.
    pub(crate) fn new(cluster: &'a Cluster, hosts: Vec<Host<'a>>) -> Self {
        let mut host_of_node = vec![None; cluster.node_id_limit()];
        for (id, host) in hosts.iter().enumerate() {
            if let Some(node) = host.node_id {
                host_of_node[node.index()] = Some(id);
            }
        }
        let hosts_with_residents =
            (0..hosts.len()).filter(|&id| !hosts[id].residents.is_empty()).collect();
        let moved = FxHashMap::default();
        Self {
            cluster,
            room: RoomTree::over(&hosts),
            layout: Layout { cluster, hosts, host_of_node, hosts_with_residents, moved },
            tallies: Tallies::default(),
            classes: Classes::new(cluster),
            taken_volumes: FxHashMap::default(),
            log: Vec::new(),
        }
    }

    /// Every node, with the pods that are bound to it.
    pub(crate) fn as_it_is(cluster: &'a Cluster) -> Self {
        Self::new(
            cluster,
            cluster.nodes().map(|(id, node)| Host::existing(cluster, id, node)).collect(),
        )
    }

    pub(crate) fn host(&self, id: HostId) -> &Host<'a> {
        &self.layout.hosts[id]
    }

    pub(crate) fn host_count(&self) -> usize {
        self.layout.hosts.len()
    }

    pub(crate) fn host_of(&self, node: NodeId) -> Option<HostId> {
        *self.layout.host_of_node.get(node.index())?
    }

    pub(crate) fn location(&self, pod: PodId) -> Option<HostId> {
        self.layout.location(pod)
    }

    pub(crate) fn pods_on(&self, host: HostId) -> impl Iterator<Item = (PodId, &'a Pod)> {
        self.layout.pods_on(host)
    }

    pub(crate) fn add_host(&mut self, host: Host<'a>) -> HostId {
        let id = self.layout.hosts.len();
        if !host.residents.is_empty() {
            self.layout.hosts_with_residents.push(id);
        }
        self.layout.hosts.push(host);
        self.room.update(id, &self.layout.hosts);
        self.tallies.add_host(&self.layout, id);
        self.log.push(Step::Added);
        id
    }

    /// Stops a host from taking pods. It stays a domain for spreading, as a tainted node does.
    pub(crate) fn close(&mut self, host: HostId) {
        if !self.host(host).closed {
            self.set_closed(host, true);
            self.log.push(Step::Closed(host));
        }
    }

    /// Puts a pod on a host, unchecked.
    pub(crate) fn place(&mut self, guest: Guest<'a>, host: HostId) {
        self.take_volumes(guest.class, host);
        self.shift(guest.id, guest.pod, host);
    }

    fn shift(&mut self, id: PodId, pod: &'a Pod, host: HostId) {
        let from = self.relocate(id, pod, Some(host));
        self.log.push(Step::Moved { id, pod, from });
    }

    /// Takes a pod off its host.
    pub(crate) fn lift(&mut self, id: PodId, pod: &'a Pod) {
        if let Some(from) = self.relocate(id, pod, None) {
            self.log.push(Step::Moved { id, pod, from: Some(from) });
        }
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Undoes everything since a mark.
    pub(crate) fn rollback(&mut self, mark: Mark) {
        for step in self.log.split_off(mark.0).into_iter().rev() {
            match step {
                Step::Moved { id, pod, from } => drop(self.relocate(id, pod, from)),
                Step::TookVolume(name) => drop(self.taken_volumes.remove(name)),
                Step::Closed(host) => self.set_closed(host, false),
                Step::Added => self.remove_last_host(),
            }
        }
    }

    /// Runs `trial`, and undoes what it did.
    pub(crate) fn rehearse<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let result = trial(self);
        self.rollback(mark);
        result
    }

    fn remove_last_host(&mut self) {
        let id = self.layout.hosts.len() - 1;
        self.tallies.remove_host(&self.layout, id);
        self.classes.forget_host(id);
        self.layout.hosts.pop();
        self.layout.hosts_with_residents.pop_if(|last| *last == id);
        self.room.update(id, &self.layout.hosts);
    }

    fn set_closed(&mut self, host: HostId, closed: bool) {
        self.layout.hosts[host].closed = closed;
        self.room.update(host, &self.layout.hosts);
    }

    /// Moves a pod, and returns where it was.
    fn relocate(&mut self, id: PodId, pod: &'a Pod, to: Option<HostId>) -> Option<HostId> {
        let from = self.layout.location(id);
        if let Some(from) = from {
            let host = &mut self.layout.hosts[from];
            host.free += &pod.shape.requests;
            host.guests.retain(|(guest, _)| *guest != id);
            self.room.update(from, &self.layout.hosts);
        }
        let is_home = to == self.layout.home(id);
        if is_home {
            self.layout.moved.remove(&id);
        } else {
            self.layout.moved.insert(id, to);
        }
        if let Some(to) = to {
            let host = &mut self.layout.hosts[to];
            host.free -= &pod.shape.requests;
            if !is_home {
                host.guests.push((id, pod));
            }
            self.room.update(to, &self.layout.hosts);
        }
        self.tallies.relocate(self.cluster, pod, from, to);
        from
    }
}

/// What the scheduler's filters say about a pod on each node of the cluster, as it is now.
pub fn verdicts(cluster: &Cluster, pod: PodId) -> Vec<(Name, Option<Misfit>)> {
    let mut sim = Sim::as_it_is(cluster);
    let Some(guest) = sim.guest(pod) else { return Vec::new() };
    sim.lift(guest.id, guest.pod);
    let hosts = 0..sim.host_count();
    hosts.map(|host| (sim.host(host).node.name.clone(), sim.misfit(guest.class, host))).collect()
}
