//! Finding new seats for the pods of one node after another.

use std::collections::{BTreeSet, VecDeque};

use bellows_model::{Pod, SelectorIndex};

use crate::sim::{Finders, Guest, HostId, Sim};

/// Remembers the moved pods whose affinity or spread counts others, so that later moves do not
/// take away the pods that their seats rest on.
#[derive(Default)]
pub(super) struct Mover<'a> {
    followers: Vec<Guest<'a>>,
    by_peer: SelectorIndex<usize>,
}

impl<'a> Mover<'a> {
    /// Seats the guests, now that the pods `gone` have left their host, or returns a pod that is
    /// left without a seat. The caller must then undo it all.
    pub(super) fn seat(
        &mut self,
        sim: &mut Sim<'a>,
        finders: &mut Finders,
        guests: &[Guest<'a>],
        gone: &[&Pod],
    ) -> Result<(), Guest<'a>> {
        let mut filled = BTreeSet::new();
        let stuck = first_stuck(sim, finders, guests, &mut filled);
        if let Some(stuck) = stuck.or_else(|| self.first_abandoned(sim, gone)) {
            filled.into_iter().for_each(|host| finders.reopen(host));
            return Err(stuck);
        }
        for guest in guests {
            let (shape, number) = (&guest.pod.shape, self.followers.len());
            shape.affinity.iter().for_each(|term| self.by_peer.insert(&term.sought(), number));
            shape.spread.iter().for_each(|spread| self.by_peer.insert(&spread.selector, number));
            if sim.depends_on_others(guest.class) {
                self.followers.push(*guest);
            }
        }
        Ok(())
    }

    fn first_abandoned(&self, sim: &Sim<'a>, gone: &[&Pod]) -> Option<Guest<'a>> {
        let followers = gone.iter().flat_map(|pod| self.by_peer.candidates(pod));
        followers
            .map(|number| self.followers[number])
            .find(|&guest| !sim.has_its_peers(guest) || sim.is_skewed(guest))
    }
}

fn first_stuck<'a>(
    sim: &mut Sim<'a>,
    finders: &mut Finders,
    guests: &[Guest<'a>],
    filled: &mut BTreeSet<HostId>,
) -> Option<Guest<'a>> {
    let mut queue: VecDeque<_> = guests.iter().copied().collect();
    // How many pods in a row have gone to the back, to let those that they depend on go first.
    let mut put_off = 0;
    while let Some(guest) = queue.pop_front() {
        if let Some(host) = finders.reseat(sim, guest) {
            filled.insert(host);
            put_off = 0;
        } else if sim.depends_on_others(guest.class) && put_off < queue.len() {
            queue.push_back(guest);
            put_off += 1;
        } else {
            return Some(guest);
        }
    }
    None
}
