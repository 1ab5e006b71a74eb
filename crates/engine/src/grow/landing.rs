//! Holding back purchases for pods that lost their seats, while the scheduler is still binding.
//!
//! A pod that takes another's seat leaves its own empty. Until all have landed it is not known how
//! many are left over, and one purchase for all of them packs better than one for each.

use std::time::Duration;

use bellows_model::{Name, Pod, PodId, Time};
use bellows_nodes::{Seat, Want};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::census::Census;
use crate::timing::Alarm;

/// A landing is over when no booked pod has been bound for this long.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(crate) struct Landing {
    /// When a booked pod was last bound.
    pub(crate) last_bound: Option<Time>,
    /// Since when each pod has been without the seat it had, by its UID.
    displaced: FxHashMap<Name, Time>,
}

impl Engine {
    /// Whether a pod that has lost its seat, or loses it in this plan, waits for the others to land.
    pub(super) fn waits_for_landing(&self, census: &Census, pod: &Pod, alarm: &mut Alarm) -> bool {
        let landing = &self.growth.landing;
        let is_booked = self.booked_seat(census, pod).is_some();
        let since = landing.displaced.get(&pod.uid).copied().or(is_booked.then_some(self.now));
        let deadline = |(since, bound): (Time, Time)| (since + LONGEST_WAIT).min(bound + QUIET);
        since.zip(landing.last_bound).is_some_and(|times| !alarm.passed(deadline(times)))
    }

    /// Takes note of the pods that had a seat before a plan and have none in it.
    pub(super) fn note_displaced(&mut self, wants: &[Want], seats: &[(PodId, Seat)]) {
        let seated: FxHashSet<PodId> = seats.iter().map(|(pod, _)| *pod).collect();
        let unseated = wants.iter().filter(|want| !seated.contains(&want.pod));
        let displaced = unseated.filter_map(|want| {
            let uid = &self.cluster.pod(want.pod)?.uid;
            let earlier = self.growth.landing.displaced.get(uid).copied();
            Some((uid.clone(), earlier.or(want.booking.map(|_| self.now))?))
        });
        self.growth.landing.displaced = displaced.collect();
    }
}
