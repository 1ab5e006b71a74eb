//! Which machines to buy.
//!
//! Waiting pods first take the room that is there or on order. For the rest, several purchases are
//! rehearsed through the exact filters and the best is kept, so no plan rests on an estimate.

mod balance;
mod cheapest;
mod expander;
mod first_fit;
mod refusal;
mod shop;
#[cfg(test)]
mod tests;

use bellows_model::PodId;

use crate::seating::{Seating, is_modelled};
use crate::sim::Guest;
use crate::totals::Totals;
use crate::{Entitlement, GrowRules, Priorities, Scene, Seat};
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
    let mut shop = Shop::new(scene, policy);
    let wanting = seating.wanting.clone();
    for repair in 0..=REPAIRS {
        let mut needy = needy(&seating);
        needy.retain(is_modelled);
        let had = shop.machines().len();
        shop.buy_for(&mut seating.sim, &mut seating.finders, needy);
        if shop.machines().len() == had {
            break;
        }
        // Pods on nodes are left alone: the scheduler places them before any machine arrives.
        let sim = &seating.sim;
        let is_planned = |guest: &Guest<'_>| {
            sim.location(guest.id).is_some_and(|host| sim.host(host).node_id.is_none())
        };
        let planned: Vec<_> = wanting.iter().filter(|(guest, _)| is_planned(guest)).collect();
        let lifted = repair < REPAIRS && seating.confirm(planned.into_iter());
        seating.seat_anywhere(wanting.iter().map(|(guest, _)| *guest));
        if !lifted {
            break;
        }
    }
    let needy = needy(&seating);
    let refusals = shop.refusals(&mut seating.sim, &needy);
    Plan { refusals, ..written_out(&seating, shop.machines()) }
}

fn needy<'a>(seating: &Seating<'a>) -> Vec<Guest<'a>> {
    let entitled = seating.wanting.iter().filter(|(_, want)| want.claim == Entitlement::Purchase);
    let guests = entitled.map(|(guest, _)| *guest);
    guests.filter(|guest| seating.sim.location(guest.id).is_none()).collect()
}

/// The seats, and the machines without those that a repair has left empty.
fn written_out(seating: &Seating<'_>, bought: &[usize]) -> Plan {
    let mut plan = Plan::default();
    let mut seats = seating.seats();
    for (host, seat) in seats.iter_mut().enumerate() {
        if let Seat::New(number) = *seat
            && seating.sim.host(host).has_guests()
        {
            *seat = Seat::New(plan.machines.len());
            plan.machines.push(bought[number]);
        }
    }
    for (guest, _) in &seating.wanting {
        plan.seats.extend(seating.sim.location(guest.id).map(|host| (guest.id, seats[host])));
    }
    plan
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
