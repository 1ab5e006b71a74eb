//! Making room for a large pod by rebooking smaller ones into the gaps that exist.
//!
//! When the scheduler puts a small pod where a large one was planned, the small one's own seat is
//! left empty. The room is all still there, only in pieces that the large pod cannot use.

use std::collections::BTreeMap;

use bellows_model::Role;
use rustc_hash::FxHashSet;

use crate::seating::{Seating, is_modelled};
use crate::sim::{Finders, Guest, HostId, Sim};
use crate::{Entitlement, default_price};

/// How many pods one plan may look at or move while it searches.
const WORK: usize = 30_000;
/// The pods that lose their seats for good may be worth this share of the pod that gains one.
const TOLERATED_LOSS: f64 = 0.5;

type Booked<'a> = (Guest<'a>, Entitlement);

/// Seats waiting pods where that leaves much less to buy.
pub(super) fn make_room(seating: &mut Seating<'_>) {
    let Seating { sim, wanting, finders, .. } = seating;
    // Moving a pod that another's affinity or spread counts could take that one's seat away.
    if wanting.iter().any(|(guest, _)| sim.depends_on_others(guest.class)) {
        return;
    }
    let (mut booked, mut unseated) = (BTreeMap::<HostId, Vec<Booked<'_>>>::new(), Vec::new());
    for (guest, want) in wanting.iter() {
        let is_waiting = guest.pod.node.is_none() && guest.pod.role != Role::Spare;
        if !is_waiting || !is_modelled(guest) || want.claim == Entitlement::Nominated {
            continue;
        }
        match sim.location(guest.id) {
            Some(host) if want.booking.is_some() => {
                booked.entry(host).or_default().push((*guest, want.claim));
            }
            Some(_) => {}
            None => unseated.push((*guest, want.claim)),
        }
    }
    let (mut work, mut hopeless, mut has_moved) = (0, FxHashSet::default(), false);
    for pod in unseated {
        if hopeless.contains(&pod.0.family) {
            continue;
        }
        // The last hosts are machines on order, whose pods have not been steered yet.
        let mut hosts = booked.iter().rev();
        let found = hosts.find(|(host, others)| {
            work += others.len();
            work < WORK && exchange(sim, pod, **host, others)
        });
        has_moved |= found.is_some();
        if found.is_none() {
            hopeless.insert(pod.0.family);
        }
    }
    if has_moved {
        *finders = Finders::default();
        let everyone: Vec<Guest<'_>> = wanting.iter().map(|(guest, _)| *guest).collect();
        seating.seat_anywhere(everyone.into_iter());
    }
}

/// Puts a pod on a host in place of smaller ones, unless too many of those find no other seat.
fn exchange<'a>(sim: &mut Sim<'a>, pod: Booked<'a>, host: HostId, others: &[Booked<'a>]) -> bool {
    let (guest, claim) = pod;
    let yields = |(other, _): &&Booked<'a>| {
        sim.location(other.id) == Some(host)
            && worth(other) < worth(&guest)
            && other.pod.shape.priority <= guest.pod.shape.priority
    };
    let smaller: Vec<Booked<'a>> = others.iter().filter(yields).copied().collect();
    let mut room = sim.host(host).free.clone();
    smaller.iter().for_each(|(other, _)| room += &other.pod.shape.requests);
    if guest.pod.shape.requests.short_in(&room).is_some() {
        return false;
    }
    let mark = sim.mark();
    smaller.iter().for_each(|(other, _)| sim.lift(other.id, other.pod));
    let mut bearable = TOLERATED_LOSS * worth(&guest);
    let mut finders = Finders::default();
    let is_better = sim.place_on_trust(guest, host)
        && smaller.iter().all(|&(other, other_claim)| {
            if sim.place_on_trust(other, host) || finders.seat(sim, other).is_some() {
                return true;
            }
            bearable -= worth(&other);
            // A pod that may not be bought for must not make another need a machine.
            bearable >= 0.0 && (claim == Entitlement::Purchase || other_claim == claim)
        });
    if !is_better {
        sim.rollback(mark);
    }
    is_better
}

fn worth(guest: &Guest<'_>) -> f64 {
    default_price(&guest.pod.shape.requests)
}

#[cfg(test)]
mod tests {
    use crate::Seat;
    use crate::fixtures::{Fixture, cluster, cores, pod};

    /// Two machines of 4 cores on order, each with one pod booked, and a pod of 4 cores without a seat.
    fn booked_with(cores_each: i64) -> Fixture {
        let machines = cluster().group("workers", cores(4)).booting("workers", 2);
        let booked = machines.pending_many(2, pod().cores(cores_each)).with(|it| {
            for (machine, want) in it.wants.iter_mut().enumerate() {
                want.booking = Some(Seat::Upcoming(machine));
            }
        });
        booked.pending(pod().cores(4))
    }

    #[test]
    fn small_pods_move_together_so_that_a_large_one_needs_no_machine() {
        let plan = booked_with(2).scale_up();
        assert_eq!((plan.machines.len(), plan.seats.len()), (0, 3));
    }

    #[test]
    fn bookings_stay_where_moving_them_would_save_little() {
        let plan = booked_with(3).scale_up();
        let seats: Vec<Seat> = plan.seats.iter().map(|(_, seat)| *seat).collect();
        assert_eq!(seats, [Seat::New(0), Seat::Upcoming(0), Seat::Upcoming(1)]);
    }
}
