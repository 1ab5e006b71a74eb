//! Noticing drains that only lead to the next purchase.
//!
//! The scheduler need not put moved pods where the plan had them, and can split up the room that
//! another pod or a buffer needs. A machine is then bought, and the same drain looks good again.
//! Or a drain is given up, since a pod that it has set moving takes another's seat, and so does
//! the next try.

use std::time::Duration;

use bellows_model::{Resources, Time};
use bellows_nodes::{Keep, NodeState, Survey};

use super::Abort;
use crate::Engine;
use crate::census::Census;
use crate::notice::News;
use crate::timing::Alarm;

/// A purchase this soon after a drain is put down to it.
const AFTERMATH: Duration = Duration::from_secs(120);
/// For so long after a drain, the demand may be out of step by the pods that are being replaced.
const UNREST: Duration = Duration::from_secs(30);
/// How many drains may come to nothing before occupied nodes are left alone.
const MOST_ROUNDS: u32 = 2;
/// A drain that was given up counts for so long, since seats come free without a change in demand.
const GIVEN_UP_FOR: Duration = Duration::from_secs(3600);
const LEAST_SAVING: f64 = 1e-6;

/// The drains since the demand last changed.
#[derive(Debug)]
pub(super) struct Circles {
    demand: Resources,
    /// The lowest hourly cost at which one of them began.
    cost: f64,
    /// How many have come to nothing since that cost was reached.
    rounds: u32,
    /// How many of those were given up, and when the last was.
    given_up: Option<(u32, Time)>,
    /// Whether the last one has been counted as a round.
    is_counted: bool,
    drained_at: Time,
    is_told: bool,
}

impl Circles {
    fn count_round(&mut self) {
        self.rounds += u32::from(!std::mem::replace(&mut self.is_counted, true));
    }

    fn count_given_up(&mut self, now: Time) {
        if !self.is_counted {
            self.given_up = Some((self.given_up.map_or(0, |(count, _)| count) + 1, now));
        }
        self.count_round();
    }

    fn forget_given_up(&mut self, alarm: &mut Alarm) {
        let Some((count, last_at)) = self.given_up else { return };
        // Only a halt is worth waking up for.
        let end = last_at + GIVEN_UP_FOR;
        if (self.rounds >= MOST_ROUNDS && alarm.passed(end)) || end <= alarm.now {
            (self.rounds, self.given_up, self.is_told) = (self.rounds - count, None, false);
        }
    }
}

impl Engine {
    pub(super) fn note_drain_start(&mut self) {
        let (demand, cost) = (self.total_demand(), self.hourly_cost());
        let last = self.shrink.circles.take();
        let same = last.filter(|last| cost > last.cost - LEAST_SAVING);
        self.shrink.circles = Some(match same {
            Some(same) => Circles { is_counted: false, drained_at: self.now, ..same },
            None => Circles {
                demand,
                cost,
                rounds: 0,
                given_up: None,
                is_counted: false,
                drained_at: self.now,
                is_told: false,
            },
        });
    }

    pub(super) fn note_drain_end(&mut self) {
        if let Some(circles) = &mut self.shrink.circles {
            circles.drained_at = self.now;
        }
    }

    pub(crate) fn note_purchase_for_pods(&mut self) {
        let is_draining = self.shrink.removals.values().any(|removal| !removal.empty);
        if let Some(circles) = &mut self.shrink.circles
            && (is_draining || self.now < circles.drained_at + AFTERMATH)
        {
            circles.count_round();
        }
    }

    pub(super) fn note_drain_given_up(&mut self, why: &Abort) {
        if let (Some(circles), Abort::Keep(Keep::NoPlace(_))) = (&mut self.shrink.circles, why) {
            circles.count_given_up(self.now);
            circles.drained_at = self.now;
        }
    }

    /// Takes ready, occupied nodes out of a survey while drains go in circles, and says whether
    /// they do. Any change in demand ends that, and so does time if a drain was given up.
    pub(super) fn break_circles(
        &mut self,
        census: &Census,
        survey: &mut Survey,
        alarm: &mut Alarm,
    ) -> bool {
        let Some(mut circles) = self.shrink.circles.take() else { return false };
        let has_changed = self.shrink.removals.is_empty() && circles.demand != self.total_demand();
        if has_changed && (circles.rounds == 0 || alarm.passed(circles.drained_at + UNREST)) {
            return false;
        }
        circles.forget_given_up(alarm);
        let is_circling = circles.rounds >= MOST_ROUNDS;
        if is_circling {
            survey
                .unneeded
                .retain(|it| it.empty || census.state(it.node) != Some(NodeState::Ready));
            if !std::mem::replace(&mut circles.is_told, true) {
                self.out.announce(News::DrainsInVain(circles.rounds));
            }
        }
        self.shrink.circles = Some(circles);
        is_circling
    }

    fn total_demand(&self) -> Resources {
        let mut total = Resources::default();
        for (_, pod) in self.cluster.pods() {
            if !pod.is_fixture() && pod.deleted.is_none() {
                total += &pod.shape.requests;
            }
        }
        total
    }
}
