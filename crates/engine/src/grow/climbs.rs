//! Look-ahead: stand-ins for the pods that a target will be given within one boot time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use bellows_model::{Forecast, Key, Pod, Role, Time};
use rustc_hash::FxHashSet;

use super::brood::Brood;
use super::expected::PATIENCE;
use super::forecasts::Target;
use super::quota::Budget;
use super::stand_ins::{StandIns, stand_in};
use crate::Engine;
use crate::notice::{Ahead, Purpose};
use crate::timing::Alarm;

#[derive(Debug, Default)]
pub(crate) struct Climbs(BTreeMap<Target, Climb>);

#[derive(Debug, Default)]
struct Climb {
    stand_ins: StandIns,
    /// The highest count that has come within the horizon, and is still to be reached.
    reach: u32,
    /// While the target lacks pods that it has been given: the most it has had, and since when.
    lagging: Option<(u32, Time)>,
}

impl Climbs {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What an order for these pods is for.
    pub(super) fn purpose<'a>(&self, pods: impl Iterator<Item = &'a Pod>) -> Purpose {
        let (stand_ins, real): (Vec<_>, Vec<_>) = pods.partition(|pod| pod.is_virtual());
        let mut unclaimed: FxHashSet<Key> = stand_ins.iter().map(|pod| pod.key()).collect();
        let (mut climbs, mut pools) = (Ahead::default(), Ahead::default());
        for (target, climb) in &self.0 {
            let count = climb.stand_ins.keys().filter(|key| unclaimed.remove(key)).count();
            let ahead = if target.is_pool { &mut pools } else { &mut climbs };
            ahead.pods += count;
            ahead.targets.extend((count > 0).then(|| target.key.clone()));
        }
        match (real.len() + unclaimed.len(), climbs.pods + pools.pods) {
            (0, 0) => Purpose::Minimum,
            (present, 0) => Purpose::Pods(present),
            (present, _) => Purpose::Forecast { present, climbs, pools },
        }
    }
}

impl Climb {
    /// A shorter boot time or a step that slips must not give up machines that are bought already,
    /// so the count falls only with the recommendation.
    fn look(&mut self, forecasts: &[&Forecast], boot_time: Duration, alarm: &mut Alarm) {
        let mut peak = 0;
        for forecast in forecasts {
            self.reach = self.reach.max(forecast.at(alarm.now + boot_time));
            peak = peak.max(forecast.steps.last().map_or(forecast.replicas, |(_, last)| *last));
            for (at, _) in forecast.steps.iter().filter(|(_, count)| *count > self.reach) {
                alarm.passed(*at - boot_time);
            }
        }
        self.reach = self.reach.min(peak);
    }

    /// Whether the target still creates the pods that it is given. A higher count is no sign of
    /// that: an autoscaler raises it all the more while pods are missing.
    fn is_moving(&mut self, given: u32, pods: u32, alarm: &mut Alarm) -> bool {
        let stalled = self.lagging.filter(|(most, _)| *most >= pods);
        self.lagging = (pods < given).then_some(stalled.unwrap_or((pods, alarm.now)));
        self.lagging.is_none_or(|(_, since)| !alarm.passed(since + PATIENCE))
    }
}

impl Engine {
    pub(super) fn update_climbs(&mut self, budget: &mut Budget, alarm: &mut Alarm) {
        let mut earlier = std::mem::take(&mut self.growth.climbs.0);
        let mut standing = Vec::new();
        for (target, forecasts) in self.growth.forecasts.by_target() {
            let mut climb = earlier.remove(&target).unwrap_or_default();
            let wanted = self.pods_ahead(&target, &forecasts, &mut climb, budget, alarm);
            standing.push((target, climb, wanted));
        }
        for ended in earlier.values_mut() {
            ended.stand_ins.clear(&mut self.cluster);
        }
        for (target, mut climb, wanted) in standing {
            match wanted {
                Some((model, numbers)) => {
                    let name = format!("pod ahead of {target}");
                    climb.stand_ins.hold(&mut self.cluster, &name, &model, numbers);
                }
                None => climb.stand_ins.clear(&mut self.cluster),
            }
            self.growth.climbs.0.insert(target, climb);
        }
    }

    /// A target's stand-ins, numbered as the replicas that they stand for. So the oldest retire
    /// first, and a real pod inherits a seat on the machine that comes soonest.
    fn pods_ahead(
        &self,
        target: &Target,
        forecasts: &[&Forecast],
        climb: &mut Climb,
        budget: &mut Budget,
        alarm: &mut Alarm,
    ) -> Option<(Pod, Range<u32>)> {
        let foremost = forecasts.iter().max_by_key(|forecast| forecast.replicas)?;
        let brood = if target.is_pool {
            Brood::of_pool(&self.cluster, &target.key, &self.settings.nodes)
        } else {
            Brood::of(&self.cluster, target, &foremost.selector)
        };
        climb.look(forecasts, self.boot_time_for(&brood.pods), alarm);
        let pods = brood.pods.len() as u32;
        let is_moving = climb.is_moving(foremost.replicas, pods, alarm);
        let like = brood.next_pod().filter(|_| is_moving)?;

        let counted = pods + self.expected_of(|workload| target.is_or_owns(workload));
        let missing = climb.reach.saturating_sub(counted);
        let count = budget.take(&self.cluster, like, brood.limits(like), missing);
        Some((stand_in(like, Role::Expected, self.now), counted..counted + count))
    }
}
