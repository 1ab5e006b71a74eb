//! Where each pod was planned to go. Keeping that from plan to plan keeps a tight packing whole.

use std::sync::Arc;

use bellows_model::{Cluster, Name, Pod, PodId, Shape, Time};
use bellows_nodes::{NodeState, Seat};
use rustc_hash::FxHashMap;

use crate::Engine;
use crate::census::Census;
use crate::fleet::Slot;

/// A seat in terms that outlast a change of the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Node(Name),
    /// A machine that was on order when the pod was booked. It may have its Node by now.
    Slot(Slot),
}

#[derive(Clone, Debug)]
pub(crate) struct Booking {
    pub(crate) place: Place,
    pub(super) shape: Arc<Shape>,
    /// Whether the pod holds the seat for another that is yet to be created.
    pub(super) stands_in: bool,
    /// Since when the pod has had a seat on some ready node without getting it.
    pub(super) ready_since: Option<Time>,
}

/// By the pod's UID.
pub(crate) type Bookings = FxHashMap<Name, Booking>;

impl Place {
    pub(crate) fn seat(&self, cluster: &Cluster, census: &Census) -> Option<Seat> {
        match self {
            Self::Node(name) => cluster.node_named(name).map(|(id, _)| Seat::Node(id)),
            Self::Slot(slot) => census.seats.get(slot).copied(),
        }
    }
}

impl Engine {
    /// Replaces all bookings with a plan's. `bought` holds the slots of its new machines.
    pub(super) fn rebook(&mut self, census: &Census, seats: &[(PodId, Seat)], bought: &[Slot]) {
        let bookings =
            seats.iter().filter_map(|&(pod, seat)| self.booking(census, pod, seat, bought));
        self.growth.bookings = bookings.collect();
    }

    /// Books pods that are about to be moved.
    pub(crate) fn book(&mut self, census: &Census, seats: &[(PodId, Seat)], bought: &[Slot]) {
        for &(pod, seat) in seats {
            let booking = self.booking(census, pod, seat, bought);
            if let Some((uid, booking)) = booking {
                self.growth.unseated.remove(&uid);
                self.growth.bookings.insert(uid, booking);
            }
        }
    }

    fn booking(
        &self,
        census: &Census,
        pod: PodId,
        seat: Seat,
        bought: &[Slot],
    ) -> Option<(Name, Booking)> {
        let pod = self.cluster.pod(pod)?;
        let earlier = self.growth.bookings.get(&pod.uid);
        let kept = earlier.filter(|it| it.place.seat(&self.cluster, census) == Some(seat));
        let place = match (kept, seat) {
            (Some(kept), _) => kept.place.clone(),
            (None, Seat::Node(node)) => Place::Node(self.cluster.node(node)?.name.clone()),
            (None, Seat::Upcoming(machine)) => Place::Slot(census.upcoming_slots[machine]),
            (None, Seat::New(machine)) => Place::Slot(*bought.get(machine)?),
        };
        let ready_since = earlier.and_then(|earlier| earlier.ready_since).unwrap_or(self.now);
        let booking = Booking {
            place,
            shape: pod.shape.clone(),
            stands_in: pod.is_virtual() || pod.node.is_some(),
            ready_since: is_ready(census, Some(seat)).then_some(ready_since),
        };
        Some((pod.uid.clone(), booking))
    }

    /// Where a pod is booked, if that place still exists.
    pub(crate) fn booked_seat(&self, census: &Census, pod: &Pod) -> Option<Seat> {
        self.growth.bookings.get(&pod.uid)?.place.seat(&self.cluster, census)
    }

    /// Whether a pod is booked on a node that could take it now.
    pub(crate) fn has_ready_seat(&self, census: &Census, pod: &Pod) -> bool {
        is_ready(census, self.booked_seat(census, pod))
    }
}

fn is_ready(census: &Census, seat: Option<Seat>) -> bool {
    matches!(seat, Some(Seat::Node(node)) if census.state(node) == Some(NodeState::Ready))
}
