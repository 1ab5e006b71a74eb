//! Sets up a simulation from a scene, and gives waiting pods the room that is there or on order.

use std::cmp::Reverse;

use bellows_model::{Node, NodeId, Role, Unmodelled};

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
        self.keep_bookings(&real);
        let unbooked = real.iter().filter(|(_, want)| want.booking.is_none());
        self.seat_anywhere(unbooked.map(|(guest, _)| *guest));

        for &group in scene.upcoming {
            let host = scene.template(group).map(|it| Host::planned(it, self.sim.host_count()));
            self.upcoming.push(host.map(|host| self.sim.add_host(host)));
        }
        self.first_new = self.sim.host_count();
        for wants in [&real, &spare] {
            self.keep_bookings(wants);
            self.confirm(wants.iter().filter(|(_, want)| want.booking.is_some()));
            self.seat_anywhere(wants.iter().map(|(guest, _)| *guest));
        }
    }

    fn keep_bookings(&mut self, wants: &[(Guest<'a>, Want)]) {
        for (guest, want) in wants {
            let host = match want.booking {
                Some(Seat::Node(node)) => self.sim.host_of(node),
                Some(Seat::Upcoming(machine)) => self.upcoming.get(machine).copied().flatten(),
                Some(Seat::New(_)) | None => None,
            };
            let Some(host) = host.filter(|_| self.sim.location(guest.id).is_none()) else {
                continue;
            };
            if want.claim == Entitlement::Nominated {
                self.sim.place(*guest, host);
            } else if is_modelled(guest) {
                self.sim.place_on_trust(*guest, host);
            }
        }
    }

    /// Lifts those whose affinity or spread no longer holds, and says whether there were any.
    pub(crate) fn confirm<'w>(&mut self, wants: impl Iterator<Item = &'w (Guest<'a>, Want)>) -> bool
    where
        'a: 'w,
    {
        let mut lifted = false;
        for (guest, want) in wants {
            if want.claim != Entitlement::Nominated && self.sim.location(guest.id).is_some() {
                lifted |= !self.sim.confirm(*guest);
            }
        }
        if lifted {
            self.finders = Finders::default();
        }
        lifted
    }

    /// Seats those that have no seat on the first host that takes them.
    pub(crate) fn seat_anywhere(&mut self, guests: impl Iterator<Item = Guest<'a>>) {
        for guest in guests {
            if self.sim.location(guest.id).is_none() && is_modelled(&guest) {
                self.finders.seat(&mut self.sim, guest);
            }
        }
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

/// Sorts pods by priority, then the largest first, and keeps each class together.
pub(crate) fn urgency(guest: &Guest<'_>) -> impl Ord + use<> {
    let shape = &guest.pod.shape;
    // The bits of floats that are not negative sort as the floats do.
    let size = default_price(&shape.requests).to_bits();
    (Reverse(shape.priority), Reverse(size), guest.class, guest.id)
}
