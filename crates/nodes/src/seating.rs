//! Sets up a simulation from a scene, and gives waiting pods the room that is there or on order.

use std::cmp::Reverse;

use bellows_model::{Node, NodeId, Role, Unmodelled};
use rustc_hash::FxHashMap;

use crate::sim::{Finders, Guest, Host, HostId, Sim};
use crate::{Entitlement, NodeState, Scene, Seat, Want, default_price};

/// A simulation whose hosts are the nodes, then the upcoming machines, then any that are bought.
pub(crate) struct Seating<'a> {
    pub(crate) sim: Sim<'a>,
    pub(crate) finders: Finders,
    /// Most urgent first. Those without a location found no room.
    pub(crate) wanting: Vec<(Guest<'a>, Want)>,
    /// The host of each upcoming machine, unless its group has no template.
    upcoming: Vec<Option<HostId>>,
    first_new: HostId,
}

impl<'a> Seating<'a> {
    /// Seats the scene's wants. Nodes are tried in the order given.
    pub(crate) fn new(
        scene: &Scene<'a>,
        nodes: impl IntoIterator<Item = (NodeId, &'a Node)>,
    ) -> Self {
        let hosts = nodes.into_iter().map(|(id, node)| host(scene, id, node)).collect();
        let mut sim = Sim::new(scene.cluster, hosts);
        lift_expendable(scene, &mut sim);
        let wanting = in_order(scene, &mut sim);
        let mut seating =
            Self { sim, finders: Finders::default(), wanting, upcoming: Vec::new(), first_new: 0 };
        seating.seat_all(scene);
        seating
    }

    fn seat_all(&mut self, scene: &Scene<'a>) {
        let (spare, real): (Vec<_>, Vec<_>) =
            self.wanting.iter().partition(|(guest, _)| guest.pod.role == Role::Spare);
        for (guest, _) in &real {
            self.sim.lift(guest.id, guest.pod);
        }
        // New pods meet the nodes as the scheduler has them: an empty upcoming machine would
        // lower the least count of a spread, and so refuse seats that are there now.
        self.keep_bookings(scene, &real);
        let unbooked = real.iter().filter(|(_, want)| want.booking.is_none());
        self.seat_anywhere(unbooked.map(|(guest, _)| *guest));

        for &group in scene.upcoming {
            let host = scene.template(group).map(|it| Host::planned(it, self.sim.host_count()));
            self.upcoming.push(host.map(|host| self.sim.add_host(host)));
        }
        self.first_new = self.sim.host_count();
        for wants in [&real, &spare] {
            self.keep_bookings(scene, wants);
            self.seat_anywhere(wants.iter().map(|(guest, _)| *guest));
        }
    }

    fn booked_host(&self, want: &Want) -> Option<HostId> {
        match want.booking? {
            Seat::Node(node) => self.sim.host_of(node),
            Seat::Upcoming(machine) => *self.upcoming.get(machine)?,
            Seat::New(_) => None,
        }
    }

    /// Puts pods where they are booked, if they still fit there.
    ///
    /// Affinity and spread depend on the order in which machines arrive. So while a pod or those it
    /// counts wait for a machine, they are taken to hold: a doubt must not buy a second machine.
    fn keep_bookings(&mut self, scene: &Scene<'a>, wants: &[(Guest<'a>, Want)]) {
        let awaits_machine = |want: &Want| match want.booking {
            Some(Seat::Node(node)) => scene.standing(node).state == NodeState::Starting,
            Some(Seat::Upcoming(_)) => true,
            Some(Seat::New(_)) | None => false,
        };
        let mut awaited = None;
        let mut checked = Vec::new();
        for (guest, want) in wants {
            let host = self.booked_host(want).filter(|_| self.sim.location(guest.id).is_none());
            let Some(host) = host else { continue };
            if want.claim == Entitlement::Nominated {
                self.sim.place(*guest, host);
            } else if is_modelled(guest)
                && self.sim.place_on_trust(*guest, host)
                && self.sim.depends_on_others(guest.class)
                && !awaits_machine(want)
            {
                let awaited = awaited.get_or_insert_with(|| {
                    let waiting = wants.iter().filter(|(_, want)| awaits_machine(want));
                    self.sim.tallies_of(waiting.map(|(guest, _)| guest.pod))
                });
                if !self.sim.depends_on(guest.class, awaited) {
                    checked.push((*guest, host));
                }
            }
        }
        self.replay(checked);
    }

    /// Places pods again, in any order that the filters allow, and leaves out those that have none.
    fn replay(&mut self, mut placed: Vec<(Guest<'a>, HostId)>) {
        if placed.is_empty() {
            return;
        }
        self.finders = Finders::default();
        placed.iter().for_each(|(guest, _)| self.sim.lift(guest.id, guest.pod));
        loop {
            let before = placed.len();
            placed.retain(|&(guest, host)| {
                let fits = self.sim.fits(guest.class, host);
                if fits {
                    self.sim.place(guest, host);
                }
                !fits
            });
            if placed.len() == before {
                break;
            }
        }
        // The order tried was only one of many: a pod also stays if it could have come last.
        placed.retain(|&(guest, host)| self.sim.place_on_trust(guest, host));
        self.confirm(placed.into_iter().map(|(guest, _)| guest).collect());
    }

    /// Lifts those whose affinity or spread no longer holds.
    pub(crate) fn confirm(&mut self, mut guests: Vec<Guest<'a>>) {
        loop {
            let before = guests.len();
            guests.retain(|guest| self.sim.confirm(*guest));
            if guests.len() == before {
                return;
            }
            self.finders = Finders::default();
        }
    }

    /// Seats those that have no seat on the first host that takes them.
    pub(crate) fn seat_anywhere(&mut self, guests: impl Iterator<Item = Guest<'a>>) {
        let unseated = guests.filter(|it| self.sim.location(it.id).is_none() && is_modelled(it));
        let mut unseated = unseated.collect();
        self.finders.seat_all(&mut self.sim, &mut unseated);
    }

    /// A host as a seat. Bought hosts are numbered in the order they were added.
    pub(crate) fn seats(&self) -> Vec<Seat> {
        let nodes = (0..self.sim.host_count()).map_while(|host| self.sim.host(host).node_id);
        let upcoming = self.upcoming.iter().enumerate().filter(|(_, host)| host.is_some());
        let nodes = nodes.map(Seat::Node).chain(upcoming.map(|(number, _)| Seat::Upcoming(number)));
        nodes.chain((0..self.sim.host_count() - self.first_new).map(Seat::New)).collect()
    }
}

/// Whether it can be told where a pod fits. An inline disk only limits which pods share a node.
pub(crate) fn is_modelled(guest: &Guest<'_>) -> bool {
    matches!(guest.pod.shape.unmodelled, None | Some(Unmodelled::InlineDisk))
}

fn host<'a>(scene: &Scene<'a>, id: NodeId, node: &'a Node) -> Host<'a> {
    let standing = scene.standing(id);
    let template = standing.group.and_then(|group| scene.template(group));
    match (standing.state, template) {
        (NodeState::Starting, Some(template)) => {
            Host::starting(scene.cluster, id, node, template, scene.rules)
        }
        (state, _) => {
            let mut host = Host::existing(scene.cluster, id, node);
            host.closed = state != NodeState::Ready;
            host
        }
    }
}

/// Expendable pods take no room, since the scheduler would preempt them.
fn lift_expendable<'a>(scene: &Scene<'a>, sim: &mut Sim<'a>) {
    let cutoff = scene.rules.expendable_below;
    if scene.cluster.lowest_bound_priority().is_some_and(|lowest| lowest < cutoff) {
        for (id, pod) in scene.cluster.pods().filter(|(_, pod)| pod.shape.priority < cutoff) {
            sim.lift(id, pod);
        }
    }
}

fn in_order<'a>(scene: &Scene<'a>, sim: &mut Sim<'a>) -> Vec<(Guest<'a>, Want)> {
    let wants = scene.wants.iter();
    let mut wanting: Vec<_> =
        wants.filter_map(|want| Some((sim.guest(want.pod)?, *want))).collect();
    wanting.sort_by_cached_key(|(guest, want)| {
        (want.claim != Entitlement::Nominated, guest.pod.role == Role::Spare, urgency(guest))
    });
    wanting
}

/// Sorts pods by priority, then the largest first, and keeps each family together.
fn urgency(guest: &Guest<'_>) -> impl Ord + use<> {
    (weight(guest), guest.family, guest.id)
}

/// The same for pods that move, whatever was tried before. Families are numbered as they are met,
/// so each goes by its first pod instead.
pub(crate) fn sort_by_urgency(guests: &mut [Guest<'_>]) {
    guests.sort_unstable_by_key(|guest| guest.id);
    let mut firsts = FxHashMap::default();
    for guest in guests.iter() {
        firsts.entry(guest.family).or_insert(guest.id);
    }
    guests.sort_by_cached_key(|guest| (weight(guest), firsts[&guest.family]));
}

fn weight(guest: &Guest<'_>) -> impl Ord + use<> {
    let shape = &guest.pod.shape;
    // The bits of floats that are not negative sort as the floats do.
    let size = default_price(&shape.requests).to_bits();
    (Reverse(shape.priority), Reverse(size))
}
