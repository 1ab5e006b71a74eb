//! Which machines to buy.
//!
//! Waiting pods first take the room that is there or on order. For the rest, several purchases are
//! rehearsed through the exact filters and the best is kept, so no plan rests on an estimate.

mod balance;
mod cheapest;
mod expander;
mod first_fit;
mod refusal;
mod reshuffle;
mod shop;
#[cfg(test)]
mod tests;

use bellows_model::PodId;

use crate::seating::{Seating, is_modelled};
use crate::sim::{Finders, Guest};
use crate::totals::Totals;
use crate::{Entitlement, Expander, GrowRules, Priorities, Scene, Seat};
use cheapest::{Demerit, SMALL_PURCHASE};
pub use refusal::{Obstacle, Refusal, Unplaced};
pub(crate) use shop::Shop;

/// A machine in a new domain can undo the spread of pods placed before it. So often is that mended.
const REPAIRS: usize = 4;

/// How to choose between machines.
#[derive(Clone, Copy, Debug)]
pub struct Policy<'a> {
    /// The expanders, and balancing.
    pub rules: &'a GrowRules,
    /// The priority ConfigMap, if there is a valid one.
    pub priorities: Option<&'a Priorities>,
    /// Breaks ties between expanders' options.
    pub seed: u64,
}

/// What to buy, and where each waiting pod goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The group of each machine to buy. Each one holds at least one pod.
    pub machines: Vec<usize>,
    /// The pods that have a seat.
    pub seats: Vec<(PodId, Seat)>,
    /// The pods for which a machine may be bought, and none can.
    pub refusals: Vec<Refusal>,
}

/// Plans seats for all the scene's wants, and the machines that those need.
pub fn scale_up(scene: &Scene<'_>, policy: Policy<'_>) -> Plan {
    let mut seating = Seating::new(scene, scene.cluster.nodes());
    reshuffle::make_room(&mut seating);
    let (start, finders) = (seating.sim.mark(), seating.finders.clone());
    let needy = needy(&seating).len();
    let plan = purchase(&mut seating, Shop::new(scene, policy));
    let is_small = needy * scene.groups.len() <= SMALL_PURCHASE;
    if !policy.rules.expanders.is_empty() || plan.machines.is_empty() || needy == 1 || !is_small {
        return plan;
    }
    // Where pods depend on each other, an early choice of zone can bind all later ones. Buying
    // from one group at a time chooses otherwise, and is sometimes luckier.
    seating.sim.rollback(start);
    seating.finders = finders;
    let other = purchase(&mut seating, Shop::new(scene, policy).by(&[Expander::LeastWaste]));
    let demerit = |plan: &Plan| {
        let served = plan.seats.iter().filter_map(|(pod, _)| scene.cluster.pod(*pod));
        Demerit::of(scene, served, &plan.machines)
    };
    std::cmp::min_by_key(plan, other, demerit)
}

/// Buys until no further machine would give a pod a seat.
fn purchase<'a>(seating: &mut Seating<'a>, mut shop: Shop<'a, '_>) -> Plan {
    let (start, everyone) = (seating.sim.mark(), seating.wanting.clone());
    // Pods that have a node already are left alone: the scheduler places them before any machine
    // arrives. Nor is a nomination Bellows's to change.
    let mut movable = everyone.clone();
    movable.retain(|(guest, want)| {
        let host = seating.sim.location(guest.id).map(|host| seating.sim.host(host));
        want.claim != Entitlement::Nominated && host.is_none_or(|host| host.node_id.is_none())
    });
    for round in 0.. {
        let mut needy = needy(seating);
        needy.retain(is_modelled);
        if !shop.buy_for(&mut seating.sim, &mut seating.finders, needy) {
            break;
        }
        if round < REPAIRS {
            let guests = movable.iter().map(|(guest, _)| *guest);
            seating.confirm(guests.filter(|it| seating.sim.location(it.id).is_some()).collect());
        }
        seating.seat_anywhere(everyone.iter().map(|(guest, _)| *guest));
        if shop.return_empty(&mut seating.sim, start, everyone.iter().map(|(guest, _)| *guest)) {
            seating.finders = Finders::default();
            seating.seat_anywhere(everyone.iter().map(|(guest, _)| *guest));
        }
    }
    let (needy, hosts) = (needy(seating), seating.seats());
    let seat = |guest: &Guest<'a>| Some((guest.id, hosts[seating.sim.location(guest.id)?]));
    Plan {
        machines: shop.machines().to_vec(),
        seats: everyone.iter().filter_map(|(guest, _)| seat(guest)).collect(),
        refusals: shop.refusals(&mut seating.sim, &needy),
    }
}

fn needy<'a>(seating: &Seating<'a>) -> Vec<Guest<'a>> {
    let entitled = seating.wanting.iter().filter(|(_, want)| want.claim == Entitlement::Purchase);
    let guests = entitled.map(|(guest, _)| *guest);
    guests.filter(|guest| seating.sim.location(guest.id).is_none()).collect()
}

/// The machines that bring each group up to its minimum, as far as the limits allow.
pub fn top_up(scene: &Scene<'_>) -> Vec<usize> {
    let mut totals = Totals::at_most(scene);
    let mut machines = Vec::new();
    for (index, group) in scene.groups.iter().enumerate().filter(|(_, it)| it.hold.is_none()) {
        while totals.size(index) < group.min && totals.against_adding(index).is_none() {
            totals.add(index);
            machines.push(index);
        }
    }
    machines
}
