//! The machines that a group's target size counts, and its cloud does not list.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bellows_model::{Instance, InstanceState, Name};

/// Gives each such machine an id that lasts from one listing to the next, so that it can be timed.
#[derive(Default)]
pub(crate) struct Shortfalls(Mutex<State>);

#[derive(Default)]
struct State {
    serial: u64,
    /// Oldest first.
    by_group: HashMap<String, VecDeque<Name>>,
}

impl Shortfalls {
    /// The stand-ins for a listing that is `count` short. The oldest are taken to have arrived.
    pub fn stand_ins(&self, group: &str, count: usize, state: &InstanceState) -> Vec<Instance> {
        let State { serial, by_group } = &mut *self.lock();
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
        let by_group = &mut self.lock().by_group;
        let Some(ids) = by_group.get_mut(group) else { return 0 };
        let before = ids.len();
        ids.retain(|id| !released.contains(id));
        before - ids.len()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
}
