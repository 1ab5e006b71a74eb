//! The machines that a group's target size counts, and its cloud does not list.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use bellows_model::{Instance, InstanceState, Name};

use crate::lock;

/// Gives each such machine an id that lasts from one listing to the next, so that it can be timed.
#[derive(Default)]
pub(crate) struct Shortfalls(Mutex<State>);

#[derive(Default)]
struct State {
    serial: u64,
    /// Oldest first.
    by_group: HashMap<String, VecDeque<Name>>,
    /// What each group had before its last cancellation.
    before_taking: HashMap<String, VecDeque<Name>>,
}

impl Shortfalls {
    /// The stand-ins for a listing that is `count` short. The oldest are taken to have arrived.
    pub fn stand_ins(&self, group: &str, count: usize, state: &InstanceState) -> Vec<Instance> {
        let State { serial, by_group, .. } = &mut *lock(&self.0);
        let ids = by_group.entry(group.to_owned()).or_default();
        ids.drain(..ids.len().saturating_sub(count));
        while ids.len() < count {
            *serial += 1;
            ids.push_back(Instance::unnamed(&format!("{group}#{serial}"), state.clone()).id);
        }
        ids.iter().map(|id| Instance { id: id.clone(), state: state.clone() }).collect()
    }

    /// Forgets those of the ids that are stand-ins, and counts them. So each is cancelled once.
    pub fn take(&self, group: &str, released: &[Name]) -> usize {
        let State { by_group, before_taking, .. } = &mut *lock(&self.0);
        let Some(ids) = by_group.get_mut(group) else { return 0 };
        before_taking.insert(group.to_owned(), ids.clone());
        let before = ids.len();
        ids.retain(|id| !released.contains(id));
        before - ids.len()
    }

    /// Undoes the last [`Self::take`] of these ids, after a cancellation that certainly failed.
    /// Stand-ins that a listing has made up in their place are dropped.
    pub fn put_back(&self, group: &str, released: &[Name]) {
        let State { by_group, before_taking, .. } = &mut *lock(&self.0);
        if let (Some(ids), Some(mut before)) =
            (by_group.get_mut(group), before_taking.remove(group))
        {
            before.retain(|id| released.contains(id) || ids.contains(id));
            *ids = before;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_stand_in_arrives_first_and_each_is_cancelled_once() {
        let shortfalls = Shortfalls::default();
        let ids = |count| -> Vec<Name> {
            let listed = shortfalls.stand_ins("a", count, &InstanceState::Creating);
            listed.into_iter().map(|instance| instance.id).collect()
        };
        let (two, three) = (ids(2), ids(3));
        assert_eq!(two, three[..2]);
        assert_eq!(ids(2), three[1..]);
        assert_eq!((shortfalls.take("a", &two), shortfalls.take("a", &two)), (1, 0));
    }

    #[test]
    fn stand_ins_that_are_put_back_keep_their_ids_and_order_despite_a_listing_in_between() {
        let shortfalls = Shortfalls::default();
        let listing = || shortfalls.stand_ins("a", 3, &InstanceState::Creating);
        let before = listing();
        let chosen = [before[1].id.clone()];
        assert_eq!(shortfalls.take("a", &chosen), 1);
        assert_ne!(listing(), before);
        shortfalls.put_back("a", &chosen);
        assert_eq!(listing(), before);
        assert_eq!(shortfalls.take("a", &chosen), 1);
    }
}
